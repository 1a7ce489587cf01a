"""Matrix products of floats, by the cheapest of three ways. `docs/spec/floats.md` has them all.

In each, every element keeps its digits, however far below the others it lies.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from cotally.lower.core import compare, division, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import ratios
from cotally.lower.permutation.segments import Segments

_Product: TypeAlias = Callable[[Ints, Ints], Ints]

# About how many triples it takes to put a product, or a wide partial sum, into a sum of floats.
_A_TERM, _A_PARTIAL_SUM = 250, 700
_A_SORTED_KEY, _A_SORTED_CELL = 40, 4  # For each level of a sort.
_LEAST_BAND = 8
_MOST_SORTED = 256  # Rows and columns, each of which takes instructions of its own.


class _Way(NamedTuple):
    triples: float
    take: Callable[[], Floats]


def matmul(a: Floats, b: Floats, product: _Product) -> Floats:
    """For the shapes (batch, rows, inner) and (batch, inner, columns)."""
    a, b = (x if x.bits <= forms.room() else forms.short(x, forms.width()) for x in (a, b))
    terms = math.prod(a.shape) * b.shape[2]
    ways = [_in_bands(a, b, product), _in_blocks(a, b), _Way(terms * _A_TERM, lambda: _each(a, b))]
    return forms.bounded(min(filter(None, ways), key=lambda way: way.triples).take())


def _each(a: Floats, b: Floats) -> Floats:
    (batch, rows, inner), columns = a.shape, b.shape[2]
    if min(rows, columns) > 1:  # Then no product's leading bit has to be looked for.
        a, b = (forms.levelled(x, forms.width()) for x in (a, b))
    left = a.viewed(lambda x: x.reshape((batch, rows, inner, 1)))
    right = b.viewed(lambda x: x.reshape((batch, 1, inner, columns)))
    return sums.total(forms.multiply(left, right), (2,)).viewed(lambda x: x.along(2, 0))


def _in_bands(a: Floats, b: Floats, product: _Product) -> _Way | None:
    """The range of the exponents is cut into bands, and each pair of bands is an exact product."""
    (batch, rows, inner), columns = a.shape, b.shape[2]
    spans = [_span(a, 2), _span(b, 1)]
    spare = ratios.room() - a.bits - b.bits - inner.bit_length()
    size = max(spans) + 1 if sum(spans) <= spare else max(spare // 2, spare - min(spans))
    if spare < 0 or size < min(_LEAST_BAND, max(spans)):
        return None
    down, across = (span // size + 1 for span in spans)

    def take() -> Floats:
        left, of_left = _banded(a, size)
        right, of_right = _banded(b.viewed(_turned), size)
        shape = (batch, down, rows, across, columns)
        found = product(left, _turned(right)).reshape(shape)
        exponent = int_arithmetic.add(
            of_left.reshape((*of_left.shape, 1, 1)), of_right.reshape((batch, 1, 1, *shape[3:]))
        )
        parts = forms.scaled(Floats(found, exponent, forms.signs(found), 1, a.scale), b.scale)
        return sums.total(parts, (1, 3)).viewed(lambda x: x.reshape((batch, rows, columns)))

    pairs = down * across
    return _Way(batch * rows * columns * (pairs * inner + (pairs - 1) * _A_PARTIAL_SUM), take)


def _span(x: Floats, inner: int) -> int:
    """How far the exponents of one sum's factors can be apart."""
    return x.exponent.interval.width if x.exponent.distinct().shape[inner] > 1 else 0


def _banded(x: Floats, size: int) -> tuple[Ints, Ints]:
    """Whole numbers with each band's rows in turn, and exponents of shape (batch, bands, rows)."""
    (batch, rows, inner), count = x.shape, _span(x, 2) // size + 1
    if not _span(x, 2):
        return x.mantissa, x.exponent.along(2, 0).reshape((batch, 1, rows))
    low, bands = x.exponent.interval.low, np.arange(count)
    above = int_arithmetic.subtract(x.exponent, low)
    ints = int_arithmetic.multiply(
        x.mantissa, forms.powers(division.remainder(above, constant(size)))
    )
    if count > 1:
        band = division.floor_divide(above, constant(size)).reshape((batch, 1, rows, inner))
        is_in = compare.equal(band, public(bands[:, None, None]))
        ints = int_arithmetic.multiply(ints.reshape(band.shape), is_in)
    exponent = int_arithmetic.add(public(bands[:, None] * size), low)
    return ints.reshape((batch, count * rows, inner)), exponent.broadcast((batch, count, rows))


