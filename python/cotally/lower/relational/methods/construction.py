"""`pd.Series`, `pd.DataFrame` and `pd.concat` of secrets."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cotally.lower.core import compare, int_arithmetic, ints
from cotally.lower.core.graph import refuse
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import arrays, elementwise, plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Labelled, Numbered, RowSet
from cotally.lower.relational.methods.reductions import of_scalars
from cotally.lower.relational.tables import alignment, moving, optional, unions
from cotally.lower.relational.tables.frames import (
    DataFrame,
    RowArray,
    SecretIndex,
    Series,
    Table,
    as_table,
    by_name,
    rows_for,
)
from cotally.lower.relational.tables.registry import function, is_across, only


@function("Series")
def series(data: Any = None, index: Any = None, dtype: Any = None, name: Hashable = None) -> Any:
    if isinstance(data, Mapping):
        data = of_scalars(data, None)
    if name is None and isinstance(data, Series | pd.Series):
        name = data._name if isinstance(data, Series) else data.name
    made = Series(*_laid_out({name: data}, index))
    return made if dtype is None else made.astype(dtype)


@function("DataFrame")
def data_frame(data: Any = None, index: Any = None, columns: Any = None, dtype: Any = None) -> Any:
    if alignment.is_table(data):
        table = as_table(data)
        data = dict((table.to_frame() if isinstance(table, Series) else table).items())
    elif isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    elif isinstance(data, list | tuple) and any(map(alignment.is_table, data)):
        raise refuse(
            "a DataFrame of Series as rows is not supported; write pd.concat(..., axis=1).T"
        )
    elif data is not None and not isinstance(data, Mapping):
        parts = _columns_of(data)
        data = dict(zip(range(len(parts)) if columns is None else columns, parts, strict=True))
    data = {k: of_scalars(x, k) if isinstance(x, Mapping) else x for k, x in (data or {}).items()}
    if columns is not None:
        data = {name: data.get(name) for name in columns}
    made = DataFrame(*_laid_out(data, index))
    return made if dtype is None else made.astype(dtype)


def _columns_of(data: Any) -> list[Any]:
    if isinstance(data, list | tuple) and isinstance(data[0], list | tuple):
        return [list(cells) for cells in zip(*data, strict=True)]
    if isinstance(data, RowArray):
        return [data] if data.ndim == 1 else list(data.T)
    cells = elementwise.as_column(arrays.unwrapped(data))
    if len(cells.shape) < 2:
        return [data]
    return [arrays.wrapped(cells)[:, at] for at in range(cells.shape[1])]


def _laid_out(data: Mapping[Any, Any], index: Any) -> tuple[RowSet, dict[Hashable, Column]]:
    tables = [as_table(x) for x in data.values() if alignment.is_table(x)]
    tied = [x._series._rows for x in data.values() if isinstance(x, RowArray)]
    if isinstance(index, SecretIndex):
        rows = index._rows
    elif index is not None:
        rows = rows_for(index if isinstance(index, pd.Index) else pd.Index(index))
    elif tables:
        rows = unions.union(tables)
    elif tied:
        renumbered = tied[0].renumbered()
        return renumbered, _laid_out(data, SecretIndex(tied[0]))[1]
    else:
        shapes = [alignment.shape_of(arrays.unwrapped(x)) for x in data.values()]
        rows = rows_for(pd.RangeIndex(max((shape[0] for shape in shapes if shape), default=1)))
    cells = {name: alignment.cells_for(x, rows) for name, x in data.items()}
    return rows, {name: elementwise.as_column(x) for name, x in cells.items()}


@function()
def concat(
    objs: Any,
    axis: Any = 0,
    join: str = "outer",
    ignore_index: bool = False,
    keys: Any = None,
    names: Any = None,
    sort: bool = False,
) -> Table:
    only("pd.concat", "sort", sort, False)
    if isinstance(objs, Mapping):
        keys = list(objs) if keys is None else keys
        objs = [objs[key] for key in keys]
    tables = [as_table(x) for x in objs if x is not None]
    exists = ints.concatenate([optional.existence(x, x._cells) for x in tables], 0)
    if is_across(axis) and not ignore_index:
        tables = list(map(optional.whole, tables))
    # pandas works out the labels of the result, from plain tables with no cells.
    blank = [
        pd.Series([], name=x._name, dtype=float)
        if isinstance(x, Series)
        else pd.DataFrame(columns=x._header, dtype=float)
        for x in tables
    ]
    concatenate: Any = pd.concat
    if is_across(axis):
        only("pd.concat with axis=1", "join", join, "outer")
        outline = concatenate(blank, axis=1, ignore_index=ignore_index, keys=keys, names=names)
        rows = unions.union(tables, sort=False)
        cells = [x for table in tables for x in alignment.onto(table, rows)._columns.values()]
        named = by_name(zip(outline.columns, cells, strict=True))
        joined = _as_they_appear(DataFrame(rows, named, outline.columns), tables)
        return optional.marked(joined, exists)

    tables = list(map(moving.in_row_order, tables))
    outline, rows = concatenate(blank, join=join), _stacked_rows(tables, ignore_index, keys, names)
    if isinstance(outline, pd.Series):
        cells = [x for table in tables for x in table._columns.values()]
        return Series(rows, {outline.name: _stacked(cells)})
    if any(isinstance(table, Series) for table in tables):
        raise refuse("pd.concat cannot stack a secret Series on a DataFrame; write .to_frame()")
    gaps = {name: x.blank() for table in tables for name, x in table._columns.items()}
    columns = {
        name: _stacked(
            [
                table._columns.get(name, gaps[name]).broadcast((table._rows.length,))
                for table in tables
            ]
        )
        for name in outline.columns
    }
    return DataFrame(rows, columns, outline.columns)


def _as_they_appear(joined: Table, tables: Sequence[Table]) -> Table:
    """Side by side, pandas lists the first table's rows, and then those that each other adds."""
    rows, keys, seen = joined._rows, [], ints.constant(0)
    if tables[0]._rows.is_same(rows):
        return joined
    for table in tables:
        in_place = table._rows.has_index_of(rows)
        places = table._rows.bits if in_place else alignment.places_in(table, rows)
        new = int_arithmetic.multiply(places, compare.flip(seen))
        seen = missing.either(seen, compare.flip(compare.is_zero(places)))
        keys += [compare.flip(seen)] if in_place else [compare.flip(seen), new]
    return joined if all(key.is_public for key in keys) else moving.sorted_by(joined, keys)


