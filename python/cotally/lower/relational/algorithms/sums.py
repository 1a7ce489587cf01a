"""Sums of some of a column's cells, which may be infinite or quotients."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from cotally.lower.arrays import reductions
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms, overlapping
from cotally.lower.floats import sums as float_sums
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import digits, floating, infinite, ratios
from cotally.lower.numbers.values import Ratio, Value
from cotally.lower.permutation.segments import Segments, Step, scanned


def summed(
    x: Value,
    bits: Ints,
    add_up: Callable[[Ints], Ints],
    add_floats: Callable[[Floats], Floats],
    whole: bool = False,
) -> Value:
    """Of the elements whose bit is 1. `add_up` sums parts of the last axis, or else the `whole`,
    and `add_floats` does the same to floats."""
    split = infinite.parts(reductions.counting(x))
    terms = int_arithmetic.multiply(bits, compare.flip(split.either))

    def in_fixed(finite: Value) -> Value:
        ints = add_up(int_arithmetic.multiply(finite.ints, bits))
        sums = Value(ints, finite.kind, finite.denominator)
        return ratios.kept(sums, finite.ratio and _exact(finite.ratio, terms, add_up, whole))

    def in_floats(exact: Floats) -> Floats:
        kept = forms.multiply(exact, Floats(terms, constant(0), terms))
        if found := float_sums.on_one_exponent(kept, _exact_room(kept)):
            return found.summed(add_up(found.ints))
        return add_floats(kept)

    rule = partial(digits.total, x.shape[-1])
    sums = floating.computed(in_fixed, in_floats, rule, [split.finite])
    return infinite.summed(x, sums, lambda signs: add_up(int_arithmetic.multiply(signs, bits)))


def running(x: Value, bits: Ints, segments: Segments, add_up: Callable[[Ints], Ints]) -> Value:
    """`summed`, from the start of each row's run up to that row."""

    def fold(terms: Ints, _: Ints, step: Step) -> Ints:
        return segments.unsorted(scanned(segments.sorted(terms), segments.continues, step))

    return summed(x, bits, add_up, lambda terms: overlapping.total(terms, fold, x.size))


def _exact_room(x: Floats) -> int:
    return forms.room() - 8 if x.exponent.constant is None else forms.exact_room()


def _exact(x: Ratio, bits: Ints, add_up: Callable[[Ints], Ints], whole: bool) -> Ratio | None:
    """None unless the terms share their divisor, or are few."""
    axis, count = len(x.top.shape) - 1, x.top.shape[-1]
    low, high = min(x.low, Fraction(0)), max(x.high, Fraction(0))
    x = replace(x, top=int_arithmetic.multiply(x.top, bits), low=low, high=high)
    if x.bottom.distinct().shape[axis] == 1:
        # If that divisor is 0, then no term counts, and the sum is 0.
        bottom = x.bottom.distinct().along(axis, 0)
        bottom = int_arithmetic.add(bottom, compare.is_zero(bottom))
        bottom = bottom.narrow(Interval(1, max(x.bottom.interval.high, 1)))
        sums = replace(x, top=add_up(x.top), bottom=bottom, error=x.error * count)
        return replace(sums, low=low * count, high=high * count)
    if not whole:
        return None
    total = ratios.total(
        replace(x, bottom=int_arithmetic.select(bits, x.bottom, constant(1))), [axis]
    )
    return total and total.moved(lambda ints: ints.along(axis, 0))
