"""Operators and NumPy's functions on Series and DataFrames."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.arrays import special
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.numbers import constants
from cotally.lower.relational.cells import arrays, elementwise, plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.methods import searching
from cotally.lower.relational.tables import alignment, broadcasting
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, Table, as_table
from cotally.lower.relational.tables.registry import is_across, method
from cotally.lower.traced import secret

_ARITHMETIC = {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "div": "divide"},
    **{"floordiv": "floor_divide", "mod": "remainder", "pow": "power"},
}
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")
_NEEDS_SAME_ROWS = {*elementwise.COMPARISONS, *_BITWISE}
# NumPy leaves these to a Series' method of the same name, which skips missing values.
_DELEGATED = {
    *("sum", "prod", "mean", "var", "std", "min", "max", "any", "all", "argmin", "argmax"),
    *("cumsum", "cumprod", "round", "clip", "argsort", "take", "repeat", "squeeze", "transpose"),
}
_OWN_METHODS = "use the table's own methods, which skip hidden rows"
_ALIASES = {"amin": "min", "amax": "max", "around": "round"}
_NUMPY_DEFAULTS = {"var": {"ddof": 0}, "std": {"ddof": 0}}


def apply(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls the NumPy function of this name on arguments among which is a table."""
    name = _ALIASES.get(name, name)
    if name in searching.FUNCTIONS:
        return searching.call(name, args, kwargs)
    if call := arrays.cell_by_cell(name, args, kwargs):
        operands, function = call
        if name in _BITWISE and any(map(alignment.is_table, operands)):
            function = functools.partial(_bitwise, name)
        if name in special.NAMES or isinstance(getattr(np, name), np.ufunc):
            return broadcasting.combined(operands, function, same_rows=name in _NEEDS_SAME_ROWS)
        operands = list(map(_as_array, operands))
        if any(isinstance(x, RowArray) for x in operands):
            return broadcasting.combined(operands, function)
        return arrays.wrapped(function(*map(arrays.unwrapped, operands)))
    first = args[0] if args else None
    if name in _DELEGATED and isinstance(first, Table | RowArray):
        return _by_method(name, first, args[1:], kwargs)
    if name == "matmul" and any(isinstance(x, Table) for x in args):
        raise refuse("@ is not supported on secret tables; write (a * b).sum(), or use .to_numpy()")
    given = _each(args, _as_array), {key: _each(x, _as_array) for key, x in kwargs.items()}
    is_hidden = isinstance(given[0][0] if args else None, RowArray)
    if is_hidden and (found := _on_hidden_rows(name, *given)) is not None:
        return found

    def complete(x: Any) -> Any:
        if not isinstance(x, RowArray):
            return x
        x._series._rows.require_positions(f"np.{name}", _OWN_METHODS)
        return _as_array(x._series)

    keywords = {key: _each(x, complete) for key, x in given[1].items()}
    return secret.apply(name, _each(given[0], complete), keywords)


def _bitwise(name: str, *operands: object) -> Column:
    """Of a boolean and an integer, pandas gives a boolean where NumPy gives an integer."""
    result = elementwise.compute(name, *operands)
    if result.is_bool or not any(elementwise.as_column(x).is_bool for x in operands):
        return result
    return elementwise.compute("not_equal", result, 0)


@method(Series, DataFrame)
def to_numpy(table: Table, dtype: Any = None) -> Any:
    table._rows.require_positions("to_numpy", _OWN_METHODS)
    array = _as_array(table)
    return array if dtype is None else array.astype(dtype)


def _as_array(x: object) -> Any:
    if isinstance(x, pd.Series | pd.DataFrame):
        return x.to_numpy()
    if isinstance(x, Series):
        if x._column.is_categorical:  # NumPy has no categoricals.
            x = x._having(plain.as_text(x._column))
        is_array = x._rows.present is None and not x._rows.unordered
        return arrays.wrapped(x._column) if is_array else RowArray(x._with())
    return arrays.wrapped(Column(x._lifted())) if isinstance(x, DataFrame) else x


