"""Merges that sort by short tags: when they are used, and that no factors make them wrong."""

import json

import numpy as np
import pytest
from tables.linked import assert_like_pandas, program_of, tables

import cotally as mpc
from cotally import _engine
from cotally.lower.relational.algorithms import tags


def sorted_bits(source, monkeypatch):
    texts, code = [], _engine.Code
    monkeypatch.setattr(_engine, "Code", lambda *args: texts.append(args[0]) or code(*args))
    program_of(source).plan({"visits": 1000, "people": 1000})
    return [i["bits"] for i in json.loads(texts[0])["instructions"] if i["op"] == "sort"]


@pytest.mark.parametrize(
    ("people", "is_tagged"),
    [
        ("people", True),
        ('people[people.stars > 1].dropna(subset="id")', True),
        ("people[people.stars > visits.stars.mean()]", False),
        ("pd.concat([people, visits])", False),
    ],
)
def test_only_an_owner_that_knows_the_table_picks_tags(people, is_tagged, monkeypatch):
    bits = sorted_bits(f'visits.merge({people}[["id", "pay"]], on="id").pay.sum()', monkeypatch)
    assert sum(bits) <= 26 if is_tagged else sum(bits) >= 80


@pytest.mark.parametrize("how", ["inner", "left"])
@pytest.mark.parametrize("max_rows", [None, 140])
def test_a_key_that_only_shares_a_tag_does_not_match(how, max_rows, monkeypatch):
    monkeypatch.setattr(tags, "_SHORTEST", 1)  # Twelve keys then take 12 of 64 tags.
    given = tables(140, people=12, persons=60)
    assert_like_pandas(f'visits.merge(people, "{how}", "id")', given, max_rows=max_rows)


def test_factors_that_confuse_the_owners_keys_stop_the_run(monkeypatch):
    monkeypatch.setattr(tags, "_tag_bits", lambda keys: 2)
    monkeypatch.setattr(tags, "_seeds", lambda halves, bits: np.array([0, 0]))
    with pytest.raises(mpc.InputError, match="unique in the right table"):
        program_of('visits.merge(people, on="id").pay.sum()').simulate(tables())


def test_factors_are_found_for_keys_that_nearly_agree():
    halves = np.array([[0, 0], [0, 0], [1, 0], [0, 1], [0, 2**39]])
    f, g = tags._seeds(halves, tags._SHORTEST)
    assert len(set(halves @ [2 * f + 1, g] % 2**40 >> 40 - tags._SHORTEST)) == 4


def test_the_search_for_factors_ends():
    with pytest.raises(mpc.InputError, match="crafted"):
        tags._seeds(np.arange(6).reshape(3, 2), 1)
