"""A zone's offset from UTC at secret times. Its changes within their range are public."""

from __future__ import annotations

import datetime
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import clocks
from cotally.lower.relational.cells.checks import require_none
from cotally.lower.relational.cells.columns import Column
from cotally.types.instants import DAY, NANOSECONDS

_SECOND, _HOUR = NANOSECONDS["s"], NANOSECONDS["h"]
_LAST_SECOND = 2**63 // _SECOND  # pandas knows no zone's rules further from 1970 than this.
_SECONDS_A_DAY = DAY // _SECOND
_FEW_STEPS = 4  # So many comparisons cost less than finding a time's part of the range.


class Times(NamedTuple):
    ticks: Ints
    tick: int  # In nanoseconds, as every length here is.

    def refined(self, *lengths: int) -> Times:
        """In a tick that divides these lengths too."""
        tick = math.gcd(self.tick, *lengths)
        return Times(int_arithmetic.multiply(self.ticks, self.tick // tick), tick)


class _Change(NamedTuple):
    at: int  # In UTC.
    before: int
    after: int


def on_the_wall(column: Column) -> Times:
    """What the clocks of the column's zone show."""
    times, zone = Times(column.value.ints, clocks.tick_of(column)), clocks.clock_of(column).zone
    if zone is None:
        return times
    first, changes = _changes(zone, times)
    offsets = [first, *(change.after for change in changes)]
    part = reached(times, [change.at for change in changes])
    ticks, tick = times.refined(*offsets)
    return Times(int_arithmetic.add(ticks, _entry([x // tick for x in offsets], part)), tick)


def in_utc(
    wall: Times, zone: datetime.tzinfo, counted: Ints, ambiguous: object, nonexistent: object
) -> tuple[Times, Ints]:
    """Undoes `on_the_wall` as pandas' `tz_localize` does, and marks the times that become missing.

    Where pandas would raise for a `counted` time, the run stops.
    """
    if not any(ambiguous is x for x in (True, False)) and ambiguous not in ("raise", "NaT"):
        raise refuse("on secret times, ambiguous= must be 'raise', 'NaT', True or False")
    if nonexistent not in ("raise", "NaT", "shift_forward"):
        raise refuse("on secret times, nonexistent= must be 'raise', 'NaT' or 'shift_forward'")
    first, changes = _changes(zone, wall)
    # Each part of the range has a start, an offset, and the change that it is doubled or lost by.
    starts: list[int] = []
    offsets: list[int] = [first]
    causes: list[_Change | None] = [None]
    for change in changes:
        begin, end = sorted(change.at + offset for offset in change[1:])
        shown = Interval(-(-begin // wall.tick), -(-end // wall.tick) - 1) & wall.ticks.interval
        if shown.low <= shown.high:
            starts.append(begin)
            offsets.append(change.before if ambiguous is True else change.after)
            causes.append(change)
        starts.append(end)
        offsets.append(change.after)
        causes.append(None)
    part = reached(wall, starts)
    lost = [x if x and x.after > x.before else None for x in causes]
    is_lost = _entry([x is not None for x in lost], part)
    is_doubled = _entry([x is not None and x.after < x.before for x in causes], part)

    ticks, tick = wall.refined(*offsets, *(x.at for x in lost if x))
    ticks = int_arithmetic.subtract(ticks, _entry([x // tick for x in offsets], part))
    if nonexistent == "shift_forward" and any(lost):
        if any(x and (x.after - x.before != _HOUR or (x.at + x.after) % _HOUR) for x in lost):
            raise refuse(f"'shift_forward' needs clocks that skip a whole hour, unlike {zone}'s")
        ends = [(x or next(filter(None, lost))).at // tick for x in lost]
        ticks = int_arithmetic.select(is_lost, _entry(ends, part), ticks)
    gaps = []
    for bits, rule, problem, remedy in (
        (is_doubled, ambiguous, "twice, as the clocks go back", "ambiguous='NaT', True or False"),
        (is_lost, nonexistent, "never, as the clocks go forward", "nonexistent='NaT'"),
    ):
        if rule == "NaT":
            gaps.append(bits)
        elif rule == "raise" and bits.constant != 0:
            failure = f"a time here occurs in {zone} {problem}; pass {remedy}, or work in UTC"
            faults = int_arithmetic.multiply(bits, counted)
            require_none(faults.reshape((faults.size,)), constant(0), failure)
    return Times(ticks, tick), missing.either(*gaps)


def _changes(zone: datetime.tzinfo, times: Times) -> tuple[int, Sequence[_Change]]:
    """The offset shortly before these times, and its changes until shortly after them."""
    if (fixed := zone.utcoffset(None)) is not None:
        return fixed // datetime.timedelta(seconds=1) * _SECOND, []
    bounds = times.ticks.interval
    first, last = bounds.low * times.tick // DAY - 2, bounds.high * times.tick // DAY + 3
    if max(-first, last) * _SECONDS_A_DAY > _LAST_SECOND:
        raise refuse(f"times in {zone} must be known to lie in the years 1678 to 2261")
    return _changes_between(zone, first, last)


@functools.lru_cache(maxsize=64)
def _changes_between(zone: datetime.tzinfo, first: int, last: int) -> tuple[int, list[_Change]]:
    """No library lists a zone's changes, so this asks for each day's offset, and then bisects."""
    import pandas as pd

    def offsets(seconds: np.ndarray) -> np.ndarray:
        local = pd.DatetimeIndex(seconds.astype("M8[s]"), tz="UTC").tz_convert(zone)
        return np.asarray(local.tz_localize(None).to_numpy().astype(np.int64) - seconds)

    days = np.arange(first, last + 1) * _SECONDS_A_DAY
    daily = offsets(days)
    changed = np.flatnonzero(np.diff(daily))
    early, late = days[changed], days[changed + 1]
    while (late - early > 1).any():
        middle = (early + late) // 2
        is_early = offsets(middle) == daily[changed]
        early, late = np.where(is_early, middle, early), np.where(is_early, late, middle)
    found = np.column_stack([late, daily[changed], daily[changed + 1]]) * _SECOND
    return int(daily[0]) * _SECOND, [_Change(*row) for row in found.tolist()]


def reached(times: Times, starts: Sequence[int]) -> Ints:
    """For each time, how many of the rising `starts` it has reached.

    With many, the time's top bits pick from a table the few that are near it.
    """
    low, high = times.ticks.interval.low, times.ticks.interval.high
    every = [-(-start // times.tick) - low for start in starts]
    steps, passed = [x for x in every if 0 < x <= high - low], sum(x <= 0 for x in every)
    x = int_arithmetic.subtract(times.ticks, low)
    if len(steps) <= _FEW_STEPS:
        count, near = constant(passed, x.shape), list(map(constant, steps))
    else:
        bits = ((high - low) // len(steps)).bit_length() - 1
        block, x = compare.cut(x, max(bits, 0))
        size, ends = 1 << max(bits, 0), np.array([*steps, 2 * (high - low + 1)], object)
        begins = np.arange(block.interval.high + 2).astype(object) * size
        firsts = np.searchsorted(ends[:-1], begins)
        within = np.minimum(firsts[:-1, None] + np.arange(np.diff(firsts).max()), len(steps))
        table = np.minimum(ends[within] - begins[:-1, None], size)
        rows = lookups.lookup(public(np.column_stack([firsts[:-1] + passed, table])), block)
        count, *near = (rows.along(len(x.shape), at) for at in range(rows.shape[-1]))
    for step in near:
        count = int_arithmetic.add(count, compare.flip(compare.less(x, step)))
    return count.narrow(Interval(passed, passed + len(steps)))


def _entry(table: Sequence[int], part: Ints) -> Ints:
    return lookups.lookup(public(np.array([*map(int, table)], object)), part)
