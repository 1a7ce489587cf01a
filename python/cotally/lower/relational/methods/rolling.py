"""`rolling`, over a number of rows or a span of time, in a table or in each group."""

import datetime
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from pandas.api import typing as classes

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite
from cotally.lower.numbers.values import Value, promote
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.algorithms import statistics
from cotally.lower.relational.algorithms.sliding import ByRows, BySpan, Windows
from cotally.lower.relational.algorithms.timelines import Timeline, in_time_order
from cotally.lower.relational.cells import clocks, hashes
from cotally.lower.relational.cells.columns import Column, counted
from cotally.lower.relational.cells.rows import Index, Keyed, Nesting, Numbered
from cotally.lower.relational.methods import reshaping, sorting
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.methods.shifting import whole_number
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import DataFrame, Imitation, Series, Table, by_name
from cotally.lower.relational.tables.registry import method, only
from cotally.study.forms import Form
from cotally.types.instants import DAY


@dataclass(frozen=True, eq=False, repr=False)
class Rolling(Imitation):
    _pandas = classes.Rolling

    _table: Table
    _grouped: GroupBy | None
    _on: tuple[Hashable, Column] | None
    _timeline: Timeline
    _windows: Windows
    _fewest: int
    _source: Table | None  # Where pandas would see a later write, which is refused.
    _is_selection: bool = False
    _wrap: Callable[[Table], Any] = lambda result: result

    @property
    def _is_labelled_by_time(self) -> bool:
        """By group, pandas makes `on` the index if columns are picked after `rolling`."""
        return bool(self._on) and self._is_selection and self._grouped is not None

    def _form(self) -> Form:
        return replace(self._table._form(), kind="windows")

    def __getitem__(self, key: Any) -> "Rolling":
        table = self._table[key]
        if not isinstance(table, Table) or table._rows is not self._table._rows:
            raise refuse("only columns can be picked from a rolling window")
        if not self._on:
            return replace(self, _table=table, _is_selection=True)
        name, times = self._on
        if isinstance(table, DataFrame):
            others = {k: x for k, x in table._columns.items() if k != name}
            is_grouped = self._grouped is not None
            table = table._with(others if is_grouped else table._columns | {name: times})
        return replace(self, _table=table, _is_selection=True)

    def _is_column(self, name: str) -> bool:
        return self._table._is_column(name) and not hasattr(self._pandas, name)


