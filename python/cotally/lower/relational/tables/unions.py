"""The rows that any of several tables has, in the order that pandas gives them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import plain
from cotally.lower.relational.cells.rows import Labelled, Numbered, RowSet, labelled
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.alignment import (
    located,
    places_in,
    require_numbers_of,
    unmatched,
)
from cotally.lower.relational.tables.frames import Series, Table

_BLANK = plain.column_of(None)


def union(tables: Sequence[Table], sort: bool = True) -> RowSet:
    """The rows that any of the tables has."""
    rows = tables[0]._rows
    for table in tables[1:]:
        other = table._rows
        unordered = rows.unordered or other.unordered
        require_numbers_of(rows, other)
        may_reorder = sort and _is_shuffled(rows) and not rows.is_same(other)
        is_labelled = isinstance(rows.index, Labelled)
        if sort and is_labelled and not rows.is_same(other):
            may_reorder = may_reorder or not _are_sorted(rows.labels, other.labels)
        if not rows.has_index_of(other) or (may_reorder and is_labelled):
            rows = _all_labels(Series(rows, {None: _BLANK}), table, sort)
        elif not rows.is_same(other):
            if isinstance(rows.index, Numbered) and not rows.index.unique:
                raise unmatched()
            if may_reorder:
                raise refuse(
                    "pandas would undo the sort, unless these filters keep the same rows; sort "
                    "afterwards, or write .where(mask) in place of the filter"
                )
            if rows.implies(other.bits):
                rows = other
            elif not other.implies(rows.bits):
                either, of_groups = missing.either(rows.bits, other.bits), _of_groups(rows, other)
                rows = RowSet(rows.length, rows.index, either, of_groups=of_groups)
        if unordered and not rows.unordered:
            rows = replace(rows, unordered=unordered)
        if isinstance(rows.index, Numbered) and rows.index.exact:
            rows = replace(rows, index=replace(rows.index, sources=rows.sources | other.sources))
    return rows


def _are_sorted(a: pd.Index | None, b: pd.Index | None) -> bool:
    """Whether these labels are in the order that pandas gives a union of some of each."""
    if a is None or b is None or not (a.is_unique and a.equals(b)):
        return True
    return list(map(str, _sorted_union(a, b))) == list(map(str, a))


def _sorted_union(a: pd.Index, b: pd.Index) -> pd.Index:
    """pandas sorts only labels that differ."""
    return a.union(b[:-1]) if a.equals(b) and len(b) > 1 else a.union(b)


def _of_groups(a: RowSet, b: RowSet) -> bool:
    return a.is_unfiltered and b.is_unfiltered


def _is_shuffled(rows: RowSet) -> bool:
    """Whether a secret sort has taken the rows out of the order of their labels."""
    index = rows.index
    if isinstance(index, Numbered):
        return not index.rising
    return index.positions is not None if isinstance(index, Labelled) else index.firsts is None


def _all_labels(a: Table, b: Table, sort: bool) -> RowSet:
    given = a, b
    a, b = moving.in_label_order(a), moving.in_label_order(b)
    ours, theirs = a._rows.labels, b._rows.labels
    if ours is None or theirs is None or a._rows.sources or b._rows.sources:
        raise unmatched()
    if ours.nlevels != theirs.nlevels:
        return given[ours.nlevels < theirs.nlevels]._rows
    if sort and (_is_text_beside(a._rows, theirs) or _is_text_beside(b._rows, ours)):
        raise refuse(
            "pandas' order for these labels depends on their types and on whether any has rows; "
            "make both keys categories of the same labels, or both text with .astype(str)"
        )
    is_kept = ours.equals(theirs) and not (sort and ours.is_unique)
    if not is_kept:
        ours = _sorted_union(ours, theirs) if sort else ours.union(theirs, False)
    rows = labelled(ours)
    rows = rows.filtered(missing.either(located(a, rows)[1], located(b, rows)[1]))
    rows = replace(rows, of_groups=_of_groups(a._rows, b._rows))
    in_order = (x._rows.labels is not None and _follows(x._rows.labels, ours) for x in given)
    if not sort or any(in_order) or not (a._rows.labels.is_unique and theirs.is_unique):  # type: ignore[union-attr]
        return rows
    if all(x._rows.labels is not None and x._rows.present is None for x in given):
        return rows
    # pandas keeps an order that both share.
    first, second = (places_in(x, rows) for x in given)
    differences = int_arithmetic.total(compare.flip(compare.equal(first, second)), 0)
    key = int_arithmetic.multiply(first, compare.is_zero(differences))
    return moving.sorted_by(Series(rows, {None: _BLANK}), [key])._rows


def _is_text_beside(rows: RowSet, other: pd.Index) -> bool:
    """Whether plain labels, which may all be absent, meet categories that have another order."""
    if rows.present is None or isinstance(rows.labels, pd.CategoricalIndex):
        return False
    return isinstance(other, pd.CategoricalIndex) and not other.categories.is_monotonic_increasing


def _follows(some: pd.Index, every: pd.Index) -> bool:
    return bool((np.diff(every.get_indexer(some)) > 0).all()) if every.is_unique else True
