"""The keys at some ranks of their order, by selection where that is cheaper than a sort.

One sort serves any number of ranks, and selection pays for each. So among many rows each request
is a placeholder, and `resolve` chooses for all that have the same keys.
"""

import functools
import math
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import Graph, Node, current
from cotally.lower.core.intervals import Interval, index_bits
from cotally.lower.core.ints import Ints, concatenate, constant, emit, result_of
from cotally.lower.owners import by_owner
from cotally.lower.permutation import deferred, gathering, ordering, runs, shuffled
from cotally.lower.permutation.placeholders import AFTER_RANK, AT_RANK

_FEWEST_ROWS = 512  # With fewer, a selection's rounds outweigh what it saves.
_MOST_RANKS = 32  # Each adds thousands of instructions to the plan.

# Takes the keys, the ranks, and whether the keys after them are wanted.
_Way: TypeAlias = Callable[[Ints, Ints, bool], tuple[Ints, Ints]]


def neighbours(key: Ints, ranks: Ints) -> tuple[Ints, Ints]:
    """The keys that a sort would put at these ranks, and those just after them.

    `key` has the shape (batch, rows), and the others (batch, count). After the last rank comes the
    last key again, or the end of the keys' range.
    """
    if not selection_pays(key, ranks.shape[1]):
        return _by_sorting(key, ranks)
    operands = [ranks.secret_node(), key.node()]
    at, after = (
        emit(op, operands, ranks.shape, key.interval, batch=key.shape[0])
        for op in (AT_RANK, AFTER_RANK)
    )
    return at, after


def selection_pays(key: Ints, count: int) -> bool:
    """For so many ranks along the last axis."""
    return _cheapest_way(key, count) is not None


def is_sorted_anyway(key: Ints, needed: Container[Node]) -> bool:
    """The graph holds no instruction twice, so a sort that is there already is found again."""
    return ordering.sort_by([key], [key])[0].source in needed


def resolve(graph: Graph, roots: Sequence[Node]) -> None:
    """Replaces each placeholder that the roots need. It must follow `deferred.resolve`."""
    if not any(node.op == AT_RANK for node in graph.nodes):
        return
    pending = [node for node in graph.needed_for(roots) if node.op in (AT_RANK, AFTER_RANK)]
    while pending:
        key, shape = pending[0].operands[1], pending[0].attributes
        alike = {node for node in pending if node.operands[1] is key and node.attributes == shape}
        with deferred.replacing(graph, alike) as group:
            _replace(group, set(graph.needed_for(roots)))
        pending = [node for node in pending if node.op in (AT_RANK, AFTER_RANK)]


def _replace(group: Sequence[Node], needed: Container[Node]) -> None:
    batch: Any = group[0].attributes["batch"]

    def table(node: Node) -> Ints:
        return result_of(node, (batch, node.length // batch))

    key, asked = table(group[0].operands[1]), dict.fromkeys(node.operands[0] for node in group)
    ranks = concatenate(list(map(table, asked)), 1).narrow(Interval(0, key.shape[1] - 1))
    way = None if is_sorted_anyway(key, needed) else _cheapest_way(key, ranks.shape[1])
    with_next = any(node.op == AFTER_RANK for node in group)
    at, after = way(key, ranks, with_next) if way else _by_sorting(key, ranks)
    own = range(0)
    for each in asked:
        own = range(own.stop, own.stop + each.length // batch)
        for node in (node for node in group if node.operands[0] is each):
            deferred.fill(node, (at if node.op == AT_RANK else after).along(1, own))


def _cheapest_way(key: Ints, count: int) -> _Way | None:
    """None if that is a sort."""
    rows, values = key.distinct().shape[-1], key.interval.width + 1
    if key.is_public or rows < _FEWEST_ROWS or not count:
        return None
    sorting, selecting = shuffled.sort_cost(rows, values, 1), _selecting(rows, values, count)
    parts = by_owner(key.reshape((key.size,))) if rows >= runs.FEWEST_ROWS else None
    if parts and len(parts) == 1:
        return None  # The owner sorts them.
    if parts and key.size == rows:

        def searching(rows: int) -> float:
            return min(shuffled.sort_cost(rows, values, 1), _selecting(rows, values, 1))

        cost, length = runs.cheapest(rows, values, len(parts), count, searching)
        if cost < min(sorting, selecting):
            return functools.partial(_by_runs, [part for _, part in parts], length)
    return _by_selection if selecting < sorting else None


def _selecting(rows: int, values: int, count: int) -> float:
    settings = current().settings
    fits = count <= _MOST_RANKS and index_bits(values) <= settings.widest_masked
    if settings.may_use_bits and fits and rows >= _FEWEST_ROWS:
        return shuffled.select_cost(rows, values, count)
    return math.inf


def _by_runs(
    parts: Sequence[Ints], length: int, key: Ints, ranks: Ints, with_next: bool
) -> tuple[Ints, Ints]:
    windows, within = runs.narrowed(parts, ranks.along(0, 0), length)
    windows, within = windows.narrow(key.interval), within.reshape((ranks.size, 1))
    rows, values = windows.shape[1], windows.interval.width + 1
    if _selecting(rows, values, 1) < shuffled.sort_cost(rows, values, 1):
        at, after = _by_selection(windows, within, with_next)
    else:
        at, after = _by_sorting(windows, within)
    return at.reshape(ranks.shape), after.reshape(ranks.shape)


def _by_sorting(key: Ints, ranks: Ints) -> tuple[Ints, Ints]:
    batch, rows = key.shape
    ordered = ordering.sort_by([key], [key])[0].reshape((batch, rows, 1))
    later = concatenate([ordered.along(1, range(1, rows)), ordered.along(1, range(rows)[-1:])], 1)
    at, after = (gathering.gather(x, ranks).along(2, 0) for x in (ordered, later))
    return at, after


def _by_selection(key: Ints, ranks: Ints, with_next: bool) -> tuple[Ints, Ints]:
    (batch, rows), low, width = key.shape, key.interval.low, key.interval.width
    bits = width.bit_length()
    found = emit(
        "select",
        [int_arithmetic.subtract(key, low).node(), ranks.transpose((1, 0)).secret_node()],
        (ranks.shape[1], 1 + with_next, batch),
        Interval(0, (1 << bits) - 1),
        batch=batch,
        rows=rows,
        bits=bits,
        next=with_next,
    )
    at, after = (found.along(1, end).transpose((1, 0)) for end in (0, int(with_next)))
    after = int_arithmetic.select(compare.less(constant(width), after), constant(width), after)
    at, after = (int_arithmetic.add(x, low).narrow(key.interval) for x in (at, after))
    return at, after
