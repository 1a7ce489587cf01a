"""Quantiles of all groups at once, interpolated linearly, from one sort."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cotally.compiler import (
    arithmetic,
    gathering,
    infinite,
    masked,
    missing,
    mixing,
    quantiles,
    ratios,
    ring,
)
from cotally.compiler.intervals import BIT, Interval
from cotally.compiler.ints import Ints, constant
from cotally.compiler.runs import Runs, following
from cotally.compiler.values import Value, number
from cotally.tables import categories, totals
from cotally.tables.columns import pick
from cotally.tables.ratios import voided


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
    runs = Runs([ring.select(counted, categories.spelt_by(digits), constant(groups)), key])
    counts = totals.by_group(counted, digits).reshape((groups,))
    starts = ring.subtract(ring.running_total(counts, 0), counts).narrow(Interval(0, rows))
    counts, starts = pick(counts, slots), pick(starts, slots)
    places, shares, unit = quantiles.places_for(counts, list(levels), "linear")
    places = ring.add(places, starts.reshape((starts.size, 1))).narrow(Interval(0, rows))

    @functools.cache
    def both(x: Ints) -> Ints:
        # An empty group may start just beyond the last row.
        pairs = pick(runs.sorted(x), np.minimum(np.arange(rows + 1)[:, None] + [0, 1], rows - 1))
        found = gathering.gather(pairs.reshape((1, rows + 1, 2)), places.reshape((1, places.size)))
        return found.reshape((*places.shape, 2))

    def side(level: int, end: int) -> Callable[[Ints], Ints]:
        return lambda x: both(x).along(2, end).along(1, level)

    empty = masked.is_zero(counts)
    return [
        Neighbours(side(at, 0), side(at, 1), Value(shares.along(1, at), "real", unit), empty)
        for at in range(len(levels))
    ]


def by_runs(key: Ints, counted: Ints, runs: Runs, level: Fraction) -> Neighbours:
    """Takes rows as they were before `runs` sorted them, and answers in each run's first row."""
    level, counted = quantiles.simplest(level), runs.sorted(counted)
    within = Runs([ring.running_total(runs.starts, 0), masked.flip(counted), runs.sorted(key)])
    counts, unit = runs.total_to_come(counted), level.denominator
    place = ring.subtract(runs.total_so_far(constant(1, key.shape)), 1)
    # How far the quantile lies beyond each row, in units of 1/unit. The last row before it is used.
    target = ring.multiply(ring.subtract(runs.first(counts), 1), level.numerator)
    beyond = ring.subtract(target, ring.multiply(place, unit))
    reached = masked.flip(masked.is_negative(beyond))
    passed = ring.multiply(runs.is_followed, following(reached, 0))
    is_used = ring.subtract(reached, passed).narrow(BIT)

    def used(x: Ints, bounds: Interval) -> Ints:
        spread = Interval(0, bounds.width)
        above = ring.multiply(is_used, ring.subtract(x, bounds.low)).narrow(spread)
        return ring.add(runs.total_to_come(above).narrow(spread), bounds.low)

    return Neighbours(
        lambda x: used(within.sorted(runs.sorted(x)), x.interval),
        lambda x: used(following(within.sorted(runs.sorted(x)), x.interval.low), x.interval),
        Value(used(beyond, Interval(0, unit - 1)), "real", unit),
        missing.either(masked.is_zero(counts), runs.continues),
    )


def between(x: Value, found: Neighbours, is_median: bool) -> Value:
    """With pandas' own steps, so that an infinite neighbour gives the same, which is often NaN."""
    lower, upper = (voided(x.moved(side), found.lacking) for side in (found.lower, found.upper))
    share, unit = found.share.ints, found.share.denominator
    ends = [infinite.parts(each) for each in (lower, upper)]
    a, b = (end.finite for end in ends)
    ints = ring.add(
        ring.multiply(a.ints, unit), ring.multiply(ring.subtract(b.ints, a.ints), share)
    )
    ints = ints.narrow((a.ints.interval | b.ints.interval) * Interval(unit, unit))
    result = Value(ints, "real", a.denominator * unit)
    if x.infinities or x.ratio:
        if is_median:
            inner = arithmetic.divide(arithmetic.add(lower, upper), number(2))
        else:
            step = arithmetic.subtract(upper, lower)
            inner = arithmetic.add(lower, arithmetic.multiply(step, found.share))
        exact, below, above = infinite.parts(mixing.chosen(masked.is_zero(share), lower, inner))
        result = ratios.kept(replace(result, missing=exact.missing), exact.ratio)
        result = infinite.joined(result, below, above)
    return missing.marked(result, found.lacking)
