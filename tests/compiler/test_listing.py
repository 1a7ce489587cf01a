"""What the compiler hands over: its cost, its independence of the machine, and its meaning."""

import sys
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from compiler.harness import (
    PARTIES,
    Given,
    array,
    assert_like_numpy,
    build,
    instructions,
    listing_of,
    run,
    value_of,
)

import cotally as mpc
from cotally import check_range, to
from cotally.integers import pack
from cotally.lower.core import gram
from cotally.lower.core.intervals import WHOLE_FIELD
from cotally.lower.core.ints import emit
from cotally.lower.traced.compiled import Reveal
from cotally.types import Input, Int, Real

MASKED = ("less_than_zero", "is_zero", "shift_right")


@pytest.mark.parametrize(
    ("expression", "masked"),
    [
        (lambda x: x < 128, [("less_than_zero", 7)]),
        (lambda x: x < 127.0000000001, [("less_than_zero", 7)]),
        (lambda x: x < x[::-1], [("less_than_zero", 8)]),
        (lambda x: [x > 127, x >= 128, x <= 127.5], [("less_than_zero", 7)]),
        (lambda x: [x > 0, x == 0], [("is_zero", 8)]),
        (lambda x: [x >= 0, x < 256, x == 2.5, x == -1], []),
        (lambda x: [abs(x), abs(-x), np.clip(x, 0, 255), x % 256], []),
        (lambda x: x % 2 == 0, [("shift_right", 8)]),
        (lambda x: (x % 2 < x[::-1] % 2) == (x % 2), [("shift_right", 8)] * 2),
        (lambda x: x.any(), [("is_zero", 10)]),
        (lambda x: [x.max(), x.argmax()], [("less_than_zero", 8)] * 2),
        (lambda x: [x.max(), x.sum()][1], []),
    ],
)
def test_comparisons_are_few_and_narrow(expression, masked):
    found = instructions(lambda x: {"y": expression(x)}, *MASKED, x=array(Int(0, 255), 4))
    assert [(instruction["op"], instruction["bits"]) for instruction in found] == masked


def ops_of(expression, *ops, **inputs):
    return instructions(lambda **secrets: {"y": expression(**secrets)}, *ops, **inputs)


def test_repeated_work_is_done_once_and_keeps_its_first_line():
    def program(x, y):
        first = x * y
        return {"a": first < 5, "b": (y * x < 5).sum()}

    inputs = dict.fromkeys("xy", array(Int(0, 9), 3))
    assert len(instructions(program, "mul", *MASKED, **inputs)) == 2
    line = program.__code__.co_firstlineno + 1
    assert next(at.line for at in build(program, **inputs).locations if at) == line


def test_inputs_and_random_values_are_never_merged():
    def program(x, y):
        draws = [emit("random", [], (1,), WHOLE_FIELD, len=1) for _ in range(2)]
        assert draws[0].source is not draws[1].source
        return {"y": x - y}

    assert len(instructions(program, "input", x=Int(0, 9), y=Int(0, 9))) == 2


def test_unused_work_is_dropped_but_a_check_stays():
    def program(x):
        np.sort(x * x)
        check_range(x, 0, 5)
        return {"y": x.sum()}

    found = instructions(program, "mul", "require", x=array(Int(0, 9), 4))
    assert [instruction["op"] for instruction in found] == ["require"]


@pytest.mark.parametrize(
    "expression", [lambda x, y: x @ y, lambda x, y: (x * y).sum(), lambda x, y: sum(x * y)]
)
def test_a_sum_of_products_is_rounded_once(expression):
    inputs = dict.fromkeys("xy", array(Real(-1, 1, 6), 50))
    program = mpc.program(inputs=inputs, parties=PARTIES)
    plan = program(lambda x, y: {"y": np.floor(expression(x, y))}).plan(nonlinear="field")
    assert sum(line["bits"] for line in plan.to_dict()["lines"]) < 200


