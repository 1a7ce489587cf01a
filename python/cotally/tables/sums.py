"""Sums of some of a column's cells, which may be infinite or quotients."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from cotally.compiler import infinite, masked, ratios, reductions, ring
from cotally.compiler.intervals import Interval
from cotally.compiler.ints import Ints, constant
from cotally.compiler.values import Ratio, Value


def summed(x: Value, bits: Ints, add_up: Callable[[Ints], Ints], whole: bool = False) -> Value:
    """Of the elements whose bit is 1. `add_up` sums parts of the last axis, or else the `whole`."""
    split = infinite.parts(reductions.counting(x))
    finite = split.finite
    sums = Value(add_up(ring.multiply(finite.ints, bits)), finite.kind, finite.denominator)
    if finite.ratio:
        terms = ring.multiply(bits, masked.flip(split.either))
        sums = ratios.kept(sums, _exact(finite.ratio, terms, add_up, whole))
    return infinite.summed(x, sums, lambda signs: add_up(ring.multiply(signs, bits)))


def _exact(x: Ratio, bits: Ints, add_up: Callable[[Ints], Ints], whole: bool) -> Ratio | None:
    """None unless the terms share their divisor, or are few."""
    axis, count = len(x.top.shape) - 1, x.top.shape[-1]
    low, high = min(x.low, Fraction(0)), max(x.high, Fraction(0))
    x = replace(x, top=ring.multiply(x.top, bits), low=low, high=high)
    if x.bottom.distinct().shape[axis] == 1:
        # If that divisor is 0, then no term counts, and the sum is 0.
        bottom = x.bottom.distinct().along(axis, 0)
        bottom = ring.add(bottom, masked.is_zero(bottom))
        bottom = bottom.narrow(Interval(1, max(x.bottom.interval.high, 1)))
        sums = replace(x, top=add_up(x.top), bottom=bottom, error=x.error * count)
        return replace(sums, low=low * count, high=high * count)
    if not whole:
        return None
    total = ratios.total(replace(x, bottom=ring.select(bits, x.bottom, constant(1))), [axis])
    return total and total.moved(lambda ints: ints.along(axis, 0))
