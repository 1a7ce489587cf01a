"""Operators and NumPy's functions on Series and DataFrames."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells import arrays, elementwise, offsets, plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.matrices import axes, functions, members, tables  # noqa: F401
from cotally.lower.relational.methods import searching
from cotally.lower.relational.tables import alignment, broadcasting
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, Table, as_table
from cotally.lower.relational.tables.registry import is_across, method
from cotally.lower.traced import secret
from cotally.lower.traced.functions import SCIPYS
from cotally.lower.traced.lifting import holds_secret, lift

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
_ALIASES = {"amin": "min", "amax": "max", "around": "round"}
_NUMPY_DEFAULTS = {"var": {"ddof": 0}, "std": {"ddof": 0}}


def apply(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls the NumPy function of this name on arguments among which is a table."""
    name = _ALIASES.get(name, name)
    if name in searching.FUNCTIONS and not any(map(_is_matrix, args)):
        return searching.call(name, args, kwargs)
    if not kwargs and (added := offsets.in_call(name, args)) and isinstance(added[0], Table):
        table, offset = added
        return table._each(lambda column: offsets.added(column, offset, table._rows.present))
    has_table = any(map(alignment.is_table, args))
    if name == "matmul" and any(map(tables.is_labelled, args)) and len(args) == 2 and not kwargs:
        return tables.product(*args)
    is_ufunc = name in SCIPYS or isinstance(getattr(np, name, None), np.ufunc)
    if is_ufunc or name in _DELEGATED:
        # pandas would keep the labels of these.
        args = [lift(x) if isinstance(x, tables.Transposed) else x for x in args]
    if is_ufunc and has_table and (call := arrays.cell_by_cell(name, args, kwargs)):
        function = functools.partial(_bitwise, name) if name in _BITWISE else call[1]
        return broadcasting.combined(args, function, same_rows=name in _NEEDS_SAME_ROWS)
    if name in _DELEGATED and args and isinstance(args[0], Table):
        return _by_method(name, args[0], args[1:], kwargs)
    args = _each(args, tables.as_array)
    kwargs = {key: _each(x, tables.as_array) for key, x in kwargs.items()}
    operands = [*args, *kwargs.values()]
    if not axes.holds_rows(operands):
        return secret.apply(name, args, kwargs)
    is_conversion = name == "astype" and isinstance(args[0], RowArray) and args[0].ndim == 1
    if is_conversion or _holds_labels(operands, texts=name in ("where", "select", "isin")):
        return _on_labels(name, args, kwargs)
    return functions.apply(name, args, kwargs)


def _is_matrix(x: object) -> bool:
    return isinstance(x, DataFrame) or (isinstance(x, RowArray) and x.ndim > 1)


def _holds_labels(x: object, texts: bool) -> bool:
    """Or dates, text or keys. Plain ones count if `texts`, as they are no options there."""
    if isinstance(x, list | tuple):
        return any(_holds_labels(item, texts) for item in x)
    if isinstance(x, RowArray):
        return not x._has_numbers
    return isinstance(x, arrays.Array) or (
        texts and not holds_secret(x) and not plain.is_numeric(x)
    )


def _bitwise(name: str, *operands: object) -> Column:
    """Of a boolean and an integer, pandas gives a boolean where NumPy gives an integer."""
    result = elementwise.compute(name, *operands)
    if result.is_bool or not any(elementwise.as_column(x).is_bool for x in operands):
        return result
    return elementwise.compute("not_equal", result, 0)


@method(Series, DataFrame)
def to_numpy(table: Table, dtype: Any = None) -> Any:
    array = tables.as_array(table)
    if isinstance(array, RowArray) and not array._has_numbers and table._rows.is_unfiltered:
        array = array._complete("to_numpy")
    return array if dtype is None else array.astype(dtype)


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


def _on_labels(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """An array of these with hidden rows works as the Series that it came from."""
    call = arrays.cell_by_cell(name, args, kwargs)
    if call and all(x.ndim == 1 for x in call[0] if isinstance(x, RowArray)):
        return broadcasting.combined(*call)
    if not (args and isinstance(args[0], RowArray)):
        return axes.call(name, *args, **kwargs)
    series, statistic = args[0]._series, name.removeprefix("nan")
    if name in ("astype", "round", "clip", "copy"):
        return tables.as_array(getattr(series, name)(*args[1:], **kwargs))
    if name in ("shape", "ndim", "size"):
        return functions.measured(name, *args, **kwargs)
    if statistic in ("sum", "mean", "min", "max", "var", "std", "median") and len(args) == 1:
        keywords = _NUMPY_DEFAULTS.get(statistic, {}) | dict(kwargs)
        return getattr(series, statistic)(skipna=name != statistic, **keywords)
    return axes.call(name, *args, **kwargs)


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
