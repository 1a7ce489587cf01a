"""What a whole run spends of each input's privacy, and what gets round its noise."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from cotally.lower.core import dependence
from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.privacy import Loss, Privacy, Release
from cotally.lower.core.reasons import GUARD, MASKED, Reason
from cotally.study.declaration import Declaration
from cotally.types import Input, Table, owners_of


def account(
    graph: Graph, program: Declaration, outputs: Sequence[tuple[str, Node]], roots: Sequence[Node]
) -> Privacy:
    noted = graph.lineage.releases
    nodes = graph.needed_for(roots) if noted else []
    releases = list(dict.fromkeys(noted[node] for node in nodes if node in noted))
    if not releases:
        return Privacy([], dict.fromkeys(program.inputs, Loss(None, escape="no output is noisy")))
    escapes = dict(_by_declaration(program))
    for what, opened in _openings(graph, outputs, nodes):
        for origin in dependence.origins_of(graph, opened, noted):
            escapes.setdefault(origin.input, f"{what} depends on it without noise")
    losses = {
        name: Loss(None, escape=escapes[name]) if name in escapes else _composed(name, releases)
        for name in program.inputs
    }
    return Privacy(releases, losses)


def _composed(name: str, releases: Sequence[Release]) -> Loss:
    """What protects a key protects each of its rows, so calls that differ protect a row."""
    losses = [each.losses[name] for each in releases if name in each.losses]
    epsilon = sum((each.epsilon or Fraction(0) for each in losses), Fraction(0))
    keys = {each.per for each in losses}
    delta = min(sum(each.delta for each in losses), 1.0)
    return Loss(epsilon, delta, keys.pop() if len(keys) == 1 else None)


def _by_declaration(program: Declaration) -> Iterator[tuple[str, str]]:
    for name, declared in program.inputs.items():
        is_table = isinstance(declared, Input) and owners_of(declared)
        if not is_table or not isinstance(declared.type, Table):
            yield name, "it is not a party's table"
        elif program.align and name in program.align.tables:
            yield name, "aligning it reveals the common rows"
        elif not declared.type.max_rows:
            yield name, "its number of rows is public, as it has no max_rows"


def _openings(
    graph: Graph, outputs: Sequence[tuple[str, Node]], nodes: Sequence[Node]
) -> Iterator[tuple[str, Sequence[Node]]]:
    """All that anybody learns while the parties are honest."""
    from cotally.lower.noise.rowwise import RowWise  # Late, to keep start-up short.
    from cotally.lower.noise.stability import Stability

    for name, node in outputs:
        yield f"the output {name!r}", [node]
    stability = Stability(RowWise(graph))
    for node in nodes:
        reason = node.attributes.get("reason")
        if not isinstance(reason, Reason) or reason in (GUARD, MASKED):
            continue
        if (match := graph.lineage.checks.get(node)) and stability.always_holds(node, match):
            continue
        at = node.location or graph.definition
        what = "the check" if node.op == "require" else "what is opened"
        yield f"{what} at {Path(at.file).name}:{at.line}", node.operands[:1]
