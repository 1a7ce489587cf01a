"""NumPy's ways to rearrange one array. Parameters have NumPy's names."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from cotally.lower.core import indexing
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array, Layout, Shape
from cotally.lower.numbers.values import Value


def _outline(x: Value) -> Array:
    """An array of the same shape that takes no memory, for NumPy to work out shapes on."""
    return np.broadcast_to(False, x.shape)


def _as(x: Value, shape: Shape) -> Value:
    return x.moved(lambda ints: ints.reshape(shape))


def reshape(a: Value, shape: int | Sequence[int], order: str = "C") -> Value:
    lengths = _outline(a).reshape(shape).shape
    if order == "F":
        return transpose(_as(transpose(a), lengths[::-1]))
    if order != "C":
        raise ValueError(f"a secret has no layout in memory, so order is 'C' or 'F', not {order!r}")
    return _as(a, lengths)


def ravel(a: Value, order: str = "C") -> Value:
    return reshape(a, a.size, order)


def squeeze(a: Value, axis: int | Shape | None = None) -> Value:
    return _as(a, _outline(a).squeeze(axis).shape)


def expand_dims(a: Value, axis: int | Shape) -> Value:
    return _as(a, np.expand_dims(_outline(a), axis).shape)


def atleast_1d(a: Value) -> Value:
    return _as(a, a.shape or (1,))


def atleast_2d(a: Value) -> Value:
    return _as(a, (1,) * (2 - a.ndim) + a.shape)


def atleast_3d(a: Value) -> Value:
    return _as(a, np.atleast_3d(_outline(a)).shape)


def broadcast_to(array: Value, shape: int | Sequence[int]) -> Value:
    return array.moved(lambda ints: ints.broadcast(np.broadcast_shapes(shape)))


def transpose(a: Value, axes: Sequence[int] | None = None) -> Value:
    order = range(a.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, a.ndim)
    if len(order) != a.ndim:
        raise ValueError(f"the axes {axes} do not match an array of shape {a.shape}")
    return a.moved(lambda ints: ints.transpose(order))


def swapaxes(a: Value, axis1: int, axis2: int) -> Value:
    order = list(range(a.ndim))
    first, second = (normalize_axis_index(axis, a.ndim) for axis in (axis1, axis2))
    order[first], order[second] = second, first
    return transpose(a, order)


def matrix_transpose(x: Value) -> Value:
    return swapaxes(x, -2, -1)


def moveaxis(a: Value, source: int | Sequence[int], destination: int | Sequence[int]) -> Value:
    # Each axis of this outline has its own number as its length.
    numbered = np.broadcast_to(False, range(a.ndim))
    return transpose(a, np.moveaxis(numbered, source, destination).shape)


def flip(m: Value, axis: int | Sequence[int] | None = None) -> Value:
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    key = [range(n)[:: -1 if at in axes else 1] for at, n in enumerate(m.shape)]
    return m.moved(lambda ints: ints.view(ints.layout.index(key)))


def flipud(m: Value) -> Value:
    return flip(m, 0)


def fliplr(m: Value) -> Value:
    return flip(m, 1)


def diagonal(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    shape = _outline(a).diagonal(offset, axis1, axis2).shape

    def of_last_axes(ints: Ints) -> Ints:
        *others, down, across = ints.layout.strides
        start = ints.layout.offset + operator.index(offset) * (across if offset > 0 else -down)
        return ints.view(Layout(start, shape, (*others, down + across)))

    return moveaxis(a, (axis1, axis2), (-2, -1)).moved(of_last_axes)


def sliding_window_view(x: Value, window_shape: Any, axis: Any = None) -> Value:
    shape = np.lib.stride_tricks.sliding_window_view(_outline(x), window_shape, axis).shape
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, None, True)

    def windows(ints: Ints) -> Ints:
        layout = ints.layout
        strides = (*layout.strides, *(layout.strides[at] for at in axes))
        return ints.view(Layout(layout.offset, shape, strides))

    return x.moved(windows)


def tile(A: Value, reps: int | Sequence[int]) -> Value:
    counts = np.broadcast_shapes(reps)
    ndim = max(A.ndim, len(counts))
    counts, shape = ((1,) * (ndim - len(axes)) + axes for axes in (counts, A.shape))
    pairs = list(zip(counts, shape, strict=True))
    spaced = _as(A, tuple(n for length in shape for n in (1, length)))
    spread = broadcast_to(spaced, tuple(n for pair in pairs for n in pair))
    return _as(spread, tuple(count * length for count, length in pairs))


def repeat(a: Value, repeats: Any, axis: int | None = None) -> Value:
    a, axis = flat_unless(a, axis)
    before, length, after = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    if np.ndim(repeats):
        return take(a, np.repeat(np.arange(length), repeats), axis)
    (count,) = np.broadcast_shapes(operator.index(repeats))
    spread = broadcast_to(_as(a, (*before, length, 1, *after)), (*before, length, count, *after))
    return _as(spread, (*before, length * count, *after))


def take(a: Value, indices: Any, axis: int | None = None) -> Value:
    a, axis = flat_unless(a, axis)
    positions = np.asarray(indices)
    if positions.dtype == bool or positions.size == 0:
        positions = positions.astype(np.int64)
    key = indexing.parse((*[slice(None)] * axis, positions), a.shape)
    return a.moved(lambda ints: indexing.pick(ints, key))


def flat_unless(a: Value, axis: int | None) -> tuple[Value, int]:
    """NumPy's rule that `axis=None` means the flattened array."""
    a = ravel(a) if axis is None else atleast_1d(a)
    return a, normalize_axis_index(0 if axis is None else axis, a.ndim)
