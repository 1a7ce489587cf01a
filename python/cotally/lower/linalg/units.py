"""Lets work on exact integers serve floats, where scaling an operand only scales the result.

The floats become whole multiples of a secret unit that they share. The result is then multiplied
by the right power of that unit.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from cotally.lower.arrays import arithmetic
from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms, sums
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import digits, floating, scaling
from cotally.lower.numbers.values import Value

_T = TypeVar("_T", Value, tuple[Value, Value])
_SPARE_BITS = 8  # Left in an exact mantissa, for the sums that it goes into.


def attempt(work: Callable[..., _T], *operands: Value) -> _T | None:
    """The work in fixed point, or None if that overflows or loses the operands' digits. They have
    no infinities."""
    if floating.is_float(*operands) or any(digits.of(x).is_lost for x in operands):
        return None
    graph = current()
    checks, roundings = set(graph.failures), len(graph.roundings)
    result = work(*(floating.fixed_form(x.exactly(None)) for x in operands))
    is_coarse = any(
        step > scaling.tolerance() * digits.of(x).floor
        for x in operands
        for step in floating.steps_of(x, graph.roundings[roundings:])
    )
    first = result[0] if isinstance(result, tuple) else result
    if fitting.fits(first.ints) and not is_coarse:
        return result
    for check in set(graph.failures) - checks:
        del graph.failures[check]
    return None


def counted(x: Value, kept: Ints | None = None) -> Floats:
    """With 0 for the elements that are missing or not kept, so that they decide no unit."""
    bits = int_arithmetic.multiply(compare.flip(x.gaps), kept or 1)
    found = forms.multiply(floating.floats(x), Floats(bits, constant(0), bits))
    return found if found.bits <= forms.room() - _SPARE_BITS else forms.short(found, forms.width())


def along(x: Value, axes: Sequence[int], kept: Ints | None = None) -> tuple[Value, Floats]:
    """Whole numbers, and their unit, which is one along these axes."""
    return split(x, sums.along(counted(x, kept), tuple(axes), forms.width() + 2))


def split(x: Value, terms: sums.Shared) -> tuple[Value, Floats]:
    unit = Floats(constant(1), terms.exponent, constant(1), 1, terms.scale)
    return Value(terms.ints, "real", 1, x.missing), unit


def inverse(unit: Floats) -> Floats:
    return replace(unit, exponent=int_arithmetic.subtract(0, unit.exponent), scale=1 / unit.scale)


def times(x: Value, *units: Floats) -> Value:
    unit = units[0]
    for other in units[1:]:
        unit = forms.multiply(unit, other)
    return arithmetic.multiply(x, floating.value_of(unit, stays=True))
