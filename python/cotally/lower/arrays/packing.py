"""Floats as outputs. One key is opened for each, and tells only the float that it gives."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Array
from cotally.lower.floats import forms, keys
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import digits, float_order, floating, infinite, missing, mixing
from cotally.lower.numbers.values import Digits, Packing, Value

_LOWEST, _HIGHEST = -1022, 1024  # A float64 has all its digits between these powers of two.
_EXACT_BITS = 900


def as_fixed(x: Floats) -> Value | None:
    """Floats with one public exponent, exactly."""
    if x.exponent.constant is None or abs(x.whole_bits) >= _EXACT_BITS:
        return None
    unit = x.scale * Fraction(2) ** x.exponent.constant
    ints = int_arithmetic.multiply(x.mantissa, unit.numerator)
    return (
        Value(ints, "real", unit.denominator) if ints.interval.bits <= forms.exact_room() else None
    )


def packed(x: Value, exact: Floats, bits: int) -> Value:
    """For a value with no infinities, and its floats, of which so many bits are kept."""
    allowed = Interval(_LOWEST - bits + 1, _HIGHEST - bits)
    normal, beyond = keys.with_exponents(forms.normal(exact, bits), allowed)
    lowest = normal.exponent.interval.low
    endless = int_arithmetic.multiply(normal.sign, (allowed.high - lowest + 2) << (bits - 1))
    ints = int_arithmetic.select(beyond, endless, keys.packed(normal, bits, lowest))
    packing = Packing(bits, lowest, *span(x))
    return Value(ints, "real", 1, x.missing).known(Digits(Fraction(1), packing=packing))


def with_large(small: Value, side: Ints, large: Value) -> Value:
    """A packed value, with the elements of a fixed one where the `side` is not 0."""
    assert small.digits
    assert small.digits.packing
    ints, offset = float_order.with_large(side, large.ints, small.ints)
    packing = replace(small.digits.packing, large=large.beneath, offset=offset)
    return replace(small, ints=ints).known(replace(small.digits, packing=packing))


def as_numbers(x: Value, packing: Packing) -> Value:
    """What the keys stand for, as a value that a program can go on with."""
    small, is_large = x.ints, constant(0)
    if packing.large:
        bound = packing.offset - 1
        small = forms.at_most(forms.at_least(small, -bound), bound)
        is_large = compare.flip(compare.equal(small, x.ints))
    exact = keys.unpacked(small, packing.bits, packing.lowest)
    result = floating.value_of(exact, (packing.low, packing.high))
    if packing.large:
        side = int_arithmetic.multiply(forms.signs(x.ints), packing.offset)
        ints, ends = int_arithmetic.subtract(x.ints, side), packing.large.ints.interval
        ints = forms.at_most(forms.at_least(ints, ends.low), ends.high)
        result = mixing.chosen(is_large, packing.large.having(ints), result)
    return replace(result, missing=x.missing)


def overflowed(x: Value) -> Value:
    """With infinities for the numbers that an output would show as such."""
    finite, below, above = infinite.parts(x)
    if not floating.is_float(x) or digits.largest(finite) < 2**_HIGHEST:
        return x
    normal, bits = forms.normal(floating.floats(finite)), forms.width()
    beyond = keys.with_exponents(normal, Interval(_LOWEST, _HIGHEST - bits))[1]
    beyond = int_arithmetic.multiply(beyond, compare.flip(missing.either(below, above)))
    under = int_arithmetic.multiply(beyond, compare.is_negative(normal.sign))
    over = int_arithmetic.subtract(beyond, under).narrow(BIT)
    return infinite.joined(finite, missing.either(below, under), missing.either(above, over))


def span(x: Value) -> floating.Span:
    """The range of a value with no infinities, as far as its floats show it."""
    low, high = floating.span_of(x)
    if floating.is_float(x) and x.digits and x.digits.floats:
        size = Fraction(2) ** min(max(floating.floats(x).whole_bits, _LOWEST), 2 * _HIGHEST)
        low, high = min(max(low, -size), size), max(min(high, size), -size)
    return low, high


def as_float64(x: Fraction) -> float:
    return float(x) if abs(x) < 2**_HIGHEST - 2**971 else math.inf if x > 0 else -math.inf


def unpacked(integers: Array, packing: Packing) -> Array:
    """Any number for a key of no float, such as that of a missing element."""
    unit = 1 << (packing.bits - 1)
    sizes = np.minimum(np.abs(integers.astype(object)), 4 * _HIGHEST * unit)
    mantissas = np.where(sizes < unit, 0, sizes % unit + unit).astype(float)
    exponents = (sizes // unit).astype(np.int64) + packing.lowest - 1
    with np.errstate(over="ignore"):
        numbers = np.ldexp(np.where(integers < 0, -mantissas, mantissas), exponents)
    return np.asarray(np.clip(numbers, as_float64(packing.low), as_float64(packing.high)))
