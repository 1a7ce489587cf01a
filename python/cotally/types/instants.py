"""The arithmetic of `DateTime`: its units, zones and bounds."""

from __future__ import annotations

import datetime
import re
from typing import TypeVar

from cotally.errors import ProgramError

_T = TypeVar("_T")

NANOSECONDS = {"h": 3600 * 10**9, "min": 60 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
DAY = 24 * NANOSECONDS["h"]

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_PAST_MICROSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
_OF_THE_MACHINE = re.compile("dateutil/|tzlocal|localtime")
_YEARS = range(2, 9999)  # A day's offset more or less stays within what Python can hold.
_NANOSECOND_YEARS = range(1678, 2262)  # pandas also applies a zone's rules only in these.


def zone_named(name: object) -> datetime.tzinfo:
    import zoneinfo  # Late, to keep start-up short.

    if name == "UTC":
        return datetime.UTC
    if isinstance(name, str) and name != "localtime":  # That one differs between machines.
        try:
            return zoneinfo.ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            pass
    raise ProgramError(f'DateTime: {name!r} is not a zone such as "Europe/London" or "UTC"')


def portable(given: _T) -> _T:
    """A zone or a type, unless its name would have pandas read a file or the machine's zone."""
    if isinstance(given, str) and _OF_THE_MACHINE.search(given):
        raise ProgramError('a zone must be named as in "Europe/London", the same on every machine')
    return given


def bound(given: object, unit: str, zone: str | None, is_last: bool) -> int:
    """Units since 1970, in UTC if there is a zone or an offset. A last day counts in full."""
    text = str(given)
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        problem = f'the bound {given!r} is not a time such as "2024-12-31" or "2024-12-31 18:00"'
        raise ProgramError(f"DateTime: {problem}") from None
    years = _YEARS if zone in (None, "UTC") and unit != "ns" else _NANOSECOND_YEARS
    if moment.year not in years:
        raise ProgramError(f"DateTime: the years must be from {years[0]} to {years[-1]}")
    whole_day = is_last and len(text) <= len("2024-12-31")
    moment += datetime.timedelta(days=whole_day)
    if moment.tzinfo is None and zone is not None:
        moment = moment.replace(tzinfo=zone_named(zone), fold=is_last and not whole_day)
    since = moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or datetime.timedelta())
    finer = int(found[1].ljust(3, "0")) if (found := _PAST_MICROSECONDS.search(text)) else 0
    return (since // _MICROSECOND * 1000 + finer - whole_day) // NANOSECONDS[unit]


def spelt(ticks: int, unit: str, zone: str | None) -> str:
    """In ISO form, on the clocks of the zone."""
    seconds, fraction = divmod(ticks * NANOSECONDS[unit], NANOSECONDS["s"])
    moment = _EPOCH + datetime.timedelta(seconds=seconds)
    if zone is not None:
        moment = moment.replace(tzinfo=datetime.UTC).astimezone(zone_named(zone))
    text, digits = str(moment), f".{fraction:09}".rstrip("0").rstrip(".")
    return text[:19] + digits + text[19:]
