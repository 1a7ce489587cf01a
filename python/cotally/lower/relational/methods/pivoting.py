"""`crosstab` and `pivot_table`."""

from dataclasses import replace
from typing import Any

import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import concatenate
from cotally.lower.relational.cells import arrays, elementwise
from cotally.lower.relational.cells.columns import counted
from cotally.lower.relational.cells.rows import groups_labelled
from cotally.lower.relational.methods import construction
from cotally.lower.relational.tables import alignment, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, as_table
from cotally.lower.relational.tables.registry import function, method, only

_VALUES = "\0values"


@function()
def crosstab(
    index: Any,
    columns: Any,
    values: Any = None,
    rownames: Any = None,
    colnames: Any = None,
    aggfunc: Any = None,
    margins: bool = False,
    margins_name: str = "All",
    dropna: bool = True,
    normalize: Any = False,
) -> Any:
    if (values is None) != (aggfunc is None):
        raise ValueError("values and aggfunc must be given together")
    down, across = _keys(index, rownames, "row"), _keys(columns, colnames, "col")
    if down.keys() & across.keys():
        raise refuse("the keys of pd.crosstab need different names; pass rownames= and colnames=")
    frame = construction.data_frame({**down, **across, _VALUES: 1 if values is None else values})
    for key in (*down.values(), *across.values()):  # Only rows that all keys have.
        if isinstance(key, Table) and not key._rows.is_same(frame._rows):
            held = alignment.onto(Series(key._rows, {None: elementwise.as_column(0)}), frame._rows)
            frame = frame[held.notna()]
    grid = pivot_table(
        frame,
        _VALUES,
        list(down),
        list(across),
        aggfunc or "sum",
        fill_value=0 if values is None else None,
        margins=margins,
        margins_name=margins_name,
        dropna=dropna,
        observed=dropna,
    )
    if normalize is False:
        return grid
    only("pd.crosstab with normalize", "margins", margins, False)
    only("pd.crosstab", "normalize", normalize, True, "all", "index", "columns", 0, 1)
    if normalize is True or normalize == "all":
        return (grid / grid.sum().sum()).fillna(0)
    axis = int(normalize in ("index", 0))
    return grid.div(grid.sum(axis=axis), axis=1 - axis).fillna(0)


@function()
@method(DataFrame)
def pivot_table(
    data: Any,
    values: Any = None,
    index: Any = None,
    columns: Any = None,
    aggfunc: Any = "mean",
    fill_value: Any = None,
    margins: bool = False,
    margins_name: str = "All",
    dropna: bool = True,
    observed: bool = True,
) -> Any:
    if index is None or values is None or isinstance(aggfunc, list | dict) or aggfunc == "size":
        raise refuse("on secret tables, pivot_table needs values=, index= and one aggfunc of them")
    frame, down = as_table(data), _listed(index)
    across = [] if columns is None else _listed(columns)
    if any(isinstance(x, str) and x in _listed(values) for x in (*down, *across)):
        raise ValueError("a key of pivot_table cannot also be among its values")
    if not dropna and observed and (len(down) > 1 or len(across) > 1 or isinstance(values, list)):
        raise refuse("with several keys or values on an axis, dropna=False needs observed=False")
    if not dropna and any(x.value.missing for x in frame.groupby([*down, *across])._keys.values()):
        raise refuse(
            "with dropna=False, pandas keeps or drops a missing key depending on its type; call "
            ".dropna(subset=keys) or .fillna on the keys first"
        )
    values = sorted(values) if isinstance(values, list) else values if across else [values]
    grid = frame.groupby([*down, *across], observed=observed, dropna=dropna)[values].agg(aggfunc)
    if dropna:
        grid = _without_blank_rows(grid)
    if across:
        grid = grid.unstack(list(range(len(down), len(down) + len(across))), fill_value=fill_value)
    if fill_value is not None:
        grid = grid.fillna(fill_value)
    if margins:
        if len(down) != 1 or len(across) != 1 or isinstance(values, list):
            raise refuse("margins need one key for the rows, one for the columns, and one value")
        keys = [*down, *across]
        grid = _with_margins(grid, frame, values, keys, aggfunc, margins_name, dropna, fill_value)
    return _without_blank_columns(grid) if dropna else grid


def _listed(x: Any) -> list[Any]:
    return x if isinstance(x, list) else [x]


def _keys(given: Any, names: Any, prefix: str) -> dict[Any, Any]:
    parts = _listed(given)
    own = [x.name if alignment.is_table(x) else None for x in parts]
    names = names or [f"{prefix}_{at}" if name is None else name for at, name in enumerate(own)]
    return dict(zip(names, parts, strict=True))


def _without_blank_rows(table: Table) -> Table:
    kept = table.dropna(how="all")
    return kept._with(rows=replace(kept._rows, of_groups=table._rows.is_unfiltered))  # type: ignore[no-any-return]


def _without_blank_columns(table: Table) -> Table:
    every = optional.whole(table)
    cells = [counted(x, table._rows.present) for x in every._columns.values()]
    filled = concatenate([compare.any_set(x, 0).reshape((1,)) for x in cells], 0)
    return optional.marked(
        every, int_arithmetic.multiply(filled, optional.existence(table, table._cells))
    )


def _with_margins(
    grid: Any,
    frame: Any,
    values: Any,
    keys: list[Any],
    aggfunc: Any,
    title: str,
    dropna: bool,
    fill_value: Any,
) -> Table:
    if not isinstance(aggfunc, str):
        raise refuse('margins need an aggfunc that is given by name, as in aggfunc="sum"')
    every = optional.whole(grid)
    if every._rows.labels is None:
        raise refuse("margins need keys that are categories")
    if dropna:
        frame = frame.dropna(subset=[key for key in (*keys, values) if not isinstance(key, Table)])
    right, bottom = (frame.groupby(key, observed=dropna)[values].agg(aggfunc) for key in keys)
    below = bottom.reindex(every._header, fill_value=fill_value)._column
    corner = elementwise.as_column(arrays.unwrapped(frame[values].agg(aggfunc)))
    columns = {
        name: elementwise.joined([x, below.take(at)])
        for at, (name, x) in enumerate(every._columns.items())
    }
    columns[title] = elementwise.joined([alignment.onto(right, every._rows)._column, corner])
    # pandas adds no margins to a table without cells.
    has_cells = compare.any_set(every._rows.bits, 0).reshape((1,))
    labels = pd.Index([*every._rows.labels, title], name=every._rows.labels.name)
    rows = groups_labelled(labels, concatenate([every._rows.bits, has_cells], 0))
    made = DataFrame(rows, columns, pd.Index(list(columns), name=every._header.name))
    return optional.marked(made, concatenate([optional.existence(grid, grid._cells), has_cells], 0))
