"""Moves whole rows: their cells, their labels and their presence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.permutation import gathering, ordering
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.cells import categories, hashes, plain, repeats, texts
from cotally.lower.relational.cells.columns import Column, pick, whole
from cotally.lower.relational.cells.ratios import on_demand, voided
from cotally.lower.relational.cells.rows import (
    Index,
    Keyed,
    Labelled,
    Numbered,
    Origin,
    RowSet,
    SortedBy,
    groups_labelled,
)
from cotally.lower.relational.tables.frames import Series, Table

_T = TypeVar("_T", bound=Table)
Move = Callable[[list[Ints]], list[Ints]]


def taken(table: _T, positions: Array) -> _T:
    """The rows at these public positions, which count hidden rows too."""
    rows, index = table._rows, table._rows.index
    if isinstance(index, Numbered):
        is_prefix = np.array_equal(positions, np.arange(len(positions)))
        index = Numbered(index.sources, exact=index.exact and is_prefix, unique=False)
    elif isinstance(index, Keyed):
        levels = {name: level.take(positions) for name, level in index.levels.items()}
        index = Keyed(levels, is_tied=index.is_tied)
    elif index.positions is None:
        index = Labelled(index.labels[positions])
    else:
        index = Labelled(index.labels, pick(index.positions, positions))
    kept = _like(rows, index, pick(rows.bits, positions))
    times = int(np.unique_counts(positions).counts.max(initial=1)) if rows.repeats else 1
    return _with_repeats(table, table._each(lambda column: column.take(positions), kept), times)


def sorted_by(table: _T, keys: Sequence[Ints]) -> _T:
    """In stable order of the keys. Hidden rows are sorted like any others."""
    return moved(table, lambda arrays: ordering.sort_by([*keys, *table._rows.order], arrays))


def hidden_last(table: _T, keys: Sequence[Ints] = ()) -> _T:
    """As `sorted_by`, with the present rows first."""
    rows = table._rows
    return compact(along(table, Segments([compare.flip(rows.bits), *keys], rows.order)))


def sorted_on(table: _T, keys: Sequence[Ints], columns: Sequence[tuple[Column, bool]]) -> _T:
    """As `hidden_last`, for keys that stand for these columns, each rising or not."""
    found = hidden_last(table, keys)
    moved = dict(zip(_cells(table), _cells(found), strict=True))
    if not all(column in moved for column, _ in columns):
        return found
    known = SortedBy(found._rows.bits, tuple((moved[x], bool(rises)) for x, rises in columns))
    return found._with(rows=replace(found._rows, sorted_by=known))


def along(table: _T, segments: Segments) -> _T:
    """In the order of these segments. Rows with distinct numbers remember the way back."""
    found, before = rearranged(table, segments.sorted), table._rows
    if not (isinstance(before.index, Numbered) and before.index.unique):
        return found
    origin = Origin(found._rows.index, found._rows.bits, before, segments.unsorted)
    return found._with(rows=replace(found._rows, origin=origin))


def at_origin(table: _T) -> _T | None:
    """The rows where they were before a sort, if that is known."""
    rows, origin = table._rows, table._rows.origin
    if not origin or origin.index is not rows.index:
        return None
    is_whole = rows.bits is origin.present or rows.present is None
    before = origin.rows if is_whole else origin.rows.filtered(origin.back(rows.bits))
    return table._each(lambda x: hashes.carried(x, origin.back), before)


def compact(table: _T) -> _T:
    """Records that the present rows come first."""
    return table._with(rows=replace(table._rows, compact=table._rows.present))


def rearranged(table: _T, move: Callable[[Ints], Ints]) -> _T:
    """As `moved`, for a move that takes one array at a time, such as those of `Segments`."""
    found = moved(table, lambda arrays: list(map(move, arrays)))
    index, before = found._rows.index, table._rows.index
    if isinstance(before, Keyed):
        levels = {name: hashes.carried(x, move) for name, x in before.levels.items()}
        index = Keyed(levels, is_tied=before.is_tied)
    found = table._each(lambda x: hashes.carried(x, move), replace(found._rows, index=index))
    return _with_repeats(table, found)


def in_row_order(table: _T) -> _T:
    """Does the sort that `RowSet.order` has put off."""
    return rearranged(table, Segments(table._rows.order).sorted) if table._rows.order else table


def moved(table: _T, move: Move) -> _T:
    """`move` rearranges a list of arrays, all alike, and repeats no row."""
    rows, index = table._rows, table._rows.index
    extras = [rows.bits]
    if isinstance(index, Labelled):
        extras.append(index.positions or public(np.arange(rows.length)))
    columns, extras = moved_columns(_cells(table), extras, move)
    new: Index
    if isinstance(index, Numbered):
        new = replace(index, exact=False, rising=False, order=(), counts=None)
    elif isinstance(index, Keyed):
        new = Keyed(dict(zip(index.levels, columns[len(table._columns) :], strict=True)))
    elif extras[1].is_public:
        new = Labelled(index.labels[extras[1].values()])
    else:
        new = Labelled(index.labels, extras[1])
    named = dict(zip(table._columns, columns, strict=False))
    return _with_repeats(table, table._with(named, _like(rows, new, extras[0])))


def _with_repeats(before: Table, after: _T, times: int = 1) -> _T:
    """Also follows the columns within which unordered rows are in order."""
    if (unordered := before._rows.unordered) and unordered.cells:
        places = [repeats.place(x, _cells(before)) for x in unordered.cells]
        cells = tuple(_cells(after)[at] for at in places if at is not None)
        unordered = unordered.anywhere if None in places else replace(unordered, cells=cells)
        after = after._with(rows=replace(after._rows, unordered=unordered))
    if not before._rows.repeats:
        return after
    known = repeats.carried(before._rows.repeats, _cells(before), _cells(after), times)
    return after._with(rows=replace(after._rows, repeats=known))


def _cells(table: Table) -> list[Column]:
    """Its columns, and then its secret labels."""
    index = table._rows.index
    return [*table._columns.values(), *(index.levels.values() if isinstance(index, Keyed) else ())]


def _like(rows: RowSet, index: Index, present: Ints) -> RowSet:
    return RowSet(present.size, index, present, of_groups=rows.of_groups, unordered=rows.unordered)


def moved_columns(
    columns: Sequence[Column], extras: Sequence[Ints], move: Move
) -> tuple[list[Column], list[Ints]]:
    """Moves columns, with their missing bits, and further arrays, in one call of `move`."""
    results = iter(move([*(x for column in columns for x in _arrays(column)), *extras]))
    found = [_from_arrays(column, results) for column in columns]
    for at, column in enumerate(columns):
        if exact := column.value.ratio:
            top, bottom = move([exact.top, exact.bottom])
            value = found[at].value
            value = on_demand(value, value.exactly(replace(exact, top=top, bottom=bottom)))
            found[at] = column.having(value)
        if known := column.value.digits:
            known = known.moved(lambda ints: move([ints])[0])
            found[at] = found[at].having(found[at].value.known(known))
    return found, list(results)


def _arrays(column: Column) -> list[Ints]:
    return [*texts.numbers_of(column), column.value.gaps]


def _from_arrays(like: Column, arrays: Iterator[Ints]) -> Column:
    if isinstance(like, texts.TextColumn):
        return texts.of_limbs([next(arrays) for _ in like.limbs], like.max_bytes, next(arrays))
    return like.having(replace(like.value, ints=next(arrays), missing=next(arrays)))


def in_label_order(table: _T) -> _T:
    """Undoes a secret reordering of rows with public labels. A label that is gone is hidden."""
    rows, index = table._rows, table._rows.index
    if not isinstance(index, Labelled) or index.positions is None:
        return table
    count = len(index.labels)
    places = compare.equal(index.positions.reshape((rows.length, 1)), public(np.arange(count)))

    def back(x: Ints) -> Ints:
        low = x.interval.low
        above = int_arithmetic.subtract(x, low).reshape((1, 1, rows.length))
        placed = int_arithmetic.matmul(above, places.reshape((1, rows.length, count))).reshape(
            (count,)
        )
        return int_arithmetic.add(placed, low).narrow(x.interval)

    present = None
    if rows.present is not None or rows.length < count:
        counted = int_arithmetic.multiply(places, rows.bits.reshape((rows.length, 1)))
        present = int_arithmetic.total(counted, 0).narrow(BIT)
    placed = groups_labelled(index.labels, present, rows.of_groups and rows.length == count)
    unused = compare.is_zero(int_arithmetic.total(places, 0)) if rows.length < count else None
    found = table._each(lambda column: column.moved(back), placed)
    return found._each(lambda x: x.having(voided(x.value, unused)) if x.value.ratio else x)


def places(table: Table) -> Series:
    """Counts the present rows from 1, as they lie."""
    return Series(table._rows, {None: whole(int_arithmetic.running_total(table._rows.bits, 0))})


def at(x: Ints, positions: Ints) -> Ints:
    """The elements at these secret positions, which are known to be inside `x`."""
    if x.constant is not None:
        return constant(x.constant, positions.shape)
    if x.is_public:
        return lookups.lookup(x, positions)
    if not positions.size:
        return positions
    found = gathering.gather(x.reshape((1, x.size, 1)), positions.reshape((1, positions.size)))
    return found.reshape(positions.shape)


def labels_at(labels: pd.Index, positions: Ints) -> Column:
    """Public labels at secret positions, as cells."""
    if labels.nlevels > 1:
        distinct = tuple(labels.unique())
        cells = categories.listed(labels.unique().get_indexer(labels), distinct)
    else:
        cells = plain.column_of(labels)
    return cells.moved(lambda x: at(x, positions))
