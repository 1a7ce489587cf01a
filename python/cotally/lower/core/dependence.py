"""Which inputs and columns an output depends on, from the instructions that make it."""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from cotally.lower.core.graph import Graph, Node, current
from cotally.lower.core.ints import Ints
from cotally.study.declaration import KEYRING
from cotally.study.forms import Origin


@contextmanager
def declaring(name: str, column: str) -> Iterator[None]:
    """The inputs that are added meanwhile are that column's."""
    graph = current()
    known = len(graph.nodes)
    yield
    for node in graph.nodes[known:]:
        if node in graph.inputs:
            graph.origins[node] = {Origin(name, column)}


def declare(fields: Sequence[Ints], origin: Origin) -> None:
    """For what is sealed or submitted, where all columns come out of one check."""
    for field in fields:
        if isinstance(field.source, Node):
            current().origins.setdefault(field.source, set()).add(origin)


def origins_among(graph: Graph, nodes: Sequence[Node]) -> tuple[Origin, ...]:
    found = set[Origin]()
    for node in nodes:
        if node in graph.origins:
            found |= graph.origins[node]
        elif node in graph.inputs:
            found.add(Origin(graph.inputs[node][0], None))
    return tuple(sorted(found, key=str))


def origins_of(
    graph: Graph, opened: Sequence[Node], ends: Container[Node] = ()
) -> tuple[Origin, ...]:
    """A table counts as a whole only if none of its columns does, as in a count of padded rows.

    Nothing counts that lies behind one of the `ends`.
    """
    pending, seen, found = list(opened), set(opened), set[Origin]()
    while pending:
        node = pending.pop()
        if node in ends:
            continue
        if node in graph.origins:
            found |= graph.origins[node]
        elif node in graph.inputs:
            found.add(Origin(graph.inputs[node][0], None))
        else:
            # A check's verdict is listed by itself, and is no part of the value that passes it.
            operands = node.operands[1:] if node.op == "require" else node.operands
            pending += set(operands) - seen
            seen.update(operands)
    left_out = {KEYRING, *(each.input for each in found if each.column is not None)}
    return tuple(sorted((x for x in found if x.column or x.input not in left_out), key=str))
