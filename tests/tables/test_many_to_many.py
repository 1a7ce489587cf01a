"""Merges in which both tables repeat keys, and what the compiler knows of repeats. All made up."""

import numpy as np
import pandas as pd
import pytest
from tables.linked import PEOPLE, VISITS, assert_like_pandas, function_of, program_of, tables
from tables.staff import assert_same

import cotally as mpc
from cotally.options import Options
from cotally.study.declaration import Slot

LIMITED = mpc.Key(missing=True, max_repeats=3)
RATES = 'pd.DataFrame({"number": [419_000, 0, 419_000, 338_000, 0], "rate": [1, 2, 3, 4, 5]})'


def repeating(seed=0, visits=14, people=11):
    """Each id, and no id, is at most three times in `people`."""
    rng = np.random.default_rng(seed)
    given = tables(visits, 6, seed, persons=8)
    rows = given["people"].iloc[rng.permutation(np.arange(6).repeat(3))[:people]]
    rows = rows.reset_index(drop=True).assign(stars=rng.integers(0, 4, people))
    return given | {"people": rows.assign(pay=10**9 + np.arange(people))}


def assert_right(source, given=None, **keywords):
    assert_like_pandas(source, given or repeating(), people=PEOPLE | {"id": LIMITED}, **keywords)


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
@pytest.mark.parametrize(("left", "right"), [("visits", "people"), ("people", "visits")])
def test_either_table_may_have_the_limit(how, left, right):
    source = f'{left}[{left}.stars != 2].merge({right}, "{how}", "id", indicator=True)'
    if how == "outer":  # Keys have no order.
        source += ".pipe(lambda x: [*x.count(), (x.stars_x * x.stars_y).sum(), x.pay.sum()])"
    assert_right(source, repeating(len(how)), max_rows=15)


@pytest.mark.parametrize(
    "source",
    [
        'visits.merge(people, on=["town", "id"], validate="many_to_many")',
        'visits.merge(people.sort_values("stars", kind="stable"), "left", "id")',
        'visits.merge(people.dropna(subset="id"), on="id").cost.cumsum()',
        'people.merge(people, on="id")',
        'visits.merge(people.head(6), on="id")',
        'visits.merge(people.nlargest(6, "pay"), on="id")',
        'visits.merge(people.iloc[[5, 0, 1, 7, 3, 2]], on="id")',
        'visits[["id"]].merge(people[["id", "pay"]].merge(people[["id", "stars"]]))',
        'visits.merge(people.assign(rate=people.pay / people.stars), on="id").rate > 5e8',
        *(f'visits.merge({RATES}, "{how}")' for how in ("inner", "left", "right", "outer")),
    ],
)
def test_ways_to_merge(source):
    assert_right(source)


@pytest.mark.parametrize("sizes", [(0, 0), (0, 4), (4, 0), (1, 1), (5, 2)], ids=str)
def test_tables_with_fewer_rows_than_the_limit(sizes):
    assert_right('visits.merge(people, "left", "id")', repeating(1, *sizes))


@pytest.mark.parametrize(
    "left",
    [
        'people.drop_duplicates("id")',
        'people.groupby("id", sort=False).pay.max().reset_index()',
        'people.drop_duplicates("id").sort_values("stars", kind="stable")',
        'pd.DataFrame({"id": ["ID-3", "ID-5", "ID-99"], "weight": [1, 2, 3]})',
    ],
)
def test_a_left_table_that_is_known_to_be_unique_needs_no_validate(left):
    assert_like_pandas(f'pd.merge({left}, visits, on="id")', repeating())


@pytest.mark.parametrize(
    "source",
    [
        'pd.merge(pd.DataFrame({"id": ["ID-2", "ID-6"]}), people).groupby("id").stars.sum()',
        'visits.drop_duplicates("number").merge(people.assign(number=people.number / 1), "left",'
        ' "number").number & 1',
        '2 ** visits.drop_duplicates("stars").merge(people.assign(stars=people.number // 1000),'
        ' "left", "stars").stars',
        'visits.drop_duplicates("id").merge(people.groupby(["id", "stars"]).pay.sum()'
        '.reset_index(), "left", "id").cost.head(3)',
    ],
)
def test_a_unique_left_table_keeps_its_key_and_its_order(source):
    assert_like_pandas(source, tables(8, 6, 3, 8))


def test_a_plain_table_repeats_keys_as_they_are_read():
    source = 'people.merge(pd.DataFrame({"id": ["ID-2", "ID-2%s"], "w": [1, 2]})).w'
    assert_like_pandas(source % " ", tables(8, 8, 3, 8), like=source % "")


