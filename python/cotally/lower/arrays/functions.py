"""NumPy's exponentials and logarithms, and what is made of them."""

from fractions import Fraction

import numpy as np

from cotally.lower.arrays import arithmetic, logic, nans
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import constant
from cotally.lower.numbers import cases, infinite, missing, mixing, ratios, scaling
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.numeric import exponentials, fixed, logarithms, logistic, quotients, roots
from cotally.lower.numeric.exponentials import LOG2_E, Exponential


@cases.arithmetic(np.sqrt)
def sqrt(x: Value) -> Value:
    if x.ratio:  # A root magnifies an error most near 0, and then to that error's own root.
        tolerance = scaling.tolerance() / 10
        root = Fraction(2) ** (fixed.bits_for(ratios.smallest(x.ratio)) // 2)
        x = quotients.settled(x, tolerance * max(min(root, Fraction(1)), tolerance))
    return roots.sqrt(x)


@missing.aware
def exp(x: Value) -> Value:
    return exponentials.two_to_the(x, LOG2_E)


@missing.aware
def exp2(x: Value) -> Value:
    return exponentials.two_to_the(x, Fraction(1))


@missing.aware
def expm1(x: Value) -> Value:
    grown = exponentials.two_to_the(x, LOG2_E, extra_bits=smallness(x), short=True)
    return arithmetic.subtract(grown, number(1))


@cases.arithmetic(np.log)
def log(x: Value) -> Value:
    found = logistic.one_plus_exponential(x)
    if found and found[0] == 1 and abs(found[1].rate) == LOG2_E:
        return logistic.softplus(_natural_exponent(found[1]))
    if whole := logistic.as_exponent(x):
        exponent = _natural_exponent(whole)  # It has the digits that a tiny result has lost.
        if not whole.is_sigmoid:
            return exponent
        return arithmetic.negative(logistic.softplus(arithmetic.negative(exponent)))
    return _logarithm(x, None)


@cases.arithmetic(np.log2)
def log2(x: Value) -> Value:
    return _logarithm(x, 2)


@cases.arithmetic(np.log10)
def log10(x: Value) -> Value:
    return _logarithm(x, 10)


@missing.propagates
def log1p(x: Value) -> Value:
    return log(arithmetic.add(_real(x), number(1)))


@cases.arithmetic(np.logaddexp)
def logaddexp(a: Value, b: Value) -> Value:
    a, b = scaling.align([_real(a), _real(b)])
    larger = logic.maximum(a, b)
    distance = arithmetic.absolute(arithmetic.subtract(a, b))
    return arithmetic.add(larger, logistic.softplus(arithmetic.negative(distance)))


@missing.propagates
def tanh(x: Value) -> Value:
    share = logistic.sigmoid(_real(x), 2 * LOG2_E, smallness(x))
    return share.having(
        int_arithmetic.subtract(int_arithmetic.multiply(share.ints, 2), share.denominator)
    )


@missing.aware
def reciprocal(x: Value) -> Value:
    if x.kind != "real":
        raise refuse("np.reciprocal rounds the reciprocal of an integer to 0; write 1 / x")
    return arithmetic.divide(number(1), x)


@missing.aware
def hypot(a: Value, b: Value) -> Value:
    """An infinity beats even a missing value."""
    endless = logic.logical_or(nans.isinf(a), nans.isinf(b)).ints
    finite = _hypot(infinite.parts(a).finite, infinite.parts(b).finite)
    return finite if endless.constant == 0 else mixing.chosen(endless, infinite.infinity(1), finite)


@missing.propagates
def _hypot(a: Value, b: Value) -> Value:
    # The squares are exact: an error in a small one would be far larger in its root.
    a, b = scaling.align([scaling.coarsen(_real(x), scaling.grid_bits()) for x in (a, b)])
    squares = int_arithmetic.add(
        int_arithmetic.multiply(a.ints, a.ints), int_arithmetic.multiply(b.ints, b.ints)
    )
    return roots.sqrt(Value(squares, "real", a.denominator**2))


def _natural_exponent(x: Exponential) -> Value:
    return promote(arithmetic.multiply(x.exponent, number(x.rate // LOG2_E)), "real")


def _logarithm(x: Value, base: int | None) -> Value:
    x = logarithms.with_its_digits(x)
    result = logarithms.logarithm(x, base)
    zero = result.gaps if x.low >= 0 else compare.is_zero(x.ints)
    return infinite.at_poles(result, zero, constant(0))


def _real(x: Value) -> Value:
    require_ordered(x)
    return promote(x, "real")


def smallness(x: Value) -> int:
    """The bits to add, for a result about as small as `x` to keep its digits."""
    finite = infinite.parts(x).finite
    largest = max(-finite.low, finite.high)
    return min(max(-fixed.bits_for(largest), 0), scaling.grid_bits()) if largest else 0
