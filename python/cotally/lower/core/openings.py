"""What everyone learns during a run, read from the reasons of the instructions that will run."""

from collections.abc import Iterator, Sequence

from cotally.lower.core.graph import Node
from cotally.lower.core.reasons import GUARD, Reason
from cotally.study.locations import Location


def checks(nodes: Sequence[Node], definition: Location) -> list[Location]:
    """One for each flag, however many results wait for it."""
    flags = {
        (node.location or definition, node.operands[0]): None
        for node, reason in _with_reasons(nodes)
        if node.op == "require" and reason != GUARD
    }
    return [location for location, _ in flags]


def disclosures(nodes: Sequence[Node], definition: Location) -> list[tuple[Location, str]]:
    shown = (
        (node.location or definition, reason.what)
        for node, reason in _with_reasons(nodes)
        if reason.kind == "shows"
    )
    return list(dict.fromkeys(shown))


def _with_reasons(nodes: Sequence[Node]) -> Iterator[tuple[Node, Reason]]:
    for node in nodes:
        if isinstance(reason := node.attributes.get("reason"), Reason):
            yield node, reason
