"""Compares and picks among reals that need their floats.

The large elements of a fixed form can have more digits than their floats, as those of a sum of
money do. So those are taken as they are, and only the small ones as floats.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, fitting, int_arithmetic
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms, keys
from cotally.lower.floats.lazy import Lazy
from cotally.lower.numbers import digits, floating, infinite, scaling
from cotally.lower.numbers.values import Value

_SMALL = 16  # The floats of numbers up to this have all the decimals that `precision` promises.


def difference(a: Value, b: Value) -> Ints:
    """Integers with the sign of a - b, for values with no infinities."""
    found = keys.difference(floating.floats(a), floating.floats(b))
    if floating.is_float(a, b) or 0 in (a.ints.constant, b.ints.constant):
        return found
    if min(digits.largest(a), digits.largest(b)) <= _SMALL or not any(map(_has_more, (a, b))):
        return found
    x, y = scaling.align([floating.fixed_form(each.exactly(None)) for each in (a, b)])
    error = digits.of(a).error + digits.of(b).error + Fraction(2, 1 << scaling.grid_bits())
    side = _beyond(int_arithmetic.subtract(x.ints, y.ints), math.ceil(error * x.denominator))
    return _unless(side, side, found) if fitting.fits(side) else found


def large_side(x: Value) -> Ints | None:
    """1 or -1 where the fixed form is the better one and 0 elsewhere, or None if it never is."""
    if not _has_more(x):
        return None
    edge = digits.of(x).error * 2 ** (forms.width() - 2)
    side = _beyond(x.ints, math.ceil(edge * x.denominator))
    return side if side.constant != 0 and fitting.fits(side) else None


def with_large(side: Ints, large: Ints, small: Ints) -> tuple[Ints, int]:
    """One array of both forms, and the offset that puts the large ones beyond the small."""
    offset = small.interval.magnitude + 1
    moved = int_arithmetic.add(large, int_arithmetic.multiply(side, offset))
    return _unless(side, moved, small), offset


def ranked(x: Value) -> Value:
    """Whole numbers with the order, the gaps and the infinities of `x`."""
    finite, below, above = infinite.parts(x)
    ints = keys.of(floating.floats(finite)).ints
    if (side := large_side(finite)) is not None:
        ints = with_large(side, finite.ints, ints)[0]
    return infinite.joined(Value(ints, "real", 1, x.missing), below, above)


def picked(x: Value, pick: Callable[[Value], Value]) -> Value:
    """For work that only compares elements and picks some of them."""

    def in_floats() -> Value:
        finite, below, above = infinite.parts(x)
        found = keys.of(floating.floats(finite))

        def restored(ordered: Value) -> Value:
            numbers = floating.value_of(found.restored(ordered.ints), stays=floating.is_float(x))
            return replace(numbers, missing=ordered.missing)

        whole = infinite.joined(Value(found.ints, "real", 1, x.missing), below, above)
        return infinite.mapped(pick(whole), restored)

    if floating.is_float(x):
        return in_floats()
    result = pick(floating.fixed_form(x))
    if x.kind == "real" and not (result.ratio or fitting.fits(result.ints)):
        return in_floats()
    if not x.digits or not x.digits.floats or result.ratio:
        return result.known(x.digits and replace(x.digits, floats=None))
    recipe = Lazy(lambda _: floating.floats(infinite.parts(in_floats()).finite), [x.digits.floats])
    return result.known(replace(x.digits, floats=recipe))


def _has_more(x: Value) -> bool:
    """Whether its fixed form has decimals that its floats lack."""
    if floating.is_float(x) or digits.of(x).is_relative or digits.largest(x) <= _SMALL:
        return False
    return not digits.of(x).error or floating.floats(x).exponent.constant is None


def _beyond(x: Ints, edge: int) -> Ints:
    above, below = compare.less(constant(edge), x), compare.less(x, constant(-edge))
    return int_arithmetic.subtract(above, below)


def _unless(side: Ints, large: Ints, small: Ints) -> Ints:
    return int_arithmetic.select(int_arithmetic.multiply(side, side).narrow(BIT), large, small)