@pytest.mark.parametrize("reduce", [np.max, np.argmin, np.sum, np.any])
def test_reductions_are_trees(reduce):
    def rounds(count):
        program = mpc.program(inputs={"x": array(Int(0, 99), count)}, parties=PARTIES)
        plan = program(lambda x: {"y": reduce(x)}).plan(nonlinear="field")
        return plan.to_dict()["online_rounds"]

    assert rounds(256) <= 2 * rounds(16)


@pytest.mark.parametrize(
    ("expression", "bits"),
    [
        (lambda x: x**3, 128),
        (lambda x: x**2 < 5, 128),
        (lambda x: [x**7, x][1], 64),
        (lambda x: x**5, 256),
        (lambda x: x**3 < 5, 256),
    ],
)
def test_the_field_is_the_smallest_that_fits(expression, bits):
    assert build(lambda x: {"y": expression(x)}, x=Int(0, 2**30)).field_bits == bits


@pytest.mark.parametrize(
    ("expression", "sizes"),
    [
        (lambda x, y: (x * y).sum(), (1, 1, 1200, 1)),
        (lambda x, y: (x * y).mean(axis=0), (30, 1, 40, 1)),
        (lambda x, y: (x * y[0]).sum(axis=1), (1, 40, 30, 1)),
        (lambda x, y: (x[:, :1] * y[::-1]).sum(axis=0), (1, 1, 40, 30)),
        (lambda x, y: (x[:, :, None] * y.T[:, :7]).sum(axis=1), (1, 40, 30, 7)),
        (lambda x, y: (x.T[:, :7] * y[:, :, None]).sum(axis=1), (1, 7, 30, 40)),
        (lambda x, y: (x[:, :, None] * y[:, None]).sum(axis=1), (40, 1, 30, 30)),
        (lambda x, y: (x * y[:, :1]).sum(axis=1), (40, 1, 30, 1)),
    ],
)
def test_a_sum_of_products_is_a_matrix_product(joint, expression, sizes):
    inputs = dict.fromkeys("xy", array(Int(-99, 99), 40, 30))
    (found,) = ops_of(expression, "matmul", "mul", **inputs)
    batch, rows, inner, columns = sizes
    assert (found["batch"], found["inner"]) == (batch, inner)
    assert {found["rows"], found["columns"]} == {rows, columns}
    numbers = np.random.default_rng(0).integers(-99, 100, (2, 40, 30))
    assert_like_numpy(expression, *(Given(Int(-99, 99), x) for x in numbers))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x, y: [(x * y).sum(), (x * y)[0]],
        lambda x, y: (x * np.arange(2000)).sum(),
        lambda x, y: ((x > 0) & (y > 0)).sum(),
    ],
)
def test_other_products_stay(expression):
    assert not ops_of(expression, "matmul", **dict.fromkeys("xy", array(Int(-9, 9), 2000)))


@pytest.mark.parametrize("columns", [3, 25])
def test_a_long_gram_matrix_is_few_matrix_products(columns, monkeypatch):
    monkeypatch.setattr(gram, "_FEWEST_TILED", 100)
    x = Given(Int(-9, 9), np.random.default_rng(0).integers(-9, 10, (15, columns)))
    found = ops_of(lambda x: x.T @ x, "matmul", x=array(x.type, 15, columns))
    assert len(found) == 1 + columns // 20
    assert_like_numpy(lambda x: x.T @ x, x)


def test_a_position_is_matched_digit_by_digit():
    def program(i):
        return {"y": np.arange(1024) == i}

    found = instructions(program, *MASKED, i=Int(0, 1023))
    assert [(x["op"], x["bits"]) for x in found] == [("shift_right", 10), *[("is_zero", 5)] * 2]


