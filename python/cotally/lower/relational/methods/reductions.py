"""The statistics of a Series, and of a DataFrame's columns or rows."""

import inspect
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.arrays import reductions
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite, missing
from cotally.lower.numbers.values import Value
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.algorithms import statistics
from cotally.lower.relational.algorithms.grouping import Along
from cotally.lower.relational.algorithms.sums import running
from cotally.lower.relational.cells import arrays, checks, elementwise
from cotally.lower.relational.cells.columns import Column, counted
from cotally.lower.relational.cells.rows import Keyed, Labelled, RowSet, labelled
from cotally.lower.relational.tables import alignment, moving, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, as_series
from cotally.lower.relational.tables.registry import is_across, method, named, only

_QUARTILES = (0.25, 0.5, 0.75)


def numeric(table: Table, numeric_only: bool = True) -> dict[Hashable, Column]:
    return {k: x for k, x in table._columns.items() if x.kind == "number" or not numeric_only}


def with_keywords(handler: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Puts the keywords of a statistic in the place of the handler's `**keywords`."""
    ours = list(inspect.signature(handler).parameters.values())[:-1]
    theirs = list(inspect.signature(statistics.BY_NAME[name]).parameters.values())[2:]
    handler.__signature__ = inspect.Signature([*ours, *theirs])  # type: ignore[attr-defined]
    return handler


def _whole(table: Table) -> Along:
    return Along(table._rows.length, table._rows.present)


def _reduced(table: Table, results: Mapping[Hashable, Column], name: Hashable = None) -> Any:
    if isinstance(table, Series):
        return arrays.wrapped(results[table._name])
    cells = elementwise.joined(list(results.values()))
    return Series(labelled(table._with(results)._header), {name: cells})


def _across(table: Table, columns: Mapping[Hashable, Column]) -> Column:
    """The columns side by side."""
    count, cells = len(columns), elementwise.joined(list(columns.values()))
    return cells.moved(lambda x: x.reshape((count, table._rows.length)).transpose((1, 0)))


def _statistic(name: str) -> Callable[..., Any]:
    def handler(
        table: Table,
        axis: Any = 0,
        skipna: bool = True,
        numeric_only: bool = False,
        **keywords: Any,
    ) -> Any:
        given = table
        if skipna or not is_across(axis):
            table = optional.padded(table) if is_across(axis) else optional.whole(table)
        columns = numeric(table, numeric_only and isinstance(table, DataFrame))
        if isinstance(table, DataFrame) and axis is None:
            raise refuse(
                f"axis=None is not supported in DataFrame.{name}; reduce one axis at a time"
            )
        if is_across(axis) and isinstance(table, DataFrame):
            cells, groups = _across(table, columns), Along(len(columns))
            found = statistics.compute(name, groups, cells, skipna, **keywords)
            return Series(table._rows, {None: found})
        results = {
            key: statistics.compute(name, _whole(table), column, skipna, **keywords)
            for key, column in columns.items()
        }
        return optional.restored(_reduced(table, results), given)

    return with_keywords(handler, name)


for _name in ("count", "sum", "mean", "var", "std", "sem", "min", "max", "any", "all", "median"):
    method(Series, DataFrame, names=_name)(_statistic(_name))


@method(Series, DataFrame)
@optional.by_column
def quantile(table: Table, q: Any = 0.5, numeric_only: bool = False) -> Any:
    levels = list(q) if np.ndim(q) else [q]
    found = {
        name: statistics.quantiles(_whole(table), column, levels)
        for name, column in numeric(table, numeric_only).items()
    }
    if not np.ndim(q):
        return _reduced(table, {name: cells[0] for name, cells in found.items()}, q)
    columns = {name: elementwise.joined(cells) for name, cells in found.items()}
    return table._with(columns, labelled(pd.Index(levels, float)))


def described(groups: Any, column: Column, percentiles: Any) -> dict[str, Column]:
    column.numbers("describe")
    if column.is_bool:
        raise refuse("describe is not supported on secret booleans; write .value_counts()")
    levels = sorted(_QUARTILES if percentiles is None else percentiles)
    titles = pd.Series([0.0]).describe(percentiles=levels).index
    first = [statistics.compute(name, groups, column) for name in titles[:4]]
    cells = [
        *first,
        *statistics.quantiles(groups, column, levels),
        statistics.greatest(groups, column),
    ]
    return dict(zip(titles, cells, strict=True))


def measured(table: Table) -> dict[Hashable, Column]:
    """The columns that `describe` takes."""
    return {
        name: column
        for name, column in table._columns.items()
        if column.kind not in ("category", "text", "key") and not column.is_bool
    } or table._columns


@method(Series, DataFrame)
@optional.by_column
def describe(table: Table, percentiles: Any = None) -> Table:
    found = {
        name: described(_whole(table), column, percentiles)
        for name, column in measured(table).items()
    }
    columns = {name: elementwise.joined(list(cells.values())) for name, cells in found.items()}
    return table._with(columns, labelled(pd.Index(list(next(iter(found.values()))))))


def title_of(function: Any) -> str:
    return function if isinstance(function, str) else function.__name__


@method(Series, DataFrame, names="agg aggregate")
def agg(table: Table, func: Any) -> Any:
    def one(x: Table, function: Any) -> Any:
        if not isinstance(function, str):
            raise refuse('agg takes names here, as in .agg(["min", "max"]); or write .pipe(f)')
        found = named(x, function)
        return found() if callable(found) else found

    def several(x: Table, functions: Sequence[Any]) -> Any:
        return of_scalars({title_of(f): one(x, f) for f in functions}, next(iter(x._columns)))

    if not isinstance(func, list | tuple | dict):
        return one(table, func)
    if isinstance(table, DataFrame) and all(isinstance(name, bool) for name in table._cells):
        raise refuse("pandas' agg takes columns named False and True for a mask; rename them first")
    if optional.has_any(table) and not isinstance(func, dict):
        return optional.restored(agg(optional.whole(table), func), table)
    if isinstance(table, Series):
        if isinstance(func, dict):
            return of_scalars({key: one(table, f) for key, f in func.items()}, table._name)
        return several(table, func)
    plan = func if isinstance(func, dict) else dict.fromkeys(table._columns, func)
    if not any(isinstance(each, list | tuple) for each in plan.values()):
        return of_scalars({name: one(table[name], f) for name, f in plan.items()}, None)
    parts = {
        name: several(table[name], each if isinstance(each, list | tuple) else [each])
        for name, each in plan.items()
    }
    rows = labelled(pd.Index(dict.fromkeys(x for part in parts.values() for x in part.index)))
    return table._with({name: alignment.onto(x, rows)._column for name, x in parts.items()}, rows)


def of_scalars(cells: Mapping[Any, object], name: Hashable) -> Series:
    """A Series of scalars, by label."""
    column = elementwise.joined(list(map(arrays.unwrapped, cells.values())))
    if column.shape != (len(cells),):
        raise refuse("a Series holds one scalar for each label")
    return Series(labelled(pd.Index(list(cells))), {name: column})


def _pairwise(name: str) -> Callable[..., Any]:
    def handler(table: Table, other: Any = None, numeric_only: bool = False, ddof: int = 1) -> Any:
        def between(groups: Along, x: Column, y: Column) -> Column:
            if name == "corr":
                return statistics.corr(groups, x, y)
            return statistics.cov(groups, x, y, ddof)

        if isinstance(table, Series):
            y = alignment.onto(as_series(other), table._rows)._column
            return arrays.wrapped(between(_whole(table), table._column, y))
        columns = numeric(table, numeric_only)
        if any(column.value.missing is not None for column in columns.values()):
            only("DataFrame.cov with missing values", "ddof", ddof, 1)  # pandas would ignore it.
        cells, count, rows = list(columns.values()), len(columns), _whole(table)
        # Here pandas skips infinities as it does gaps, except in `cov` of a table with no gap.
        finite = {x: x.having(infinite.as_missing(x.value)) for x in cells}
        gaps = missing.either(*(x.value.missing for x in cells))
        is_full = compare.is_zero(rows.total(int_arithmetic.multiply(gaps, table._rows.bits)))

        def pair(x: Column, y: Column) -> Column:
            found, spoilt = between(rows, finite[x], finite[y]), statistics.has_infinity(rows, x, y)
            return (
                found.blanked(int_arithmetic.multiply(spoilt, is_full))
                if spoilt and name == "cov"
                else found
            )

        lower = [[pair(x, y) for y in cells[: at + 1]] for at, x in enumerate(cells)]
        grid = {
            key: elementwise.joined([lower[max(i, j)][min(i, j)] for i in range(count)])
            for j, key in enumerate(columns)
        }
        return table._with(grid, labelled(table._with(columns)._header))

    return handler


for _name in ("cov", "corr"):
    method(Series, DataFrame, names=_name)(_pairwise(_name))


def _best(column: Column, groups: Along, largest: bool, needed: Ints) -> Column:
    """The position of the first best cell along the last axis. One must count, if it is needed."""
    bits = counted(column, groups.present)
    checks.raise_unless(
        compare.flip(int_arithmetic.multiply(compare.is_zero(groups.total(bits)), needed)),
        f"whether {'idxmax' if largest else 'idxmin'} has any value to choose from",
        "idxmax and idxmin need a value that is not missing, but there is none",
    )
    contestants = Value(statistics.contestants(column, bits, largest), "int")
    return Column((reductions.argmax if largest else reductions.argmin)(contestants, -1))


def label_at(rows: RowSet, position: Column) -> Column:
    rows.require_order("which of equal rows is the best")
    rows.require_numbers()
    index, at = rows.index, position.value.ints
    if isinstance(index, Keyed) and len(index.levels) == 1:
        (level,) = index.levels.values()
        return level.moved(lambda x: moving.at(x, at))
    if isinstance(index, Labelled):
        at = at if index.positions is None else moving.at(index.positions, at)
        return moving.labels_at(index.labels, at)
    if rows.labels is None:
        raise refuse(
            "the labels of these rows are secret; write .nlargest(1) or .nsmallest(1), or by group "
            ".sort_values(name).groupby(keys).head(1)"
        )
    return position


def _label_of_best(largest: bool) -> Callable[..., Any]:
    def handler(table: Table, axis: Any = 0, numeric_only: bool = False) -> Any:
        given, across = table, is_across(axis) and isinstance(table, DataFrame)
        table = optional.padded(table) if across else optional.whole(table)
        columns = numeric(table, numeric_only)
        if across:
            best = _best(_across(table, columns), Along(len(columns)), largest, table._rows.bits)
            names = labelled(table._with(columns)._header)
            return Series(table._rows, {None: label_at(names, best)})
        exists, found = optional.existence(given, columns), {}
        for at, (name, x) in enumerate(columns.items()):
            best = _best(x, _whole(table), largest, exists.along(0, at))
            found[name] = label_at(table._rows, best)
        return optional.restored(_reduced(table, found), given)

    return handler


method(Series, DataFrame, names="idxmax")(_label_of_best(largest=True))
method(Series, DataFrame, names="idxmin")(_label_of_best(largest=False))


@method(Series, DataFrame)
@optional.by_column
def cumsum(table: Table, axis: Any = 0) -> Table:
    only("cumsum", "axis", axis, 0, None, "index")
    table._rows.require_order("cumsum")

    segments = Segments([constant(0, (table._rows.length,))], table._rows.order)

    def add_up(terms: Ints) -> Ints:
        return segments.unsorted(int_arithmetic.running_total(segments.sorted(terms), 0))

    def so_far(column: Column) -> Column:
        value = column.numbers("cumsum")
        sums = running(value, counted(column, table._rows.present), segments, add_up)
        return Column(sums).blanked(value.missing)

    return table._each(so_far)
