"""Which rows a table has, and what they are called."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.relational.cells import checks
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.repeats import Limit, Repeats, place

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
    cells: tuple[Column, ...] = ()  # They must agree in these too, whatever their names are now.
    can_be_returned: bool = True  # Without labels, in an order of our own that the docs state.

    @property
    def anywhere(self) -> Unordered:
        """For rows that are made of these, of which none are known to be in order."""
        return replace(self, within=None, cells=())

    def spares(self, keys: Mapping[Hashable, Column]) -> bool:
        """Whether rows that agree in these columns are in order."""
        has_cells = all(place(x, list(keys.values())) is not None for x in self.cells)
        return self.within is not None and self.within <= keys.keys() and has_cells


@dataclass(frozen=True, eq=False)
class Origin:
    """The way back from a sort, by which its rows line up with those that they were."""

    index: Index  # It holds for as long as the rows have this index.
    present: Ints  # As the sort left them.
    rows: RowSet  # Before the sort.
    back: Callable[[Ints], Ints]


@dataclass(frozen=True, eq=False)
class Nesting:
    """The first levels of an index name each row's group, as after `rolling` by group."""

    index: Index  # It holds for as long as the rows have this index.
    names: tuple[Hashable, ...]
    inner: Index  # Without those levels.


@dataclass(frozen=True, eq=False)
class SortedBy:
    """The rows that were `present` lie in the order of these columns, each rising or not."""

    present: Ints
    columns: tuple[tuple[Column, bool], ...]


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
    origin: Origin | None = None
    nesting: Nesting | None = None
    sorted_by: SortedBy | None = None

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
        is_exact = self.present is None and not self.unordered
        index = Numbered(self.sources, exact=is_exact, order=self.order)
        counts = self.present if self.of_groups else None
        return replace(self, index=replace(index, counts=counts))

    def rises_in(self, column: Column, within: Iterable[Column] = ()) -> bool:
        """Whether a column is known never to fall, among rows that agree in those `within`."""
        index, known, keys = self.index, self.sorted_by, list(within)
        if isinstance(index, Keyed) and index.firsts and len(index.levels) == 1:
            return next(iter(index.levels.values())) is column
        if column.value.is_public and not self.order:
            numbers = column.value.ints.values()
            return bool((numbers[1:] >= numbers[:-1]).all())
        if not known or self.order or not self.implies(known.present):
            return False
        for key, is_rising in known.columns:
            if place(key, [column]) is not None:
                return is_rising
            if place(key, keys) is None:
                break
        return False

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

    def require_order(self, use: str, within: Mapping[Hashable, Column] = {}) -> None:
        """`within` has columns, if only the order of rows that agree in them matters."""
        unordered = self.unordered
        if unordered and not unordered.spares(within):
            raise refuse(f"{use} depends on the order of the rows, and {unordered.reason}")

    def require_returnable(self) -> None:
        """Rows without labels can be told apart only by their order."""
        if not isinstance(self.index, Numbered):
            return
        if self.nesting and self.nesting.index is self.index:
            raise refuse(
                "these rows are labelled by their group and their number, which is secret; write "
                ".droplevel(keys) and assign them to their table, or .reset_index(drop=True)"
            )
        if self.unordered and not self.unordered.can_be_returned:
            self.require_order("returning rows")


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
