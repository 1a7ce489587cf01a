"""Small cells are suppressed, and each way round that within one study is closed."""

import numpy as np
import pandas as pd
import pytest
from policy.policed import (
    NORTH,
    SOUTH,
    USES,
    cells,
    job_of,
    linked,
    people,
    pooled,
    run,
    write_policy,
)

import cotally as mpc
from cotally.party.policies import Enforcer
from cotally.policy import min_group
from cotally.study.declaration import Slot
from cotally.study.min_groups import MinGroup

LARGE = people("n", *[("F", 100)] * 5, *[("M", 300)] * 5)


@pytest.fixture
def folder(tmp_path):
    write_policy(tmp_path, "min_group = 5")
    return tmp_path


def shown(folder, function, north=NORTH, south=SOUTH, announced=(), **settings):
    values = {"staff": {"north": north, "south": south}}
    return cells(run(folder, pooled(function, **settings), values, announced))


def taxed(folder, function, keys, north=LARGE):
    tax = pd.DataFrame({"person": keys, "band": "a", "tax": 1})
    return cells(run(folder, linked(function), {"staff": north, "tax": tax}))


def mean(staff):
    return staff.groupby("gender")["pay"].mean()


def test_only_the_owners_own_rows_fill_a_group(folder):
    assert shown(folder, mean) == {"F": 150, "M": None, "X": None}


@pytest.mark.parametrize(("men", "expected"), [(0, 200), (1, None), (4, None), (5, 250)])
def test_the_bounds_of_a_small_cell(folder, men, expected):
    north = people("n", *[("F", 100)] * 5, *[("M", 300)] * men)
    assert shown(folder, mean, north, max_rows=12)["M"] == expected


def test_every_owners_smallest_group_holds(folder):
    south = people("s", *[("F", 200)] * 2, *[("M", 200)] * 3)
    announced = {Slot("staff", "south"): MinGroup(3, frozenset({"gender"}))}
    assert shown(folder, mean, LARGE, south, announced) == {"F": None, "M": 262.5, "X": None}


def test_a_peer_cannot_lower_this_partys_smallest_group(folder):
    announced = {Slot("staff", "north"): MinGroup(2, frozenset())}
    north = people("n", *[("M", 300)] * 3)
    assert shown(folder, mean, north, announced=announced)["M"] is None


def with_band(staff):
    staff["band"] = pd.cut(staff["age"], [0, 24, 40], labels=["young", "old"])
    return staff.groupby("band").agg(n=("person", "count"), spread=("pay", "std"))


@pytest.mark.parametrize(
    "function",
    [
        with_band,
        lambda x: x.query("pay >= 50 and age < 40").groupby("gender")["pay"].agg(["sum", "var"]),
        lambda x: x.groupby("gender", as_index=False)[["pay", "bonus"]].mean().set_index("gender"),
        lambda x: x.assign(old=lambda y: y.age >= 25).groupby("old").agg({"pay": ["mean", "size"]}),
        lambda x: x.loc[x["gender"].isin(["F", "M"]), ["pay", "bonus"]].sum(),
        lambda x: x["pay"].groupby(x["gender"]).mean().round(1).max(),
        lambda x: x[x.age > 0]["pay"].sum() / x[x.age > 0]["bonus"].count(),
    ],
)
def test_large_cells_are_as_in_pandas(folder, function):
    expected = cells(function(pd.concat([LARGE, SOUTH], ignore_index=True)))
    found = shown(folder, function, LARGE)
    flat = (pd.json_normalize({"z": x}).dropna(axis=1).iloc[0].to_dict() for x in (found, expected))
    assert next(flat) == pytest.approx(next(flat))


def test_missing_cells_do_not_fill_a_group(folder):
    north = people("n", *[("F", 100, None)] * 4, ("F", 100, 77))
    found = shown(folder, lambda x: x.groupby("gender")[["bonus", "pay"]].mean(), north)
    assert (found["bonus"]["F"], found["pay"]["F"]) == (None, 150)


def test_a_filter_that_leaves_one_row(folder):
    assert shown(folder, lambda x: x[x["age"] == 25]["pay"].sum()) is None
    assert shown(folder, lambda x: x[x["pay"] > 800]["pay"].sum()) is None


