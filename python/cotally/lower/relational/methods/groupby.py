"""`groupby`, on whatever groups suit the keys."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import typing as classes

from cotally.lower.core.graph import refuse
from cotally.lower.relational.algorithms import grouping, statistics
from cotally.lower.relational.algorithms.grouping import Groups
from cotally.lower.relational.cells import arrays, checks, elementwise
from cotally.lower.relational.cells.arrays import refused
from cotally.lower.relational.cells.columns import Column, whole
from cotally.lower.relational.methods import groupers, reductions, reshaping
from cotally.lower.relational.tables import alignment
from cotally.lower.relational.tables.frames import DataFrame, Imitation, Series, Table, by_name
from cotally.lower.relational.tables.registry import method, named, only
from cotally.study.forms import Form


@dataclass(frozen=True, eq=False, repr=False)
class GroupBy(Imitation):
    _taken: Table  # The columns to aggregate, as they were.
    _whole: Table  # With the keys.
    _keys: Mapping[Hashable, Column]
    _groups: Groups
    _as_index: bool
    _tuples: bool  # Whether the keys came as a list.
    _observed: bool
    _dropna: bool
    _is_selection: bool = True  # False for all of a DataFrame's columns.

    @property
    def _table(self) -> Table:
        """Whether pandas sees a later write depends on what it has cached, so that is refused."""
        now, taken = self._current()._columns, self._taken._columns
        has_grown = not self._is_selection and now.keys() - taken.keys() - self._keys.keys()
        if has_grown or any(now.get(name) is not column for name, column in taken.items()):
            raise refuse("this table has been written to since its groupby; group it again")
        return self._taken

    def _form(self) -> Form:
        return replace(self._whole._form(), kind="groups")

    def _result(self, columns: Mapping[Any, Column], as_series: bool) -> Table:
        made = (Series if as_series else DataFrame)(self._groups.rows, columns)
        return made if self._as_index else reshaping.reset_index(made)

    def _current(self) -> Table:
        """As in pandas, columns that were set since the groupby count."""
        if self._whole._rows is not self._taken._rows:
            raise refuse("this table has lost or moved rows since its groupby; group it again")
        return self._whole

    def _shown(self) -> Table:
        """The columns of a group's rows: with the keys, unless some were selected."""
        return self._table if self._is_selection else self._current()

    def _part(self, table: Table, at: int) -> Table:
        """One group's rows."""
        return table._with(rows=table._rows.filtered(self._groups.members().along(1, at)))

    def _visit(self, function: Callable[[Table], Any]) -> list[Any]:
        """What the function gives for each group, absent ones included."""
        table, results = self._table, []
        for at in range(self._groups.members().shape[1]):
            with checks.visiting(self._groups.rows.bits.along(0, at)):
                results.append(function(self._part(table, at)))
        return results

    @property
    def _options(self) -> tuple[bool, bool, bool]:
        return self._tuples, self._observed, self._dropna

    __len__ = refused("len of a groupby is not supported on secret tables; write g.size().size")


class SeriesGroupBy(GroupBy):
    _pandas = classes.SeriesGroupBy


class DataFrameGroupBy(GroupBy):
    _pandas = classes.DataFrameGroupBy

    def __getitem__(self, key: Any) -> GroupBy:
        picked = self._current()[key]
        how = self._keys, self._groups, self._as_index, *self._options
        if isinstance(picked, Series):  # pandas copies one column, but not a list of them.
            return SeriesGroupBy(picked, picked, *how)
        return DataFrameGroupBy(picked, self._whole, *how)

    def _is_column(self, name: str) -> bool:
        return name in self._whole._cells and not hasattr(self._pandas, name)


_BOTH = SeriesGroupBy, DataFrameGroupBy
_FOR_EACH_ROW = ("shift", "diff", "pct_change", "ffill", "bfill", "cumsum", "cumprod", "rank")


