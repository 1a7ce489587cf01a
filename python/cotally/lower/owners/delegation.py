"""The pass that hands each owner the instructions which it can work out alone."""

import math
from collections.abc import Sequence
from typing import Any

from cotally.lower.core.graph import Graph, Node, current
from cotally.lower.core.ints import Ints
from cotally.lower.owners import holders, proofs
from cotally.lower.owners.holders import CONSTANT, EVERYONE, holder_of, is_party
from cotally.lower.owners.order import in_order

# In triples saved. Each hint takes a round of its own, and a proof several more.
LEAST_GAIN = 1 << 9
LEAST_TOTAL_GAIN = 1 << 15

_TAKING_PUBLIC = ("add", "sub", "mul", "matmul")


def delegate(graph: Graph, nodes: Sequence[Node], roots: Sequence[Node]) -> dict[Node, Node] | None:
    """Rewrites the nodes that the roots need, and gives what stands for each root.

    None if that would not pay. The nodes are then as they were.
    """
    is_needed = any(node.op == "hint" for node in nodes)
    if not is_needed and _gain(nodes) < LEAST_TOTAL_GAIN:
        return None

    from cotally.lower.owners.splitting import Splitter  # Late, to keep start-up short.

    graph.restart(nodes)
    splitter = Splitter()
    origins: dict[Node, int] = {}
    for place, node in enumerate(nodes):
        first = len(graph.nodes)
        splitter.visit(node)
        whole = splitter.whole(node)
        origins |= dict.fromkeys([node, *graph.nodes[first:]], place)
        origins.setdefault(whole, place)
    operands: dict[Node, Sequence[Node]] = {
        node: tuple(map(splitter.whole, node.operands)) for node in nodes
    }
    # A check is a root for its own sake, and its parts wait for it.
    wanted = {root: root if root in graph.failures else splitter.whole(root) for root in roots}
    nodes = in_order(list(wanted.values()), operands, origins)
    alone = [
        x for x in nodes if holders.common(map(holder_of, operands.get(x, x.operands))) is not None
    ]
    if not is_needed and _gain(alone) < LEAST_TOTAL_GAIN:
        return None

    graph.restart([])
    rewritten: dict[Node, Node] = {}
    for node in nodes:
        graph.location = node.location
        given = [rewritten[x] for x in operands.get(node, node.operands)]
        rewritten[node] = _rewritten(graph, node, given)
    graph.location = None
    return {root: rewritten[node] for root, node in wanted.items()}


def is_owners_sort(key: Ints, cells: Ints) -> bool:
    """Whether one owner will do it, whose proof costs the same for any key."""
    if key.size < LEAST_GAIN:
        return False
    return is_party(holders.common(holder_of(x.node()) for x in (key, cells)))


def _rewritten(graph: Graph, node: Node, operands: list[Node]) -> Node:
    """A value that all know is a public array, in a `concat` wherever shares are needed."""
    if node.op in _TAKING_PUBLIC:
        are_known = [holder_of(x) in (EVERYONE, CONSTANT) for x in operands]
        if (
            are_known.count(True) == 1
            and holder_of(operands[at := are_known.index(True)]) == EVERYONE
        ):
            operands[at] = holders.clear_copy(operands[at])
    kept = graph.keep(node, operands)
    holder = holder_of(kept)
    if holder == EVERYONE and not holders.is_clear(kept) and kept.op not in ("require", "unless"):
        return graph.add("concat", [holders.clear_copy(kept)], kept.length, kept.interval, outer=1)
    if is_party(holder) and _gain([kept]) >= max(LEAST_GAIN, 1):
        return proofs.proven(kept) or kept
    return kept


def _gain(nodes: Sequence[Node]) -> float:
    """About how many triples they take jointly, not counting those that gain too little."""
    gains = (_joint_cost(node) for node in nodes if node.op in proofs.PROOFS and node.length)
    return sum(gain for gain in gains if gain >= LEAST_GAIN)


def _joint_cost(node: Node) -> float:
    sizes: Any = node.attributes
    if node.op in ("mul", "matmul"):
        is_linear = any(map(holders.is_clear, node.operands))
        return 0.0 if is_linear else float(node.length * sizes.get("inner", 1))
    if node.op == "lookup":  # The owner gives a count for each entry.
        each = 3 * math.sqrt(sizes["entries"] * sizes["columns"])
        return float(node.operands[0].length * each - sizes["entries"] / 4)
    costs = current().rough_costs()
    if node.op in ("sort", "permute"):
        return float(sizes["batch"] * costs.permute(sizes["rows"], sizes["columns"]))
    return node.length * costs.comparison(sizes.get("by", sizes["bits"]))
