"""Whether work that has been traced can be done in the largest field that the program may get."""

from cotally.lower.core.fields import fitting_range
from cotally.lower.core.graph import Node, Settings, current
from cotally.lower.core.intervals import index_bits
from cotally.lower.core.ints import Ints

_COMPARISONS = ("less_than_zero", "is_zero", "bitwise")


def fits(x: Ints) -> bool:
    graph = current()
    if not isinstance(x.source, Node):
        return x.interval.magnitude <= graph.settings.modulus // 2
    known, pending = graph.fitting, [x.source]
    while pending:
        node = pending[-1]
        if unknown := [operand for operand in node.operands if operand not in known]:
            pending += unknown
        else:
            inherited = all(known[operand] for operand in node.operands)
            known[pending.pop()] = inherited and _fits_itself(node, graph.settings)
    return known[x.source]


def _fits_itself(node: Node, settings: Settings) -> bool:
    if not fitting_range(node, settings.modulus):
        return False
    if node.op != "shift_right" and node.op not in _COMPARISONS:
        return True
    bits = node.attributes["bits"]
    assert isinstance(bits, int)
    if settings.may_use_bits and node.op in _COMPARISONS:  # Their masks can wrap round the prime.
        return bits <= settings.field_bits - index_bits(len(settings.parties)) - 3
    return bits <= settings.widest_masked
