"""What is opened for an output: no more than the floats that its receivers get."""

import math
from dataclasses import replace
from decimal import Context
from fractions import Fraction

import numpy as np

from cotally.lower.arrays import bitwise, packing
from cotally.lower.core import compare, fields, fitting, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Array
from cotally.lower.floats import forms
from cotally.lower.numbers import digits, float_order, floating, infinite, missing, ratios, scaling
from cotally.lower.numbers.values import Packing, Ratio, Value
from cotally.lower.numeric import fixed, float_functions, quotients

_FLOAT_BITS = 53
_FLOAT_DIGITS = Context(prec=15)  # Every decimal this short has a float of its own.
_LEAST_FLOAT_BITS = 1070  # Floats are still apart at 2**-this.
_FEW = 1024  # So many quotients can have all their digits without a dearer field.


def prepared(x: Value) -> Value:
    """The value to open, with `missing.revealed`, and to read with `floats`."""
    if x.kind != "real" or x.is_public or (x.digits and x.digits.packing):
        return x
    if not (x.ratio or x.digits or _is_cut(infinite.parts(x).finite)):
        return x
    return infinite.mapped(x, _prepared)


def _prepared(x: Value) -> Value:
    if not (floating.is_float(x) or floating.is_lost(x)):
        fresh = _divided_afresh(x)
        result = _as_floats(floating.fixed_form(fresh))
        if fitting.fits(result.ints) and _has_digits(x, fresh):
            return result
    if x.ratio:
        result = packing.packed(x, float_functions.nearest(x.ratio, _FLOAT_BITS), _FLOAT_BITS)
        if fitting.fits(result.ints):
            return result
    exact = floating.floats(x)
    if as_fixed := packing.as_fixed(exact):
        return _as_floats(replace(as_fixed, missing=x.missing))
    result = packing.packed(x, exact, min(forms.width(), _FLOAT_BITS))
    if (side := float_order.large_side(x)) is None:
        return result
    large = _as_floats(floating.fixed_form(x.exactly(None)))
    return packing.with_large(result, side, large) if fitting.fits(large.ints) else result


def _has_digits(x: Value, fresh: Value) -> bool:
    if not x.ratio:
        return True
    found = digits.of(x)
    error = found.error if fresh is x else (fresh.ratio or x.ratio).error
    return not found.is_lost or error <= scaling.tolerance() * found.floor


def floats(integers: Array, value: Value) -> Array:
    """What these open numerators of a prepared value stand for."""
    finite, unit = finite_interval(value), value.denominator
    if value.digits and value.digits.packing:
        numbers = _unpacked(integers, value.digits.packing)
    elif not value.is_public and value.kind == "real" and _is_too_long(finite, unit):
        numbers = np.array([_float_in_step(n, unit) for n in integers.tolist()], float)
        numbers = np.minimum(numbers, finite.high / unit)
    elif max(value.ints.interval.magnitude, unit) <= 2**_FLOAT_BITS:
        numbers = np.asarray(integers.astype(float) / unit)
    else:  # Python rounds a quotient of integers correctly, whatever their size.
        numbers = np.array([n / unit for n in integers.tolist()], float)
    if ends := value.infinities:
        numbers[integers == ends.below], numbers[integers == ends.above] = -np.inf, np.inf
    numbers[integers == missing.code(value)] = np.nan
    return numbers


def _unpacked(integers: Array, form: Packing) -> Array:
    numbers = packing.unpacked(integers, form)
    if form.large:
        whole = integers.astype(object)
        is_large = np.asarray(np.abs(whole) >= form.offset, bool)
        whole = whole[is_large] - np.sign(whole[is_large]) * form.offset
        numbers[is_large] = floats(whole, form.large)
    return numbers


def _divided_afresh(x: Value) -> Value:
    """A quotient's digits then tell only its value, and a small rate keeps enough of them."""
    exact = x.ratio
    if not exact or x.size > 2 * exact.divisions or not ratios.is_narrow(exact):
        return x
    result = quotients.divided_out(exact, _extra_bits(exact, x.size), downwards=True)
    return replace(result, missing=x.missing)


def _extra_bits(x: Ratio, size: int) -> int:
    if not x.largest or not (x.is_rate or x.error):
        return 0
    tolerance = max(ratios.smallest(x) * scaling.tolerance(), Fraction(0) if x.is_rate else x.error)
    width = _FLOAT_BITS - 5 if size > _FEW else fields.usual_room() - fixed.SHIFT_BITS
    return quotients.bits_to_reach(x, max(tolerance, x.largest / 2**width))


