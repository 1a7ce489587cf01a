"""Reading and writing rows at secret positions, in the cheapest of a few ways.

A table has the shape (batch, rows, columns), and its indices (batch, count). Their range must lie
within its rows.
"""

import numpy as np

from cotally.lower.core import compare, indexing, int_arithmetic, lookups
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.permutation import ordering, shuffled

_ONE_DIGIT = 32  # Up to so many rows, an index is not worth splitting.
_MOST_WRITES_IN_TURN = 32  # Each adds instructions and a round.


def gather(table: Ints, index: Ints) -> Ints:
    """The rows at the indices: (batch, count, columns)."""
    (batch, _, columns), count = table.shape, index.shape[1]
    if index.is_public:
        return _pick(table, np.arange(batch)[:, None], index.values())
    low, high = index.interval.low, index.interval.high
    table, index = table.along(1, range(low, high + 1)), int_arithmetic.subtract(index, low)
    rows = table.shape[1]
    if table.is_public and table.distinct().shape[0] == 1:
        return lookups.lookup(table.along(0, 0), index)
    if table.distinct().shape[1] == 1:
        return table.along(1, 0).reshape((batch, 1, columns)).broadcast((batch, count, columns))
    if rows == 2:
        pair = (table.along(1, range(at, at + 1)) for at in (1, 0))
        return int_arithmetic.select(index.reshape((batch, count, 1)), *pair)
    if count * rows * columns > _sorting_cost(rows, count, columns):
        return _gather_by_sorting(table, index)
    if rows <= _ONE_DIGIT:
        return int_arithmetic.matmul(lookups.one_hot(index, rows), table).narrow(table.interval)
    return _gather_by_digits(table, index)


def scatter(table: Ints, index: Ints, new: Ints) -> Ints:
    """The table with the rows of `new` at the indices. Of several for one row, the last stays."""
    (batch, rows, columns), count = table.shape, index.shape[1]
    in_turn = count * rows * (columns + 1)
    if count > _MOST_WRITES_IN_TURN or in_turn > _sorting_cost(rows, count, columns):
        return _scatter_by_sorting(table, index, new)
    hot = lookups.one_hot(index, rows)
    for at in range(count):
        here = hot.along(1, at).reshape((batch, rows, 1))
        table = int_arithmetic.select(here, new.along(1, range(at, at + 1)), table)
    return table


def _sorting_cost(rows: int, count: int, columns: int) -> float:
    both = rows + count
    return shuffled.sort_cost(both, rows, columns + 1) + shuffled.permute_cost(both, columns)


def _gather_by_digits(table: Ints, index: Ints) -> Ints:
    """The upper digit picks a block and the lower one a row, by two short one-hot vectors."""
    (batch, rows, columns), count = table.shape, index.shape[1]
    by = rows.bit_length() // 2
    blocks, length = ((rows - 1) >> by) + 1, 1 << by
    upper = compare.shift_right(index, by)
    lower = int_arithmetic.subtract(index, int_arithmetic.multiply(upper, length)).narrow(
        Interval(0, length - 1)
    )
    filler = table.along(1, range(blocks * length - rows))
    padded = concatenate([table, filler], 1).reshape((batch, blocks, length * columns))
    block = int_arithmetic.matmul(lookups.one_hot(upper, blocks), padded).narrow(table.interval)
    each = batch * count
    row = gather(block.reshape((each, length, columns)), lower.reshape((each, 1)))
    return row.reshape((batch, count, columns))


def _gather_by_sorting(table: Ints, index: Ints) -> Ints:
    """Each row holds its step from the row before. Sorted in behind the rows, an index holds no
    step, and so a running total brings it its row."""
    (batch, rows, columns), count = table.shape, index.shape[1]
    zero, zeros = (constant(0, (batch, length, columns)) for length in (1, count))
    steps = int_arithmetic.subtract(table, concatenate([zero, table.along(1, range(rows - 1))], 1))
    key, origins = _behind_rows(index, rows), public(np.arange(rows + count))
    steps = concatenate([steps, zeros], 1).transpose((0, 2, 1))
    steps, origins = ordering.sort_by([key], [steps, origins])
    totals = int_arithmetic.running_total(steps, 2).narrow(table.interval)
    (totals,) = ordering.permute(origins, [totals])
    return totals.along(2, range(rows, rows + count)).transpose((0, 2, 1))


def _scatter_by_sorting(table: Ints, index: Ints, new: Ints) -> Ints:
    """New rows are sorted in behind the old ones, and the last for each position is kept."""
    (batch, rows, _), both = table.shape, table.shape[1] + index.shape[1]
    key, cells = _behind_rows(index, rows), concatenate([table, new], 1).transpose((0, 2, 1))
    key, cells = ordering.sort_by([key], [key, cells])
    key = key.along(1, range(1))
    following = concatenate([key.along(2, range(1, both)), constant(rows, (batch, 1, 1))], 2)
    # Every position occurs, so neighbours differ by at most 1.
    is_last = int_arithmetic.subtract(following, key).narrow(BIT)
    (cells,) = ordering.sort_by([compare.flip(is_last)], [cells])
    return cells.along(2, range(rows)).transpose((0, 2, 1))


def _behind_rows(index: Ints, rows: int) -> Ints:
    batch, count = index.shape
    positions = public(np.arange(rows)).broadcast((batch, rows))
    return concatenate([positions, index], 1).reshape((batch, 1, rows + count))


def _pick(x: Ints, *key: object) -> Ints:
    return indexing.pick(x, indexing.parse(key, x.shape))
