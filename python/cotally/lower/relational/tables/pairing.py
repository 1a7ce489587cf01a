"""The rows and cells of a merge.

There is a row for each row of the side whose keys may repeat, and these stay where they are: only
the other side's columns are moved to them, and only those that the program goes on to use. If the
other side may have a key several times, each row is there so many times, and spare ones are hidden.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cotally.lower.arrays import sorting
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import segments
from cotally.lower.relational.algorithms import matching
from cotally.lower.relational.cells import categories, elementwise, hashes, plain, texts
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.ratios import voided
from cotally.lower.relational.cells.repeats import Limit
from cotally.lower.relational.cells.rows import Numbered, RowSet, Unordered
from cotally.lower.relational.tables import cardinality, moving
from cotally.lower.relational.tables.frames import Table

ORIGINS = ("left_only", "right_only", "both")
BY_KEY = (
    'pandas sorts an outer merge by its Key, which has no order here; merge with how="left", '
    "and add the other table's rows with pd.concat"
)


@dataclass(frozen=True)
class Operand:
    side: str
    table: Table
    names: Sequence[Hashable]  # Of the keys.
    keys: Sequence[Column]
    limit: Limit | None
    is_kept: bool  # Whether its rows stay if they have no match.

    @property
    def offer(self) -> matching.Side:
        names = " and ".join(map(repr, self.names))
        if self.limit is None:
            return matching.Side(self.keys, self.table._rows.bits)
        failure = (
            f"merge needs the key {names} to be unique in the {self.side} table, but it is not; "
            "use drop_duplicates or groupby first, say with validate= which table may repeat it, "
            f"or {cardinality.DECLARE}"
            if self.limit.most == 1
            else f"merge needs the key {names} to occur at most {self.limit.most:,} times in the "
            f"{self.side} table, but it occurs more often"
        )
        if any(key.value.missing is not None for key in self.keys):
            failure += ". Missing keys count as equal, and dropna removes them"
        return matching.Side(self.keys, self.table._rows.bits, failure, self.limit)

    def repeated(self, times: int) -> "Operand":
        places = np.arange(self.table._rows.length).repeat(times)
        keys = [key.take(places) for key in self.keys]
        return replace(self, table=moving.taken(self.table, places), keys=keys)

    def disorder(self) -> Unordered | None:
        """Why its rows with one key may be out of pandas' order."""
        unordered = self.table._rows.unordered
        if not unordered or self.limit == Limit(1):
            return None
        is_mended = unordered.spares(dict(zip(self.names, self.keys, strict=True)))
        return None if is_mended else unordered.anywhere


class Pairs(NamedTuple):
    rows: RowSet
    cells: dict[str, dict[Hashable, Column]]  # By side.
    keys: Sequence[Column] | None  # Each row's, or None if the left cells hold them all.
    origins: Column


def paired(left: Operand, right: Operand) -> Pairs:
    is_outer = left.is_kept and right.is_kept
    lead = right if right.is_kept and not is_outer else left  # pandas follows its order.
    many, one = (left, right) if right.limit else (right, left)
    if many.limit and lead is one:
        many, one = one, many
    places = one.offer.limit.most
    matched = (matching.Sorted if one.is_kept else matching.match)(many.offer, one.offer)
    if places > 1:
        many = many.repeated(places)

    rows, own = many.table._rows, one.table._rows
    lacking, origins = None, constant(ORIGINS.index("both"), (rows.length,))
    if many.is_kept:
        lacking = compare.flip(matched.found)
        if places > 1:  # A row without a match stays once.
            is_first = public((np.arange(rows.length) % places == 0).astype(np.int64))
            rows = rows.filtered(int_arithmetic.select(is_first, constant(1), matched.found))
        origins = int_arithmetic.select(
            lacking, constant(ORIGINS.index(f"{many.side}_only")), origins
        )
    else:
        rows = rows.filtered(matched.found)
    stayed = dict(many.table._columns)
    fetched = {k: hashes.carried(x, matched.fetch, lacking) for k, x in one.table._columns.items()}
    for name, x in fetched.items():
        if x.value.ratio and lacking is None:
            fetched[name] = x.having(voided(x.value, compare.flip(matched.found)))
    keys, order = many.keys, rows.order
    if lead is one and not is_outer:
        keys = list(map(_labelled_as, keys, one.keys))
    if lead is one and (not is_outer or places > 1):
        order = (matched.fetch(segments.positions(own.length)),)

    if one.is_kept:  # Its rows follow, and those without a match are present.
        assert isinstance(matched, matching.Sorted)
        alone = int_arithmetic.multiply(own.bits, compare.flip(matched.wanted))
        rows = RowSet(rows.length + own.length, rows.index, concatenate([rows.bits, alone], 0))
        stayed = {name: _stacked(x, x.blank((own.length,))) for name, x in stayed.items()}
        fetched = {name: _stacked(x, one.table._columns[name]) for name, x in fetched.items()}
        keys = list(map(_stacked, keys, one.keys))
        only = constant(ORIGINS.index(f"{one.side}_only"), (own.length,))
        origins = concatenate([origins, only], 0)
        order = tuple(concatenate([x, segments.positions(own.length)], 0) for x in order)
    if is_outer:
        has_order = all(key.kind != "key" for key in keys)
        ties = order if lead is one and places > 1 else ()
        order = (*map(_outer_order, keys), *ties) if has_order else ()

    unordered = rows.unordered or own.unordered if is_outer else lead.table._rows.unordered
    if unordered and (is_outer or lead is one):
        unordered = unordered.anywhere
    if is_outer and not order and not unordered:
        unordered = Unordered(BY_KEY, None if ties else frozenset(left.names))
    unordered = (left if lead is right else right).disorder() or unordered

    sources = many.table._rows.sources | own.sources
    index = Numbered(sources, exact=rows.present is None and not (order or unordered), order=order)
    return Pairs(
        replace(rows, index=index, unordered=unordered),
        {many.side: stayed, one.side: fetched},
        None if many.side == "left" and not one.is_kept else keys,
        Column(Value(origins, "int"), "category", ORIGINS),
    )


def _outer_order(key: Column) -> Ints:
    """pandas puts missing numbers and text last, and other missing keys first."""
    is_last = (
        plain.is_sorted_text(key) if key.kind == "category" else key.kind in ("number", "text")
    )
    value = texts.ranked(key).value
    x = sorting.exact_key(value)
    gap = x.interval.high + 1 if is_last or key.is_object else x.interval.low - 1
    return int_arithmetic.select(value.gaps, constant(gap), x)


def _labelled_as(key: Column, other: Column) -> Column:
    if key.kind != "category" or other.kind != "category" or other.value.is_public:
        return key
    return categories.relabelled(key, other.labels, other.ordered)


def _stacked(*columns: Column) -> Column:
    return elementwise.joined(columns)