def test_later_steps_see_nothing_of_a_suppressed_cell(folder):
    def later(staff):
        sums, means = staff.groupby("gender")["pay"].sum(), mean(staff)
        opened = mpc.reveal(means.max())
        looped, _ = mpc.iterate(lambda x: x + np.nan_to_num(opened), 0.0, max_steps=2)
        mpc.check_range(sums.fillna(0), 0, 1500)
        return {"margin": means.sum(), "above": (means > 250).sum(), "loop": looped}

    for pay in (0, 900):
        north = people("n", *[("F", 100)] * 5, ("M", pay))
        assert shown(folder, later, north, max_rows=10) == {"margin": 150, "above": 0, "loop": 300}


def test_the_public_number_of_rows_is_a_margin(folder):
    def both(staff):
        return staff.groupby("gender")["pay"].agg(["size", "mean", "sum"])

    assert shown(folder, both)["size"] == shown(folder, both)["sum"] == dict.fromkeys("FMX")
    assert shown(folder, both)["mean"]["F"] == 150
    assert shown(folder, both, max_rows=10)["size"] == {"F": 10, "M": None, "X": None}
    assert shown(folder, lambda x: x[x["pay"] < 900]["pay"].count()) is None


def test_an_absent_group_looks_like_a_small_one(folder):
    def sums(staff):
        return staff.groupby("gender")["pay"].sum()

    with_x = people("n", *[("F", 100)] * 5, ("M", 900), ("X", 5))
    assert shown(folder, sums) == shown(folder, sums, with_x) == {"F": 1500, "M": None, "X": None}


def test_missing_cells_do_not_list_a_columns_values(folder):
    """South has put a row of its own into every band."""
    south = people("s", *[("F", pay) for pay in range(50, 1000, 100)])
    bands = list(range(0, 1001, 100))
    found = shown(folder, lambda x: x.groupby(pd.cut(x.pay, bands))["bonus"].sum(), south=south)
    assert list(found.values()) == [60, *[None] * 9]


def test_missing_cells_do_not_say_which_rows_pass_a_filter(folder):
    """Each row of north's has its own age, and south has rows of every age."""
    south = people("s", *[("F", 999)] * 8)

    def by_age(staff):
        return staff[(staff.pay > 500) & (staff.gender != "X")].groupby("age")["bonus"].sum()

    found = shown(folder, by_age, south=south)
    assert [found[age] for age in range(20, 28)] == [*[None] * 6, 10, 10]


def in_place(staff):
    mask = staff["age"] > 0
    mask &= staff["age"] < 25
    return staff[mask]["pay"].sum()


def swapped_inside_assign(staff):
    def function(copy):
        copy["pay"] = copy["pay"] > 899
        return copy["age"]

    return staff.assign(x=function)["pay"].sum()


def loop_on_rows(staff):
    """Each step would move the filter."""

    def step(state):
        return state[0] + 1, state[1] * 1000 + staff[staff["age"] > state[0]]["pay"].sum()

    return mpc.iterate(step, (24, 0), max_steps=2)[0][1]


