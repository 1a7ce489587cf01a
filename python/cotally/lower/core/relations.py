"""Orders between two arrays that their ranges cannot show, such as x <= x.max().

They give `x - x.max()` its sign, and keep `x / x.sum()` from 0 to 1, and bound a fit's values.
"""

from cotally.lower.core.graph import Node, current
from cotally.lower.core.ints import Ints, common_shape


def record_bound(x: Ints, bound: Ints, *, upper: bool) -> None:
    """Notes that `bound` is at least, or at most, each element along the middle axis of `x`."""
    if isinstance(x.source, Node) and isinstance(bound.source, Node) and x.size:
        outer, _, inner = x.shape
        spread = bound.reshape((outer, 1, inner)).broadcast(x.shape)
        current().ordered.add(_pair(x, spread) if upper else _pair(spread, x))


def is_at_most(a: Ints, b: Ints) -> bool:
    """Whether it is known that a <= b, element by element."""
    if not isinstance(a.source, Node) or not isinstance(b.source, Node):
        return False
    shape = common_shape(a, b)
    a, b = a.broadcast(shape), b.broadcast(shape)
    return _pair(a, b) in current().ordered or _is_a_term(a, b)


def record_product(a: Ints, b: Ints, bound: int) -> None:
    """Notes that no element of the matrix product a @ b is larger than `bound` in size."""
    if not a.is_public and not b.is_public:
        current().product_bounds[*_pair(a, b), a.shape[-1]] = bound


def product_bound(a: Ints, b: Ints) -> int | None:
    """For stacks of one matrix each."""
    if a.is_public or b.is_public or a.shape[0] != 1:
        return None
    return current().product_bounds.get((*_pair(a, b), a.shape[-1]))


def _pair(a: Ints, b: Ints) -> tuple[object, ...]:
    return a.source, a.layout.merged(), b.source, b.layout.merged()


def _is_a_term(a: Ints, b: Ints) -> bool:
    """Whether `b` is `a` plus something that is not negative."""
    total = b.source
    if not isinstance(total, Node) or total.op != "add" or a.layout != b.layout:
        return False
    first, second = total.operands
    return any(
        term is a.source and term.length == total.length and other.interval.low >= 0
        for term, other in ((first, second), (second, first))
    )