@method(Series, DataFrame)
def groupby(
    table: Table,
    by: Any = None,
    level: Any = None,
    as_index: bool = True,
    sort: bool = True,
    observed: bool = True,
    dropna: bool = True,
) -> GroupBy:
    if (by is None) == (level is None):
        raise TypeError("groupby needs either by= or level=")
    given = level if by is None else by
    keys: dict[Hashable, Column] = {}
    used, timed = set(), {}
    for each in given if isinstance(given, list) else [given]:
        name, key = _key(table, each) if level is None else reshaping.level_of(table._rows, each)
        if name in keys:
            raise refuse(f"two keys of this groupby are named {name!r}; write key.rename(name)")
        keys[name] = key
        if table._columns.get(name) is key:
            used.add(name)
        if isinstance(each, pd.Grouper):
            timed[name] = each
    complete = () if observed else grouping.listed(keys)
    if timed:
        table, keys, groups = groupers.grouped(table, keys, timed, dropna and not complete)
    else:
        groups = grouping.groups_of(table._rows, keys, complete, dropna)
    if not sort:
        if all(key.kind != "key" for key in keys.values()):
            raise refuse("sort=False is supported in groupby on secret tables only with a Key")
        if not table._rows.order:
            groups.rows = replace(groups.rows, unordered=table._rows.unordered)
    how = keys, groups, as_index, isinstance(given, list), observed, dropna
    if isinstance(table, Series):
        return SeriesGroupBy(table._with(), table, *how)
    rest = table._with({name: x for name, x in table._columns.items() if name not in used})
    return DataFrameGroupBy(rest, table, *how, False)


def _key(table: Table, by: Any) -> tuple[Hashable, Column]:
    if isinstance(by, pd.Grouper):
        return groupers.times_of(table, by)
    if callable(by) or isinstance(by, Mapping):
        raise refuse("groupby takes names of columns, Series and arrays; write series.map(...)")
    if isinstance(by, str | int | tuple):
        if isinstance(table, DataFrame) and by in table._columns:
            return by, table._columns[by]
        if by in reshaping.level_names(table._rows):
            return reshaping.level_of(table._rows, by)
        return by, table._column_named(by)
    cells = elementwise.as_column(alignment.cells_for(by, table._rows))
    return by.name if alignment.is_table(by) else None, cells


def _statistic(name: str) -> Callable[..., Table]:
    def handler(
        grouped: GroupBy, numeric_only: bool = False, skipna: bool = True, **keywords: Any
    ) -> Table:
        results = {
            key: statistics.compute(name, grouped._groups, column, skipna, **keywords)
            for key, column in reductions.numeric(grouped._table, numeric_only).items()
        }
        return grouped._result(results, isinstance(grouped, SeriesGroupBy))

    return reductions.with_keywords(handler, name)


for _name in statistics.BY_NAME.keys() - {"size", "quantile"}:
    method(*_BOTH, names=_name)(_statistic(_name))


@method(*_BOTH)
def size(grouped: GroupBy) -> Table:
    counts = whole(grouped._groups.total(grouped._taken._rows.bits))
    name = grouped._table.name if isinstance(grouped, SeriesGroupBy) else None
    return grouped._result({name if grouped._as_index else "size": counts}, as_series=True)


@method(*_BOTH, names="agg aggregate")
def agg(grouped: GroupBy, func: Any = None, kwargs: Any = None) -> Any:
    table, is_series = grouped._taken, isinstance(grouped, SeriesGroupBy)
    if isinstance(func, str):
        return named(grouped, func)(**(kwargs or {}))
    if func is not None and kwargs:
        raise refuse(f"{next(iter(kwargs))}= is not supported in agg on secret tables")
    jobs: list[tuple[Hashable, Hashable, Any]]  # The result's name, the column's, and a function.
    if func is None and is_series:
        jobs = [(title, table.name, each) for title, each in kwargs.items()]
    elif func is None:
        jobs = [(title, *_named_aggregation(each)) for title, each in kwargs.items()]
    elif is_series and isinstance(func, list | tuple):
        jobs = [(title, table.name, each) for title, each in _titled(func)]
    else:
        plan = func if isinstance(func, Mapping) else dict.fromkeys(grouped._table._columns, func)
        if any(isinstance(each, list | tuple) for each in plan.values()):
            jobs = [((k, title), k, f) for k, each in plan.items() for title, f in _titled(each)]
        else:
            jobs = [(name, name, each) for name, each in plan.items()]
    results = by_name((title, _aggregated(grouped, name, each)) for title, name, each in jobs)
    return grouped._result(results, is_series and callable(func))


def _named_aggregation(given: Any) -> tuple[Hashable, Any]:
    if getattr(given, "args", None) or getattr(given, "kwargs", None):
        raise refuse("arguments in pd.NamedAgg are not supported on secret tables; write a lambda")
    return (given.column, given.aggfunc) if isinstance(given, pd.NamedAgg) else tuple(given)


