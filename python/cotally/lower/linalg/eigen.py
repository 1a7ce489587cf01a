"""`eigh` and `eigvalsh`, by Jacobi's rotations. `docs/spec/linalg.md` has the bounds."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.arrays import reductions
from cotally.lower.core import compare, gram, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT, Interval, index_bits
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.linalg import units
from cotally.lower.linalg.balancing import as_row
from cotally.lower.numbers import infinite, missing, ratios
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import fixed, mantissas
from cotally.lower.permutation import ordering

_LARGEST_ORDER = 32
_NEAR_TIE = 1000  # Components that differ by less than one part in so many count as equal.


class _Plan(NamedTuple):
    accuracy: int  # The bits of the results,
    bits: int  # and of the work.
    steps: int


@missing.aware
def eigh(a: Value, UPLO: str = "L") -> tuple[Value, Value]:
    return _decomposed(a, UPLO)


@missing.aware
def eigvalsh(a: Value, UPLO: str = "L") -> Value:
    return _decomposed(a, UPLO)[0]


def _decomposed(a: Value, triangle: str) -> tuple[Value, Value]:
    require_ordered(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(f"the last two axes of the matrix must be square, not {a.shape}")
    if str(triangle).upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    shape, order = a.shape, a.shape[-1]
    if order > _LARGEST_ORDER:
        raise refuse(
            f"eigh takes a matrix of up to {_LARGEST_ORDER} rows, not {order}; for the leading "
            "vector of a larger one, repeat v = a @ v and v = v / np.linalg.norm(v)"
        )
    if not a.size:
        return number(0, "real", shape[:-1]), number(0, "real", shape)
    a = infinite.as_missing(a)
    if found := units.attempt(lambda x: _in_fixed(x, triangle), a):
        return found
    numbers, unit = units.along(a, [a.ndim - 2, a.ndim - 1], public(_used(order, triangle)))
    values, vectors = _in_fixed(numbers, triangle)
    return units.times(values, unit.viewed(lambda ints: ints.along(a.ndim - 1, 0))), vectors


def _used(order: int, triangle: str) -> Array:
    lower = np.tri(order, dtype=int)
    return lower if triangle.upper() == "L" else lower.T


def _in_fixed(a: Value, triangle: str) -> tuple[Value, Value]:
    shape, order, count = a.shape, a.shape[-1], math.prod(a.shape[:-2])
    ends = np.sort(np.indices((order, order)), axis=0)[:: -1 if triangle.upper() == "L" else 1]
    a = a.moved(lambda ints: gram.at(ints.reshape((count, order, order)), np.s_[:], *ends))
    plan = _plan(order)

    # The largest sum of a row's sizes bounds every eigenvalue.
    sums = Value(int_arithmetic.total(ratios.sign_and_size(a.ints)[1], 2), "int")
    normal = mantissas.normalise(reductions.greatest(sums, 1).ints.reshape((count, 1, 1)))
    lifted = int_arithmetic.multiply(a.ints, mantissas.power_of_two(normal.moves))
    scaled = fixed.nearest_shift(fixed.within(lifted, 1 << normal.bits), normal.bits - plan.bits)
    values, vectors, converged = _diagonalised(scaled, plan)

    values, vectors = (fixed.nearest_shift(x, plan.bits - plan.accuracy) for x in (values, vectors))
    values, vectors = ordering.sort_by([as_row(values)], [as_row(values), vectors])
    unmoved = mantissas.power_of_two([(compare.flip(bit), n) for bit, n in normal.moves])
    values = int_arithmetic.multiply(values.along(1, range(1)), unmoved)
    scale = Fraction(2) ** (normal.bits - plan.accuracy - sum(n for _, n in normal.moves))
    scale /= a.denominator
    values = int_arithmetic.multiply(values, scale.numerator)
    gaps = missing.either(
        compare.any_set(a.gaps.reshape((count, order**2)), 1), compare.flip(converged)
    )
    gaps = gaps.reshape((count, 1, 1))
    return (
        Value(values, "real", scale.denominator, gaps).moved(lambda x: x.reshape(shape[:-1])),
        Value(_signed(vectors), "real", 1 << plan.accuracy, gaps).moved(lambda x: x.reshape(shape)),
    )


def _plan(order: int) -> _Plan:
    """The scaled matrix has a norm from 1 / (2·√order) to 1. Rounding the results, what is left
    off the diagonal, and the errors of all steps together each take a quarter of the tolerance."""
    digits, even = current().settings.precision + 2, order + order % 2
    accuracy = (8 * 10**digits * (math.isqrt(order - 1) + 1)).bit_length()
    sweeps = 3 * index_bits(order) + digits // 2 if order > 1 else 0
    steps = sweeps * (even - 1)
    return _Plan(accuracy, accuracy + index_bits((steps + 1) * (even + 16)), steps)


def _diagonalised(a: Ints, plan: _Plan) -> tuple[Ints, Ints, Ints]:
    """The diagonal, the product of the rotations, and whether the rest is negligible.

    A step turns each column of the left half with its partner in the right half. All but the first
    then move on by one seat, as in a round-robin tournament, so a sweep ends where it began.
    """
    count, order, _ = a.shape
    even, one = order + order % 2, 1 << plan.bits
    # An added row and column of zeros are never turned.
    a = concatenate([a, constant(0, (count, even - order, order))], 1)
    a = concatenate([a, constant(0, (count, even, even - order))], 2)
    vectors = public(np.eye(even, dtype=object)[:order] * one).broadcast((count, order, even))
    left, right = np.split(np.arange(even), 2)
    seats, ring = np.arange(even), np.concatenate([left[1:], right[::-1]])
    seats[ring] = np.roll(ring, 1)

    def turned(x: Ints, cosine: Ints, sine: Ints) -> Ints:
        p, q = x.along(2, range(even // 2)), x.along(2, range(even // 2, even))
        # Three products in place of four.
        shared = int_arithmetic.multiply(cosine, int_arithmetic.add(p, q))
        minus = int_arithmetic.multiply(q, int_arithmetic.add(cosine, sine))
        plus = int_arithmetic.multiply(p, int_arithmetic.subtract(sine, cosine))
        both = [int_arithmetic.subtract(shared, minus), int_arithmetic.add(shared, plus)]
        # The rotations are orthogonal to within the tolerance, whatever their angles.
        found = fixed.within(concatenate(both, 2), Fraction(9, 8) * one * one)
        return gram.at(fixed.nearest_shift(found, plan.bits), np.s_[:], np.s_[:], seats)

    for _ in range(plan.steps):
        pp, pq, qp, qq = (gram.at(a, np.s_[:], i, j) for i in (left, right) for j in (left, right))
        rotation = _rotation(int_arithmetic.subtract(qq, pp), int_arithmetic.add(pq, qp), plan.bits)
        a = turned(turned(a, *rotation).transpose((0, 2, 1)), *rotation)
        vectors = turned(vectors, *rotation)

    rest = gram.at(a, np.s_[:], *np.nonzero(1 - np.eye(order)))
    squares = int_arithmetic.total(int_arithmetic.multiply(rest, rest), 1)
    squares = squares.narrow(Interval(0, 2 * order * one * one))
    converged = compare.less(squares, constant(4 ** (plan.bits - plan.accuracy) + 1))
    diagonal = gram.at(a, np.s_[:], np.arange(order), np.arange(order))
    return diagonal, vectors.along(2, range(order)), converged


def _rotation(d: Ints, e: Ints, bits: int) -> tuple[Ints, Ints]:
    """The cosine and sine of about the angle whose double has the tangent e / d.

    Its own tangent is e / (d ± √(d² + e²)). Taking max(|d|, |e| + |d| / 2) for that root saves
    working it out, and the angle still becomes exact as e becomes small.
    """
    (sign, across), up = ratios.sign_and_size(d), ratios.sign_and_size(e)[1]
    up = int_arithmetic.multiply(up, 2)
    larger = int_arithmetic.select(compare.less(across, up), up, across)
    u = int_arithmetic.add(int_arithmetic.multiply(across, 3), int_arithmetic.add(larger, 1))
    v = int_arithmetic.multiply(int_arithmetic.multiply(e, 2), sign)

    normal = mantissas.normalise(u)  # Which is above |v|.
    v = int_arithmetic.multiply(v, mantissas.power_of_two(normal.moves))
    pair = [as_row(normal.mantissa), as_row(fixed.within(v, 1 << normal.bits))]
    sides = fixed.nearest_shift(concatenate(pair, 1), normal.bits - bits)
    squares = int_arithmetic.total(int_arithmetic.multiply(sides, sides), 1)
    squares = compare.shift_right(squares.narrow(Interval(4**bits // 4, 2 * 4**bits)), bits - 4)
    # From 1/4 to 2, and a quarter of it where it is above 1.
    is_small = compare.less(squares, constant(16 << bits))
    lifted = int_arithmetic.select(is_small, int_arithmetic.multiply(squares, 4), squares)
    lifted = lifted.narrow(Interval(16 << bits, 64 << bits))
    inverse = mantissas.inverse_root(lifted, bits + 6, 2, bits - 1)
    inverse = int_arithmetic.multiply(inverse, int_arithmetic.add(is_small, 1))
    found = int_arithmetic.multiply(sides, as_row(inverse))
    found = fixed.nearest_shift(fixed.within(found, Fraction(9, 4) * 4**bits), bits + 1)
    return found.along(1, range(1)), found.along(1, range(1, 2))


def _signed(vectors: Ints) -> Ints:
    """Makes each column's largest component positive, or the first of those nearly as large."""
    signs, sizes = ratios.sign_and_size(vectors)
    largest = reductions.greatest(Value(sizes, "int"), 1, keepdims=True).ints
    is_small = compare.less(
        int_arithmetic.multiply(sizes, _NEAR_TIE), int_arithmetic.multiply(largest, _NEAR_TIE - 1)
    )
    is_large = compare.flip(is_small)
    is_first = compare.equal(int_arithmetic.running_total(is_large, 1), constant(1))
    chosen = int_arithmetic.multiply(is_large, is_first).narrow(BIT)
    sign = fixed.within(int_arithmetic.total(int_arithmetic.multiply(chosen, signs), 1), 1)
    return int_arithmetic.multiply(vectors, as_row(sign))
