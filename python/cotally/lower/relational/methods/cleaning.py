"""Missing values, tests and choices, cell by cell."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import missing
from cotally.lower.relational.algorithms import matching
from cotally.lower.relational.cells import arrays, elementwise, plain
from cotally.lower.relational.cells.columns import Column, flags
from cotally.lower.relational.tables import alignment, broadcasting, optional
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, Table, as_series
from cotally.lower.relational.tables.registry import function, is_across, method
from cotally.lower.traced.lifting import holds_secret
from cotally.lower.traced.secret import Secret

_WORDS = ("category", "text", "key")
_MOST_COMPARED = 8  # Public keys. With more, sorting costs less than comparing each.


@function("isna isnull")
@method(Series, DataFrame, names="isna isnull")
@optional.by_column
def isna(x: Any) -> Any:
    if isinstance(x, RowArray):
        return RowArray(isna(x._array), x._along)
    if isinstance(x, Table):
        return x._each(lambda column: flags(column.value.gaps))
    return arrays.wrapped(flags(elementwise.as_column(arrays.unwrapped(x)).value.gaps))


@function("notna notnull")
@method(Series, DataFrame, names="notna notnull")
def notna(x: Any) -> Any:
    return ~isna(x)


@method(Series, DataFrame)
@optional.by_column
def fillna(table: Table, value: Any) -> Table:
    if isinstance(table, Series):
        value = pd.Series(value) if isinstance(value, dict) else value
        return table._having(
            elementwise.filled(table._column, alignment.cells_for(value, table._rows))
        )
    if isinstance(value, Mapping):
        fillers = {name: alignment.cells_for(x, table._rows) for name, x in value.items()}
    else:
        fillers = broadcasting.per_column(value, table, table._rows, across=True)
    return table._with(
        {
            name: elementwise.filled(column, fillers[name]) if name in fillers else column
            for name, column in table._columns.items()
        }
    )


@method(Series, DataFrame)
def dropna(
    table: Table,
    how: str = "any",
    thresh: int | None = None,
    subset: Any = None,
    ignore_index: bool = False,
) -> Table:
    if how not in ("any", "all"):
        raise ValueError(f"invalid how option: {how}")
    names = subset if pd.api.types.is_list_like(subset) else [subset]
    tested = table._columns if subset is None else {x: table._column_named(x) for x in names}
    filled = [compare.flip(column.value.gaps) for column in tested.values()]
    if thresh is None and (how == "any" or len(filled) == 1):
        rows = functools.reduce(lambda kept, bits: kept.filtered(bits), filled, table._rows)
        # What is missing is now hidden, so later work need not mask it again.
        complete = {name: x.without_gaps() for name, x in tested.items()}
        table = table._with(table._columns | complete, rows)
    else:
        counts = functools.reduce(int_arithmetic.add, filled, constant(0, (table._rows.length,)))
        too_few = compare.less(counts, constant(1 if thresh is None else thresh))
        table = table._with(rows=table._rows.filtered(compare.flip(too_few)))
    return table._with(rows=table._rows.renumbered()) if ignore_index else table


@method(Series, DataFrame)
def where(table: Table, cond: Any, other: Any = None, axis: Any = None) -> Table:
    return _chosen(table, cond, other, axis, keep=True)


@method(Series, DataFrame)
def mask(table: Table, cond: Any, other: Any = None, axis: Any = None) -> Table:
    return _chosen(table, cond, other, axis, keep=False)


def _chosen(table: Table, cond: Any, other: Any, axis: Any, keep: bool) -> Table:
    cond, other = (x(table) if callable(x) else x for x in (cond, other))
    given, rows = table, table._rows
    if all(alignment.is_table(x) or not alignment.shape_of(x) for x in (cond, other)):
        table = optional.whole(table)
    if isinstance(table, DataFrame) and isinstance(other, Series | pd.Series) and axis is None:
        raise ValueError("Must specify axis=0 or 1")
    # pandas replaces a cell for which the condition has no row or column.
    if isinstance(cond, Table):
        exists, cond = cond._exists, optional.whole(cond)
        cond = cond._each(lambda x: flags(_kept(alignment.mask_for(x, cond._rows), keep)))
        cond = cond if exists is None else optional.marked(cond, exists)
    conditions = broadcasting.per_column(cond, table, rows, across=False)
    others = broadcasting.per_column(
        other, table, rows, isinstance(table, DataFrame) and is_across(axis)
    )
    columns = {}
    for name, column in table._columns.items():
        if isinstance(cond, Table):
            bits = missing.filled(elementwise.as_column(conditions.get(name, False)).value, 0).ints
        else:
            bits = _kept(alignment.mask_for(conditions.get(name), rows), keep)
        columns[name] = elementwise.choose(bits, column, others.get(name))
    result = table._with(columns)
    return optional.restored(result, given) if isinstance(result, DataFrame) else result


def _kept(condition: Ints, keep: bool) -> Ints:
    return condition if keep else compare.flip(condition)


@method(Series, DataFrame)
def isin(table: Table, values: Any) -> Table:
    if isinstance(values, Mapping) and isinstance(table, DataFrame):
        return table._with({k: _is_in(x, values.get(k, ())) for k, x in table._columns.items()})
    if isinstance(table, DataFrame) and alignment.is_table(values):
        raise refuse("DataFrame.isin of a table is not supported on secret tables; pass a list")
    return table._each(lambda column: _is_in(column, values, isinstance(table, Series)))


def _is_in(column: Column, values: Any, strict: bool = False) -> Column:
    if holds_secret(values):
        return flags(matching.among(column, *_cells_of(values)))
    if not pd.api.types.is_list_like(values):
        raise TypeError(f"isin needs a list, not a {type(values).__name__}")
    # In pandas, None is not a missing number or date.
    items = [item for item in values if item is not None or column.kind in _WORDS]
    given = [item for item in items if not plain.is_missing(item)]
    if strict and column.labels and given and not any(item in column.labels for item in given):
        elementwise.position_of(column, given[0])
    if column.kind == "text":
        items = [item for item in items if isinstance(item, str) or plain.is_missing(item)]
    if column.kind in ("text", "key") and len(items) > _MOST_COMPARED:
        cells = plain.column_of(items, column)
        return flags(matching.among(column, cells, constant(1, cells.shape)))
    return flags(elementwise.among(column, items))


def _cells_of(values: Any) -> tuple[Column, Ints]:
    """Secret values in one row, and which of them are present."""
    if isinstance(values, Table | RowArray):
        series = as_series(values)
        return series._column, series._rows.bits
    items = values if isinstance(values, list | tuple) else [values]
    cells = elementwise.joined(list(map(arrays.unwrapped, items)))
    if len(cells.shape) != 1:
        raise refuse("isin needs one row of values")
    return cells, constant(1, cells.shape)


@method(Series)
def between(series: Series, left: Any, right: Any, inclusive: str = "both") -> Any:
    if inclusive not in ("both", "left", "right", "neither"):
        raise ValueError("inclusive must be 'both', 'left', 'right' or 'neither'")
    x: Any = series
    above = x >= left if inclusive in ("both", "left") else x > left
    return above & (x <= right if inclusive in ("both", "right") else x < right)


@method(Series, DataFrame)
def clip(table: Table, lower: Any = None, upper: Any = None, axis: Any = None) -> Table:
    if optional.has_any(table) and not any(map(alignment.shape_of, (lower, upper))):
        return optional.restored(clip(optional.whole(table), lower, upper), table)  # type: ignore[no-any-return]
    lower, upper = _rising(lower, upper)
    across = isinstance(table, DataFrame) and (axis is None or is_across(axis))
    for bound, name in ((lower, "fmax"), (upper, "fmin")):
        if not (pd.api.types.is_scalar(bound) and plain.is_missing(bound)):
            bounds = broadcasting.per_column(bound, table, table._rows, across)
            table = table._with(
                {k: _bounded(name, x, bounds.get(k)) for k, x in table._columns.items()}
            )
    return table


def _rising(lower: Any, upper: Any) -> tuple[Any, Any]:
    """pandas swaps two numbers that are the wrong way round."""
    if not all(isinstance(x, Real | Secret) and not alignment.shape_of(x) for x in (lower, upper)):
        return lower, upper
    if not holds_secret([lower, upper]):
        return (upper, lower) if lower > upper else (lower, upper)
    crossed = elementwise.compute("greater", lower, upper).value.ints
    if crossed.constant == 0:
        return lower, upper
    low, high = elementwise.choose(crossed, upper, lower), elementwise.choose(crossed, lower, upper)
    return arrays.wrapped(low), arrays.wrapped(high)


def _bounded(name: str, column: Column, bound: object) -> Column:
    """A missing bound is none, and a missing cell stays missing."""
    if not isinstance(bound, Column) and not holds_secret(bound) and not np.any(pd.isna(bound)):
        return elementwise.compute({"fmax": "maximum", "fmin": "minimum"}[name], column, bound)
    limited = elementwise.compute(name, column.unmasked(), bound)
    return limited.having(replace(limited.value, missing=column.value.missing))


@method(Series, DataFrame, names="abs")
@optional.by_column
def absolute(table: Table) -> Table:
    return table._each(lambda column: elementwise.compute("absolute", column))


@method(Series, DataFrame, names="round __round__")
@optional.by_column
def rounded(table: Table, decimals: Any = 0) -> Table:
    wanted = decimals if isinstance(decimals, Mapping) else dict.fromkeys(table._columns, decimals)
    changed = {
        name: Column(elementwise.call("round", column.value, wanted[name]))
        for name, column in table._columns.items()
        if name in wanted and column.kind == "number" and not column.is_bool
    }
    return table._with(table._columns | changed)
