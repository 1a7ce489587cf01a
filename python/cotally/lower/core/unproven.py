"""Keeps ranges that nobody has proved out of sealed files, whose readers take them on trust."""

from collections.abc import Mapping

from cotally.lower.core.graph import Graph, Node, refuse
from cotally.text import listed
from cotally.types import Declared, Element, Input


def check_sealed(graph: Graph, inputs: Mapping[str, Declared], output: str, node: Node) -> None:
    """Must follow `deferred.resolve`: a column can spill into those that are packed with it."""
    unenforced = [
        name
        for name, each in inputs.items()
        if isinstance(each, Input) and not each.enforce and not isinstance(each.type, Element)
    ]
    if not unenforced:
        return
    # Submissions count from where they get their range: all pass through one check before that.
    names = {x: name for x, (name, _) in graph.inputs.items() if not x.interval.wraps}
    names |= graph.records
    used = {names.get(each) for each in graph.needed_for([node])}
    if culprits := [name for name in unenforced if name in used]:
        raise refuse(
            f"the sealed output {output!r} depends on {listed(culprits)}, with enforce=False. A "
            "later program would trust a range that nobody has proved, so enforce the input",
            at=node.location,
        )
