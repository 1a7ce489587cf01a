"""Dates, times and their differences: plain ones as columns, arithmetic, and results as cells."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.arrays import arithmetic
from cotally.lower.core import compare, counts, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import infinite, missing, ratios, scaling
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import checks, clocks
from cotally.lower.relational.cells.clocks import MICROSECOND, NAIVE, Clock, TimeColumn
from cotally.lower.relational.cells.columns import Column, Kind
from cotally.types import DateTime
from cotally.types.instants import DAY, NANOSECONDS, spelt, zone_named

_SUMS: dict[tuple[str, ...], Kind] = {
    ("subtract", "date", "date"): "days",
    ("subtract", "date", "days"): "date",
    ("subtract", "days", "days"): "days",
    ("add", "date", "days"): "date",
    ("add", "days", "date"): "date",
    ("add", "days", "days"): "days",
}


def declared(kind: DateTime, ticks: Ints, gaps: Ints | None, given: Clock) -> TimeColumn:
    """`given` says which kinds of cell there were. It counts only if no zone is declared."""
    if kind.unit == "ns" and scaling.largest_denominator() < DAY:
        raise refuse('a DateTime with unit="ns" needs a precision of at least 1')
    tick = NANOSECONDS[kind.unit]
    clock = clocks.zoned(zone_named(kind.zone)) if kind.zone else given
    value = clocks.days_of(ticks, tick, gaps)
    return TimeColumn(value, "date", clock=clock, resolution=min(tick, MICROSECOND))


def of_fields(kind: DateTime, fields: Sequence[Ints], gaps: Ints | None) -> TimeColumn:
    """From a sealed file or submissions, which `flat` describes."""
    ticks, *marks = fields
    found = [compare.any_set(bits.reshape((bits.size,)), 0) for bits in marks]
    return declared(kind, ticks, gaps, clocks.unmixed(Clock(None, *found)) if found else NAIVE)


def as_fields(column: TimeColumn) -> tuple[DateTime, list[Ints]]:
    """Undoes `of_fields`, with the coarsest unit that serves."""
    value, clock = column.value, column.clock
    unit = next(x for x, tick in NANOSECONDS.items() if clocks.tick_of(column) % tick == 0)
    ticks = clocks.in_ticks(column, NANOSECONDS[unit])
    zone, bounds = str(clock.zone) if clock.zone else None, ticks.interval
    first, last = (spelt(x, unit, "UTC" if zone else None) for x in (bounds.low, bounds.high))
    marks = [] if zone else [bit.broadcast(column.shape) for bit in (clock.naive, clock.aware)]
    gaps = [] if value.missing is None else [value.missing]
    return DateTime(first, last, unit, zone, bool(gaps)), [ticks, *marks, *gaps]


def of_plain(items: Sequence[Any], gaps: Array, kind: Kind, like: Column | None) -> Column:
    """Public cells, in the shape of `gaps`. They are read as pandas would beside `like`."""
    import pandas as pd

    given = [item for item, gap in zip(items, gaps.flat, strict=True) if not gap]
    like = like if like and like.kind == kind else None
    if isinstance(like, TimeColumn) and kind == "date":
        _check_beside(given, like)
    cells: list[Any] = list(map(pd.Timestamp if kind == "date" else pd.Timedelta, given))
    if any(cell is pd.NaT for cell in cells):
        raise refuse("for a missing time, write pd.NaT or .isna()")
    clock = NAIVE
    if kind == "date":
        own = clocks.clock_of(like) if like else NAIVE
        # Text without an offset is read on the clock of the column that it meets.
        adopts = [isinstance(x, str) and not cell.tz for x, cell in zip(given, cells, strict=True)]
        cells = [x.tz_localize(own.zone) if adopts[at] else x for at, x in enumerate(cells)]
        zones = {x.tz for x, adopted in zip(cells, adopts, strict=True) if not adopted}
        if like:
            zones = {zone and (own.zone or datetime.UTC) for zone in zones}
        elif len(set(map(str, zones))) > 1:
            raise refuse("these times are in different zones; convert them to one first")
        others = [clocks.zoned(zone) if zone else NAIVE for zone in zones]
        clock = clocks.met([own] * any(adopts) + others)
    lengths = [int(cell.asm8.view(np.int64)) * NANOSECONDS[cell.unit] for cell in cells]
    tick = math.gcd(DAY, *lengths)
    # Each gap repeats a number, so that it does not widen their range.
    ticks = (np.array(lengths, object) // tick)[np.maximum(np.cumsum(~gaps) - 1, 0)]
    value = clocks.days_of(public(ticks.reshape(gaps.shape)), tick, public(gaps))
    if clock is NAIVE and tick % MICROSECOND == 0:
        return Column(value, kind)
    return TimeColumn(value, kind, clock=clock, resolution=1 if tick % MICROSECOND else MICROSECOND)


def is_spelling(x: object, like: Column) -> bool:
    """Whether this is text that pandas would read as one of such cells."""
    import pandas as pd

    if not isinstance(x, str) or like.is_object:
        return False
    try:
        return not pd.isna(pd.Timestamp(x) if like.kind == "date" else pd.Timedelta(x))
    except ValueError:
        return False


def _check_beside(items: Sequence[Any], like: TimeColumn) -> None:
    """pandas finds a time and one of Python's dates unequal, even at midnight."""
    for item in items:
        is_date = isinstance(item, datetime.date) and not isinstance(item, datetime.datetime)
        if is_date and not like.is_object:
            raise refuse(f"times cannot meet the date {item}; write pd.Timestamp('{item}')")
        if like.is_object and not is_date:
            raise refuse(f".dt.date cannot meet {item!r}; use .dt.normalize(), or a datetime.date")


