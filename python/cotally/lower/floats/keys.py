"""One integer for each float, in the floats' order. Equal numbers get equal keys, and 0 gets 0."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import Node
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats


class Keys(NamedTuple):
    ints: Ints
    restored: Callable[[Ints], Floats]  # Takes any integers in the range of the keys, or 0.


def of(x: Floats) -> Keys:
    if x.exponent.constant is not None and x.bits <= forms.exact_room():
        exponent = x.exponent.constant
        return Keys(x.mantissa, lambda ints: forms.exact(ints, x.scale, exponent))
    normal, bits = forms.normal(x), forms.width()
    low = normal.exponent.interval.low
    return Keys(packed(normal, bits, low), lambda ints: unpacked(ints, bits, low))


def alike(parts: Sequence[Floats]) -> list[Ints]:
    """Keys that can be compared from one array to another."""
    if together := forms.on_one_scale(parts):
        return [x.mantissa for x in together]
    normal = [forms.normal(x) for x in parts]
    low = min(x.exponent.interval.low for x in normal if x.mantissa.constant != 0)
    return [packed(x, forms.width(), low) for x in normal]


def difference(a: Floats, b: Floats) -> Ints:
    """Integers with the sign of a - b."""
    if a.mantissa.constant == 0 or b.mantissa.constant == 0:
        return int_arithmetic.subtract(a.sign, b.sign)
    return int_arithmetic.subtract(*alike([a, b]))


def packed(x: Floats, bits: int, low: int) -> Ints:
    """For a normal form. A mantissa that was rounded up to 2**bits carries into the exponent."""
    above = int_arithmetic.multiply(int_arithmetic.subtract(x.exponent, low), 1 << (bits - 1))
    return int_arithmetic.add(x.mantissa, int_arithmetic.multiply(above, x.sign))


def unpacked(keys: Ints, bits: int, low: int) -> Floats:
    sign = int_arithmetic.subtract(1, int_arithmetic.multiply(compare.is_negative(keys), 2))
    sizes = int_arithmetic.multiply(keys, sign).narrow(keys.interval.absolute())
    above, rest = compare.cut(sizes, bits - 1)
    sign = int_arithmetic.multiply(sign, compare.flip(compare.is_zero(above)))
    mantissa = int_arithmetic.multiply(int_arithmetic.add(rest, 1 << (bits - 1)), sign)
    return Floats(mantissa, int_arithmetic.add(above, low - 1), sign, 1 << (bits - 1))


def moved(x: Floats, move: Callable[[Ints], Ints]) -> Floats:
    """For any move. One that is secret may fill places with other numbers of the range, which
    need not fit together, so it is given the keys."""
    probe = x.exponent if x.mantissa.is_public else x.mantissa
    if not probe.is_public and _is_picked_from(move(probe), probe):
        return x.viewed(move)
    keys = of(x)
    return keys.restored(move(keys.ints))


def with_exponents(x: Floats, bounds: Interval) -> tuple[Floats, Ints]:
    """A normal form, with 0 for the numbers below those exponents, and where it is above them.
    There the exponent is the highest."""
    beyond = compare.is_negative(int_arithmetic.subtract(bounds.high, x.exponent))
    result = forms.vanishing_below(x, bounds.low)
    result = replace(result, exponent=forms.at_most(result.exponent, bounds.high))
    return result, int_arithmetic.multiply(beyond, x.nonzero)


def _is_picked_from(x: Ints, original: Ints) -> bool:
    node = x.source
    while isinstance(node, Node) and node is not original.source and node.op in ("view", "take"):
        node = node.operands[0]
    return node is original.source
