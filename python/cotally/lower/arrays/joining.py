"""NumPy's ways to join arrays and to cut them up. Parameters have NumPy's names."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from cotally.lower.arrays import arithmetic, logic, reductions, shapes
from cotally.lower.core import ints
from cotally.lower.numbers import mixing
from cotally.lower.numbers.values import Value


def concatenate(arrays: Sequence[Value], axis: int | None = 0) -> Value:
    if axis is None:
        arrays, axis = [shapes.ravel(array) for array in arrays], 0
    if not arrays or any(array.ndim == 0 for array in arrays):
        raise ValueError("only arrays can be concatenated; for scalars write np.stack")
    at = normalize_axis_index(axis, arrays[0].ndim)
    return mixing.mixed(arrays, lambda parts: ints.concatenate(parts, at))


def joined(parts: Sequence[Value], axis: int) -> Value:
    """For parts of one kind. None is rounded."""
    return mixing.mixed(parts, lambda each: ints.concatenate(each, axis), exact=True)


def stack(arrays: Sequence[Value], axis: int = 0) -> Value:
    found = list(dict.fromkeys(array.shape for array in arrays))
    if len(found) > 1:
        raise ValueError(f"cannot stack the different shapes {found[0]} and {found[1]}")
    axis = normalize_axis_index(axis, len(found[0]) + 1)
    shape = (*found[0][:axis], 1, *found[0][axis:])
    return concatenate([array.moved(lambda x: x.reshape(shape)) for array in arrays], axis)


def hstack(tup: Sequence[Value]) -> Value:
    arrays = [shapes.atleast_1d(array) for array in tup]
    return concatenate(arrays, 0 if arrays[0].ndim == 1 else 1)


def vstack(tup: Sequence[Value]) -> Value:
    return concatenate([shapes.atleast_2d(array) for array in tup])


def dstack(tup: Sequence[Value]) -> Value:
    return concatenate([shapes.atleast_3d(array) for array in tup], 2)


def column_stack(tup: Sequence[Value]) -> Value:
    return concatenate([x if x.ndim > 1 else shapes.reshape(x, (x.size, 1)) for x in tup], 1)


def append(arr: Value, values: Value, axis: int | None = None) -> Value:
    return concatenate([arr, values], axis)


def roll(a: Value, shift: Any, axis: Any = None) -> Value:
    if axis is None:
        return shapes.reshape(roll(shapes.ravel(a), shift, 0), a.shape)
    for steps, at in np.broadcast(shift, axis):
        length = a.shape[normalize_axis_index(at, a.ndim)]
        a = concatenate(array_split(a, [-operator.index(steps) % max(length, 1)], at)[::-1], at)
    return a


def delete(arr: Value, obj: Any, axis: int | None = None) -> Value:
    arr, axis = shapes.flat_unless(arr, axis)
    return shapes.take(arr, np.delete(np.arange(arr.shape[axis]), obj), axis)


def array_split(ary: Value, indices_or_sections: Any, axis: int = 0) -> list[Value]:
    axis = normalize_axis_index(axis, ary.ndim)
    positions = range(ary.shape[axis])
    if np.ndim(indices_or_sections):
        cuts = [0, *indices_or_sections, None]
    else:
        sections = operator.index(indices_or_sections)
        if sections < 1:
            raise ValueError("the number of sections must be at least 1")
        length, longer = divmod(len(positions), sections)
        cuts = [at * length + min(at, longer) for at in range(sections + 1)]
    return [_along(ary, axis, positions[i:j]) for i, j in itertools.pairwise(cuts)]


def split(ary: Value, indices_or_sections: Any, axis: int = 0) -> list[Value]:
    parts = array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError("the array does not split into equal parts; write np.array_split")
    return parts


def hsplit(ary: Value, indices_or_sections: Any) -> list[Value]:
    return split(ary, indices_or_sections, int(ary.ndim > 1))


def vsplit(ary: Value, indices_or_sections: Any) -> list[Value]:
    return split(ary, indices_or_sections)


def diff(
    a: Value, n: int = 1, axis: int = -1, prepend: Value | None = None, append: Value | None = None
) -> Value:
    if n < 0:
        raise ValueError(f"the order of a difference must be from 0 up, not {n}")
    axis = normalize_axis_index(axis, a.ndim)
    if n:
        edge = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        parts = [x for x in (prepend, a, append) if x is not None]
        a = concatenate([x if x.ndim else shapes.broadcast_to(x, edge) for x in parts], axis)
    difference = logic.logical_xor if a.kind == "bool" else arithmetic.subtract
    for _ in range(min(n, a.shape[axis])):
        positions = range(a.shape[axis])
        a = difference(_along(a, axis, positions[1:]), _along(a, axis, positions[:-1]))
    return a


def trace(a: Value, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Value:
    return reductions.total(shapes.diagonal(a, offset, axis1, axis2), -1)


def _along(x: Value, axis: int, positions: range) -> Value:
    return x.moved(lambda part: part.along(axis, positions))