ATTACKS = {
    "two totals": (lambda x: x.pay.sum() - x[x.age != 25].pay.sum(), "other rows or groups"),
    "two filters": (lambda x: [x[x.age < 26].pay.sum(), x[x.age < 25].pay.sum()], "other rows"),
    "a margin": (lambda x: [x.groupby("gender").pay.sum(), x.pay.sum()], "other rows or groups"),
    "margins=True": (lambda x: pd.crosstab(x.gender, x.age > 24, margins=True), "cannot be supp"),
    "public weights": (lambda x: x.pay @ np.eye(16, dtype=int)[5], "more weight"),
    "a column as weights": (lambda x: (x.pay * (x.age == 25)).sum(), "more weight"),
    "a high power": (lambda x: (x.pay**9).sum(), "more weight"),
    "a quotient": (lambda x: (x.pay // 900).sum(), "other than a column as it is"),
    "a sum of a mask": (lambda x: (x.pay > 899).sum(), "other than a column as it is"),
    "a maximum": (lambda x: x.pay.max(), "value of a single row"),
    "a group's maximum": (lambda x: x.groupby("gender").pay.agg(["sum", "max"]), "a single row"),
    "a function": (lambda x: x.groupby("gender").pay.agg(lambda y: y.sum()), "to a function"),
    "a position": (lambda x: x[np.arange(16) < 6].pay.sum(), "position"),
    "a slice": (lambda x: x.iloc[:6].pay.sum(), "not known"),
    "rows": (lambda x: x.pay, "returns rows"),
    "rows for one party": (lambda x: mpc.to("south", x.pay), "returns rows"),
    "known rows, or one": (lambda x: x[(x.pay == 100) | (x.age == 25)].pay.sum(), "several col"),
    "both ends": (lambda x: x[(x.pay <= 100) | (x.pay > 800)].pay.sum(), "among known values"),
    "both ends, as a key": (lambda x: x.groupby(x.pay.between(101, 800)).pay.sum(), "known val"),
    "beyond a cut": (
        lambda x: x.groupby(pd.cut(x.pay, [100, 800]), dropna=False).pay.sum(),
        "only",
    ),
    "bands from the ends": (
        lambda x: x.groupby(pd.cut(x.pay, 2, labels=False)).size(),
        "edges|stop the run",
    ),
    "the order of counts": (lambda x: x.gender.value_counts(), "groupby"),
    "a least count": (lambda x: x.pay.sum(min_count=16), "no options"),
    "a check": (lambda x: mpc.check_range(x.pay, 0, 899).sum(), "can stop the run"),
    "an opening": (lambda x: mpc.reveal(x.pay.to_numpy()).sum(), "array of the rows"),
    "a loop": (loop_on_rows, "is in a loop"),
    "a write in place": (in_place, "in place"),
    "a write to a copy": (swapped_inside_assign, "writes to the table"),
    "pooled rows, merged": (lambda x: x.merge(pd.DataFrame({"age": [25]})).pay.sum(), "owners"),
}


@pytest.mark.parametrize("name", ATTACKS)
def test_what_cannot_be_proven_is_refused(folder, name):
    function, why = ATTACKS[name]
    with pytest.raises(mpc.ProgramError, match=why) as refusal:
        shown(folder, function)
    assert f"{folder / 'policy.toml'} refuses" in str(refusal.value)
    assert "inputs.staff.min_group: the " in str(refusal.value)
    assert ".py:" in str(refusal.value)


def test_labels_that_name_rows_are_refused(folder):
    with pytest.raises(mpc.ProgramError, match=r"inputs\.staff\.min_group: .*known beforehand"):
        shown(folder, lambda x: x.groupby("pay").size())


def test_the_spread_of_two_rows_is_refused(tmp_path):
    write_policy(tmp_path, "min_group = 2")
    with pytest.raises(mpc.ProgramError, match="both values"):
        shown(tmp_path, lambda x: x["pay"].agg(["mean", "std"]))


def test_sealing_takes_only_what_could_be_opened(folder):
    values = {"staff": {"north": NORTH, "south": SOUTH}}
    job_of(folder, pooled(lambda x: mpc.seal(mean(x).fillna(0).to_numpy())), values)
    with pytest.raises(mpc.ProgramError, match="seals rows"):
        job_of(folder, pooled(lambda x: mpc.seal(x[["pay"]])), values)


def test_alignment_is_refused(tmp_path):
    write_policy(tmp_path, "min_group = 5", USES.replace('"join"', '"rows"'))
    program = linked(lambda x, _: x.pay.sum(), align=mpc.Align("staff", "tax", on="person"))
    with pytest.raises(mpc.ProgramError, match=r"min_group: the mpc\.Align"):
        run(tmp_path, program, {"staff": NORTH, "tax": NORTH.assign(band="a", tax=1)})


def matched(staff, tax):
    return staff.merge(tax, on="person", validate="m:1").groupby("band")["pay"].sum()


@pytest.mark.parametrize(("count", "expected"), [(0, None), (1, None), (4, None), (6, 800)])
def test_a_joined_table_of_few_rows(folder, count, expected):
    keys = [f"n{at}" for at in range(count)] + [f"invented{at}" for at in range(5)]
    assert taxed(folder, matched, keys) == {"a": expected, "b": None}


@pytest.mark.parametrize("validate", ["1:1", "1:m"])
def test_a_repeated_key_does_not_fill_a_group(folder, validate):
    def function(staff, tax):
        return tax.merge(staff, on="person", validate=validate)["pay"].sum()

    assert taxed(folder, function, [f"n{at}" for at in range(5)]) == 500
    with pytest.raises(mpc.InputError, match="unique in the left table"):
        taxed(folder, function, ["n7"] * 5)


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (lambda x, y: y.merge(x, on="person").pay.sum(), "several times"),
        (lambda x, y: y.merge(x, on="person", validate="m:1").pay.sum(), "several times"),
        (lambda x, y: x.merge(y, on="person", validate="m:1", how="outer").size, "several times"),
        (lambda x, y: x.merge(y, on="person", validate="1:1").tax.sum(), "weights"),
        (lambda x, y: x[x.pay > 9].merge(y, on="person", validate="1:1").size, "then filter"),
        (lambda x, y: x.pay.sum() - matched(x, y).sum(), "other rows or groups"),
        (lambda x, y: x[x.person.isin(y.person)].pay.sum(), "plain values"),
        (lambda x, y: x[x.pay > y.tax.sum()].pay.sum(), "plain values"),
    ],
)
def test_unsafe_merges_are_refused(folder, function, why):
    with pytest.raises(mpc.ProgramError, match=why):
        taxed(folder, function, ["n0", "n1"])


