"""Lines up operands by their index, as pandas does, or refuses where that would take a join."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cotally.compiler import masked, missing, ring
from cotally.compiler.graph import refuse
from cotally.compiler.ints import Ints, constant, public
from cotally.compiler.lifting import holds_secret, holds_table
from cotally.tables import arrays, checks, elementwise, moving, optional, plain
from cotally.tables.columns import Column
from cotally.tables.frames import (
    DataFrame,
    RowArray,
    SecretIndex,
    Series,
    Table,
    as_series,
    as_table,
)
from cotally.tables.rows import Labelled, Numbered, RowSet, labelled

_T = TypeVar("_T", bound=Table)
_BLANK = plain.column_of(None)


def is_table(x: object) -> bool:
    return isinstance(x, Table | pd.Series | pd.DataFrame)


def is_mask(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and all(isinstance(item, bool | np.bool_) for item in key)
    if isinstance(key, Table | SecretIndex):
        return True
    if isinstance(key, np.ndarray | pd.Series):
        return bool(key.dtype == bool)
    return holds_secret(key) and getattr(key, "shape", True) != ()


def onto(table: _T, rows: RowSet) -> _T:
    """The table's cells for these rows: missing where it has no such row."""
    columns, held = _located(table, rows)
    lacking = None if rows.implies(held) else masked.flip(held)
    return table._with({name: x.blanked(lacking) for name, x in columns.items()}, rows)


def are_same(a: RowSet, b: RowSet) -> bool:
    """Whether they are the same rows, after a check if only absent groups can make them differ."""
    if a.is_same(b):
        return True
    if not (a.is_unfiltered and b.is_unfiltered):
        return False
    if a.has_index_of(b):
        _require_same(a.bits, b.bits)
        return True
    for rows in (a, b):
        rows.require_all("matching rows by position", "")
        rows.require_numbers()
    return a.is_same(b)


def _require_same(a: Ints, b: Ints) -> None:
    checks.require(
        masked.equal(a, b),
        "whether the same groups have rows in two results",
        f"these must have the same labels, but a group has rows in only one. {checks.KEEP_GROUPS}",
    )


def places_in(table: Table, rows: RowSet) -> Ints:
    """Each of these rows' place in the table, from 1, or 0 where it has no such row."""
    return missing.filled(onto(moving.places(table), rows)._column.value, 0).ints


def cells_for(x: object, rows: RowSet) -> object:
    """One operand of `elementwise` for these rows: a Series by label, and an array by position."""
    if isinstance(x, RowArray):
        if not are_same(x._series._rows, rows):
            raise refuse("this array is for other rows, and both their numbers are secret")
        return x._series._column
    if is_table(x):
        return onto(as_series(x), rows)._column
    if isinstance(x, Column):
        return x  # It has been lined up already.
    x = arrays.unwrapped(x)
    if isinstance(x, list | tuple) and holds_table(x):
        x = elementwise.joined(list(map(arrays.unwrapped, x)))
    if shape := shape_of(x):
        rows.require_positions(
            "matching an array or a list by position", "use a Series of the table"
        )
        if shape != (rows.length,):
            raise ValueError(f"values of shape {shape} do not match {rows.length} rows")
    return x


def mask_for(x: object, rows: RowSet) -> Ints:
    if isinstance(x, SecretIndex):
        is_unique = isinstance(rows.index, Numbered) and rows.index.unique
        if not (
            is_unique or (isinstance(rows.index, Labelled) and rows.index.labels.is_unique)
        ) or not x._rows.has_index_of(rows):
            raise _unmatched()
        return x._rows.bits
    if isinstance(x, Series) and x._rows.present is not None and x._rows.of_groups:
        columns, held = _located(x, rows)
        if not rows.implies(held):
            checks.raise_unless(
                missing.either(rows.hidden, held),
                "whether a mask has a value for every group",
                f"this mask lacks a group, which has no rows there. {checks.KEEP_GROUPS}",
            )
        x = columns[x._name]
    column = elementwise.as_column(cells_for(x, rows)).broadcast((rows.length,))
    if column.kind != "number" or not column.is_bool:
        raise refuse("a mask must be boolean; a secret cannot pick rows by position or by label")
    if column.value.missing is not None:
        raise refuse(
            "this mask may lack a value for some rows; compute it from the table that it filters, "
            "or from one with more rows, or write .fillna(False)"
        )
    return column.value.ints


