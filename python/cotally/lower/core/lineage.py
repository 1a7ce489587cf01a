"""What tables' work notes of its instructions, so that `noise` can follow a row through them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from cotally.lower.core.privacy import Release

# The graph holds a lineage, so this module cannot import those classes.
Node: TypeAlias = Any
Ints: TypeAlias = Any


class Block(NamedTuple):
    """One owner's rows of a table whose ranges are enforced."""

    name: str
    owner: str
    length: int
    is_padded: bool


class Total(NamedTuple):
    """Sums by groups. Each term goes into at most one of them, which its row's keys pick."""

    terms: Ints
    keys: Sequence[Ints]


class Side(NamedTuple):
    """Of a match."""

    present: Ints
    keys: Sequence[Ints]
    hashes: Sequence[Ints]  # The upper half of each `Key` among them that has no gaps.
    checked: int | None  # The run stops if more rows than this have the same keys.


@dataclass(frozen=True, eq=False)
class Match:
    """Each row of `many` gets so many `places` for the rows of `one` that have its keys."""

    many: Side
    one: Side
    places: int


@dataclass
class Lineage:
    cells: dict[Node, Block] = field(default_factory=dict)  # Inputs that lie row by row.
    presences: set[Node] = field(default_factory=set)  # Those of them that are 0 for padding.
    repeats: dict[Node, int] = field(default_factory=dict)  # Proven of a block's `Key`.
    totals: dict[Node, Total] = field(default_factory=dict)
    # With the array of `one` that is fetched, or None for the bits that say what is found.
    matches: dict[Node, tuple[Match, Ints | None]] = field(default_factory=dict)
    checks: dict[Node, Match] = field(default_factory=dict)
    releases: dict[Node, Release] = field(default_factory=dict)  # The results of `noisy`.
