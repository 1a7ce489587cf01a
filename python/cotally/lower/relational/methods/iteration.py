"""A table as a collection: of columns by name, or of cells by label."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells import arrays, checks, elementwise
from cotally.lower.relational.cells.rows import Labelled
from cotally.lower.relational.methods import construction, selection
from cotally.lower.relational.tables import moving, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import is_across, method


@method(Series, DataFrame, names="__contains__")
def contains(table: Table, key: Any) -> bool:
    return key in keys(table)


@method(Series, DataFrame)
def keys(table: Table) -> Any:
    return table._header if isinstance(table, DataFrame) else table.index


@method(Series, DataFrame)
def get(table: Table, key: Any, default: object = None) -> Any:
    if isinstance(table, DataFrame):
        if key not in optional.whole(table)._header:
            return default
        if not optional.has_any(table) or default is None:
            return table[key] if key in keys(table) else default
        raise refuse("get of a column that may be absent; write .reindex(columns=, fill_value=)")
    table._rows.require_numbers()
    table = moving.in_label_order(table)
    rows, labels = table._rows, table._rows.labels
    if rows.present is not None and labels is not None and labels.is_unique:
        if key not in labels:
            return default
        if isinstance(at := labels.get_loc(key), int | np.integer):
            cell = table._columns[table.name].take(int(at))
            exists = rows.bits.along(0, int(at))
            return arrays.wrapped(elementwise.choose(exists, cell, arrays.unwrapped(default)))
    return selection.get_item(table, key) if key in keys(table) else default


@method(Series, DataFrame, names="__iter__")
def iterate(table: Table) -> Iterator[Any]:
    if isinstance(table, DataFrame):
        return iter(table._header)
    table._rows.require_positions("a loop over a Series", "work on the whole column")
    return (selection.cell(table, at) for at in range(table._rows.length))


@method(Series, DataFrame)
def items(table: Table) -> Iterator[tuple[Hashable, Any]]:
    if isinstance(table, DataFrame):
        return ((key, Series(table._rows, {key: x})) for key, x in table._columns.items())
    return zip(table.index, iterate(table), strict=True)


@method(Series, names="tolist to_list")
def tolist(series: Series) -> list[Any]:
    return list(iterate(series))


@method(Series, DataFrame)
def to_dict(table: Table) -> dict[Hashable, Any]:
    table = moving.in_label_order(table)
    if isinstance(table._rows.index, Labelled) and table._rows.unordered:
        table = table._with(rows=replace(table._rows, unordered=None))
    pairs = items(table)
    return {key: to_dict(x) if isinstance(x, Series) else x for key, x in pairs}


@method(DataFrame, names="apply")
def apply_to_columns(table: Table, func: Any, axis: Any = 0) -> Any:
    if is_across(axis) or not callable(func):
        raise refuse("apply works only with a function of each column; write it on whole columns")
    results, exists = {}, optional.existence(table, table._cells)
    for at, (key, series) in enumerate(items(optional.whole(table))):
        with checks.visiting(exists.along(0, at)):
            results[key] = func(series)
    is_frame = all(isinstance(result, Series) for result in results.values())
    made = construction.data_frame(results) if is_frame else construction.series(results)
    names = list(optional.whole(table)._header.names)
    made = made.rename_axis(names, axis=int(is_frame))
    return optional.restored(made, table)
