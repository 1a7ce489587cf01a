"""Rows that are equal, and how many different values there are. Missing cells are all equal."""

from collections.abc import Hashable, Iterable
from typing import Any

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.cells import arrays, hashes
from cotally.lower.relational.cells.columns import Column, counted, flags, whole
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.relational.methods import reductions, reshaping
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method, only


def repeats(rows: RowSet, columns: Iterable[Column], keep: Any = "first") -> Ints:
    """1 for each present row that equals another, except for the one to keep."""
    only("duplicated", "keep", keep, "first", "last", False)
    segments = Segments(
        [compare.flip(rows.bits), *hashes.identities(columns)], rows.order if keep else ()
    )
    earlier = segments.continues if keep != "last" else None
    later = segments.is_followed if keep != "first" else None
    return segments.unsorted(missing.either(earlier, later))


@method(Series, DataFrame)
def duplicated(table: Table, subset: Any = None, keep: Any = "first") -> Series:
    columns = {name: table._column_named(name) for name in _names(table, subset)}
    if keep:
        table._rows.require_order("which duplicate to keep", columns)
    found = repeats(table._rows, columns.values(), keep)
    return Series(table._rows, {table._name if isinstance(table, Series) else None: flags(found)})


@method(Series, DataFrame)
def drop_duplicates(
    table: Table, subset: Any = None, keep: Any = "first", ignore_index: bool = False
) -> Table:
    found = duplicated(table, subset, keep)._column.value.ints
    columns = map(table._column_named, _names(table, subset))
    kept = table._with(rows=table._rows.filtered(compare.flip(found)).unique_in(columns))
    return reshaping.reset_index(kept, drop=True) if ignore_index else kept


@method(Series, DataFrame)
def nunique(table: Table, dropna: bool = True) -> Any:
    counts: dict[Hashable, object] = {
        name: arrays.wrapped(whole(_different(table._rows, column, dropna)))
        for name, column in table._columns.items()
    }
    return counts[table._name] if isinstance(table, Series) else reductions.of_scalars(counts, None)


@method(SeriesGroupBy, DataFrameGroupBy, names="nunique")
def nunique_by_group(grouped: GroupBy, dropna: bool = True) -> Table:
    def different(column: Column) -> Column:
        bits, column = _considered(grouped._table._rows, column, dropna)
        rows = RowSet(bits.size, Numbered(frozenset()), bits)  # In any order.
        is_new = compare.flip(repeats(rows, [*grouped._keys.values(), column]))
        return whole(grouped._groups.total(int_arithmetic.multiply(bits, is_new)))

    counts = {name: different(column) for name, column in grouped._table._columns.items()}
    return grouped._result(counts, isinstance(grouped, SeriesGroupBy))


def _names(table: Table, subset: Any) -> list[Hashable]:
    names: Any = table._columns if subset is None else subset
    is_one = isinstance(names, str | int) or (isinstance(names, tuple) and names in table._columns)
    return [names] if is_one else list(names)


def _different(rows: RowSet, column: Column, dropna: bool) -> Ints:
    if key := grouping.as_category(column):
        counts = grouping.OneHot(rows, {None: key}, dropna).total(rows.bits)
        return int_arithmetic.total(compare.flip(compare.is_zero(counts)), 0)
    bits, column = _considered(rows, column, dropna)
    segments = Segments([compare.flip(bits), *hashes.identity(column)])
    return int_arithmetic.total(int_arithmetic.multiply(segments.starts, segments.sorted(bits)), 0)


def _considered(rows: RowSet, column: Column, dropna: bool) -> tuple[Ints, Column]:
    if not dropna:
        return rows.bits, column
    return counted(column, rows.present), column.unmasked()
