"""The methods and operators of an array with hidden rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cotally.lower.core.ints import constant
from cotally.lower.core.layout import Array
from cotally.lower.numbers import infinite
from cotally.lower.relational.cells import arrays
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Keyed, Numbered
from cotally.lower.relational.matrices import axes, functions, shaping, subscripts
from cotally.lower.relational.matrices.axes import cells, tied
from cotally.lower.relational.tables import alignment, optional
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Table
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret

# These of a plain secret only call NumPy's functions.
_BORROWED = """sum mean prod cumsum cumprod min max argmin argmax any all clip dot ravel squeeze
    swapaxes take repeat diagonal trace astype round var std argsort argpartition copy T mT reshape
    transpose flatten fill sort partition __copy__ __deepcopy__ __divmod__ __rdivmod__ __lshift__
    __rlshift__ __rshift__ __rrshift__"""
_IN_PLACE = {**arrays.OPERATORS, "lshift": "left_shift", "rshift": "right_shift"}


def _as_array(x: Any) -> Any:
    if isinstance(x, tuple):
        return tuple(map(_as_array, x))
    return x.to_numpy() if alignment.is_table(x) else shaping.from_lists(x)


def _getitem(x: RowArray, key: Any) -> Any:
    if not x._has_numbers:
        return x._complete("picking rows by their position")[key]
    return subscripts.getitem(x, _as_array(key))


def _setitem(x: RowArray, key: Any, new: Any) -> None:
    if not x._has_numbers:
        raise TypeError("only an array of numbers supports item assignment")
    subscripts.setitem(x, _as_array(key), _as_array(new))


def _in_place(name: str) -> Callable[[RowArray, object], Any]:
    def operator(x: RowArray, other: object) -> Any:
        result = arrays.apply(name, (x, _as_array(other)), {})
        if not x._has_numbers:
            return result
        if axes.shape_of(result) != axes.shape_of(x):
            raise ValueError("the result does not have the shape of the array that it replaces")
        subscripts.setitem(x, ..., result)
        return x

    return operator


def _measure(name: str) -> property:
    return property(lambda x: functions.measured(name, x))


def _checked(x: RowArray, check: Callable[[Any], Any], low: Array, high: Array) -> Any:
    """Hidden rows must always pass."""
    along, least = axes.broadcast([x, low, high]), infinite.parts(lift(cells(x))).finite.low
    inside = np.frompyfunc(_nearest, 3, 1)(least, low, high)
    return tied(check(axes.call("where", axes.mask(axes.presence(along)), cells(x), inside)), along)


def _nearest(x: Any, low: Any, high: Any) -> Any:
    inside = min(max(x, low), high)
    return int(inside) if inside == int(inside) else inside


def _as_table(x: Any) -> tuple[Table, Callable[[Array], Array]]:
    """For an output: a table whose rows are the first hidden axis, and the way back from it."""
    first = next(at for at, rows in enumerate(axes.of(x)) if rows)
    x = shaping.transposed("moveaxis", x, first, 0) if x.ndim > 1 else x
    index = x._axes[0].index
    is_by_key = isinstance(index, Keyed) and any(z.kind == "key" for z in index.levels.values())
    if not (isinstance(index, Numbered) or is_by_key):  # Only its order tells whose a cell is.
        x._axes[0].require_order("an array as an output")
    rows = x._axes[0].renumbered()
    if x.ndim == 1:
        return x._series._with(rows=rows), lambda opened: opened
    axes.require(x, "an output of more than two dimensions", range(1, x.ndim) if x.ndim > 2 else ())
    grid, exists, others = cells(x), constant(1), axes.shape_of(x)[1:]
    if columns := x._axes[1]:
        columns.require_order("an output with these as columns")
        order = axes.sorting_order(columns, hidden_last=True)  # Only their number may show.
        grid = axes.call("take", grid, order, 1)
        exists = lift(axes.call("take", axes.mask(columns.bits), order)).ints
    flat = grid.reshape(rows.length, math.prod(others))
    table = DataFrame(rows, {at: Column(lift(column)) for at, column in enumerate(flat.T)})

    def restore(opened: Array) -> Array:
        shaped = opened if columns else opened.reshape(len(opened), *others)
        return np.moveaxis(shaped, 0, first)

    return optional.marked(table, exists), restore


_MEMBERS: dict[str, object] = {
    **{name: vars(Secret)[name] for name in _BORROWED.split()},
    **{f"__i{short}__": _in_place(name) for short, name in _IN_PLACE.items()},
    **{name: _measure(name) for name in ("shape", "size")},
    **{"__getitem__": _getitem, "__setitem__": _setitem, "_checked": _checked},
    "_as_table": _as_table,
}
for _name, _member in _MEMBERS.items():
    setattr(RowArray, _name, _member)
