"""A zone's rules as a list, for a page whose browser may have other ones."""

import datetime
from bisect import bisect_left

from cotally.types import EPOCH
from cotally.types.instants import zone_named

_DAY = 86_400
_MARGIN = 3  # Days, for any offset from UTC.
_START = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def periods(name: str, first: datetime.date, last: datetime.date) -> list[tuple[int, int, str]]:
    """From which second on its clocks have which offset and name. No library lists the changes."""
    zone = zone_named(name)

    def clocks(second: int) -> tuple[int, str]:
        moment = (_START + datetime.timedelta(seconds=second)).astimezone(zone)
        return int(
            (moment.utcoffset() or datetime.timedelta()).total_seconds()
        ), moment.tzname() or ""

    start, end = ((first - EPOCH).days - _MARGIN) * _DAY, ((last - EPOCH).days + _MARGIN) * _DAY
    found = [(start, *clocks(start))]
    for day in range(start, end, _DAY) if zone is not datetime.UTC else ():
        while clocks(day + _DAY) != found[-1][1:]:
            seconds = range(max(day, found[-1][0]), day + _DAY + 1)
            change = seconds[bisect_left(seconds, True, key=lambda x: clocks(x) != found[-1][1:])]
            found.append((change, *clocks(change)))
    return found
