"""Ordering long tables, which the engine does behind a shuffle.

Cells have the shape (batch, columns, rows), and keys (batch, 1, rows). Costs are for one table, in
triples and random bits.
"""

import math

from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval, index_bits
from cotally.lower.core.ints import Ints, concatenate, emit
from cotally.lower.owners import delegation

_DIGIT_BITS = 4  # Counting holds a bit for each row and each value of a digit.
_MOST_PASSES = 4  # Each takes a shuffle's rounds, and this many take about a quicksort's.


def sort(key: Ints, cells: Ints) -> Ints:
    """In stable order of a key whose range starts at 0."""
    (_, columns, rows), values = cells.shape, key.interval.high + 1
    is_counted = _counting_cost(rows, values, columns) <= _quicksort_cost(rows, values, columns)
    if is_counted and not delegation.is_owners_sort(key, cells):
        return _sort_by_counting(key, cells)
    return _instruction("sort", key, cells, bits=index_bits(values))


def permute(places: Ints, cells: Ints) -> Ints:
    return _instruction("permute", places, cells)


def sort_cost(rows: int, values: int, columns: int) -> float:
    """For a key with so many values."""
    return min(_quicksort_cost(rows, values, columns), _counting_cost(rows, values, columns))


def select_cost(rows: int, values: int, ranks: int) -> float:
    return current().rough_costs().select(rows, index_bits(values), ranks)


def permute_cost(rows: int, columns: int) -> float:
    return current().rough_costs().permute(rows, columns)


def comparison_cost(bits: int) -> float:
    return current().rough_costs().comparison(bits)


def _quicksort_cost(rows: int, values: int, columns: int) -> float:
    return current().rough_costs().sort(rows, columns, index_bits(values))


def _counting_cost(rows: int, values: int, columns: int) -> float:
    passes, bits = _digits(values)
    if passes > _MOST_PASSES:
        return math.inf
    splitting = (passes - 1) * (rows * comparison_cost(bits) + permute_cost(rows, 0))
    return passes * (permute_cost(rows, columns) + rows * 2 * min(values, 1 << bits)) + splitting


def _digits(values: int) -> tuple[int, int]:
    """How many digits a key is counted in, and the bits of one."""
    passes = max(math.ceil(index_bits(values) / _DIGIT_BITS), 1)
    return passes, math.ceil(index_bits(values) / passes)


def _sort_by_counting(key: Ints, cells: Ints) -> Ints:
    """By the lowest digit, and then by the rest (a radix sort)."""
    passes, bits = _digits(key.interval.high + 1)
    if passes == 1:
        return permute(_counted_places(key), cells)
    rest, digit = compare.cut(key, bits)
    both = permute(_counted_places(digit), concatenate([rest, cells], 1))
    moved = both.along(1, range(1, both.shape[1])).narrow(cells.interval)
    return _sort_by_counting(both.along(1, range(1)).narrow(rest.interval), moved)


def _counted_places(digit: Ints) -> Ints:
    """Where a stable sort puts each row: after all with a smaller digit, and equals before it."""
    (batch, _, rows), values = digit.shape, digit.interval.high + 1
    hot = lookups.one_hot(digit.reshape((batch, rows)), values)
    by_value = hot.transpose((0, 2, 1)).reshape((batch, values * rows))
    counts = (
        int_arithmetic.running_total(by_value, 1)
        .reshape((batch, values, rows))
        .transpose((0, 2, 1))
    )
    each = batch * rows
    places = int_arithmetic.matmul(
        hot.reshape((each, 1, values)), counts.reshape((each, values, 1))
    )
    return int_arithmetic.subtract(places.narrow(Interval(1, rows)), 1).reshape(digit.shape)


def _instruction(op: str, key: Ints, cells: Ints, **attributes: int) -> Ints:
    batch, columns, rows = cells.shape
    operands = [key.node(), cells.secret_node()]
    sizes = {"batch": batch, "rows": rows, "columns": columns}
    return emit(op, operands, cells.shape, cells.interval, **sizes, **attributes)