def test_compiling_never_looks_at_elements():
    def program(x):
        table = x.reshape(-1, 4)
        always = x >= 0
        padded = np.concatenate([np.zeros_like(x), x[::-1], np.ones_like(x)])
        padded[5:] += 1
        return {
            "best": [x.argmax(), x.min(), always.sum(), always.cumsum()[-1], always @ x],
            "columns": (table[:, [3, 0]] // [7, 9] - table.mean(axis=0)[:2]).T @ table,
            "picked": padded[[1, -1]],
            "constant": always,
            "tiled": np.roll(np.tile(x, 2), 3).repeat(2).any(),
        }

    tracemalloc.start()
    try:
        build(program, x=Input("alice", Int(0, 100), (None,)), rows={("x", "alice"): 10**9})
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_a_chain_may_be_longer_than_the_recursion_limit():
    count = 2 * sys.getrecursionlimit()
    assert value_of(sum, Given(Int(0, count), range(count))) == sum(range(count))


def test_the_listing_does_not_depend_on_the_file():
    def listing(source, path):
        return listing_of(eval(compile(source, path, "eval")), x=array(Int(0, 9), 3))

    source = "lambda x: {'y': (x[[2, 0]] * 0.5).max()}"
    assert listing(source, "/north/a.py") == listing("\n\n" + source, "b.py")


def test_the_listing_covers_everything_that_changes_the_meaning():
    variants = [
        lambda x: {"y": x, "n": 1},
        lambda x: {"z": x, "n": 1},
        lambda x: {"y": x, "n": 2},
        lambda x: {"y": x / 3, "n": 1},
        lambda x: {"y": x / 1, "n": 1},
        lambda x: {"y": x[None], "n": 1},
        lambda x: {"y": to("bob", x), "n": 1},
    ]
    listings = [listing_of(variant, x=Int(0, 10)) for variant in variants]
    listings.append(listing_of(lambda w: {"y": w, "n": 1}, w=Int(0, 10)))
    listings.append(listing_of(lambda x: {"y": x * 10, "n": 1}, x=Real(0, 1, 1)))
    assert len(set(map(repr, listings))) == len(listings)


def test_inputs_outputs_and_lines():
    def program(bids, pay, unused):
        squares = pay * pay
        return {"bids": bids, "mean": to("bob", squares.mean()), "count": len(pay)}

    compiled = build(
        program,
        bids=Input(["bob", "alice"], Int(0, 9)),
        pay=Input(PARTIES, Real(0, 1.5, 1), (None,)),
        unused=Int(3, 3),
        rows={("pay", "alice"): 0, ("pay", "bob"): 2},
    )
    assert compiled.inputs == [
        ("bids", "bob"),
        ("bids", "alice"),
        ("pay", "alice"),
        ("pay", "bob"),
        ("unused", "alice"),
    ]
    assert compiled.reveals == [
        Reveal("bids", PARTIES, False, (2,), "int", 0, 9, origins=(("bids", None),)),
        Reveal("mean", ("bob",), True, (), "real", 0, Fraction(9, 4), origins=(("pay", None),)),
        Reveal("count", PARTIES, False, (), "int", 2, 2),
    ]
    first = program.__code__.co_firstlineno
    assert [at.line - first for at in compiled.locations if at] == [1, 2]

    bids, mean = compiled.code.simulate([pack(np.array(x)) for x in (7, 8, [], [10, 5], 3)])
    assert compiled.decode([None, mean]) == {"mean": 0.625, "count": 2}
    assert compiled.decode([bids, None])["bids"].tolist() == [7, 8]


def test_outputs_have_pythons_and_numpys_types():
    def program(x):
        return {"bool": x[0] > 1, "int": x[0], "float": x[0] / 2, "wide": x * 2**70, "narrow": x}

    got = run(program, x=Given(Int(0, 2**70), [1, 2]))
    assert [type(got[name]) for name in ("bool", "int", "float")] == [bool, int, float]
    assert (got["wide"].dtype, got["narrow"].dtype) == (object, np.int64)
