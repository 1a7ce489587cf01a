"""What everyone learns during a run, read from the reasons of the instructions that will run."""

from collections.abc import Iterator, Sequence

from cotally.lower.core import dependence
from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.reasons import GUARD, Reason
from cotally.study.locations import Location
from cotally.text import listed


def checks(nodes: Sequence[Node], definition: Location) -> list[Location]:
    """One for each flag, however many results wait for it."""
    flags = {
        (node.location or definition, node.operands[0]): None
        for node, reason in _with_reasons(nodes)
        if node.op == "require" and reason != GUARD
    }
    return [location for location, _ in flags]


def disclosures(graph: Graph, nodes: Sequence[Node]) -> list[tuple[Location, str]]:
    """What a program opens of its own accord is listed with its sources."""
    opened: dict[tuple[Location, str], list[Node]] = {}
    for node, reason in _with_reasons(nodes):
        if reason.kind == "shows":
            own = node.operands[:1] if node.op in ("reveal", "unless") else ()
            opened.setdefault((node.location or graph.definition, reason.what), []).extend(own)
    found = []
    for (location, what), values in opened.items():
        origins = dependence.origins_of(graph, values)
        found.append((location, f"{what}, going by {listed(origins)}" if origins else what))
    return found


def _with_reasons(nodes: Sequence[Node]) -> Iterator[tuple[Node, Reason]]:
    for node in nodes:
        if isinstance(reason := node.attributes.get("reason"), Reason):
            yield node, reason
