"""What `.dt` gives. Scalars have the same members."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from cotally.lower.arrays import rounding
from cotally.lower.core import compare, division, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import clocks, dates, periods, zones
from cotally.lower.relational.cells.clocks import NAIVE, TimeColumn
from cotally.lower.relational.cells.columns import Column, Nullable, counted, flags
from cotally.lower.relational.cells.times import require_dtypes
from cotally.lower.relational.cells.zones import Times
from cotally.types.instants import DAY, NANOSECONDS, portable

# Each counts units within a larger one.
_OF_THE_DAY = {
    "hour": (NANOSECONDS["h"], DAY),
    "minute": (NANOSECONDS["min"], NANOSECONDS["h"]),
    "second": (NANOSECONDS["s"], NANOSECONDS["min"]),
    "microsecond": (NANOSECONDS["us"], NANOSECONDS["s"]),
    "nanosecond": (1, NANOSECONDS["us"]),
    "seconds": (NANOSECONDS["s"], DAY),
    "microseconds": (NANOSECONDS["us"], NANOSECONDS["s"]),
    "nanoseconds": (1, NANOSECONDS["us"]),
}
_ROUNDINGS: dict[str, Callable[[Value], Value]] = {
    "floor": rounding.floor,
    "ceil": rounding.ceil,
    "round": rounding.around,
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
)

ATTRIBUTES = {
    "date": (
        *dates.PARTS,
        *("hour", "minute", "second", "microsecond", "nanosecond", "date", "tz"),
    ),
    "days": ("days", "seconds", "microseconds", "nanoseconds"),
    "period": periods.ATTRIBUTES,
}
METHODS = {
    "date": (
        *(*_ROUNDINGS, "normalize", "tz_convert", "tz_localize", "day_name", "month_name"),
        *("to_period", "isocalendar"),
    ),
    "period": periods.METHODS,
    "days": (*_ROUNDINGS, "total_seconds"),
}


def names_for(column: Column) -> tuple[str, ...]:
    return (*ATTRIBUTES.get(column.kind, ()), *METHODS.get(column.kind, ()))


def member(column: Column, name: str, present: Ints | None, wrap: Callable[[Column], Any]) -> Any:
    """An attribute or a method, whose result `wrap` hands to the program."""
    if isinstance(column, periods.PeriodColumn):
        return periods.member(column, name, wrap)
    if name == "isocalendar":
        raise refuse("isocalendar needs a column of dates or times; take .dt.isocalendar() first")
    if name == "tz":
        require_dtypes([column])
        return clocks.clock_of(column).zone
    if name in ATTRIBUTES[column.kind]:
        return wrap(_attribute(column, name))
    method = getattr(_Methods(column, counted(column, present)), name)
    return lambda *args, **kwargs: wrap(method(*args, **kwargs))


def iso_calendar(column: Column) -> dict[str, Column]:
    parts = dates.iso(_count(zones.on_the_wall(column), DAY))
    return {name: Nullable(Value(x, "int", 1, column.value.missing)) for name, x in parts.items()}


def _attribute(column: Column, name: str) -> Column:
    wall, gaps = zones.on_the_wall(column), column.value.missing
    if name in _OF_THE_DAY:
        unit, larger = _OF_THE_DAY[name]
        return Column(Value(_count(_within(_within(wall, DAY), larger), unit), "int", 1, gaps))
    days = _count(wall, DAY)
    if name == "date":
        return TimeColumn(Value(days, "int", 1, gaps), "date", is_object=True)
    found = days if name == "days" else dates.part(days, name)
    if name.startswith("is_"):
        return flags(int_arithmetic.multiply(found, compare.flip(column.value.gaps)))
    return Column(Value(found, "int", 1, gaps))


def _count(times: Times, unit: int) -> Ints:
    """How many whole units."""
    ticks, tick = times.refined(unit)
    return division.floor_divide(ticks, constant(unit // tick))


def _within(times: Times, unit: int) -> Times:
    """What is left over."""
    ticks, tick = times.refined(unit)
    return Times(division.remainder(ticks, constant(unit // tick)), tick)


def rounded(times: Times, how: str, step: int) -> Times:
    if times.tick % step == 0:
        return times
    share = Fraction(times.tick, step)
    steps = Value(int_arithmetic.multiply(times.ticks, share.numerator), "real", share.denominator)
    return Times(_ROUNDINGS[how](steps).ints, step)


class _Methods:
    """With pandas' names and parameters."""

    def __init__(self, column: Column, counted: Ints) -> None:
        self._column, self._counted, self._clock = column, counted, clocks.clock_of(column)

    def total_seconds(self) -> Column:
        value, seconds = self._column.value, Fraction(clocks.tick_of(self._column), 10**9)
        ints = int_arithmetic.multiply(value.ints, seconds.numerator)
        return Column(Value(ints, "real", seconds.denominator, value.missing))

    def floor(
        self, freq: Any, ambiguous: object = "raise", nonexistent: object = "raise"
    ) -> Column:
        return self._rounded("floor", freq, ambiguous, nonexistent)

    def ceil(self, freq: Any, ambiguous: object = "raise", nonexistent: object = "raise") -> Column:
        return self._rounded("ceil", freq, ambiguous, nonexistent)

    def round(
        self, freq: Any, ambiguous: object = "raise", nonexistent: object = "raise"
    ) -> Column:
        return self._rounded("round", freq, ambiguous, nonexistent)

    def normalize(self) -> Column:
        return self.floor("D")

    def tz_convert(self, tz: Any) -> Column:
        if self._clock is NAIVE:
            raise refuse("times without a zone cannot be converted; write .dt.tz_localize(zone)")
        clock = clocks.zoned(_zone(tz or "UTC"))
        clocks.met([self._clock, clock])
        return clocks.put_on(NAIVE if tz is None else clock, self._column, self._column.value)

    def tz_localize(
        self, tz: Any, ambiguous: object = "raise", nonexistent: object = "raise"
    ) -> Column:
        wall = zones.on_the_wall(self._column)
        if tz is None:
            return self._from_wall(wall, NAIVE, ambiguous, nonexistent)
        if self._clock.zone:
            raise refuse("these times have a zone already; write .dt.tz_convert(zone)")
        clocks.met([self._clock, NAIVE])
        return self._from_wall(wall, clocks.zoned(_zone(tz)), ambiguous, nonexistent)

    def to_period(self, freq: Any) -> Column:
        return periods.of_times(self._column, freq)

    def day_name(self) -> Column:
        return self._named("dayofweek", _WEEKDAYS, 0)

    def month_name(self) -> Column:
        return self._named("month", _MONTHS, 1)

    def _named(self, part: str, names: tuple[str, ...], first: int) -> Column:
        number, labels = _attribute(self._column, part).value, tuple(sorted(names))
        places = public(np.array([*map(labels.index, names)]))
        codes = lookups.lookup(places, int_arithmetic.subtract(number.ints, first))
        return Column(Value(codes, "int", 1, number.missing), "category", labels, is_text=True)

    def _rounded(self, how: str, freq: Any, ambiguous: object, nonexistent: object) -> Column:
        from pandas.tseries.frequencies import to_offset

        step, wall = to_offset(freq).nanos, zones.on_the_wall(self._column)
        if step <= 0 or (step % clocks.resolution_of(self._column) and wall.tick % step):
            raise refuse(f"these times cannot be rounded to {freq!r}")
        return self._from_wall(rounded(wall, how, step), self._clock, ambiguous, nonexistent)

    def _from_wall(
        self, times: Times, clock: clocks.Clock, ambiguous: object, nonexistent: object
    ) -> Column:
        gaps = self._column.value.gaps
        if clock.zone:
            times, lost = zones.in_utc(times, clock.zone, self._counted, ambiguous, nonexistent)
            gaps = missing.either(gaps, lost)
        return clocks.put_on(clock, self._column, clocks.days_of(*times, gaps))


def _zone(tz: Any) -> Any:
    import pandas as pd

    return pd.DatetimeTZDtype(tz=portable(tz)).tz


def converted(column: Column, dtype: Any) -> Column | None:
    """`astype` to another of pandas' types of times, or None for any other."""
    if dtype.kind != ("M" if column.kind == "date" else "m"):
        return None
    if type(column) is Column and column.value.denominator == 1 and isinstance(dtype, np.dtype):
        return column
    zone = getattr(dtype, "tz", None)
    unit = dtype.unit if zone else np.datetime_data(dtype)[0]
    if unit not in ("s", "ms", "us", "ns"):
        return None
    clock = clocks.zoned(zone) if zone else NAIVE
    clocks.met([clocks.clock_of(column), clock])
    times = rounded(Times(column.value.ints, clocks.tick_of(column)), "floor", NANOSECONDS[unit])
    value = clocks.days_of(*times, column.value.missing)
    return TimeColumn(value, column.kind, clock=clock, resolution=NANOSECONDS[unit])
