"""Lowering's side of a smallest group: the suppression itself, and a last check of the graph."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cotally.lower.core.graph import Graph, Node
from cotally.study.min_groups import Suppression, Unsafe
from cotally.study.steps import Reference


def suppressor(
    suppression: Suppression, rows: Mapping[tuple[str, str], int]
) -> Callable[[Reference, Any], None]:
    from cotally.lower.relational.suppression import Suppressor  # Late, as it needs pandas.

    return Suppressor(suppression, rows)


def check_nothing_escapes(graph: Graph, suppression: Suppression, opened: Sequence[Node]) -> None:
    """Holds whatever the analysis of the steps has missed. A merge has its own checks of keys."""
    assert graph.program
    protected = graph.program.min_groups
    pending = [*opened, *(node for node in graph.nodes if node.op == "reveal")]
    pending += () if suppression.has_merge else graph.failures
    seen = set(pending)
    while pending:
        node = pending.pop()
        if graph.inputs.get(node) in protected:
            name, owner = graph.inputs[node]
            raise Unsafe(name, [owner], "it would open something that no suppression has covered")
        if node not in graph.suppressed:
            pending += set(node.operands) - seen
            seen.update(node.operands)
