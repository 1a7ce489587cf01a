"""Rounding and widths for fixed-point work."""

import math
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import scaling

SHIFT_BITS = 8  # Starting a shift costs about as much as shifting out this many more bits.
_GUARD_DECIMALS = 2


def decimals_for(largest: Fraction, extra_bits: int, spare_digits: int = 0) -> int:
    """The decimals for results of up to this size. Small ones get more, to keep their digits."""
    digits = math.ceil(log2(largest) / math.log2(10)) if largest else 0
    decimals = current().settings.precision + _GUARD_DECIMALS + max(spare_digits - digits, 0)
    return decimals + math.ceil(extra_bits / math.log2(10))


def log2(x: Fraction) -> float:
    return math.log2(x.numerator) - math.log2(x.denominator)


def bits_for(x: Fraction) -> int:
    """The least n such that x <= 2**n, for a positive x."""
    n = x.numerator.bit_length() - x.denominator.bit_length()
    return n + (x > Fraction(2) ** n)


def around(low: Fraction, high: Fraction) -> Interval:
    """Where an integer lies that is less than 1 from a number in this range."""
    return Interval(math.floor(low), math.ceil(high))


def within(x: Ints, magnitude: Fraction | int) -> Ints:
    bound = math.floor(magnitude)
    return x.narrow(Interval(-bound, bound))


def floor_shift(x: Ints, by: int) -> Ints:
    """floor(x / 2**by), for `by` of either sign."""
    return compare.shift_right(x, by) if by >= 0 else int_arithmetic.multiply(x, 1 << -by)


def nearest_shift(x: Ints, by: int) -> Ints:
    return floor_shift(int_arithmetic.add(x, 1 << (by - 1)) if by > 0 else x, by)


def shifted_product(a: Ints, b: Ints, by: int) -> Ints:
    """floor(a * b / 2**by). If that is too wide to shift, only the low part of `a` is."""
    interval = a.interval * b.interval
    split_width = max(a.interval.bits, by + b.interval.bits)
    if by <= 0 or interval.bits <= scaling.room(split_width):
        return floor_shift(int_arithmetic.multiply(a, b), by)
    upper = compare.shift_right(a, by)
    lower = int_arithmetic.subtract(a, int_arithmetic.multiply(upper, 1 << by)).narrow(
        Interval(0, (1 << by) - 1)
    )
    result = int_arithmetic.add(
        int_arithmetic.multiply(upper, b),
        compare.shift_right(int_arithmetic.multiply(lower, b), by),
    )
    return result.narrow(Interval(interval.low >> by, interval.high >> by))
