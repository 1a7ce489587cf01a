"""Spreads tables, arrays and scalars over the rows and columns of an element-wise result."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import arrays, elementwise, plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Labelled, RowSet
from cotally.lower.relational.tables import moving, optional
from cotally.lower.relational.tables.alignment import (
    are_same,
    cells_for,
    is_table,
    onto,
    require_same,
    shape_of,
)
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, Table, as_table
from cotally.lower.relational.tables.unions import union

_BLANK = plain.column_of(None)


def combined(
    operands: Sequence[object],
    function: Callable[..., Column],
    *,
    same_rows: bool = False,
    across: bool = True,
) -> Any:
    """Applies a function of columns to tables, arrays and scalars.

    Beside a DataFrame, a Series or a list has a cell for each column if `across`, else each row.
    """
    operands = [as_table(x) if is_table(x) else x for x in operands]
    frames = [x for x in operands if isinstance(x, DataFrame)]
    exists = None
    if frames:
        operands, exists = _with_all_columns(operands, frames[0], same_rows, across)
        frames = [x for x in operands if isinstance(x, DataFrame)]
    tables = frames if frames and across else [x for x in operands if isinstance(x, Table)]
    if not tables:
        rows = next(x for x in operands if isinstance(x, RowArray))._series._rows
        return RowArray(Series(rows, {None: function(*(cells_for(x, rows) for x in operands))}))
    if same_rows and not all(are_same(tables[0]._rows, table._rows) for table in tables):
        raise refuse(
            "these may not have the same rows in the same order; take both from one table, "
            "before filtering it or after"
        )
    rows = tables[0]._rows if same_rows and tables[0]._rows.of_groups else union(tables)
    index, first = rows.index, tables[0]._rows.index
    if isinstance(index, Labelled) and isinstance(first, Labelled) and index.labels.nlevels == 1:
        named = index.labels.rename(first.labels.names[0])  # pandas keeps the left name.
        rows = rows if index is first else replace(rows, index=replace(index, labels=named))
    if not frames:
        names = [next(iter(table._columns)) for table in tables]
        name = names[0] if len(set(names)) == 1 else None
        return Series(rows, {name: function(*(cells_for(x, rows) for x in operands))})
    spread = [per_column(x, frames[0], rows, across) for x in operands]
    header = frames[0]._header
    for cells in spread:
        if list(cells) != list(header):
            if same_rows:
                raise ValueError("these DataFrames do not have the same columns")
            header = header.union(pd.Index(list(cells)))
    columns = {name: function(*(cells.get(name, _BLANK) for cells in spread)) for name in header}
    result = DataFrame(rows, columns, header)
    return result if exists is None else optional.marked(result, exists)


def _with_all_columns(
    operands: Sequence[object], frame: DataFrame, same: bool, across: bool
) -> tuple[Sequence[object], Ints | None]:
    """Operands without absent columns, and which columns their result has. It may check them."""
    header, bits, found = optional.whole(frame)._header, [], []
    for x in operands:
        if isinstance(x, DataFrame):
            bits.append(optional.existence(x, x._cells))
            found.append(list(x._cells) == list(header))
        elif isinstance(x, Series) and across:
            bits.append(x._rows.bits)
            found.append(x._rows.labels is not None and list(x._rows.labels) == list(header))
        elif isinstance(x, RowArray):
            found.append(x.ndim < 2 - across)
        elif not isinstance(x, Series):
            found.append(len(shape_of(arrays.unwrapped(x))) < 2 - across)
    differ = not all(map(bits[0].is_same, bits))
    if all(x.constant == 1 for x in bits):
        return operands, None
    # Where the columns differ, pandas sorts them.
    if not all(found) or (differ and not same and not header.is_monotonic_increasing):
        for x in operands:
            if isinstance(x, Series) and across:
                x._rows.require_all("matching a Series with columns", "for rows write axis=0")
        return operands, None
    for each in bits[1:] if differ and same else []:
        require_same(bits[0], each)
    opened = optional.padded if differ and not same else optional.whole
    return [opened(x) if isinstance(x, DataFrame) else x for x in operands], missing.either(*bits)


def per_column(x: Any, frame: Table, rows: RowSet, across: bool) -> dict[Hashable, object]:
    """What an operand holds for each of a frame's columns: missing cells for one that it lacks."""
    x = as_table(x) if is_table(x) else x
    if isinstance(x, DataFrame):
        return dict(onto(optional.padded(x), rows)._columns)
    if isinstance(x, Series) and across:
        x = moving.in_label_order(x)
        labels = x._rows.labels
        if labels is None or not x._rows.is_unfiltered:
            raise refuse("pandas would match this Series with the columns; for rows write axis=0")
        column = x._column.blanked(x._rows.hidden)
        return {label: column.take(at) for at, label in enumerate(labels)}
    if isinstance(x, RowArray) and (x.ndim > 1 or across):
        x._require("matching an array with columns", [-1])
        if x.ndim == 2 and x._axes[0]:
            parts = (cells_for(x[:, at], rows) for at in range(x._array.shape[1]))
            return dict(zip(frame._columns, parts, strict=True))
        x = x._complete("matching an array with a table")
    shape = () if isinstance(x, Series | RowArray) else shape_of(arrays.unwrapped(x))
    if len(shape) == 2 and shape[1] == len(frame._columns):
        grid = elementwise.as_column(arrays.unwrapped(x))
        cells = [grid.take(np.s_[:, at]) for at in range(shape[1])]  # type: ignore[arg-type]
        arrays_by_name = zip(frame._columns, map(arrays.wrapped, cells), strict=True)
        return {name: cells_for(y, rows) for name, y in arrays_by_name}
    if shape and across:
        return dict(zip(frame._columns, map(arrays.unwrapped, x), strict=True))
    return dict.fromkeys(frame._columns, cells_for(x, rows))