def test_the_graph_is_checked_even_if_the_steps_pass(folder, monkeypatch):
    monkeypatch.setattr(min_group._Walk, "take", lambda *_: None)
    for function in (lambda x: x.pay.sum(), lambda x: 0 * mpc.check_range(x.pay, 0, 999).size):
        with pytest.raises(mpc.ProgramError, match=r"min_group: .* no suppression has covered"):
            shown(folder, function)


def test_noise_takes_the_place_of_suppression_and_the_plan_says_so(tmp_path):
    write_policy(tmp_path, "min_group = 5\nepsilon = 1")
    enforcer = Enforcer(tmp_path, "north", pooled(mean, max_rows=10)._declaration)
    assert not enforcer.min_groups
    assert "For staff, noise takes the place of min_group" in enforcer.remarks()[-1]


def test_noise_does_not_take_suppressed_cells(folder):
    with pytest.raises(mpc.ProgramError, match=r"min_group: the step mpc\.noisy"):
        shown(folder, lambda x: mpc.noisy(x["pay"].sum(), epsilon=1), max_rows=10)


TEN = {
    "staff": people("n", *[("F", 100 + 7 * at) for at in range(9)], ("M", 937)),
    "tax": pd.DataFrame({"person": [f"n{at}" for at in range(10)], "band": "a", "tax": range(10)}),
}


def totals_in_a_loop(staff, tax):
    def step(state):
        total = staff.merge(tax[tax.tax < state[0]], on="person", validate="m:1").pay.sum()
        return state[0] + 1, total, total - state[1]

    return mpc.iterate(step, (9, 0.0, 0.0), max_steps=2)[0][2]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (totals_in_a_loop, "is in a loop"),
        (lambda x, _: x.groupby((x.pay >= 0).isin(x.pay > 800)).size(), "plain values"),
        (lambda x, _: x.groupby((x.age // 99 + 9).map(x.age)).size(), "plain values"),
    ],
)
def test_no_row_can_be_told_by_other_steps_or_rows(folder, function, message):
    with pytest.raises(mpc.Error, match=message):
        run(folder, linked(function), TEN)


def test_a_loop_may_work_on_aggregates(folder):
    def halved(staff, _):
        total = staff.pay.sum()
        return mpc.iterate(lambda x: x // 2 + total, 0, max_steps=2)[0]

    assert run(folder, linked(halved), TEN) == 2089 // 2 + 2089


def test_two_variances_do_not_give_a_count_that_is_hidden(folder):
    def count(staff, _):
        sample, whole = (staff.groupby("gender").pay.var(ddof=ddof) for ddof in (1, 0))
        return sample / (sample - whole)

    assert run(folder, linked(count), TEN).isna().all()