def finite_interval(x: Value) -> Interval:
    ends, bounds = x.infinities, x.ints.interval
    if ends is None:
        return bounds
    if ends.parts:
        return ends.parts[0].interval
    low = bounds.low if ends.below is None else ends.below + 1
    high = bounds.high if ends.above is None else ends.above - 1
    return Interval(low, high) if low <= high else Interval(0, 0)


def _is_cut(x: Value) -> bool:
    return _is_too_long(x.ints.interval, x.denominator)


def _is_too_long(numerators: Interval, denominator: int) -> bool:
    """Whether two of them might be the same float."""
    most = _FLOAT_BITS - (denominator.bit_count() > 1)
    return numerators.bits > most or denominator >> _LEAST_FLOAT_BITS > 0


def _kept_bits(denominator: int) -> int:
    """Unless the numbers are floats themselves, a step must hold two for each to have its own."""
    return _FLOAT_BITS if denominator.bit_count() == 1 else _FLOAT_BITS - 2


def _least_step(denominator: int) -> int:
    return 1 << (denominator >> _LEAST_FLOAT_BITS).bit_length()


def _step(numerator: int, denominator: int) -> int:
    length = max(numerator, ~numerator).bit_length()
    return max(1 << max(length - _kept_bits(denominator), 0), _least_step(denominator))


def _as_floats(x: Value) -> Value:
    """Clears the bits of each numerator that come after those of a float."""
    if not _is_cut(x):
        return x
    ints, unit = x.ints, x.denominator
    steps = _secret_steps(ints, _kept_bits(unit), _least_step(unit))
    if unit.bit_count() == 1:  # Half a step is added first, which gives the nearest float.
        ints, steps, unit = (
            int_arithmetic.add(int_arithmetic.multiply(ints, 2), steps),
            int_arithmetic.multiply(steps, 2),
            2 * unit,
        )
        rounded = int_arithmetic.subtract(
            ints, bitwise.combine("and", ints, int_arithmetic.subtract(steps, 1))
        )
        return Value(rounded.narrow(_rounded_range(x)), "real", unit, x.missing)
    cleared = int_arithmetic.subtract(
        ints, bitwise.combine("and", ints, int_arithmetic.subtract(steps, 1))
    )
    low, high = ints.interval.low, ints.interval.high
    # The upper end stays, since `floats` tells from the range whether bits were cleared.
    bounds = Interval(low - low % _step(low, unit), high)
    return Value(cleared.narrow(bounds), "real", unit, x.missing)


def _rounded_range(x: Value) -> Interval:
    """In halves of its numerators."""
    ends = [(end, _step(end, x.denominator)) for end in (x.ints.interval.low, x.ints.interval.high)]
    low, high = ((2 * end + step) // (2 * step) * 2 * step for end, step in ends)
    return Interval(low, high)


def _secret_steps(x: Ints, kept: int, least: int) -> Ints:
    """`_step` of each, by a binary search. It takes only comparisons, whose masks can wrap, so that
    a wide output needs no larger field."""
    unit = 1 << kept
    if x.interval.bits <= fields.packing_room():
        x, unit = compare.shift_right(x, kept), 1
    size = int_arithmetic.select(compare.is_negative(x), int_arithmetic.subtract(-1, x), x)
    size = size.narrow(Interval(0, max(x.interval.high, ~x.interval.low, 0)))
    step, choices = constant(least), (size.interval.high // (unit * least)).bit_length() + 1
    while choices > 1:
        half = choices // 2
        choices -= half
        shorter = compare.less(size, int_arithmetic.multiply(step, unit << (half - 1)))
        step = int_arithmetic.select(shorter, step, int_arithmetic.multiply(step, 1 << half))
    return step


def _float_in_step(numerator: int, denominator: int) -> float:
    """The short decimal among the numbers that are opened as this one, or else their middle."""
    step = _step(numerator, denominator)
    if step == 1 or denominator.bit_count() == 1:
        return numerator / denominator
    middle = Fraction(2 * numerator + step - 1, 2 * denominator)
    short = Fraction(_FLOAT_DIGITS.divide(middle.numerator, middle.denominator))
    return float(short if 0 <= math.floor(short * denominator) - numerator < step else middle)
