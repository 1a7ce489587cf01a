"""NumPy's arrays and scalars where a `Secret` will not do, and NumPy's functions on all tables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from cotally.lower.arrays.variables import Variable
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Shape
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import elementwise, offsets, plain
from cotally.lower.relational.cells.columns import Column, flags
from cotally.lower.traced import secret
from cotally.lower.traced.functions import SCIPYS
from cotally.lower.traced.lifting import Tabular, holds_secret, holds_table
from cotally.lower.traced.secret import Secret
from cotally.study.forms import Form

OPERATORS = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "pow": "power"},
    **{"floordiv": "floor_divide", "mod": "remainder", "matmul": "matmul"},
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"},
}
RELATIONS = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal"},
}
_UNARY = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}


def refused(message: str) -> Callable[..., NoReturn]:
    def method(*args: object, **kwargs: object) -> NoReturn:
        raise refuse(message)

    return method


class Operand(Tabular):
    """Sends Python's operators and NumPy's functions to `apply`."""

    __pandas_priority__ = 20_000

    __array_ufunc__ = Secret.__array_ufunc__
    __array_function__ = Secret.__array_function__
    __bool__ = refused(
        "Python cannot branch on a secret. For and, or, not write &, |, ~; for if and else write "
        "np.where(condition, a, b) or a.where(condition, b)"
    )
    __int__ = __float__ = __index__ = refused("a secret cannot become a plain number or an index")
    __array__ = refused(
        "a secret cannot be put in a plain array or table. Build the table in one go, as in "
        "pd.DataFrame({name: column, ...}) or pd.DataFrame({**plain, name: column}), and call "
        "pandas' functions as pd.name(...)"
    )
    __hash__ = refused("a secret cannot be in a set or be a key; write .isin([...]) or .map({...})")
    __reduce_ex__ = refused("a secret cannot be saved; return it as an output")

    def __format__(self, specification: str) -> str:
        raise refuse("a secret has no text to format; return it, and format the result")


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    return lambda *operands: apply(name, operands[::-1] if reflected else operands, {})


for _short, _name in (OPERATORS | RELATIONS | _UNARY).items():
    setattr(Operand, f"__{_short}__", _operator(_name))
for _short, _name in OPERATORS.items():
    setattr(Operand, f"__r{_short}__", _operator(_name, reflected=True))


class Array(Operand):
    """Secret labels, dates, times, their differences, text or keys, of any shape."""

    def __init__(self, column: Column) -> None:
        self._column = column

    def _lifted(self) -> Value:
        return self._column.numbers("this")

    def _form(self) -> Form:
        return Form("array", self.shape, (), frozenset([None] * self._column.names_rows), id(self))

    @property
    def shape(self) -> Shape:
        return self._column.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._column.value.size

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a secret scalar has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if holds_secret(key):
            raise refuse("an index must be public; for a secret mask write np.where(mask, a, b)")
        return Array(self._column.take(key))

    def min(self, axis: int | None = None) -> Any:
        return apply("min", (self, axis), {})

    def max(self, axis: int | None = None) -> Any:
        return apply("max", (self, axis), {})

    def __getattr__(self, name: str) -> Any:
        from cotally.lower.relational.cells import time_parts

        if name in time_parts.names_for(self._column):
            found = time_parts.member(self._column, name, None, wrapped)
            return (lambda: found) if name in ("date", "weekday") else found  # As a Timestamp's.
        raise AttributeError(f".{name} is not supported on secret {self._column.noun}")

    def __repr__(self) -> str:
        return f"<secret {self._column.noun} of shape {self.shape}>"

    __str__ = refused("a secret has no text; return it, and format the result")


def wrapped(column: Column) -> Any:
    """A column that has no index, as a program sees it."""
    return Secret(Variable(column.value)) if column.kind == "number" else Array(column)


def unwrapped(x: object) -> object:
    return x._column if isinstance(x, Array) else x


def apply(name: str, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
    """Calls the NumPy function of this name on arguments that a `Secret` cannot take."""
    if holds_table(_mapped((*args, *kwargs.values()), unwrapped)):
        return current().handlers.on_tables(name, args, kwargs)
    if not kwargs and (added := offsets.in_call(name, args)):
        return wrapped(offsets.added(elementwise.as_column(unwrapped(added[0])), added[1], None))
    if call := cell_by_cell(name, args, kwargs):
        operands, function = call
        return wrapped(function(*map(unwrapped, operands)))
    first = elementwise.as_column(unwrapped(args[0])) if isinstance(args[0], Array) else None
    if first and name in ("shape", "ndim", "size"):
        return getattr(args[0], name)
    if first and name in ("argmin", "argmax", "argsort", "min", "max", "sort"):
        result = secret.apply(name, (wrapped(Column(first.in_order(name))), *args[1:]), kwargs)
        return result if name.startswith("arg") else Array(first.having(result._variable.read()))
    if name == "concatenate" and len(args) == 1 and not kwargs and isinstance(args[0], Sequence):
        return wrapped(elementwise.joined(list(map(unwrapped, args[0]))))
    raise refuse(
        f"np.{name} of labels, dates, text or keys is not supported on secrets; write "
        "pd.Series(x), whose methods are listed in docs/pandas.md#what-is-supported"
    )


def cell_by_cell(
    name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Sequence[object], Callable[..., Column]] | None:
    """For an element-wise function: its operands, and what to do once they line up."""
    ufunc = getattr(np, name, None)
    if name in SCIPYS or (isinstance(ufunc, np.ufunc) and ufunc.signature is None):
        if kwargs or len(args) != getattr(ufunc, "nin", 1):
            raise refuse(f"{', '.join(kwargs) or 'out'}= is not supported in np.{name} on tables")
        return args, functools.partial(elementwise.compute, name)
    if name == "where" and len(args) == 3 and not kwargs:
        return args, _selected
    if name == "select":
        given = dict(zip(("condlist", "choicelist", "default"), args, strict=False)) | dict(kwargs)
        cases = zip(given["condlist"], given["choicelist"], strict=True)
        return [*(x for case in cases for x in case), given.get("default", 0)], _selected
    if name == "isin" and len(args) == 2 and not kwargs and not holds_secret(args[1]):
        values = [x for x in np.ravel(np.array(args[1], object)) if not plain.is_missing(x)]
        return args[:1], lambda x: flags(elementwise.among(elementwise.as_column(x), values))
    return None


def _selected(*operands: object) -> Column:
    """Takes conditions and their choices in turn, and last the default."""
    *choices, chosen = elementwise.alike([*operands[1::2], operands[-1]])
    for condition, choice in zip(operands[-3::-2], choices[::-1], strict=True):
        chosen = elementwise.choose(_truth(condition), choice, chosen)
    return plain.as_text(chosen)


def _truth(condition: object) -> Ints:
    return elementwise.call(
        "astype", elementwise.as_column(condition).numbers("a condition"), bool
    ).ints


def _mapped(x: object, function: Callable[[object], object]) -> object:
    return [_mapped(item, function) for item in x] if isinstance(x, list | tuple) else function(x)
