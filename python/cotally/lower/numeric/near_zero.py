"""exp(x) - 1, log(1 + x) and tanh(x), which are as small as `x` is, and keep its digits.

For a tiny `x` their floats come from three terms of the series, and otherwise from the function
itself with a few more bits.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.ints import constant
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import digits, floating, infinite, missing, scaling
from cotally.lower.numbers.values import Digits, Value
from cotally.lower.numeric import exponentials, fixed, float_functions, logarithms, logistic
from cotally.lower.numeric.exponentials import LOG2_E
from cotally.lower.numeric.tabulation import floats_of

_ONE = Fraction(1)
_MOST_EXTRA_BITS = 20
_SPARE_BITS = 3  # Of the grid, beyond the precision.


def less_one(x: Value, rate: Fraction) -> Value:
    """2 ** (rate * x) - 1, for an `x` with no gaps or infinities."""
    extra_bits = smallness(x)
    power = exponentials.two_to_the(x, rate, extra_bits=extra_bits, short=True)
    grown, below, above = infinite.parts(power)
    result = grown.having(int_arithmetic.subtract(grown.ints, grown.denominator))

    def in_floats(exact: Floats) -> Floats:
        bits, y = _finer(), _times(exact, rate / LOG2_E)
        if y.exponent.constant is not None and not x.digits:
            ints, step = y.mantissa, y.scale * Fraction(2) ** y.exponent.constant
        else:
            ints = forms.fixed(y, bits, min(max(y.whole_bits, 0), exponentials.FLOAT_OPERAND_BITS))
            step = Fraction(1, 1 << bits)
        far = sums.add(exponentials.as_floats(ints, LOG2_E * step, bits), _one(-1), bits)
        return _by_series(y, Fraction(1, 2), Fraction(1, 6), far)

    def finer(bits: int) -> Value:
        near = exponentials.two_to_the(x, rate, extra_bits=bits - scaling.grid_bits(), short=True)
        return near.having(int_arithmetic.subtract(near.ints, near.denominator))

    is_large = floating.is_float(grown) or grown.whole_bits > _MOST_EXTRA_BITS
    recipe = _recipe(x, abs(rate) / LOG2_E, in_floats, None if is_large else finer)
    if floating.is_float(grown):
        return infinite.joined(floating.in_floats_alone(result, recipe), below, above)
    error = Fraction(3, 1 << scaling.grid_bits() + extra_bits)
    return floating.tracked(result, _digits(x, abs(rate) / LOG2_E, error), recipe)


def tanh(x: Value) -> Value:
    """For an `x` with no gaps or infinities."""

    def in_fixed(y: Value, bits: int) -> Value:
        share = logistic.sigmoid(y, 2 * LOG2_E, bits - scaling.grid_bits())
        twice = int_arithmetic.multiply(share.ints, 2)
        return share.having(int_arithmetic.subtract(twice, share.denominator))

    return as_odd(in_fixed(x, scaling.grid_bits() + smallness(x)), x, Fraction(1), in_fixed)


def as_odd(
    result: Value, x: Value, slope: Fraction, in_fixed: Callable[[Value, int], Value]
) -> Value:
    """For a function from -1 to 1 that starts as slope * (x - x**3 / 3), as tanh and erf do.
    `in_fixed` works it out to so many bits."""

    def in_floats(exact: Floats) -> Floats:
        bits = _finer()
        ints = forms.fixed(exact, bits, min(max(exact.whole_bits, 0), bits.bit_length()))
        far = floating.floats(in_fixed(Value(ints, "real", 1 << bits), bits - 1))
        return _by_series(exact, Fraction(0), Fraction(-1, 3), far, slope)

    found = _digits(x, slope, Fraction(2, 1 << scaling.grid_bits() + smallness(x)))
    return floating.tracked(result, found, _recipe(x, slope, in_floats, partial(in_fixed, x)))


def as_log1p(result: Value, x: Value) -> Value:
    """Gives the logarithm of 1 + x the digits of a small `x`."""

    def in_floats(exact: Floats) -> Floats:
        bits = _finer()
        far = float_functions.logarithm(sums.add(exact, _one(1), bits), None, bits - forms.width())
        return _by_series(exact, Fraction(-1, 2), Fraction(1, 3), floating.floats(far))

    def finer(bits: int) -> Value:
        one_more = Value(
            int_arithmetic.add(operand.ints, operand.denominator), "real", operand.denominator
        )
        return logarithms.logarithm(one_more, extra_bits=max(bits - scaling.grid_bits() - 1, 0))

    def tracked(finite: Value) -> Value:
        if floating.is_float(finite):
            return finite.known(replace(digits.of(finite), floats=recipe))
        found = _digits(operand, Fraction(1), scaling.tolerance() / 50)
        return floating.tracked(finite.exactly(None), found, recipe)

    operand = infinite.parts(x).finite
    recipe = _recipe(operand, _ONE, in_floats, finer)
    return infinite.mapped(result, tracked)


def uncancelled(x: Value) -> Value:
    """Gives a multiple of 1 - e its digits where e, an exponential or a sigmoid, is nearly 1."""
    found = logistic.linear_in_exponential(x)
    if not found or found[0] != -found[1] or found[0] == 0 or found[2].exponent.infinities:
        return x
    multiple, (_, exponent, rate, is_sigmoid) = found[0], found[2]
    if is_sigmoid:
        other = logistic.sigmoid(exponent, -rate)
    else:
        other, multiple = infinite.parts(less_one(exponent, rate)).finite, -multiple
    known = digits.of(other)
    error = abs(multiple) * max(known.error, scaling.tolerance() / 16 * (not is_sigmoid))
    if error <= scaling.tolerance() * known.floor * abs(multiple):
        return x
    recipe = Lazy(lambda exact: _times(exact, multiple), [floating.lazy(other)])
    known = replace(known, floor=known.floor * abs(multiple), error=error, floats=recipe)
    return x.known(replace(known, is_float=floating.is_float(x)))


def smallness(x: Value) -> int:
    """The bits to add, for a result about as small as `x` to keep its digits."""
    largest = digits.largest(infinite.parts(x).finite)
    return min(max(-fixed.bits_for(largest), 0), scaling.grid_bits()) if largest else 0


def _recipe(
    x: Value,
    slope: Fraction,
    function: Callable[[Floats], Floats],
    finer: Callable[[int], Value] | None,
) -> Lazy:
    """`finer` gives the result in fixed point to so many bits, which is cheaper if few will do."""
    found = digits.of(x)
    bits = scaling.grid_bits() + max(-forms.floor_log2(found.floor * slope) - _SPARE_BITS, 0)
    if found.error or found.is_float or bits > scaling.grid_bits() + _MOST_EXTRA_BITS or not finer:
        if x.digits or x.ratio:
            return Lazy(function, [floating.lazy(x)])
        unit = Fraction(1, x.denominator)
        return Lazy(lambda: floats_of(x.ints, lambda ints: function(forms.exact(ints, unit))))

    def in_fixed() -> Floats:
        result = floating.fixed_form(finer(bits))
        return (
            floating.floats(result) if fitting.fits(result.ints) else function(floating.floats(x))
        )

    return Lazy(in_fixed)


def _digits(x: Value, slope: Fraction, error: Fraction) -> Digits:
    found = digits.of(x)
    floor = min(found.floor * slope, Fraction(1)) / 2
    inherited = min(found.error * slope, scaling.tolerance())
    return digits.rounded(
        replace(
            found, floor=floor, error=inherited, is_relative=True, is_float=False, is_anchored=False
        ),
        error,
    )


def _by_series(
    y: Floats, second: Fraction, third: Fraction, far: Floats, slope: Fraction = _ONE
) -> Floats:
    """slope * y * (1 + second * y + third * y**2) where the rest is negligible, else `far`."""
    y, places = forms.normal(y), forms.width()
    edge = -(places // 4)
    is_tiny = compare.less(y.exponent, constant(edge - places + 1))
    is_tiny = missing.either(is_tiny, compare.flip(y.nonzero))
    near, one = forms.fixed(y, places, edge), 1 << places
    inner = int_arithmetic.add(int_arithmetic.multiply(near, int(6 * third)), int(6 * second) * one)
    terms = compare.shift_right(int_arithmetic.multiply(near, inner), places)
    factor = Floats(int_arithmetic.add(terms, 6 * one), constant(0), constant(1))
    series = forms.multiply(y, forms.scaled(factor, slope / (6 * one)))
    return forms.mixed([series, far], lambda pair: int_arithmetic.select(is_tiny, *pair))


def _finer() -> int:
    """The bits that leave enough digits at the edge of the series."""
    return forms.width() + max(forms.width() // 4 - 3, 2)


def _times(x: Floats, factor: Fraction) -> Floats:
    return forms.scaled(x if factor > 0 else forms.negative(x), abs(factor))


def _one(sign: int) -> Floats:
    return forms.exact(constant(sign), Fraction(1))
