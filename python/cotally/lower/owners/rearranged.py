"""The parts of a `view` or `take` of an array that is split."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cotally.lower.core.graph import Blob, Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.layout import Layout
from cotally.lower.owners.forms import Form, Split


def layout_of(view: Node) -> Layout:
    attributes: Any = view.attributes
    return Layout(**attributes)


def view_of(source: Node, layout: Layout, interval: Interval) -> Node:
    layout = layout.merged()
    if layout == Layout.dense((source.length,)):
        return source
    fields = {"offset": layout.offset, "shape": layout.shape, "strides": layout.strides}
    return current().add("view", [source], layout.size, interval, **fields)  # type: ignore[arg-type]


def viewed(node: Node, source: Split) -> Split | None:
    """None unless the view stays in one block, or crosses the blocks along one axis alone."""
    layout, form = layout_of(node), source.form
    shape, strides, starts = layout.shape, layout.strides, form.starts
    moving = [at for at, stride in enumerate(strides) if shape[at] > 1 and stride % form.period]
    turns, start = divmod(layout.offset, form.period)

    def reach(axes: list[int], first: int) -> tuple[int, int]:
        ends = [(shape[at] - 1) * strides[at] for at in axes]
        return first + sum(min(x, 0) for x in ends), first + sum(max(x, 0) for x in ends)

    def part(number: int, first: int, lengths: dict[int, int]) -> Node:
        period = form.sizes[number] * form.inner
        found = Layout(
            turns * period + first - starts[number],
            tuple(lengths.get(at, length) for at, length in enumerate(shape)),
            tuple(x if at in moving else x // form.period * period for at, x in enumerate(strides)),
        )
        return view_of(source.parts[number], found, node.interval)

    low, high = reach(moving, start)
    for number, (first, end) in enumerate(pairwise(starts)):
        if first <= low and high < end and not form.is_resized:
            return Split.whole(part(number, start, {}))
    if not moving:
        return None
    axis = max(moving, key=lambda at: abs(strides[at]))
    step, length = strides[axis], shape[axis]
    low, high = reach([at for at in moving if at != axis], start % step)
    if step < 0 or form.inner % step or low < 0 or high >= step:
        return None
    before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    if start < step and length * step % form.period == 0:
        outer = before * length * step // form.period
        parts = (
            part(number, starts[number] + start, {axis: form.share(length, number)})
            for number in range(len(source.parts))
        )
        return Split(replace(form, outer=outer, inner=form.inner // step * after), tuple(parts))
    if form.is_resized or start // step + length > form.period // step:
        return None
    ends = np.clip(np.array(starts) // step, start // step, start // step + length).tolist()
    met = {number: (a, b - a) for number, (a, b) in enumerate(pairwise(ends)) if b > a}
    parts = (part(at, a * step + start % step, {axis: count}) for at, (a, count) in met.items())
    return Split(Form.of_blocks(before, [count * after for _, count in met.values()]), tuple(parts))


def taken(node: Node, source: Split) -> Split | None:
    """None unless the positions visit the blocks in the same way again and again."""
    form, indices = source.form, node.attributes["indices"]
    assert isinstance(indices, Blob)
    if form.is_resized:
        return None
    turns, places = np.divmod(np.frombuffer(indices.data, "<i8"), form.period)
    blocks = np.searchsorted(form.starts, places, "right") - 1
    firsts = np.flatnonzero(np.diff(blocks, prepend=-1))
    runs = np.column_stack([blocks[firsts], np.diff(firsts, append=blocks.size)])
    count = np.unique(runs[:, 0]).size
    if len(runs) % count or (runs.reshape(-1, count, 2) != runs[:count]).any():
        return None

    def part(number: int) -> Node:
        own = turns * form.sizes[number] * form.inner + places - form.starts[number]
        own = own[blocks == number]
        blob = Blob(own.astype("<u8").tobytes(), None)
        return current().add("take", [source.parts[number]], own.size, node.interval, indices=blob)

    numbers, lengths = runs[:count].T.tolist()
    return Split(Form.of_blocks(len(runs) // count, lengths), tuple(map(part, numbers)))
