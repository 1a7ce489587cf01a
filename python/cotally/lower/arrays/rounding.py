"""NumPy's rounding and signs, all exact. Parameters have NumPy's names."""

import operator
from fractions import Fraction

import numpy as np

from cotally.lower.arrays import arithmetic
from cotally.lower.core import compare, counts, division, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import cases, floating, ratios
from cotally.lower.numbers.values import Ratio, Value, common_kind, number, promote, require_ordered
from cotally.lower.numeric import quotients

_MOST_DECIMALS = 1000


@cases.arithmetic(np.floor)
def floor(x: Value) -> Value:
    require_ordered(x)
    return floating.whole(x, _floor, side=-1)


def _floor(x: Value) -> Value:
    if x.ratio:
        return Value(quotients.floor(x.ratio)[0], x.kind)
    return Value(division.floor_divide(x.ints, constant(x.denominator)), x.kind)


@cases.arithmetic(np.ceil)
def ceil(x: Value) -> Value:
    require_ordered(x)
    return floating.whole(x, _ceil, side=1)


def _ceil(x: Value) -> Value:
    if x.ratio:
        return Value(
            int_arithmetic.subtract(0, quotients.floor(ratios.negative(x.ratio))[0]), x.kind
        )
    return _floor(x.having(int_arithmetic.add(x.ints, x.denominator - 1)))


@cases.arithmetic(np.trunc)
def trunc(x: Value) -> Value:
    require_ordered(x)
    return floating.whole(x, lambda fixed: Value(arithmetic.truncate(fixed), x.kind))


def rint(x: Value) -> Value:
    return promote(around(x), "real")


@cases.arithmetic(np.rint)
def around(a: Value, decimals: int = 0) -> Value:
    require_ordered(a)
    if abs(operator.index(decimals)) > _MOST_DECIMALS:
        raise refuse(f"rounding takes up to {_MOST_DECIMALS:,} decimals, before or after the point")
    return floating.whole(a, lambda fixed: _around(fixed, decimals), operator.index(decimals))


def _around(a: Value, decimals: int) -> Value:
    step = Fraction(10) ** -operator.index(decimals)
    kind = "real" if a.kind == "bool" else a.kind
    if a.ratio and ratios.fits(scaled := ratios.multiply(a.ratio, ratios.of(number(1 / step)))):
        return Value(
            int_arithmetic.multiply(_nearest(scaled), step.numerator), kind, step.denominator
        )
    steps_in_unit = 1 / (step * a.denominator)
    if steps_in_unit.denominator == 1:
        return promote(a, kind)
    steps = _half_to_even(
        int_arithmetic.multiply(a.ints, steps_in_unit.numerator), steps_in_unit.denominator
    )
    return Value(int_arithmetic.multiply(steps, step.numerator), kind, step.denominator)


@cases.arithmetic(np.sign)
def sign(x: Value) -> Value:
    require_ordered(x)
    zero, ints = constant(0), ratios.signed(x)
    signs = int_arithmetic.subtract(compare.less(zero, ints), compare.less(ints, zero))
    return Value(signs, common_kind(x, at_least="int"))


def fabs(x: Value) -> Value:
    return promote(arithmetic.absolute(x), "real")


def _nearest(x: Ratio) -> Ints:
    """A half is rounded up, and then down again if that gave an odd number."""
    up, rest = quotients.floor(ratios.add(x, ratios.of(number(Fraction(1, 2)))))
    odd = division.remainder(up, constant(2))
    nearest = int_arithmetic.subtract(up, int_arithmetic.multiply(compare.is_zero(rest), odd))
    nearest = quotients.inside(nearest, x, Interval(round(x.low), round(x.high)))
    if x.of_count and x.scale > 1:  # It has digits beyond those of what was divided.
        counts.record_quotient(nearest)
    return nearest


def _half_to_even(x: Ints, divisor: int) -> Ints:
    if divisor % 2:  # No ties.
        return division.floor_divide(int_arithmetic.add(x, divisor // 2), constant(divisor))
    below = division.floor_divide(x, constant(divisor))
    rest = int_arithmetic.add(
        division.remainder(x, constant(divisor)), division.remainder(below, constant(2))
    )
    nearest = int_arithmetic.add(below, compare.less(constant(divisor // 2), rest))
    low, high = (round(Fraction(end, divisor)) for end in (x.interval.low, x.interval.high))
    return nearest.narrow(Interval(low, high))
