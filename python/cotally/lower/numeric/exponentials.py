"""Exponentials: a power of two from a table, times a polynomial in what is left."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, emit, public
from cotally.lower.core.lookups import lookup
from cotally.lower.numbers import infinite, missing, scaling, underflow
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import fixed, polynomials
from cotally.lower.numeric.tabulation import tabulated

LN_2 = polynomials.precisely("ln", 2, polynomials.CONSTANT_BITS)
LOG2_E = 1 / LN_2

_SPARE_BITS = 8  # The fewest fraction bits that a result keeps beyond its accuracy.
_KEPT_BITS = 56  # A result up to this wide keeps its relative accuracy however small it is.
_MOST_PLACES = 1100  # A float ends here too.
_HOPELESS_BITS = 3000  # No constant brings a result this large back into a field.


class Exponential(NamedTuple):
    """`result` is 2 ** (rate * exponent), or as a sigmoid that over itself plus 1."""

    result: Value
    exponent: Value
    rate: Fraction
    is_sigmoid: bool = False


def log2_of(base: Fraction) -> Fraction:
    """Exact for a power of two."""
    if base.numerator.bit_count() == base.denominator.bit_count() == 1:
        return Fraction(fixed.bits_for(base))
    return polynomials.precisely("ln", base, polynomials.CONSTANT_BITS) * LOG2_E


def two_to_the(x: Value, rate: Fraction, *, extra_bits: int = 0, short: bool = False) -> Value:
    """2 ** (rate * x). With p = grid_bits() + extra_bits, the error is below 2**(1 - p) of the
    result plus 2**-(p + 8). Unless it is to be `short`, the second term is as small as it can be
    in a narrow result. A whole power of two above that is exact."""
    require_ordered(x)
    if x.size == 0 or rate == 0:
        return missing.marked(number(1, "real", x.shape), x.missing)
    finite, below, above = infinite.parts(x.beneath)
    vanishes, grows = (below, above) if rate > 0 else (above, below)
    rising = finite.having(finite.ints if rate > 0 else int_arithmetic.subtract(0, finite.ints))
    if (bits := math.ceil(rising.high * abs(rate))) > current().settings.field_bits:
        result = _too_large(rising.ints, abs(rate) / x.denominator, bits)
    else:
        result = _rising(rising, abs(rate), scaling.grid_bits() + extra_bits, short)
        needed = 0 if (rate / x.denominator).denominator == 1 else scaling.grid_bits()
        if rising.low * abs(rate) + result.denominator.bit_length() <= needed:
            underflow.record(result.ints, 1)
    result = result.having(int_arithmetic.multiply(result.ints, compare.flip(vanishes)))
    if isinstance(result.ints.source, Node):
        current().exponentials[result.ints.source] = Exponential(result, x.beneath, rate)
    return infinite.joined(missing.marked(result, x.missing), constant(0), grows)


@tabulated
def _rising(x: Value, rate: Fraction, accuracy: int, short: bool) -> Value:
    low, high, step = x.low * rate, x.high * rate, rate / x.denominator
    kept = max(accuracy + _SPARE_BITS, 0 if short else _KEPT_BITS - math.ceil(high))
    needed = -math.floor(low) + (0 if step.denominator == 1 else accuracy)
    places = max(min(needed, kept, _MOST_PLACES), 0)
    scaled = _scaled(x.ints, step, accuracy, places)
    return Value(scaled.narrow(_range(low, high, accuracy, places)), "real", 1 << places)


def _too_large(x: Ints, step: Fraction, bits: int) -> Value:
    """A result that no field holds. The program is refused unless it turns out not to be needed,
    as in 1 / (1 + exp(x))."""
    interval = Interval(0, 1 << min(bits, _HOPELESS_BITS))
    return Value(emit("exp", [x.node()], x.shape, interval, step=step.as_integer_ratio()), "real")


def _range(low: Fraction, high: Fraction, accuracy: int, places: int) -> Interval:
    """The mantissa is rounded up or down, so no result passes a power of two that bounds it."""
    if high < -places - 2:
        return Interval(0, 0)
    low, error = max(low, Fraction(-places - 2)), Fraction(2, 1 << accuracy)
    least, most = (_power_of_two(end + places, accuracy) for end in (low, high))
    least = max(least * (1 - error), Fraction(2) ** (math.floor(low) + places))
    most = min(most * (1 + error), Fraction(2) ** (math.ceil(high) + places))
    return Interval(math.floor(least), math.floor(most))


def _power_of_two(exponent: Fraction, bits: int) -> Fraction:
    return polynomials.precisely("exp", exponent * LN_2, bits)


def _scaled(x: Ints, step: Fraction, accuracy: int, places: int) -> Ints:
    """2 ** (step * x + places), for a positive step."""
    vanishing = -places - 2  # From this exponent down, the result is 0.
    if x.interval.high * step < vanishing:
        return constant(0, x.shape)
    if step.denominator == 1:
        whole = _at_least(int_arithmetic.multiply(x, step.numerator), vanishing)[0]
        return _powers(int_arithmetic.add(whole, places))

    # Dropping bits of x, and rounding the length of an octave, together cost the mantissa under
    # 1/8 of a unit.
    octaves = min(
        math.ceil(x.interval.magnitude * step), max(math.ceil(x.interval.high * step), -vanishing)
    )
    finest = Fraction(1, (16 << accuracy) * (octaves + 2))
    if (surplus := -fixed.bits_for(step / finest)) > fixed.SHIFT_BITS:
        x, step = compare.shift_right(x, surplus), step * 2**surplus
    x, whole = _nearest_octave(x, step, vanishing)
    if (lacking := fixed.bits_for(step / finest)) > 0:
        x, step = int_arithmetic.multiply(x, 1 << lacking), step / 2**lacking
    rest = int_arithmetic.subtract(x, int_arithmetic.multiply(whole, round(1 / step)))
    rest = fixed.within(rest, Fraction(57, 100) / step)

    def series(centre: int, radius: int) -> Iterator[Fraction]:
        term = _power_of_two(centre * step + accuracy, accuracy)
        slope = (radius * step * LN_2).limit_denominator(1 << (accuracy + 40))
        for n in itertools.count(1):
            yield term
            term *= slope / n

    mantissa = fixed.nearest_shift(*polynomials.evaluate(rest, series, Fraction(3, 8)))
    mantissa = mantissa.narrow(Interval(1 << (accuracy - 1), 2 << accuracy))
    return _times_power(mantissa, int_arithmetic.add(whole, places - accuracy))


def _times_power(x: Ints, exponent: Ints) -> Ints:
    """x * 2 ** exponent, rounded down. Only where the exponent is negative are bits dropped."""
    by = max(-exponent.interval.low, 0)
    if by == 0 or x.interval.bits + exponent.interval.width <= scaling.room():
        return compare.shift_right(
            int_arithmetic.multiply(x, _powers(int_arithmetic.add(exponent, by))), by
        )
    exponents = range(-by, exponent.interval.high + 1)
    table = np.array([(1 << n, 0) if n >= 0 else (0, 1 << (n + by)) for n in exponents], object)
    row = lookup(public(table), int_arithmetic.add(exponent, by))
    up, down = (row.along(len(exponent.shape), column) for column in (0, 1))
    down = down.narrow(Interval(0, 1 << (by - 1)))
    return int_arithmetic.add(
        int_arithmetic.multiply(x, up), compare.shift_right(int_arithmetic.multiply(x, down), by)
    )


def _nearest_octave(x: Ints, step: Fraction, vanishing: int) -> tuple[Ints, Ints]:
    """`x`, raised where step * x is below `vanishing`, and an integer within 9/16 of step * x.

    It is found from the top bits of x. Dropping the others and rounding the factor add 1/32 each.
    """
    by = max(-fixed.bits_for(32 * step), 0)
    step *= 2**by
    least = math.floor(vanishing / step)
    top, raised = _at_least(compare.shift_right(x, by), least)
    x = int_arithmetic.select(raised, constant(least << by), x)
    x = x.narrow(Interval(top.interval.low << by, x.interval.high))
    places = top.interval.bits + 4
    return x, fixed.nearest_shift(int_arithmetic.multiply(top, round(step * 2**places)), places)


def _at_least(x: Ints, least: int) -> tuple[Ints, Ints]:
    """The larger of the two, and where that is not `x`."""
    below = compare.less(x, constant(least))
    interval = Interval(max(x.interval.low, least), max(x.interval.high, least))
    return int_arithmetic.select(below, constant(least), x).narrow(interval), below


def _powers(exponent: Ints) -> Ints:
    """2 ** exponent, rounded down."""
    low, high = exponent.interval.low, exponent.interval.high
    table = np.array([1 << n if n >= 0 else 0 for n in range(low, high + 1)], object)
    return lookup(public(table), int_arithmetic.subtract(exponent, low))
