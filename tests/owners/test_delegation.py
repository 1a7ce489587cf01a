"""Work moves to the owners, and gives the same results there."""

import numpy as np
import pandas as pd
import pytest
from compiler import test_random_programs as arrays
from owners.support import instructions
from tables import test_differential as tables
from tables.staff import assert_same

import cotally as mpc

JOINT = {"less_than_zero", "is_zero", "shift_right", "lookup", "bitwise", "sort", "permute"}
RNG = np.random.default_rng(5)
MATRICES = {name: RNG.integers(-90, 90, (rows, 3)) for name, rows in (("a", 6), ("b", 4), ("c", 9))}


def on_matrices(function, owners="abc"):
    declared = mpc.Input(list(owners), mpc.Int(-100, 100), shape=(None, 3))
    program = mpc.program(parties=list("abc"), inputs={"x": declared})(lambda x: {"z": function(x)})
    return program, {"x": {owner: MATRICES[owner] for owner in owners}}


def whole(given):
    return np.concatenate(list(given["x"].values()))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x > 3).sum(0),
        lambda x: (x[:, 0] == x[:, 1] // 7).sum(),
        lambda x: (x[2:-1, [2, 0]] // 8).T,
        lambda x: np.stack([x[:, 0], x[:, 1] * x[:, 2]]).clip(-9, 9),
        lambda x: np.column_stack([x[:, 0], np.arange(len(x))]).max(1),
        lambda x: np.abs(x).T @ x,
        lambda x: np.abs(x[7:9] @ np.arange(3)),
        lambda x: np.sort(x, axis=1),
        lambda x: (x[:, 0] & x[:, 1]) ^ (x[:, 1] | x[:, 2]),
        lambda x: np.exp(x / 50).sum(0),
        lambda x: x[:, 0] / (np.abs(x[:, 1]) + 1),
        lambda x: np.concatenate([x, x[:, ::-1]]) % 5,
    ],
)
def test_row_wise_work_on_pooled_rows_leaves_little_to_do_jointly(eager, function):
    program, given = on_matrices(function)
    got = []
    used = instructions(lambda: got.append(program.simulate(given)["z"]))
    assert got[0] == pytest.approx(function(whole(given)), abs=1e-5)
    assert used["hint"]
    assert sum(used[op] for op in JOINT) <= 2  # To round an output.


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.abs(np.cumsum(x, 0)),
        lambda x: np.abs(x[1:] - x[:-1]),
        lambda x: np.abs(x[::-1]) * x,
        lambda x: np.abs(x[::2]),
        lambda x: np.stack([x.max(0), (x // 60).argmax(0), (x // 60).argmin(0)]),
        lambda x: np.abs(x - x.sum(0)),
        lambda x: np.abs(x.reshape(3, -1)).sum(0),
        lambda x: np.abs(x[[0, 9, 1, 18]]),
        lambda x: np.abs(x) @ x.T,
    ],
)
def test_work_across_owners_is_still_right(eager, function):
    program, given = on_matrices(function)
    assert program.simulate(given)["z"].tolist() == function(whole(given)).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(eager, seed):
    arrays.is_answered(1000 + seed)
    assert all(tables.outcome(3 * seed + at) in ("same", "refused", "stopped") for at in range(3))


def test_small_programs_stay_joint():
    program, given = on_matrices(lambda x: (x > 3).sum())
    assert not instructions(lambda: program.simulate(given))["hint"]


@pytest.mark.parametrize("options", [{"protocol": "mascot", "threads": 2}, {"nonlinear": "tinyot"}])
def test_a_real_run_takes_the_rounds_that_were_planned(eager, options):
    def function(x):
        return (np.abs(x) // 3).T @ (x == 7) + np.sort(x[:6, 0])[:3] + (x.sum() > 0)

    program, given = on_matrices(function)
    got = program.run(given, **options)
    assert got["z"].tolist() == function(whole(given)).tolist()
    plan = program.plan({"x": {name: len(x) for name, x in MATRICES.items()}}, **options).to_dict()
    assert got.stats["online_rounds"] == plan["online_rounds"]


def test_an_honest_owner_who_breaks_a_check_is_not_called_a_cheater(eager):
    program, given = on_matrices(lambda x: (mpc.check_range(x, -8, 7) // 2 > 0).sum(), "ab")
    with pytest.raises(mpc.InputError):
        program.run(given, protocol="mascot")


@pytest.mark.parametrize(
    "summary",
    [
        lambda t: t.groupby("g")["v"].agg(["sum", "count", "mean"]),
        lambda t: t[t["v"] > 0].groupby(["g", "kind"], dropna=False).size(),
        lambda t: t.groupby("g")["v"].agg(["min", "max", "median"]),
        lambda t: t.groupby("g")["v"].transform("sum"),
        lambda t: (t["v"] - t["v"].max()).groupby(t["g"]).sum(),
        lambda t: t["g"].value_counts(),
    ],
)
def test_many_groups(monkeypatch, summary):
    monkeypatch.setattr("cotally.lower.owners.blocks.FEWEST_ROWS", 1)
    rng, kinds = np.random.default_rng(1), ["x", "y"]
    rows = pd.DataFrame(
        {
            "g": rng.integers(-3, 290, 1000) // 2 * 2,
            "kind": pd.Categorical.from_codes(rng.integers(-1, 2, 1000), kinds),
            "v": pd.Series(rng.integers(-50, 50, 1000)).mask(rng.random(1000) < 0.1),
        }
    )
    columns = {
        "g": mpc.Int(-4, 290),
        "kind": mpc.Category(kinds, missing=True),
        "v": mpc.Int(-50, 50, missing=True),
    }
    declared = {"t": mpc.Input(["a", "b"], mpc.Table(columns))}
    program = mpc.program(inputs=declared)(lambda t: {"z": summary(t)})
    got = []
    used = instructions(
        lambda: got.append(program.simulate({"t": {"a": rows[:300], "b": rows[300:]}}))
    )
    assert used["coin"]
    assert_same(got[0]["z"], summary(rows))


def pooled_groups(function):
    table = mpc.Table({"g": mpc.Int(0, 2), "v": mpc.Int(0, 9)})
    rows = pd.DataFrame({"g": np.arange(12) % 3, "v": np.arange(12) * 7 % 10})
    program = mpc.program(inputs={"t": mpc.Input(["a", "b"], table)})(lambda t: {"z": function(t)})
    got = program.simulate({"t": {"a": rows[:5], "b": rows[5:]}})["z"]
    assert np.asarray(got).tolist() == np.asarray(program(rows)["z"]).tolist()


def test_owners_add_up_a_revealed_value(eager):
    pooled_groups(lambda t: t.assign(w=mpc.reveal(t["v"].sum())).groupby("g")["w"].sum())


@pytest.mark.parametrize("until", [None, lambda old, new: new < 0])
def test_each_step_of_a_loop_has_its_own_hints(eager, until):
    def function(t):
        def step(least):
            counts = (t["v"] > least).groupby(t["g"]).sum()
            return mpc.reveal((least + counts.max()) % 10)

        return mpc.iterate(step, mpc.reveal(t["v"].min()), until=until, max_steps=5)[0]

    pooled_groups(function)
