"""Finds a W such that X @ W is nearly orthogonal, with no pivots and no division.

Each step multiplies W by a - b·QᵀQ, where Q = X @ W, which moves each singular value s of Q to
s·(a - b·s²): the scaled Newton-Schulz iteration for the polar factor. Q is worked out afresh each
time, so rounding errors do not pile up, and W needs only a few fraction bits.

The invariant |Q| <= 1 holds for any X, and gives every range. A step's cubic stays within
1 - margin, and its four roundings add less than the margin.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.core import compare, gram, int_arithmetic
from cotally.lower.core.intervals import Interval, index_bits
from cotally.lower.core.ints import Ints, public
from cotally.lower.numbers import scaling
from cotally.lower.numeric import fixed

_CUSHION = 0.1  # The boldest cubic would send the largest singular values to 0.
_FINER_BITS = 4  # Q has this many more fraction bits than W.


class Conditioner(NamedTuple):
    matrix: Ints
    places: int  # Its fraction bits.
    norm: Fraction  # At least |W|.
    conditioned_norm: Fraction  # At least |X @ W|, or |Wᵀ @ G @ W| for a Gram matrix.


def conditioner(matrix: Ints, places: int, reach: int, is_gram: bool) -> Conditioner:
    """For matrix / 2**places, whose norm is at most 1, and which is X or else G = XᵀX.

    It succeeds if that has no singular value below 2**-reach.
    """
    order = matrix.shape[-1]
    order_bits = index_bits(order)
    # The certificate adds up the margins of all the singular values.
    bits = max(math.isqrt(24**2 * order**3).bit_length(), 8)
    margin = Fraction(3 * order, 2 << bits)

    dropped = max(places - reach - order_bits - 4, 0)
    matrix, places = fixed.nearest_shift(matrix, dropped), places - dropped
    blur = Fraction(order, 2 << places) if dropped else Fraction()
    if is_gram and dropped:  # This keeps it the Gram matrix of some X, and no smaller than G.
        matrix = int_arithmetic.add(matrix, identity(matrix, order))

    w, norm = identity(matrix, 15 << bits - 4), Fraction(15, 16)  # Rounding may have raised |X|.
    least = math.ldexp(0.9, -reach // 2 if is_gram else -reach)
    for a, b in _cubics(least, margin, 1 << bits - order_bits + 4):
        q = fixed.within(int_arithmetic.matmul(matrix, w), Fraction(17, 16) * 2 ** (places + bits))
        if is_gram:
            kept = min(bits + _FINER_BITS + fixed.bits_for(norm), places + bits)
            squares = int_arithmetic.matmul(
                transposed(w), fixed.nearest_shift(q, places + bits - kept)
            )
            scale = kept + bits
        else:
            q = fixed.nearest_shift(q, places - _FINER_BITS)
            squares, scale = int_arithmetic.matmul(transposed(q), q), 2 * (bits + _FINER_BITS)
        step = _step(fixed.within(squares, 2 << scale), scale, a, b, bits)
        norm = Fraction(math.ceil((norm * (a + margin) + margin) * 2**bits), 1 << bits)
        w = _rounded_product(w, step, bits, norm)
    return Conditioner(w, bits, norm, Fraction(1) if is_gram else 1 + blur * norm)


def identity(like: Ints, times: int) -> Ints:
    return public(np.eye(like.shape[-1], dtype=object) * times).broadcast(like.shape)


def transposed(x: Ints) -> Ints:
    return x.transpose((0, 2, 1))


def _cubics(least: float, margin: Fraction, unit: int) -> Iterator[tuple[Fraction, Fraction]]:
    """Each a and b, in steps of 1 / unit, until singular values from `least` up have come near 1.

    All parties must get the same, so only exactly rounded operations are used.
    """
    top = 1 - margin
    while least < 1 - margin * 7 / 5:
        aim = max(least, _CUSHION)
        stretch = Fraction(math.sqrt(3 / (1 + aim + aim * aim)))
        # The peak of t·(3 - t²)/2 is 1, and rounding these ways only lowers it.
        a = Fraction(math.floor(top * stretch * 3 / 2 * unit), unit)
        b = Fraction(math.ceil(top * stretch**3 / 2 * unit), unit)
        yield a, b
        least = min(least * (a - b * least * least), float(a - b))


def _step(squares: Ints, scale: int, a: Fraction, b: Fraction, bits: int) -> Ints:
    """a - b·squares / 2**scale, with `bits` fraction bits. It is symmetric, so half will do."""
    order, unit = squares.shape[-1], max(a.denominator, b.denominator)
    rows, columns = np.triu_indices(order)
    diagonal = public((rows == columns).astype(object) * (int(a * unit) << scale))
    half = gram.at(squares, slice(None), rows, columns)
    half = int_arithmetic.subtract(diagonal, int_arithmetic.multiply(half, int(b * unit)))
    places = np.zeros((order, order), np.int64)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return gram.at(fixed.nearest_shift(half, scale + index_bits(unit) - bits), slice(None), places)


def _rounded_product(w: Ints, step: Ints, bits: int, norm: Fraction) -> Ints:
    if fixed.bits_for(norm) + 2 * bits < scaling.room():
        result = fixed.nearest_shift(
            fixed.within(int_arithmetic.matmul(w, step), norm * 4**bits), bits
        )
    else:
        upper = compare.shift_right(w, bits)
        lower = int_arithmetic.subtract(w, int_arithmetic.multiply(upper, 1 << bits)).narrow(
            Interval(0, 1 << bits)
        )
        carry = fixed.nearest_shift(int_arithmetic.matmul(lower, step), bits)
        result = int_arithmetic.add(int_arithmetic.matmul(upper, step), carry)
    return fixed.within(result, norm * 2**bits)
