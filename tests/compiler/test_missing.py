"""Missing values behave as NumPy's NaN, and an output tells nothing of what is beneath them."""

import warnings

import numpy as np
import pytest
from compiler.harness import Given, array, build, value_of

from cotally import check_range
from cotally.errors import InputError, ProgramError
from cotally.integers import pack
from cotally.lower.numbers.values import Value
from cotally.lower.traced import functions
from cotally.types import Int, Real

NUMBERS = Given(Real(-9, 9, 1), [[15, -25, 0], [10, 90, -90], [35, 5, 20]])
GAPS = [
    [[0, 0, 0], [0, 0, 0], [0, 0, 0]],
    [[0, 1, 0], [0, 0, 0], [0, 1, 1]],
    [[1, 1, 1], [1, 0, 0], [1, 0, 0]],
]


def written(x, key, new):
    x = x.copy()
    row = x[1]
    x[key] = new
    return np.vstack([x, row])


EXPRESSIONS = [
    lambda x: [x + x.T, x - 1, -x, abs(x), x * x[0], x / 4, x // 2, x % 2, x + np.nan],
    lambda x: [x**2, x**0, x ** np.array([0, 1, 3]), np.square(x), *divmod(x, 2)],
    lambda x: [np.floor(x), np.ceil(x), np.trunc(x), np.round(x), np.rint(x), np.sign(x)],
    lambda x: [x < 1, x <= 1, x > x.T, x >= x.T, x == x, x != x, x < np.inf, x == np.nan],
    lambda x: [np.logical_and(x, x.T), np.logical_or(x, 0), np.logical_not(x), x.astype(bool)],
    lambda x: [np.minimum(x, x.T), np.maximum(x, 20), np.clip(x, 0, np.inf), x.clip(np.nan, 1)],
    lambda x: [np.fmin(x, x.T), np.fmax(x, x[0]), np.fmax(x, np.nan), np.fmin(x, 1)],
    lambda x: [np.where(x, 1, x), np.where(x > 0, np.nan, x), np.select([x < 0], [x.T], np.nan)],
    lambda x: [np.isnan(x), np.isfinite(x), np.isinf(x), np.isin(x, [0, 1, np.nan])],
    lambda x: [np.nan_to_num(x), np.nan_to_num(x, nan=0.25), np.zeros_like(x)],
    lambda x: [np.digitize(x, [0, 2]), np.digitize(x, [2, 0], True), np.searchsorted([0, 1], x)],
    lambda x: [x.sum(0), x.prod(1), x.mean(1), x.min(0), x.max(1), np.ptp(x, 1)],
    lambda x: [x.argmax(1), x.argmin(0), np.count_nonzero(x, 1), x.any(0), x.all(1)],
    lambda x: [np.nansum(x, 1), np.nanprod(x, 0), np.nanmin(x, 1), np.nanmax(x, 0)],
    lambda x: [x.sum(1, where=x > 0), x.max(1, where=x > 0, initial=0), x[:0].mean(0)],
    lambda x: [np.average(x, 1, [1, 0, 2]), np.average(x, 0, [1, np.nan, 2])],
    lambda x: [x.cumsum(0), x.cumprod(1), np.maximum.accumulate(x), np.nancumsum(x, 1)],
    lambda x: [x @ x, x @ np.eye(3), np.outer(x[0], x[1]), (x[None] @ np.stack([x, x.T]))[1]],
    lambda x: [x[::-1], x[[2, 0, 0]], np.flip(x), np.roll(x, 1), np.triu(x), np.diag(x[0])],
    lambda x: [np.tile(x[0], 2), x[2].repeat(2), np.pad(x[0], (1, 2)), np.append(x[0], x[2])],
    lambda x: [x.diagonal(1), np.diff(x[2]), np.lib.stride_tricks.sliding_window_view(x[2], 2)[1]],
    lambda x: [np.trace(x), np.array_equal(x, x), np.insert(x[1], 1, np.nan).max()],
    lambda x: [written(x, 1, x[0]), written(x, (1, 1), np.nan), written(x, np.isnan(x), 7)],
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_like_numpy(expression):
    def program(x, gaps):
        return np.stack(expression(np.where(gaps, np.nan, x)))

    for gaps in (Given(Int(0, 1), gaps) for gaps in GAPS):
        with warnings.catch_warnings(action="ignore"):
            want = program(NUMBERS.plain, gaps.plain)
        np.testing.assert_allclose(value_of(program, NUMBERS, gaps), want, atol=1e-9)
        public = value_of(lambda x, gaps=gaps: program(x, gaps.plain), NUMBERS)
        np.testing.assert_allclose(public, want, atol=1e-9)


def test_division_by_a_public_zero():
    got = value_of(lambda x: [x / [2, 0], x // [2.0, 0], x % 0.0], Given(Int(0, 9), [5, 5]))
    np.testing.assert_array_equal(got, [[2.5, np.inf], [2, np.inf], [np.nan, np.nan]])


def test_what_is_opened_does_not_depend_on_the_number_beneath():
    compiled = build(lambda x: {"y": np.where(x < 5, np.nan, x)}, x=Int(0, 9))
    opened = [compiled.code.simulate([pack(np.array([x]))]) for x in (0, 4, 5)]
    assert opened[0] == opened[1] != opened[2]


def test_a_missing_value_is_within_no_range():
    def program(x):
        return check_range(np.where(x < 5, np.nan, x), 0, 9).astype(int)

    assert value_of(program, Given(Int(0, 9), [5, 9])).tolist() == [5, 9]
    with pytest.raises(InputError, match="did not hold"):
        value_of(program, Given(Int(0, 9), [4, 9]))


def test_a_handler_with_no_mark_never_meets_a_missing_value(monkeypatch):
    def careless(x: Value) -> Value:
        return Value(x.ints, x.kind, x.denominator)

    monkeypatch.setattr("cotally.lower.arrays.logic.careless", careless, raising=False)
    monkeypatch.setitem(functions.FUNCTIONS, "conjugate", "arrays.logic.careless")
    build(lambda x: {"y": np.conjugate(x)}, x=array(Int(0, 9), 2))
    with pytest.raises(ProgramError, match=r"np\.conjugate .* may be missing"):
        build(lambda x: {"y": np.conjugate(x + [0, np.nan])}, x=array(Int(0, 9), 2))  # noqa: RUF005
