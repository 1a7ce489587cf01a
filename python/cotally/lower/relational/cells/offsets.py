"""pandas' offsets that follow the calendar, such as `DateOffset(months=1)` and `MonthEnd()`."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from cotally.lower.core import compare, division, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import clocks, dates, zones
from cotally.lower.relational.cells.columns import Column, counted
from cotally.text import listed
from cotally.types.instants import DAY, NANOSECONDS

# These move a day by what depends on that day alone, and keep the time of day.
_BY_DAY = (
    *("Week", "BusinessDay", "SemiMonthBegin", "SemiMonthEnd"),
    *(f"{a}{b}" for a in ("Month", "Quarter", "Year") for b in ("Begin", "End")),
    *(f"{a}{b}" for a in ("BusinessMonth", "BQuarter", "BYear") for b in ("Begin", "End")),
)
_FIXED = {"weeks": 7 * DAY, "days": DAY, "hours": NANOSECONDS["h"]}
_FIXED |= {"minutes": NANOSECONDS["min"], "seconds": NANOSECONDS["s"]}
_MONTHS = {"years": 12, "months": 1}
_SETTING = ("year", "month", "day", "weekday")
_MOST_DAYS = 2**17


def in_call(name: str, args: Sequence[Any]) -> tuple[Any, Any] | None:
    """If the NumPy function adds such an offset or takes it away: to what, and the one to add."""
    pandas = sys.modules.get("pandas")

    def is_offset(x: object) -> bool:
        kinds: Any = pandas and pandas.offsets
        return bool(kinds) and isinstance(x, kinds.BaseOffset) and not isinstance(x, kinds.Tick)

    match name, args:
        case "add", [x, offset] if is_offset(offset):
            return x, offset
        case "add", [offset, x] if is_offset(offset):
            return x, offset
        case "subtract", [x, offset] if is_offset(offset):
            return x, -offset
    return None


def added(column: Column, offset: Any, present: Ints | None) -> Column:
    """On the clocks of the column's zone. Where pandas finds no single such time, the run stops."""
    if column.kind != "date" or column.is_object:
        raise refuse(f"{offset} can be added only to a Date or to times, not these {column.noun}")
    kind, clock = type(offset).__name__, clocks.clock_of(column)
    parts = {"Day": {"days": 1}, "DateOffset": offset.kwds or {"days": 1}}.get(kind, {})
    is_known = parts.keys() <= {*_FIXED, *_MONTHS, *_SETTING} and (parts or kind in _BY_DAY)
    if not is_known or not all(isinstance(x, int | np.integer) for x in parts.values()):
        raise refuse(
            f"{offset} is not supported on secret times. pd.DateOffset takes whole numbers for "
            f"{listed([*_MONTHS, *_FIXED, *_SETTING])}; the other offsets are {listed(_BY_DAY)}"
        )
    fixed = offset.n * sum(int(parts.get(name, 0)) * length for name, length in _FIXED.items())
    is_simple = parts and parts.keys().isdisjoint(_SETTING)
    if (clock.zone or not is_simple) and parts.keys() & {"hours", "minutes", "seconds"}:
        raise refuse(f"add the time of day in {offset} by itself, as a pd.Timedelta")

    ticks, tick = zones.on_the_wall(column).refined(DAY, fixed)
    days = division.floor_divide(ticks, constant(DAY // tick))
    if is_simple:
        months = offset.n * sum(int(parts.get(name, 0)) * n for name, n in _MONTHS.items())
        steps = _by_months(days, months)
        ticks = int_arithmetic.add(ticks, fixed // tick)
    else:
        steps = _by_table(days, offset)
    times = zones.Times(
        int_arithmetic.add(ticks, int_arithmetic.multiply(steps, DAY // tick)), tick
    )
    gaps = column.value.gaps
    if clock.zone:
        times, lost = zones.in_utc(times, clock.zone, counted(column, present), "raise", "raise")
        gaps = missing.either(gaps, lost)
    return column.having(clocks.days_of(*times, gaps))


def _by_months(days: Ints, count: int) -> Ints:
    """The days to the same day so many months on, or to that month's last if it has fewer."""
    if not count or not days.size:
        return constant(0, days.shape)
    if abs(count) > _MOST_DAYS:
        raise refuse(f"an offset may have at most {_MOST_DAYS:,} months")
    months = dates.months(days)
    every = np.arange(months.interval.low, months.interval.high + 1)
    own, start, end = (
        (every + x).astype("M8[M]").astype("M8[D]").astype(np.int64) for x in (0, count, count + 1)
    )
    table = public(np.column_stack([start - own, end - start]))
    found = lookups.lookup(table, int_arithmetic.subtract(months, months.interval.low))
    steps, length = (found.along(len(days.shape), at) for at in range(2))
    excess = int_arithmetic.subtract(dates.part(days, "day"), length)
    excess = int_arithmetic.multiply(excess, compare.less(constant(0), excess))
    return int_arithmetic.subtract(steps, excess.narrow(Interval(0, 3)))


def _by_table(days: Ints, offset: Any) -> Ints:
    """The days that pandas itself adds to each day in range."""
    import pandas as pd

    low, high = days.interval.low, days.interval.high
    if high - low >= _MOST_DAYS:
        raise refuse(
            f"{offset} needs a range of at most {_MOST_DAYS:,} days; declare a shorter one"
        )
    every = pd.DatetimeIndex(np.arange(low, high + 1).astype("M8[D]"))
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        steps = (every + offset - every).days.to_numpy()
    return lookups.lookup(public(steps), int_arithmetic.subtract(days, low))
