"""NumPy's exponentials and logarithms, and what is made of them."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from cotally.lower.arrays import arithmetic, logic, nans
from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import constant
from cotally.lower.floats import forms
from cotally.lower.numbers import (
    cases,
    digits,
    floating,
    infinite,
    missing,
    mixing,
    ratios,
    scaling,
)
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.numeric import (
    exponentials,
    fixed,
    float_functions,
    logarithms,
    logistic,
    near_zero,
    quotients,
    roots,
)
from cotally.lower.numeric.exponentials import LOG2_E, Exponential

_SOFTPLUS_BITS = 10


@cases.arithmetic(np.sqrt)
def sqrt(x: Value) -> Value:
    require_ordered(x)

    def attempt(extra_bits: int) -> Value:
        in_fixed, operands = partial(_sqrt, extra_bits), [promote(x, "real")]
        return floating.computed(
            in_fixed, float_functions.sqrt, digits.root, operands, is_exact=False
        )

    root = attempt(0)
    if root.digits and floating.is_lost(root) and not floating.needs_floats(x):
        # A few more bits are cheaper than floats, and keep the roots of squares exact.
        lacking = (
            fixed.bits_for(2 / (scaling.tolerance() * root.digits.floor)) - scaling.grid_bits()
        )
        root = attempt(lacking) if 0 < lacking <= forms.width() else root
    if not (floating.is_float(x, root) or floating.is_faint(x)):
        return root
    return replace(root, missing=compare.is_negative(ratios.signed(x)))


def _sqrt(extra_bits: int, x: Value) -> Value:
    if x.ratio:  # A root magnifies an error most near 0, and then to that error's own root.
        tolerance = scaling.tolerance() / 10
        root = Fraction(2) ** (fixed.bits_for(ratios.smallest(x.ratio)) // 2)
        x = quotients.settled(x, tolerance * max(min(root, Fraction(1)), tolerance))
    return roots.sqrt(x, extra_bits=extra_bits)


@missing.aware
def exp(x: Value) -> Value:
    return exponentials.two_to_the(x, LOG2_E)


@missing.aware
def exp2(x: Value) -> Value:
    return exponentials.two_to_the(x, Fraction(1))


@cases.arithmetic(np.expm1)
def expm1(x: Value) -> Value:
    return near_zero.less_one(_real(x), LOG2_E)


@cases.arithmetic(np.log)
def log(x: Value) -> Value:
    found = logistic.one_plus_exponential(x)
    if found and found[0] == 1 and abs(found[1].rate) == LOG2_E:
        return _softplus(_natural_exponent(found[1]))
    if whole := logistic.as_exponent(x):
        exponent = _natural_exponent(whole)  # It has the digits that a tiny result has lost.
        if not whole.is_sigmoid:
            return exponent
        return arithmetic.negative(_softplus(arithmetic.negative(exponent)))
    return _logarithm(x, None)


@cases.arithmetic(np.log2)
def log2(x: Value) -> Value:
    return _logarithm(x, 2)


@cases.arithmetic(np.log10)
def log10(x: Value) -> Value:
    return _logarithm(x, 10)


@missing.propagates
def log1p(x: Value) -> Value:
    return near_zero.as_log1p(log(arithmetic.add(_real(x), number(1))), x)


@cases.arithmetic(np.logaddexp)
def logaddexp(a: Value, b: Value) -> Value:
    a, b = _real(a), _real(b)
    if not (a.digits or b.digits):
        a, b = scaling.align([a, b])
    larger = logic.maximum(a, b)
    distance = arithmetic.absolute(arithmetic.subtract(a, b))
    rest = floating.to_decimals(arithmetic.negative(distance), _SOFTPLUS_BITS)
    return arithmetic.add(larger, _softplus(rest))


@cases.arithmetic(np.tanh)
def tanh(x: Value) -> Value:
    return near_zero.tanh(_real(x))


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
    is_wide = any(2 * x.ints.interval.bits > ratios.room() for x in (a, b))
    if is_wide or any(digits.of(x).error or x.denominator >> scaling.grid_bits() for x in (a, b)):
        return sqrt(arithmetic.add(arithmetic.square(_real(a)), arithmetic.square(_real(b))))
    # The squares are exact: an error in a small one would be far larger in its root.
    a, b = scaling.align([scaling.coarsen(_real(x), scaling.grid_bits()) for x in (a, b)])
    squares = int_arithmetic.add(
        int_arithmetic.multiply(a.ints, a.ints), int_arithmetic.multiply(b.ints, b.ints)
    )
    return sqrt(Value(squares, "real", a.denominator**2))


def _natural_exponent(x: Exponential) -> Value:
    return promote(arithmetic.multiply(x.exponent, number(x.rate // LOG2_E)), "real")


def _softplus(x: Value) -> Value:
    if floating.is_float(x) or digits.of(infinite.parts(x).finite).error > scaling.tolerance():
        return logaddexp(x, number(0))
    return infinite.mapped(logistic.softplus(x), _with_decimals)


def _logarithm(x: Value, base: int | None) -> Value:
    result = logarithm(x, base)
    signs = ratios.signed(x)
    is_natural = signs.interval.low >= 0 or (x.low >= 0 and not floating.needs_floats(x))
    zero = result.gaps if is_natural else compare.is_zero(signs)
    return infinite.at_poles(result, zero, constant(0))


def logarithm(x: Value, base: int | None, extra_bits: int = 0) -> Value:
    """Missing where `x` is not positive."""
    require_ordered(x)
    if not floating.needs_floats(x):
        exact = floating.fixed_form(logarithms.with_its_digits(x))
        result = logarithms.logarithm(exact, base, extra_bits=extra_bits)
        if fitting.fits(result.ints):
            return _with_decimals(result)
    numbers = floating.floats(x)
    result = float_functions.logarithm(numbers, base, extra_bits)
    return _with_decimals(missing.marked(result, compare.less(numbers.sign, constant(1))))


def _with_decimals(x: Value) -> Value:
    return x.known(digits.absolute(x))


def _real(x: Value) -> Value:
    require_ordered(x)
    return promote(x, "real")
