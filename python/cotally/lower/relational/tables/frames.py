"""The Series and DataFrame that a program is traced on. Other modules add their methods."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from cotally.lower.arrays import joining
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array
from cotally.lower.numbers import infinite
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import elementwise, plain
from cotally.lower.relational.cells.arrays import Operand, refused, unwrapped, wrapped
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Numbered, RowSet, labelled, require_groups
from cotally.lower.relational.tables import registry
from cotally.lower.traced.lifting import Tabular, lift
from cotally.lower.traced.secret import Secret
from cotally.study.forms import Form

_ONES = "and for a column of ones np.ones_like(column)"
_BY_ROW = "docs/matrices.md#what-is-refused says what to write instead"


class Imitation(Tabular):
    """Refuses by name whatever its pandas class has and it lacks."""

    _pandas: ClassVar[type]

    def __getattr__(self, name: str) -> Any:
        title = type(self).__name__
        if not name.startswith("_") and hasattr(self._pandas, name):
            raise registry.unsupported(f"{title}.{name}", name)
        raise AttributeError(f"this {title} has no attribute {name!r}")


class Table(Operand, Imitation):
    _ndim: ClassVar[int]
    _writes = 0

    def __init__(
        self, rows: RowSet, columns: Mapping[Any, Column], header: pd.Index | None = None
    ) -> None:
        """`header` gives the names' index, where that is more than a list of them."""
        self._rows = rows
        self._cells: dict[Hashable, Column] = {
            name: column.broadcast((rows.length,)) for name, column in columns.items()
        }
        self._template = header
        self._exists: Ints | None = None  # A bit for each column, if some may be absent.

    @property
    def _columns(self) -> dict[Hashable, Column]:
        """Checks that all exist. `optional` has the ways round that."""
        if self._exists is not None:
            require_groups(self._exists, "this use of a table's columns")
            self._exists = None
        return self._cells

    @property
    def _header(self) -> pd.Index:
        names, template = list(self._columns), self._template
        if template is not None and list(template) == names:
            return template
        header = pd.Index(names)
        fits = template is not None and template.nlevels == header.nlevels
        return header.set_names(template.names) if template is not None and fits else header

    def _with(
        self, columns: Mapping[Any, Column] | None = None, rows: RowSet | None = None
    ) -> Self:
        columns = self._columns if columns is None else columns
        return type(self)(rows or self._rows, columns, self._template)

    def _each(self, function: Callable[[Column], Column], rows: RowSet | None = None) -> Self:
        return self._with({name: function(x) for name, x in self._columns.items()}, rows)

    def _named(self, header: pd.Index) -> Self:
        columns = by_name(zip(header, self._columns.values(), strict=True))
        return type(self)(self._rows, columns, header)

    def _become(self, other: Table) -> None:
        vars(self).update(vars(other), _writes=self._writes + 1)

    def _form(self) -> Form:
        names = frozenset(name for name, column in self._cells.items() if column.names_rows)
        where = id(self), self._writes, isinstance(self._rows.index, Numbered)
        if self._ndim == 1:
            form = Form("series", (self._rows.length,), (), frozenset([None] * len(names)), *where)
            return replace(form, is_mask=self._column.is_bool)
        return Form("frame", (self._rows.length, len(self._cells)), (*self._cells,), names, *where)

    def _column_named(self, name: Hashable) -> Column:
        if name not in self._columns:
            known = ", ".join(map(repr, self._columns))
            raise KeyError(f"there is no column {name!r}; the columns are {known}")
        return self._columns[name]

    def _lifted(self) -> Value:
        self._rows.require_positions(
            "an array", "use the table's own methods, which skip hidden rows"
        )
        values = [column.numbers("an array") for column in self._columns.values()]
        return values[0] if self._ndim == 1 else joining.stack(values, 1)

    def _checked(self, check: Callable[[Any], Any], low: Array, high: Array) -> Self:
        if low.ndim or high.ndim:
            raise refuse("mpc.check_range takes one lower and one upper bound for a secret table")

        def checked(column: Column) -> Column:
            value = infinite.parts(column.numbers("mpc.check_range")).finite
            inside = min(max(value.low, low.item()), high.item())  # Hidden rows must always pass.
            harmless = int(inside) if inside == int(inside) else inside
            cells = elementwise.choose(self._rows.bits, column, harmless)
            return elementwise.as_column(check(wrapped(cells)))

        return self._each(checked)

    if TYPE_CHECKING:  # `selection` has these.

        def __getitem__(self, key: Any) -> Any: ...
        def __setitem__(self, key: Any, value: object) -> None: ...

    def __len__(self) -> int:
        self._rows.require_all("len", f"write .count() or .size, which are secret numbers, {_ONES}")
        return self._rows.length

    def __setattr__(self, name: str, x: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, x)
        elif name == "columns" and isinstance(self, DataFrame):
            self._become(self._named(pd.Index(x)))
        elif name == "name" and isinstance(self, Series):
            self._become(self._with({x: self._column}))
        elif self._ndim == 2 and name in self._cells:
            self[name] = x
        else:
            raise refuse(f".{name} cannot be set on a secret table; for a column write df[name] = ")

    def __repr__(self) -> str:
        count = f"{'up to ' * (self._rows.present is not None)}{self._rows.length} rows"
        return f"<secret {type(self).__name__} of {count}: {list(self._cells)}>"


