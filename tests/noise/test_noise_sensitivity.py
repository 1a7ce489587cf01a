"""The derived sensitivity is held against pandas on neighbouring tables, and against OpenDP."""

import numpy as np
import opendp.prelude as dp
import pandas as pd
import pytest

import cotally as mpc

LABELS = ["x", "y", "z"]
VISITS = {
    "k": mpc.Key(max_repeats=3),
    "g": mpc.Category(LABELS),
    "v": mpc.Int(-10, 4),
    "r": mpc.Real(0, 2, decimals=2, missing=True),
}
PEOPLE = {"k": mpc.Key(max_repeats=1), "c": mpc.Category(LABELS), "u": mpc.Int(0, 5)}
INPUTS = {
    "a": mpc.Input("p", mpc.Table(VISITS, max_rows=9)),
    "b": mpc.Input("q", mpc.Table(PEOPLE, max_rows=4)),
}
WEIGHTS = pd.DataFrame({"g": LABELS, "w": [1, 2, 3]})
BY = {"observed": False}


def program(body, align=None, **inputs):
    return mpc.program(parties=["p", "q"], inputs=INPUTS | inputs, align=align)(
        lambda a, b: {"z": body(a, b)}
    )


def plan(body, sizes=None, **inputs):
    return program(body, **inputs).plan(sizes).to_dict()


def tables(random):
    """Made-up rows, mostly at the ends of their ranges."""

    def labels(count):
        return pd.Categorical(random.choice(LABELS, count), LABELS)

    a = pd.DataFrame({"k": random.permutation(list("mmmnnnoo")), "g": labels(8)})
    a = a.assign(v=random.choice([-10, -10, 4], 8), r=random.choice([0, 2, 2, np.nan], 8))
    return a, pd.DataFrame({"k": list("mnw"), "c": labels(3), "u": random.choice([0, 5, 5], 3)})


# Each with its sensitivity to a row of `a`, and to a row of `b`.
BOUNDED = {
    "sum": (lambda a, b: a["v"].sum(), 10, 0),
    "count": (lambda a, b: a["r"].count(), 1, 0),
    "shifted": (lambda a, b: (a["v"] + 100).sum(), 104, 0),
    "product": (lambda a, b: (a["v"] * a["r"]).sum(), 20, 0),
    "clipped": (lambda a, b: a[a["g"] != "x"]["v"].clip(0, 2).sum(), 2, 0),
    "mapped": (lambda a, b: a.merge(WEIGHTS, on="g")["w"].sum(), 3, 0),
    "groups": (lambda a, b: a.groupby("g", **BY)["v"].sum(), 10, 0),
    "running": (lambda a, b: a.groupby("g", **BY).size().cumsum(), 3, 0),
    "linear": (lambda a, b: 3 * a["v"].sum() - b["u"].sum(), 30, 5),
    "copies": (lambda a, b: np.stack([a["v"].sum()] * 3), 30, 0),
    "twice": (lambda a, b: pd.concat([a, a])["v"].sum(), 20, 0),
    "stacked": (lambda a, b: pd.concat([a["v"], b["u"]]).sum(), 10, 10),
    "join": (lambda a, b: a.merge(b, on="k").groupby("c", **BY)["v"].sum(), 10, 30),
    "swapped": (lambda a, b: b.merge(a, on="k")["u"].sum(), 5, 15),
    "join twice": (lambda a, b: pd.concat([a, a]).merge(b, on="k")["u"].sum(), 10, 30),
    "left": (
        lambda a, b: (
            (t := a.merge(b, on="k", how="left"))
            .groupby(t["u"].isna().astype(pd.CategoricalDtype([False, True])), **BY)["v"]
            .sum()
        ),
        10,
        60,
    ),
    "member": (lambda a, b: a[a["k"].isin(b["k"])]["v"].sum(), 10, 30),
    "stranger": (lambda a, b: a[~a["k"].isin(b["k"])]["v"].sum(), 10, 42),
    "self": (lambda a, b: a.merge(a, on="k")["v_x"].sum(), 156, 0),
}


