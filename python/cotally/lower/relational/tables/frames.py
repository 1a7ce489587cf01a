"""The Series and DataFrame that a program is traced on. Other modules add their methods."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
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
from cotally.lower.relational.cells.arrays import Operand, refused, wrapped
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Numbered, RowSet, labelled, require_groups
from cotally.lower.relational.tables import registry
from cotally.lower.traced.lifting import Tabular
from cotally.study.forms import Form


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
            return Form("series", (self._rows.length,), (), frozenset([None] * len(names)), *where)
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
        self._rows.require_all("len", "write .count() or .size, which are secret numbers")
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
    """What NumPy makes of Series with hidden rows: an array of secret length, tied to its rows."""

    def __init__(self, series: Series) -> None:
        self._series = series

    def _lifted(self) -> Value:
        return self._series._lifted()

    def _form(self) -> Form:
        return replace(self._series._form(), kind="array")

    def __len__(self) -> int:
        return len(self._series)

    def __getattr__(self, name: str) -> Any:
        if name in ("sum", "mean", "min", "max", "any", "all", "var", "std"):
            spread = {"ddof": 0} if name in ("var", "std") else {}
            reduce = getattr(self._series, name)
            return lambda **keywords: reduce(skipna=False, **(spread | keywords))
        if name in ("astype", "round", "clip"):
            return lambda *args: RowArray(getattr(self._series, name)(*args))
        if self._series._rows.is_unfiltered and not name.startswith("_"):
            return getattr(self._series.to_numpy(), name)
        raise AttributeError(f".{name} is not supported on an array of secret length")

    def __getitem__(self, key: Any) -> Any:
        return self._series.to_numpy()[key]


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
