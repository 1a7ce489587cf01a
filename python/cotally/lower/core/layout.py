"""How an n-dimensional array lies in a flat one. Nothing here looks at an element."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Shape: TypeAlias = tuple[int, ...]
Array: TypeAlias = NDArray[Any]
# One entry for each axis, with positions from 0 up, and None wherever an axis is to be added.
BasicKey: TypeAlias = Sequence[int | range | None]


# Lowering makes a great many of these, and a frozen class is three times as slow to make.
@dataclass(slots=True, unsafe_hash=True)
class Layout:
    offset: Final[int]
    shape: Final[Shape]
    strides: Final[tuple[int, ...]]

    @staticmethod
    @functools.lru_cache(4096)
    def dense(shape: Shape, offset: int = 0, step: int = 1) -> Layout:
        # The cache cannot tell NumPy's integers from Python's.
        shape, offset, step = tuple(map(int, shape)), int(offset), int(step)
        strides = tuple(
            0 if length == 1 else step * math.prod(shape[axis + 1 :])
            for axis, length in enumerate(shape)
        )
        return Layout(offset, shape, strides)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def merged(self) -> Layout:
        """The same elements in the same order, on as few axes as can be, but at least one."""
        if len(self.shape) == 1 and self.shape != (1,):
            return self
        shape: list[int] = []
        strides: list[int] = []
        for length, stride in zip(self.shape, self.strides, strict=True):
            if length == 1:
                continue
            if shape and strides[-1] == stride * length:
                shape[-1] *= length
                strides[-1] = stride
            else:
                shape.append(length)
                strides.append(stride)
        return Layout(self.offset, tuple(shape) or (1,), tuple(strides) or (0,))

    @property
    def is_dense(self) -> bool:
        """A quick test, which may miss a layout with an axis of length 1."""
        return self.strides == Layout.dense(self.shape).strides

    def reshape(self, shape: Shape) -> Layout | None:
        """None if the elements must be copied first."""
        merged = self.merged()
        if len(merged.shape) == 1:
            return Layout.dense(shape, self.offset, merged.strides[0])
        if [n for n in shape if n != 1] != [n for n in self.shape if n != 1]:
            return None
        kept = (stride for n, stride in zip(self.shape, self.strides, strict=True) if n != 1)
        return Layout(self.offset, shape, tuple(0 if n == 1 else next(kept) for n in shape))

    def split(self, shape: Shape) -> Layout | None:
        """With each axis cut into neighbouring ones of this shape, if it can be."""
        axes = [*zip(self.shape, self.strides, strict=True)]
        left, stride, strides = 1, 0, []
        for length in reversed(shape):
            while left == 1 < length:
                left, stride = axes.pop()
            if left % length:
                return None
            strides.append(stride if length > 1 else 0)
            left, stride = left // length, stride * length
        return Layout(self.offset, shape, tuple(reversed(strides)))

    def transpose(self, axes: Sequence[int]) -> Layout:
        shape = tuple(self.shape[axis] for axis in axes)
        return Layout(self.offset, shape, tuple(self.strides[axis] for axis in axes))

    def broadcast(self, shape: Shape) -> Layout:
        if not self.shape:
            return Layout(self.offset, shape, (0,) * len(shape))
        added = len(shape) - len(self.shape)
        if added < 0 or any(
            old not in (1, new) for old, new in zip(self.shape, shape[added:], strict=True)
        ):
            raise ValueError(f"could not broadcast the shape {self.shape} to {shape}")
        kept = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides, strict=True))
        return Layout(self.offset, shape, (*[0] * added, *kept))

    def index(self, key: BasicKey) -> Layout:
        offset, shape, strides = self.offset, [], []
        old_strides = iter(self.strides)
        for entry in key:
            if entry is None:
                shape.append(1)
                strides.append(0)
            elif isinstance(entry, range):
                stride = next(old_strides)
                offset += entry.start * stride
                shape.append(len(entry))
                strides.append(entry.step * stride if len(entry) > 1 else 0)
            else:
                offset += entry * next(old_strides)
        return Layout(offset, tuple(shape), tuple(strides))

    def distinct_shape(self) -> Shape:
        """The shape without its repeats: 1 along every axis that is broadcast."""
        return _distinct_shape(self.shape, self.strides)

    def positions(self) -> Array:
        positions = np.full(self.shape, self.offset, dtype=np.int64)
        for steps, stride in zip(np.indices(self.shape, sparse=True), self.strides, strict=True):
            positions += steps * stride
        return positions


@functools.lru_cache(4096)
def _distinct_shape(shape: Shape, strides: tuple[int, ...]) -> Shape:
    return tuple(
        int(n) if stride else min(int(n), 1) for n, stride in zip(shape, strides, strict=True)
    )
