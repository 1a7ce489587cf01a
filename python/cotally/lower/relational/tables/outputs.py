"""Tables, labels, dates and lists as outputs.

Hidden rows and missing cells are set to a constant before anything is opened. Present rows are
first moved to the front, unless their public labels tell where they were in any case.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cotally.lower.arrays import opening
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.permutation import ordering
from cotally.lower.relational.cells import arrays, clocks, periods, texts, times
from cotally.lower.relational.cells.columns import Column, whole
from cotally.lower.relational.cells.rows import Keyed, Labelled
from cotally.lower.traced.compiled import Decoder, Reveal, quotients, reveal_of
from cotally.lower.traced.lifting import Private, Tabular, holds_table, lift

if TYPE_CHECKING:
    from cotally.lower.relational.tables.frames import Table


def decoder(x: object) -> Decoder:
    if isinstance(x, Mapping | list | tuple):
        return _collection(x)
    if isinstance(x, arrays.Array):
        return _array(x._column)
    if isinstance(x, str | None):
        return Decoder([], lambda _: x, _form("category", ()), x)
    if isinstance(x, Private) or not holds_table(x):
        value = lift(x)
        return Decoder([value], next, reveal_of(value), 0)
    from cotally.lower.relational.tables import frames  # Late, as it needs pandas.

    if isinstance(x, Tabular) and not isinstance(x, frames.Table | frames.RowArray):
        lift(x)  # It says why it is no output.
    if not isinstance(x, frames.RowArray):
        return _table(frames.as_table(x))
    if not any(x._axes):
        return decoder(x._array)
    table, restore = x._as_table()
    found = _table(table)
    return replace(found, build=lambda parts: restore(np.asarray(found.build(parts))))


def _collection(x: Mapping[Any, object] | list[object] | tuple[object, ...]) -> Decoder:
    pairs = x.items() if isinstance(x, Mapping) else enumerate(x)
    items = {key: decoder(item) for key, item in pairs}
    form: Any = dict if isinstance(x, Mapping) else list if isinstance(x, list) else tuple

    def build(parts: Iterator[Any]) -> object:
        built = {key: item.build(parts) for key, item in items.items()}
        return built if form is dict else form(built.values())

    reveals = tuple(replace(item.reveal, name=str(key)) for key, item in items.items())
    return Decoder(
        [part for item in items.values() for part in item.parts],
        build,
        replace(_form("list", (len(items),)), parts=reveals),
        [[repr(key), item.meaning] for key, item in items.items()],
    )


def _prepared(column: Column) -> Column:
    return column.having(opening.prepared(column.value)) if column.kind == "number" else column


def _array(given: Column) -> Decoder:
    column = _prepared(given)
    opened = _opened(column, None)

    def build(parts: Iterator[Any]) -> object:
        cells = _cells(column, [np.ravel(next(parts)) for _ in opened])
        if column.kind == "category":
            cells = np.array([*column.labels, np.nan], object)[cells]
        elif column.kind in clocks.KINDS:
            cells = times.without_table(column, cells)
        elif column.kind == "period":
            cells = np.asarray(cells, object)
        return cells.reshape(column.shape)[()]

    reveal = replace(_reveal(column), shape=column.shape)
    return Decoder([Value(ints, "int") for ints in opened], build, reveal, _meaning(column))


def _table(table: Table) -> Decoder:
    import pandas as pd

    rows, index, exists = table._rows, table._rows.index, table._exists
    rows.require_returnable()
    table = table._with(table._cells)
    levels: Mapping[Hashable, Column] = {}
    if isinstance(index, Keyed):
        levels = index.levels
    elif isinstance(index, Labelled) and index.positions is not None:
        levels = {None: whole(index.positions)}
    given = [*table._columns.values(), *levels.values()]
    columns = list(map(_prepared, given))
    by_column = [_opened(column, rows.hidden) for column in columns]
    for at in range(exists.size if exists else 0):
        by_column[at] = [int_arithmetic.multiply(x, exists.along(0, at)) for x in by_column[at]]  # type: ignore[union-attr]
    opened = [x for each in by_column for x in each]
    in_place = isinstance(index, Labelled) and not levels
    kept = rows.bits if in_place else int_arithmetic.total(rows.bits, 0)
    if rows.hidden is not None and not in_place and not rows.is_compact:
        opened = ordering.sort_by([rows.hidden, *rows.order], opened)
    names, header, ndim = list(table._columns), table._header, table._ndim

    def build(parts: Iterator[Any]) -> object:
        shown = np.flatnonzero(next(parts)) if in_place else np.arange(next(parts))
        cells = [
            _for_pandas(column, [next(parts)[shown] for _ in each])
            for column, each in zip(columns, by_column, strict=True)
        ]
        labels: pd.Index = pd.RangeIndex(len(shown))
        if isinstance(index, Labelled):
            labels = index.labels[shown if in_place else cells[-1]]
        elif len(levels) == 1:
            labels = pd.Index(cells[-1], name=next(iter(levels)))
        elif levels:
            labels = pd.MultiIndex.from_arrays(cells[len(names) :], names=list(levels))
        if ndim == 1:
            return pd.Series(cells[0], labels, name=names[0])
        frame = pd.DataFrame(dict(enumerate(cells[: len(names)])), labels).set_axis(header, axis=1)
        return frame.iloc[:, np.flatnonzero(next(parts))] if exists else frame

    titles = [*names, *levels] if isinstance(index, Keyed) else names
    reveal = replace(
        _form("series" if ndim == 1 else "table", (rows.length, len(names))[:ndim]),
        parts=tuple(
            replace(_reveal(column), name="values" if title is None else str(title))
            for title, column in zip(titles, columns, strict=False)
        ),
        at_most=rows.present is not None,
        index_names=tuple(map(str, index.labels.names)) if isinstance(index, Labelled) else (),
    )
    labels = list(map(repr, index.labels)) if isinstance(index, Labelled) else None
    meaning = [labels, list(map(repr, titles)), list(map(_meaning, columns))]
    shown = [kept, *opened, *([exists] if exists else [])]
    return Decoder([Value(ints, "int") for ints in shown], build, reveal, meaning)


def public_cells(column: Column) -> Any:
    return _for_pandas(column, [x.values() for x in _opened(column, None)])


def _for_pandas(column: Column, opened: Sequence[Array]) -> Any:
    import pandas as pd

    cells: Any = _cells(column, opened)
    if column.kind == "text":
        return pd.array(cells, "str")
    if column.kind != "category":
        return cells
    labels = pd.Index(column.labels, tupleize_cols=False)
    return pd.Categorical.from_codes(cells, labels, column.ordered)


def _opened(column: Column, hidden: Ints | None) -> list[Ints]:
    if isinstance(column, texts.TextColumn):
        return texts.opened(column, hidden)
    if column.kind == "key":
        raise refuse(
            "a Key is never an output; drop that column, or write .reset_index(drop=True) if the "
            "rows are grouped by it. To return it, declare it as an mpc.Text"
        )
    shown = missing.revealed(column.value)
    shown = (
        shown
        if hidden is None
        else int_arithmetic.multiply(shown, int_arithmetic.subtract(1, hidden))
    )
    return [shown, *times.opened_clock(column)]


def _cells(column: Column, opened: Sequence[Array]) -> Any:
    """For a category, the positions of the labels, with -1 for a missing one."""
    if isinstance(column, texts.TextColumn):
        return texts.cells(column, opened)
    value, (integers, *clock) = column.value, opened
    gaps = np.asarray(integers == missing.code(value), bool)
    if column.kind == "category":
        return np.where(gaps, -1, integers)
    if isinstance(column, periods.PeriodColumn):
        return periods.cells(column, integers, gaps)
    if column.kind != "number":
        return times.cells(column, integers, gaps, clock)
    if value.kind == "real" or (gaps.any() and value.kind == "int"):
        return np.where(gaps, np.nan, quotients(integers, value))
    cells = integers.astype(bool) if value.kind == "bool" else integers
    return np.where(gaps, np.nan, cells.astype(object)) if gaps.any() else cells


def _form(kind: str, shape: tuple[int, ...]) -> Reveal:
    return Reveal("", (), False, shape, kind, None, None)


def _reveal(column: Column) -> Reveal:
    if column.kind in ("category", "text", "period"):
        return _form(column.kind, ())
    reveal = replace(reveal_of(column.value), shape=())
    if isinstance(column, clocks.TimeColumn) and not column.is_object:
        return replace(reveal, kind="datetime" if column.kind == "date" else "days")
    return reveal if column.kind == "number" else replace(reveal, kind=column.kind)


def _meaning(column: Column) -> object:
    if isinstance(column, texts.TextColumn):
        return [column.kind, column.max_bytes]
    value = column.value
    numbers = [value.kind, hex(value.denominator), hex(missing.code(value))]
    numbers += [str(times.dtype_of(column))] if isinstance(column, clocks.TimeColumn) else []
    numbers += [column.freq] if isinstance(column, periods.PeriodColumn) else []
    numbers += map(
        str, (value.infinities.below, value.infinities.above) if value.infinities else ()
    )
    numbers += [str(value.digits.packing.lowest)] if value.digits and value.digits.packing else []
    return [column.kind, *numbers, list(map(repr, column.labels))]
