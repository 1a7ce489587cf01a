"""Sums and products in which an exponential stays recognisable, even if no field holds it."""

from collections.abc import Callable

from cotally.lower.floats.forms import Floats
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import (
    floating,
)
from cotally.lower.numbers.values import (
    Value,
)
from cotally.lower.numeric import logistic, near_zero

_PLAIN_BITS = 128
_HOPELESS_BITS = 3200


def computed(
    in_fixed: Callable[[Value, Value], Value],
    in_floats: Callable[[Floats, Floats], Floats],
    rule: floating.Rule,
    a: Value,
    b: Value,
    steps: int = 1,
) -> Value:
    """As `floating.computed`, but a constant plus a multiple of an exponential keeps that form."""
    fixed_side, other = (a, b) if a.ints.constant is not None else (b, a)
    is_plain = fixed_side.ints.constant and fixed_side.kind != "element"
    if not (is_plain and logistic.linear_in_exponential(other)):
        return floating.computed(in_fixed, in_floats, rule, [a, b], roundings=steps)
    if floating.is_float(other) and fixed_side.ints.interval.bits < _PLAIN_BITS:
        result = in_fixed(floating.fixed_form(a), floating.fixed_form(b))
        is_short = result.denominator < 1 << _PLAIN_BITS and other.whole_bits < _HOPELESS_BITS
        if is_short and logistic.linear_in_exponential(result):
            recipe = Lazy(in_floats, [floating.lazy(a), floating.lazy(b)])
            return near_zero.uncancelled(floating.in_floats_alone(result, recipe))
    return near_zero.uncancelled(floating.computed(in_fixed, in_floats, rule, [a, b]))
