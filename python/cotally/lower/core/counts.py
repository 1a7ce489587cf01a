"""Finds the outputs whose digits can give away a secret number of rows.

A mean of 33.33333333 was very likely taken over a multiple of 3 rows, and more digits tell more.
"""

from collections.abc import Iterator, Sequence

from cotally.lower.core.graph import Graph, Node, current
from cotally.lower.core.ints import Ints
from cotally.study.locations import Location

# Their results are made of the elements of their last operand.
MOVES = (
    "sort",
    "permute",
    "require",
    "unless",
    "deferred_sort",
    "deferred_permute",
    "at_rank",
    "after_rank",
)
_WHAT = "the number of rows that it is divided by, through its digits"


def is_count(x: Ints) -> bool:
    """Whether it is worked out from secret bits alone, such as those of a filter."""
    if not isinstance(x.source, Node) or _is_bit(x.source):
        return False
    noisy = current().lineage.releases
    return all(node.op != "input" and node not in noisy for node in _digits_behind([x.source]))


def record_quotient(x: Ints) -> None:
    """Notes that these are the digits of something divided by a count."""
    if isinstance(x.source, Node):
        graph = current()
        graph.over_counts.setdefault(x.source, graph.here())


def shown_by(graph: Graph, opened: Sequence[Node]) -> tuple[tuple[Location, str], ...]:
    """What an output of these nodes can show, by the line of each division."""
    behind = _digits_behind(opened) if graph.over_counts else ()
    places = {graph.over_counts[node] for node in behind if node in graph.over_counts}
    return tuple((place, _WHAT) for place in sorted(places))


def _digits_behind(nodes: Sequence[Node]) -> Iterator[Node]:
    """These and what they are worked out from, other than by way of a bit or an order."""
    pending, seen = list(nodes), set(nodes)
    while pending:
        node = pending.pop()
        if not _is_bit(node):
            yield node
            operands = node.operands[-1:] if node.op in (*MOVES, "after") else node.operands
            pending += set(operands) - seen
            seen.update(operands)


def _is_bit(node: Node) -> bool:
    return node.interval.width <= 1
