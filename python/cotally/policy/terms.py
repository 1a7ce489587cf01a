"""What the values of a program are, in terms of the rows of one table that has a smallest group."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cotally.study.steps import Reference

# How a value follows from its column. A mask that is a `range` holds between two bounds, and
# `bands` never fall or never rise as the column rises. A `cut` is missing at both of its ends.
Shape = Literal["itself", "bands", "cut", "range", "other"]


@dataclass(frozen=True)
class Cell:
    """In each row, a function of its cell in one column. Equal ones are the same function."""

    column: str | None  # None for a column of the table that was merged in.
    formula: Hashable
    shape: Shape
    reference: Reference | None = field(default=None, compare=False)  # Of a Series that holds it.


class Rows(NamedTuple):
    merge: Reference | None  # The result of the merge, if there was one.
    conditions: frozenset[Cell]  # All hold.

    def within(self, other: "Rows") -> bool:
        return self.merge == other.merge and self.conditions >= other.conditions


@dataclass(frozen=True)
class Series:
    rows: Rows
    cells: frozenset[Cell]  # Several only for masks that are joined by `&`.


@dataclass(eq=False)
class Frame:
    rows: Rows
    columns: dict[Hashable, Series]
    is_fixed: bool = False  # Whether a write would reach values that are not followed.


@dataclass(frozen=True)
class Locator:
    frame: Frame


@dataclass(frozen=True)
class Groups:
    table: Series | Frame
    keys: frozenset[Cell]
    columns: tuple[Hashable, ...]  # Of a `Frame`, those to aggregate.


Term = Series | Frame | Locator | Groups


class NotProven(Exception):
    """Its text says what the step does, and what to write instead."""