def _titled(functions: Any) -> list[tuple[Hashable, Any]]:
    functions = functions if isinstance(functions, list | tuple) else [functions]
    titled = [f if isinstance(f, tuple) else (reductions.title_of(f), f) for f in functions]
    lambdas = iter(range(len(titled)))
    return [
        (f"<lambda_{next(lambdas)}>" if title == "<lambda>" and len(titled) > 1 else title, f)
        for title, f in titled
    ]


def one_column(grouped: GroupBy, name: Hashable) -> GroupBy:
    table = grouped._table if grouped._is_selection else grouped._current()
    series = Series(table._rows, {name: table._column_named(name)})
    return SeriesGroupBy(series, series, grouped._keys, grouped._groups, True, *grouped._options)


def _aggregated(grouped: GroupBy, name: Hashable, function: Any) -> Column:
    single = one_column(grouped, name)
    if isinstance(function, str):
        result = named(single, function)()
        if not isinstance(result, Series) or result._rows is not grouped._groups.rows:
            raise refuse(f"{function!r} does not give one value for each group")
        return result._column
    return _scalars(single._visit(function))


def _scalars(results: list[Any]) -> Column:
    if any(isinstance(x, Table) or np.ndim(x) for x in results):
        raise refuse("the function must give one value for each group")
    return elementwise.joined(list(map(arrays.unwrapped, results)))


@method(*_BOTH)
def transform(grouped: GroupBy, func: Any, kwargs: Any = None) -> Table:
    if isinstance(func, str) and func in _FOR_EACH_ROW:
        return named(grouped, func)(**(kwargs or {}))  # type: ignore[no-any-return]
    table, groups = grouped._taken, grouped._groups

    def transformed(name: Hashable) -> Column:
        single = one_column(grouped, name)
        if isinstance(func, str):
            column = (
                _aggregated(single, name, func) if not kwargs else agg(single, func, kwargs)._column
            )
            return column.moved(groups.spread).blanked(groups.ungrouped)
        result = elementwise.as_column(None)
        parts = single._visit(lambda x: alignment.cells_for(func(x, **(kwargs or {})), x._rows))
        for at, cells in enumerate(parts):
            result = elementwise.choose(groups.members().along(1, at), cells, result)
        return result

    if isinstance(func, str) and func == "size" and isinstance(table, DataFrame):
        return Series(table._rows, {None: transformed(next(iter(grouped._shown()._columns)))})
    return table._with({name: transformed(name) for name in grouped._table._columns})


@method(*_BOTH)
def apply(grouped: GroupBy, func: Any, include_groups: bool = False) -> Table:
    only("apply", "include_groups", include_groups, False)
    results = grouped._visit(func)
    if isinstance(grouped, SeriesGroupBy):
        return grouped._result({grouped._table.name: _scalars(results)}, as_series=True)
    if not any(map(alignment.is_table, results)):
        return replace(grouped, _as_index=True)._result({None: _scalars(results)}, as_series=True)
    if not all(isinstance(x, Series) and not x._rows.sources for x in results):
        raise refuse("apply must give a value, or a pd.Series({name: value}), for each group")
    rows = [x.to_dict() for x in results]
    return grouped._result({key: _scalars([row[key] for row in rows]) for key in rows[0]}, False)


@method(*_BOTH)
def get_group(grouped: GroupBy, name: Any) -> Table:
    at = _labels(grouped).index(name)
    checks.raise_unless(
        grouped._groups.rows.bits.along(0, at),
        f"whether {name!r} has no rows",
        f"there is no group {name!r}, as no row has that label; filter with a mask instead",
    )
    return grouped._part(grouped._shown(), at)


@method(*_BOTH, names="__iter__")
def iterate(grouped: GroupBy) -> Iterator[tuple[Any, Table]]:
    labels = _labels(grouped)
    grouped._groups.rows.require_all("a loop over groups", "use .agg")
    return iter([(x, grouped._part(grouped._shown(), at)) for at, x in enumerate(labels)])


def _labels(grouped: GroupBy) -> list[Any]:
    labels = grouped._groups.rows.labels
    if labels is None:
        raise refuse("which groups there are is secret; group by categories, or use .agg")
    return [(x,) if grouped._tuples and labels.nlevels == 1 else x for x in labels]