def _stacked(parts: Sequence[Column]) -> Column:
    """pandas makes text of categories whose labels differ, or that meet text."""
    column = elementwise.joined(parts)
    is_mixed = len({frozenset(part.labels) for part in parts if part.labels}) > 1
    is_text = any(part.is_text for part in parts)
    if any(part.is_categorical for part in parts):
        is_text = any(map(plain.is_sorted_text, parts))
    return plain.as_text(column) if is_mixed or is_text else column


def _stacked_rows(tables: Sequence[Table], ignore_index: bool, keys: Any, names: Any) -> RowSet:
    parts = [table._rows for table in tables]
    present = ints.concatenate([part.bits for part in parts], 0)
    sources = frozenset(name for part in parts for name in part.sources)
    of_groups = all(part.is_unfiltered for part in parts)
    causes = (part.unordered.anywhere for part in parts if part.unordered)
    unordered = min(causes, key=lambda cause: cause.can_be_returned, default=None)
    index = Numbered(sources, unique=False)
    rows = RowSet(present.size, index, present, of_groups=of_groups, unordered=unordered)
    if ignore_index:
        return rows.renumbered()
    if not sources and all(part.labels is not None for part in parts):
        outline = pd.concat([pd.Series(0, part.labels) for part in parts], keys=keys, names=names)
        return replace(rows, index=Labelled(outline.index))
    if keys is not None or not all(isinstance(part.index, Numbered) for part in parts):
        raise refuse(
            "pd.concat cannot label these rows, as their labels or order are secret; put the "
            "labels in a column, with .assign or .reset_index, and pass ignore_index=True"
        )
    return rows
