"""`pd.Grouper`: groups of times, by the day, week or month that they fall in."""

import bisect
import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, backwards, public
from cotally.lower.numbers.values import Value
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.cells import clocks, plain, zones
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Unordered
from cotally.lower.relational.methods import reshaping
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import Table
from cotally.lower.relational.tables.registry import only
from cotally.types.instants import DAY, NANOSECONDS

_BY_START = (pd.offsets.Day, pd.offsets.MonthBegin, pd.offsets.QuarterBegin, pd.offsets.YearBegin)
_BY_END = (pd.offsets.Week, pd.offsets.MonthEnd, pd.offsets.QuarterEnd, pd.offsets.YearEnd)
_MOST_BINS = 2**16
_MOST_LISTED = 4096  # Beside other keys, more groups than this are found by sorting.
_BY_TIME = Unordered(
    "pandas first sorts them by their times here; write .sort_values(times) before grouping",
    can_be_returned=False,
)


class _Bins(NamedTuple):
    labels: pd.DatetimeIndex  # Of every bin in the declared range.
    places: Value

    def as_category(self) -> Column:
        return Column(self.places, "category", tuple(self.labels), is_text=True)

    def as_times(self) -> Column:
        found = plain.column_of(self.labels).moved(lambda x: moving.at(x, self.places.ints))
        return found.blanked(self.places.missing)


def times_of(table: Table, grouper: Any) -> tuple[Hashable, Column]:
    if grouper.freq is None:
        raise refuse("pd.Grouper needs freq= here; for any other key, write the column's name")
    if grouper.key is not None:
        return grouper.key, table._column_named(grouper.key)
    if grouper.level is None and len(reshaping.level_names(table._rows)) != 1:
        raise refuse("these rows are not labelled by times; name a column, with key= or on=")
    return reshaping.level_of(table._rows, grouper.level or 0)


def grouped(
    table: Table, keys: grouping.Keys, groupers: Mapping[Hashable, Any], is_plain: bool
) -> tuple[Table, dict[Hashable, Column], grouping.Groups]:
    """The table, keys and groups of a `groupby` in which some keys have a `pd.Grouper`.

    `is_plain` says that neither groups without rows nor those of missing keys are asked for.
    """
    if not is_plain:
        raise refuse("beside a pd.Grouper, groupby needs observed=True and dropna=True")
    rows, bins = table._rows, {name: _bins(keys[name], x) for name, x in groupers.items()}
    listed = {**keys, **{name: x.as_category() for name, x in bins.items()}}
    if len(keys) > 1:
        labelled = [grouping.as_category(key) for key in listed.values()]
        if math.prod(len(x.labels) if x else math.inf for x in labelled) > _MOST_LISTED:
            listed |= {name: x.as_times() for name, x in bins.items()}
        return table, listed, grouping.groups_of(rows, listed)
    # Alone, it has every bin from the first that has rows to the last.
    ((name, column),) = keys.items()
    groups = grouping.OneHot(rows, listed, dropna=True)
    counts = groups.total(rows.bits)
    between = int_arithmetic.multiply(_so_far(counts), backwards(_so_far(backwards(counts))))
    groups.keep(bins[name].labels.rename(name), between)
    if rows.unordered or not rows.rises_in(column):
        table = table._with(rows=replace(rows, unordered=_BY_TIME))
    return table, listed, groups


def _so_far(counts: Ints) -> Ints:
    if counts.is_public:
        return public(counts.values().cumsum() > 0)
    return compare.flip(compare.is_zero(int_arithmetic.running_total(counts, 0)))


def _bins(column: Column, grouper: Any) -> _Bins:
    if column.kind != "date" or column.is_object:
        raise refuse(f"pd.Grouper and resample need a Date or times, not these {column.noun}")
    only("pd.Grouper or resample", "origin", grouper.origin, "start_day")
    only("pd.Grouper or resample", "offset", grouper.offset, None)
    only("pd.Grouper", "dropna", grouper.dropna, True)
    freq, clock = grouper.freq, clocks.clock_of(column)
    if not isinstance(freq, pd.offsets.Week):
        usual = "right" if isinstance(freq, _BY_END) else "left"
        only("pd.Grouper or resample", "closed", grouper.closed, usual)
    if not clock.is_known:  # The labels are public, and so must their zone be.
        clocks.met([clock, clocks.NAIVE])
    times = zones.Times(column.value.ints, clocks.tick_of(column))
    low, high = (x * times.tick for x in (times.ticks.interval.low, times.ticks.interval.high))
    anchors, edges = _edges(low, high, freq, grouper.closed == "right", clock.zone)
    starts = _nanoseconds(edges)
    first, last = (bisect.bisect_right(starts, x) - 1 for x in (low, high))
    places = zones.reached(times, starts[first + 1 : last + 1])
    labels = anchors[int(grouper.label == "right") :][first : last + 1]
    unit: Any = "ns" if clocks.resolution_of(column) == 1 else "us"
    return _Bins(labels.as_unit(unit), Value(places, "int", 1, column.value.missing))


def _edges(
    low: int, high: int, freq: Any, is_by_end: bool, zone: Any
) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The times that name the bins' edges, and the edges themselves, from before `low` on."""
    is_tick = isinstance(freq, pd.offsets.Tick)
    is_whole = type(freq) in (*_BY_START, *_BY_END) and freq.n == 1
    if not (is_whole or (is_tick and freq.n > 0 and DAY % freq.nanos == 0)):
        raise refuse(
            f"{freq.freqstr!r} is not supported here: the bins must be single days, weeks, months, "
            "quarters or years, or divide a day, so that they do not depend on the first row"
        )
    first, last = (pd.Timestamp(np.datetime64(x // DAY, "D")) for x in (low - DAY, high + 2 * DAY))
    step = freq.nanos if is_tick else (first + 2 * freq - (first + freq)).days * DAY
    if (high - low + 3 * DAY) // step > _MOST_BINS:
        raise refuse(f"there may be at most {_MOST_BINS:,} bins; declare a shorter range of times")

    def local(wall: pd.DatetimeIndex) -> pd.DatetimeIndex:
        earlier = np.ones(len(wall), bool)
        return wall.tz_localize(zone, earlier, "shift_forward") if zone else wall

    if not is_tick:
        anchors = pd.date_range(first - 2 * freq, last + 2 * freq, freq=freq)
        return local(anchors), local(anchors + pd.Timedelta(days=int(is_by_end)))
    if any(x % step for x in _nanoseconds(local(pd.date_range(first, last)))):
        raise refuse(f"in {zone}, bins of {freq.freqstr!r} would depend on the first row; use UTC")
    anchors = pd.date_range(first, last + freq, freq=freq)
    anchors = anchors.tz_localize("UTC").tz_convert(zone) if zone else anchors
    return anchors, anchors


def _nanoseconds(times: pd.DatetimeIndex) -> list[int]:
    return [x * NANOSECONDS[times.unit] for x in times.array.view(np.int64).tolist()]
