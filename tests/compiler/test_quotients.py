"""Division by secrets and square roots, against exact arithmetic."""

import itertools
import operator
import warnings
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
from compiler.harness import PARTIES, Given, build, examples, lowered, value_of
from hypothesis import given
from hypothesis import strategies as st

from cotally.lower.arrays.variables import Variable
from cotally.lower.numeric import quotients, roots
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret
from cotally.types import Input, Int, Real

SCALES = st.sampled_from([1, 1, Fraction(1, 7), Fraction(1, 2**45), Fraction(3, 100_003)])


def root(x):
    return precisely("sqrt", x) if x >= 0 else None


def on_values(function, **options):
    """Without its ratio, which an output would divide out again to the usual accuracy."""
    return lowered(lambda *x: Secret(Variable(function(*map(lift, x), **options).exactly(None))))


@examples(60)
@given(spread(types(70)), spread(types(70)), SCALES, SCALES, PRECISIONS)
def test_division(a, b, of_a, of_b, precision):
    if b.type.lo != b.type.hi:
        assert_accurate(
            lambda a, b: (a * of_a) / (b * of_b),
            lambda a, b: ratio(a * of_a, b * of_b),
            a,
            b,
            precision=precision,
            tolerance=Fraction(1, 10 ** (precision + 2)),
        )


@examples(50)
@given(spread(types(70)), spread(types(70)))
def test_floor_division_is_exact(a, b):
    def by_zero(x):
        return [ratio(x, 0), None] if Real in (type(a.type), type(b.type)) else [0, 0]

    want = [divmod(x, y) if y else by_zero(x) for x, y in zip(a.exact, b.exact, strict=True)]
    assert exactly(lambda a, b: np.stack(divmod(a, b), 1), a, b) == np.ravel(want).tolist()


@pytest.mark.parametrize(("low", "high"), [(-33, 33), (0, 64), (-17, 0), (5, 7), (0, 1)])
def test_every_small_quotient(low, high):
    pairs = np.array(list(itertools.product(range(-70, 71), range(low, high + 1))))
    a, b = Given(Int(-70, 70), pairs[:, 0].tolist()), Given(Int(low, high), pairs[:, 1].tolist())
    with np.errstate(all="ignore"):
        assert (value_of(divmod, a, b) == divmod(a.plain, b.plain)).all()
    assert_accurate(operator.truediv, ratio, a, b, tolerance=Fraction(1, 10**8))


def test_short_quotients_and_roots_are_exact():
    a, b = Given(Int(0, 10**9), [4, 6, 10**9, 7]), Given(Int(0, 10**9), [5, 3, 10**9, 10**6])
    assert value_of(operator.truediv, a, b).tolist() == [0.8, 2, 1, 7e-6]
    squares = Given(Real(0, 10**12, 4), [0, 1, 14400, 10**16, 99_999_999**2])
    assert value_of(np.sqrt, squares).tolist() == [0, 0.01, 1.2, 10**6, 999_999.99]


@examples(60)
@given(spread(types(130, 30)), SCALES, PRECISIONS)
def test_square_root(x, scale, precision):
    assert_accurate(
        lambda x: np.sqrt(x * scale),
        lambda x: root(x * scale),
        x,
        precision=precision,
        tolerance=Fraction(1, 10 ** (precision + 1)),
    )


@pytest.mark.parametrize("precision", [0, 6])
def test_every_small_root(precision):
    tolerance = Fraction(1, 10 ** (precision + 1))
    for high in (1, 3, 4, 4096):
        x = Given(Int(-1, high), range(-1, high + 1))
        assert_accurate(np.sqrt, root, x, precision=precision, tolerance=tolerance)


def test_extra_accuracy_and_a_proven_range():
    a, b = Given(Int(0, 10**9), [2, 10**9, 3, 5]), Given(Int(0, 10**9), [3, 10**9, 0, 7])
    divide = on_values(quotients.divide, extra_bits=40, within=(Fraction(1, 2), 1))
    tolerance = Fraction(1, 10**8 << 40)
    assert_accurate(divide, lambda a, b: a / b if b else None, a, b, tolerance=tolerance)
    assert range_of(divide, a.type, b.type) == pytest.approx((Fraction(1, 2), 1), rel=1e-15)
    sqrt = on_values(roots.sqrt, extra_bits=40)
    assert_accurate(sqrt, root, a, tolerance=Fraction(1, 10**7 << 40))


def test_means_with_secret_weights():
    x = Given(Real(100, 200, 2), [[10001, 20000, 15555], [12345, 10000, 19999], [10000] * 3])
    weights = Given(Real(0, 1000, 3), [[1, 0, 2], [10**6, 7, 999], [0, 0, 0]])
    for expression in [
        lambda x, w: np.average(x[:2], 1, w[:2]),
        lambda x, w: x.mean(1, where=w > 0),
        lambda x, w: np.nanmean(np.where(w > 0, x, np.nan), 1),
        lambda x, w: np.average(np.where(w > 0, x / 7, np.nan), 1, w + 1),
        lambda x, w: np.average(x[1], 0, w[0] - 0.002),
    ]:
        with warnings.catch_warnings(action="ignore"):
            want = expression(x.plain, weights.plain)
        np.testing.assert_allclose(value_of(expression, x, weights), want, rtol=0, atol=1e-7)
    assert np.isnan(value_of(lambda x, w: np.average(x[2], 0, w[2]), x, weights))
    assert range_of(lambda x, w: np.average(x, weights=w), x.type, weights.type) == (100, 200)


def test_ranges_are_tight():
    assert range_of(operator.truediv, Int(-3, 8), Int(2, 5)) == (Fraction(-3, 2), 4)
    assert range_of(lambda x: 1 / x, Int(0, 4)) == (Fraction(1, 4), 1)
    assert range_of(operator.floordiv, Int(0, 100), Int(3, 9)) == (0, 33)
    assert range_of(operator.mod, Int(0, 100), Int(-4, 9)) == (-3, 8)
    assert range_of(np.sqrt, Real(0.25, 144, 2)) == (Fraction(1, 2), 12)


def test_everyday_ranges_stay_in_the_128_bit_field():
    money = {
        name: Input(owner, Real(0, 10**6, 2), (10_000,))
        for name, owner in zip("ab", PARTIES, strict=True)
    }
    for expression in (operator.truediv, divmod, lambda a, b: np.sqrt(a * b)):
        assert build(lambda a, b, f=expression: {"y": f(a, b)}, **money).field_bits == 128
