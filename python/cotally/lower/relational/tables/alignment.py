"""Lines up an operand with given rows, as pandas does, or refuses where that would take a join."""

from collections.abc import Hashable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cotally.lower.core import compare
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import arrays, checks, elementwise
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Labelled, Numbered, RowSet, labelled
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import RowArray, SecretIndex, Series, Table, as_series
from cotally.lower.traced.lifting import holds_secret, holds_table

_T = TypeVar("_T", bound=Table)


def is_table(x: object) -> bool:
    return isinstance(x, Table | pd.Series | pd.DataFrame)


def is_mask(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and all(isinstance(item, bool | np.bool_) for item in key)
    if isinstance(key, Table | SecretIndex | RowArray):
        return True
    if isinstance(key, np.ndarray | pd.Series):
        return bool(key.dtype == bool)
    return holds_secret(key) and getattr(key, "shape", True) != ()


def onto(table: _T, rows: RowSet) -> _T:
    """The table's cells for these rows: missing where it has no such row."""
    columns, held = located(table, rows)
    lacking = None if rows.implies(held) else compare.flip(held)
    return table._with({name: x.blanked(lacking) for name, x in columns.items()}, rows)


def are_same(a: RowSet, b: RowSet) -> bool:
    """Whether they are the same rows, after a check if only absent groups can make them differ."""
    if a.is_same(b):
        return True
    if not (a.is_unfiltered and b.is_unfiltered):
        return False
    if a.has_index_of(b):
        require_same(a.bits, b.bits)
        return True
    for rows in (a, b):
        rows.require_all("matching rows by position", "")
        rows.require_numbers()
    return a.is_same(b)


def line_up(a: RowSet, b: RowSet) -> bool:
    """Whether the present rows of both pair up by position, as those of arrays do.

    Groups with the same labels do after a check that the same ones are absent.
    """
    if a.is_same(b):
        return True
    if a.is_unfiltered and b.is_unfiltered and a.has_index_of(b):
        require_same(a.bits, b.bits)
        return True
    if a.length != b.length or a.unordered or b.unordered or len(a.order) != len(b.order):
        return False
    pairs = zip((a.bits, *a.order), (b.bits, *b.order), strict=True)
    return all(x.node() is y.node() for x, y in pairs)


def require_same(a: Ints, b: Ints) -> None:
    checks.require(
        compare.equal(a, b),
        "whether the same groups have rows in two results",
        f"these must have the same labels, but a group has rows in only one. {checks.KEEP_GROUPS}",
    )


def places_in(table: Table, rows: RowSet) -> Ints:
    """Each of these rows' place in the table, from 1, or 0 where it has no such row."""
    return missing.filled(onto(moving.places(table), rows)._column.value, 0).ints


def cells_for(x: object, rows: RowSet) -> object:
    """One operand of `elementwise` for these rows: a Series by label, and an array by position."""
    if isinstance(x, RowArray):
        series = x._series
        if line_up(series._rows, rows):
            return series._column
        if not (series._rows.is_unfiltered and rows.is_unfiltered):
            raise refuse("this array is for other rows, and both their numbers are secret")
        x = x._complete("matching an array by position")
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
            raise unmatched()
        return x._rows.bits
    if isinstance(x, Series) and x._rows.present is not None and x._rows.of_groups:
        columns, held = located(x, rows)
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


def shape_of(x: object) -> tuple[int, ...]:
    if isinstance(x, RowArray):
        x = x._complete("matching an array by position")
    if isinstance(x, list | tuple | range):
        return (len(x), *(shape_of(x[0]) if len(x) else ()))
    if isinstance(x, dict | set):
        raise refuse(
            f"a {type(x).__name__} does not match a secret table's rows; write pd.Series(x)"
        )
    return tuple(getattr(x, "shape", ()))


def located(table: Table, rows: RowSet) -> tuple[dict[Hashable, Column], Ints]:
    """The table's cells in the order of these rows, and whether it has each."""
    if not table._rows.has_index_of(rows) and (back := moving.at_origin(table)) is not None:
        return located(back, rows)
    require_numbers_of(table._rows, rows)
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
        raise unmatched()
    positions = ours.get_indexer(wanted)
    found = moving.taken(table, np.maximum(positions, 0))
    return found._columns, found._rows.filtered(public(positions >= 0)).bits


def _in_secret_order(table: Table, rows: RowSet) -> tuple[dict[Hashable, Column], Ints]:
    index = rows.index
    if not isinstance(index, Labelled) or index.positions is None:
        raise unmatched()
    columns, held = located(table, labelled(index.labels))
    positions = index.positions
    found = {name: x.moved(lambda y: moving.at(y, positions)) for name, x in columns.items()}
    return found, moving.at(held, positions)


def require_numbers_of(a: RowSet, b: RowSet) -> None:
    if not a.has_index_of(b):
        a.require_numbers()
        b.require_numbers()


def unmatched() -> Exception:
    return refuse(
        "pandas would match these rows by their index, which is secret or differs here; take both "
        "from one table, or join the tables with merge"
    )
