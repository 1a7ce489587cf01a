"""Keys as two halves. Comparing a whole hash would call for the largest field.

A key's `digits` hold its halves, upper first, each as a matrix with one column.
"""

from collections.abc import Callable, Iterable, Sequence

from cotally.lower.arrays import sorting
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value, require_ordered
from cotally.lower.relational.cells import texts
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.ratios import voided
from cotally.types import KEY_BITS

HALF_BITS = KEY_BITS // 2
HALF = Interval(0, 2**HALF_BITS - 1)


def halves(column: Column) -> list[Ints]:
    if column.digits:
        return [half.reshape(column.shape) for half in column.digits]
    return list(compare.cut(column.value.ints, HALF_BITS))


def from_halves(both: Sequence[Ints], gaps: Ints | None, ignore_case: bool) -> Column:
    upper, lower = both
    value = Value(
        int_arithmetic.add(int_arithmetic.multiply(upper, 2**HALF_BITS), lower), "int", 1, gaps
    )
    digits = tuple(half.reshape((half.size, 1)) for half in both)
    return Column(value, "key", digits=digits, ignore_case=ignore_case)


def carried(column: Column, move: Callable[[Ints], Ints], lacking: Ints | None = None) -> Column:
    """`column.moved(move).blanked(lacking)`, but a key keeps its halves."""
    if column.kind == "text":
        return column.moved(move).blanked(lacking)
    if column.kind == "key":
        gaps = missing.either(move(column.value.gaps), lacking)
        return from_halves(list(map(move, halves(column))), gaps, column.ignore_case)
    return column.having(voided(column.value.moved(move), lacking)).blanked(lacking)


def identity(column: Column) -> list[Ints]:
    """Numbers that are equal just where cells are. Missing cells are all equal, and come last."""
    value = column.value
    require_ordered(value)
    if column.kind not in ("key", "text"):
        return [sorting.sort_key(value)]
    parts = texts.sort_keys(column) if isinstance(column, texts.TextColumn) else halves(column)
    return [value.gaps, *(int_arithmetic.multiply(x, compare.flip(value.gaps)) for x in parts)]


def identities(columns: Iterable[Column]) -> list[Ints]:
    return [x for column in columns for x in identity(column)]
