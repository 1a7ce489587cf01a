"""`sort_values`, and the first or last rows."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.arrays.sorting import exact_key
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers.values import require_ordered
from cotally.lower.relational.algorithms.sorted_groups import BY_FIRST_ROWS
from cotally.lower.relational.cells import texts
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Keyed, Labelled, RowSet, Unordered
from cotally.lower.relational.methods import reshaping
from cotally.lower.relational.tables import moving, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method, only

_BY_KEY = (
    "pandas would order them by a Key, which has no order here. Work by group, as in "
    'groupby(key)["x"].shift(), and aggregate the result or assign it to the unsorted table; or '
    "leave the Key out of the sort; or declare it as an mpc.Text"
)


def within_keys(rows: RowSet, columns: Iterable[Column]) -> RowSet:
    """For rows that pandas sorts by the Keys among these columns. Each Key's rows keep their order.

    Anyone can work out a hash, so rows in the order of theirs would tell whose they are.
    """
    known = rows.unordered or Unordered(_BY_KEY, frozenset())
    cells = (*known.cells, *(x for x in columns if x.kind == "key"))
    return replace(rows, unordered=Unordered(_BY_KEY, known.within, cells, can_be_returned=False))


def sort_key(column: Column, ascending: bool = True, missing_last: bool = True) -> Ints:
    if column.kind == "key":
        raise refuse("keys have no order; use the other columns, or declare an mpc.Text")
    column = texts.ranked(column)
    require_ordered(column.value)
    x = exact_key(column.value)
    x = x if ascending else int_arithmetic.subtract(0, x)
    gap = x.interval.high + 1 if missing_last else x.interval.low - 1
    return int_arithmetic.select(column.value.gaps, constant(gap), x)


@method(Series, DataFrame)
def sort_values(
    table: Table,
    by: Any = None,
    ascending: Any = True,
    kind: str = "stable",  # Every kind may give the stable order.
    na_position: str = "last",
    ignore_index: bool = False,
) -> Table:
    only("sort_values", "na_position", na_position, "last", "first")
    names = by if isinstance(by, list) else [by]
    optional.require(table, names)
    given, table = table, optional.whole(table)
    columns = [table._column] if isinstance(table, Series) else [_named(table, x) for x in names]
    rising = list(ascending) if np.ndim(ascending) else [ascending] * len(columns)
    if len(rising) != len(columns):
        raise ValueError(f"ascending has {len(rising)} entries for {len(columns)} columns")
    pairs = [pair for pair in zip(columns, rising, strict=True) if pair[0].kind != "key"]
    if len(pairs) < len(columns):
        table = table._with(rows=within_keys(table._rows, columns))
    found = moving.sorted_on(table, [sort_key(*x, na_position == "last") for x in pairs], pairs)
    rows = found._rows
    is_by_key = isinstance(table, Series) and rows.unordered is BY_FIRST_ROWS
    if is_by_key and isinstance(rows.index, Keyed):
        # Now only the labels of equal cells can differ from pandas'.
        tied = replace(rows.index, is_tied=True)
        found = found._with(rows=replace(rows, index=tied, unordered=None))
    if ignore_index:
        found = reshaping.reset_index(found, drop=True)
    return optional.restored(found, given)  # type: ignore[no-any-return]


@method(Series, DataFrame)
@optional.by_column
def sort_index(table: Table, axis: Any = 0, level: Any = None, ascending: Any = True) -> Table:
    index = table._rows.index
    if axis in (0, "index") and not np.all(ascending) and _has_gaps_among_levels(table):
        raise refuse(
            "pandas puts a missing label of several levels first or last, depending on how the "
            "index was made; write .reset_index().sort_values(..., na_position=...)"
        )
    if not isinstance(index, Keyed) or axis not in (0, "index"):
        return reshaping.sort_index(table, axis, level, ascending)
    only("sort_index by secret labels", "level", level, None)
    only("sort_index by secret labels", "ascending", ascending, True, False)
    found = moving.hidden_last(table, [sort_key(x, ascending) for x in index.levels.values()])
    return found._with(rows=replace(found._rows, unordered=None))


def _has_gaps_among_levels(table: Table) -> bool:
    index = table._rows.index
    if len(reshaping.level_names(table._rows)) < 2:
        return False
    if isinstance(index, Labelled):
        return bool(index.labels.to_frame().isna().any(axis=None))
    return isinstance(index, Keyed) and any(x.value.missing for x in index.levels.values())


@method(Series, DataFrame)
def nlargest(table: Table, n: int = 5, columns: Any = None) -> Table:
    return _best(table, n, columns, ascending=False)


@method(Series, DataFrame)
def nsmallest(table: Table, n: int = 5, columns: Any = None) -> Table:
    return _best(table, n, columns, ascending=True)


def _best(table: Table, n: int, columns: Any, ascending: bool) -> Table:
    # pandas does not break ties between missing cells by the later columns.
    for name in columns[:-1] if isinstance(columns, list) else []:
        if _named(table, name).value.missing is not None:
            raise refuse(
                f"of several columns only the last may have missing cells, and {name!r} may; "
                "call .dropna first, or write .sort_values(...).head(n)"
            )
    return head(sort_values(table, columns, ascending), max(_count(n), 0))


@method(Series, DataFrame)
@optional.renaming
def head(table: Table, n: int = 5) -> Table:
    n, rows = _count(n), table._rows
    rows.require_order("taking the first rows")
    if rows.present is None:
        return table.iloc[:n]  # type: ignore[no-any-return]
    if n < 0 or (isinstance(rows.index, Labelled) and not rows.is_compact):
        table = moving.in_row_order(table)
        so_far, count = _counts(table)
        return _kept(
            table, compare.less(so_far, int_arithmetic.add(constant(0) if n >= 0 else count, n + 1))
        )
    table = table if rows.is_compact else moving.hidden_last(table)
    return moving.compact(moving.taken(table, np.arange(min(n, rows.length))))


@method(Series, DataFrame)
@optional.renaming
def tail(table: Table, n: int = 5) -> Table:
    n = _count(n)
    table._rows.require_order("taking the last rows")
    if table._rows.present is None:
        return table.iloc[-n:] if n else table.iloc[:0]  # type: ignore[no-any-return]
    table = moving.in_row_order(table)
    so_far, count = _counts(table)
    return _kept(table, compare.less(int_arithmetic.subtract(count if n >= 0 else 0, n), so_far))


def _count(n: Any) -> int:
    if not isinstance(n, int | np.integer):
        raise refuse("the number of rows to take must be a public whole number")
    return operator.index(n)


def _named(table: Table, name: Any) -> Column:
    if name not in table._columns and name in reshaping.level_names(table._rows):
        return reshaping.level_of(table._rows, name)[1]
    return table._column_named(name)


def _counts(table: Table) -> tuple[Ints, Ints]:
    """The number of present rows up to each row, and in all."""
    return int_arithmetic.running_total(table._rows.bits, 0), int_arithmetic.total(
        table._rows.bits, 0
    )


def _kept(table: Table, keep: Ints) -> Table:
    return table._with(rows=table._rows.filtered(keep))