@pytest.mark.parametrize("name", BOUNDED)
def test_no_row_moves_a_result_further_than_its_sensitivity(name):
    query, *bounds = BOUNDED[name]
    found = plan(lambda a, b: mpc.noisy(query(a, b), 0.5))
    [size] = found["noise"][0]["scales"]
    assert (size["sensitivity"], size["scale"]) == (max(bounds), 2 * max(bounds))
    assert [found["privacy"][x] for x in "ab"] == pytest.approx(np.divide(bounds, size["scale"]))

    a, b = tables(np.random.default_rng(1))
    exact = np.ravel(query(a, b))
    moves = [np.abs(np.ravel(query(a.drop(at), b)) - exact).sum() for at in a.index]
    assert 0 < max(moves) <= bounds[0]
    assert max(np.abs(np.ravel(query(a, b.drop(at))) - exact).sum() for at in b.index) <= bounds[1]


def test_the_noise_is_added_to_the_right_value():
    a, b = tables(np.random.default_rng(2))

    def query(a, b):
        return a.merge(b, on="k").groupby("c", as_index=False, **BY)[["v", "r"]].sum()

    got = program(lambda a, b: mpc.noisy(query(a, b), 10**6)).simulate({"a": a, "b": b})["z"]
    pd.testing.assert_frame_equal(got, query(a, b), check_categorical=False, check_dtype=False)


def test_columns_share_epsilon_unless_no_row_is_in_two():
    def scales(query):
        return [x["scale"] for x in plan(lambda a, b: mpc.noisy(query(a), 1))["noise"][0]["scales"]]

    assert scales(lambda a: a.groupby("g", **BY)["v"].agg(["sum", "count"])) == [20, 2]
    assert scales(lambda a: pd.crosstab(a["g"], a["g"].rename("h"), dropna=False)) == [1, 1, 1]


def test_per_covers_all_rows_of_a_key_at_all_owners():
    def body(a, b):
        return mpc.noisy(a["v"].sum(), 1, per="k")

    assert plan(body)["noise"][0]["scales"][0]["scale"] == 30
    pooled = mpc.Input(["p", "q"], INPUTS["a"].type)
    assert plan(body, a=pooled)["noise"][0]["scales"][0]["scale"] == 60
    assert "protects each k of a with epsilon 1 " in str(program(body).plan())
    assert "epsilon 1 for each key in the column 'k'" in program(body).plan().explain()
    mixed = program(lambda a, b: body(a, b) + mpc.noisy(a["v"].sum(), 1)).plan()
    assert "protects each row of a with epsilon 2 " in str(mixed)


def test_a_noisy_value_may_steer_the_next_and_an_unused_one_is_free():
    def body(a, b):
        mpc.noisy(a["v"].sum(), 5)
        mean = mpc.noisy(b["u"].sum(), 0.1) // np.maximum(mpc.noisy(b["u"].count(), 0.2), 1)
        return mpc.noisy((a["v"] > mpc.reveal(mean)).sum(), 0.5)

    assert plan(body)["privacy"] == {"a": 0.5, "b": 0.3}


def test_a_table_of_one_row():
    single = mpc.Input("p", mpc.Table(VISITS, max_rows=1))
    found = plan(lambda a, b: mpc.noisy(a["v"].sum(), 1), a=single)
    assert found["noise"][0]["scales"][0]["scale"] == 10


@pytest.mark.parametrize("per", [None, "k"])
def test_the_accounting_agrees_with_opendp(per):
    def body(a, b):
        return [
            mpc.noisy(a["v"].sum(), 0.5, per),
            mpc.noisy(a["v"].count(), 0.25, per),
            mpc.noisy(a.groupby(a["v"].clip(0, 2).astype(KINDS), **BY).size(), 0.125, per),
        ]

    found = plan(body)
    scales = [each["scales"][0]["scale"] for each in found["noise"]]
    dp.enable_features("contrib")
    rows = dp.vector_domain(dp.atom_domain(bounds=(-10, 4))), dp.symmetric_distance()
    queries = dp.t.then_sum(), dp.t.then_count(), dp.t.then_count_by_categories([0, 1, 2])
    theirs = dp.c.make_composition(
        [rows >> query >> dp.m.then_laplace(b) for query, b in zip(queries, scales, strict=True)]
    )
    assert found["privacy"]["a"] == 0.875 == pytest.approx(theirs.map(3 if per else 1))
    assert 0 < found["delta"] < 1e-16
    for each in found["noise"]:
        [size] = each["scales"]
        accuracy = dp.discrete_laplacian_scale_to_accuracy(size["scale"], 0.05)
        assert size["within"] == np.ceil(accuracy) - 1


