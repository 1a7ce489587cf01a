"""Quantiles of all groups at once, interpolated linearly, from one sort or selection."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.lower.arrays import arithmetic, quantiles
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.numbers import floating, infinite, missing, mixing, ratios
from cotally.lower.numbers.values import Value, number
from cotally.lower.permutation import gathering, ranks
from cotally.lower.permutation.segments import Segments, following
from cotally.lower.relational.algorithms import totals
from cotally.lower.relational.cells import categories
from cotally.lower.relational.cells.columns import pick
from cotally.lower.relational.cells.ratios import voided


class Neighbours(NamedTuple):
    """For each group, the two rows between which its quantile lies."""

    lower: Callable[[Ints], Ints]  # From an array by rows, to one by groups.
    upper: Callable[[Ints], Ints]
    share: Value  # How far it is from the lower to the upper.
    lacking: Ints  # 1 where there are no such rows.

    def moved(self, move: Callable[[Ints], Ints]) -> "Neighbours":
        return Neighbours(
            lambda x: move(self.lower(x)),
            lambda x: move(self.upper(x)),
            self.share.moved(move),
            move(self.lacking),
        )


def by_digits(
    key: Ints, counted: Ints, digits: Sequence[Ints], levels: Sequence[Fraction], slots: np.ndarray
) -> list[Neighbours]:
    """For these of the numbers that the one-hot digits can spell. There must be a row."""
    rows, groups = key.size, math.prod(digit.shape[1] for digit in digits)
    group = int_arithmetic.select(counted, categories.spelt_by(digits), constant(groups))
    segments = Segments([group, key])
    counts = totals.by_group(counted, digits).reshape((groups,))
    starts = int_arithmetic.subtract(int_arithmetic.running_total(counts, 0), counts).narrow(
        Interval(0, rows)
    )
    counts, starts = pick(counts, slots), pick(starts, slots)
    places, shares, unit = quantiles.places_for(counts, list(levels), "linear")
    places = int_arithmetic.add(places, starts.reshape((starts.size, 1))).narrow(Interval(0, rows))
    empty = compare.is_zero(counts)

    @functools.cache
    def both(x: Ints) -> Ints:
        if x.is_same(key) and (selected := _selected(group, key, places, empty)):
            return selected
        # An empty group may start just beyond the last row.
        pairs = pick(
            segments.sorted(x), np.minimum(np.arange(rows + 1)[:, None] + [0, 1], rows - 1)
        )
        found = gathering.gather(pairs.reshape((1, rows + 1, 2)), places.reshape((1, places.size)))
        return found.reshape((*places.shape, 2))

    def side(level: int, end: int) -> Callable[[Ints], Ints]:
        return lambda x: both(x).along(2, end).along(1, level)

    return [
        Neighbours(side(at, 0), side(at, 1), Value(shares.along(1, at), "real", unit), empty)
        for at in range(len(levels))
    ]


def _selected(group: Ints, key: Ints, places: Ints, empty: Ints) -> Ints | None:
    """The keys at and after each group's places, in the order of group and key, if they are few."""
    bits, low = key.interval.width.bit_length(), key.interval.low
    both = int_arithmetic.add(
        int_arithmetic.multiply(group, 1 << bits), int_arithmetic.subtract(key, low)
    )
    if not ranks.selection_pays(both, places.size):
        return None
    inside = int_arithmetic.multiply(places, compare.flip(empty).reshape((empty.size, 1)))
    inside = inside.narrow(Interval(0, key.size - 1)).reshape((1, places.size))
    found = ranks.neighbours(both.reshape((1, both.size)), inside)
    _, above = compare.cut(concatenate([x.reshape((*places.shape, 1)) for x in found], 2), bits)
    return int_arithmetic.add(above, low).narrow(key.interval)


def by_segments(key: Ints, counted: Ints, segments: Segments, level: Fraction) -> Neighbours:
    """Takes the rows as they were before the sort, and answers in each segment's first row."""
    level, counted = quantiles.simplest(level), segments.sorted(counted)
    within = Segments(
        [
            int_arithmetic.running_total(segments.starts, 0),
            compare.flip(counted),
            segments.sorted(key),
        ]
    )
    counts, unit = segments.total_to_come(counted), level.denominator
    place = int_arithmetic.subtract(segments.total_so_far(constant(1, key.shape)), 1)
    # How far the quantile lies beyond each row, in units of 1/unit. The last row before it is used.
    target = int_arithmetic.multiply(
        int_arithmetic.subtract(segments.first(counts), 1), level.numerator
    )
    beyond = int_arithmetic.subtract(target, int_arithmetic.multiply(place, unit))
    reached = compare.flip(compare.is_negative(beyond))
    passed = int_arithmetic.multiply(segments.is_followed, following(reached, 0))
    is_used = int_arithmetic.subtract(reached, passed).narrow(BIT)

    def used(x: Ints, bounds: Interval) -> Ints:
        spread = Interval(0, bounds.width)
        above = int_arithmetic.multiply(is_used, int_arithmetic.subtract(x, bounds.low)).narrow(
            spread
        )
        return int_arithmetic.add(segments.total_to_come(above).narrow(spread), bounds.low)

    return Neighbours(
        lambda x: used(within.sorted(segments.sorted(x)), x.interval),
        lambda x: used(following(within.sorted(segments.sorted(x)), x.interval.low), x.interval),
        Value(used(beyond, Interval(0, unit - 1)), "real", unit),
        missing.either(compare.is_zero(counts), segments.continues),
    )


def between(x: Value, found: Neighbours, is_median: bool) -> Value:
    """With pandas' own steps, so that an infinite neighbour gives the same, which is often NaN."""
    lower, upper = (voided(x.moved(side), found.lacking) for side in (found.lower, found.upper))
    share, unit = found.share.ints, found.share.denominator
    ends = [infinite.parts(each) for each in (lower, upper)]
    a, b = (end.finite for end in ends)
    ints = int_arithmetic.add(
        int_arithmetic.multiply(a.ints, unit),
        int_arithmetic.multiply(int_arithmetic.subtract(b.ints, a.ints), share),
    )
    ints = ints.narrow((a.ints.interval | b.ints.interval) * Interval(unit, unit))
    result = Value(ints, "real", a.denominator * unit)
    if x.infinities or x.ratio or floating.needs_floats(x):
        if is_median:
            inner = arithmetic.divide(arithmetic.add(lower, upper), number(2))
        else:
            step = arithmetic.subtract(upper, lower)
            inner = arithmetic.add(lower, arithmetic.multiply(step, found.share))
        inner = mixing.chosen(compare.is_zero(share), lower, inner)
        if floating.needs_floats(x):
            return missing.marked(inner, found.lacking)
        exact, below, above = infinite.parts(inner)
        result = ratios.kept(replace(result, missing=exact.missing), exact.ratio)
        result = infinite.joined(result, below, above)
    return missing.marked(result, found.lacking)
