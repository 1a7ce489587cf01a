"""Puts instructions in order again, after some have been given later ones as operands."""

from collections.abc import Mapping, Sequence

from cotally.lower.core.graph import Node
from cotally.lower.owners import holders


def in_order(
    roots: Sequence[Node], operands: Mapping[Node, Sequence[Node]], origins: Mapping[Node, int]
) -> list[Node]:
    """All that the roots need, as nearly as can be in the program's order, which saves memory.

    `operands` replaces some nodes' own, and `origins` says which step of the program each serves.
    """

    def needs(node: Node) -> Sequence[Node]:
        return operands.get(node, node.operands)

    def rank(node: Node) -> tuple[int, int]:
        return origins.get(node, 0), node.number

    def behind(ends: Sequence[Node], done: Mapping[Node, None]) -> list[Node]:
        found, pending = set(ends), list(ends)
        while pending:
            new = {x for x in needs(pending.pop()) if x not in found and x not in done}
            found |= new
            pending += new
        return sorted(found, key=rank)

    placed: dict[Node, None] = {}
    for node in behind(roots, placed):
        is_ready = all(x in placed for x in needs(node))
        for earlier in [node] if is_ready else behind([node], placed):
            for each in holders.unvisited(earlier, placed, needs):
                placed[each] = None
    return list(placed)
