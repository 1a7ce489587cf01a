"""Who can work an instruction out alone, and the clear copy by which they do."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from cotally.lower.core.graph import Node, current
from cotally.lower.core.reasons import GUARD

# A party's number, or one of the next two, or None if no party can.
Holder: TypeAlias = int | None
CONSTANT, EVERYONE = -2, -1  # Known when compiling, and during the run.

LINEAR = frozenset({"add", "sub", "view", "take", "concat", "sum", "cumsum"})
_IN_CLEAR = LINEAR | {
    *("mul", "matmul", "less_than_zero", "is_zero", "shift_right", "decompose", "bitwise"),
    *("lookup", "sort", "permute", "mimc"),
    *("inverse", "quotient", "sum_by", "gather", "occurrence", "encode"),
}
# These give one of their operands, once something else has happened.
_PASSED_ON = {"require": 1, "unless": 1, "checked": 0, "after": 0, "wait": 0, "hint": 0, "own": 0}
_CLEAR = frozenset({"public", "own", "clear", "wait", "coin", "publish"})


@dataclass
class Knowledge:
    """What has been found out about a graph. It lapses when instructions are replaced."""

    holders: dict[Node, Holder] = field(default_factory=dict)
    copies: dict[Node, Node] = field(default_factory=dict)
    splitter: Any = None


def knowledge() -> Knowledge:
    graph = current()
    graph.knowledge = graph.knowledge or Knowledge()
    known: Knowledge = graph.knowledge
    return known


def unvisited(
    node: Node, done: Mapping[Node, object], operands: Callable[[Node], Sequence[Node]]
) -> Iterator[Node]:
    """The node and what it needs, operands first. The caller adds each to `done` in turn."""
    pending = [node]
    while pending:
        if pending[-1] in done:
            pending.pop()
        elif missing := [x for x in operands(pending[-1]) if x not in done]:
            pending += reversed(missing)
        else:
            yield pending.pop()


def is_party(holder: Holder) -> bool:
    return holder is not None and holder >= 0


def is_clear(node: Node) -> bool:
    """Whether the engine holds it as a public or private array, and not in shares."""
    while node.op in ("view", "take"):
        node = node.operands[0]
    return node.op in _CLEAR or bool(node.attributes.get("public"))


def common(holders: Iterable[Holder]) -> Holder:
    found = CONSTANT
    for holder in holders:
        if holder is None or (holder != found and min(holder, found) >= 0):
            return None
        found = max(found, holder)
    return found


def holder_of(node: Node) -> Holder:
    holders = knowledge().holders
    for each in unvisited(node, holders, _sources):
        holders[each] = _holder(each, [holders[x] for x in _sources(each)])
    return holders[node]


def clear_copy(node: Node) -> Node:
    """The same values as a private array at their holder, or else as a public one."""
    copies = knowledge().copies
    for each in unvisited(node, copies, lambda x: () if is_clear(x) else _sources(x)):
        copies[each] = each if is_clear(each) else _copy(each, [copies[x] for x in _sources(each)])
    return copies[node]


def _sources(node: Node) -> Sequence[Node]:
    """The operands that its values come from."""
    if node.op in _PASSED_ON:
        return [node.operands[_PASSED_ON[node.op]]]
    return node.operands if node.op in _IN_CLEAR else ()


def _holder(node: Node, of_sources: Sequence[Holder]) -> Holder:
    attributes: Any = node.attributes
    match node.op:
        case "input":
            return int(attributes["owner"])
        case "clear" if attributes["holder"] is not None:
            return int(attributes["holder"])
        case "clear" | "coin" | "publish" | "reveal":
            return EVERYONE
        case "public":
            return CONSTANT
    return common(of_sources) if of_sources else None


def _copy(node: Node, of_sources: Sequence[Node]) -> Node:
    def add(op: str, operands: Sequence[Node], **attributes: Any) -> Node:
        return current().add(op, operands, node.length, node.interval, **attributes)

    holder = holder_of(node)
    assert holder is not None
    if node.op == "input":
        return add("own", [node])
    if node.op == "reveal":
        return add("reveal", node.operands, **node.attributes, public=True)
    if node.op == "checked" or (node.op in ("require", "unless") and not is_guard(node)):
        # Until a check has held, a value may be beyond the range that an honest proof needs.
        return add("wait", [*of_sources, node.operands[1] if node.op == "checked" else node])
    if node.op in _PASSED_ON or (node.op == "concat" and len(of_sources) == 1):
        return of_sources[0]
    party = holder if holder >= 0 else None
    return add("clear", of_sources, holder=party, of=node.op, **node.attributes)


def is_guard(node: Node) -> bool:
    """Whether it is a check that an honest owner always passes."""
    return node.attributes.get("reason") == GUARD