def compute(name: str, columns: Sequence[Column]) -> Column | None:
    """The NumPy function of this name, or None if it has no meaning for these kinds."""
    signature = (name, *(column.kind for column in columns))
    if signature in _SUMS:
        return _sum(name, _SUMS[signature], *columns)
    match signature, columns:
        case ("negative" | "absolute" | "positive", "days"), [x]:
            ticks = getattr(arithmetic, name)(clocks.as_number(x).value)
            return clocks.from_number(Column(ticks), x)
        case (("multiply", "days", "number"), [x, by]) | (("multiply", "number", "days"), [by, x]):
            return _scaled(x, by.value, divides=False)
        case ("divide", "days", "number"), [x, by]:
            return _scaled(x, by.value, divides=True)
        case ("floor_divide", "days", "number"), [x, by] if by.value.kind == "int":
            return _scaled(x, by.value, divides=True)  # pandas rounds this towards zero too.
        case ("divide" | "floor_divide" | "remainder", "days", "days"), [a, b]:
            return _quotient(name, a, b)
    return None


def _sum(name: str, kind: Kind, a: Column, b: Column) -> Column:
    clock = clocks.met([clocks.clock_of(x) for x in (a, b) if x.kind == "date"] or [NAIVE])
    tick = math.gcd(clocks.tick_of(a), clocks.tick_of(b))
    is_object = a.is_object or b.is_object
    if is_object and tick != DAY:
        raise refuse("Python's dates count whole days; write .dt.normalize() for .dt.date")
    ticks = getattr(int_arithmetic, name)(clocks.in_ticks(a, tick), clocks.in_ticks(b, tick))
    value = clocks.days_of(ticks, tick, missing.either(a.value.missing, b.value.missing))
    if kind == "days":
        return clocks.made(kind, value, a, b)
    return replace(clocks.made(kind, value, a, b, clock=clock), is_object=is_object)


def _scaled(x: Column, by: Value, divides: bool) -> Column:
    """Exactly, also by a quotient."""
    if by.infinities and not divides:
        raise refuse(
            "pandas raises an error for an infinite timedelta, and these numbers may be infinite; "
            "write .replace([np.inf, -np.inf], np.nan) first"
        )
    split = infinite.parts(by)
    exact = ratios.of(split.finite)
    top = int_arithmetic.multiply(exact.top, exact.scale.numerator)
    bottom = int_arithmetic.multiply(exact.bottom, exact.scale.denominator)
    if divides:
        sign, size = ratios.sign_and_size(top)
        top = int_arithmetic.multiply(
            int_arithmetic.multiply(sign, bottom), compare.flip(split.either)
        )
        bottom = int_arithmetic.select(split.either, constant(1), size)
    found = shared_out(x, int_arithmetic.multiply(x.value.ints, top), bottom)
    if exact.of_count:
        counts.record_quotient(found.value.ints)
    return found.blanked(missing.either(x.value.missing, by.missing))


