"""Chooses the field from the ranges, or says where they grew too far."""

import json
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from cotally import _engine
from cotally.errors import Error, ProgramError
from cotally.lower.core import growth
from cotally.lower.core.graph import Graph, Node, current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.listing import Listing
from cotally.lower.core.margins import Room

FLOAT = "float"  # Stands for numerators that no field holds. It never reaches the engine.
FIELDS = (64, 128, 256)
_ELEMENT_FIELD = 128
_USUAL_FIELD = 128
_SPARE_BITS = 24  # Left for the number of masked openings, so that packing needs no larger field.
# An unused value may outgrow the field, but past this even its range is too dear to follow.
_ABSURD_BITS = 4096
_USES = {
    "shift_right": "division or rounding",
    "sort": "sort",
    "select": "quantile",
    "bitwise": "bit operation",
    "circuit": "circuit",
    "decompose": "split into bits",
}


class Field(NamedTuple):
    bits: int
    wrap_from: int | None  # From so many bits on, a value's mask wraps round the prime.
    room: Room


def allowed_fields(field: int | None, security: int, has_elements: bool) -> list[int]:
    smallest = _engine.smallest_field(security)
    if field is None:
        if has_elements:
            return [max(_ELEMENT_FIELD, smallest)]
        return [bits for bits in FIELDS if bits >= smallest]
    if field not in FIELDS:
        raise ProgramError(f"field must be 64, 128 or 256, not {field!r}")
    if field < smallest:
        raise ProgramError(f"security {security} needs a field of {smallest} bits, not {field}")
    return [field]


def check_elements(graph: Graph) -> None:
    settings = graph.settings
    if settings.field_bits > _ELEMENT_FIELD and not (settings.field_given or graph.fixed_by):
        raise ProgramError(other_prime(settings.security))


def other_prime(security: int) -> str:
    return (
        f"security {security} needs a field of 256 bits, which would change the "
        "prime at which elements wrap; if that is meant, give the program field=256"
    )


def choose_field(graph: Graph, nodes: Sequence[Node], allowed: Sequence[int]) -> Field:
    settings = graph.settings
    # Whichever fault comes first in the program is the one to name.
    fitting = list(takewhile(lambda node: fitting_range(node, settings.modulus), nodes))
    budget = _engine.MaskBudget(
        json.dumps(Listing(fitting).instructions),
        [node.length for node in fitting],
        settings.security,
        len(settings.parties),
        settings.may_use_bits,
    )
    if too_wide := budget.too_wide(settings.field_bits):
        raise _too_wide_to_mask(graph, nodes[too_wide[0]], too_wide[1])
    if len(fitting) < len(nodes):
        raise _overflow(graph, nodes[len(fitting)])

    def suits(bits: int) -> bool:
        modulus = _engine.modulus(bits)
        return budget.suits(bits) and not any(_overflows(x.interval, modulus) for x in nodes)

    smaller = [] if graph.fixed_by else [b for b in allowed[:-1] if b >= graph.least_field]
    bits = next(filter(suits, smaller), allowed[-1])
    leakiest = budget.leakiest(bits)
    location = None if leakiest is None else nodes[leakiest].location
    room = Room(location, budget.spare_bits(), settings.field_bits)
    return Field(bits, budget.wrap_from(bits), room)


def usual_room() -> int:
    """The widest comparison or shift that needs no dearer field than most programs get."""
    settings = current().settings
    field = min(settings.field_bits, max(_USUAL_FIELD, _engine.smallest_field(settings.security)))
    return _engine.widest_masked(field, settings.security, len(settings.parties))


def packing_room() -> int:
    """How many bits to pack into numbers that will be split again."""
    return usual_room() - _SPARE_BITS


def check_growth(interval: Interval, operands: Sequence[Node]) -> None:
    """Stops at once a range that runs away, as in `x ** 10**9`."""
    if interval.bits <= _ABSURD_BITS:
        return
    graph = current()
    runaway = Node(len(graph.nodes), "", tuple(operands), {}, 1, interval, graph.here())
    raise _overflow(
        graph, _origin(runaway, lambda grown: _overflows(grown, graph.settings.modulus))
    )


def fitting_range(node: Node, modulus: int) -> bool:
    return node.op != FLOAT and not _overflows(node.interval, modulus)


def _overflows(interval: Interval, modulus: int) -> bool:
    return not interval.wraps and interval.magnitude > modulus // 2


def _origin(node: Node, too_large: Callable[[Interval], bool]) -> Node:
    """Follows a range that is too large back to where it became so."""
    while earlier := [operand for operand in node.operands if too_large(operand.interval)]:
        node = min(earlier, key=lambda operand: operand.number)
    return node


def _overflow(graph: Graph, node: Node) -> Error:
    return _refusal(graph, node, f"which overflows the {graph.settings.field_bits}-bit field")


def _too_wide_to_mask(graph: Graph, node: Node, most: int) -> Error:
    settings = graph.settings
    use = _USES.get(node.op, "comparison")
    origin = _origin(node, lambda grown: not grown.wraps and grown.magnitude >> max(most, 0) > 0)
    place = f" at {node.location}" if node.location not in (None, origin.location) else ""
    return _refusal(
        graph,
        origin,
        f"but the {use}{place} can take at most {most} bits in the {settings.field_bits}-bit field",
    )


def _refusal(graph: Graph, node: Node, problem: str) -> Error:
    if node in graph.inputs:
        subject, remedy = f"the input {graph.inputs[node][0]!r}", "Declare a narrower range"
    elif node.op == FLOAT:
        return refuse(
            "the result of this line is in floating point, and a later step needs it in a fixed "
            "range, as an integer or a sealed file does. Give it one with np.clip(x, lo, hi) or "
            "mpc.check_range(x, lo, hi)",
            at=node.location,
        )
    elif node.op == "public":
        subject, remedy = "a public number here", "Use a smaller one"
    else:
        subject = "a value here"
        remedy = (
            "Integers are exact, so make what goes into it a real with x.astype(float), or narrow "
            "it with np.clip(x, lo, hi) or mpc.check_range(x, lo, hi)"
        )
    if graph.settings.field_bits < FIELDS[-1]:
        remedy += f", or give the program field={FIELDS[-1]}"
    extent = f"can range from {node.interval}" if node.interval.width else "is too large"
    return refuse(
        f"{subject} {extent} ({node.interval.magnitude.bit_length()} bits, "
        f"counting any decimals as digits), {problem}. {remedy}.{growth.history(graph, node)}",
        at=node.location or graph.definition,
    )