def union(tables: Sequence[Table], sort: bool = True) -> RowSet:
    """The rows that any of the tables has."""
    rows = tables[0]._rows
    for table in tables[1:]:
        other = table._rows
        unordered = rows.unordered or other.unordered
        _require_numbers(rows, other)
        may_reorder = sort and _is_shuffled(rows) and not rows.is_same(other)
        is_labelled = isinstance(rows.index, Labelled)
        if sort and is_labelled and not rows.is_same(other):
            may_reorder = may_reorder or not _are_sorted(rows.labels, other.labels)
        if not rows.has_index_of(other) or (may_reorder and is_labelled):
            rows = _all_labels(Series(rows, {None: _BLANK}), table, sort)
        elif not rows.is_same(other):
            if isinstance(rows.index, Numbered) and not rows.index.unique:
                raise _unmatched()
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


def combined(
    operands: Sequence[object],
    function: Callable[..., Column],
    *,
    same_rows: bool = False,
    across: bool = True,
) -> Any:
    """Applies a function of columns to tables, arrays and scalars.

    Beside a DataFrame, a Series or a list has a cell for each column if `across`, else each row.
    """
    operands = [as_table(x) if is_table(x) else x for x in operands]
    frames = [x for x in operands if isinstance(x, DataFrame)]
    exists = None
    if frames:
        operands, exists = _with_all_columns(operands, frames[0], same_rows, across)
        frames = [x for x in operands if isinstance(x, DataFrame)]
    tables = frames if frames and across else [x for x in operands if isinstance(x, Table)]
    if not tables:
        rows = next(x for x in operands if isinstance(x, RowArray))._series._rows
        return RowArray(Series(rows, {None: function(*(cells_for(x, rows) for x in operands))}))
    if same_rows and not all(are_same(tables[0]._rows, table._rows) for table in tables):
        raise refuse(
            "these may not have the same rows in the same order; take both from one table, "
            "before filtering it or after"
        )
    rows = tables[0]._rows if same_rows and tables[0]._rows.of_groups else union(tables)
    index, first = rows.index, tables[0]._rows.index
    if isinstance(index, Labelled) and isinstance(first, Labelled) and index.labels.nlevels == 1:
        named = index.labels.rename(first.labels.names[0])  # pandas keeps the left name.
        rows = rows if index is first else replace(rows, index=replace(index, labels=named))
    if not frames:
        names = [next(iter(table._columns)) for table in tables]
        name = names[0] if len(set(names)) == 1 else None
        return Series(rows, {name: function(*(cells_for(x, rows) for x in operands))})
    spread = [per_column(x, frames[0], rows, across) for x in operands]
    header = frames[0]._header
    for cells in spread:
        if list(cells) != list(header):
            if same_rows:
                raise ValueError("these DataFrames do not have the same columns")
            header = header.union(pd.Index(list(cells)))
    columns = {name: function(*(cells.get(name, _BLANK) for cells in spread)) for name in header}
    result = DataFrame(rows, columns, header)
    return result if exists is None else optional.marked(result, exists)


def _with_all_columns(
    operands: Sequence[object], frame: DataFrame, same: bool, across: bool
) -> tuple[Sequence[object], Ints | None]:
    """Operands without absent columns, and which columns their result has. It may check them."""
    header, bits, found = optional.whole(frame)._header, [], []
    for x in operands:
        if isinstance(x, DataFrame):
            bits.append(optional.existence(x, x._cells))
            found.append(list(x._cells) == list(header))
        elif isinstance(x, Series) and across:
            bits.append(x._rows.bits)
            found.append(x._rows.labels is not None and list(x._rows.labels) == list(header))
        elif not isinstance(x, Series | RowArray):
            found.append(len(shape_of(arrays.unwrapped(x))) < 2 - across)
    differ = not all(map(bits[0].is_same, bits))
    if all(x.constant == 1 for x in bits):
        return operands, None
    # Where the columns differ, pandas sorts them.
    if not all(found) or (differ and not same and not header.is_monotonic_increasing):
        for x in operands:
            if isinstance(x, Series) and across:
                x._rows.require_all("matching a Series with columns", "for rows write axis=0")
        return operands, None
    for each in bits[1:] if differ and same else []:
        _require_same(bits[0], each)
    opened = optional.padded if differ and not same else optional.whole
    return [opened(x) if isinstance(x, DataFrame) else x for x in operands], missing.either(*bits)


