"""Arrays of raw field elements, and the instructions that only cryptography needs."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import Blob, Failure, current
from cotally.lower.core.intervals import WHOLE_FIELD, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, emit, public, result_of
from cotally.lower.core.layout import Shape
from cotally.lower.core.reasons import Reason
from cotally.lower.numbers.values import Value, promote


def wrapping(x: Ints) -> Ints:
    """The same residues, as a secret with no range."""
    x = promote(Value(x, "int"), "element").ints
    if x.is_public and x.size:
        return emit("concat", [x.node()], x.shape, WHOLE_FIELD, outer=1)
    return x


def residues(numbers: object) -> Ints:
    """Public integers of any size, as factors or terms for secrets."""
    return promote(Value(public(np.array(numbers, object)), "int"), "element").ints


def within(x: Ints, interval: Interval) -> Ints:
    """Elements that the caller has proved to lie in that range."""
    if x.size == 0:
        return x
    return emit("concat", [x.node()], x.shape, interval, outer=1)


def random(shape: Shape) -> Ints:
    return emit("random", [], shape, WHOLE_FIELD, len=math.prod(shape))


def supplied(name: str, party: str, shape: Shape, encoder: Callable[[Any], Any]) -> Ints:
    """Any elements that a party cares to input. `encoder` gives an honest one's."""
    graph = current()
    node = graph.add_input(name, party, math.prod(shape), WHOLE_FIELD, bounds=None, enforce=False)
    graph.encoders[node] = encoder
    return result_of(node, shape)


def disclosed(
    function: Literal["product", "inverse_product", "hash"],
    rows: Ints,
    factors: Ints | None = None,
    context: bytes = b"",
    *,
    reason: Reason,
) -> Ints:
    """Reveals the rows, which lie along the last axis. Gives that function of each, scaled.

    With as many axes as the rows, `factors` has several for each row.
    """
    shape, width = rows.shape[:-1], rows.shape[-1]
    if factors is not None and len(factors.shape) > len(shape):
        shape = factors.shape
    if rows.size == 0:
        return constant(0, shape)
    scale = constant(1) if factors is None else factors.broadcast(shape)
    operands = [rows.secret_node(), scale.secret_node()]
    blob = Blob(context, None)
    return emit(
        "disclose",
        operands,
        shape,
        WHOLE_FIELD,
        width=width,
        function=function,
        context=blob,
        reason=reason,
    )


def inverse(x: Ints, reason: Reason) -> Ints:
    """Everyone sees which elements are 0."""
    blinds = random(x.shape)
    return disclosed(
        "inverse_product", column(int_arithmetic.multiply(x, blinds)), blinds, reason=reason
    )


def differ(a: Ints, b: Ints, reason: Reason) -> Ints:
    """1 where they differ, and 0 elsewhere. Everyone sees that, and no more."""
    blinded = _blinded_difference(a, b)
    return disclosed("inverse_product", column(blinded), blinded, reason=reason)


def unless_equal(a: Ints, b: Ints, then: Ints, failure: Failure, reason: Reason) -> Ints:
    """Gives `then` once a = b is known, or stops the run. It shows only which elements differ."""
    return unless_zero(_blinded_difference(a, b), then, failure, reason)


def _blinded_difference(a: Ints, b: Ints) -> Ints:
    difference = int_arithmetic.subtract(a, b)
    return int_arithmetic.multiply(difference, random(difference.shape))


def unless_zero(x: Ints, then: Ints, failure: Failure, reason: Reason) -> Ints:
    """Gives `then` once x is revealed to be 0."""
    if x.size == 0:
        return then
    graph = current()
    flags = int_arithmetic.add(x, 1)
    node = graph.require(flags.secret_node(), then.secret_node(), WHOLE_FIELD, reason)
    graph.failures[node] = failure
    return result_of(node, then.shape)


def column(x: Ints) -> Ints:
    return x.reshape((*x.shape, 1))


def last(x: Ints, positions: int | range) -> Ints:
    return x.along(len(x.shape) - 1, positions)


def total(x: Ints) -> Ints:
    return int_arithmetic.total(x, len(x.shape) - 1)


def joined(parts: Sequence[Ints]) -> Ints:
    """Along the last axis, after broadcasting the others."""
    shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return concatenate([part.broadcast((*shape, part.shape[-1])) for part in parts], len(shape))
