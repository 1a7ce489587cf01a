"""What a plan says of loops, and of values that are revealed during the run."""

import json

import pytest
from study.studies import program_of, sizes_of

import cotally as mpc


def plan_of(source):
    program = program_of(source)
    return program.plan(sizes_of(program, 50))


@pytest.mark.parametrize(
    "source",
    [
        "mpc.iterate(lambda c: np.minimum((x > c).sum(), 99), 0, np.equal, max_steps=9)[0]",
        "mpc.iterate(lambda y: y // 2, x, lambda a, b: b.sum() < 9, max_steps=5)[0].sum()",
        "mpc.iterate(lambda v: (v[0] // 2, v[0].sum()), (x, 0), max_steps=5)[0][1]",
        "(x > mpc.reveal(x.mean())).sum()",
    ],
)
def test_aggregates(source):
    found = plan_of(source).to_dict()
    assert (found["reveals"][0]["row_level"], found["warnings"]) == (False, [])


@pytest.mark.parametrize(
    "source",
    [
        # The rows take three steps to reach the output.
        "mpc.iterate(lambda v: (x[7], v[0], v[1]), (0, 0, 0), max_steps=3)[0][2]",
        "mpc.iterate(lambda v: (x, v[0][7]), (np.zeros(50), 0), max_steps=2)[0][1]",
        "mpc.iterate(lambda v: (x[7], *v[:-1]), (0,) * 12, max_steps=12)[0][-1]",
        # The number of steps is a row's value.
        "mpc.iterate(lambda n: n + 1, 0, lambda _, n: n > x[7], max_steps=9)[0]",
        # Only the second state holds identifiers.
        "n = t.number.to_numpy(); f = lambda v: (n, ((v[0] == 1007) * x).sum()); "
        "mpc.iterate(f, (np.zeros_like(n), 0), max_steps=2)[0][1]",
    ],
)
def test_single_rows(source):
    assert plan_of(source).to_dict()["reveals"][0]["row_level"]


@pytest.mark.parametrize(
    "source",
    [
        "mpc.reveal(x).sum()",
        "mpc.iterate(lambda v: (x, mpc.reveal(v[0]).sum()), (np.zeros(50), 0), max_steps=2)[0][1]",
        "mpc.iterate(lambda n: n + 1, s, lambda _, n: n > x.max(), max_steps=9)[0]",
    ],
)
def test_opening_single_rows_gets_a_warning(source):
    assert any(x.startswith("what is opened at") for x in plan_of(source).to_dict()["warnings"])


def test_sources_and_steps_include_what_stops_the_loop():
    plan = plan_of("mpc.iterate(lambda n: n + 1, s, lambda _, n: n > t.pay.sum(), max_steps=9)[0]")
    assert plan.to_dict()["reveals"][0]["sources"] == ["s", "t.pay"]
    assert "Begin a step of a loop with its state, which at first is the input s." in plan.explain()
    assert "at most 9 times or until" in plan.explain()


@pytest.mark.parametrize(
    "change",
    [
        lambda args: [args[0], args[1], 10**9],
        lambda args: [args[0][0], *args[1:]],
        lambda args: [args[0] * 2, *args[1:]],
        lambda args: [args[0], {"function": ["body", args[1]["function"][1] * 2]}, args[2]],
        lambda args: [args[0], {"function": ["body", []]}, args[2]],
        lambda args: [args[0], {"type": "int"}, args[2]],
    ],
)
def test_a_loop_that_was_altered_by_hand_is_refused(change, tmp_path):
    path = tmp_path / "loop.study"
    program_of("mpc.iterate(lambda n: n // 2, s, np.equal, max_steps=3)[0]").save(path)
    header, loop, last = map(json.loads, path.read_text().splitlines())
    lines = header, {**loop, "args": change(loop["args"])}, last
    path.write_text("\n".join(json.dumps(x, separators=(",", ":")) for x in lines))
    with pytest.raises(mpc.ProgramError):
        mpc.load(path).plan()
