"""Puts instructions in order again, after some have been given later ones as operands."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence

from cotally.lower.core.graph import Node
from cotally.lower.owners import holders


def in_order(
    roots: Sequence[Node], operands: dict[Node, Sequence[Node]], origins: Mapping[Node, int]
) -> list[Node]:
    """All that the roots need, as nearly as can be in the program's order, which saves memory.

    `operands` replaces some nodes' own, and `origins` says which step of the program each serves.
    """

    def needs(node: Node) -> Sequence[Node]:
        return operands.get(node, node.operands)

    def rank(node: Node) -> tuple[int, int]:
        return origins.get(node, 0), node.number

    placed: dict[Node, Sequence[Node]] = {}  # They need nothing more.
    for node in sorted(behind(roots, operands), key=rank):
        is_ready = all(x in placed for x in needs(node))
        wanted = [node] if is_ready else behind([node], ChainMap(placed, operands))
        for earlier in sorted(wanted, key=rank):
            for each in holders.unvisited(earlier, placed, needs):
                placed[each] = ()
    return list(placed)


def behind(ends: Iterable[Node], operands: Mapping[Node, Sequence[Node]]) -> set[Node]:
    """These and all that they need. `operands` replaces some nodes' own."""
    pending = list(ends)
    found = set(pending)
    while pending:
        node = pending.pop()
        new = set(operands.get(node, node.operands)) - found
        found |= new
        pending += new
    return found
