"""Exponentials, logarithms and powers against exact arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import (
    PRECISIONS,
    assert_accurate,
    exactly,
    precisely,
    range_of,
    ratio,
    spread,
    types,
)
from compiler.harness import Given, examples, instructions, value_of
from hypothesis import given
from hypothesis import strategies as st

from cotally.types import Int, Real


def exp(x):
    return precisely("exp", max(x, -2000))


def ln(x):
    return precisely("ln", x) if x > 0 else None if x else -math.inf


def log_to(base):
    return lambda x: ln(x) / ln(Fraction(base)) if x > 0 else ln(x)


def sigmoid(x):
    return 1 / (1 + exp(min(-x, 2000)))


def softplus(x):
    return max(x, 0) + ln(1 + exp(-abs(x)))


def power(base, exponent):
    if base == 0:
        return math.inf if exponent < 0 else Fraction(exponent == 0)
    if exponent.denominator == 1:
        return base**exponent
    return exp(ln(base) * exponent) if base > 0 else None


@st.composite
def up_to(draw, most, least=-(10**12)):
    """Types that end at `most` or below: wide, narrow, tiny, or far below zero."""
    decimals = draw(st.sampled_from([0, 1, 4, 9, 18]))
    ends = [least, -1000, -40, -15, -1, Fraction(-1, 10**7), 0, Fraction(1, 10**7), 1, 15, most]
    ends = sorted({int(end * 10**decimals) for end in ends if least <= end <= most})
    low, high = sorted(draw(st.lists(st.sampled_from(ends), min_size=2, max_size=2, unique=True)))
    return Real(Fraction(low, 10**decimals), Fraction(high, 10**decimals), decimals)


GROWING = {
    "exp": (np.exp, exp),
    "exp2": (np.exp2, lambda x: exp(x * ln(Fraction(2)))),
    "expm1": (np.expm1, lambda x: exp(x) - 1),
    "1.05 ** x": (lambda x: 1.05**x, lambda x: exp(x * ln(Fraction(21, 20)))),
    "0.3 ** -x": (lambda x: 0.3 ** -(x / 7), lambda x: exp(-x / 7 * ln(Fraction(3, 10)))),
}
GENTLE = {
    "log": (np.log, ln),
    "log2": (np.log2, log_to(2)),
    "log10": (lambda x: np.log10(x / 7), lambda x: log_to(10)(x / 7)),
    "log1p": (np.log1p, lambda x: ln(1 + x)),
    "tanh": (np.tanh, lambda x: 2 * sigmoid(2 * x) - 1),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), sigmoid),
    "scaled sigmoid": (lambda x: 200 / (2 * np.exp(x) + 2), lambda x: 100 * sigmoid(-x)),
    "odds": (lambda x: np.exp(x) / (1 + np.exp(x)), sigmoid),
    "softplus": (lambda x: np.log1p(np.exp(x)), softplus),
    "reciprocal": (lambda x: np.reciprocal(x * 1.0), lambda x: ratio(1, x)),
}


@pytest.mark.parametrize("name", GROWING)
@examples(14)
@given(spread(up_to(90)), PRECISIONS)
def test_exponentials(name, x, precision):
    assert_accurate(*GROWING[name], x, precision=precision, relative=True)


@pytest.mark.parametrize("name", GENTLE)
@examples(12)
@given(spread(types(100, 20) | up_to(10**6)), PRECISIONS)
def test_logarithms_and_sigmoids(name, x, precision):
    assert_accurate(*GENTLE[name], x, precision=precision)


def test_the_logarithm_of_a_sigmoid_loses_nothing():
    x = Given(Real(-500, 500, 2), [-50000, -2500, -1, 0, 1700, 50000])
    assert_accurate(lambda x: np.log(1 / (1 + np.exp(-x))), lambda x: -softplus(-x), x)
    assert_accurate(lambda x: np.log(1 - 1 / (1 + np.exp(-x))), lambda x: -softplus(x), x)


@examples(15)
@given(spread(types(60)), spread(types(60)), PRECISIONS)
def test_hypot_and_logaddexp(a, b, precision):
    assert_accurate(
        np.hypot, lambda a, b: precisely("sqrt", a * a + b * b), a, b, precision=precision
    )
    assert_accurate(np.logaddexp, lambda a, b: b + softplus(a - b), a, b, precision=precision)


@examples(30)
@given(
    spread(types(24, 6)),
    st.sampled_from([-1, -2, -5, 0.5, -0.5, 1.5, 0.001, Fraction(1, 3)]),
    PRECISIONS,
)
def test_public_exponents(x, exponent, precision):
    exact = Fraction(str(exponent))
    assert_accurate(
        lambda x: x**exponent, lambda x: power(x, exact), x, precision=precision, relative=True
    )


@examples(20)
@given(spread(types(16, 4)), spread(up_to(4, -4) | st.just(Int(-3, 5))), PRECISIONS)
def test_secret_exponents(x, exponent, precision):
    assert_accurate(np.power, power, x, exponent, precision=precision, relative=True)


def test_whole_powers_are_exact():
    x, n = Given(Int(-9, 9), [-9, 0, 0, 2, 7]), Given(Int(0, 40), [39, 0, 3, 40, 1])
    assert value_of(np.power, x, n).tolist() == (x.exact**n.exact).tolist()
    assert value_of(lambda n: [2**n, 3 << n], n).tolist() == [
        [k << m for m in n.exact] for k in (1, 3)
    ]
    assert exactly(lambda x: 2**x, x) == [Fraction(2) ** k for k in x.exact]
    assert range_of(lambda n: 10**n, n.type) == (1, 10**40)


def test_round_results_are_exact():
    x = Given(Real(0, 10**12, 3), [1, 1000, 10**6, 10**15])
    assert value_of(np.log10, x).tolist() == [-3, 0, 3, 12]
    assert value_of(np.log2, Given(Real(0, 10**12, 3), [125, 1000, 8000])).tolist() == [-3, 0, 3]
    zero = Given(Real(-30, 30, 3), 0)
    assert value_of(lambda x: [np.exp(x), np.tanh(x), 1 / (1 + np.exp(x))], zero).tolist() == [
        1,
        0,
        0.5,
    ]


def test_small_results_keep_their_digits():
    x = Given(Real(-20, 0, 2), [-2000, -1500, -1234])
    for expression in (np.exp, lambda x: np.log(np.exp(x)), lambda x: np.exp(x) / np.exp(x).sum()):
        np.testing.assert_allclose(value_of(expression, x), expression(x.plain), rtol=1e-6)
    tiny = Given(Real(0, Fraction(1, 10**9), 12), [1000, 333])
    for expression in (np.expm1, np.log1p, np.tanh, np.sqrt, lambda x: x / (1 + x)):
        np.testing.assert_allclose(value_of(expression, tiny), expression(tiny.plain), rtol=1e-6)


def test_missing_values_pass_through():
    def program(x):
        x = np.where(x == 2, np.nan, x)
        simple = [
            f(x) for f in (np.exp, np.expm1, np.log, np.log1p, np.sqrt, np.tanh, np.reciprocal)
        ]
        pairs = [f(x, x[::-1]) for f in (np.divide, np.power, np.hypot, np.logaddexp, np.mod)]
        return np.stack([*simple, *pairs, 1 / (1 + np.exp(x)), 1**x, 2**x, np.log(1 + np.exp(x))])

    x = Given(Real(-3, 3, 1), [20, -25, 5, 20, -15, 20, 10])
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(value_of(program, x), program(x.plain), atol=1e-6)


@pytest.mark.parametrize("high", [5, 10**5])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (2, 1)])
def test_shapes_follow_numpy(shape, high):
    def program(x):
        wide = np.broadcast_to(x, (3, *shape))
        simple = [f(wide) for f in (np.sqrt, np.log, np.tanh, lambda x: np.exp(-x), np.log1p)]
        column = np.arange(1, 4).reshape(3, *[1] * len(shape))
        others = [column / x, column // x, np.full(column.shape, 2) / x, x ** (column / 2)]
        return np.stack([*simple, *others, column ** (1 / x), np.exp(wide > 2), np.sqrt(wide * 0)])

    x = Given(Int(1, high), np.full(shape, 3).tolist())
    got, want = value_of(program, x), program(x.plain)
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, atol=1e-3)  # NumPy's exp of booleans is a float16.


def test_an_operand_with_few_values_is_looked_up():
    def program(x):
        return {
            "root": np.sqrt(x),
            "log": np.log(x),
            "exp": np.exp(x / 100),
            "tanh": np.tanh(x / 100),
        }

    work = instructions(program, "lookup", "shift_right", "is_zero", x=Int(0, 2000))
    assert [instruction["op"] for instruction in work].count("lookup") == 4
    assert len(work) < 10
