"""Months, weeks and other periods, as pandas numbers them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cotally.lower.core import division, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import clocks, dates, zones
from cotally.lower.relational.cells.columns import Column, whole
from cotally.types.instants import DAY, NANOSECONDS

ATTRIBUTES = ("year", "quarter", "month", "start_time")
METHODS = ("to_timestamp",)

_MONTHS = {"M": 1, "Q": 3, "Y": 12}
_LENGTHS = {"W": 7 * DAY, "D": DAY, **{unit: NANOSECONDS[unit] for unit in ("h", "min", "s")}}
_MOST_LISTED = 2**17


@dataclass(frozen=True, eq=False)
class PeriodColumn(Column):
    freq: str = "M"

    @property
    def unit(self) -> str:
        return self.freq.partition("-")[0]


def of_times(column: Column, freq: Any) -> PeriodColumn:
    """On the clocks of the column's zone."""
    import pandas as pd

    zero = pd.Period(ordinal=0, freq=freq)
    like, start = PeriodColumn(column.value, "period", freq=zero.freqstr), zero.start_time
    ticks, tick = zones.on_the_wall(column).refined(_LENGTHS.get(like.unit, DAY), DAY)
    if like.unit in _MONTHS:
        months = dates.months(division.floor_divide(ticks, constant(DAY // tick)))
        since = int_arithmetic.subtract(months, 12 * (start.year - 1970) + start.month - 1)
        length = _MONTHS[like.unit]
    elif like.unit in _LENGTHS:
        since = int_arithmetic.subtract(ticks, start.value // tick)
        length = _LENGTHS[like.unit] // tick
    else:
        raise refuse(f"a period must be one of {', '.join(_MONTHS | _LENGTHS)}, not {freq!r}")
    ordinals = division.floor_divide(since, constant(length))
    return replace(like, value=Value(ordinals, "int", 1, column.value.missing))


def of_plain(items: Sequence[Any], gaps: Array, like: Column | None) -> PeriodColumn:
    """Public cells, in the shape of `gaps`. Text is read as periods like those beside it."""
    import pandas as pd

    freq = like.freq if isinstance(like, PeriodColumn) else None
    given = [item for item, gap in zip(items, gaps.flat, strict=True) if not gap]
    found = pd.PeriodIndex([pd.Period(x, freq) if isinstance(x, str) else x for x in given])
    # Each gap repeats a number, so that it does not widen their range.
    ordinals = np.array([x.ordinal for x in found])[np.maximum(np.cumsum(~gaps) - 1, 0)]
    value = Value(public(ordinals.reshape(gaps.shape)), "int", 1, public(gaps))
    return PeriodColumn(value, "period", freq=found.freqstr)


def require_alike(columns: Sequence[Column]) -> None:
    if len(kinds := {x.freq for x in columns if isinstance(x, PeriodColumn)}) > 1:
        raise refuse(f"periods of {' and '.join(sorted(kinds))} cannot be mixed or compared")


def compute(name: str, columns: Sequence[Column]) -> Column | None:
    """So many periods later or earlier, or None for any other function."""
    match name, columns:
        case ("add" | "subtract", [PeriodColumn() as x, by]) | ("add", [by, PeriodColumn() as x]):
            if by.kind == "number" and by.value.kind == "int" and by.value.missing is None:
                ordinals = getattr(int_arithmetic, name)(x.value.ints, by.value.ints)
                return x.having(Value(ordinals, "int", 1, x.value.missing))
            raise refuse("periods take only whole numbers; for a difference write .astype(int)")
    return None


def member(column: PeriodColumn, name: str, wrap: Callable[[Column], Any]) -> Any:
    if name == "to_timestamp":
        return lambda: wrap(_starts(column))
    if name == "start_time":
        return wrap(_starts(column))
    found = _looked_up(column, np.asarray(getattr(listed(column), name)))
    # pandas gives -1 for a missing period.
    return wrap(whole(missing.filled(Value(found, "int", 1, column.value.missing), -1).ints))


def _starts(column: PeriodColumn) -> Column:
    import pandas as pd

    if column.unit in _MONTHS:
        days = listed(column).asfreq("D", "start").array.view(np.int64)
        return Column(Value(_looked_up(column, days), "int", 1, column.value.missing), "date")
    length, zero = _LENGTHS[column.unit], pd.Period(ordinal=0, freq=column.freq).start_time.value
    tick = min(length, DAY)
    ticks = int_arithmetic.add(
        int_arithmetic.multiply(column.value.ints, length // tick), zero // tick
    )
    return Column(clocks.days_of(ticks, tick, column.value.missing), "date")


def listed(column: PeriodColumn) -> Any:
    """Every period that a cell can be."""
    import pandas as pd

    bounds = column.value.ints.interval
    if bounds.width >= _MOST_LISTED:
        raise refuse(f"this needs a range of at most {_MOST_LISTED:,} periods; declare fewer days")
    return pd.PeriodIndex.from_ordinals(np.arange(bounds.low, bounds.high + 1), freq=column.freq)


def as_category(column: PeriodColumn) -> Column:
    value = replace(column.value, ints=_places(column))
    return Column(value, "category", tuple(listed(column)))


def _places(column: Column) -> Ints:
    return int_arithmetic.subtract(column.value.ints, column.value.ints.interval.low)


def _looked_up(column: Column, table: Array) -> Ints:
    return lookups.lookup(public(table), _places(column))


def cells(column: PeriodColumn, ordinals: Array, gaps: Array) -> Any:
    """Open numbers as one of pandas' arrays."""
    import pandas as pd

    numbers = np.where(gaps, np.iinfo(np.int64).min, ordinals).astype(np.int64)
    return pd.PeriodIndex.from_ordinals(numbers, freq=column.freq).array
