"""Repeats the instructions of a loop's step on another state, without lowering it again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cotally.lower.core.graph import RANDOM, Node, current, needed_among
from cotally.lower.core.ints import Ints


def varying(nodes: Sequence[Node], entries: Sequence[Node], results: Sequence[Ints]) -> list[Node]:
    """Those of a step's nodes that are needed, and that differ from step to step."""
    roots = [x.source for x in results if isinstance(x.source, Node)]
    changed, found = set(entries), []
    for node in needed_among(nodes, [*roots, *current().failures]):
        if node.op in RANDOM or not changed.isdisjoint(node.operands):
            changed.add(node)
            found.append(node)
    return found


def copied(nodes: Sequence[Node], entries: Mapping[Node, Node]) -> Callable[[Ints], Ints]:
    """Appends the nodes with other entries. Gives the way from the old results to the new."""
    graph, copies = current(), dict(entries)
    for node in nodes:
        operands = tuple([copies.get(each, each) for each in node.operands])
        copies[node] = graph.append(
            node.op, operands, node.length, node.interval, node.attributes, node.location
        )
    tables: list[dict[Node, Any]] = [
        *(graph.failures, graph.guards, graph.notes, graph.over_counts, graph.results)
    ]
    for table in tables:
        table.update({copies[node]: table[node] for node in nodes if node in table})

    def moved(x: Ints) -> Ints:
        if isinstance(x.source, Node) and x.source in copies:
            return replace(x, source=copies[x.source])
        return x

    return moved
