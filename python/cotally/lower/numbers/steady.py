"""One form for every real, whose ranges and scale never change. A loop carries its state in it."""

from typing import NamedTuple

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints
from cotally.lower.floats import forms, keys
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import floating, infinite, missing
from cotally.lower.numbers.values import Value

_EXPONENTS = Interval(-1200, 1024)  # Every float64 has one of these.


class Steady(NamedTuple):
    """Arrays of one shape. Whatever chooses between two of these must choose alike in each."""

    mantissa: Ints
    exponent: Ints
    sign: Ints
    gaps: Ints
    below: Ints  # 1 at each -inf. Like `above`, the constant 0 if there can be none.
    above: Ints


def ranges() -> list[Interval]:
    """Of the arrays of any `Steady`, in their order."""
    most = 1 << forms.width()
    return [Interval(-most, most), _EXPONENTS, forms.SIGNS, BIT, BIT, BIT]


def of(x: Value) -> Steady:
    """A number too small for a float64 becomes 0. One too large becomes missing, so that a loop
    which has no infinities otherwise pays for none."""
    finite, below, above = infinite.parts(x)
    normal, beyond = keys.with_exponents(forms.normal(floating.floats(finite)), _EXPONENTS)
    is_finite = compare.flip(int_arithmetic.add(below, above).narrow(BIT))
    gaps = missing.either(x.missing, int_arithmetic.multiply(beyond, is_finite))
    parts = normal.mantissa, normal.exponent, normal.sign, gaps, below, above
    return Steady(*(part.broadcast(x.shape) for part in parts))


def value(x: Steady) -> Value:
    numbers = Floats(x.mantissa, x.exponent, x.sign, 1 << (forms.width() - 1))
    finite = missing.marked(floating.value_of(numbers, stays=True), x.gaps)
    return infinite.joined(finite, x.below, x.above)
