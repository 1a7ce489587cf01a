"""Scales matrices by secret powers of two, since data can be far below its declared range."""

from typing import NamedTuple

from cotally.lower.core import compare, gram, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.numeric import fixed, mantissas


class Balanced(NamedTuple):
    """`matrix` is the original with row i times `rows[i]` and column j times `columns[j]`."""

    matrix: Ints
    bits: int  # No element is above 2**bits.
    rows: Ints
    columns: Ints


def symmetric(products: Ints) -> Balanced:
    """For Gram matrices. Each element of the diagonal becomes 0, or at least 2**bits / 4."""
    normal = mantissas.normalise(gram.diagonal(products), 2)
    scales = mantissas.power_of_two(normal.moves).broadcast(products.shape[:-1])
    both = int_arithmetic.multiply(as_column(scales), as_row(scales))
    # By Cauchy and Schwarz, no element is above the diagonal's bound.
    matrix = fixed.within(int_arithmetic.multiply(products, both), 1 << normal.bits)
    return Balanced(matrix, normal.bits, scales, scales)


def general(a: Ints) -> Balanced:
    """Rows first, then columns. The sizes in each column add up to at most 2**bits."""
    sign = int_arithmetic.subtract(1, int_arithmetic.multiply(compare.is_negative(a), 2))
    sizes = int_arithmetic.multiply(a, sign).narrow(a.interval.absolute())
    last = len(a.shape) - 1
    rows, bits = _lift(int_arithmetic.total(sizes, last))
    sizes = int_arithmetic.multiply(sizes, as_column(rows)).narrow(Interval(0, 1 << bits))
    columns, bits = _lift(int_arithmetic.total(sizes, last - 1))
    sizes = int_arithmetic.multiply(sizes, as_row(columns)).narrow(Interval(0, 1 << bits))
    return Balanced(int_arithmetic.multiply(sizes, sign), bits, rows, columns)


def as_column(x: Ints) -> Ints:
    return x.reshape((*x.shape, 1))


def as_row(x: Ints) -> Ints:
    return x.reshape((*x.shape[:-1], 1, x.shape[-1]))


def _lift(x: Ints) -> tuple[Ints, int]:
    """The powers of two that bring each x > 0 to between 2**bits / 2 and 2**bits, and the bits."""
    normal = mantissas.normalise(x)
    return mantissas.power_of_two(normal.moves).broadcast(x.shape), normal.bits
