"""Where the rows of several owners lie in a flat array."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cotally.lower.core.graph import Node
from cotally.lower.core.layout import Shape


@dataclass(frozen=True, slots=True)
class Form:
    """An array of the shape (outer, all rows, inner), whose middle axis is cut into blocks.

    Block i is held as a *part* of the shape (outer, sizes[i], inner). The sizes are the blocks' own
    rows, except where a formula is applied to other rows than it was written for.
    """

    outer: int
    rows: Shape
    inner: int
    sizes: Shape
    is_resized: bool = False

    @staticmethod
    def of_blocks(outer: int, blocks: Sequence[int]) -> Form:
        """Each array has one such form, however its axes were meant."""
        inner = math.gcd(*blocks)
        rows = tuple(block // inner for block in blocks)
        return Form(outer, rows, inner, rows)

    @property
    def total(self) -> int:
        return sum(self.rows)

    @property
    def period(self) -> int:
        return self.total * self.inner

    @property
    def starts(self) -> list[int]:
        """Of the blocks within a period, and its end."""
        return [sum(self.rows[:at]) * self.inner for at in range(len(self.rows) + 1)]

    def share(self, length: int, part: int) -> int:
        """What falls to a part of a length that spans all rows."""
        return length // self.total * self.sizes[part]

    def axis_in(self, shape: Shape) -> int | None:
        """The one axis along which the blocks lie."""
        for axis, length in enumerate(shape):
            stride = math.prod(shape[axis + 1 :])
            if self.inner % stride == 0 and stride * length % self.period == 0:
                return axis
        return None

    def moved(self, shape: Shape, axis: int, other: Shape, other_axis: int) -> Form:
        """For an array of another shape that has the same axis."""
        inner = self.inner // math.prod(shape[axis + 1 :]) * math.prod(other[other_axis + 1 :])
        return replace(self, outer=math.prod(other) // (self.total * inner), inner=inner)


class Split(NamedTuple):
    form: Form
    parts: tuple[Node, ...]

    @staticmethod
    def whole(node: Node) -> Split:
        return Split(Form.of_blocks(1, [node.length]), (node,))

    @property
    def is_whole(self) -> bool:
        return len(self.parts) == 1 and not self.form.is_resized
