"""Which rows a table has, and what they are called."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.relational.cells import checks
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.repeats import Limit, Repeats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Numbered:
    """Row numbers, which no output shows. Unless they are `exact`, they match only themselves."""

    sources: frozenset[str]  # The inputs whose records the rows are, for the plan's warning.
    exact: bool = False  # Whether pandas would number the rows 0, 1, 2, ..., hidden ones included.
    unique: bool = True
    rising: bool = True  # False once the rows have been sorted away from their numbers' order.
    # If there are any, the rows count as stably sorted by these keys, but have not been moved. Some
    # rows are then hidden. Whatever depends on the order of rows must heed this.
    order: tuple[Ints, ...] = ()
    counts: Ints | None = None  # For groups that were renumbered: those that pandas numbers.


@dataclass(frozen=True, eq=False)
class Labelled:
    """Public labels. After a secret reordering, `positions` says which label each row has."""

    labels: pd.Index
    positions: Ints | None = None


@dataclass(frozen=True, eq=False)
class Keyed:
    """Secret labels, by the name of their level. They match only those of the same grouping."""

    levels: Mapping[Hashable, Column]
    firsts: Ints | None = None  # Straight from `groupby`, the rows that stand for the groups.
    is_tied: bool = False  # Whether pandas may give equal cells each other's labels.

    def is_same(self, other: Keyed) -> bool:
        if not (self.firsts and other.firsts) or list(self.levels) != list(other.levels):
            return False
        pairs = zip(self.levels.values(), other.levels.values(), strict=True)
        return self.firsts.is_same(other.firsts) and all(
            a.value.ints.is_same(b.value.ints)
            and (a.kind, a.labels, a.value.denominator) == (b.kind, b.labels, b.value.denominator)
            for a, b in pairs
        )


Index: TypeAlias = Numbered | Labelled | Keyed


@dataclass(frozen=True)
class Unordered:
    """Rows that are not in pandas' order, which cannot be had or would reveal too much."""

    reason: str  # With advice.
    within: frozenset[Hashable] | None = None  # Rows that agree in these columns are in order.


@dataclass(frozen=True, eq=False)
class RowSet:
    length: int
    index: Index
    present: Ints | None = None  # None if every row is.
    filters: tuple[Ints, ...] = ()  # Further bits that are known to be 1 in each present row.
    compact: Ints | None = None  # Bits that are known to have all their ones before their zeros.
    of_groups: bool = False  # Whether only groups without rows are hidden, so usually none is.
    unordered: Unordered | None = None
    repeats: tuple[Repeats, ...] = ()

    def __post_init__(self) -> None:
        if self.present is not None and (self.present.constant == 1 or not self.length):
            object.__setattr__(self, "present", None)

    @property
    def bits(self) -> Ints:
        """`present`, with ones for None."""
        return constant(1, (self.length,)) if self.present is None else self.present

    @property
    def hidden(self) -> Ints | None:
        return None if self.present is None else compare.flip(self.present)

    @property
    def sources(self) -> frozenset[str]:
        return self.index.sources if isinstance(self.index, Numbered) else frozenset()

    @property
    def is_compact(self) -> bool:
        """Whether the present rows are known to come first, and in their order."""
        return self.present is self.compact and not self.order

    @property
    def order(self) -> tuple[Ints, ...]:
        return self.index.order if isinstance(self.index, Numbered) else ()

    def filtered(self, keep: Ints) -> RowSet:
        if self.implies(keep):
            return self
        filters = (*self.filters, self.bits, keep)
        present = int_arithmetic.multiply(self.bits, keep)
        return replace(self, present=present, filters=filters, of_groups=False)

    def unique_in(self, columns: Iterable[Column]) -> RowSet:
        return replace(self, repeats=(*self.repeats, Repeats(tuple(columns), Limit(1))))

    def implies(self, bits: Ints) -> bool:
        """Whether the bits are known to be 1 in every present row."""
        known = (self.bits, *self.filters)
        return bits.constant == 1 or not self.length or any(map(bits.is_same, known))

    def renumbered(self) -> RowSet:
        index = Numbered(self.sources, exact=self.present is None, order=self.order)
        counts = self.present if self.of_groups else None
        return replace(self, index=replace(index, counts=counts))

    def has_index_of(self, other: RowSet) -> bool:
        """Whether rows at the same position have the same label, be they present or not."""
        if self.index is other.index:
            return True
        if self.length != other.length:
            return False
        if isinstance(self.index, Numbered) and isinstance(other.index, Numbered):
            ours, theirs = self.index.counts, other.index.counts
            if ours and theirs and ours.is_same(theirs):
                return True
            return self.index.exact and other.index.exact
        if isinstance(self.index, Labelled) and isinstance(other.index, Labelled):
            a, b = self.index, other.index
            if a.positions and b.positions:
                return a.positions.is_same(b.positions) and a.labels.equals(b.labels)
        if isinstance(self.index, Keyed) and isinstance(other.index, Keyed):
            return not self.length or self.index.is_same(other.index)
        first, second = self.labels, other.labels
        return first is not None and second is not None and first.equals(second)

    def is_same(self, other: RowSet) -> bool:
        return self.has_index_of(other) and self.implies(other.bits) and other.implies(self.bits)

    @property
    def labels(self) -> pd.Index | None:
        """Each row's label, hidden rows included, if that is public."""
        import pandas as pd

        if isinstance(self.index, Numbered):
            return pd.RangeIndex(self.length) if self.index.exact else None
        if isinstance(self.index, Labelled) and self.index.positions is None:
            return self.index.labels
        return None

    @property
    def is_unfiltered(self) -> bool:
        """Whether every row is present, if every group has rows."""
        return self.present is None or self.of_groups

    def require_all(self, use: str, instead: str) -> None:
        """Afterwards no row is hidden, or the run has stopped. This changes the set in place."""
        if self.present is None:
            return
        if not self.of_groups:
            raise refuse(
                f"{use} needs the number of rows, which is secret after a filter, a join or "
                f"max_rows; {instead}"
            )
        require_groups(self.present, use)
        vars(self).update(filters=(*self.filters, self.present), present=None, compact=None)

    def require_positions(self, use: str, instead: str) -> None:
        self.require_order(use)
        self.require_all(use, instead)

    def require_numbers(self) -> None:
        """Makes the row numbers of groups public, for work by label. It changes the set too."""
        index = self.index
        if isinstance(index, Numbered) and index.counts and not index.exact:
            self.require_order("a row's number")
            require_groups(index.counts, "a row's number")
            vars(self).update(index=replace(index, exact=True))

    def require_order(self, use: str, within: Iterable[Hashable] = ()) -> None:
        """`within` names columns, if only the order of rows that agree in them matters."""
        unordered = self.unordered
        if unordered and (unordered.within is None or not unordered.within <= set(within)):
            raise refuse(f"{use} depends on the order of the rows, and {unordered.reason}")


def require_groups(exists: Ints, use: str) -> None:
    checks.require(
        exists,
        "whether every group has rows",
        f"{use} needs every group to have rows, but one has none. {checks.KEEP_GROUPS}",
    )


def labelled(labels: pd.Index, present: Ints | None = None) -> RowSet:
    return RowSet(len(labels), Labelled(labels), present)


def groups_labelled(labels: pd.Index, present: Ints | None, of_groups: bool = True) -> RowSet:
    return RowSet(len(labels), Labelled(labels), present, of_groups=of_groups)
