"""The pass that turns a join by sorting into one through a store, where that is allowed and pays.

No proof binds a store to its owner's input. So that input may feed nothing else, and its formulas
and filters are worked out again in secret, on the cells that were fetched.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from cotally.lower.core import mimc
from cotally.lower.core.graph import Graph, Node
from cotally.lower.owners import fetching
from cotally.lower.owners.fetching import Join, Table
from cotally.lower.owners.order import behind

# A keeper that saw what these show before it had published could choose its table by it.
_SHOWING = ("reveal", "unless", "disclose", "legendre", "symbols", "exponentiate")


def use_stores(graph: Graph, roots: Sequence[Node], fields: Sequence[int]) -> int | None:
    """Gives the field that the stores are built for, which is one of these, if there are any.

    The roots' instructions are then out of order.
    """
    if graph.settings.curve:
        return None
    graph.knowledge = None
    needed = graph.needed_for(roots)
    showing = [node for node in needed if node.op in _SHOWING]
    for table, joins in _by_table(graph, set(needed)).items():
        graph.location = joins[0].found.location
        for bits in [graph.field_bits] if graph.field_bits else fields:
            stored = fetching.through_store(table, joins, bits) if bits in mimc.ROUNDS else None
            if not stored or _is_shared(graph, table, roots, stored.operands):
                continue
            if not any(node.op in _SHOWING for node in behind([stored.published], {})):
                _replace(graph, stored, showing)
                graph.stores.append(table)
                graph.field_bits = bits
                break
    graph.location = graph.knowledge = None
    return graph.field_bits


def _by_table(graph: Graph, needed: set[Node]) -> dict[Table, list[Join]]:
    """The joins that are used, if their offered keys come from one owner's table."""
    found = defaultdict(list)
    for join in graph.joins.values():
        if needed & {join.found, *join.fetched} and (offer := join.offer()):
            join.fetched = {node: x for node, x in join.fetched.items() if node in needed}
            sources = behind(fetching.nodes_of(offer.keys), {})
            if len(tables := {graph.inputs[x] for x in sources if x in graph.inputs}) == 1:
                found[tables.pop()].append(join)
    return found


def _is_shared(
    graph: Graph, table: Table, roots: Sequence[Node], replaced: Mapping[Node, Sequence[Node]]
) -> bool:
    """Whether anything but its owner's clear work would read the table."""
    readers = (node for node in behind(roots, replaced) if node.op != "own")
    read = [*roots, *(x for node in readers for x in replaced.get(node, node.operands))]
    return any(graph.inputs.get(node) == table for node in read)


def _replace(graph: Graph, stored: fetching.Stored, showing: Iterable[Node]) -> None:
    for node, operands in stored.operands.items():
        node.operands = operands
        if node.op != "require":
            node.op, node.attributes = "after", {}
    for node in showing:
        shown, *others = node.operands
        later = graph.add("after", [shown, stored.published], shown.length, shown.interval)
        node.operands = (later, *others)
