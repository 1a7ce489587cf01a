"""Arrays of integers with a known range, public or secret, and the ways to rearrange them."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.lib.stride_tricks import as_strided

from cotally.integers import pack
from cotally.lower.core.fields import check_growth
from cotally.lower.core.graph import Attribute, Blob, Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.layout import Array, Layout, Shape

# Below this, a sum or difference of two integers still fits in an int64.
_MACHINE_LIMIT = 2**62


@dataclass(eq=False, slots=True)  # Not frozen, as a `Layout` is not.
class Ints:
    """A view of an instruction's result, or of a flat public array.

    Views are free: one becomes a `view` instruction only when it is an operand. An array that is
    empty, or whose range is one number, is always public.
    """

    source: Final[Node | Array]
    layout: Final[Layout]
    interval: Final[Interval]

    @property
    def shape(self) -> Shape:
        return self.layout.shape

    @property
    def size(self) -> int:
        return math.prod(self.layout.shape)

    @property
    def is_public(self) -> bool:
        return not isinstance(self.source, Node)

    @property
    def constant(self) -> int | None:
        """The number that every element equals, if there is one."""
        return self.interval.low if self.interval.low == self.interval.high else None

    def is_same(self, other: Ints) -> bool:
        return self.source is other.source and self.layout == other.layout

    def values(self) -> Array:
        """A public array's elements, read-only."""
        assert not isinstance(self.source, Node)
        if self.layout.is_dense:
            found = self.source[self.layout.offset :][: self.size].reshape(self.shape)
            found.flags.writeable = False
            return found
        strides = [stride * self.source.itemsize for stride in self.layout.strides]
        return as_strided(self.source[self.layout.offset :], self.shape, strides, writeable=False)

    def view(self, layout: Layout) -> Ints:
        if layout.size == 0:
            return constant(0, layout.shape)
        viewed = Ints(self.source, layout, self.interval)
        if self.is_public and self.constant is None:
            return Ints(self.source, layout, _interval_of(viewed.distinct().values()))
        return viewed

    def broadcast(self, shape: Shape) -> Ints:
        if shape == self.layout.shape:
            return self
        layout = self.layout.broadcast(shape)
        return Ints(self.source, layout, self.interval) if layout.size else constant(0, shape)

    def distinct(self) -> Ints:
        """The array before it was broadcast."""
        return self.corner(self.layout.distinct_shape())

    def corner(self, shape: Shape) -> Ints:
        if shape == self.layout.shape:
            return self
        layout = Layout(self.layout.offset, shape, self.layout.strides)
        return Ints(self.source, layout, self.interval)

    def transpose(self, axes: Sequence[int]) -> Ints:
        return Ints(self.source, self.layout.transpose(axes), self.interval)

    def along(self, axis: int, positions: int | range) -> Ints:
        key = [positions if at == axis else range(n) for at, n in enumerate(self.shape)]
        return self.view(self.layout.index(key))

    def reshape(self, shape: Shape) -> Ints:
        if self.size == 0:
            return constant(0, shape)
        if layout := self.layout.reshape(shape):
            return Ints(self.source, layout, self.interval)
        if self.is_public:
            return public(self.values().reshape(shape))
        return Ints(self.node(), Layout.dense(shape), self.interval)

    def narrow(self, interval: Interval) -> Ints:
        """Records a range that the caller has proved, where interval arithmetic cannot."""
        if not isinstance(self.source, Node):
            return self
        interval &= self.interval
        assert interval.low <= interval.high
        if interval.low == interval.high:
            return constant(interval.low, self.shape)
        if self.distinct()._is_whole(self.source) and not self.source.interval.wraps:
            self.source.interval &= interval
        return Ints(self.source, self.layout, interval)

    def node(self) -> Node:
        """An instruction whose result is this array, flat and row-major."""
        graph = current()
        if isinstance(self.source, Node):
            graph.check_owns(self.source)
            node, whole = self.source, self
        elif self.size == 1 and self.constant is not None:
            return graph.add("public", [], 1, self.interval, values=_blob_of(self.interval.low))
        else:
            distinct = self.distinct()
            values = Blob(*pack(distinct.values().reshape(-1)))
            node = graph.add("public", [], distinct.size, self.interval, values=values)
            whole = Ints(node, Layout.dense(distinct.shape).broadcast(self.shape), self.interval)
        if whole._is_whole(node):
            return node
        layout = whole.layout.merged()
        return graph.add(
            "view",
            [node],
            self.size,
            self.interval,
            offset=layout.offset,
            shape=layout.shape,
            strides=layout.strides,
        )

    def secret_node(self) -> Node:
        if not self.is_public:
            return self.node()
        return current().add("concat", [self.node()], self.size, self.interval, outer=1)

    def _is_whole(self, node: Node) -> bool:
        layout = self.layout
        if layout.offset or math.prod(layout.shape) != node.length:
            return False
        return layout.is_dense or layout.merged() == Layout.dense((node.length,))