KINDS = pd.CategoricalDtype([0, 1, 2])
FREE_KEY = {"a": mpc.Input("p", mpc.Table(VISITS | {"k": mpc.Key()}, max_rows=9))}
GAPS = VISITS | {"k": mpc.Key(max_repeats=3, missing=True)}
UNPADDED = {"a": mpc.Input("p", mpc.Table(VISITS))}
UNBOUNDED = {
    "rows": (lambda a, b: a["v"], "each row", {}),
    "mean": (lambda a, b: a["v"].mean(), "divide afterwards", {}),
    "product": (lambda a, b: a["v"].sum() * b["u"].sum(), "more than a count", {}),
    "first rows": (lambda a, b: a.head(2)["v"].sum(), "more than a count", {}),
    "running": (lambda a, b: a["v"].cumsum().sum(), "more than a count", {}),
    "threshold": (lambda a, b: (a["v"] > b["u"].sum()).sum(), "more than a count", {}),
    "revealed": (lambda a, b: (a["v"] > mpc.reveal(a["v"].sum())).sum(), "more than a count", {}),
    "by others": (
        lambda a, b: a.assign(v=a["v"].shift()).groupby("g", **BY)["v"].sum(),
        "other rows",
        {},
    ),
    "labels": (lambda a, b: a.groupby("g")["v"].sum(), "observed=False", {}),
    "keys": (lambda a, b: a.groupby("k")["v"].sum(), "observed=False", {}),
    "constant": (lambda a, b: 5, "no row can move it", {}),
    "repeats": (lambda a, b: a.merge(b, on="k")["u"].sum(), "max_repeats", FREE_KEY),
    "on labels": (
        lambda a, b: a.merge(b, left_on="g", right_on="c")["u"].sum(),
        "max_repeats",
        {},
    ),
    "gaps": (
        lambda a, b: a.merge(b, on="k")["u"].sum(),
        "missing=True",
        {"a": mpc.Input("p", mpc.Table(GAPS, max_rows=9))},
    ),
    "unenforced": (
        lambda a, b: a["v"].sum(),
        "ranges enforced",
        {"a": mpc.Input("p", INPUTS["a"].type, enforce=False)},
    ),
    "array": (lambda a, b: a.sum(), "mpc.Table", {"a": mpc.Input("p", mpc.Int(0, 9), 4)}),
    "weights": (lambda a, b: (a["v"] * np.arange(9)).sum(), "position", UNPADDED),
    "neighbours": (lambda a, b: np.diff(a["v"].to_numpy()).sum(), "position", UNPADDED),
    "one for all": (lambda a, b: (a["v"] * a["v"].iloc[0]).sum(), "more than a count", UNPADDED),
    "reversed": (
        lambda a, b: (a["v"].to_numpy() * a["v"].to_numpy()[::-1]).sum(),
        "more than a count",
        UNPADDED,
    ),
    "pairs": (
        lambda a, b: np.outer(a["v"].to_numpy(), a["v"].to_numpy()).sum(),
        "more than a count",
        UNPADDED,
    ),
}


