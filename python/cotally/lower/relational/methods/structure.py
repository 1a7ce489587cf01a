"""A table's columns, names and size."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.arrays import creation
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import public
from cotally.lower.relational.cells import arrays, clocks, periods, times
from cotally.lower.relational.cells.columns import Column, whole
from cotally.lower.relational.cells.rows import Keyed, Labelled
from cotally.lower.relational.methods import assignment, reshaping, selection
from cotally.lower.relational.tables import alignment, optional
from cotally.lower.relational.tables.frames import DataFrame, SecretIndex, Series, Table
from cotally.lower.relational.tables.registry import attribute, is_across, method
from cotally.lower.traced.lifting import Tabular


@attribute(DataFrame)
def columns(table: DataFrame) -> pd.Index:
    table._template = table._header.copy()  # Kept, for `df.columns.name = ...`.
    return table._template


@attribute(Series)
def name(series: Series) -> Hashable:
    return series._name


@attribute(Series, DataFrame)
def index(table: Table) -> Any:
    rows = table._rows
    if rows.of_groups:
        rows.require_numbers()
        if rows.labels is not None:
            rows.require_all("the index", "")
    is_public = rows.labels is not None and rows.present is None and not rows.unordered
    return rows.labels if is_public else SecretIndex(rows)


@attribute(Series, DataFrame)
def ndim(table: Table) -> int:
    return table._ndim


@attribute(Series, DataFrame)
def shape(table: Table) -> tuple[int, ...]:
    table._rows.require_all("shape", "write .count() or .size, or len(df.columns)")
    return (table._rows.length, len(table._columns))[: table._ndim]


@attribute(Series, DataFrame)
def size(table: Table) -> Any:
    width = int_arithmetic.total(optional.existence(table, table._cells), 0)
    count = int_arithmetic.multiply(int_arithmetic.total(table._rows.bits, 0), width)
    is_public = table._rows.present is None and not optional.has_any(table)
    return count.constant if is_public else arrays.wrapped(whole(count))


@attribute(Series, DataFrame)
def values(table: Table) -> Any:
    if isinstance(table, Series) and isinstance(column := table._column, clocks.TimeColumn):
        table = table._having(replace(column, clock=clocks.NAIVE))  # NumPy's times are in UTC.
    array = table.to_numpy()
    is_categorical = isinstance(table, Series) and table._column.is_categorical
    return arrays.wrapped(table._column) if is_categorical else array


@attribute(Series)
def dtype(series: Series) -> Any:
    times.require_dtypes([series._column])
    return _dtype(series._column)


@attribute(DataFrame)
def dtypes(table: DataFrame) -> Any:
    times.require_dtypes(table._columns.values())
    return _outline(table).dtypes


def _dtype(column: Column) -> Any:
    if column.kind == "number":
        return np.dtype(float if column.value.missing else creation.dtype_of(column.value))
    if column.kind == "category":
        return pd.CategoricalDtype(pd.Index(column.labels), column.ordered)
    if isinstance(column, periods.PeriodColumn):
        return pd.PeriodDtype(column.freq)
    if column.kind == "text":
        return pd.api.types.pandas_dtype("str")
    return np.dtype(object) if column.kind == "key" else times.dtype_of(column)


def _outline(table: Table) -> pd.DataFrame:
    """A plain frame with the same columns and no rows, for pandas to work out names on."""
    empty = [pd.Series([], dtype=_dtype(column)) for column in table._columns.values()]
    return pd.DataFrame(dict(enumerate(empty))).set_axis(table._header, axis=1)


def _kept(table: Table, header: pd.Index) -> Table:
    return DataFrame(table._rows, {key: table._columns[key] for key in header}, header)


def relabelled(table: Table, change: Callable[[Any], Any]) -> Table:
    """Lets pandas change the labels, of a plain Series with the same."""
    index = table._rows.index
    labels = index.labels if isinstance(index, Labelled) else table._rows.labels
    if labels is None or table._rows.sources:
        raise refuse("the labels of these rows are secret, so they cannot be changed")
    new = Labelled(change(pd.Series(0, labels)).index, getattr(index, "positions", None))
    return table._with(rows=replace(table._rows, index=new))


@method(Series, DataFrame, names="copy __copy__")
@optional.renaming
def copy(table: Table, deep: bool = True) -> Table:
    return table._with()


@method(Series, DataFrame, names="__deepcopy__")
@optional.renaming
def deep_copy(table: Table, memo: object = None) -> Table:
    return table._with()


@method(DataFrame)
def query(table: Table, expr: Callable[[Table], Any]) -> Any:
    """The front end has made a function of the expression."""
    return table.loc[expr(table)]


@method(DataFrame, names="eval")
def evaluate(table: Table, expr: Callable[[Table], Any]) -> Any:
    return expr(table)


@method(DataFrame)
def assign(table: Table, kwargs: Any = None) -> Table:
    table = copy(table)
    for key, x in (kwargs or {}).items():
        table = assignment.with_column(table, key, x(table) if callable(x) else x)
    return table


@method(DataFrame)
def insert(table: Table, loc: int, column: Hashable, value: object) -> None:
    header = table._header.insert(loc, column)
    if column in table._columns:
        raise ValueError(f"cannot insert {column}, already exists")
    table._become(_kept(assignment.with_column(table, column, value), header))


@method(DataFrame)
def pop(table: Table, item: Hashable) -> Series:
    column = Series(table._rows, {item: table._column_named(item)})
    table._become(_kept(table, table._header.drop([item])))
    return column


@method(DataFrame, names="__delitem__")
def delete(table: Table, key: Hashable) -> None:
    pop(table, key)


@method(Series, DataFrame)
def drop(
    table: Table,
    labels: Any = None,
    axis: Any = 0,
    index: Any = None,
    columns: Any = None,
    errors: Any = "raise",
) -> Table:
    if labels is not None:
        index, columns = (index, labels) if is_across(axis) else (labels, columns)
    if columns is not None:
        every = optional.whole(table)
        left = _outline(every).drop(columns=columns, errors=errors).columns
        if errors == "raise":
            optional.require(table, [key for key in every._columns if key not in left])
        table = optional.restored(_kept(every, left), table)
    if index is None:
        return table
    if isinstance(index, SecretIndex):
        return selection.filtered(table, compare.flip(alignment.mask_for(index, table._rows)))
    table._rows.require_numbers()
    if isinstance(index, Tabular) or table._rows.labels is None:
        raise refuse("rows with secret labels cannot be dropped by label; write df[~mask]")
    kept = pd.Series(range(table._rows.length), table._rows.labels).drop(index, errors=errors)
    is_kept = np.isin(range(table._rows.length), kept)
    if errors == "raise" and not table._rows.sources:
        selection.require_labels(table._rows, index)
    return selection.filtered(table, public(is_kept))


@method(Series, DataFrame)
@optional.renaming
def rename(
    table: Table,
    mapper: Any = None,
    index: Any = None,
    columns: Any = None,
    axis: Any = None,
    errors: Any = "ignore",
) -> Table:
    if isinstance(table, Series) and not callable(index) and not pd.api.types.is_dict_like(index):
        return table._with({index: table._column})
    if mapper is not None:
        index, columns = (index, mapper) if is_across(axis) else (mapper, columns)
    if columns is not None:
        table = table._named(_outline(table).rename(columns=columns, errors=errors).columns)
    return table if index is None else relabelled(table, lambda x: x.rename(index, errors=errors))


@method(Series, DataFrame)
@optional.renaming
def rename_axis(table: Table, mapper: Any = ..., axis: Any = 0) -> Table:
    if is_across(axis):
        return table._named(_outline(table).rename_axis(mapper, axis=1).columns)
    if isinstance(index := table._rows.index, Keyed):
        names = mapper if isinstance(mapper, list) else [mapper]
        levels = dict(zip(names, index.levels.values(), strict=True))
        return table._with(rows=replace(table._rows, index=Keyed(levels)))
    return relabelled(table, lambda x: x.rename_axis(mapper))


@method(Series, DataFrame)
@optional.renaming
def droplevel(table: Table, level: Any, axis: Any = 0) -> Table:
    if is_across(axis):
        return table._named(table._header.droplevel(level))
    if (found := reshaping.ungrouped(table, level)) is not None:
        return found
    return relabelled(table, lambda x: x.droplevel(level))


@method(DataFrame)
@optional.renaming
def add_prefix(table: Table, prefix: str) -> Table:
    return table._named(_outline(table).add_prefix(prefix).columns)


@method(DataFrame)
@optional.renaming
def add_suffix(table: Table, suffix: str) -> Table:
    return table._named(_outline(table).add_suffix(suffix).columns)


@method(DataFrame)
def select_dtypes(table: Table, include: Any = None, exclude: Any = None) -> Table:
    asked = {str(x) for each in (include, exclude) for x in np.ravel(each or [])}
    if not asked <= {"number", str(np.number), "bool", str(bool), "datetime", "timedelta"}:
        raise refuse("select_dtypes tells only 'number', 'bool', 'datetime' and 'timedelta' apart")
    times.require_dtypes(table._columns.values() if "datetime" in asked else ())
    return _kept(table, _outline(table).select_dtypes(include, exclude).columns)


@method(Series)
def to_frame(series: Series, name: Hashable = ...) -> DataFrame:
    title = (0 if series._name is None else series._name) if name is ... else name
    return DataFrame(series._rows, {title: series._column})
