"""Cells as dates, once the column has settled how it spells them."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cotally.io.cells.cells import Cell, Locate, as_text, refusal, shown
from cotally.io.cells.coder import BadCell, Coder, Shape
from cotally.io.cells.lines import as_lines, kinds_of
from cotally.io.cells.spellings import Readings, Years, readings_of
from cotally.io.cells.times import MIDNIGHT, SECOND, TimeOfDay, split_time
from cotally.types import EPOCH, Date, coding_of

_FIX = "write the dates like 2024-12-31"
_FIRST_PART = {"dmy": "day", "mdy": "month", "ymd": "year"}
_COARSE_UNITS = ("Y", "M", "W")
_ISO_COLUMN = re.compile(
    r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]{1,9})?)?"
    r"(?:Z|[-+](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?)?)?\n)++"
)


class Stamps(NamedTuple):
    """A column's dates and times as they are written, with one item for each cell."""

    days: np.ndarray  # Since 1970.
    times: list[TimeOfDay]


class CalendarCoder(Coder):
    """Reads dates with or without a time of day. `years` gives a short year its century."""

    dtype_kinds = "iufMOUT"

    def __init__(self, name: str, shape: Shape, years: Years, date_order: str | None) -> None:
        super().__init__(name, shape)
        self._years = years
        self._date_order = date_order
        self._known_days: dict[str, Readings] = {}

    def stamps(self, cells: Sequence[Cell], locate: Locate) -> Stamps:
        read, distinct, positions, locate_first = self._read_distinct(cells, locate, self._stamp)
        order = _settle_order([readings for readings, _ in read], distinct, locate_first)
        days = [each if isinstance(each, int) else each[order] for each, _ in read]
        times = [read[position][1] for position in positions.tolist()]
        return Stamps(np.array(days, np.int64)[positions], times)

    def _stamp(self, cell: Cell) -> tuple[Readings, TimeOfDay]:
        if isinstance(cell, np.datetime64):
            if np.datetime_data(cell.dtype)[0] in _COARSE_UNITS:
                raise BadCell(f"{shown(cell)} is not a single day")
            day = cell.astype("datetime64[D]")
            since_midnight = (cell - day).astype("timedelta64[ns]").astype(np.int64)
            return int(day.astype(np.int64)), TimeOfDay(int(since_midnight))
        if isinstance(cell, datetime.date):
            time = _time_of(cell) if isinstance(cell, datetime.datetime) else MIDNIGHT
            return cell.toordinal() - EPOCH.toordinal(), time
        text, time = split_time(cell, " ".join(as_text(cell).lower().split()))
        if text not in self._known_days:
            self._known_days[text] = self._in_given_order(
                cell, readings_of(cell, text, self._years)
            )
        return self._known_days[text], time

    def _in_given_order(self, cell: Cell, readings: Readings) -> Readings:
        if isinstance(readings, int) or not self._date_order:
            return readings
        if (first := _FIRST_PART[self._date_order]) not in readings:
            given = f"date_order is {self._date_order}"
            raise BadCell(f"{shown(cell)} is no date with the {first} first, and {given}")
        return readings[first]


class DateCoder(CalendarCoder):
    """Gives days since 1970. A cell with a time of day has the day that it is written with."""

    noun = "date"

    def __init__(self, name: str, kind: Date, shape: Shape, date_order: str | None) -> None:
        super().__init__(name, shape, Years(kind.first, kind.last), date_order)
        self._coding = coding_of(kind)

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        is_fine = (
            values.dtype.kind == "M" and np.datetime_data(values.dtype)[0] not in _COARSE_UNITS
        )
        if is_fine and not np.isnat(values).any():
            return self._within_range(values.astype("datetime64[D]").astype(np.int64), locate)
        return super().code_array(values, locate)

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        days = _iso_days(cells)
        return self._within_range(self.stamps(cells, locate).days if days is None else days, locate)

    def _within_range(self, days: np.ndarray, locate: Locate) -> np.ndarray:
        outside = (days < self._coding.low) | (days > self._coding.high)
        if outside.any():
            index = int(outside.argmax())
            declared = f"the declared range, {self._years.first} to {self._years.last}"
            raise refusal(locate(index), f"{_iso(days[index])} is outside {declared}")
        return days


def _time_of(moment: datetime.datetime) -> TimeOfDay:
    seconds = 3600 * moment.hour + 60 * moment.minute + moment.second
    fraction = 1000 * moment.microsecond + getattr(moment, "nanosecond", 0)
    offset = moment.utcoffset()
    east = None if offset is None else int(offset.total_seconds())
    return TimeOfDay(seconds * SECOND + fraction, east)


def is_iso_column(cells: Sequence[Any]) -> bool:
    if kinds_of(cells) != {str}:
        return False
    joined = as_lines(cells) + "\n"
    return joined.count("\n") == len(cells) and bool(_ISO_COLUMN.fullmatch(joined))


def _iso_days(cells: Sequence[Any]) -> np.ndarray | None:
    """A quick reading of texts that are all in ISO form, else None."""
    if not is_iso_column(cells):
        return None
    try:
        return np.fromiter(cells, "S10", len(cells)).astype("datetime64[D]").astype(np.int64)
    except ValueError:
        return None


def _settle_order(readings: Sequence[Readings], cells: Sequence[Cell], locate: Locate) -> str:
    """Which of day, month and year comes first in every cell that leaves it open."""
    doubtful = [(i, each) for i, each in enumerate(readings) if not isinstance(each, int)]
    if not doubtful:
        return ""
    settler, orders = doubtful[0][0], set(doubtful[0][1])
    for index, each in doubtful:
        if orders <= each.keys():
            continue
        if not (orders := orders & each.keys()):
            other = f"{shown(cells[settler])} ({locate(settler)})"
            problem = f"{shown(cells[index])} has its day and month in another order than {other}"
            raise refusal(locate(index), f"{problem}; {_FIX}")
        settler = index
    for index, each in doubtful if len(orders) > 1 else ():
        if len(days := {each[order] for order in orders}) > 1:
            choices = " or ".join(name for name, first in _FIRST_PART.items() if first in orders)
            raise refusal(
                locate(index),
                f"{shown(cells[index])} is ambiguous: it may be "
                f"{' or '.join(map(_iso, sorted(days)))}, and no other value settles whether the "
                f"{' or the '.join(sorted(orders))} comes first; give {choices} as --date-order "
                f"(date_order in Python), or {_FIX}",
            )
    return min(orders)


def _iso(days: int) -> str:
    return str(np.datetime64(int(days), "D"))