@pytest.mark.parametrize("name", UNBOUNDED)
def test_what_has_no_bound_is_refused(name):
    query, advice, inputs = UNBOUNDED[name]
    sizes = {"a": 9} if inputs is UNPADDED else None
    with pytest.raises(mpc.ProgramError, match=f"cannot bound the sensitivity.*{advice}"):
        plan(lambda a, b: mpc.noisy(query(a, b), 1), sizes, **inputs)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(((x,), "epsilon") for x in (0, -1, np.nan, np.inf, True, "1", 1e-9, None)),
        ((1, "v"), "max_repeats"),
        ((1, "person"), "names no column"),
        ((1, ["k"]), "name of a Key"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(mpc.ProgramError, match=message):
        plan(lambda a, b: mpc.noisy(a["v"].sum(), *arguments))


def test_a_secret_epsilon_and_a_loop_are_refused():
    with pytest.raises(mpc.ProgramError, match="public number"):
        plan(lambda a, b: mpc.noisy(a["v"].sum(), b["u"].sum()))
    with pytest.raises(mpc.ProgramError, match="for loop"):
        plan(lambda a, b: mpc.iterate(lambda x: x + mpc.noisy(a["v"].sum(), 1), 0, max_steps=3)[0])


def noisy_sum(a):
    return mpc.noisy(a["v"].sum(), 1)


ESCAPES = {
    "output": (lambda a, b: [noisy_sum(a), a["v"].count()], "the output 'z'", {}),
    "noise alone": (lambda a, b: noisy_sum(a) - a["v"].sum(), "the output 'z'", {}),
    "check": (lambda a, b: mpc.noisy(mpc.check_range(a["v"], 0, 4).sum(), 1), "the check at", {}),
    "reveal": (lambda a, b: noisy_sum(a) + mpc.reveal(a["v"].sum()), "the output 'z'", {}),
    "merge": (lambda a, b: noisy_sum(a.merge(b, on="k", validate="1:1")), "the check at", {}),
    "size": (lambda a, b: noisy_sum(a), "its number of rows", UNPADDED),
}


@pytest.mark.parametrize("name", ESCAPES)
def test_nothing_is_promised_if_anything_escapes_the_noise(name):
    body, cause, inputs = ESCAPES[name]
    found = plan(body, {"a": 9} if inputs is UNPADDED else None, **inputs)
    assert found["privacy"]["a"] is None
    assert any(f"nothing for a, since {cause}" in each for each in found["warnings"])


def test_a_join_through_a_store_keeps_the_askers_guarantee():
    job = program(
        lambda a, b: mpc.noisy(a.merge(b, on="k")["u"].sum(), 3),
        b=mpc.Input("q", mpc.Table(PEOPLE)),
    )
    found = job.plan({"b": 20_000})
    assert "publishes b encrypted" in str(found)
    assert found.to_dict()["privacy"] == {"a": 1, "b": None}


def test_an_aligned_table_is_refused():
    job = program(
        lambda a, b: noisy_sum(a),
        mpc.Align("a", "b", on="k"),
        a=mpc.Input("p", mpc.Table(VISITS | {"k": mpc.Key()})),
        b=mpc.Input("q", mpc.Table(PEOPLE)),
    )
    with pytest.raises(mpc.ProgramError, match="must not be aligned"):
        job.plan({"a": 5, "b": 5})


def test_a_noisy_mean_is_not_said_to_show_its_count():
    found = plan(lambda a, b: noisy_sum(a) / np.maximum(mpc.noisy(a["v"].count(), 1), 1))
    assert found["privacy"]["a"] == 2
    assert "shows" not in found["reveals"][0]


@pytest.mark.parametrize("columns", [["u", "w"], ["w", "u"]])
def test_every_table_behind_a_nested_join_counts_in_any_order_of_columns(columns):
    once, label = mpc.Key(max_repeats=1), mpc.Category(["x", "y"])
    tables = {
        "a": {"k": once, "g": label},
        "b": {"k": once, "j": mpc.Key(max_repeats=5), "u": mpc.Int(0, 5)},
        "c": {"j": once, "w": mpc.Int(0, 100)},
    }

    @mpc.program({name: mpc.Input(name, mpc.Table(x, max_rows=6)) for name, x in tables.items()})
    def job(a, b, c):
        linked = a.merge(b.merge(c, on="j", how="left"), on="k", validate="m:1")
        return {"z": mpc.noisy(linked.groupby("g", observed=False)[columns].sum(), 1)}

    assert job.plan().to_dict()["privacy"]["c"] > 0.4
