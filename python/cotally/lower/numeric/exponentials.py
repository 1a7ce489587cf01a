"""Exponentials: a power of two from a table, times a polynomial in what is left."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.fields import FLOAT
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, emit, public
from cotally.lower.core.lookups import lookup
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import digits, floating, infinite, missing, scaling
from cotally.lower.numbers.values import Digits, Value, number, require_ordered
from cotally.lower.numeric import fixed, polynomials
from cotally.lower.numeric.tabulation import floats_of, tabulated

LN_2 = polynomials.precisely("ln", 2, polynomials.CONSTANT_BITS)
LOG2_E = 1 / LN_2

_SPARE_BITS = 8  # The fewest fraction bits that a result keeps beyond its accuracy.
_KEPT_BITS = 56  # A result up to this wide keeps its relative accuracy however small it is.
_MOST_PLACES = 1100  # A float ends here too.
_HOPELESS_BITS = 3000  # No constant brings a result this large back into a field.
_FIXED_OPERAND_BITS = 20  # No fixed form tells larger operands apart.
FLOAT_OPERAND_BITS = 40  # Beyond this, the last digit of a float takes a result from 0 to infinity.
_FARTHEST = 2**60  # Of a result's exponent.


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
    finite, below, above = infinite.parts(replace(x, missing=None))
    vanishes, grows = (below, above) if rate > 0 else (above, below)
    exact, finite = finite, for_fixed_point(finite, rate)
    rising = finite.having(finite.ints if rate > 0 else int_arithmetic.subtract(0, finite.ints))
    kept, step = compare.flip(vanishes), abs(rate) / finite.denominator
    if rising.high * abs(rate) >= 2 ** (_FIXED_OPERAND_BITS - 1):
        beyond = int_arithmetic.multiply(for_floats(exact, rate).above, kept)
        grows = missing.either(grows, beyond)

    def in_floats() -> Floats:
        operand, too_small, _ = for_floats(exact, rate)
        bits = int_arithmetic.multiply(kept, compare.flip(too_small))
        powers = as_floats(operand.ints, abs(rate) / operand.denominator)
        return forms.multiply(powers, forms.exact(bits, Fraction(1)))

    recipe, bits = Lazy(in_floats), math.ceil(rising.high * abs(rate))
    if bits <= current().settings.field_bits:
        result = _rising(rising, abs(rate), scaling.grid_bits() + extra_bits, short)
        result = result.having(int_arithmetic.multiply(result.ints, kept))
    if bits > current().settings.field_bits or not fitting.fits(result.ints):
        result = floating.in_floats_alone(_too_large(rising.ints, step, bits, kept), recipe)
    elif not short:
        floor = Fraction(2) ** max(math.floor(rising.low * abs(rate)), -_HOPELESS_BITS)
        is_exact = step.denominator == 1 and floor * result.denominator >= 1
        error = Fraction(0 if is_exact else 2, result.denominator)
        result = floating.tracked(
            result, digits.rounded(Digits(floor, is_relative=True), error), recipe
        )
    if isinstance(result.ints.source, Node):
        current().exponentials[result.ints.source] = Exponential(result, x.beneath, rate)
    return infinite.joined(missing.marked(result, x.missing), constant(0), grows)


def for_fixed_point(x: Value, rate: Fraction) -> Value:
    """The operand of 2 ** (rate * x), of a value with no infinities."""
    return floating.to_decimals(x, _FIXED_OPERAND_BITS + _smallness(rate))


def for_floats(x: Value, rate: Fraction) -> infinite.Parts:
    """The same times the sign of the rate, and where the result is beyond a float's exponent."""
    bits, edge = FLOAT_OPERAND_BITS + _smallness(rate), _FARTHEST / abs(rate)
    y = floating.to_decimals(x, bits)
    ints = y.ints if rate > 0 else int_arithmetic.subtract(0, y.ints)
    limit = math.floor((min(edge, 2**bits) if x.digits or x.ratio else edge) * y.denominator)
    below, above = compare.less(ints, constant(1 - limit)), compare.less(constant(limit - 1), ints)
    return infinite.Parts(y.having(ints), below, above)


def _smallness(rate: Fraction) -> int:
    return max(-fixed.bits_for(abs(rate)), 0)


def as_floats(x: Ints, step: Fraction, bits: int = 0) -> Floats:
    """2 ** (step * x), for a positive step, with a relative error below 2**(2 - bits). The caller
    answers for the results that are beyond a float's exponent."""
    bits = bits or forms.width()
    return floats_of(x, lambda ints: _as_floats(ints, step, bits - 1), bits)


def _as_floats(x: Ints, step: Fraction, accuracy: int) -> Floats:
    x = forms.at_most(x, math.ceil(_FARTHEST / step))
    if step.denominator == 1:
        whole = forms.at_least(int_arithmetic.multiply(x, step.numerator), -_FARTHEST)
        return Floats(constant(1), whole, constant(1))
    lowest = max(-_FARTHEST, math.floor(x.interval.low * step) - 1)
    mantissa, whole = _split(x, step, accuracy, lowest)
    return Floats(mantissa, int_arithmetic.subtract(whole, accuracy), constant(1))


@tabulated
def _rising(x: Value, rate: Fraction, accuracy: int, short: bool) -> Value:
    low, high, step = x.low * rate, x.high * rate, rate / x.denominator
    kept = max(accuracy + _SPARE_BITS, 0 if short else _KEPT_BITS - math.ceil(high))
    needed = -math.floor(low) + (0 if step.denominator == 1 else accuracy)
    places = max(min(needed, kept, _MOST_PLACES), 0)
    scaled = _scaled(x.ints, step, accuracy, places)
    return Value(scaled.narrow(_range(low, high, accuracy, places)), "real", 1 << places)


def _too_large(x: Ints, step: Fraction, bits: int, kept: Ints) -> Value:
    """Stands for a result that no field holds, so that 1 / (1 + exp(x)) is still recognised."""
    interval = Interval(0, 1 << min(max(bits, 1) + _SPARE_BITS, _HOPELESS_BITS))
    ints = emit(FLOAT, [x.node(), kept.node()], x.shape, interval, step=step.as_integer_ratio())
    return Value(ints, "real", 2)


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
        return forms.powers(int_arithmetic.add(whole, places))
    mantissa, whole = _split(x, step, accuracy, vanishing)
    return _times_power(mantissa, int_arithmetic.add(whole, places - accuracy))


def _split(x: Ints, step: Fraction, accuracy: int, vanishing: int) -> tuple[Ints, Ints]:
    """2 ** (step * x) as a mantissa near 2**accuracy, and a whole exponent."""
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
    return mantissa.narrow(Interval(1 << (accuracy - 1), 2 << accuracy)), whole


def _times_power(x: Ints, exponent: Ints) -> Ints:
    """x * 2 ** exponent, rounded down. Only where the exponent is negative are bits dropped."""
    by = max(-exponent.interval.low, 0)
    if by == 0 or x.interval.bits + exponent.interval.width <= scaling.room():
        return compare.shift_right(
            int_arithmetic.multiply(x, forms.powers(int_arithmetic.add(exponent, by))), by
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
    return forms.at_least(x, least), compare.less(x, constant(least))
