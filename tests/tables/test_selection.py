"""Quantiles and top rows of tables that are long enough not to be sorted."""

import json

import numpy as np
import pandas as pd
import pytest
from tables.staff import assert_like_pandas, assert_same, program_of, staff

import cotally as mpc
from cotally import _engine

ROWS = 700
JOINED = 'both = df[["id", "age"]].merge(df[df.age > 30][["id", "bonus"]], on="id")'


@pytest.fixture
def long_sorts(monkeypatch):
    """How many sorts of all the rows the last program has."""
    listings, code = [], _engine.Code
    monkeypatch.setattr(_engine, "Code", lambda *args: listings.append(args[0]) or code(*args))
    return lambda: sum(
        each["op"] in ("sort", "permute") and each["rows"] >= ROWS
        for each in json.loads(listings[-1])["instructions"]
    )


@pytest.mark.parametrize(
    "source",
    [
        "[df.pay.median(), df.hired.median()]",
        "df[df.age > 40].bonus.quantile([0, 0.1, 1])",
        "df[df.age > df.age].pay.median()",
        "df.bonus.describe()",
        'df[df.age > 30].groupby("gender").pay.quantile(0.9)',
        'df.groupby("level", observed=False).bonus.median()',
        'df.nlargest(6, "age")[["age", "pay", "level"]]',
        'df[df.age > 40].nsmallest(5, ["grade", "bonus"])[["hired", "bonus"]]',
        'df[df.pay < 10**9 + 5].nlargest(8, "bonus").age',
        'df.sort_values(["hired", "pay", "bonus", "left"], ascending=False).head(3).age',
        'df.sort_values("pay", kind="stable").tail(4).age',
        'df.sort_values("left", kind="stable", na_position="first").age.iloc[2]',
    ],
)
def test_pandas_answer_comes_without_a_sort(source, long_sorts):
    assert_like_pandas(source, staff(ROWS))
    assert long_sorts() == 0


def test_after_a_join_only_the_join_sorts(long_sorts):
    assert_like_pandas(f"{JOINED}; both.bonus.sum()", staff(ROWS))
    joining = long_sorts()
    assert_like_pandas(f"{JOINED}; both.bonus.median()", staff(ROWS))
    assert long_sorts() <= joining
    assert_like_pandas(f'{JOINED}; both.nlargest(9, "age").bonus', staff(ROWS))
    assert long_sorts() <= joining


def test_real_runs_send_the_same_whatever_the_filter_keeps():
    columns = {"x": mpc.Int(0, 100), "kept": mpc.Int(0, 1)}
    program = program_of("df[df.kept == 1].x.median()", columns=columns)
    x, sent = np.random.default_rng(2).integers(0, 101, 520), set()
    for kept in (x % 5 > 0, x > 100):
        table = pd.DataFrame({"x": x, "kept": kept.astype(int)})
        got = program.run({"df": {"north": table[:200], "south": table[200:]}}, protocol="mascot")
        assert_same(got["result"], program(table)["result"])
        sent.add((got.stats["bytes_sent"], got.stats["online_rounds"]))
    assert len(sent) == 1
