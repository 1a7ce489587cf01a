"""Series and DataFrames as matrices: `@`, `dot`, `prod`, and the transpose of records."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from cotally.lower.arrays import joining
from cotally.lower.core.graph import refuse
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import arrays, plain
from cotally.lower.relational.cells.arrays import Operand
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import RowSet, groups_labelled
from cotally.lower.relational.matrices import algebra, axes, reducing, shaping
from cotally.lower.relational.matrices.axes import cells, tied
from cotally.lower.relational.tables import alignment, moving, optional
from cotally.lower.relational.tables.frames import (
    DataFrame,
    RowArray,
    Series,
    Table,
    as_table,
    by_name,
    rows_for,
)
from cotally.lower.relational.tables.registry import is_across, method
from cotally.lower.traced.lifting import lift
from cotally.study.forms import Form


class Transposed(Operand):
    """A DataFrame with a column for each record or hidden row, which is good only as a matrix."""

    def __init__(self, source: Table) -> None:
        self._source = optional.restored(optional.whole(source)._with(), source)

    def _form(self) -> Form:
        return Form("array", self._source._form().shape[::-1], (), frozenset([None]), id(self))

    def transpose(self) -> Any:
        return Transposed(self._source)._source

    def to_numpy(self, dtype: Any = None) -> Any:
        return self._source.to_numpy(dtype).T

    def dot(self, other: Any) -> Any:
        return self @ other

    T, values = property(transpose), property(to_numpy)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._lifted()

    _lifted = __len__ = __iter__ = __contains__ = __getitem__ = arrays.refused(
        "transposing needs public labels, such as grouping by categories gives; other rows can "
        "become columns only in a product, as in X.T @ X, or in .to_numpy()"
    )


def is_labelled(x: object) -> bool:
    return isinstance(x, Transposed) or alignment.is_table(x)


def as_array(x: object) -> Any:
    """A table as NumPy sees it. Anything else stays as it is."""
    if isinstance(x, pd.Series | pd.DataFrame):
        return x.to_numpy()
    if isinstance(x, Transposed):
        return x.to_numpy()
    if isinstance(x, Series):
        column = plain.as_text(x._column) if x._column.is_categorical else x._column
        found = RowArray(x._having(column))  # NumPy has no categoricals.
        return found if any(found._axes) else cells(found)
    if not isinstance(x, DataFrame):
        return x
    values = [column.numbers("an array") for column in x._cells.values()]
    return tied(arrays.wrapped(Column(joining.stack(values, 1))), _labels(x))


def _labels(table: Table | Transposed) -> list[RowSet]:
    """For each axis."""
    if isinstance(table, Transposed):
        return _labels(table._source)[::-1]
    if isinstance(table, Series):
        return [table._rows]
    return [table._rows, groups_labelled(optional.whole(table)._header, table._exists)]


def product(a: Any, b: Any) -> Any:
    """`a @ b`, where at least one is a table."""
    a, b = (as_table(x) if alignment.is_table(x) else shaping.from_lists(x) for x in (a, b))
    if is_labelled(a) and is_labelled(b):
        b = _aligned(b, _labels(a)[-1])
    result = algebra.matmul(as_array(a), as_array(b))
    if not any(isinstance(x, DataFrame | Transposed) for x in (a, b)):
        return result
    first, second = (_labels(x) if is_labelled(x) else _numbered(x) for x in (a, b))
    if max(len(first), len(second)) > 2:
        raise ValueError("a DataFrame takes only a vector or a matrix in a product")
    name = a._name if isinstance(a, Series) else None
    return _table(lift(cells(result)), [*first[:-1], *second[1:]], name)


def _numbered(array: object) -> list[RowSet]:
    sides = zip(axes.of(array), axes.shape_of(array), strict=True)
    return [rows.renumbered() if rows else rows_for(pd.RangeIndex(n)) for rows, n in sides]


def _aligned(table: Table | Transposed, rows: RowSet) -> Table | Transposed:
    """pandas matches the labels that a product sums over."""
    if _labels(table)[0].has_index_of(rows):
        return table
    table = table if isinstance(table, Transposed) else moving.in_label_order(table)
    ours, wanted = _labels(table)[0].labels, rows.labels
    if ours is None or wanted is None:
        raise alignment.unmatched()
    if len(ours) != len(wanted) or not ours.is_unique or set(ours) != set(wanted):
        raise ValueError("matrices are not aligned")
    if isinstance(table, Transposed):
        return Transposed(table._source[list(wanted)])
    return moving.taken(table, ours.get_indexer(wanted))


def _table(value: Value, along: list[RowSet], name: Hashable = None) -> Table | Transposed:
    if len(along) == 1:
        return Series(along[0], {name: Column(value)})
    rows, header = along
    if is_long(header) and not is_long(rows):
        return Transposed(_frame(value.moved(lambda ints: ints.transpose((1, 0))), header, rows))
    return _frame(value, rows, header)


def _frame(value: Value, rows: RowSet, header: RowSet) -> Table:
    if is_long(header) or (names := header.labels) is None:
        raise refuse("the labels of this product's columns are secret; write it with .to_numpy()")
    columns = [Column(lift(column)) for column in axes.as_secret(value).T]
    frame = DataFrame(rows, by_name(zip(names, columns, strict=True)), names)
    return optional.marked(frame, header.bits)


def is_long(rows: RowSet) -> bool:
    """Whether these rows are no fit for columns."""
    return bool(rows.sources) or not rows.is_unfiltered


@method(Series, DataFrame)
def dot(table: Any, other: Any) -> Any:
    return table @ other


@method(Series, DataFrame, names="prod product")
def prod(table: Table, axis: Any = 0, skipna: bool = True, numeric_only: bool = False) -> Any:
    if isinstance(table, DataFrame) and axis is None:
        raise refuse("axis=None is not supported in DataFrame.prod; reduce one axis at a time")
    if numeric_only and isinstance(table, DataFrame):
        numbers: dict[Hashable, Column] = {
            name: x for name, x in table._columns.items() if x.kind == "number"
        }
        table = table._with(numbers)
    for column in table._cells.values():
        column.numbers("prod")
    at, along = int(is_across(axis)), _labels(table)
    found = reducing.reduced("nanprod" if skipna else "prod", as_array(table), {"axis": at})
    return Series(along[1 - at], {None: Column(lift(cells(found)))}) if along[1:] else found