def per_column(x: Any, frame: Table, rows: RowSet, across: bool) -> dict[Hashable, object]:
    """What an operand holds for each of a frame's columns: missing cells for one that it lacks."""
    x = as_table(x) if is_table(x) else x
    if isinstance(x, DataFrame):
        return dict(onto(optional.padded(x), rows)._columns)
    if isinstance(x, Series) and across:
        x = moving.in_label_order(x)
        labels = x._rows.labels
        if labels is None or not x._rows.is_unfiltered:
            raise refuse("pandas would match this Series with the columns; for rows write axis=0")
        column = x._column.blanked(x._rows.hidden)
        return {label: column.take(at) for at, label in enumerate(labels)}
    shape = () if isinstance(x, Series | RowArray) else shape_of(arrays.unwrapped(x))
    if len(shape) == 2 and shape[1] == len(frame._columns):
        grid = elementwise.as_column(arrays.unwrapped(x))
        cells = [grid.take(np.s_[:, at]) for at in range(shape[1])]  # type: ignore[arg-type]
        arrays_by_name = zip(frame._columns, map(arrays.wrapped, cells), strict=True)
        return {name: cells_for(y, rows) for name, y in arrays_by_name}
    if shape and across:
        return dict(zip(frame._columns, map(arrays.unwrapped, x), strict=True))
    return dict.fromkeys(frame._columns, cells_for(x, rows))


def shape_of(x: object) -> tuple[int, ...]:
    if isinstance(x, list | tuple | range):
        return (len(x), *(shape_of(x[0]) if len(x) else ()))
    if isinstance(x, dict | set):
        raise refuse(
            f"a {type(x).__name__} does not match a secret table's rows; write pd.Series(x)"
        )
    return tuple(getattr(x, "shape", ()))


def _located(table: Table, rows: RowSet) -> tuple[dict[Hashable, Column], Ints]:
    """The table's cells in the order of these rows, and whether it has each."""
    _require_numbers(table._rows, rows)
    if table._rows.has_index_of(rows):
        return table._columns, table._rows.bits
    table = moving.in_label_order(table)
    ours, wanted = table._rows.labels, rows.labels
    if not rows.length:
        return moving.taken(table, np.arange(0))._columns, rows.bits
    if ours is not None and wanted is not None and not len(ours):
        blank = {name: x.blank((rows.length,)) for name, x in table._columns.items()}
        return blank, constant(0, (rows.length,))
    if ours is None or wanted is None or not ours.is_unique:
        return _in_secret_order(table, rows)
    if ours.nlevels < wanted.nlevels and set(ours.names) <= set(wanted.names) - {None}:
        others: Any = [name for name in wanted.names if name not in ours.names]
        wanted = wanted.droplevel(others)
    if ours.nlevels != wanted.nlevels or (ours.nlevels > 1 and ours.names != wanted.names):
        raise _unmatched()
    positions = ours.get_indexer(wanted)
    found = moving.taken(table, np.maximum(positions, 0))
    return found._columns, found._rows.filtered(public(positions >= 0)).bits


def _in_secret_order(table: Table, rows: RowSet) -> tuple[dict[Hashable, Column], Ints]:
    index = rows.index
    if not isinstance(index, Labelled) or index.positions is None:
        raise _unmatched()
    columns, held = _located(table, labelled(index.labels))
    positions = index.positions
    found = {name: x.moved(lambda y: moving.at(y, positions)) for name, x in columns.items()}
    return found, moving.at(held, positions)


def _require_numbers(a: RowSet, b: RowSet) -> None:
    if not a.has_index_of(b):
        a.require_numbers()
        b.require_numbers()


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
        raise _unmatched()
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
    rows = rows.filtered(missing.either(_located(a, rows)[1], _located(b, rows)[1]))
    rows = replace(rows, of_groups=_of_groups(a._rows, b._rows))
    in_order = (x._rows.labels is not None and _follows(x._rows.labels, ours) for x in given)
    if not sort or any(in_order) or not (a._rows.labels.is_unique and theirs.is_unique):  # type: ignore[union-attr]
        return rows
    if all(x._rows.labels is not None and x._rows.present is None for x in given):
        return rows
    # pandas keeps an order that both share.
    first, second = (places_in(x, rows) for x in given)
    differences = ring.total(masked.flip(masked.equal(first, second)), 0)
    key = ring.multiply(first, masked.is_zero(differences))
    return moving.sorted_by(Series(rows, {None: _BLANK}), [key])._rows


def _is_text_beside(rows: RowSet, other: pd.Index) -> bool:
    """Whether plain labels, which may all be absent, meet categories that have another order."""
    if rows.present is None or isinstance(rows.labels, pd.CategoricalIndex):
        return False
    return isinstance(other, pd.CategoricalIndex) and not other.categories.is_monotonic_increasing


def _follows(some: pd.Index, every: pd.Index) -> bool:
    return bool((np.diff(every.get_indexer(some)) > 0).all()) if every.is_unique else True


def _unmatched() -> Exception:
    return refuse(
        "pandas would match these rows by their index, which is secret or differs here; take both "
        "from one table, or join the tables with merge"
    )
