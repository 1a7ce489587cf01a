"""Tells how a range came to be too large, and where narrowing it would help."""

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from cotally.lower.core.graph import Graph, Node
from cotally.study.locations import Location

_LOOP_PASSES = 4  # A line that the range passes this often is taken to be in a loop.
_MOST_STEPS = 3
_NOTABLE_BITS = 8


class _Step(NamedTuple):
    what: str
    location: Location | None
    size: Fraction

    @property
    def bits(self) -> int:
        return math.ceil(self.size).bit_length()


def history(graph: Graph, node: Node) -> str:
    """Sentences on the largest of the program's values that lead to this node, or nothing."""
    steps = _lineage(graph, node)
    return _of_a_loop(steps) or _of_the_largest_steps(steps)


def _lineage(graph: Graph, node: Node) -> list[_Step]:
    """From an input on, each step's largest operand."""
    steps = [_step(graph, node)] if node in graph.results else []
    while earlier := _named_operands(graph, node):
        node = max(earlier, key=lambda operand: (_step(graph, operand).size, operand.number))
        steps.append(_step(graph, node))
    return steps[::-1]


def _named_operands(graph: Graph, node: Node) -> list[Node]:
    """The nearest nodes before this one that the program itself has held."""
    found: list[Node] = []
    seen, waiting = {node}, [node]
    while waiting:
        for operand in waiting.pop().operands:
            if operand not in seen:
                seen.add(operand)
                (found if operand in graph.results else waiting).append(operand)
    return found


def _step(graph: Graph, node: Node) -> _Step:
    what, denominator = graph.results[node]
    return _Step(what, node.location, Fraction(node.interval.magnitude, denominator))


def _of_a_loop(steps: list[_Step]) -> str:
    passes = Counter((step.location, step.what) for step in steps)
    lines = [line for (line, _), count in passes.items() if line and count >= _LOOP_PASSES]
    if not lines:
        return ""
    # The last line of a loop is the one whose result it carries round.
    first, *_, last = (step for step in steps if step.location == max(lines))
    if last.bits - first.bits < _NOTABLE_BITS:
        return ""
    return (
        f" It grows each time round a loop: the values at {last.location} go from at most "
        f"{_short(first.size)} to {_short(last.size)}. Clip that line's result, inside the loop, "
        "to the largest size that it should reach."
    )


def _of_the_largest_steps(steps: list[_Step]) -> str:
    rises = [(a, b) for a, b in pairwise(steps) if b.bits - a.bits >= _NOTABLE_BITS]
    largest = sorted(rises, key=lambda rise: rise[0].bits - rise[1].bits)[:_MOST_STEPS]
    if not largest:
        return ""
    told = ", then ".join(
        f"from {_short(a.size)} to {_short(b.size)} in {b.what} at {b.location}"
        for a, b in rises
        if (a, b) in largest
    )
    return f" Its size grew {told}. Narrowing what goes into one of these helps most."


def _short(size: Fraction) -> str:
    return f"{Decimal(size.numerator) / size.denominator:.3g}"
