"""The time of day and the zone that may be written with a date."""

from __future__ import annotations

import re
from typing import NamedTuple

from cotally.io.cells.cells import Cell, shown
from cotally.io.cells.coder import BadCell

SECOND = 10**9  # In nanoseconds.

_TIME = re.compile(
    r"""
    (?: (?<=\d)[t:_] | ,?\ (?:at\ )? )
    (?: (?P<clock> \d\d?:\d\d(?::\d\d)? | (?<=\d\ )\d\d?\.\d\d\.\d\d(?!\d) | (?<=t)\d{4}(?:\d\d)? )
        (?: [.,](?P<fraction>\d+) )?
      | (?P<hour> \d\d? )(?=\ ?[ap]\.?m\b) )
    (?: \ ?(?P<half>[ap])\.?m\b\.? )?
    (?: \ ?(?P<utc>z|utc|gmt)\b )?
    (?: \ ?(?P<sign>[-+\u2212])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?(?::(?P<seconds>\d\d))?\b )?
    (?: \ ?(?P<zone> \[[^]]+\] | \([^)]+\) | [a-z]+(?:/[-\w]+)+ | [a-z]{1,4}t\b | msk\b | utc\b) )?
    (?= \ \d{4}$ | $ )  # The year comes last in the form of C's ctime.
    """,
    re.VERBOSE,
)
_COMPACT = re.compile(r"(\d{8})(\d{6}z?)")


class TimeOfDay(NamedTuple):
    nanoseconds: int = 0  # Since midnight. Further digits are dropped.
    offset: int | None = None  # In seconds east of UTC.
    zone: str = ""  # A zone that is named but has no offset, such as "est".


MIDNIGHT = TimeOfDay()


def split_time(cell: Cell, text: str) -> tuple[str, TimeOfDay]:
    """Takes the time out of a cell's text, which is in lower case with single spaces."""
    if compact := _COMPACT.fullmatch(text):
        text = f"{compact[1]}t{compact[2]}"
    found = _TIME.search(text)
    if not found:
        return text, MIDNIGHT
    fields = [*map(int, re.findall(r"\d\d?", found["clock"] or found["hour"]))]
    hour, minute, second = [*fields, 0, 0][:3]
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    seconds = 3600 * hour + 60 * minute + second
    is_odd = (hour > 12 and found["half"] == "a") or (found["fraction"] and len(fields) < 3)
    if is_odd or minute > 59 or second > 60 or seconds > 86400:
        raise BadCell(f"{shown(cell)} has a time of day that does not exist")
    nanoseconds = seconds * SECOND + int((found["fraction"] or "")[:9].ljust(9, "0"))
    offset = _offset(cell, found)
    zone = found["zone"] if offset is None and found["zone"] else ""
    return text[: found.start()] + text[found.end() :], TimeOfDay(nanoseconds, offset, zone)


def _offset(cell: Cell, found: re.Match[str]) -> int | None:
    if not found["sign"]:
        return 0 if found["utc"] else None
    hours, minutes, seconds = (int(found[part] or 0) for part in ("hours", "minutes", "seconds"))
    if hours > 23 or max(minutes, seconds) > 59:
        raise BadCell(f"{shown(cell)} has an offset from UTC that does not exist")
    return (1 if found["sign"] == "+" else -1) * (3600 * hours + 60 * minutes + seconds)
