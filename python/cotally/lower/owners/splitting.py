"""Writes work on the pooled rows of several owners as the same work on each owner's rows."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import WHOLE_FIELD
from cotally.lower.core.layout import Layout
from cotally.lower.owners import holders, rearranged
from cotally.lower.owners.forms import Form, Split
from cotally.lower.owners.holders import holder_of, is_party

_MOST_PARTS = 64
# The axes of each operand and of the result. They are named as the instruction's own sizes are.
_SUM = ("outer", "axis", "inner")
AXES = {
    **dict.fromkeys(("add", "sub", "mul", "bitwise"), (("len",), ("len",), ("len",))),
    **dict.fromkeys(("less_than_zero", "is_zero", "shift_right"), (("len",), ("len",))),
    "lookup": (("len",), ("len", "columns")),
    "decompose": (("len",), ("len", "low")),
    "sum": (_SUM, ("outer", "inner")),
    "cumsum": (_SUM, _SUM),
    "matmul": (
        ("batch", "rows", "inner"),
        ("batch", "inner", "columns"),
        ("batch", "rows", "columns"),
    ),
}


class RowWise:
    """Follows instructions whose rows do not meet, from the arrays whose parts it has `found`."""

    def __init__(self) -> None:
        self.found: dict[Node, Split | None] = {}

    def split(self, node: Node) -> Split | None:
        split = next(filter(None, map(self._cut, node.operands)), None)
        if split is None or not node.length:
            return None
        if node.op == "view":
            return rearranged.viewed(node, split)
        if node.op == "take":
            return rearranged.taken(node, split)
        if node.op == "concat":
            shapes = [(_outer(node), x.length // _outer(node)) for x in node.operands]
            names = [("outer", f"width {at}") for at in range(len(shapes))]
            sizes = {
                name: n
                for both in zip(names, shapes, strict=True)
                for name, n in zip(*both, strict=True)
            }
            sizes["width"] = node.length // _outer(node)
            return self._along(node, [*names, ("outer", "width")], sizes) or self._stacked(node)
        if node.op in AXES:
            length = node.operands[0].length if node.op in ("lookup", "decompose") else node.length
            return self._along(node, AXES[node.op], {"len": length, **node.attributes})
        return None

    def part_of(self, node: Node, form: Form, number: int) -> Node | None:
        """The elements of any array that lie in one block of this form."""
        if (split := self._cut(node)) and split.form == form:
            return split.parts[number]
        shape = (form.outer, form.total, form.inner)
        source, layout = node, None
        if node.op == "view" and not self.found.get(node):
            source, layout = node.operands[0], rearranged.layout_of(node).split(shape)
        if layout is None:
            source, layout = node, Layout.dense(shape)
        if (whole := self.whole(source)) is None or (form.is_resized and layout.strides[1]):
            return None
        offset = layout.offset + sum(form.rows[:number]) * layout.strides[1]
        layout = Layout(offset, (form.outer, form.sizes[number], form.inner), layout.strides)
        return rearranged.view_of(whole, layout, node.interval)

    def whole(self, node: Node) -> Node | None:
        """An operand that every part reads in full."""
        return None if self.found.get(node) else node

    def _cut(self, node: Node) -> Split | None:
        split = self.found.get(node)
        return None if split is None or split.is_whole else split

    def _along(
        self, node: Node, axes: Sequence[Sequence[str]], sizes: dict[str, Any]
    ) -> Split | None:
        shapes = [tuple(sizes[name] for name in names) for names in axes]
        first, split = next((at, x) for at, x in enumerate(map(self._cut, node.operands)) if x)
        if (axis := split.form.axis_in(shapes[first])) is None:
            return None
        name, form = axes[first][axis], split.form
        is_summed = name not in axes[-1]
        if (node.op, name) == ("cumsum", "axis") or (
            is_summed and (node.op == "concat" or form.is_resized)
        ):
            return None

        def form_of(at: int) -> Form:
            return form.moved(shapes[first], axis, shapes[at], axes[at].index(name))

        parts = []
        for number in range(len(form.rows)):
            operands = [
                self.part_of(x, form_of(at), number)
                if name in axes[at] and x.length == math.prod(shapes[at])
                else self.whole(x)
                for at, x in enumerate(node.operands)
            ]
            if None in operands:
                return None
            changed = {name: form.share(sizes[name], number)} if name in node.attributes else {}
            length = node.length if is_summed else form.share(node.length, number)
            parts.append(_like(node, operands, length, changed, is_summed))
        if not any(map(self.is_wanted, parts)):
            return None
        if not is_summed:
            return Split(form_of(-1), tuple(parts))
        graph = current()
        total = functools.reduce(
            lambda *two: graph.add("add", two, node.length, WHOLE_FIELD), parts
        )
        return Split.whole(graph.add("after", [total], node.length, node.interval))

    def _stacked(self, node: Node) -> Split | None:
        """A `concat` of whole columns, one after another."""
        form = next(filter(None, map(self._cut, node.operands))).form
        if any(x.length % (form.period * _outer(node)) for x in node.operands):
            return None
        parts = []
        for number in range(len(form.rows)):
            operands = [
                self.part_of(x, replace(form, outer=x.length // form.period), number)
                for x in node.operands
            ]
            if None in operands:
                return None
            parts.append(_like(node, operands, form.share(node.length, number), {}))
        stacked = Split(replace(form, outer=node.length // form.period), tuple(parts))
        return stacked if all(map(self.is_wanted, parts)) else None

    def is_wanted(self, part: Node) -> bool:
        return True


class Splitter(RowWise):
    """Finds the parts that one owner holds, starting at each `concat` of several owners' rows."""

    def visit(self, node: Node) -> Split | None:
        graph = current()
        outside = graph.location
        for each in holders.unvisited(node, self.found, _followed):
            graph.location = each.location
            self.found[each] = self.split(each)
        graph.location = outside
        return self.found[node]

    def split(self, node: Node) -> Split | None:
        if node.op in ("require", "unless") and (split := self.found[node.operands[1]]):
            op = "after" if holders.is_guard(node) else "checked"
            parts = (
                current().add(op, [x, node], x.length, x.interval & node.interval)
                for x in split.parts
            )
            return Split(split.form, tuple(parts))
        if node.op not in AXES and node.op not in holders.LINEAR:
            return None
        splits = [self.found[x] for x in node.operands]
        if any(splits) and not any(map(self._cut, node.operands)):
            operands = [self.whole(x) for x in node.operands]
            if is_party(holders.common(map(holder_of, operands))):
                return Split.whole(_like(node, operands, node.length, {}))
        return super().split(node) or (self._pooled(node) if node.op == "concat" else None)

    def whole(self, node: Node) -> Node:
        """The same values, from its parts if it has any."""
        if (split := self.found.get(node)) is None:
            return node
        if split.is_whole:
            return split.parts[0]
        return current().add(
            "concat", split.parts, node.length, node.interval, outer=split.form.outer
        )

    def is_wanted(self, part: Node) -> bool:
        return is_party(holder_of(part))

    def _pooled(self, node: Node) -> Split | None:
        outer, groups = _outer(node), list[list[Node]]()
        holder: holders.Holder = None  # Of the last group.
        for operand in node.operands:
            split = self._cut(operand)
            pieces = split.parts if split and split.form.outer == outer else [self.whole(operand)]
            for piece in (piece for piece in pieces if piece.length):
                both = holders.common([holder, holder_of(piece)])
                if groups and (both is not None or holder == holder_of(piece)):
                    groups[-1].append(piece)
                    holder = both
                else:
                    groups.append([piece])
                    holder = holder_of(piece)
            if len(groups) > _MOST_PARTS:
                return None
        if len(groups) < 2:
            return None
        parts = tuple(
            group[0]
            if len(group) == 1 and not holders.is_clear(group[0])
            else _like(node, group, sum(x.length for x in group), {})
            for group in groups
        )
        form = Form.of_blocks(outer, [x.length // outer for x in parts])
        return Split(form, parts) if any(map(self.is_wanted, parts)) else None


def _followed(node: Node) -> Sequence[Node]:
    if node.op in ("require", "unless"):
        return node.operands[1:]
    return node.operands if node.op in AXES or node.op in holders.LINEAR else ()


def _outer(concat: Node) -> int:
    return int(concat.attributes["outer"])  # type: ignore[arg-type]


def _like(
    node: Node, operands: Sequence[Any], length: int, changed: dict[str, int], wraps: bool = False
) -> Node:
    """The same instruction on other operands. It needs one of them in shares."""
    graph = current()
    if node.op != "concat" and all(map(holders.is_clear, operands)):
        first = operands[0]
        operands = [
            graph.add("concat", [first], first.length, first.interval, outer=1),
            *operands[1:],
        ]
    interval = WHOLE_FIELD if wraps else node.interval
    return graph.add(node.op, operands, length, interval, **(node.attributes | changed))
