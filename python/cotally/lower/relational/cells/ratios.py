"""Quotients of secret totals, whose range is known beforehand."""

import math
from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import missing, ratios, scaling
from cotally.lower.numbers.values import Value
from cotally.lower.numeric import fixed, mantissas, quotients

_GUARD_BITS = 5


def ratio(top: Ints, bottom: Ints, bounds: Interval, unit: int) -> Value:
    """`top / bottom / unit`, missing where `bottom` is 0, for `top / bottom` within `bounds`.

    `bottom` is never negative. The result is as accurate as `/`, and in any case so fine that it
    compares with multiples of 1/unit as the exact quotient does: a mean splits its rows correctly.
    """
    if bottom.constant is not None:
        count = max(bottom.constant, 1)
        top = top.narrow(bounds * Interval(count, count)) if bottom.constant else top
        return Value(top, "real", unit * count, constant(int(bottom.constant == 0)))
    usual = math.log2(10) * (current().settings.precision + 2)
    bits = max(-math.log2(unit), math.log2(bottom.interval.high) - usual)
    above = quotients.divide(
        Value(int_arithmetic.subtract(top, int_arithmetic.multiply(bottom, bounds.low)), "int"),
        Value(bottom, "int"),
        extra_bits=math.ceil(bits),
        within=(0, bounds.width),
    )
    ints = int_arithmetic.add(above.ints, bounds.low * above.denominator)
    result = Value(ints, "real", above.denominator * unit, above.missing)
    if not above.ratio:
        return result
    low, high = Fraction(bounds.low, unit), Fraction(bounds.high, unit)
    exact = replace(
        above.ratio, top=top, bottom=bottom, scale=Fraction(1, unit), low=low, high=high
    )
    is_exact = ratios.of(Value(top, "real", unit)).is_exact
    return ratios.kept(result, replace(exact, error=exact.error / unit, is_exact=is_exact))


def voided(x: Value, where: Ints | None) -> Value:
    """For cells that a move has filled with any numbers, whose ratio could be out of its range."""
    if not x.ratio or where is None:
        return x
    return x.exactly(
        replace(x.ratio, bottom=int_arithmetic.multiply(x.ratio.bottom, compare.flip(where)))
    )


def on_demand(x: Value, exact: Value) -> Value:
    """`x` with the ratio of `exact`, which only a comparison or a rounding is worth."""
    return x.exactly(exact.ratio and replace(exact.ratio, divisions=0))


def cosine(product: Ints, square_a: Ints, square_b: Ints) -> Value:
    """`product / sqrt(square_a * square_b)`, known to be from -1 to 1, or missing for a 0 square.

    Each square is scaled to between 1/4 and 1, and the product with them, so nothing gets wider.
    """
    accuracy = scaling.grid_bits() + _GUARD_BITS
    a, b = mantissas.normalise(square_a, 2), mantissas.normalise(square_b, 2)
    bits = (a.bits + b.bits) // 2
    scaled = int_arithmetic.multiply(product, mantissas.power_of_two([*a.moves, *b.moves]))
    result = fixed.floor_shift(fixed.within(scaled, 1 << bits), bits - accuracy)
    for square in (a, b):
        inverse = mantissas.inverse_root(square.mantissa, square.bits, 2, accuracy)
        result = fixed.nearest_shift(int_arithmetic.multiply(result, inverse), accuracy + 1)
    # The error is below 12 units, so dropping 5 bits rounds a perfect correlation to 1, and no
    # correlation beyond it.
    one = 1 << accuracy - 5
    result = fixed.within(fixed.nearest_shift(result, 5), one)
    return Value(result, "real", one, missing.either(a.zero, b.zero))
