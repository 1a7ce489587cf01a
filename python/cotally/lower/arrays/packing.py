"""Floats as outputs. One key is opened for each, and tells only the float that it gives."""

import math
from fractions import Fraction

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.layout import Array
from cotally.lower.floats import forms, keys
from cotally.lower.numbers import digits, floating, infinite, missing
from cotally.lower.numbers.values import Digits, Packing, Value

_LONGEST_MANTISSA = 52
_LOWEST, _HIGHEST = -1022, 1024  # A float64 has all its digits between these powers of two.
_EXACT_BITS = 900


def packed(x: Value) -> Value:
    """For a value with no infinities. Floats with one public exponent stay in fixed point."""
    exact = floating.floats(x)
    if exact.exponent.constant is not None and abs(exact.whole_bits) < _EXACT_BITS:
        unit = exact.scale * Fraction(2) ** exact.exponent.constant
        ints = int_arithmetic.multiply(exact.mantissa, unit.numerator)
        if ints.interval.bits <= 2 * forms.room():
            return Value(ints, "real", unit.denominator, x.missing)
    bits = min(forms.width(), _LONGEST_MANTISSA)
    allowed = Interval(_LOWEST - bits + 1, _HIGHEST - bits)
    normal, beyond = keys.with_exponents(forms.normal(exact, bits), allowed)
    lowest = normal.exponent.interval.low
    endless = int_arithmetic.multiply(normal.sign, (allowed.high - lowest + 2) << (bits - 1))
    ints = int_arithmetic.select(beyond, endless, keys.packed(normal, bits, lowest))
    packing = Packing(bits, lowest, *span(x))
    return Value(ints, "real", 1, x.missing).known(Digits(Fraction(1), packing=packing))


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
    sizes, unit = np.abs(integers), 1 << (packing.bits - 1)
    mantissas = np.where(sizes < unit, 0, sizes % unit + unit).astype(float)
    exponents = (sizes // unit).astype(np.int64) + packing.lowest - 1
    with np.errstate(over="ignore"):
        numbers = np.ldexp(np.where(integers < 0, -mantissas, mantissas), exponents)
    return np.asarray(np.clip(numbers, as_float64(packing.low), as_float64(packing.high)))