@method(Series, DataFrame, SeriesGroupBy, DataFrameGroupBy)
def rolling(
    x: Table | GroupBy,
    window: Any,
    min_periods: int | None = None,
    center: bool = False,
    on: Hashable = None,
    closed: str | None = None,
) -> Rolling:
    only("rolling", "closed", closed, None, "right", "left", "both", "neither")
    grouped = x if isinstance(x, GroupBy) else None
    table, keys = (x._with(), {}) if isinstance(x, Table) else (x._table, x._keys)
    if grouped is not None:
        only("groupby before rolling", "as_index", grouped._as_index, True)
        if not grouped._dropna and any(key.value.missing for key in keys.values()):
            raise refuse(
                "with dropna=False, pandas' rolling keeps or drops a missing key depending on its "
                "type; call .fillna on the keys first"
            )
        if isinstance(table, DataFrame):
            table = table._with({k: x for k, x in table._columns.items() if k not in keys})
    rows = table._rows
    rows.require_order("rolling", keys)
    times = None if on is None else (on, table._column_named(on))
    source = x if isinstance(x, Table) else x._whole if isinstance(table, Series) else None
    timeline = Timeline(rows, keys.values())
    present = timeline.sorted(rows.bits)
    has_start, has_end = closed in ("left", "both"), closed in (None, "right", "both")
    fewest = None if min_periods is None else whole_number(min_periods, "min_periods")
    if fewest is not None and fewest < 0:
        raise ValueError("min_periods must be >= 0")
    if not isinstance(window, str | datetime.timedelta | pd.offsets.BaseOffset):
        count = whole_number(window, "a window that is no span of time")
        if not 0 < count >= (fewest or 0):
            raise ValueError("the window must have at least one row, and at least min_periods")
        last = (count - 1) // 2 if center else 0
        by_rows = ByRows(timeline, present, last + 1 - count - has_start, last - (not has_end))
        fewest = count if fewest is None else fewest
        return Rolling(table, grouped, times, timeline, by_rows, fewest, source)

    only("rolling over a span of time", "center", center, False)
    column, span = times[1] if times else _index_of(table), _length(window)
    if column.kind not in clocks.KINDS or column.is_object:
        raise refuse("a span of time needs on= with a column of dates or times, or such an index")
    if span % clocks.resolution_of(column):
        raise refuse(f"the window {window!r} is finer than these times")
    tick = math.gcd(span, clocks.tick_of(column))
    if grouped is not None:
        rows = rows.filtered(compare.flip(grouped._groups.ungrouped))
    ticks = in_time_order(timeline, rows, column, keys.values(), "the times of rolling")
    ticks = int_arithmetic.multiply(ticks, clocks.tick_of(column) // tick)
    by_span = BySpan(timeline, present, ticks, span // tick, has_start, has_end)
    return Rolling(
        table, grouped, times, timeline, by_span, 1 if fewest is None else fewest, source
    )


def _index_of(table: Table) -> Column:
    if len(reshaping.level_names(table._rows)) != 1:
        raise refuse("a span of time needs on= with a column of dates or times, or such an index")
    return reshaping.level_of(table._rows, 0)[1]


def _length(window: Any) -> int:
    """In nanoseconds. Here a day is always 24 hours."""
    offset = pd.tseries.frequencies.to_offset(window)
    if not isinstance(offset, pd.offsets.Tick | pd.offsets.Day) or offset.n <= 0:
        raise ValueError(f"a window must be a fixed and positive span of time, not {window!r}")
    return offset.n * DAY if isinstance(offset, pd.offsets.Day) else offset.nanos


def _rolled(rolled: Rolling, name: str, **keywords: Any) -> Any:
    windows, timeline, source = rolled._windows, rolled._timeline, rolled._source
    if source is not None:
        now, taken = source._columns, rolled._table._columns
        has_grown = not rolled._is_selection and now.keys() - taken.keys()
        if has_grown or any(now.get(key) is not column for key, column in taken.items()):
            raise refuse("this table has been written to since its rolling; call that again")

    def found(column: Column) -> Column:
        if name == "count":
            column = Column(Value(compare.flip(column.value.gaps), "int"))
        # pandas' windows skip infinities as they do missing cells.
        value = infinite.as_missing(promote(column.numbers(f"a rolling {name}"), "real"))
        cells = Column(value.moved(timeline.sorted))
        bits = counted(cells, windows.present)
        fewest = rolled._fewest if name in ("sum", "count") else max(rolled._fewest, 1)
        too_few = compare.less(windows.total(bits), constant(fewest))
        if name in ("min", "max"):
            best = windows.best(statistics.contestants(cells, bits, name == "max"), name == "max")
            return cells.unmasked().moved(best).blanked(too_few)
        statistic = "sum" if name == "count" else name
        return statistics.compute(statistic, windows, cells, **keywords).blanked(too_few)

    table, on = rolled._table, rolled._on
    is_kept = on and isinstance(table, DataFrame) and not rolled._is_labelled_by_time
    kept = on[0] if on and is_kept else ...
    results = {key: found(x) for key, x in table._columns.items() if key != kept}
    if rolled._grouped is not None:
        return _by_group(rolled, rolled._grouped, results)
    back = {key: x.moved(timeline.unsorted) for key, x in results.items()}
    return rolled._wrap(table._with(table._columns | back))


def _by_group(rolled: Rolling, grouped: GroupBy, results: Mapping[Hashable, Column]) -> Table:
    """pandas lists the rows group by group, and puts each one's group before its label."""
    table, timeline, keys = rolled._table, rolled._timeline, grouped._keys
    is_by_key = any(key.kind == "key" for key in keys.values())
    # Rows are never left in the order of a hash.
    segments = Segments([constant(0, (timeline.length,))], table._rows.order)
    segments = segments if is_by_key else timeline

    def placed(x: Ints) -> Ints:
        return segments.sorted(timeline.unsorted(x)) if is_by_key else x

    table = moving.along(table, segments)
    outer = {name: hashes.carried(key, segments.sorted) for name, key in keys.items()}
    rows = table._rows.filtered(compare.flip(segments.sorted(grouped._groups.ungrouped)))
    rows = replace(rows, unordered=None, of_groups=False)
    if is_by_key:
        rows = sorting.within_keys(rows, outer.values())
    levels = [reshaping.level_of(rows, at) for at in range(len(reshaping.level_names(rows)))]
    if rolled._on and rolled._is_labelled_by_time:
        levels = [(rolled._on[0], hashes.carried(rolled._on[1], segments.sorted))]
    index: Index = Numbered(rows.sources, unique=False, rising=False)
    if levels:
        index = Keyed(by_name([*outer.items(), *levels]))
    nesting = None if rolled._is_labelled_by_time else Nesting(index, tuple(keys), rows.index)
    cells = table._columns | {name: x.moved(placed) for name, x in results.items()}
    return table._with(cells, replace(rows, index=index, nesting=nesting))


def _plain(name: str) -> Callable[[Rolling], Any]:
    return lambda rolled: _rolled(rolled, name)


def _with_ddof(name: str) -> Callable[..., Any]:
    def handler(rolled: Rolling, ddof: int = 1) -> Any:
        return _rolled(rolled, name, ddof=ddof)

    return handler


for _name in ("count", "sum", "mean", "min", "max", "median"):
    method(Rolling, names=_name)(_plain(_name))
for _name in ("var", "std"):
    method(Rolling, names=_name)(_with_ddof(_name))


@method(Rolling)
def quantile(rolled: Rolling, q: float) -> Any:
    return _rolled(rolled, "quantile", q=q)
