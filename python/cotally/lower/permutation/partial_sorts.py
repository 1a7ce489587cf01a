"""Finds the deferred sorts of which the program reads only a few rows, and works out just those.

That serves `nlargest`, `sort_values(...).head(k)` and `np.sort(x)[k]` alike.
"""

from collections.abc import Collection, Container, Sequence
from typing import Any

import numpy as np

from cotally.lower.core import indexing
from cotally.lower.core.graph import Blob, Graph, Node
from cotally.lower.core.ints import Ints, concatenate, public, result_of
from cotally.lower.core.layout import Array, Layout
from cotally.lower.permutation import deferred, leading, ranks, shuffled
from cotally.lower.permutation.placeholders import SORT

FEWEST_ROWS = 512  # With fewer, the rounds of two short sorts outweigh what they save.
_LEAST_GAIN = 1.5  # For those rounds too.


def resolve(graph: Graph, roots: Sequence[Node]) -> None:
    """Must come before `ranks.resolve` and `deferred.resolve`, for which it leaves work."""
    long = (x for x in graph.nodes if x.op == SORT and x.length >= FEWEST_ROWS)
    for key in reversed(dict.fromkeys(node.operands[0] for node in long)):
        needed = graph.needed_for(roots)
        sorts = {node for node in needed if node.op == SORT and node.operands[0] is key}
        readers = [node for node in needed if not sorts.isdisjoint(node.operands)]
        are_parts = (x.op in ("view", "take") and x.length < key.length // 2 for x in readers)
        if sorts and sorts.isdisjoint(roots) and all(are_parts):
            with deferred.replacing(graph, sorts) as group:
                if len(group) == len(sorts):
                    _shorten(group, readers, set(needed))


def _shorten(sorts: Sequence[Node], readers: Sequence[Node], needed: Container[Node]) -> None:
    """Each sort then holds only the rows that are read, if that is cheaper."""
    read = list(map(_positions, readers))
    wanted = np.unique(np.concatenate(read))
    keys, columns = _before_all_passes(sorts)
    is_alone = all(map(keys[0].is_same, [*keys, *columns]))
    if is_alone and ranks.is_sorted_anyway(keys[0], needed):
        return
    move = _at_the_ends(keys, len(columns), wanted)
    if move is None and is_alone:
        move = _at_ranks(keys[0], wanted)
    if move is None:
        return
    for node, column in zip(sorts, columns, strict=True):
        deferred.fill(node, move(column))
    for node, positions in zip(readers, read, strict=True):
        indices = np.searchsorted(wanted, positions).astype("<u8")
        node.op, node.attributes = "take", {"indices": Blob(indices.tobytes(), None)}


def _positions(reader: Node) -> Array:
    attributes: Any = reader.attributes
    if reader.op == "take":
        return np.frombuffer(attributes["indices"].data, "<u8").astype(np.int64)
    return Layout(**attributes).positions().reshape(-1)


def _before_all_passes(sorts: Sequence[Node]) -> tuple[list[Ints], list[Ints]]:
    """The keys and the columns. Keys that are too wide for one sort have had one each."""
    keys, columns = [sorts[0].operands[0]], [node.operands[1] for node in sorts]
    while (earlier := _common_key([*keys, *columns])) is not None:
        keys, columns = ([node.operands[1] for node in nodes] for nodes in (keys, columns))
        keys.append(earlier)
    return list(map(_whole, keys)), list(map(_whole, columns))


def _common_key(nodes: Collection[Node]) -> Node | None:
    keys = {node.operands[0] if node.op == SORT else None for node in nodes}
    return keys.pop() if len(keys) == 1 else None


def _whole(node: Node) -> Ints:
    return result_of(node, (node.length,))


def _at_the_ends(keys: Sequence[Ints], columns: int, wanted: Array) -> leading.Move | None:
    rows, bits = keys[0].size, [key.interval.width.bit_length() for key in keys]
    is_early = wanted < rows // 2
    first = int(wanted[is_early].max(initial=-1)) + 1
    last = rows - int(wanted[~is_early].min(initial=rows))
    cost = sum(leading.cost(rows, sum(bits), columns, count) for count in (first, last) if count)
    if _LEAST_GAIN * cost > sum(shuffled.sort_cost(rows, 1 << each, columns) for each in bits):
        return None
    ends = (leading.first_rows, first), (leading.last_rows, last)
    moves = [leading.owners_first(end, keys, count) for end, count in ends if count]
    places = indexing.parse(np.where(is_early, wanted, wanted - rows), (first + last,))
    return lambda x: indexing.pick(concatenate([move(x) for move in moves], 0), places)


def _at_ranks(key: Ints, wanted: Array) -> leading.Move | None:
    """For a key that is sorted by itself."""
    if not ranks.selection_pays(key, wanted.size):
        return None
    found, _ = ranks.neighbours(key.reshape((1, key.size)), public(wanted[None]))
    return lambda _: found
