"""The calendar, for days since 1970."""

import numpy as np

from cotally.lower.core import compare, division, int_arithmetic, lookups
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, constant, public

_ALIASES = {
    **{"weekday": "dayofweek", "day_of_week": "dayofweek"},
    **{"day_of_year": "dayofyear", "daysinmonth": "days_in_month"},
}
PARTS = (
    *("year", "quarter", "month", "day", "dayofweek", "dayofyear", "days_in_month"),
    *("is_leap_year", "is_month_start", "is_month_end", *_ALIASES),
)

_MARCH_OF_YEAR_ZERO = 719_468  # Days before 1970.
_REGULAR_LEAP_YEARS = Interval(-25_508, 47_540)  # From March 1900 to February 2100.
_MARCH_TO_DECEMBER = 306
_THURSDAY = 3  # The first day of 1970.
_LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def part(days: Ints, name: str) -> Ints:
    name = _ALIASES.get(name, name)
    if name == "dayofweek":
        return _divided(int_arithmetic.add(days, _THURSDAY), 7)[1]
    if name in ("is_month_start", "is_month_end"):
        return compare.equal(
            part(int_arithmetic.add(days, int(name == "is_month_end")), "day"), constant(1)
        )
    parts = _calendar(days)
    if name in parts:
        return parts[name]
    fourth, hundredth, four_hundredth = (_is_multiple(parts["year"], n) for n in (4, 100, 400))
    is_leap = int_arithmetic.add(int_arithmetic.subtract(fourth, hundredth), four_hundredth).narrow(
        BIT
    )
    if name == "is_leap_year":
        return is_leap
    lengths = np.column_stack([_LENGTHS, _LENGTHS + (np.arange(12) == 1)])
    table = lengths if name == "days_in_month" else lengths.cumsum(0) - lengths
    place = int_arithmetic.add(_line(parts["month"], 2, -2), is_leap)
    found = lookups.lookup(public(table.reshape(-1)), place)
    return found if name == "days_in_month" else int_arithmetic.add(found, parts["day"])


def months(days: Ints) -> Ints:
    """Whole months since the start of 1970."""
    parts = _calendar(days)
    count = int_arithmetic.add(_line(parts["year"], 12, -1970 * 12 - 1), parts["month"])
    ends = np.array([days.interval.low, days.interval.high], "M8[D]").astype("M8[M]")
    return count.narrow(Interval(*ends.astype(np.int64).tolist()))


def iso(days: Ints) -> dict[str, Ints]:
    """A week runs from Monday, and belongs to the year of its Thursday."""
    weekday = part(days, "dayofweek")
    thursday = int_arithmetic.add(int_arithmetic.subtract(days, weekday), _THURSDAY)
    week = _divided(int_arithmetic.add(part(thursday, "dayofyear"), 6), 7)[0]
    return {"year": part(thursday, "year"), "week": week, "day": int_arithmetic.add(weekday, 1)}


def _is_multiple(x: Ints, of: int) -> Ints:
    return compare.is_zero(_divided(x, of)[1])


def _calendar(days: Ints) -> dict[str, Ints]:
    """In years that begin with March, a leap day is last, and the months' lengths follow a line."""
    if days.interval | _REGULAR_LEAP_YEARS == _REGULAR_LEAP_YEARS:
        centuries, since = constant(19), int_arithmetic.subtract(days, _REGULAR_LEAP_YEARS.low)
    else:
        centuries, rest = _divided(
            _line(int_arithmetic.add(days, _MARCH_OF_YEAR_ZERO), 4, 3), 146_097
        )
        since = _divided(rest, 4)[0]
    years, rest = _divided(_line(since, 4, 3), 1461)
    day_of_year = _divided(rest, 4)[0]
    months, rest = _divided(_line(day_of_year, 5, 2), 153)
    is_early = compare.less(constant(_MARCH_TO_DECEMBER - 1), day_of_year)
    year = int_arithmetic.add(
        int_arithmetic.add(int_arithmetic.multiply(centuries, 100), years), is_early
    )
    if not days.is_public:
        first, last = (_calendar(constant(end)) for end in (days.interval.low, days.interval.high))
        year = year.narrow(first["year"].interval | last["year"].interval)
    month = int_arithmetic.add(months, _line(is_early, -12, 3)).narrow(Interval(1, 12))
    return {
        "year": year,
        "quarter": _divided(int_arithmetic.add(month, 2), 3)[0],
        "month": month,
        "day": int_arithmetic.add(_divided(rest, 5)[0], 1),
    }


def _line(x: Ints, slope: int, start: int) -> Ints:
    return int_arithmetic.add(int_arithmetic.multiply(x, slope), start)


def _divided(x: Ints, divisor: int) -> tuple[Ints, Ints]:
    return division.floor_divide(x, constant(divisor)), division.remainder(x, constant(divisor))
