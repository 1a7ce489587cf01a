"""Owners' smallest groups, and what lowering must do to keep them. See `docs/spec/policies.md`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from cotally.errors import ProgramError
from cotally.study.steps import Reference


class MinGroup(NamedTuple):
    """What an owner tells its peers about one of its tables."""

    rows: int
    labels: frozenset[str]  # The columns that are for grouping, and not for aggregates.


class Owner(NamedTuple):
    """One owner, and when a cell with none of its rows can be shown."""

    name: str
    least: int
    allows_none: bool
    # If the filter also goes by other columns, the masks of those conditions that go by labels.
    by_labels: tuple[Reference, ...] | None


class Statistic(NamedTuple):
    column: Hashable  # None for a Series, or for a number of rows.
    is_size: bool
    shows_count: bool


class Aggregate(NamedTuple):
    """A step whose cells are statistics of a table's rows."""

    input: str
    operand: Reference  # A Series, a DataFrame or their groups.
    statistics: tuple[Statistic, ...]
    owners: tuple[Owner, ...]


class Suppression(NamedTuple):
    """Every party works this out from the steps. Each key is the result of a step."""

    groups: Mapping[Reference, str]  # With the input that is grouped.
    aggregates: Mapping[Reference, tuple[Aggregate, ...]]  # One for each input that is in it.
    has_merge: bool


class Unsafe(ProgramError):
    """A program that cannot be shown to keep the smallest group of these owners of an input."""

    def __init__(self, name: str, owners: Sequence[str], problem: str) -> None:
        super().__init__(problem)
        self.input, self.owners = name, owners
