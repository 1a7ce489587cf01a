"""Where rows lie in a flat array, and whether a rearrangement treats them all alike."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cotally.integers import unpack
from cotally.lower.core.graph import Node
from cotally.lower.core.layout import Array, Shape
from cotally.lower.core.lineage import Block


class Grid(NamedTuple):
    """An array of the shape (outer, rows, inner). Its rows are those of the blocks, in turn."""

    outer: int
    blocks: tuple[Block, ...]
    inner: int

    @property
    def rows(self) -> int:
        return sum(block.length for block in self.blocks)

    @property
    def each(self) -> int:
        """How many elements a row has."""
        return self.outer * self.inner

    def within(self, length: int, inner: int) -> "Grid":
        """The same rows in an array of that length. A single row has no outer axis."""
        inner = length if self.rows == 1 else inner
        return Grid(length // (self.rows * inner), self.blocks, inner)

    def axis_in(self, shape: Shape) -> int | None:
        """The one axis along which the rows lie."""
        for axis, length in enumerate(shape):
            stride = math.prod(shape[axis + 1 :])
            if self.inner % stride == 0 and stride * length % (self.rows * self.inner) == 0:
                return axis
        return None

    def moved(self, shape: Shape, axis: int, other: Shape, other_axis: int) -> "Grid":
        """For an array of another shape that has the same axis."""
        inner = self.inner // math.prod(shape[axis + 1 :]) * math.prod(other[other_axis + 1 :])
        return self.within(math.prod(other), inner)


def viewed(grid: Grid, view: Node) -> Grid | None:
    """One axis must run through all rows, and no other may cross from one row to the next."""
    sizes: Any = view.attributes
    period, inner = grid.rows * grid.inner, None
    low = high = sizes["offset"] % period
    for axis, (length, stride) in enumerate(zip(sizes["shape"], sizes["strides"], strict=True)):
        if inner is None and stride > 0 and not (grid.inner % stride or length * stride % period):
            inner = grid.inner // stride * math.prod(sizes["shape"][axis + 1 :])
            high += grid.inner - stride
        elif stride % period:
            low, high = low + min((length - 1) * stride, 0), high + max((length - 1) * stride, 0)
    return grid.within(view.length, inner) if inner and low >= 0 and high < grid.inner else None


def taken(grid: Grid, take: Node) -> Grid | None:
    places = positions(take)
    inner = int(np.argmax(places // grid.inner % grid.rows != 0))
    if not inner or take.length % (grid.rows * inner):
        return None
    places = places.reshape(-1, grid.rows, inner)
    first = places[:, :1]
    is_alike = (places == first + grid.inner * np.arange(grid.rows)[:, None]).all()
    is_first = (first % (grid.rows * grid.inner) < grid.inner).all()
    return grid.within(take.length, inner) if is_alike and is_first else None


def joined(concat: Node, grids: Sequence[Grid | None]) -> Grid | None:
    """Operands without a grid hold nobody's rows."""
    outer: Any = concat.attributes["outer"]
    first = next(filter(None, grids))
    rows = first.rows
    if all(grid is None or grid.blocks == first.blocks for grid in grids):
        if outer % (first.outer * rows) == 0:  # Side by side, within each row.
            lines = first.outer * rows
            wanted = [first._replace(inner=x.length // lines) for x in concat.operands]
            inner = concat.length // lines
        elif not any(x.length % (outer * rows * first.inner) for x in concat.operands):
            wanted = [first.within(x.length, first.inner) for x in concat.operands]
            inner = first.inner
        else:
            return None
        fits = all(map(agrees, concat.operands, grids, wanted))
        return first.within(concat.length, inner) if fits else None
    if all(grid and (grid.outer, grid.inner) == (outer, first.inner) for grid in grids):
        return first._replace(blocks=tuple(x for grid in grids if grid for x in grid.blocks))
    return None


def agrees(node: Node, grid: Grid | None, wanted: Grid) -> bool:
    """An array that holds nobody's rows must be the same in all rows of a block."""
    if grid or node.length != wanted.rows * wanted.each:
        return grid == wanted
    if node.interval.width == 0:
        return True
    known = constants(node)
    if known is None:
        known = positions(node) if node.op in ("view", "take") else np.arange(node.length)
    ends = np.cumsum([block.length for block in wanted.blocks])[:-1]
    parts = np.split(known.reshape(wanted.outer, wanted.rows, wanted.inner), ends, axis=1)
    return all((part == part[:, :1]).all() for part in parts)


def constants(node: Node) -> Array | None:
    """Its elements, if they are known when compiling."""
    sizes: Any = node.attributes
    if node.op == "public":
        return unpack(sizes["values"])
    if node.op not in ("view", "take", "concat"):
        return None
    parts = []
    for operand in node.operands:
        if (part := constants(operand)) is None:
            return None
        parts.append(part.reshape(sizes.get("outer", 1), -1))
    whole = np.concatenate(parts, axis=1).ravel()
    return whole if node.op == "concat" else whole[positions(node)]


def positions(node: Node) -> Array:
    """Where each element of a `view` or a `take` comes from."""
    sizes: Any = node.attributes
    if node.op == "take":
        return np.frombuffer(sizes["indices"].data, "<i8")
    found = np.array(sizes["offset"])
    for length, stride in zip(sizes["shape"], sizes["strides"], strict=True):
        found = found[..., None] + stride * np.arange(length)
    return found.ravel()
