"""`np.searchsorted` and `np.interp`. Parameters have NumPy's names."""

import math
from dataclasses import replace

import numpy as np

from cotally.lower.arrays import arithmetic, joining, logic, nans, shapes, sorting
from cotally.lower.core import compare, gram, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.numbers import floating, infinite, missing, mixing
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.permutation.segments import Segments, part

_SORTING_COST = 3  # In comparisons, for each element and each doubling of their number.


@missing.aware
def searchsorted(a: Value, v: Value, side: str = "left") -> Value:
    if a.ndim != 1:
        raise ValueError(f"np.searchsorted looks in one row of numbers, not in the shape {a.shape}")
    if a.is_public and _falls(a).constant:
        raise refuse("np.searchsorted needs its first argument in rising order")
    return places(a, constant(1, a.shape), v, side)


def places(edges: Value, present: Ints, x: Value, side: str) -> Value:
    """How many of the present edges come before each element, whatever order they are in."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    require_ordered(edges, x)
    both = edges.size + x.size
    if edges.is_public or edges.size * x.size <= _SORTING_COST * both * both.bit_length():
        column = shapes.expand_dims(x, -1)
        before = _precedes(edges, column) if side == "left" else _precedes(column, edges)
        before = before if side == "left" else compare.flip(before)
        return Value(int_arithmetic.total(int_arithmetic.multiply(before, present), x.ndim), "int")
    # The sort is stable, so whichever is listed first comes first among equals.
    step = -1 if side == "left" else 1
    listed = joining.concatenate([edges, shapes.ravel(x)][::step])
    is_edge = concatenate([present, constant(0, (x.size,))][::step], 0)
    order = Segments([sorting.sort_key(listed)])
    counts = order.unsorted(int_arithmetic.running_total(order.sorted(is_edge), 0))
    own = part(counts, 0, x.size) if side == "left" else part(counts, edges.size)
    return Value(own.narrow(Interval(0, edges.size)).reshape(x.shape), "int")


@missing.aware
def interp(
    x: Value, xp: Value, fp: Value, left: Value | None = None, right: Value | None = None
) -> Value:
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError("np.interp needs xp and fp as two rows of one length, with some points")
    return interpolated(x, xp, fp, constant(1, xp.shape), left, right)


def interpolated(
    x: Value, xp: Value, fp: Value, present: Ints, left: Value | None, right: Value | None
) -> Value:
    """Among the points that are present, which come first. There is at least one place for them."""
    require_ordered(x, xp, fp)
    if any(end is not None and end.ndim for end in (left, right)):
        raise ValueError("left and right must be single numbers")
    x, xp, fp = (promote(each, "real") for each in (x, xp, fp))
    count = int_arithmetic.total(present, 0)
    has_gap = compare.any_set(int_arithmetic.multiply(xp.gaps, present), 0)
    spoilt = missing.either(_falls(xp, part(present, 1)), has_gap, compare.is_zero(count))
    if xp.is_public and spoilt.constant:
        raise refuse("np.interp needs xp in rising order, and none of it missing")
    # NumPy takes a missing x for the only point, if there is just one.
    is_only = int_arithmetic.multiply(x.gaps, compare.equal(count, constant(1)))
    gaps = int_arithmetic.multiply(x.gaps, compare.flip(is_only))
    reached = places(xp, present, x, "right").ints
    is_before, is_last = compare.is_zero(reached), compare.equal(reached, count)
    start = int_arithmetic.subtract(reached, compare.flip(is_before))
    at = Value(start.narrow(Interval(0, xp.size - 1)), "int")
    xp = xp.beneath

    is_on = logic.equal(x, sorting.take(xp, at)).ints
    result = sorting.take(fp, at)
    if xp.size > 1:
        is_flat = missing.either(is_on, is_before, is_last)
        result = _within(mixing.chosen(is_flat, result, _on_line(x, xp, fp, at)), fp)
    if left is not None:
        result = mixing.chosen(is_before, left, result)
    if right is not None:
        is_after = int_arithmetic.multiply(is_last, compare.flip(missing.either(is_on, x.missing)))
        result = mixing.chosen(is_after, right, result)
    return missing.marked(result, gaps, spoilt)


def _on_line(x: Value, xp: Value, fp: Value, at: Value) -> Value:
    """By NumPy's own steps, so that infinities give the same. Only the slopes take a division."""
    following = np.minimum(np.arange(xp.size) + 1, xp.size - 1)
    xs, fs = (each.moved(lambda ints: gram.at(ints, following)) for each in (xp, fp))
    rise, run = arithmetic.subtract(fs, fp), arithmetic.subtract(xs, xp)
    run = logic.where(logic.greater(run, number(0)), replace(run, missing=None), number(1))
    slopes = arithmetic.divide(rise, run)
    if not (xp.infinities or fp.infinities):  # No run is 0, which its range cannot show.
        slopes = replace(infinite.parts(slopes).finite, missing=rise.missing)
        x = infinite.parts(x).finite
    slope = sorting.take(slopes, at)

    def from_point(across: Value, up: Value) -> Value:
        offset = arithmetic.subtract(x, sorting.take(across, at))
        return arithmetic.add(arithmetic.multiply(slope, offset), sorting.take(up, at))

    result = from_point(xp, fp)
    if not (xp.infinities or fp.infinities):
        return result
    result = logic.where(nans.isnan(result), from_point(xs, fs), result)
    is_level = logic.logical_and(nans.isnan(result), sorting.take(logic.equal(fp, fs), at))
    return logic.where(is_level, sorting.take(fp, at), result)


def _within(x: Value, fp: Value) -> Value:
    """Gives `x` the range of the points, which a line between them never leaves."""
    if floating.needs_floats(fp):
        return x
    ends = infinite.parts(fp).finite
    low, high = number(math.floor(ends.low)), number(math.ceil(ends.high))
    return infinite.mapped(x, lambda finite: logic.clip(finite, low, high))


def _precedes(a: Value, b: Value) -> Ints:
    """As `<`, with missing values last."""
    only_b = int_arithmetic.multiply(compare.flip(a.gaps), b.gaps)
    return missing.either(logic.less(a, b).ints, only_b)


def _falls(x: Value, counted: Ints | None = None) -> Ints:
    """One bit: whether any element that counts comes before the one on its left."""
    earlier, later = x.moved(lambda ints: part(ints, 0, -1)), x.moved(lambda ints: part(ints, 1))
    falls = int_arithmetic.multiply(_precedes(later, earlier), counted or 1)
    return compare.any_set(falls, 0)