def shared_out(like: Column, ticks: Ints, count: Ints, bounds: Interval | None = None) -> Column:
    """`ticks / count`, which is known to lie within `bounds`, or missing where `count` is 0.

    Whole ticks come first and then their fraction, so that neither division is wide.
    """
    tick, resolution = clocks.tick_of(like), clocks.resolution_of(like)
    if count.constant:
        ticks = ticks.narrow(bounds * count.interval) if bounds else ticks
        return like.having(clocks.cut(Value(ticks, "real", count.constant), tick, resolution))
    low, steps = bounds.low if bounds else 0, tick // resolution
    above = int_arithmetic.subtract(ticks, int_arithmetic.multiply(count, low))
    above = above.narrow(Interval(0, bounds.width * count.interval.high)) if bounds else above
    empty = compare.is_zero(count)
    divisor = Value(
        int_arithmetic.add(count, empty).narrow(Interval(1, max(count.interval.high, 1))), "int"
    )
    whole, rest = arithmetic.divide_with_remainder(Value(above, "int"), divisor)
    scaled = Value(int_arithmetic.multiply(rest.ints, steps), "int")
    fraction, left = arithmetic.divide_with_remainder(scaled, divisor)
    found = int_arithmetic.add(whole.ints, low)
    is_raised = int_arithmetic.multiply(
        compare.is_negative(found), compare.flip(compare.is_zero(left.ints))
    )
    found = int_arithmetic.add(
        int_arithmetic.add(int_arithmetic.multiply(found, steps), fraction.ints), is_raised
    )
    most = ticks.interval.magnitude
    found = found.narrow((bounds or Interval(-most, most)) * Interval(steps, steps))
    if counts.is_count(count):
        counts.record_quotient(found)
    return like.having(clocks.days_of(found, resolution, empty))


def _quotient(name: str, a: Column, b: Column) -> Column:
    tick = math.gcd(clocks.tick_of(a), clocks.tick_of(b))
    top, bottom = (Value(clocks.in_ticks(x, tick), "int", 1, x.value.missing) for x in (a, b))
    if name == "divide":
        return Column(arithmetic.divide(top, bottom))
    # By zero, pandas gives the quotient 0, and so leaves all as the remainder.
    zero = compare.is_zero(bottom.ints)
    divisor = Value(int_arithmetic.add(bottom.ints, zero), "int")
    whole, rest = arithmetic.divide_with_remainder(top.beneath, divisor)
    gaps = missing.either(top.missing, bottom.missing)
    if name == "floor_divide":
        return Column(
            Value(int_arithmetic.multiply(whole.ints, compare.flip(zero)), "int", 1, gaps)
        )
    ticks = int_arithmetic.select(zero, top.ints, rest.ints)
    return clocks.made("days", clocks.days_of(ticks, tick, gaps), a, b)


def dtype_of(column: Column) -> Any:
    import pandas as pd

    naive = _numpy_dtype(column)
    if zone := clocks.clock_of(column).zone:
        return pd.DatetimeTZDtype(np.datetime_data(naive)[0], zone)  # type: ignore[call-overload]
    return np.dtype(object) if column.is_object else naive


def require_dtypes(columns: Iterable[Column]) -> None:
    if not all(clocks.clock_of(column).is_known for column in columns):
        raise refuse("only their owners know if these times have a zone; declare zone=")


def _numpy_dtype(column: Column) -> np.dtype[Any]:
    unit = next(x for x, tick in NANOSECONDS.items() if tick == clocks.resolution_of(column))
    return np.dtype(f"{'M' if column.kind == 'date' else 'm'}8[{unit}]")


def opened_clock(column: Column) -> list[Ints]:
    """What else an output opens: if no zone was declared, whether its times are in UTC."""
    if (clock := clocks.clock_of(column)).is_known:
        return []
    aware = checks.noted(clock.aware, "whether the returned times came with offsets")
    return [aware.broadcast(column.shape)]


def cells(column: Column, integers: Array, gaps: Array, opened_clock: Sequence[Array]) -> Any:
    """Open numbers as one of pandas' arrays."""
    import pandas as pd

    resolution = clocks.resolution_of(column)
    steps = np.where(gaps, 0, integers).astype(object) * (clocks.tick_of(column) // resolution)
    if steps.size and abs(steps).max() >= 2**63:
        raise OverflowError("a time in an output is beyond the range that pandas can hold")
    times = steps.astype(np.int64).astype(_numpy_dtype(column))
    times[gaps] = "NaT"
    found: Any = pd.array(times)
    if (zone := clocks.clock_of(column).zone) or any(bits.any() for bits in opened_clock):
        return found.tz_localize("UTC").tz_convert(zone or "UTC")
    return found.date if column.is_object else found


def without_table(column: Column, cells: Any) -> Array:
    """Those cells for a scalar or an array. Whole days equal both Python's dates and pandas'."""
    if isinstance(column, TimeColumn):
        return np.asarray(cells, object)
    is_whole = column.value.denominator == 1
    return np.asarray(cells).astype(f"{cells.dtype.kind}8[{'D' if is_whole else 'us'}]")
