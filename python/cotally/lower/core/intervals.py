"""Interval arithmetic on Python's integers."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from typing import Final


@dataclass(slots=True, unsafe_hash=True)  # Not frozen, as a `Layout` is not.
class Interval:
    """The integers from `low` to `high`. One that `wraps` stands for any element of the field."""

    low: Final[int]
    high: Final[int]
    wraps: Final[bool] = False

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high)

    @property
    def bits(self) -> int:
        """The least n such that -2**n <= low and high < 2**n."""
        return max(~self.low, self.high, 0).bit_length()

    @property
    def width(self) -> int:
        return self.high - self.low

    def __add__(self, other: Interval) -> Interval:
        if self.wraps or other.wraps:
            return WHOLE_FIELD
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Interval) -> Interval:
        if self.wraps or other.wraps:
            return WHOLE_FIELD
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: Interval) -> Interval:
        if self.wraps or other.wraps:
            return WHOLE_FIELD
        a, b, c, d = self.low, self.high, other.low, other.high
        corners = a * c, a * d, b * c, b * d
        return Interval(min(corners), max(corners))

    def __or__(self, other: Interval) -> Interval:
        if self.wraps or other.wraps:
            return WHOLE_FIELD
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __and__(self, other: Interval) -> Interval:
        if self.wraps or other.wraps:
            return other if self.wraps else self
        return Interval(max(self.low, other.low), min(self.high, other.high))

    def absolute(self) -> Interval:
        return Interval(max(self.low, -self.high, 0), self.magnitude)

    def positive_part(self) -> Interval:
        return Interval(max(self.low, 0), max(self.high, 0))

    def power(self, exponent: int) -> Interval:
        if self.wraps:
            return WHOLE_FIELD
        base = self if exponent % 2 else self.absolute()
        return Interval(base.low**exponent, base.high**exponent)

    def __str__(self) -> str:
        return f"{_short(self.low)} to {_short(self.high)}"


WHOLE_FIELD = Interval(-(2**255), 2**255, wraps=True)
BIT = Interval(0, 1)


def _short(number: int) -> str:
    return str(number) if abs(number) < 10**15 else f"{Decimal(number):.2e}"


def index_bits(count: int) -> int:
    return (count - 1).bit_length()
