"""Solves T @ u = c by long division, once it is proved that T is nearly orthogonal."""

from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval, index_bits
from cotally.lower.core.ints import Ints, constant
from cotally.lower.linalg import limbs
from cotally.lower.linalg.conditioning import identity, transposed
from cotally.lower.linalg.limbs import Wide
from cotally.lower.numbers import scaling
from cotally.lower.numeric import fixed

INVERSE_NORM = Fraction(3, 2)  # At least |T⁻¹|, where |I - T @ Tᵀ| <= 1/2.
_SHORTEST_DIGIT = 10


def digit_size(order: int) -> int:
    """The bits in a limb, so that a row of their products can be masked."""
    size = scaling.room() // 2 - index_bits(order) - 6
    if size < _SHORTEST_DIGIT:
        raise refuse("this field is too small to solve linear systems; leave out field=")
    return size


def solve(t: Wide, norm: Fraction, c: Wide, length: Fraction, unit: int) -> tuple[Wide, Ints]:
    """u, and which of the matrices passed the check. For the others u is 0.

    `t` has been split, |T| <= norm, and no column of c is longer than `length`. The digits from
    any place on leave a residue of at most 2**(place + `guard_bits`) in each column, and the last
    place makes that at most 2**unit.

    Each digit shrinks the residue by 2**-size times less than 1: by 1/8 for the inverse's error,
    3/16 for rounding T, 1/8 for rounding the residue, and 1/6 for rounding the digit.
    """
    order = next(iter(t.values())).shape[-1]
    size, guard = digit_size(order), guard_bits(order)
    bits = size + index_bits(order) + 5
    near = fixed.within(limbs.rounded(limbs.within(t, norm), -bits), norm * 2**bits + limbs.SLACK)
    passed = _is_nearly_orthogonal(near, bits, norm)
    near = fixed.within(
        int_arithmetic.select(passed, near, identity(near, 1 << bits)), 5 << bits - 2
    )
    inverse = _inverse(near, bits, size + 3)

    residue = limbs.each(c, lambda limb: int_arithmetic.multiply(limb, passed))
    digits: Wide = {}
    place = -(-(fixed.bits_for(length) - guard) // size) * size
    while not digits or place + guard > unit:
        residue = limbs.within(residue, limbs.power(place + guard))
        leading = limbs.rounded(residue, place + guard - bits)
        leading = fixed.within(leading, (1 << bits) + limbs.SLACK)
        estimate = fixed.within(int_arithmetic.matmul(inverse, leading), 7 << 2 * bits - 2)
        place -= size
        digits[place] = fixed.nearest_shift(estimate, 2 * bits - size - guard)
        residue = limbs.difference(residue, limbs.product(t, {place: digits[place]}))
    return digits, passed


def guard_bits(order: int) -> int:
    return (index_bits(order) + 1) // 2 + 2


def _is_nearly_orthogonal(t: Ints, bits: int, norm: Fraction) -> Ints:
    """The certificate: 1 only if |I - T @ Tᵀ| <= 1/2, for T = t / 2**bits and for all it rounds.

    The root of the sum of squares is no less than the norm, and rounding moves it by under 1/16.
    """
    batch, order, _ = t.shape
    kept = index_bits(order) + 7
    t, one = fixed.nearest_shift(t, bits - kept), 1 << 2 * kept
    largest = max((norm + Fraction(1, 64)) ** 2 - 1, Fraction(1)) * one
    error = fixed.within(
        int_arithmetic.subtract(identity(t, one), int_arithmetic.matmul(t, transposed(t))), largest
    )
    squares = int_arithmetic.total(
        int_arithmetic.multiply(error, error).reshape((batch, order**2)), 1
    )
    squares = squares.narrow(Interval(0, int(order * largest**2)))
    return compare.less(squares, constant((7 * one // 16) ** 2)).reshape((batch, 1, 1))


def _inverse(t: Ints, bits: int, accuracy: int) -> Ints:
    """A V with |I - T @ V| <= 2**-accuracy, by Newton's steps from Tᵀ. Each squares the error."""
    inverse, error = transposed(t), Fraction(1, 2)
    while error > limbs.power(-accuracy):
        residue = int_arithmetic.subtract(
            identity(t, 1 << 2 * bits), int_arithmetic.matmul(t, inverse)
        )
        residue = fixed.nearest_shift(fixed.within(residue, error * 4**bits), bits)
        step = fixed.within(int_arithmetic.matmul(inverse, residue), 3 * error * 4**bits)
        inverse = fixed.within(
            int_arithmetic.add(inverse, fixed.nearest_shift(step, bits)), 2 << bits
        )
        error = error**2 + Fraction(3 * t.shape[-1], 2 << bits)
    return inverse
