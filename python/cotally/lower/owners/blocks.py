"""Tells an algorithm, while it is lowered, which owner can work out which rows."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Layout
from cotally.lower.owners import holders
from cotally.lower.owners.forms import Form
from cotally.lower.owners.holders import holder_of, is_party
from cotally.lower.owners.splitting import Splitter

FEWEST_ROWS = 1 << 11  # With fewer, a proof's rounds outweigh what another algorithm would save.


def owners_ranges(x: Ints, axis: int) -> list[range] | None:
    """The positions of each owner's rows, if a long axis runs through those of several."""
    length = x.shape[axis]
    if x.is_public or length < FEWEST_ROWS or not (split := _splitter().visit(x.node())):
        return None
    form = split.form
    if split.is_whole or form.axis_in(x.shape) != axis:
        return None
    if form.moved(x.shape, axis, (length,), 0).outer > 1:
        return None
    ends = accumulate((form.share(length, at) for at in range(len(form.rows))), initial=0)
    return [range(*both) for both in pairwise(ends)]


def by_owner(x: Ints) -> list[tuple[int, Ints]] | None:
    """An array with one axis as blocks that one party each can work out, with its number."""
    blocks = jointly_by_owner([x])
    return blocks and [(owner, part) for owner, (part,) in blocks]  # type: ignore[return-value]


def jointly_by_owner(arrays: Sequence[Ints]) -> list[tuple[int, list[Ints]]] | None:
    """As `by_owner`, for the columns of one table."""
    splitter = _splitter()
    nodes = {at: x.node() for at, x in enumerate(arrays) if not x.is_public}
    splits = [splitter.visit(node) for node in nodes.values()]
    form = next((x.form for x in splits if x and not x.is_whole), None)
    form = form or Form.of_blocks(1, [arrays[0].size or 1])
    if not nodes or form.outer > 1:
        return None
    blocks = []
    for number, start in enumerate(form.starts[:-1]):
        rows = range(start, form.starts[number + 1])
        parts: Any = {at: splitter.part_of(node, form, number) for at, node in nodes.items()}
        owner = holders.common(map(holder_of, parts.values()))
        if owner is None or not is_party(owner):
            return None
        dense = Layout.dense((len(rows),))
        columns = [
            Ints(parts[at], dense, x.interval & parts[at].interval)
            if at in parts
            else x.along(0, rows)
            for at, x in enumerate(arrays)
        ]
        blocks.append((owner, columns))
    current().owners_parts += 1
    return blocks


def _splitter() -> Splitter:
    known = holders.knowledge()
    splitter: Splitter = known.splitter or Splitter()
    known.splitter = splitter
    return splitter
