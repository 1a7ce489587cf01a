"""What proofs are made of: an owner's hints, its claims about them, and coins.

A hint can be any element until its claims have been made, so nothing here has a range.
"""

from collections.abc import Sequence

import numpy as np

from cotally.integers import pack
from cotally.lower.core.fields import FIELDS
from cotally.lower.core.graph import Attribute, Blob, Node, current
from cotally.lower.core.intervals import WHOLE_FIELD, Interval
from cotally.lower.core.ints import Ints, emit
from cotally.lower.core.layout import Shape
from cotally.lower.owners.holders import clear_copy


def has_room(bits: int) -> bool:
    """Whether the prime can be above 2**bits. If so, it will be."""
    graph = current()
    if bits >= (graph.field_bits or graph.settings.field_bits):
        return False
    graph.least_field = max(graph.least_field, next(size for size in FIELDS if size > bits))
    return True


def may_risk(chances: int) -> bool:
    """Whether proofs may fail, or pass falsely, for so many more of the field's elements."""
    graph = current()
    if not has_room((graph.risk + chances).bit_length() + graph.settings.security + 1):
        return False
    graph.risk += chances
    return True


def in_clear(op: str, operands: Sequence[Ints], shape: Shape, **attributes: Attribute) -> Ints:
    """An instruction that only its holder can work out: for a hint, or for `known`."""
    return emit(op, [x.node() for x in operands], shape, WHOLE_FIELD, **attributes)


def private_random(owner: int, length: int, following: Sequence[Ints] = ()) -> Ints:
    """It waits for those secrets, so that its shares do not take memory before they are needed."""
    drawn = in_clear("clear", [], (length,), holder=owner, of="random", len=length)
    return in_clear("wait", [drawn, *following], (length,)) if following else drawn


def hint(x: Ints) -> Ints:
    """Shares of what the holder of `x` says that it is."""
    return emit("hint", [clear_copy(x.node())], x.shape, WHOLE_FIELD)


def known(x: Ints) -> Ints:
    """What follows from coins and public values, as a public array."""
    return Ints(clear_copy(x.node()), x.layout.dense(x.shape), WHOLE_FIELD)


def coins(count: int, following: Sequence[Ints]) -> Ints:
    """Public elements that nobody can foresee until those secrets have been shared."""
    secrets = [x.source for x in following if isinstance(x.source, Node)]
    return emit("coin", secrets, (count,), WHOLE_FIELD, len=count)


def ranged(x: Ints, interval: Interval) -> Node:
    """The claim that each element is in the interval."""
    bounds = Blob(*pack(np.array([interval.low, interval.high], object)))
    operands = [x.node(), clear_copy(x.node())]
    return current().add("ranged", operands, 0, WHOLE_FIELD, bounds=bounds)


def vanishes(x: Ints) -> Node:
    return ranged(x, Interval(0, 0))


def products(z: Ints, x: Ints, y: Ints) -> Node:
    """The claim that each element of `z` is the sum of as many of the next products x·y."""
    factors = [x.node(), y.node()]
    operands = [z.secret_node(), *factors, *map(clear_copy, factors)]
    return current().add("products", operands, 0, WHOLE_FIELD, terms=x.size // z.size)


def proven(x: Ints, claims: Sequence[Node], interval: Interval) -> Ints:
    """`x`, once the claims that put it in this range have been made."""
    return emit("after", [x.node(), *claims], x.shape, interval)
