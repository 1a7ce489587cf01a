"""Dates as people write them."""

from __future__ import annotations

import datetime
import re
from typing import NamedTuple, TypeAlias

from cotally.io.cells.cells import Cell, shown
from cotally.io.cells.coder import BadCell
from cotally.types import EPOCH

# Days since 1970: for certain, or by whether the "day", the "month" or the "year" comes first.
Readings: TypeAlias = int | dict[str, int]

# Not from `calendar`, whose names follow the locale.
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_NAMES.split(), 1) for length in (3, 4, 9)
}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of)?|[年月日]")
_PART = re.compile(r"\d+|[^\W\d_]+")
_EPOCH = EPOCH.toordinal()


class Years(NamedTuple):
    """The declared range, which gives a year of two digits its century."""

    first: datetime.date
    last: datetime.date


def readings_of(cell: Cell, text: str, years: Years) -> Readings:
    """`text` is the cell's date alone, in lower case with single spaces."""
    if len(text) == 10 and text[4] == text[7] == "-":
        try:
            return datetime.date.fromisoformat(text).toordinal() - _EPOCH
        except ValueError:
            pass
    parts = _parts(text)
    orders = _orders(parts)
    if not orders:
        raise BadCell(_why_not_a_date(cell, text))
    candidates = {order: _days(*fields, years) for order, fields in orders.items()}
    if "year" in candidates:  # Rare with two digits, so doubted only within the declared range.
        candidates["year"] = [day for day in candidates["year"] if years.first <= day <= years.last]
    if any(len(days) > 1 for days in candidates.values()):
        raise BadCell(f"{shown(cell)} may be in either of two centuries; write the year in full")
    readings = {order: days[0].toordinal() - _EPOCH for order, days in candidates.items() if days}
    if not readings:
        raise BadCell(f"{shown(cell)} is not a day of the calendar")
    return readings.get("", readings)


def _parts(text: str) -> list[str]:
    if re.fullmatch(r"\d{8}(?:[.,]0+)?", text):
        return [text[:4], text[4:6], text[6:8]]
    return [] if ":" in text else _PART.findall(_FILLER.sub(" ", _WEEKDAY.sub("", text)))


def _orders(parts: list[str]) -> dict[str, tuple[str, int, int]]:
    """Year, month and day for each order that the parts allow. The order "" is beyond doubt."""
    numbers = [part for part in parts if part.isdecimal() and len(part) in (1, 2, 4)]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        return {}
    first, last = numbers[0], numbers[-1]
    if len(first) == 4:
        return {"": (first, months[0] if months else int(numbers[1]), int(last))}
    if len(last) == 1:
        return {}
    if months:  # As in 5-Jan-24, which is how spreadsheets write it.
        return {"": (last, months[0], int(first))}
    middle = int(numbers[1])
    orders = {"day": (last, middle, int(first)), "month": (last, int(first), middle)}
    if len(first) == len(last) == 2:
        orders["year"] = first, middle, int(last)
    return orders


def _days(year: str, month: int, day: int, declared: Years) -> list[datetime.date]:
    """A year of two digits is in each century that the declared range allows."""
    years = [int(year)]
    if len(year) == 2:
        earliest = declared.first.year + (int(year) - declared.first.year) % 100
        years = [*range(earliest, declared.last.year + 1, 100)] or [earliest]
    days = []
    for each in years:
        try:
            days.append(datetime.date(each, month, day))
        except ValueError:
            continue
    return [day for day in days if declared.first <= day <= declared.last] or days[:1]


def _why_not_a_date(cell: Cell, text: str) -> str:
    if re.fullmatch(r"\d{5}(?:[.,]\d+)?", text):
        return (
            f"{shown(cell)} is a number, not a date; if it is a spreadsheet's count of days, "
            "format the column as dates and save it again"
        )
    return f"{shown(cell)} is not a date; write one such as 2024-12-31"
