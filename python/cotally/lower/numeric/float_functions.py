"""Quotients, roots and logarithms of floats: each is a function of the mantissa alone."""

from fractions import Fraction

from cotally.lower.core import compare, counts, fitting, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import ratios, scaling
from cotally.lower.numbers.values import Ratio, Value
from cotally.lower.numeric import fixed, logarithms, mantissas, polynomials, quotients, roots

_LONGEST_QUOTIENT = 100  # Up to so many bits, long division is cheaper than an exponent for each.
_SHARED_DIVISOR = 8
_DIGIT_BITS = 18


def divide(a: Floats, b: Floats) -> Floats:
    """0 where `b` is 0. The reciprocal has two bits more, so that x / x is rounded to 1."""
    if b.mantissa.constant and b.exponent.constant is not None:
        sign = forms.exact(b.sign, Fraction(1), -b.exponent.constant)
        return forms.scaled(forms.multiply(a, sign), 1 / (b.scale * abs(b.mantissa.constant)))
    bits = forms.width()
    b = forms.normal(b)
    inverse = mantissas.inverse_root(_leading(b, bits), bits, 1, bits + 2)
    exponent = int_arithmetic.subtract(-2 * bits - 3, b.exponent)
    mantissa = int_arithmetic.multiply(inverse, b.sign)
    return forms.multiply(a, Floats(mantissa, exponent, b.sign, inverse.interval.low))


def divided_out(x: Ratio) -> Floats:
    tolerance = min(ratios.smallest(x), Fraction(1)) * scaling.tolerance() / 4
    is_shared = x.bottom.distinct().size * _SHARED_DIVISOR <= x.top.size
    if x.largest < tolerance * 2**_LONGEST_QUOTIENT and ratios.is_narrow(x) and not is_shared:
        quotient = quotients.divided_out(x, quotients.bits_to_reach(x, tolerance))
        if fitting.fits(quotient.ints):
            return forms.exact(quotient.ints, Fraction(1, quotient.denominator))
    result = divide(forms.exact(x.top, x.scale), forms.exact(x.bottom, Fraction(1)))
    if x.of_count:
        counts.record_quotient(result.mantissa)
    return result


def nearest(x: Ratio, bits: int) -> Floats:
    """The nearest normal form, which depends on the quotients alone. It is long division, in which
    each remainder is as narrow as the divisor."""
    sign = forms.signs(x.top)
    top = int_arithmetic.multiply(x.top, sign).narrow(x.top.interval.absolute())
    a = mantissas.normalise(int_arithmetic.multiply(top, x.scale.numerator))
    b = mantissas.normalise(int_arithmetic.multiply(x.bottom, x.scale.denominator))
    lift = max(a.bits - b.bits, 0)
    divisor = int_arithmetic.multiply(b.mantissa, 1 << lift)
    rest, quotient = int_arithmetic.multiply(a.mantissa, 1 << b.bits + lift - a.bits), constant(0)
    steps = -(-(bits + 1) // _DIGIT_BITS)
    size = -(-(bits + 1) // steps)
    for _ in range(steps):
        digit, rest, _ = quotients.divide_with_remainder(
            int_arithmetic.multiply(rest, 1 << size), divisor
        )
        quotient = int_arithmetic.add(int_arithmetic.multiply(quotient, 1 << size), digit)
    exponent = constant(a.bits - b.bits - steps * size)
    for direction, moves in ((-1, a.moves), (1, b.moves)):
        for moved, places in moves:
            exponent = int_arithmetic.add(
                exponent, int_arithmetic.multiply(moved, direction * places)
            )
    one = 1 << steps * size
    size_only = forms.normal(
        Floats(quotient.narrow(Interval(one // 2, 2 * one)), exponent, constant(1)), bits
    )
    mantissa = int_arithmetic.multiply(size_only.mantissa, sign)
    if x.of_count:
        counts.record_quotient(mantissa)
    return Floats(mantissa, size_only.exponent, sign, 1 << (bits - 1))


def sqrt(x: Floats) -> Floats:
    """Of the sizes."""
    bits = forms.width()
    x = forms.normal(forms.absolute(x))
    half, odd = compare.cut(int_arithmetic.add(x.exponent, bits + 1), 1)
    square = int_arithmetic.multiply(_leading(x, bits), int_arithmetic.add(odd, 1))
    root = roots.mantissa_root(square, bits + 1, bits + 1)
    mantissa = int_arithmetic.multiply(root, x.sign)
    return Floats(mantissa, int_arithmetic.subtract(half, bits + 1), x.sign, 1 << bits)


def logarithm(x: Floats, base: int | None = None, extra_bits: int = 0) -> Value:
    """Of the sizes, and any number for 0. It has the decimals of `logarithms.logarithm`."""
    bits = forms.width() + extra_bits
    x = forms.normal(forms.absolute(x), bits)
    mantissa = Value(_leading(x, bits), "real", 1 << (bits - 1))
    part = logarithms.logarithm(mantissa, base, extra_bits=extra_bits)
    octaves = int_arithmetic.add(x.exponent, bits - 1)
    octave = _ln(2) / (_ln(base) if base else 1) * part.denominator
    places = 0 if base == 2 else octaves.interval.bits + 2
    whole = int_arithmetic.multiply(octaves, round(octave * 2**places))
    ints = int_arithmetic.add(fixed.nearest_shift(whole, places), part.ints)
    return Value(ints, "real", part.denominator)


def _leading(x: Floats, bits: int) -> Ints:
    """The sizes of a normal form, with the least of them in place of 0."""
    least = 1 << (bits - 1)
    sizes = int_arithmetic.add(x.sizes, int_arithmetic.multiply(compare.flip(x.nonzero), least))
    return sizes.narrow(Interval(least, 2 * least))


def _ln(x: int) -> Fraction:
    return polynomials.precisely("ln", x, polynomials.CONSTANT_BITS)
