"""Linear systems whose matrix is secret. All are exact integers until the last rounding."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import index_bits
from cotally.lower.core.ints import Ints, public
from cotally.lower.core.layout import Array
from cotally.lower.linalg import balancing, conditioning, limbs, refinement
from cotally.lower.linalg.limbs import Wide
from cotally.lower.numbers import scaling
from cotally.lower.numeric import fixed

_LEAST_CONDITION_DIGITS = 12


class Wanted(NamedTuple):
    """How the solution of a system of integers is to be given."""

    scales: Array  # A positive fraction for each row of it. The products are rounded to integers.
    bits: int  # Those from 2**bits up are out of range.
    # For normal equations: at least the sum of squares of each column that is fitted,
    squares: int | None = None
    squares_scale: Fraction = Fraction(1)  # and what those will be multiplied by and rounded.


class Solution(NamedTuple):
    numbers: Ints  # Each the nearest integer to a number less than 1/2 from the exact one.
    in_range: Ints
    regular: Ints  # For each matrix. Where it is 0, the rest means nothing, but is in its range.
    explained: Wide  # For normal equations: bᵀ @ x by column, within 1/4 once it is scaled.


def solve(a: Ints, b: Ints, wanted: Wanted) -> Solution:
    """With X the balanced matrix, x = columns · W @ u, where X @ W @ u = rows · b.

    Normal equations are multiplied by Wᵀ as well.
    """
    order, is_gram = a.shape[-1], wanted.squares is not None
    size = refinement.digit_size(order)
    balanced = balancing.symmetric(a) if is_gram else balancing.general(a)
    # No column is longer than 2**bits, and a Gram matrix's norm is at most its trace.
    places = balanced.bits + (index_bits(order) if is_gram else (index_bits(order) + 1) // 2)
    reach = _reach(a, balanced.bits, places, is_gram)
    found = conditioning.conditioner(balanced.matrix, places, reach, is_gram)
    w = limbs.split({-found.places: found.matrix}, size)

    t = limbs.product(limbs.split({-places: balanced.matrix}, size), w)
    rows = limbs.split({-places: balancing.as_column(balanced.rows)}, size)
    c = limbs.product(rows, limbs.split({0: b}, size), int_arithmetic.multiply)
    length = limbs.magnitude(c) * _root(order) + limbs.power(-places)
    if wanted.squares is not None:
        across = limbs.each(w, conditioning.transposed)
        t = limbs.product(across, limbs.split(limbs.within(t, Fraction(2)), size))
        c = limbs.product(across, limbs.split(c, size))
        length = _root(wanted.squares) * limbs.power(-(places // 2))  # A projection is no longer.
    t = limbs.split(limbs.within(t, found.conditioned_norm), size)
    c = limbs.within(c, length)

    gain = found.norm * balanced.columns.interval.high * wanted.scales.max()
    unit = _residue_unit(gain)
    finest = _residue_unit(length * 2**places * wanted.squares_scale) if is_gram else unit
    u, regular = refinement.solve(t, found.conditioned_norm, c, length, min(unit, finest))

    # Digits that only the sum of squares needs are not worked out unless that is used.
    guard = refinement.guard_bits(order)
    needed = {at: digit for at, digit in u.items() if at == max(u) or at + size + guard > unit}
    z = limbs.split(limbs.product(w, needed), size)
    columns = limbs.split({0: balancing.as_column(balanced.columns)}, size)
    scales = limbs.product(
        columns, approximated(wanted.scales, wanted.bits, size), int_arithmetic.multiply
    )
    x = limbs.product(z, limbs.split(scales, size), int_arithmetic.multiply)
    explained = {}
    if is_gram:
        explained = {at + places: x for at, x in column_products(c, u, size).items()}
    return Solution(*limbs.joined(x, wanted.bits, size), regular, explained)


def approximated(scales: Array, bits: int, size: int) -> Wide:
    """A column of positive fractions, so nearly that a product below 2**bits is within 1/32."""
    whole = all(scale.denominator == 1 for scale in scales)
    places = 0 if whole else max(bits + 7 - fixed.bits_for(scales.min()), 0)
    numbers = [[round(scale * 2**places)] for scale in scales]
    return limbs.split({-places: public(np.array(numbers, object))}, size)


def column_products(a: Wide, b: Wide, size: int) -> Wide:
    """Each column of `a` times the same column of `b`."""
    return limbs.product(
        limbs.split(a, size),
        limbs.split(b, size),
        lambda x, y: int_arithmetic.total(int_arithmetic.multiply(x, y), 1),
    )


def _reach(a: Ints, bits: int, places: int, is_gram: bool) -> int:
    """How small a singular value of the balanced matrix may be, in bits."""
    order = a.shape[-1]
    digits = max(2 * current().settings.precision, _LEAST_CONDITION_DIGITS)
    if is_gram and scaling.room(bits) > 2 * scaling.room():
        digits = max(digits, 2 * _LEAST_CONDITION_DIGITS)  # The field is the large one anyway.
    reach = (10**digits).bit_length() + places - bits + 1
    # A determinant of integers is at least 1, and one number alone is always well conditioned.
    return min(reach, order * places, reach if order > 1 else 2)


def _residue_unit(gain: Fraction) -> int:
    """The place of a residue that moves a result by at most 1/4, if u moves it by `gain`."""
    return -fixed.bits_for(4 * refinement.INVERSE_NORM * gain)


def _root(x: int) -> int:
    return math.isqrt(x) + 1