def test_a_column_that_was_changed_is_no_longer_known_to_be_unique():
    left = 'visits.drop_duplicates("number").assign(number=lambda x: x.number * 0)'
    assert_like_pandas(f'{left}.merge(people.assign(number=people.index), on="number").cost')


def test_the_order_within_a_key_is_not_made_up():
    right = 'visits.groupby(["id", "stars"]).cost.sum().reset_index()'
    with pytest.raises(mpc.ProgramError, match="depends on the order"):
        program_of(f'people.merge({right}, on="id", validate="1:m").head(3)').simulate(tables())


def test_missing_keys_are_not_limited_unless_they_have_a_match():
    given = repeating()
    given["people"].loc[:5, "id"] = None
    assert_right('visits.merge(people.dropna(subset="id"), on="id")', given)
    named = given | {"visits": given["visits"].dropna(subset="id")}
    assert_right('people.merge(visits, "left", "id")', named)
    with pytest.raises(mpc.InputError, match=r"at most 3 times in the right table.*dropna"):
        assert_right('visits.merge(people, on="id")', given)


def pooled(most=2, **keywords):
    jobs = mpc.Table({"id": mpc.Key(max_repeats=most), "pay": mpc.Int(0, 99)}, **keywords)
    inputs = {"people": mpc.Input(["a", "b"], jobs), "visits": mpc.Input("b", mpc.Table(VISITS))}
    return mpc.program(inputs=inputs)(function_of('visits.merge(people, on="id").pay'))


def jobs(a, b):
    frames = (pd.DataFrame({"id": [f"ID-{n}" for n in ids], "pay": ids}) for ids in (a, b))
    return {
        "people": dict(zip("ab", frames, strict=True)),
        "visits": tables(9, 0, persons=4)["visits"],
    }


def test_each_owner_has_its_own_limit_in_a_study_that_runs(tmp_path):
    pooled().save(tmp_path / "job.study")
    given = jobs([1, 2, 1, 3], [1, 1, 2])
    want = given["visits"].merge(pd.concat(given["people"].values()), on="id").pay
    assert_same(mpc.load(tmp_path / "job.study").run(given)["result"], want)


def test_an_owner_is_told_of_too_many_repeats():
    with pytest.raises(mpc.InputError, match=r"of a: .*occurs 3 times.*max_repeats=2") as error:
        pooled().simulate(jobs([1, 7, 2, 7, 7], [1]))
    assert "ID-7" not in str(error.value)


@pytest.mark.parametrize("max_rows", [None, 7])
def test_an_owner_who_exceeds_its_limit_is_caught(max_rows, monkeypatch):
    """The two owners together stay within their limits, so the merge alone would not notice."""
    job, arrays = pooled(max_rows=max_rows)._prepare(jobs([1, 2, 1, 3], [2, 3]), Options.parse({}))
    codes = arrays[Slot("people", "a")].codes["id"]
    codes[3] = codes[0]
    inputs = job.compiled.encode(lambda name, owner: arrays[Slot(name, owner)])
    monkeypatch.setattr(job, "_packed", lambda arrays: inputs)
    with pytest.raises(mpc.CheatingDetected, match=r"a cheated.*max_repeats=2"):
        job.run_in_memory({})


def test_a_key_that_is_declared_unique_keeps_short_tags():
    def merge_bytes(key):
        program = program_of('visits.merge(people, on="id").pay.sum()', people=PEOPLE | {"id": key})
        lines = program.plan({"visits": 1000, "people": 1000}).to_dict()["lines"]
        return sum(x["bytes_sent"] for x in lines if x["line"])

    assert merge_bytes(mpc.Key(max_repeats=1)) < 1.2 * merge_bytes(mpc.Key())


def test_a_limit_that_is_too_high_to_merge_on_is_refused_at_once():
    with pytest.raises(mpc.ProgramError, match="at most 1,000"):
        pooled(most=600).plan({"people": 10**4, "visits": 10**4})


@pytest.mark.parametrize(
    "declare",
    [
        lambda: mpc.Key(max_repeats=0),
        lambda: mpc.Input("a", mpc.Key(max_repeats=2)),
        lambda: mpc.Input(mpc.CLIENTS, mpc.Table({"id": LIMITED}, max_rows=4)),
        lambda: mpc.Sealed(mpc.Table({"id": LIMITED})),
    ],
)
def test_a_limit_that_nothing_would_enforce_is_refused(declare):
    with pytest.raises(mpc.ProgramError, match="max_repeats"):
        declare()
