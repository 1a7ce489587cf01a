"""What a row takes from those before or after it, in a table or in its group."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from cotally.lower.arrays import aggregates, reductions
from cotally.lower.core import compare
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing
from cotally.lower.relational.algorithms.products import running_product
from cotally.lower.relational.algorithms.timelines import Timeline
from cotally.lower.relational.cells import arrays, elementwise, plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.tables import alignment, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method, only

_ALL = Series, DataFrame, SeriesGroupBy, DataFrameGroupBy


def whole_number(x: Any, name: str) -> int:
    if isinstance(x, bool) or not isinstance(x, int | np.integer):
        raise refuse(f"{name} must be one public whole number")
    return operator.index(x)


def _in_turn(
    x: Table | GroupBy, use: str, work: Callable[[Timeline, Column, Ints | None], Column]
) -> Table:
    """Does the work on each column, with a bit for each row that is in no group."""
    given = _table(x)
    keys, ungrouped = ({}, None) if isinstance(x, Table) else (x._keys, x._groups.ungrouped)
    given._rows.require_order(use, keys)
    timeline = Timeline(given._rows, keys.values())
    found = optional.whole(given)._each(lambda column: work(timeline, column, ungrouped))
    return optional.restored(found, given)  # type: ignore[no-any-return]


def _table(x: Table | GroupBy) -> Table:
    return x if isinstance(x, Table) else x._table


@method(*_ALL)
def shift(x: Table | GroupBy, periods: int = 1, fill_value: Any = None) -> Table:
    steps = whole_number(periods, "periods")
    if alignment.is_table(fill_value) or alignment.shape_of(fill_value):
        raise refuse("fill_value must be a single value")

    def shifted(timeline: Timeline, column: Column, ungrouped: Ints | None) -> Column:
        if not steps:
            return column
        cells, outside = timeline.shifted(column, -steps)
        outside = missing.either(outside, ungrouped)
        if plain.is_missing(fill_value):
            return cells.blanked(outside)
        return elementwise.choose(compare.flip(outside), cells, arrays.unwrapped(fill_value))

    return _in_turn(x, "shift or diff", shifted)


@method(*_ALL)
def diff(x: Table | GroupBy, periods: int = 1) -> Any:
    if any(column.is_bool for column in _table(x)._cells.values()):
        raise refuse("diff is not supported on secret booleans; write x != x.shift()")
    return np.subtract(_table(x), shift(x, periods))


@method(*_ALL)
def pct_change(x: Table | GroupBy, periods: int = 1) -> Any:
    earlier = shift(x, periods)
    if isinstance(x, GroupBy) and not periods:
        earlier = earlier._each(lambda column: column.blanked(x._groups.ungrouped))
    return np.subtract(np.divide(_table(x), earlier), 1)


@method(*_ALL)
def ffill(x: Table | GroupBy, limit: int | None = None) -> Table:
    return _filled(x, "ffill", limit)


@method(*_ALL)
def bfill(x: Table | GroupBy, limit: int | None = None) -> Table:
    return _filled(x, "bfill", limit)


def _filled(x: Table | GroupBy, name: str, limit: int | None) -> Table:
    if limit is not None and (limit := whole_number(limit, "limit")) < 1:
        raise ValueError("limit must be greater than 0")

    def filled(timeline: Timeline, column: Column, ungrouped: Ints | None) -> Column:
        return timeline.filled(column, name == "ffill", limit).blanked(ungrouped)

    return _in_turn(x, name, filled)


@method(*_ALL)
def cumprod(x: Table | GroupBy, axis: Any = 0, skipna: bool = True) -> Table:
    only("cumprod", "axis", axis, 0, None, "index")

    def running(timeline: Timeline, column: Column, ungrouped: Ints | None) -> Column:
        gaps = column.numbers("cumprod").missing
        factors = elementwise.filled(column, 1) if skipna else column
        value = reductions.counting(factors.value).moved(timeline.sorted)
        if isinstance(x, Table):  # Hidden rows are last, so no present one depends on them.
            products = aggregates.cumprod(value)
        else:
            products = running_product(value, timeline.continues)
        return Column(missing.marked(products.moved(timeline.unsorted), gaps, ungrouped))

    return _in_turn(x, "cumprod", running)
