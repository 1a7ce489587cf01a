"""Logarithms: the place of the leading bit, a table for the next few, and a short polynomial."""

import functools
import itertools
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.lookups import lookup
from cotally.lower.numbers import missing, ratios, scaling
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import fixed, mantissas, polynomials, quotients
from cotally.lower.numeric.tabulation import tabulated

_TOP_BITS = 6
_FINE_BITS = 8  # Constants are rounded to this many bits below the result's unit.


@tabulated
def logarithm(x: Value, base: int | None = None, *, extra_bits: int = 0) -> Value:
    """To this base, or else to e. Missing where `x` is not positive.

    The absolute error is below 2**-extra_bits times 10**-(precision + 2), and a logarithm with no
    more decimals than that is exact.
    """
    require_ordered(x)
    if x.high <= 0:
        return missing.marked(number(0, "real", x.shape), constant(1))
    low, high = max(x.ints.interval.low, 1), x.ints.interval.high
    per_ln = 1 / _ln(base) if base else Fraction(1)
    least, most = (_ln(Fraction(end, x.denominator)) * per_ln for end in (low, high))
    unit = 10 ** fixed.decimals_for(max(-least, most), extra_bits)
    per_ln *= unit

    negative = compare.is_negative(x.ints)
    positive = int_arithmetic.multiply(x.ints, compare.flip(negative)).narrow(Interval(0, high))
    normal = mantissas.normalise(positive)
    # Cutting the mantissa short costs 1/32 of a unit, the constants 1/50 and the polynomial 7/16.
    dropped = normal.bits - fixed.bits_for(per_ln) - 6
    dropped = dropped if dropped > fixed.SHIFT_BITS else 0
    mantissa = compare.shift_right(normal.mantissa, dropped)
    levelled, correction = _levelled(mantissa, normal.bits - dropped, per_ln * 2**_FINE_BITS)
    for moved, places in normal.moves:
        octaves = round(places * _ln(2) * per_ln * 2**_FINE_BITS)
        correction = int_arithmetic.add(correction, int_arithmetic.multiply(moved, octaves))

    def series(centre: int, radius: int) -> Iterator[Fraction]:
        yield _ln(Fraction(centre << dropped, x.denominator)) * per_ln
        for n in itertools.count(1):
            yield -per_ln * Fraction(-radius, centre) ** n / n

    total, shift = polynomials.evaluate(levelled, series, Fraction(7, 16))
    common = max(shift, _FINE_BITS)
    total = int_arithmetic.multiply(total, 1 << (common - shift))
    total = int_arithmetic.subtract(
        total, int_arithmetic.multiply(correction, 1 << (common - _FINE_BITS))
    )
    # A whole end of the range stays whole, though `least` and `most` are not exact.
    ends = (Fraction(round(end * unit * 2**_FINE_BITS), 2**_FINE_BITS) for end in (least, most))
    result = fixed.nearest_shift(total, common).narrow(fixed.around(*ends))
    return Value(result, "real", unit, missing.either(x.missing, normal.zero))


def with_its_digits(x: Value) -> Value:
    """A logarithm turns a relative error into an absolute one, so a small quotient needs more."""
    if not x.ratio:
        return x
    return quotients.settled(x, ratios.smallest(x.ratio) * scaling.tolerance() / 10)


def _levelled(mantissa: Ints, bits: int, per_ln: Fraction) -> tuple[Ints, Ints]:
    """The mantissa times a factor that brings it within 2% of a constant, and that factor's
    logarithm times `per_ln`."""
    top = fixed.floor_shift(mantissa, bits - _TOP_BITS)
    tops = range(top.interval.low, top.interval.high + 1)
    factors = [round(Fraction(4 << 2 * _TOP_BITS, 2 * n + 1)) for n in tops]
    table = np.array([(factor, round(_ln(factor) * per_ln)) for factor in factors], object)
    row = lookup(public(table), int_arithmetic.subtract(top, tops[0]))
    factor, logarithm = (row.along(len(top.shape), column) for column in (0, 1))
    factor = factor.narrow(Interval(factors[-1], factors[0]))
    step = Fraction(2) ** (bits - _TOP_BITS)
    ends = [(n + end) * step * f for n, f in zip(tops, factors, strict=True) for end in (0, 1)]
    return int_arithmetic.multiply(mantissa, factor).narrow(
        fixed.around(min(ends), max(ends))
    ), logarithm


@functools.lru_cache(maxsize=256)
def _ln(x: Fraction | int) -> Fraction:
    return polynomials.precisely("ln", x, polynomials.CONSTANT_BITS)