def _in_blocks(a: Floats, b: Floats) -> _Way | None:
    """For exponents that go with the inner index alone, as in `(x.T * weights) @ x`."""
    (batch, rows, inner), columns = a.shape, b.shape[2]
    are_shared = a.exponent.distinct().shape[1] == b.exponent.distinct().shape[2] == 1
    size, bits = math.isqrt(2 * inner), a.bits + b.bits
    lift = forms.width() + inner.bit_length() + bits - (a.least * b.least).bit_length() + 1
    fits = bits + lift + size.bit_length() <= ratios.room()
    if batch > 1 or rows + columns > _MOST_SORTED or not (are_shared and fits):
        return None
    sorting = inner * inner.bit_length() * (_A_SORTED_KEY + _A_SORTED_CELL * (rows + columns))
    each = 5 * inner + size * _A_TERM + inner // size * _A_PARTIAL_SUM
    return _Way(sorting + rows * columns * each, lambda: _of_sorted_blocks(a, b, size, lift))


def _of_sorted_blocks(a: Floats, b: Floats, size: int, lift: int) -> Floats:
    """The terms are sorted by falling exponent, and cut into blocks. An element's first block with
    a term other than 0 is summed as floats. For each later one, that block's exponent will do."""
    exponent = int_arithmetic.add(a.exponent.along(1, 0), b.exponent.along(2, 0)).along(0, 0)
    high, count = exponent.interval.high, -(-exponent.size // size)
    depth = int_arithmetic.subtract(high, exponent)
    order = Segments([depth])

    def in_blocks(x: Ints, filler: int = 0) -> Ints:
        """From (1, rows, inner) to (rows, block, place)."""
        rest = constant(filler, (count * size - depth.size,))
        rows = [part for at in range(x.shape[1]) for part in (order.sorted(_row(x, at)), rest)]
        return concatenate(rows, 0).reshape((x.shape[1], count, size))

    def by_block(left: Ints, right: Ints) -> Ints:
        return int_arithmetic.matmul(left.transpose((1, 0, 2)), right.transpose((1, 2, 0)))

    depths = in_blocks(depth.reshape((1, 1, depth.size)), depth.interval.high)
    left, right = in_blocks(a.mantissa), in_blocks(_turned(b.mantissa))
    terms = by_block(in_blocks(a.nonzero), in_blocks(_turned(b.nonzero)))
    has_terms = compare.flip(compare.is_zero(terms))
    so_far = int_arithmetic.running_total(has_terms, 0)
    is_first = int_arithmetic.multiply(has_terms, compare.equal(so_far, constant(1))).narrow(BIT)

    tops = depths.along(2, range(1))
    by = int_arithmetic.add(int_arithmetic.subtract(tops, depths), lift)
    factors = forms.powers(forms.at_least(forms.at_most(by, lift), -1))
    later = by_block(left, int_arithmetic.multiply(right, factors))
    later = int_arithmetic.multiply(later, compare.flip(is_first))
    of_later = int_arithmetic.subtract(high - lift, tops.reshape((count, 1, 1)))
    coarse = sums.total(Floats(later, of_later, forms.signs(later)), (0,))

    def first(x: Ints, axes: tuple[int, int, int]) -> Ints:
        """At most one block is an element's first."""
        choice = is_first.transpose(axes)
        found = int_arithmetic.matmul(choice, x.broadcast((choice.shape[0], count, size)))
        return found.narrow(x.interval | Interval(0, 0))

    products = int_arithmetic.multiply(
        first(left, (1, 2, 0)), first(right, (2, 1, 0)).transpose((1, 0, 2))
    )
    exponents = int_arithmetic.subtract(high, first(depths, (1, 2, 0)))
    fine = sums.total(Floats(products, exponents, forms.signs(products), a.least * b.least), (2,))
    return forms.scaled(
        sums.add(coarse, fine.viewed(lambda x: x.reshape(coarse.shape))), a.scale * b.scale
    )


def _row(x: Ints, at: int) -> Ints:
    return x.along(0, 0).along(0, at)


def _turned(x: Ints) -> Ints:
    return x.transpose((0, 2, 1))
