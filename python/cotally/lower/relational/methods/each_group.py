"""`transform` with a Python function, where the groups are secret and so cannot be visited.

The function is traced once, on a stand-in for every group's Series at the same time.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells import arrays, elementwise, time_parts
from cotally.lower.relational.cells.arrays import Operand
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.methods import accessors, groupby, operators, rolling
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.tables import alignment
from cotally.lower.relational.tables.frames import RowArray, Series, Table
from cotally.lower.relational.tables.registry import method
from cotally.study.forms import Form

# What Series and groupby both have, with the leading parameters that they share.
_SUMMARIES = dict.fromkeys(("sum", "mean", "median", "min", "max", "count", "std", "var"), 0)
_SUMMARIES |= {"sem": 0, "nunique": 0, "any": 0, "all": 0, "quantile": 1}
_FOR_EACH_ROW = dict.fromkeys(("ffill", "bfill", "cumsum", "cumprod", "rank"), 0)
_FOR_EACH_ROW |= {"shift": 1, "diff": 1, "pct_change": 1}
_CELL_BY_CELL = {"abs", "astype", "between", "clip", "round"}
_CELL_BY_CELL |= {"fillna", "isna", "notna", "mask", "where"}


class EachGroup(Operand):
    """A Series of each group, or with `is_single` one value of each."""

    _pandas = pd.Series

    def __init__(self, series: Series, grouped: GroupBy, is_single: bool = False) -> None:
        self._series, self._grouped, self._is_single = series, grouped, is_single

    def _form(self) -> Form:
        return self._series._form()

    def _like(self, found: Any, is_single: bool = False) -> "EachGroup":
        cells = elementwise.as_column(alignment.cells_for(found, self._series._rows))
        return EachGroup(self._series._having(cells), self._grouped, is_single)

    def _regrouped(self) -> GroupBy:
        return replace(self._grouped, _taken=self._series, _whole=self._series)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(pd.Series, name):
            raise AttributeError(f"this Series has no attribute {name!r}")
        if self._is_single:
            raise _unsupported(f".{name} of a group's single value")
        if name == "dt":
            return self._times()
        if name not in (*_SUMMARIES, *_FOR_EACH_ROW, *_CELL_BY_CELL, "rolling"):
            raise _unsupported(f".{name}")
        return lambda *args, **kwargs: self._call(name, args, kwargs)

    def _call(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        keywords = {key: self._operand(x) for key, x in kwargs.items()}
        if name in _CELL_BY_CELL and not keywords.get("inplace"):
            return self._like(getattr(self._series, name)(*map(self._operand, args), **keywords))
        grouped: Any = self._regrouped()
        if name == "rolling":
            windows: rolling.Rolling = grouped.rolling(*args, **kwargs)
            return replace(windows, _grouped=None, _wrap=self._like)
        if len(args) > (_SUMMARIES | _FOR_EACH_ROW).get(name, -1):
            raise _unsupported(f".{name} with these arguments")
        if name == "cumsum" and self._series._column.value.infinities:
            raise _unsupported(".cumsum of numbers that may be infinite")
        found = getattr(grouped, name)(*args, **kwargs)
        if name in _FOR_EACH_ROW:
            return self._like(found)
        if found._rows is not grouped._groups.rows:
            raise _unsupported(f".{name} with these arguments")
        return self._like(found._column.moved(grouped._groups.spread), is_single=True)

    def _times(self) -> Any:
        column, rows = self._series._column, self._series._rows
        accessors.dt(self._series)  # It refuses other columns.
        return accessors.Accessor(
            self._series,
            ".dt",
            time_parts.names_for(column),
            lambda name: time_parts.member(column, name, rows.present, self._like),
        )

    def _operand(self, x: Any) -> Any:
        """Any other table or array would be matched with each group's rows by itself."""
        if isinstance(x, EachGroup) and x._grouped is self._grouped:
            return x._series
        is_tabular = isinstance(x, EachGroup | RowArray) or alignment.is_table(x)
        is_function = callable(x) and not isinstance(x, type)
        if is_tabular or is_function or alignment.shape_of(x):
            raise _unsupported("anything but single values and the function's own argument")
        return x


def _unsupported(what: str) -> Exception:
    return refuse(
        f"with secret groups, transform's function cannot use {what}; write it with the "
        "groupby's own methods, which docs/pandas.md#what-is-supported lists"
    )


def apply(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls the NumPy function of this name on arguments among which is a table or a group."""
    given = [x for x in (*args, *kwargs.values()) if isinstance(x, EachGroup)]
    if not given:
        return operators.apply(name, args, kwargs)
    if not arrays.cell_by_cell(name, args, kwargs):
        raise _unsupported(f"np.{name}")
    found = operators.apply(name, list(map(given[0]._operand, args)), kwargs)
    return given[0]._like(found, all(x._is_single for x in given))


@method(SeriesGroupBy, DataFrameGroupBy)
def transform(grouped: GroupBy, func: Callable[..., Any] | str, kwargs: Any = None) -> Table:
    if isinstance(func, str) or grouped._groups.rows.labels is not None:
        return groupby.transform(grouped, func, kwargs)
    table = grouped._table

    def transformed(name: Hashable) -> Column:
        single = groupby.one_column(grouped, name)
        given = EachGroup(Series(table._rows, {name: table._columns[name]}), single)
        found = given._like(given._operand(func(given, **(kwargs or {}))))
        return found._series._column.blanked(grouped._groups.ungrouped)

    return table._with({name: transformed(name) for name in table._columns})
