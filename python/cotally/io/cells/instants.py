"""Cells as a `DateTime`."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cotally.io.cells.cells import Cell, Locate, refusal, shown
from cotally.io.cells.coder import Shape, narrowed
from cotally.io.cells.dates import CalendarCoder, is_iso_column
from cotally.io.cells.spellings import Years
from cotally.io.cells.times import SECOND
from cotally.types import DateTime
from cotally.types.instants import NANOSECONDS, zone_named

_SECONDS_A_DAY = 86_400
_FINE_UNITS = ("D", "h", "m", "s", "ms", "us", "ns")
_ISO_OFFSET = re.compile(r"[Z+-]")
_ADD_OFFSET = "write it with its offset from UTC, as in 2024-10-27 01:30+01:00"


class _Instants(NamedTuple):
    seconds: np.ndarray  # Since 1970: in UTC for a cell with an offset, and else as written.
    nanoseconds: np.ndarray
    has_offset: np.ndarray


class InstantCoder(CalendarCoder):
    """Gives the codes that `coding_of` describes."""

    noun = "time"

    def __init__(self, name: str, kind: DateTime, shape: Shape, date_order: str | None) -> None:
        ends = (datetime.date.fromisoformat(end[:10]) for end in (kind.first, kind.last))
        super().__init__(name, shape, Years(*ends), date_order)
        self._type = kind

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        is_fine = values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] in _FINE_UNITS
        if is_fine and not np.isnat(values).any():
            return self._coded(_split(values, np.zeros(len(values), bool)), values, locate)
        return super().code_array(values, locate)

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        return self._coded(_from_iso(cells) or self._from_any(cells, locate), cells, locate)

    def _from_any(self, cells: Sequence[Cell], locate: Locate) -> _Instants:
        days, times = self.stamps(cells, locate)
        seconds, nanoseconds = np.divmod(np.array([x.nanoseconds for x in times], np.int64), SECOND)
        seconds += days * _SECONDS_A_DAY
        offsets = [time.offset for time in times]
        for at, time in enumerate(times):
            if time.zone:
                offsets[at] = self._offset_named(time.zone.strip("[]()"), int(seconds[at]))
                if offsets[at] is None:
                    problem = f"{shown(cells[at])} names a zone that is not the declared one"
                    raise refusal(locate(at), f"{problem}; {_ADD_OFFSET}")
        east = np.array([offset or 0 for offset in offsets], np.int64)
        return _Instants(
            seconds - east, nanoseconds, np.array([x is not None for x in offsets], bool)
        )

    def _offset_named(self, name: str, seconds: int) -> int | None:
        """Short names such as CST mean several zones, so only the declared zone's own count."""
        if not (declared := self._type.zone):
            return None
        wall = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
        moments = (wall.replace(tzinfo=zone_named(declared), fold=fold) for fold in (0, 1))
        offsets = {
            x.utcoffset() for x in moments if name in (declared.lower(), str(x.tzname()).lower())
        }
        offset = offsets.pop() if len(offsets) == 1 else None
        return None if offset is None else int(offset.total_seconds())

    def _coded(self, read: _Instants, cells: Any, locate: Locate) -> np.ndarray:
        kind, has_offset = self._type, read.has_offset

        def check(faults: np.ndarray, problem: str) -> None:
            if faults.any():
                at = int(faults.argmax())
                raise refusal(locate(at), f"{shown(cells[at])} {problem}")

        tick, bounds = NANOSECONDS[kind.unit], kind.ticks
        outside = f"is outside the declared range, {kind.first} to {kind.last}"
        seconds = read.seconds
        if kind.zone:
            # First roughly, since a zone's rules do not reach every year.
            first, last = (end * tick // SECOND for end in (bounds.low, bounds.high))
            check((seconds < first - _SECONDS_A_DAY) | (seconds > last + _SECONDS_A_DAY), outside)
            local = _in_utc(seconds, kind.zone)
            problem = f"occurs twice or never in {kind.zone}, as the clocks change; {_ADD_OFFSET}"
            check(np.isnat(local) & ~has_offset, problem)
            seconds = np.where(has_offset, seconds, local.astype(np.int64))
        elif len(cells):
            this, other = ("no", "one") if has_offset[0] else ("an", "none")
            problem = f"has {this} offset from UTC, and {shown(cells[0])} ({locate(0)}) has {other}"
            check(has_offset != has_offset[0], f"{problem}; give every time one, or declare zone=")
        exact = seconds.astype(object) * SECOND + read.nanoseconds
        ticks = exact // tick
        check((ticks < bounds.low) | (ticks > bounds.high), outside)
        if (finer := ticks * tick != exact).any():
            at = int(finer.argmax())
            problem = f"{shown(cells[at])} is finer than the declared unit={kind.unit!r}"
            self.note(locate(at), f"{problem}, so it and all such times were rounded down")
        return narrowed((4 * ticks + 1 + has_offset).tolist())


def _split(times: np.ndarray, has_offset: np.ndarray) -> _Instants:
    seconds = times.astype("M8[s]")
    rest = (times - seconds).astype("m8[ns]")
    return _Instants(seconds.astype(np.int64), rest.astype(np.int64), has_offset)


def _from_iso(cells: Sequence[Any]) -> _Instants | None:
    """A quick reading of texts that are all in ISO form, else None."""
    if not is_iso_column(cells):
        return None
    import pandas as pd

    try:
        times = pd.to_datetime(list(cells), format="ISO8601", utc=True)
    except ValueError:
        return None
    has_offset = np.array([_ISO_OFFSET.search(cell, 10) is not None for cell in cells])
    return _split(times.tz_localize(None).to_numpy(), has_offset)


def _in_utc(seconds: np.ndarray, zone: str) -> np.ndarray:
    """NaT for a time that the zone's clocks do not show exactly once."""
    import pandas as pd

    wall = pd.DatetimeIndex(seconds.astype("M8[s]"))
    local = wall.tz_localize(zone_named(zone), ambiguous="NaT", nonexistent="NaT")
    return local.tz_convert(None).to_numpy()
