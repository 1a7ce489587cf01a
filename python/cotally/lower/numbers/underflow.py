"""Stops a run in which a small number has lost the digits that a division or logarithm needs.

A float keeps its digits however small it is. Here a small exponential, power or long product is
rounded, at last to 0, which does no harm until it is divided by or its logarithm is taken.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ParamSpec, TypeVar

from cotally.lower.core import compare, counts, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import checks, infinite, ratios
from cotally.lower.numbers.values import Value

_P = ParamSpec("_P")
_T = TypeVar("_T")
_MARGIN = 1000  # An operand must be this many times its possible error.
_MOVES = ("view", "take", *counts.MOVES)
_ADVICE = (
    "an exponential or a product here is too small for its digits to be kept. Subtract the largest "
    "exponent first, as in np.exp(x - x.max()), work with logarithms, as in np.log(p).sum(), or "
    "raise precision"
)


@dataclass
class Underflows:
    errors: dict[Node, int] = field(default_factory=dict)  # In units of the node's integers.
    sigmoids: set[Node] = field(default_factory=set)  # Of these, 1 - x loses its digits too.
    followed: int = 0  # How many of the graph's nodes `errors` has been worked out for.
    present: Ints | None = None  # The rows that count, while a table's are worked on.


def record(x: Ints, error: int, *, is_sigmoid: bool = False) -> None:
    """Notes that the smallest of these may be so far out."""
    if isinstance(x.source, Node):
        graph = current()
        if graph.underflows is None:
            graph.underflows = Underflows(followed=len(graph.nodes))
        graph.underflows.errors[x.source] = error
        if is_sigmoid:
            graph.underflows.sigmoids.add(x.source)


def record_product(x: Value, roundings: int, accuracy: int) -> None:
    """For a product that is within 2**-accuracy, and was begun after so many roundings."""
    if current().roundings > roundings:
        record(infinite.parts(x).finite.ints, (x.denominator >> accuracy) + 1)


def record_rounding(x: Value, rounded: Value) -> Value:
    current().roundings += 1
    if error := _error(x.ints):
        record(rounded.ints, error * rounded.denominator // x.denominator + 1)
    return rounded


def for_rows(function: Callable[_P, _T], present: Ints | None) -> Callable[_P, _T]:
    """The same element-wise function, which no hidden row can stop."""

    def handler(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        known = current().underflows
        if known is None:
            return function(*args, **kwargs)
        earlier, known.present = known.present, present
        try:
            return function(*args, **kwargs)
        finally:
            known.present = earlier

    return handler


def check(x: Value) -> None:
    """For a divisor, or the operand of a logarithm."""
    graph = current()
    if graph.underflows is None or x.size == 0:
        return
    finite = infinite.as_missing(x)
    ints = ratios.signed(finite)
    if ints.interval.low < 0 or not (error := _error(ints)):
        return
    lost = int_arithmetic.multiply(
        compare.less(ints, constant(error * _MARGIN)), compare.flip(finite.gaps)
    )
    if graph.underflows.present is not None:
        lost = int_arithmetic.multiply(lost, graph.underflows.present)
    checks.stop_if_any(lost, _ADVICE)


def _error(x: Ints) -> int:
    graph = current()
    known: Underflows | None = graph.underflows
    if known is None or not isinstance(x.source, Node):
        return 0
    for node in graph.nodes[known.followed :]:
        if node not in known.errors and (error := _carried(node, known)):
            known.errors[node] = error
    known.followed = len(graph.nodes)
    return known.errors.get(x.source, 0)


def _carried(node: Node, known: Underflows) -> int:
    """The error that a sum, a product or a move takes over from its operands."""
    errors = [known.errors.get(operand, 0) for operand in node.operands]
    if not any(errors):
        return 0
    if node.op in ("mul", "matmul"):
        a, b = (operand.interval.magnitude for operand in node.operands)
        error = errors[0] * b + errors[1] * a
    elif node.op == "sub":  # Taking away next to nothing loses no digits.
        error = errors[0] + errors[1] * (node.operands[1] in known.sigmoids)
    elif node.op in ("add", "sum", "cumsum"):
        error = sum(errors)
    elif node.op == "concat":
        error = max(errors)
    else:
        return errors[-1] if node.op in _MOVES else 0
    terms = node.attributes.get("inner" if node.op == "matmul" else "axis", 1)
    assert isinstance(terms, int)
    return error * terms