def _each(x: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(_each(item, function) for item in x)
    return function(x)


def _by_method(name: str, table: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if name in ("round", "clip"):
        return getattr(table, name)(*args, **kwargs)
    keywords = dict(zip(["axis"], args, strict=False)) | dict(kwargs)
    if len(args) > 1 or (isinstance(table, DataFrame) and keywords.get("axis") is None):
        raise refuse(f"np.{name} of a secret table takes only axis=; write table.{name}(...)")
    return getattr(table, name)(**(_NUMPY_DEFAULTS.get(name, {}) | keywords))


def _on_hidden_rows(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    series, statistic = args[0]._series, name.removeprefix("nan")
    if statistic in ("sum", "mean", "min", "max", "var", "std", "median") and len(args) == 1:
        keywords = _NUMPY_DEFAULTS.get(statistic, {}) | dict(kwargs)
        return getattr(series, statistic)(skipna=name != statistic, **keywords)
    if statistic in ("quantile", "percentile") and len(args) == 2 and not kwargs:
        levels = [
            constants.exact(q) / (100 if statistic == "percentile" else 1)
            for q in np.ravel(args[1])
        ]
        found = series.quantile(levels).to_numpy().reshape(np.shape(args[1]))
        return found if name != statistic else np.where(series.isna().any(), np.nan, found)[()]
    if name == "average" and len(args) == 1 and set(kwargs) == {"weights"}:
        weight = (np.isnan(args[0]) * 0 + kwargs["weights"]).sum()  # For just those rows.
        return np.where(weight == 0, np.nan, (args[0] * kwargs["weights"]).sum() / weight)[()]
    return None


def _flexible(name: str, reflected: bool) -> Callable[..., Any]:
    def handler(
        table: Table,
        other: object,
        axis: object = "columns",
        level: Any = None,
        fill_value: Any = None,
    ) -> Any:
        def function(*operands: object) -> Column:
            if fill_value is not None:
                operands = _filled(operands, fill_value)
            return elementwise.compute(name, *operands)

        if level is not None:
            other = _for_level(as_table(other), table, level)
        operands = (other, table) if reflected else (table, other)
        return broadcasting.combined(operands, function, across=is_across(axis))

    return handler


def _for_level(other: Table, table: Table, level: Any) -> Table:
    """`other`, with its index named after the level of `table` that it is to match."""
    labels = getattr(table._rows.index, "labels", None)
    name = None if labels is None else labels.get_level_values(level).name
    if name is None:
        raise refuse("level= needs an index whose levels are public and have names")
    renamed: Table = other.rename_axis(name)
    return renamed


def _filled(operands: Sequence[object], filler: object) -> tuple[Column, ...]:
    """Fills a missing cell unless the other operand's is missing too."""
    a, b = (elementwise.as_column(x) for x in operands)
    neither = int_arithmetic.multiply(a.value.gaps, b.value.gaps)
    return elementwise.filled(a, filler).blanked(neither), elementwise.filled(b, filler)


def _in_place(name: str) -> Callable[[Table, object], Table]:
    def operator(table: Table, other: object) -> Table:
        result = apply(name, (table, other), {})
        if not alignment.is_table(other):
            table._become(result)
            return table
        result = alignment.onto(result, table._rows)
        if isinstance(table, Series):
            table._become(table._having(result._column))
        else:
            table._become(table._with({key: result._columns[key] for key in table._columns}))
        return table

    return operator


for _short, _name in (_ARITHMETIC | arrays.RELATIONS).items():
    method(Series, DataFrame, names=_short)(_flexible(_name, reflected=False))
for _short, _name in _ARITHMETIC.items():
    method(Series, DataFrame, names=f"r{_short}")(_flexible(_name, reflected=True))
    setattr(Table, f"__i{_short}__", _in_place(_name))
for _short in ("and", "or", "xor"):
    setattr(Table, f"__i{_short}__", _in_place(f"bitwise_{_short}"))
for _short, _name in {"multiply": "multiply", "divide": "divide", "subtract": "subtract"}.items():
    method(Series, DataFrame, names=_short)(_flexible(_name, reflected=False))
