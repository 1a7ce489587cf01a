"""Public tables at secret positions."""

import numpy as np

from cotally.integers import pack
from cotally.lower.core import compare, indexing, int_arithmetic
from cotally.lower.core.graph import Blob
from cotally.lower.core.ints import Ints, constant, emit, public

_LONGEST_IDENTITY = 128  # A lookup's local work grows with the square of this.


def lookup(table: Ints, index: Ints) -> Ints:
    """`table[index]`, for a public table, and an index whose range lies from 0 to its last row.

    An index costs about 3·√rows triples for one column, and grows with the root of the columns.
    """
    shape = (*index.shape, *table.shape[1:])
    if 0 in shape:
        return constant(0, shape)
    low, high = index.interval.low, index.interval.high
    assert 0 <= low <= high < table.shape[0]
    if index.is_public:
        return indexing.pick(table, indexing.parse(index.values(), table.shape))
    table, index = (
        table.along(0, range(low, high + 1)),
        int_arithmetic.subtract(index, low).distinct(),
    )
    if table.distinct().shape[0] == 1:
        return table.along(0, 0).broadcast(shape)
    table = table.distinct()
    entries, row = table.shape[0], table.shape[1:]
    if entries == 2:
        bit = index.reshape((*index.shape, *[1] * len(row)))
        return int_arithmetic.select(bit, table.along(0, 1), table.along(0, 0)).broadcast(shape)
    columns = table.values().reshape(entries, -1).T
    return emit(
        "lookup",
        [index.node()],
        (*index.shape, *row),
        table.interval,
        table=Blob(*pack(columns)),
        entries=entries,
        columns=len(columns),
    ).broadcast(shape)


def one_hot(index: Ints, length: int) -> Ints:
    """Adds a last axis, with 1 at the index and 0 elsewhere, for about a triple an element."""
    if length <= _LONGEST_IDENTITY and index.interval.width > 1:
        return lookup(public(np.eye(length, dtype=np.int64)), index)
    return compare.equal(index.reshape((*index.shape, 1)), public(np.arange(length)))
