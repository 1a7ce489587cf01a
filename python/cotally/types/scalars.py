"""The types of single values, and the integers that stand for them."""

from __future__ import annotations

import datetime
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import SupportsIndex, TypeAlias

from cotally.errors import ProgramError
from cotally.types import instants, limbs

KEY_BITS = 80
EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Coding:
    """Numbers as the engine sees them: integers from `low` to `high`, in units of 10**-decimals."""

    low: int
    high: int
    decimals: int


@dataclass(frozen=True)
class Int:
    """Integers from `lo` to `hi`, both included."""

    lo: int
    hi: int
    missing: bool = False

    def __post_init__(self) -> None:
        _check_flag(self.missing, "Int: missing")
        coding = coding_of(self)
        object.__setattr__(self, "lo", coding.low)
        object.__setattr__(self, "hi", coding.high)


@dataclass(frozen=True)
class Real:
    """Exact decimals from `lo` to `hi`. Further digits in an input are rounded half to even."""

    lo: int | float | Decimal
    hi: int | float | Decimal
    decimals: int
    missing: bool = False

    def __post_init__(self) -> None:
        _check_flag(self.missing, "Real: missing")
        object.__setattr__(self, "decimals", count_of(self.decimals, "Real: decimals"))
        coding_of(self)


@dataclass(frozen=True)
class Element:
    """A raw field element. Arithmetic wraps modulo the program's prime."""


@dataclass(frozen=True)
class BinaryElement(Element):
    """An element of GF(2**128) modulo x**128 + x**7 + x**2 + x + 1. `+` and `*` are the field's.

    It is given and returned as the integer whose bit i is the coefficient of x**i.
    """


@dataclass(frozen=True, init=False)
class Category:
    """One of the labels, which are text or whole numbers."""

    labels: tuple[str | int, ...]
    missing: bool

    def __init__(self, labels: Iterable[str | int], missing: bool = False) -> None:
        _check_flag(missing, "Category: missing")
        object.__setattr__(self, "labels", _labels(labels))
        object.__setattr__(self, "missing", missing)


@dataclass(frozen=True, init=False)
class Date:
    """Calendar days from `first` to `last`, both included and in ISO form: "2024-12-31"."""

    first: datetime.date
    last: datetime.date
    missing: bool

    def __init__(
        self, first: str | datetime.date, last: str | datetime.date, missing: bool = False
    ) -> None:
        _check_flag(missing, "Date: missing")
        object.__setattr__(self, "first", _day(first))
        object.__setattr__(self, "last", _day(last))
        object.__setattr__(self, "missing", missing)
        if self.first > self.last:
            raise ProgramError(f"Date({self.first}, {self.last}): first is after last")


@dataclass(frozen=True, init=False)
class DateTime:
    """Instants from `first` to `last`, both included and in ISO form: "2024-12-31 18:00".

    `unit` is the finest part that is kept. Cells with an offset from UTC are converted to `zone`,
    or to UTC. Cells without one are in `zone`, or naive if there is none.
    """

    first: str
    last: str
    unit: str
    zone: str | None
    missing: bool

    def __init__(
        self,
        first: str | datetime.date,
        last: str | datetime.date,
        unit: str = "s",
        zone: str | None = None,
        missing: bool = False,
    ) -> None:
        _check_flag(missing, "DateTime: missing")
        if not isinstance(unit, str) or unit not in instants.NANOSECONDS:
            units = ", ".join(map(repr, instants.NANOSECONDS))
            raise ProgramError(f"DateTime: unit must be one of {units}, not {unit!r}")
        if zone is not None:
            zone = getattr(zone, "key", zone)
            instants.zone_named(zone)
        low, high = instants.bound(first, unit, zone, False), instants.bound(last, unit, zone, True)
        if low > high:
            raise ProgramError(f"DateTime({first}, {last}): first is after last")
        object.__setattr__(self, "first", instants.spelt(low, unit, zone))
        object.__setattr__(self, "last", instants.spelt(high, unit, zone))
        object.__setattr__(self, "unit", unit)
        object.__setattr__(self, "zone", zone)
        object.__setattr__(self, "missing", missing)

    @property
    def ticks(self) -> Coding:
        """The range in units since 1970."""
        low, high = (instants.bound(x, self.unit, None, False) for x in (self.first, self.last))
        return Coding(low, high, 0)


