"""Dates, times and their differences as whole numbers of ticks, and the clocks they are read on.

The value of such a column counts days, exactly: its denominator is the ticks in a day. A time with
a zone counts from 1970 in UTC. As in pandas, results are cut to microseconds, or to nanoseconds if
an operand has them.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from cotally.lower.arrays import arithmetic
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells.checks import require_none
from cotally.lower.relational.cells.columns import Column, Kind
from cotally.types.instants import DAY, NANOSECONDS

KINDS = ("date", "days")
MICROSECOND = NANOSECONDS["us"]


@dataclass(frozen=True, eq=False)
class Clock:
    """With no declared zone, only the owners know whether their times are naive or in UTC.

    The numbers are the same in both cases. Two secret bits say which kinds of cell were given.
    """

    zone: datetime.tzinfo | None
    naive: Ints
    aware: Ints

    @property
    def is_known(self) -> bool:
        return self.naive.is_public and self.aware.is_public


NAIVE = Clock(None, constant(1), constant(0))


def zoned(zone: datetime.tzinfo) -> Clock:
    return Clock(zone, constant(0), constant(1))


@dataclass(frozen=True, eq=False)
class TimeColumn(Column):
    """What comes from a `DateTime`. With `is_object`, its cells are Python's dates."""

    clock: Clock = NAIVE
    resolution: int = MICROSECOND  # In nanoseconds, as every length here is.


def clock_of(column: Column) -> Clock:
    return column.clock if isinstance(column, TimeColumn) else NAIVE


def resolution_of(*columns: Column) -> int:
    return min(x.resolution if isinstance(x, TimeColumn) else MICROSECOND for x in columns)


def met(clocks: Sequence[Clock]) -> Clock:
    """The clock of times that are put together or compared, in the first zone among them."""
    first, *others = dict.fromkeys(clocks)
    if not others:
        return first
    naive = missing.either(*(clock.naive for clock in (first, *others)))
    aware = missing.either(*(clock.aware for clock in (first, *others)))
    zone = next((clock.zone for clock in clocks if clock.zone), None)
    if naive.constant == aware.constant == 1:
        raise refuse(
            "times with a zone and times without one cannot be mixed or compared; give a zone to "
            "both, with .dt.tz_localize(zone) or pd.Timestamp(..., tz=zone)"
        )
    return unmixed(Clock(zone, naive, aware))


def unmixed(clock: Clock) -> Clock:
    """Stops the run if there are cells of both kinds."""
    if (both := int_arithmetic.multiply(clock.naive, clock.aware)).constant != 0:
        failure = (
            "times with an offset from UTC meet times without one, which could be in any zone; "
            "say which, with mpc.DateTime(..., zone=...)"
        )
        require_none(both.reshape((1,)), constant(0), failure)
    if clock.aware.constant == 1:
        return zoned(clock.zone or datetime.UTC)
    return NAIVE if clock.naive.constant == 1 else clock


def tick_of(column: Column) -> int:
    tick, rest = divmod(DAY, column.value.denominator)
    assert not rest
    return tick


def in_ticks(column: Column, tick: int) -> Ints:
    """For a tick that divides the column's."""
    return int_arithmetic.multiply(column.value.ints, tick_of(column) // tick)


def days_of(ticks: Ints, tick: int, gaps: Ints | None) -> Value:
    common = math.gcd(tick, DAY)
    ints = int_arithmetic.multiply(ticks, tick // common)
    return Value(ints, "int" if common == DAY else "real", DAY // common, gaps)


def made(kind: Kind, value: Value, *operands: Column, clock: Clock = NAIVE) -> Column:
    """A result that is worked out from these operands."""
    if not any(isinstance(x, TimeColumn) for x in operands):
        return Column(value, kind)
    return TimeColumn(value, kind, clock=clock, resolution=resolution_of(*operands))


def put_on(clock: Clock, like: Column, value: Value) -> Column:
    """Other cells, which may be read on another clock."""
    if clock is clock_of(like):
        return like.having(value)
    return TimeColumn(value, "date", clock=clock, resolution=resolution_of(like))


def cut(count: Value, tick: int, resolution: int) -> Value:
    """So many ticks, in days. What is finer than the resolution is dropped, towards zero."""
    length = Fraction(tick, count.denominator * resolution)
    if length.denominator == 1:
        return days_of(count.ints, length.numerator * resolution, count.missing)
    steps = Value(int_arithmetic.multiply(count.ints, length.numerator), "real", length.denominator)
    return days_of(arithmetic.truncate(steps), resolution, count.missing)


def as_number(column: Column) -> Column:
    """The ticks."""
    if column.is_object:
        raise refuse("Python's dates have no statistics; write .dt.normalize() for .dt.date")
    return Column(Value(column.value.ints, "int", 1, column.value.missing))


def from_number(ticks: Column, like: Column) -> Column:
    """Undoes `as_number`, for a statistic of the ticks."""
    return like.having(cut(ticks.value, tick_of(like), resolution_of(like)))


def aligned(columns: Sequence[Column], to_compare: bool) -> list[Column]:
    """Columns of one kind, with one tick and one clock."""
    given = [x for x in columns if not x.is_blank] or columns
    clock = met([clock_of(x) for x in given])
    times = [x for x in given if isinstance(x, TimeColumn)]
    if not to_compare:
        zones = {str(x.clock.zone or (clock.zone and datetime.UTC)) for x in times}
        if len(zones) > 1:
            raise refuse(
                f"times in the zones {' and '.join(sorted(zones))} cannot be put together or "
                "matched; convert them to one first, with .dt.tz_convert(zone)"
            )
        secret = [x for x in given if x in times or not x.value.is_public]
        if len({x.is_object for x in secret}) > 1:
            raise refuse(
                ".dt.date cannot be mixed with a Date or times; write .dt.normalize() instead"
            )
    tick, is_object = math.gcd(*map(tick_of, columns)), any(x.is_object for x in times)
    values = (days_of(in_ticks(x, tick), tick, x.value.missing) for x in columns)
    results = (made(columns[0].kind, value, *columns, clock=clock) for value in values)
    return [replace(x, is_object=is_object) for x in results]
