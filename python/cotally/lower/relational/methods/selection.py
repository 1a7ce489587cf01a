"""Picking columns and rows: `[]`, `loc` and `iloc`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.relational.cells import arrays, categories, checks, elementwise
from cotally.lower.relational.cells.columns import Column, pick
from cotally.lower.relational.cells.rows import Labelled, RowSet, labelled
from cotally.lower.relational.methods import assignment, gathering
from cotally.lower.relational.tables import alignment, moving, optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, by_name
from cotally.lower.relational.tables.registry import attribute, method
from cotally.lower.traced.lifting import Traced, holds_secret
from cotally.study.forms import Form


@method(Series, DataFrame, names="__getitem__")
def get_item(table: Table, key: Any) -> Any:
    key = key(table) if callable(key) else key
    if isinstance(key, DataFrame):
        return table.where(key)
    if alignment.is_mask(key):
        return filtered(table, alignment.mask_for(key, table._rows))
    if isinstance(key, slice):
        by_position = all(isinstance(end, int | None) for end in (key.start, key.stop))
        return (table.iloc if by_position else table.loc)[key]
    return _columns(table, key) if isinstance(table, DataFrame) else _at_labels(table, key)


@optional.renaming
def filtered(table: Table, keep: Ints) -> Table:
    if keep.is_public and table._rows.labels is not None and not table._rows.sources:
        return at_public_labels(table, np.flatnonzero(keep.values()))
    return table._with(rows=table._rows.filtered(keep))


def at_public_labels(table: Table, positions: Any, labels: Any = None) -> Table:
    """As `moving.taken`, but the rows keep their labels, or get these."""
    found = moving.taken(table, np.asarray(positions, int))
    ours: Any = table._rows.labels
    labels = ours[positions] if labels is None else labels
    return found._with(rows=replace(found._rows, index=Labelled(labels)))


def cell(table: Table, at: int) -> Any:
    """One row, which is present: a scalar of a Series, or a Series of a DataFrame."""
    labels = table._rows.labels
    cells = [column.take(at) for column in table._columns.values()]
    return _row(table, cells, None if labels is None else labels[at])


def require_labels(rows: RowSet, key: Any) -> None:
    """Stops the run where pandas would raise a KeyError, as the rows of a label are all hidden."""
    if rows.present is None or isinstance(key, slice):
        return
    positions = pd.Series(np.arange(rows.length), rows.labels)
    for label in key if isinstance(key, list | np.ndarray | pd.Index | pd.Series) else [key]:
        _require_row(compare.any_set(pick(rows.bits, np.ravel(positions.loc[label])), 0), label)


def _require_row(exists: Ints, label: object = None) -> None:
    row = "such row" if label is None else f"row {label!r}"
    checks.raise_unless(
        exists,
        f"whether there is {'a ' * (label is not None)}{row.replace('such', 'such a')}",
        f"there is no {row}: it was filtered out, or its group has no rows. Write "
        f".get(label, default). {checks.KEEP_GROUPS}",
    )


class _Locator(Traced):
    def __init__(self, table: Table, by_position: bool) -> None:
        self._table, self._by_position = table, by_position

    def _form(self) -> Form:
        return self._table._form()

    def __getitem__(self, key: Any) -> Any:
        rows, columns = self._split(key)
        table = self._table if columns is None else _columns(self._table, columns)
        if isinstance(rows, slice) and rows == slice(None):
            return table.copy()
        if isinstance(rows, Series) and not self._by_position and gathering.are_numbers(rows):
            return gathering.at_numbers(table, rows)
        if alignment.is_mask(rows):
            return filtered(table, alignment.mask_for(rows, table._rows))
        find = _at_positions if self._by_position else _at_labels
        return optional.restored(find(optional.whole(table), rows), table)

    def __setitem__(self, key: Any, value: object) -> None:
        rows, columns = self._split(key)
        if self._by_position:
            raise refuse("iloc cannot be assigned to on a secret table; write .loc[mask, name] =")
        names = list(self._table._cells) if columns is None else columns
        assignment.set_rows(self._table, rows, names if isinstance(names, list) else [names], value)

    def _split(self, key: Any) -> tuple[Any, Any]:
        """The key for the rows, and the columns' names or None."""
        table = self._table
        if not isinstance(key, tuple) or isinstance(table, Series) or self._is_row_label(key):
            return key(table) if callable(key) else key, None
        rows, columns = (part(table) if callable(part) else part for part in key)
        if self._by_position or isinstance(columns, slice) or alignment.is_mask(columns):
            names = table._header.to_series()
            columns = (names.iloc if self._by_position else names.loc)[columns]
        return rows, list(columns) if isinstance(columns, pd.Series | pd.Index) else columns

    def _is_row_label(self, key: tuple[Any, ...]) -> bool:
        labels = getattr(self._table._rows.index, "labels", None)
        if self._by_position or labels is None or labels.nlevels == 1:
            return False
        return all(map(pd.api.types.is_scalar, key)) and key in labels


@attribute(Series, DataFrame, names="loc at")
def loc(table: Table) -> _Locator:
    return _Locator(table, by_position=False)


@attribute(Series, DataFrame, names="iloc iat")
def iloc(table: Table) -> _Locator:
    return _Locator(table, by_position=True)