@dataclass(frozen=True)
class Text:
    """Text of up to `max_bytes` bytes in UTF-8, which sorts by code point and can be returned."""

    max_bytes: int
    missing: bool = False

    def __post_init__(self) -> None:
        _check_flag(self.missing, "Text: missing")
        object.__setattr__(self, "max_bytes", count_of(self.max_bytes, "Text: max_bytes", least=1))
        if self.max_bytes > limbs.MOST_BYTES:
            raise ProgramError(
                f"Text: max_bytes must be at most {limbs.MOST_BYTES}; an mpc.Key can match longer "
                "text"
            )


@dataclass(frozen=True)
class Key:
    """An identifier for equality and joins, compared as trimmed text: 7 is "7", but not "007".

    With `max_repeats`, each owner's table has each key at most so often.
    """

    ignore_case: bool = False
    missing: bool = False
    max_repeats: int | None = None

    def __post_init__(self) -> None:
        _check_flag(self.ignore_case, "Key: ignore_case")
        _check_flag(self.missing, "Key: missing")
        if self.max_repeats is not None:
            most = count_of(self.max_repeats, "Key: max_repeats", least=1)
            object.__setattr__(self, "max_repeats", most)


@dataclass(frozen=True)
class Bytes:
    """Exactly `n` bytes: `bytes` in Python, and hex on the command line and in files."""

    n: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", count_of(self.n, "Bytes: n", least=1))


Column: TypeAlias = Int | Real | Category | Date | DateTime | Text | Key


def coding_of(kind: Column | Bytes) -> Coding:
    """A label's position, days since 1970, a key's hash, one byte, or a number's units.

    `limbs` has a text's code. A time's is its ticks and two more bits: the upper is set if the
    cell had an offset from UTC, and the lower if it had none.
    """
    if isinstance(kind, DateTime):
        return Coding(4 * kind.ticks.low, 4 * kind.ticks.high + 3, 0)
    if isinstance(kind, Text):
        return Coding(0, 256**kind.max_bytes - 1, 0)
    if isinstance(kind, Category):
        return Coding(0, len(kind.labels) - 1, 0)
    if isinstance(kind, Date):
        return Coding((kind.first - EPOCH).days, (kind.last - EPOCH).days, 0)
    if isinstance(kind, Key):
        return Coding(0, 2**KEY_BITS - 1, 0)
    if isinstance(kind, Bytes):
        return Coding(0, 255, 0)
    decimals = kind.decimals if isinstance(kind, Real) else 0
    low, high = (_units(bound, decimals, type(kind).__name__) for bound in (kind.lo, kind.hi))
    if low > high:
        raise ProgramError(f"{type(kind).__name__}({kind.lo}, {kind.hi}): lo is above hi")
    return Coding(low, high, decimals)


def _units(bound: object, decimals: int, kind: str) -> int:
    try:
        # Through its text, so that a float means the decimal that it prints as.
        units: Fraction = Fraction(str(bound)) * 10**decimals
    except ValueError:
        raise ProgramError(f"{kind}: the bound {bound!r} is not a finite number") from None
    if units.denominator != 1:
        allowed = f"has more than {decimals} decimals" if decimals else "is not a whole number"
        raise ProgramError(f"{kind}: the bound {bound} {allowed}")
    return units.numerator


def count_of(value: object, what: str, least: int = 0) -> int:
    if isinstance(value, SupportsIndex) and operator.index(value) >= least:
        return operator.index(value)
    raise ProgramError(f"{what} must be a whole number from {least} up, not {value!r}")


def _check_flag(value: object, what: str) -> None:
    if not isinstance(value, bool):
        raise ProgramError(f"{what} must be True or False, not {value!r}")


def _labels(given: Iterable[object]) -> tuple[str | int, ...]:
    # A set's order differs from one party's process to the next.
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise ProgramError(f'Category: the labels must be a list such as ["F", "M"], not {given!r}')
    labels: dict[str, str | int] = {}
    for label in map(_label, given):
        if str(label).strip() in labels:
            raise ProgramError(f"Category: the label {label!r} appears twice")
        labels[str(label).strip()] = label
    if not labels:
        raise ProgramError("Category: there must be at least one label")
    return tuple(labels.values())


def _label(label: object) -> str | int:
    if isinstance(label, str) and label.strip():
        return str.__str__(label)
    if isinstance(label, SupportsIndex):
        return label if isinstance(label, bool) else operator.index(label)
    hint = "; for empty cells, add missing=True" if label is None or isinstance(label, str) else ""
    raise ProgramError(f"Category: a label must be text or a whole number, not {label!r}{hint}")


def _day(bound: object) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(bound).removesuffix(" 00:00:00"))
    except ValueError:
        raise ProgramError(f'Date: the bound {bound!r} is not a day such as "2024-12-31"') from None
