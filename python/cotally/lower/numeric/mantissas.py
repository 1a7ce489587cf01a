"""Scales integers until their leading bit is at a known place, and inverts what results."""

import itertools
from collections.abc import Iterator
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.core.leading import normalise, power_of_two
from cotally.lower.numeric import fixed, polynomials

__all__ = ["inverse_root", "normalise", "power_of_two"]

_SEED_BITS = 6  # Up to this accuracy a polynomial is cheaper than a step of Newton's.


def inverse_root(mantissa: Ints, bits: int, order: int, accuracy: int) -> Ints:
    """m**(-1 / order) in units of 2**-(accuracy + 1), with a relative error of at most
    2**-accuracy, for m = mantissa / 2**bits from 2**-order to 1. The order is 1 or 2.

    Cutting m short raises the result by at most that error. A step of Newton's turns an error e
    into one from -order * e**2 to 0, and this and the last shift each lower it by at most half.
    """
    places = accuracy + 1
    if accuracy <= _SEED_BITS:
        return _seed(mantissa, bits, order, places)
    if bits > places:
        mantissa, bits = compare.shift_right(mantissa, bits - places), places
    half = (accuracy + order + 1) // 2
    guess = inverse_root(mantissa, bits, order, half)
    one = 1 << (bits + order * (half + 1))
    power = guess if order == 1 else int_arithmetic.multiply(guess, guess)
    residue = int_arithmetic.subtract(one, int_arithmetic.multiply(mantissa, power))
    residue = fixed.within(residue, one * ((1 + Fraction(1, 1 << half)) ** order - 1))
    by = bits + (order + 1) * (half + 1) + (order - 1) - places
    step = fixed.floor_shift(int_arithmetic.multiply(guess, residue), by)
    return _bounded(
        int_arithmetic.add(int_arithmetic.multiply(guess, 1 << (places - half - 1)), step), places
    )


def _seed(mantissa: Ints, bits: int, order: int, places: int) -> Ints:
    """The result is at least 1, so it may be two units out: half for cutting m short, one for the
    polynomial and half for rounding."""
    if bits > places + 2:
        mantissa, bits = compare.shift_right(mantissa, bits - places - 2), places + 2

    def series(centre: int, radius: int) -> Iterator[Fraction]:
        term = Fraction(1 << bits, centre)
        term = (term if order == 1 else polynomials.precisely("sqrt", term, places)) * 2**places
        for n in itertools.count(1):
            yield term
            term *= -(n - 1 + Fraction(1, order)) / n * radius / centre

    return _bounded(
        fixed.nearest_shift(*polynomials.evaluate(mantissa, series, Fraction(1))), places
    )


def _bounded(inverse: Ints, places: int) -> Ints:
    return inverse.narrow(Interval((1 << places) - 2, (2 << places) + 4))