def _columns(table: Table, key: Any) -> Table:
    if holds_secret(key):
        raise refuse("the name of a column must be public")
    if optional.has_any(table) and (table._template is None or table._template.nlevels == 1):
        optional.require(table, key if isinstance(key, list | pd.Index) else [key])
        table = optional.whole(table)
    elif optional.has_any(table):
        return _below(table, key)
    if isinstance(key, Hashable) and (key in table._columns or table._header.nlevels == 1):
        return Series(table._rows, {key: table._column_named(key)})
    found = pd.DataFrame([range(len(table._columns))], columns=table._header)[key]
    columns = list(table._columns.values())
    if isinstance(found, pd.Series):
        return Series(table._rows, {key: columns[found[0]]})
    picked = by_name((name, columns[at]) for name, at in found.iloc[0].items())
    return DataFrame(table._rows, picked, found.columns)


def _below(table: Table, key: Any) -> Table:
    """For columns that may be absent, and have names of several levels."""
    every = optional.whole(table)
    if isinstance(key, Hashable) and key in every._columns:
        optional.require(table, [key])
        return _columns(every, key)
    if not isinstance(key, str):
        return _columns(table._with(), key)
    names = [name for name in every._header if name[0] == key]
    found, exists = _columns(every, key), optional.existence(table, names)
    checks.raise_unless(
        compare.any_set(exists, 0),
        f"whether {key!r} has no rows",
        f"there is no column {key!r}, as no row has that label. {checks.KEEP_GROUPS}",
    )
    return found if isinstance(found, Series) else optional.marked(found, exists)


def _at_positions(table: Table, key: Any) -> Any:
    rows = table._rows
    rows.require_order("picking rows by position")
    if rows.present is not None and rows.is_compact and isinstance(key, int) and key >= 0:
        _require_row(rows.bits.along(0, range(rows.length)[key]))
        return cell(table, key)
    if rows.present is not None and rows.of_groups:
        if isinstance(key, int) and isinstance(table, Series):
            before = int_arithmetic.subtract(int_arithmetic.running_total(rows.bits, 0), 1)
            place = (
                int_arithmetic.add(int_arithmetic.total(rows.bits, 0), key)
                if key < 0
                else constant(key)
            )
            return _at_secret(table, compare.equal(before, place))
        if isinstance(key, slice) and not (key.start or key.step) and key.stop is not None:
            return table.head(key.stop)
    rows.require_all("picking rows by position", "filter with a mask, or write .head(n)")
    if holds_secret(key):
        if np.ndim(key):
            raise refuse("secret positions are not supported; filter with a mask")
        return _at_secret(table, _matches(key, table._rows.length))
    positions = np.arange(table._rows.length)[key]
    if positions.ndim == 0:
        return cell(table, int(positions))
    if table._rows.labels is not None and not table._rows.sources:
        return at_public_labels(table, positions)
    if len(set(positions.tolist())) < len(positions):
        raise refuse("iloc cannot pick a row of a secret table twice")
    return moving.taken(table, positions)


def _at_labels(table: Table, key: Any) -> Any:
    given = table
    table._rows.require_numbers()
    if isinstance(key, slice):
        table._rows.require_order("a slice")
    else:
        table = moving.in_label_order(table)
    labels = table._rows.labels
    if labels is None:
        raise refuse("the labels of these rows are secret; pick rows with a mask")
    if holds_secret(key):
        return _at_secret(table, _rows_labelled(key, table._rows))
    found = pd.Series(np.arange(len(labels)), labels).loc[key]
    require_labels(table._rows, key)
    if not isinstance(found, pd.Series):
        return cell(table, int(found))
    if table._rows.sources:
        return moving.taken(table, found.to_numpy())
    picked = at_public_labels(table, found.to_numpy(), found.index)
    if isinstance(key, list) and labels.nlevels == 1 and labels.is_unique:
        picked = picked._with(rows=labelled(found.index))
    if table is given:
        return picked
    if isinstance(key, list | np.ndarray | pd.Index | pd.Series):
        if len(found) > len(key):
            raise refuse("these labels pick several sorted rows each; pick them before sorting")
        return picked
    # The rows that share a label stay in their secret order.
    places = moving.in_label_order(moving.places(given))._column.take(found.to_numpy())
    return moving.sorted_by(picked, [places.value.ints])


def _rows_labelled(key: object, rows: RowSet) -> Ints:
    column = elementwise.as_column(arrays.unwrapped(key))
    if column.kind == "number" and not isinstance(rows.index, Labelled):
        return _matches(key, rows.length)
    labels: Any = rows.labels
    if not labels.is_unique:
        raise refuse("a secret label can pick a row only if the labels are all different")
    if column.kind == "category":
        return categories.one_hot(categories.relabelled(column, tuple(labels))).along(0, 0)
    return elementwise.compute("equal", column, labels.to_numpy()).value.ints


def _matches(position: object, length: int) -> Ints:
    if elementwise.as_column(position).value.low < 0:
        raise refuse("a secret position must not be negative; write np.clip(i, 0, None)")
    return elementwise.compute("equal", position, np.arange(length)).value.ints


def _at_secret(table: Table, matches: Ints) -> Any:
    """The one row whose bit is set. The run stops if there is none."""
    matches = int_arithmetic.multiply(matches, table._rows.bits)
    _require_row(int_arithmetic.total(matches, 0).narrow(Interval(0, 1)))

    def picked(x: Ints) -> Ints:
        above = int_arithmetic.total(
            int_arithmetic.multiply(matches, int_arithmetic.subtract(x, x.interval.low)), 0
        )
        return int_arithmetic.add(above, x.interval.low).narrow(x.interval)

    return _row(table, [x.moved(picked) for x in table._columns.values()], None)


def _row(table: Table, cells: Sequence[Column], name: Hashable) -> Any:
    if isinstance(table, Series):
        return arrays.wrapped(cells[0])
    if len({each.kind for each in cells}) > 1:
        raise refuse("a row of different kinds cannot be a Series; write .loc[row, column]")
    return Series(labelled(table._header), {name: elementwise.joined(cells)})