class Series(Table):
    _pandas = pd.Series
    _ndim = 1

    @property
    def _column(self) -> Column:
        return next(iter(self._columns.values()))

    @property
    def _name(self) -> Hashable:
        return next(iter(self._columns))

    def _having(self, column: Column, rows: RowSet | None = None) -> Self:
        return self._with({self._name: column}, rows)


class DataFrame(Table):
    _pandas = pd.DataFrame
    _ndim = 2

    def _is_column(self, name: str) -> bool:
        tops = (key[0] if isinstance(key, tuple) else key for key in self._cells)
        return name in tops and not hasattr(pd.DataFrame, name)


class RowArray(Operand):
    """What NumPy makes of a table with hidden rows: an array of secret length, tied to those rows.

    `matrices` adds its methods.
    """

    def __init__(self, array: Any, along: Iterable[RowSet | None] = ()) -> None:
        """Takes a Series, or all the cells and the rows that lie along each of their axes."""
        if isinstance(array, Series):
            array, along = wrapped(array._column), [array._rows]
        self._array, self._along = array, tuple(along)

    @property
    def _axes(self) -> tuple[RowSet | None, ...]:
        """None for an axis whose elements are all present, and in their order."""
        return tuple(x if x and (x.present or x.unordered) else None for x in self._along)

    @property
    def _has_numbers(self) -> bool:
        return isinstance(self._array, Secret)

    @property
    def _series(self) -> Series:
        if self.ndim != 1 or not (rows := self._along[0]):
            raise refuse(f"expected one column here, not an array of {self.ndim} dimensions")
        return Series(rows, {None: elementwise.as_column(unwrapped(self._array))})

    def _require(self, use: str, axes: Iterable[int] | None = None) -> None:
        """Afterwards these axes, or all, hide nothing."""
        for rows in self._axes if axes is None else [self._axes[at] for at in axes]:
            if rows:
                rows.require_positions(use, _BY_ROW)

    def _complete(self, use: str) -> Any:
        self._require(use)
        return self._array

    def _lifted(self) -> Value:
        return lift(self._complete("this use of an array"))

    def _form(self) -> Form:
        form: Form = self._array._form()
        return replace(form, is_mask=self._has_numbers and self.dtype == bool)

    @property
    def ndim(self) -> int:
        return len(self._along)

    def __len__(self) -> int:
        if rows := self._axes[0]:
            rows.require_all("len", f"write x.shape[0], which is a secret number, {_ONES}")
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name == "dtype":
            return self._array.dtype
        if name.startswith("_") or not hasattr(self._array, name):
            raise AttributeError(f".{name} is not supported on an array of secret length")
        return getattr(self._complete(f".{name}"), name)

    def __repr__(self) -> str:
        return f"<secret array of at most the shape {self._array.shape}>"

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> Any: ...


class SecretIndex(Operand):
    """An index that is good only for giving its rows to a new Series or DataFrame."""

    def __init__(self, rows: RowSet) -> None:
        self._rows = rows

    def _form(self) -> Form:
        return Form("array", (self._rows.length,), (), frozenset([None]), id(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._lifted()

    _lifted = __len__ = __iter__ = __contains__ = __getitem__ = refused(
        "which labels these rows have, or in what order, is secret; write .reset_index() to get "
        "them as a column, or .idxmax() for the label of the largest"
    )


def as_table(x: Any) -> Table:
    """A plain Series or DataFrame becomes one with public columns."""
    if isinstance(x, Table):
        return x
    if isinstance(x, RowArray):
        return x._series
    if not isinstance(x, pd.Series | pd.DataFrame):
        raise refuse(f"expected a Series or a DataFrame, not a {type(x).__name__}")
    rows = rows_for(x.index)
    if isinstance(x, pd.Series):
        return Series(rows, {x.name: _public(x)})
    return DataFrame(rows, by_name((name, _public(each)) for name, each in x.items()), x.columns)


def as_series(x: object) -> Series:
    table = as_table(x)
    if not isinstance(table, Series):
        raise refuse("expected one column here, not a DataFrame")
    return table


def rows_for(labels: pd.Index) -> RowSet:
    if isinstance(labels, pd.RangeIndex) and labels.equals(pd.RangeIndex(len(labels))):
        return RowSet(len(labels), Numbered(frozenset(), exact=True))
    return labelled(labels)


def by_name(pairs: Iterable[tuple[Hashable, Column]]) -> dict[Hashable, Column]:
    columns: dict[Hashable, Column] = {}
    for name, column in pairs:
        if name in columns:
            raise refuse(f"a secret table cannot have two columns named {name!r}; rename one")
        columns[name] = column
    return columns


def _public(x: pd.Series[Any]) -> Column:
    if x.dtype == object:  # It may hold secrets, which pandas took for any objects.
        return elementwise.as_column(x.tolist())
    return plain.column_of(x)
