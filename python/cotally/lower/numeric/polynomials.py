"""Evaluates a smooth function over an array's range, by the shortest polynomial that will do."""

import functools
import itertools
from collections.abc import Callable, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from typing import TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import scaling
from cotally.lower.numeric import fixed

# Given a centre and a radius, the Taylor coefficients of f(centre + radius * s). From the third on,
# each must be at most 2/3 of the one before.
Series: TypeAlias = Callable[[int, int], Iterator[Fraction]]

CONSTANT_BITS = 800  # Enough for a constant that meets the widest operand.
_RADIUS_BITS = 6
_FINE = 2**48  # Coefficients are multiples of 1/_FINE, which is far inside every tolerance.


def evaluate(x: Ints, series: Series, tolerance: Fraction) -> tuple[Ints, int]:
    """Integers y and a shift n such that y / 2**n is within `tolerance` of f(x).

    This is Horner's rule in s = (x - centre) / radius. As |s| <= 1, no step magnifies the errors
    of those before it, so each gets a share of the tolerance. Half goes to the bits dropped from x,
    and a quarter each to rounding the sum and the coefficient.
    """
    centre = (x.interval.low + x.interval.high + 1) // 2
    radius = centre - x.interval.low
    # With a round radius, |s| <= 1 still holds once these low bits of x are dropped.
    droppable = max(radius.bit_length() - _RADIUS_BITS, 0)
    radius = -(-radius >> droppable) << droppable
    coefficients, error = _economised(*_taylor(series(centre, radius), tolerance), tolerance)
    degree = len(coefficients) - 1
    # The last steps are the widest, so they get the most.
    weights = [max(4 - step, 1) for step in range(degree + 1)]
    shares = [(tolerance - error) * weight / sum(weights) for weight in weights]

    def shift_for(step: int) -> int:
        """With this shift, the sum's unit at this step is at most half its share."""
        return fixed.bits_for(2 * Fraction(radius) ** step / shares[step])

    def coefficient(step: int, shift: int) -> int:
        return round(coefficients[step] * Fraction(2) ** shift / Fraction(radius) ** step)

    sums = [sum(map(abs, coefficients[step + 1 :]), tolerance) for step in range(degree)]
    spare = [-fixed.bits_for(2 * sums[step] / (shares[step] * radius)) for step in range(degree)]
    factors, factor, dropped = [], int_arithmetic.subtract(x, centre), 0
    for step in range(degree):
        more = min(*spare[step:], droppable) - dropped
        # Dropping a bit costs as much as it saves in one step.
        if more * (degree - step - 1) > fixed.SHIFT_BITS or (step == 0 and more > 1):
            factor, dropped = compare.shift_right(factor, more), dropped + more
        factors.append((factor, dropped))

    shift = shift_for(degree)
    total = constant(coefficient(degree, shift), x.shape)
    for step, (factor, dropped) in reversed(list(enumerate(factors))):
        width = (total.interval * factor.interval).magnitude + abs(
            coefficient(step, shift - dropped)
        )
        if width.bit_length() > scaling.room():
            total = fixed.nearest_shift(total, shift - shift_for(step + 1))
            shift = shift_for(step + 1)
        shift -= dropped
        total = int_arithmetic.add(int_arithmetic.multiply(total, factor), coefficient(step, shift))
    return total, shift


def precisely(function: str, x: Fraction | int, bits: int) -> Fraction:
    """Decimal's `exp`, `ln` or `sqrt` of a public number, to far more than `bits` bits."""
    context = Context(prec=bits // 3 + 30)
    argument = context.divide(Decimal(x.numerator), Decimal(x.denominator))
    return Fraction(getattr(context, function)(argument))


def _taylor(
    terms: Iterator[Fraction], tolerance: Fraction
) -> tuple[tuple[Fraction, ...], Fraction]:
    """The leading terms, and a bound on the rest: at most three times the first one left out."""
    small = tolerance / 96
    kept = [next(terms), *itertools.takewhile(lambda term: abs(term) > small, terms)]
    rounded = tuple(Fraction(round(term * _FINE), _FINE) for term in kept)
    return rounded, 3 * small + Fraction(len(kept), _FINE)


@functools.lru_cache(maxsize=256)
def _economised(
    terms: tuple[Fraction, ...], error: Fraction, tolerance: Fraction
) -> tuple[tuple[Fraction, ...], Fraction]:
    """Cancels the top term with a multiple of a Chebyshev polynomial, which is at most 1 in size,
    for as long as the error stays within half the tolerance."""
    while degree := len(terms) - 1:
        multiple = terms[-1] / 2 ** (degree - 1)
        if error + abs(multiple) > tolerance / 2:
            break
        terms = tuple(
            a - multiple * t for a, t in zip(terms[:-1], _chebyshev(degree), strict=False)
        )
        error += abs(multiple)
    return terms, error


def _chebyshev(degree: int) -> list[int]:
    before, last = [1], [0, 1]
    for _ in range(degree - 1):
        before, last = last, [2 * a - b for a, b in zip([0, *last], [*before, 0, 0], strict=True)]
    return last
