"""Moving labels between the index and the columns. Where they are public, pandas does the work."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import public
from cotally.lower.relational.algorithms.sorted_groups import BY_FIRST_ROWS
from cotally.lower.relational.cells import checks, elementwise, plain
from cotally.lower.relational.cells.columns import Column, pick
from cotally.lower.relational.cells.rows import Keyed, Labelled, RowSet, groups_labelled, labelled
from cotally.lower.relational.matrices import tables
from cotally.lower.relational.methods import steps
from cotally.lower.relational.tables import alignment, moving, optional, outputs
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, by_name
from cotally.lower.relational.tables.registry import attribute, is_across, method, only


def level_names(rows: RowSet) -> list[Hashable]:
    if isinstance(rows.index, Labelled):
        return list(rows.index.labels.names)
    return list(rows.index.levels) if isinstance(rows.index, Keyed) else []


def level_of(rows: RowSet, level: Any) -> tuple[Hashable, Column]:
    """A level of the index, given by its name or its number, as a named column."""
    index, names = rows.index, level_names(rows)
    if level not in names and not (isinstance(level, int) and -len(names) <= level < len(names)):
        raise KeyError(f"the index has no level {level!r}")
    at = names.index(level) if level in names else level
    if isinstance(index, Keyed):
        if index.is_tied:
            replace(rows, unordered=BY_FIRST_ROWS).require_order("which of equal rows has a label")
        return names[at], index.levels[names[at]]
    assert isinstance(index, Labelled)
    labels = index.labels.get_level_values(at)
    if index.positions is None:
        return names[at], plain.column_of(labels)
    return names[at], moving.labels_at(labels, index.positions)


@method(Series, DataFrame)
@optional.by_column
def reset_index(table: Table, level: Any = None, drop: bool = False, name: Hashable = ...) -> Table:
    if drop and level is not None and (found := ungrouped(table, level)) is not None:
        return found
    only("reset_index", "level", level, None)
    rows = table._rows
    if drop:
        return table._with(rows=rows.renumbered())
    if isinstance(table, Series):
        table = table.to_frame() if name is ... else table.to_frame(name)
    levels = [level_of(rows, at) for at in range(len(level_names(rows)))]
    if not levels:
        if rows.of_groups:
            rows.require_all("a row's number", "")
            rows.require_numbers()
        if rows.labels is None or rows.present is not None:
            raise refuse(
                "the old row numbers would tell which rows are hidden; write reset_index(drop=True)"
            )
        levels = [(None, plain.column_of(rows.labels))]
    names = [key for key, _ in levels]
    index = pd.MultiIndex.from_arrays([[]] * len(names), names=names) if len(names) > 1 else None
    outline = pd.DataFrame(
        index=pd.Index([], name=names[0]) if index is None else index, columns=table._header
    ).reset_index()
    cells = [*(column for _, column in levels), *table._columns.values()]
    named = by_name(zip(outline.columns, cells, strict=True))
    return DataFrame(rows.renumbered(), named, outline.columns)


def ungrouped(table: Table, level: Any) -> Table | None:
    """Without the levels that name the groups of a `rolling`, if `level` is just those."""
    rows, nesting = table._rows, table._rows.nesting
    if not nesting or nesting.index is not rows.index:
        return None
    names = nesting.names
    given = level if isinstance(level, list | tuple) else [level]
    if {names.index(x) if x in names else x for x in given} != set(range(len(names))):
        return None
    return table._with(rows=replace(rows, index=nesting.inner))


@method(DataFrame)
def set_index(table: Table, keys: Any) -> Table:
    names = keys if isinstance(keys, list) else [keys]
    columns = {name: table._column_named(name) for name in names}
    if not all(column.value.is_public for column in columns.values()) or table._rows.sources:
        raise refuse("only public labels can become the index; use groupby or merge")
    labels = pd.DataFrame({name: outputs.public_cells(x) for name, x in columns.items()})
    rows = replace(table._rows, index=Labelled(labels.set_index(names).index))
    return table._with({k: x for k, x in table._columns.items() if k not in columns}, rows)


@method(DataFrame)
def pivot(table: Table, columns: Hashable, index: Any, values: Any) -> Table:
    down = index if isinstance(index, list) else [index]
    return unstack(set_index(table, [*down, columns])[values])


def _positions(table: Table, use: str) -> tuple[Table, Any]:
    """The table in the order of its labels, and a plain one with the position of each cell."""
    table._rows.require_numbers()
    table = moving.in_label_order(table)
    labels = table._rows.labels
    if labels is None or table._rows.sources:
        raise refuse(f"{use} needs public labels, such as grouping by categories gives")
    grid = np.arange(len(labels) * len(table._columns)).reshape(len(table._columns), len(labels)).T
    if isinstance(table, Series):
        return table, pd.Series(grid[:, 0], labels, name=table._name)
    return table, pd.DataFrame(grid, labels, table._header)


def _rearranged(
    table: Table, use: str, change: Callable[[Any], Any], filler: object = None
) -> Table:
    """Does to the cells what `change` does to a plain table. A row stays if any cell of it does.

    So does a column, but only in `unstack`, whose columns were rows.
    """
    exists = optional.existence(table, table._cells)
    table, positions = _positions(optional.whole(table), use)
    moved = change(positions)
    is_series = isinstance(moved, pd.Series)
    grid = (moved.to_frame() if is_series else moved).fillna(-1).to_numpy(int)
    length, sources = max(table._rows.length, 1), list(table._columns.values())
    holds = int_arithmetic.multiply(pick(table._rows.bits, grid % length), public(grid >= 0))
    holds = int_arithmetic.multiply(holds, pick(exists, grid // length))
    # Rows that stay whole have no gaps to fill.
    are_whole = (grid >= 0).all() and (grid % length == grid[:, :1] % length).all()
    are_whole &= grid.shape[1] == 1 or exists.constant == 1
    columns = []
    for at, wanted in enumerate(grid.T):
        used = np.unique(wanted[wanted >= 0] // length).tolist() or [0]
        pool = elementwise.joined([sources[source] for source in used])
        within = np.searchsorted(used, wanted // length).clip(0, len(used) - 1) * length
        cells = pool.take(within + wanted % length)
        columns.append(
            cells if are_whole else elementwise.choose(holds.along(1, at), cells, filler)
        )
    present = holds.along(1, 0) if are_whole and grid.size else compare.any_set(holds, 1)
    rows = groups_labelled(moved.index, present, table._rows.is_unfiltered)
    if is_series:
        return Series(rows, {moved.name: columns[0]})
    made = DataFrame(rows, by_name(zip(moved.columns, columns, strict=True)), moved.columns)
    return optional.marked(made, compare.any_set(holds, 0)) if use == "unstack" else made


@method(Series, DataFrame)
def unstack(table: Table, level: Any = -1, fill_value: object = None) -> Table:
    return _rearranged(table._with(), "unstack", lambda x: x.unstack(level), fill_value)


@method(DataFrame)
def stack(table: Table, level: Any = -1) -> Table:
    _require_order(table, "stack")
    return _rearranged(table, "stack", lambda x: x.stack(level))


@method(DataFrame)
def transpose(table: Table) -> Table | tables.Transposed:
    if tables.is_long(table._rows):
        return tables.Transposed(table)
    _require_order(table, "transposing")
    rows, every = table._rows, optional.whole(table)
    turned = _rearranged(every._with(rows=replace(rows, present=None)), "transposing", np.transpose)
    turned = turned._with(rows=groups_labelled(every._header, table._exists))
    return optional.marked(turned, rows.bits)


attribute(DataFrame, names="T")(transpose)


def sort_index(table: Table, axis: Any = 0, level: Any = None, ascending: Any = True) -> Table:
    if is_across(axis):
        outline = pd.DataFrame(columns=table._header)
        return table[outline.sort_index(axis=1, level=level, ascending=ascending).columns]  # type: ignore[no-any-return]
    return _rearranged(
        table, "sort_index", lambda x: x.sort_index(level=level, ascending=ascending)
    )


@method(Series, DataFrame)
def xs(table: Table, key: Any, level: Any = None) -> Any:
    if level is None:
        return table.loc[key]
    _require_order(table, "xs")
    found = _rearranged(optional.whole(table), "xs", lambda x: x.xs(key, level=level))
    checks.raise_unless(
        compare.any_set(found._rows.bits, 0),
        f"whether {key!r} has no rows",
        f"there is no row {key!r}, as no group has that label. {checks.KEEP_GROUPS}",
    )
    return optional.restored(found, table) if isinstance(found, DataFrame) else found


@method(Series, DataFrame)
def reindex(
    table: Table,
    index: Any = None,
    labels: Any = None,
    columns: Any = None,
    method: str | None = None,
    fill_value: object = None,
) -> Table:
    wanted = labels if index is None else index
    if method is not None:
        only("reindex", "method", method, "ffill", "pad")
        if columns is not None or wanted is None:
            raise refuse("reindex takes method= only for the labels of the rows")
        return steps.last_until(table, wanted, fill_value)
    if columns is not None:
        gap = elementwise.as_column(fill_value)
        exists, cells = optional.existence(table, columns, others=0), table._cells
        table = table._with(
            {
                name: elementwise.choose(exists.along(0, at), cells[name], fill_value)
                if name in cells
                else gap
                for at, name in enumerate(columns)
            }
        )
    return table if wanted is None else _with_rows(table, wanted, fill_value)


@optional.renaming
def _with_rows(table: Table, wanted: Any, fill_value: object) -> Table:
    table, positions = _positions(table, "reindex")
    rows = labelled(positions.reindex(wanted).index)
    held = alignment.onto(Series(table._rows, {None: plain.column_of(0)}), rows)._column
    lacking = held.value.gaps
    return alignment.onto(table, rows)._each(lambda x: elementwise.choose(lacking, fill_value, x))


def _require_order(table: Table, use: str) -> None:
    table._rows.require_order(use)
    table._rows.require_numbers()
    if table._rows.labels is None:
        raise refuse(f"{use} needs public labels in a public order; write .sort_index() first")