@functools.lru_cache(4096)
def _blob_of(number: int) -> Blob:
    return Blob(*pack(constant(number).values().reshape(-1)))


def constant(number: int, shape: Shape = ()) -> Ints:
    number = number if math.prod(shape) else 0
    source = np.array([number], dtype=np.int64 if abs(number) < _MACHINE_LIMIT else object)
    return Ints(source, Layout(0, shape, (0,) * len(shape)), Interval(number, number))


def public(array: Array) -> Ints:
    """Copies an array of booleans, machine integers or Python integers."""
    if array.size == 0:
        return constant(0, array.shape)
    distinct = array[(*(slice(None if stride else 1) for stride in array.strides), ...)]
    interval = _interval_of(distinct)
    if interval.low == interval.high:
        return constant(interval.low, array.shape)
    dtype = np.int64 if interval.magnitude < _MACHINE_LIMIT else object
    source = distinct.astype(dtype, order="C").reshape(-1)
    return Ints(source, Layout.dense(distinct.shape).broadcast(array.shape), interval)


def _interval_of(array: Array) -> Interval:
    return Interval(int(array.min()), int(array.max()))


def emit(
    op: str, operands: Sequence[Node], shape: Shape, interval: Interval, /, **attributes: Attribute
) -> Ints:
    """The result of a new instruction."""
    check_growth(interval, operands)
    return result_of(current().add(op, operands, math.prod(shape), interval, **attributes), shape)


def result_of(node: Node, shape: Shape) -> Ints:
    if node.length == 0 or node.interval.low == node.interval.high:
        return constant(node.interval.low, shape)
    return Ints(node, Layout.dense(shape), node.interval)


def common_shape(*operands: Ints) -> Shape:
    return _broadcast_shape(*[operand.layout.shape for operand in operands])


@functools.lru_cache(4096)
def _broadcast_shape(*shapes: Shape) -> Shape:
    if len(others := set(shapes) - {()}) > 1:
        return np.broadcast_shapes(*shapes)
    return tuple(map(int, others.pop())) if others else ()  # The cache confuses kinds of integers.


def without_repeats(*operands: Ints) -> list[Ints]:
    """The operands broadcast together, but not along the axes on which all of them repeat."""
    shape = common_shape(*operands)
    spread = [operand.broadcast(shape) for operand in operands]
    lengths = zip(*(operand.layout.distinct_shape() for operand in spread), strict=True)
    distinct = tuple(map(max, lengths))
    return spread if distinct == shape else [operand.corner(distinct) for operand in spread]


def fold(function: Callable[..., Array], *operands: Ints, magnitude: int = 0) -> Ints:
    """Applies an element-wise function to public arrays.

    `magnitude` bounds what the function computes, if that can pass twice the largest operand.
    """
    shape = common_shape(*operands)
    if 0 in shape:
        return constant(0, shape)
    magnitude = max(magnitude, *(operand.interval.magnitude for operand in operands))
    dtype = np.int64 if magnitude < _MACHINE_LIMIT else object
    # The extra axis keeps NumPy from turning 0-dimensional results into scalars.
    arrays = [x.values()[None].astype(dtype, copy=False) for x in without_repeats(*operands)]
    result = function(*arrays)
    return public((result.astype(np.int64) if result.dtype == bool else result)[0, ...]).broadcast(
        shape
    )


def take(x: Ints, positions: Array) -> Ints:
    """The elements at these positions of the flat array behind `x`."""
    if positions.size == 0:
        return constant(0, positions.shape)
    if not isinstance(x.source, Node):
        return public(x.source[positions.reshape(-1)].reshape(positions.shape))
    indices = Blob(positions.astype("<u8").tobytes(), None)
    return emit("take", [x.source], positions.shape, x.interval, indices=indices)


def backwards(x: Ints) -> Ints:
    return x.along(0, range(x.size)[::-1])


def concatenate(parts: Sequence[Ints], axis: int) -> Ints:
    first = parts[0].shape
    before, after = first[:axis], first[axis + 1 :]
    for part in parts:
        if part.shape != (*before, *part.shape[axis : axis + 1], *after) or (
            len(part.shape) != len(first)
        ):
            raise ValueError(f"cannot join the shapes {first} and {part.shape} along axis {axis}")
    shape = (*before, sum(part.shape[axis] for part in parts), *after)
    filled = [part for part in parts if part.size]
    if len(filled) <= 1:
        return filled[0] if filled else constant(0, shape)
    if all(part.is_public and part.distinct().size == part.size for part in filled):
        return public(np.concatenate([part.values() for part in filled], axis))
    interval = functools.reduce(operator.or_, (part.interval for part in filled))
    nodes = [part.node() for part in filled]
    return emit("concat", nodes, shape, interval, outer=math.prod(before))
