"""NumPy's ways to make an array from another, and to ask about its shape."""

from collections.abc import Sequence

from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from cotally.lower.arrays import logic, shapes
from cotally.lower.core.layout import Shape
from cotally.lower.numbers.values import Value, common_kind, number, promote

_DTYPES: dict[str, DTypeLike] = {"bool": bool, "int": int, "real": float, "element": object}


def dtype_of(x: Value) -> DTypeLike:
    return _DTYPES[x.kind]


def array(object: Value, dtype: DTypeLike | None = None, *, ndmin: int = 0) -> Value:
    if ndmin > object.ndim:
        object = shapes.reshape(object, (1,) * (ndmin - object.ndim) + object.shape)
    return object if dtype is None else logic.astype(object, dtype)


def asarray(a: Value, dtype: DTypeLike | None = None) -> Value:
    return array(a, dtype)


def copy(a: Value) -> Value:
    return a


def full(shape: int | Sequence[int], fill_value: Value, dtype: DTypeLike | None = None) -> Value:
    return shapes.broadcast_to(array(fill_value, dtype), shape)


def full_like(
    a: Value,
    fill_value: Value,
    dtype: DTypeLike | None = None,
    *,
    shape: int | Sequence[int] | None = None,
) -> Value:
    fill = cast_like(a, fill_value) if dtype is None else logic.astype(fill_value, dtype)
    return full(a.shape if shape is None else shape, fill)


def cast_like(a: Value, x: Value) -> Value:
    """`x` as NumPy would store it in `a`."""
    return promote(x, common_kind(a, x)) if a.kind == "element" else logic.astype(x, dtype_of(a))


def zeros_like(
    a: Value, dtype: DTypeLike | None = None, *, shape: int | Sequence[int] | None = None
) -> Value:
    return full_like(a, number(0), dtype, shape=shape)


def ones_like(
    a: Value, dtype: DTypeLike | None = None, *, shape: int | Sequence[int] | None = None
) -> Value:
    return full_like(a, number(1), dtype, shape=shape)


def shape(a: Value) -> Shape:
    return a.shape


def ndim(a: Value) -> int:
    return a.ndim


def size(a: Value, axis: int | None = None) -> int:
    return a.size if axis is None else a.shape[normalize_axis_index(axis, a.ndim)]
