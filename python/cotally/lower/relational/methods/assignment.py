"""Setting columns, and cells of chosen rows."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.relational.cells import elementwise
from cotally.lower.relational.cells.rows import RowSet, groups_labelled
from cotally.lower.relational.tables import alignment, broadcasting, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method


@method(Series, DataFrame, names="__setitem__")
def set_item(table: Table, key: Any, value: object) -> None:
    key = key(table) if callable(key) else key
    if isinstance(key, DataFrame):
        table._become(table.mask(key, value))
    elif isinstance(table, Series) or alignment.is_mask(key):
        set_rows(table, key, list(table._columns), value)
    elif isinstance(key, list | pd.Index):
        _set_columns(table, list(key), value)
    else:
        table._become(with_column(table, key, value))


def with_column(table: Table, name: Hashable, value: object) -> Any:
    if optional.has_any(table):
        # If pandas lacks the column, it adds it in another place.
        optional.require(table, [name] if name in table._cells else [])
        return optional.restored(with_column(optional.whole(table), name, value), table)
    if isinstance(value, DataFrame) and len(value._columns) == 1:
        value = Series(value._rows, value._columns)
    if table._header.nlevels > 1 and not isinstance(name, tuple):
        name = (name, *[""] * (table._header.nlevels - 1))
    column = elementwise.as_column(alignment.cells_for(value, table._rows))
    return table._with({**table._columns, name: column})


def _new_cells(table: Table, names: list[Hashable], value: object, rows: RowSet) -> list[object]:
    """What `value` holds for each of these columns."""
    if isinstance(value, DataFrame):
        found = alignment.onto(value, rows)._columns
        return [found.get(name) for name in names]
    if len(names) == 1 or (not hasattr(value, "shape") and not isinstance(value, list | tuple)):
        return [alignment.cells_for(value, rows)] * len(names)
    if alignment.is_table(value):
        raise refuse("a Series cannot be assigned to several columns; assign one at a time")
    shape = DataFrame(rows, dict.fromkeys(names, elementwise.as_column(0)))
    return list(broadcasting.per_column(value, shape, rows, across=True).values())


def _set_columns(table: Table, names: list[Hashable], value: object) -> None:
    if isinstance(value, DataFrame):  # pandas pairs these columns by position.
        value = value._with(dict(zip(names, value._columns.values(), strict=True)))
    cells = map(elementwise.as_column, _new_cells(table, names, value, table._rows))
    table._become(table._with({**table._columns, **dict(zip(names, cells, strict=True))}))


def set_rows(table: Table, key: Any, names: list[Hashable], value: object) -> None:
    rows = table._rows
    is_summary = rows.labels is not None and rows.labels.nlevels == 1 and not rows.sources
    labels: Any = rows.labels
    if is_summary and isinstance(key, str) and key not in labels:
        longer = labels.append(pd.Index([key], name=labels.name))
        present = concatenate([rows.bits, constant(1, (1,))], 0)
        rows = groups_labelled(longer, present, rows.is_unfiltered)
        is_new = public(np.arange(rows.length) == len(labels))
        cells = _row_cells(table, names, value, rows.filtered(is_new))
        grown = optional.whole(table)._each(lambda x: elementwise.joined([x, x.blank((1,))]), rows)
        table._become(optional.restored(_changed(grown, is_new, names, cells), table))
        return
    if isinstance(key, slice) and key == slice(None):
        mask = constant(1, (rows.length,))
    elif alignment.is_mask(key):
        mask = alignment.mask_for(key, rows)
    elif rows.labels is not None and isinstance(key, Hashable) and key in rows.labels:
        rows.require_all("setting a row, which pandas might add,", "assign with a mask")
        chosen = pd.Series(False, rows.labels)
        chosen.loc[key] = True  # type: ignore[call-overload]
        mask = public(chosen.to_numpy())
    else:
        raise refuse("rows of a secret table can be set only by a mask, or by a label that it has")
    read = _row_cells if isinstance(key, str) else _new_cells
    table._become(_changed(table, mask, names, read(table, names, value, rows.filtered(mask))))


def _row_cells(table: Table, names: list[Hashable], value: object, rows: RowSet) -> list[object]:
    """As `_new_cells`, for one row, to which a Series gives a cell for each column."""
    if isinstance(value, Series) and isinstance(table, DataFrame):
        cells = broadcasting.per_column(value, table, rows, across=True)
        return [cells.get(name) for name in names]
    return _new_cells(table, names, value, rows)


def _changed(table: Table, mask: Ints, names: list[Hashable], cells: list[object]) -> Table:
    changed = {
        name: elementwise.choose(mask, new, table._columns.get(name))
        for name, new in zip(names, cells, strict=True)
    }
    return table._with({**table._columns, **changed})
