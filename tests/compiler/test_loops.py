"""`mpc.iterate` and `mpc.reveal` against the same program on plain data."""

import re
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from compiler.harness import array, build, instructions
from owners.support import listed

import cotally as mpc
from cotally.lower.core.graph import needed_among
from cotally.lower.loops import iteration

X = mpc.Input("a", mpc.Int(0, 1000), (3,))


def program_of(function, x=X):
    @mpc.program(inputs={"x": x}, parties=["a", "b"])
    def job(x):
        state, done = function(x)
        return {"state": np.stack(state) if isinstance(state, tuple) else state, "done": done}

    return job


def halving(x):
    return mpc.iterate(lambda y: y // 2, x, lambda old, new: new.sum() < 9, max_steps=6)


def euclid(x):
    def step(pair):
        return pair[1], pair[0] % np.maximum(pair[1], 1)

    return mpc.iterate(step, (x[0], x[1]), lambda _, new: new[1] == 0, max_steps=9)


def counting(x):
    step = lambda s: (s[0] + 1, s[1] - 100)  # noqa: E731
    return mpc.iterate(step, (0, x[0]), lambda _, new: new[1] < 0, max_steps=8)


def twins(x):
    """Two arrays of the second state are one, but not those of the third."""
    step = lambda s: (s[0] // 2, (s[2] // 2), (s[0] + s[1]) // 2)  # noqa: E731
    return mpc.iterate(step, (x[0], x[1], x[0]), max_steps=4)


def unmoved(x):
    return mpc.iterate(lambda y: x + 1, x, lambda old, new: (old == new).all(), max_steps=5)


def in_place(x):
    def step(y):
        y[0] //= 3
        return y

    return mpc.iterate(step, x, lambda old, new: old[0] == new[0], max_steps=9)


def nested(x):
    def step(y):
        return np.minimum(halving(y)[0] * 5 + x // 100, 1000)

    return mpc.iterate(step, x, lambda old, new: old[1] == new[1], max_steps=4)


def means(x):
    step = lambda y: np.clip(np.round((y + x.mean()) / 2, 3), 0, 1000)  # noqa: E731
    return mpc.iterate(step, np.zeros(2), lambda a, b: abs(a - b).max() < 2.0007, max_steps=12)


def poles(x):
    step = lambda y: np.clip(np.floor(y), 0, 900) / np.minimum(x, 2)  # noqa: E731
    return mpc.iterate(step, x[::-1], lambda _, new: new[0] < 30, max_steps=5)


def revealing(x):
    return mpc.iterate(lambda y: mpc.reveal(y // 3), x, lambda _, y: y[0] < 5, max_steps=7)


def public(x):
    return mpc.iterate(lambda y: y * 2, 1, lambda _, y: y > 9, max_steps=30)


LOOPS = [halving, euclid, counting, twins, unmoved, in_place, nested, means, poles, revealing]


@pytest.mark.parametrize("function", [*LOOPS, public])
def test_a_loop_gives_what_it_does_on_plain_data(function, tmp_path):
    job = program_of(function)
    job.save(tmp_path / "job.study")
    study = mpc.load(tmp_path / "job.study")
    for program, x in [(job, [0, 3, 0]), (job, [987, 610, 1000]), (study, [240, 36, 1])]:
        with np.errstate(all="ignore"):
            want = job(x=np.array(x))
        got = program.simulate({"x": x})
        assert got["done"] == want["done"]
        np.testing.assert_allclose(got["state"], want["state"], atol=2e-3)


def test_a_real_run_stops_early():
    few, many = (program_of(revealing).run({"x": [x, 0, 9]}) for x in (7, 1000))
    assert (few["state"].tolist(), many["state"].tolist()) == ([2, 0, 3], [4, 0, 0])
    assert few.stats["online_rounds"] < many.stats["online_rounds"] / 2


def test_a_steady_step_is_traced_once_and_lowered_twice():
    calls = []

    def job(x):
        step = lambda y: calls.append(y) or (y * y + 1) % 100  # noqa: E731
        return {"z": mpc.iterate(step, x, lambda a, b: (a == b).all(), max_steps=40)[0]}

    with mock.patch.object(iteration, "_called", wraps=iteration._called) as lowered:
        gates = instructions(job, "unless", x=array(mpc.Int(0, 1000), 3))
    assert (len(calls), lowered.call_count) == (1, 2)
    assert len({gate["flag"] for gate in gates}) == 39


def test_a_check_holds_in_every_step_that_runs_and_in_no_other():
    def job(x):
        step = lambda y: mpc.check_range(y + 100, 0, 1000)  # noqa: E731
        return mpc.iterate(step, x, lambda _, y: y[0] >= 500, max_steps=9)

    assert program_of(job).simulate({"x": [0, 0, 500]})["state"].tolist() == [500, 500, 1000]
    with pytest.raises(mpc.InputError, match="check_range"):
        program_of(job).simulate({"x": [0, 0, 501]})


def test_a_sort_after_a_loop_is_not_skipped_with_one_inside_it():
    def job(t):
        def step(y):
            return np.minimum(t.assign(v=t.v + y).sort_values("k").head(1).v.sum(), 99)

        last, done = mpc.iterate(step, 0, lambda _, y: y > 0, max_steps=2)
        return np.append(t.sort_values("k").w.to_numpy(), last), done

    table = mpc.Input("a", mpc.Table(dict.fromkeys("kvw", mpc.Int(0, 9))))
    rows = pd.DataFrame({"k": [3, 1, 2], "v": [4, 5, 6], "w": [7, 8, 9]})
    assert program_of(job, table).simulate({"x": rows})["state"].tolist() == [8, 9, 7, 5]


def test_the_plan_lists_the_steps_and_the_values_with_their_sources():
    found = [each["what"] for each in program_of(revealing).plan().to_dict()["disclosures"]]
    assert found == [
        "3 values that the program reveals in each step of a loop, going by x",
        "how many of at most 7 steps a loop takes, going by x",
    ]
    for function in (twins, public):
        assert program_of(function).plan().to_dict()["disclosures"] == []


def test_nothing_is_revealed_of_the_number_beneath_a_missing_value():
    opened = []

    def job(x):
        shown = mpc.reveal(np.where(x > 5, np.nan, x))
        beneath = shown._recorder.interpreter.values[shown._reference]._variable
        opened.append(beneath.read())
        beneath._value = opened[0].beneath
        return shown, False

    assert program_of(job).simulate({"x": [4, 700, 9]})["state"].tolist() == [4, 0, 0]
    assert opened[0].ints.source.op == opened[0].missing.source.op == "reveal"


def leaking(x):
    kept = []
    mpc.iterate(lambda y: kept.append(y + 1) or y, x, max_steps=2)
    return kept[0], False


def writing(x):
    def step(y):
        x[:2][0] = y[1]
        return y

    return mpc.iterate(step, x + 1, max_steps=2)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (leaking, "was made inside a step"),
        (writing, "cannot change an array or a table from outside"),
        (lambda x: mpc.iterate(lambda y: y[1:], x, max_steps=2), "keep its state's shape"),
        (lambda x: mpc.iterate(lambda y: (y, y), x, max_steps=2), "must give one array"),
        (lambda x: mpc.iterate(abs, x, lambda a, b: a == b, max_steps=2), "one truth value"),
        (lambda x: mpc.iterate(abs, x, max_steps=10**9), "from 1 to 10,000"),
        (lambda x: mpc.iterate(abs, x, max_steps=x[0]), "public whole number"),
        (lambda x: mpc.iterate(abs, pd.Series(x), max_steps=2), "write .to_numpy()"),
        (lambda x: (mpc.reveal(pd.Series(x)), False), "write .to_numpy()"),
        (
            lambda x: mpc.iterate(lambda y: y / 2 + (y.dtype == int), x, max_steps=2),
            "traced only once",
        ),
    ],
)
def test_refusals(function, words):
    with pytest.raises(mpc.ProgramError, match=re.escape(words)):
        program_of(function).plan()


def counting_checks(x):
    def step(state):
        return state[0] + 1, mpc.check_range(x[state[0]], 0, 600)

    return mpc.iterate(step, (0, 0), lambda _, new: new[1] >= 500, max_steps=3)


def test_a_step_that_is_never_taken_checks_nothing():
    assert program_of(counting_checks).simulate({"x": [500, 0, 999]})["state"].tolist() == [1, 500]
    assert program_of(counting_checks).simulate({"x": [0, 500, 999]})["state"].tolist() == [2, 500]
    with pytest.raises(mpc.InputError):
        program_of(counting_checks).simulate({"x": [0, 0, 999]})


def test_a_step_that_is_never_taken_reveals_nothing():
    def job(x):
        def step(state):
            return state[0] + 1, mpc.reveal(x[state[0]])

        return {"z": mpc.iterate(step, (0, 0), lambda _, new: new[1] > 5, max_steps=3)[0][1]}

    nodes = listed(lambda: build(job, x=array(mpc.Int(0, 1000), 3)))
    behind = [needed_among(nodes, [node]) for node in nodes if node.op == "reveal"]
    assert [sum(x.op == "unless" for x in each) > 0 for each in behind] == [False, True, True]
