"""Which of NumPy's functions work with hidden rows. Any other needs all the rows to be present."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.core import int_arithmetic
from cotally.lower.numbers.values import Value
from cotally.lower.relational.matrices import algebra, axes, reducing, shaping
from cotally.lower.relational.matrices.axes import call, cells, tied
from cotally.lower.relational.tables.frames import RowArray
from cotally.lower.traced import dispatch
from cotally.lower.traced.functions import FUNCTIONS, SCIPYS, handler_of

_TRANSPOSING = ("transpose", "swapaxes", "matrix_transpose", "moveaxis")
_RESHAPING = ("reshape", "ravel", "squeeze", "expand_dims", *(f"atleast_{n}d" for n in (1, 2, 3)))
# Beside the ufuncs. Each has its element-wise operands, or none if all are.
_ELEMENT_WISE = {
    **dict.fromkeys(SCIPYS, ""),
    **dict.fromkeys(("where", "clip", "round", "astype", "nan_to_num", "isposinf", "isneginf"), ""),
    **dict.fromkeys(
        ("copy", "asarray", "asanyarray", "zeros_like", "ones_like", "empty_like"), "a"
    ),
    **{"array": "object", "full_like": "a fill_value", "select": "condlist choicelist default"},
    **{"isin": "element", "digitize": "x", "searchsorted": "v", "interp": "x"},
}
# These work along one axis, and leave the others as they are.
_ALONG = (
    *("sort", "argsort", "partition", "argpartition", "flip", "roll", "diff", "repeat", "delete"),
    *("insert", "split", "array_split", "minimum.accumulate", "maximum.accumulate"),
)
_ON_ONE_ARRAY: dict[str, Callable[[str, Any, dict[str, Any]], Any]] = {
    **dict.fromkeys(reducing.REDUCTIONS, reducing.reduced),
    **dict.fromkeys(reducing.RUNNING, reducing.running),
    **{f.__name__: f for f in (reducing.average, reducing.histogram, reducing.bincount)},
}
_REDUCE = {"add": "sum", "multiply": "prod", "minimum": "min", "maximum": "max"}
_REDUCE |= {"logical_or": "any", "logical_and": "all"}


def apply(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Takes arrays of numbers, of which some have hidden rows."""
    if (given := _by_name(name, args, kwargs)) is None:
        # The plain function words the refusal, and nothing is worked out.
        return call(name, *_unwrapped(args), **{key: _unwrapped(x) for key, x in kwargs.items()})
    first = next(iter(given))
    if name in shaping.JOINING and isinstance(given[first], list | tuple):
        given[first] = list(map(shaping.from_lists, given[first]))
        return shaping.JOINING[name](**given)
    if name != "select":
        given = {key: shaping.from_lists(x) for key, x in given.items()}
    if _is_element_wise(name) and not given.keys() & {"shape", "ndmin"}:
        return _element_wise(name, given)
    if name in algebra.FUNCTIONS:
        return algebra.FUNCTIONS[name](**given)
    ufunc, _, method = name.partition(".")
    if method == "outer":
        return algebra.pairs(name, **given)
    x = given.pop(first)
    if method == "reduce":
        return reducing.reduced(_REDUCE[ufunc], x, {"axis": 0} | given)
    if name in _ON_ONE_ARRAY:
        return _ON_ONE_ARRAY[name](name, x, given)
    if name in _TRANSPOSING:
        return shaping.transposed(name, x, *given.values())
    if name in _RESHAPING:
        return shaping.reshaped(name, x, *given.values())
    if name == "append":
        return shaping.concatenated([x, given["values"]], given.get("axis"))
    if name == "take":
        return _take(x, **given)
    if name in ("shape", "ndim", "size"):
        return measured(name, x, **given)
    if name in (*_ALONG, "argmin", "argmax"):
        return _along(name, x, given)
    return call(name, x, **given)


def _by_name(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any] | None:
    """The arguments in the handler's order, or None if the plain function would refuse them."""
    if name not in FUNCTIONS:
        return None
    kept = {key: x for key, x in kwargs.items() if not dispatch.changes_nothing(key, x)}
    try:
        return dict(inspect.signature(handler_of(name)).bind(*args, **kept).arguments)
    except TypeError:
        return None


def _unwrapped(x: Any) -> Any:
    return type(x)(map(_unwrapped, x)) if isinstance(x, list | tuple) else cells(x)


def _is_element_wise(name: str) -> bool:
    ufunc = getattr(np, name, None)
    return name in _ELEMENT_WISE or (isinstance(ufunc, np.ufunc) and ufunc.signature is None)


def _element_wise(name: str, given: dict[str, Any]) -> Any:
    names = given.keys() & (_ELEMENT_WISE.get(name, "").split() or given.keys() - {"dtype"})
    operands = [given[key] for key in given if key in names]
    if name == "select":
        operands = [*operands[0], *operands[1], *operands[2:]]
    along = axes.broadcast(operands)
    given = {key: _unwrapped(x) if key in names else x for key, x in given.items()}
    first = given.pop(next(iter(given)))
    result = call(name, first, **given)
    return tuple(tied(x, along) for x in result) if name == "divmod" else tied(result, along)


def _along(name: str, x: Any, given: dict[str, Any]) -> Any:
    default = inspect.signature(handler_of(name)).parameters["axis"].default
    axis, ndim = given.get("axis", default), len(axes.of(x))
    worked = normalize_axis_tuple(range(ndim) if axis is None else axis, ndim)
    axes.require(x, f"np.{name}", worked)
    if name == "insert" and ndim == 2 and np.ndim(given["obj"]) == 0 and len(worked) == 1:
        column = tied(call("take", cells(x), 0, axis), [axes.of(x)[1 - worked[0]]])
        axes.broadcast([column, given["values"]])
        given["values"] = cells(given["values"])
    elif any(axes.of(given.get(key)) for key in ("values", "prepend", "append")):
        axes.require(x, f"np.{name}")
    result, along = call(name, cells(x), **given), axes.of(x)
    if name in ("argmin", "argmax") and not given.get("keepdims"):
        along = tuple(rows for at, rows in enumerate(along) if at not in worked)
    return [tied(part, along) for part in result] if "split" in name else tied(result, along)


def _take(a: Any, indices: Any, axis: int | None = None) -> Any:
    if axis is None:
        a, axis = shaping.raveled(a), 0
    (axis,) = normalize_axis_tuple(axis, len(axes.of(a)))
    axes.require(a, "np.take", [axis])
    along = [*axes.of(a)[:axis], *axes.of(indices), *axes.of(a)[axis + 1 :]]
    return tied(call("take", cells(a), cells(indices), axis), along)


def measured(name: str, x: Any, axis: int | None = None) -> Any:
    """The number of hidden rows is a secret number. That of groups is public, after a check."""
    along = axes.of(x)
    if name == "ndim" or not isinstance(x, RowArray):
        return len(along) if name == "ndim" else call(name, x, *[axis] * (axis is not None))
    wanted = range(len(along)) if axis is None else normalize_axis_tuple(axis, len(along))
    shape = [_length(along[at], axes.shape_of(x)[at]) for at in wanted]
    if name == "shape":
        return tuple(shape)
    size = 1
    for length in shape:
        size = length * size
    return size


def _length(rows: Any, length: int) -> Any:
    if rows and not rows.is_unfiltered:
        return axes.as_secret(Value(int_arithmetic.total(rows.bits, 0), "int"))
    if rows:
        rows.require_all("shape", "")
    return length
