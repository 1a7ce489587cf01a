"""Turns whatever a program passes to NumPy into values."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from cotally.lower.arrays import joining
from cotally.lower.arrays.variables import Variable
from cotally.lower.core.graph import refuse
from cotally.lower.core.layout import Array
from cotally.lower.numbers import constants
from cotally.lower.numbers.values import Value
from cotally.study.forms import Form


class Traced:
    """What lowering makes of a study's secret values."""

    __slots__ = ()
    _has_members = True  # Whether a study may use its public attributes and methods.

    def _form(self) -> Form:
        return Form("other", storage=id(self))

    def _is_column(self, name: str) -> bool:
        """Whether an attribute of that name would be a column."""
        return False


class Symbol(Traced):
    """What a program holds in place of a secret array. `Secret` adds NumPy's interface."""

    __slots__ = ("_variable",)

    def __init__(self, variable: Variable) -> None:
        self._variable = variable

    def _form(self) -> Form:
        return self._variable.form()


class OwnFunctions(Symbol):
    """An array whose values are no numbers, and which has its own versions of NumPy's functions."""

    __slots__ = ()
    __pandas_priority__ = 10_000

    def _apply(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return self._apply(name, args, kwargs)

    def __array_function__(
        self, function: Any, types: object, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> Any:
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        return self._apply(name, args, kwargs)

    @staticmethod
    def among(x: object) -> "OwnFunctions | None":
        if isinstance(x, list | tuple):
            return next((y for y in map(OwnFunctions.among, x) if y is not None), None)
        return x if isinstance(x, OwnFunctions) else None


class Tabular(Traced):
    """The values of `relational`: tables, and arrays of labels, dates or keys."""

    def _lifted(self) -> Value:
        """Its numbers as a plain array would hold them."""
        raise refuse(f"a {type(self).__name__} is not an array; aggregate it first")

    def _checked(self, check: Callable[[Any], Any], low: Array, high: Array) -> Any:
        """Itself after `mpc.check_range`, which `check` does to an array."""
        raise refuse("mpc.check_range needs numbers, in an array, a Series or a DataFrame")


Argument: TypeAlias = Value | Tabular | Symbol  # An input, as lowering makes it.


class Private(Traced):
    """What `to` returns: an output for one party, and good for nothing else."""

    __slots__ = ("content", "party")
    _has_members = False

    def __init__(self, party: str, content: object) -> None:
        self.party = party
        self.content = content

    def __bool__(self) -> bool:
        raise _misplaced()

    def __eq__(self, other: object) -> bool:
        raise _misplaced()


def holds_secret(x: object) -> bool:
    if isinstance(x, list | tuple):
        return any(map(holds_secret, x))
    if isinstance(x, np.ndarray):
        return x.dtype == object and any(map(holds_secret, x.flat))
    return isinstance(x, Symbol | Tabular | Private)


def holds_table(x: object) -> bool:
    """Whether `relational` is needed for it. Plain pandas objects count, for their labels."""
    if isinstance(x, list | tuple):
        return any(map(holds_table, x))
    pandas = sys.modules.get("pandas")
    return isinstance(x, (Tabular, pandas.Series, pandas.DataFrame) if pandas else Tabular)


def lift(x: object) -> Value:
    if isinstance(x, Symbol):
        return x._variable.read()
    if isinstance(x, Tabular):
        return x._lifted()
    if isinstance(x, Private):
        raise _misplaced()
    if isinstance(x, list | tuple) and holds_secret(x):
        return joining.stack([lift(item) for item in x])
    if isinstance(x, np.ndarray) and holds_secret(x):
        return lift(x.tolist())
    return constants.from_plain(x)


def _misplaced() -> Exception:
    return refuse('mpc.to(party, x) must be a whole output, as in return {"name": mpc.to(...)}')
