"""Rearrangements that no strides describe: NumPy moves the positions, and the elements follow."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cotally.lower.arrays import creation, joining, shapes
from cotally.lower.core import indexing
from cotally.lower.core.graph import refuse
from cotally.lower.core.layout import Array
from cotally.lower.numbers.values import Value, number


def diag(v: Value, k: int = 0) -> Value:
    return shapes.diagonal(v, k) if v.ndim == 2 else _moved(lambda at: np.diag(at, k), v)


def triu(m: Value, k: int = 0) -> Value:
    return _moved(lambda at: np.triu(at, k), m)


def tril(m: Value, k: int = 0) -> Value:
    return _moved(lambda at: np.tril(at, k), m)


def insert(arr: Value, obj: Any, values: Value, axis: int | None = None) -> Value:
    new = creation.cast_like(arr, values)
    return _moved(lambda at, new_at: np.insert(at, obj, new_at, axis), arr, new)


def pad(
    array: Value, pad_width: Any, mode: Any = "constant", *, constant_values: Value | None = None
) -> Value:
    if mode not in ("constant", "edge", "reflect", "symmetric", "wrap"):
        raise refuse(f"np.pad cannot use the mode {mode!r} on secrets; write np.concatenate")
    if constant_values is None:
        return _moved(lambda at: np.pad(at, pad_width, mode), array)
    fill = creation.cast_like(array, constant_values)
    return _moved(lambda at, new: np.pad(at, pad_width, mode, constant_values=new), array, fill)


def _moved(move: Callable[..., Array], *arrays: Value) -> Value:
    """Positions count from 1, so that a 0 with which NumPy fills a gap stands for zero."""
    starts = np.cumsum([1, *(part.size for part in arrays)])
    numbered = (
        np.arange(start, start + part.size).reshape(part.shape)
        for start, part in zip(starts[:-1], arrays, strict=True)
    )
    positions = move(*numbered)
    zero = [] if positions.all() else [number(0, "bool")]
    pool = joining.concatenate([*arrays, *zero], None)
    key = indexing.parse(positions - 1, pool.shape)
    return pool.moved(lambda x: indexing.pick(x, key))
