"""Linear systems whose matrix is public. It is inverted exactly, while compiling."""

import math
from fractions import Fraction

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.linalg import limbs, refinement, systems
from cotally.lower.linalg.limbs import Wide
from cotally.lower.linalg.systems import Solution, Wanted
from cotally.lower.numeric import fixed


def solve(a: Ints, b: Ints, wanted: Wanted) -> Solution:
    order = a.shape[-1]
    size = refinement.digit_size(order)
    matrices = a.corner((a.layout.distinct_shape()[0], order, order)).values()
    inverses = np.array([_inverse(matrix) for matrix in matrices], object)
    regular = public((inverses != 0).any(axis=(1, 2), keepdims=True))
    right, total = limbs.split({0: b}, size), order * max(b.interval.magnitude, 1)

    def times_right(matrices: Array, accuracy: Fraction) -> Wide:
        """Within 1 / (4·accuracy)."""
        places = max(fixed.bits_for(2 * total * accuracy), 0)
        numbers = public(np.frompyfunc(round, 1, 1)(matrices * 2**places)).broadcast(a.shape)
        return limbs.product(limbs.split({-places: numbers}, size), right)

    scaled = inverses * wanted.scales[:, None]
    largest = math.ceil(abs(scaled).sum(axis=2).max() * b.interval.magnitude)
    bits = min(wanted.bits, largest.bit_length())
    numbers, in_range = limbs.joined(times_right(scaled, Fraction(1)), bits, size)
    if largest < 1 << bits:
        numbers, in_range = fixed.within(numbers, largest), constant(1)
    explained = {}
    if wanted.squares is not None:
        x = times_right(inverses, total * wanted.squares_scale)
        explained = systems.column_products(right, x, size)
    return Solution(numbers, int_arithmetic.multiply(in_range, regular), regular, explained)


def _inverse(matrix: Array) -> Array:
    """Zeros if there is none. Elimination stays in integers (Bareiss, 1968)."""
    order, previous = len(matrix), 1
    rows = np.hstack([matrix.astype(object), np.eye(order, dtype=object)])
    for step in range(order):
        candidates = np.flatnonzero(rows[step:, step])
        if not candidates.size:
            return np.full(matrix.shape, Fraction())
        rows[[step, step + candidates[0]]] = rows[[step + candidates[0], step]]
        pivot = rows[step]
        rows = (rows * pivot[step] - np.outer(rows[:, step], pivot)) // previous
        rows[step], previous = pivot, pivot[step]
    return np.asarray(rows[:, order:] * Fraction(1, previous))
