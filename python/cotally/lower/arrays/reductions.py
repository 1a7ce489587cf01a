"""NumPy's reductions. Those that are not sums are trees of whole-array instructions."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TypeAlias

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from cotally.lower.arrays import arithmetic, logic
from cotally.lower.core import compare, int_arithmetic, relations
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.core.layout import Shape
from cotally.lower.floats import forms
from cotally.lower.floats import sums as float_sums
from cotally.lower.floats.forms import Floats
from cotally.lower.numbers import digits, float_order, floating, infinite, missing, mixing, ratios
from cotally.lower.numbers.values import Value, common_kind, number, promote, require_ordered
from cotally.lower.owners import owners_ranges

Axes: TypeAlias = int | Sequence[int] | None


def total(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    finite, axes = infinite.parts(counting(a)).finite, axes_of(a, axis)
    count = math.prod(a.shape[at] for at in axes)
    shape = tuple(
        1 if at in axes else n for at, n in enumerate(a.shape) if keepdims or at not in axes
    )

    def in_fixed(x: Value) -> Value:
        sums = _reduce(x.exactly(None), axis, keepdims, _total)
        if x.ratio and (exact := ratios.total(x.ratio, axes)):
            return sums.exactly(exact.moved(lambda ints: ints.reshape(shape)))
        return sums

    def in_floats(x: Floats) -> Floats:
        return float_sums.total(x, tuple(axes)).viewed(lambda ints: ints.reshape(shape))

    sums = floating.computed(in_fixed, in_floats, partial(digits.total, count), [finite])
    if finite.missing is not None and sums.missing is None:
        sums = missing.marked(sums, _reduce(finite, axis, keepdims, _nothing).missing)
    return infinite.summed(a, sums, lambda x: total(Value(x, "int"), axis, keepdims=keepdims).ints)


def mean(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    require_ordered(a)
    count = math.prod(a.shape[at] for at in axes_of(a, axis))
    share = number(Fraction(1, max(count, 1)), "real")

    def in_fixed(sums: Value, share: Value) -> Value:
        means = Value(sums.ints, "real", sums.denominator * share.denominator)
        return ratios.followed(means, ratios.multiply, sums, share)

    def divided(sums: Value) -> Value:
        means = floating.computed(in_fixed, forms.multiply, digits.product, [sums, share])
        return replace(means, missing=sums.missing if count else constant(1))

    return infinite.mapped(total(a, axis, keepdims=keepdims), divided)


def prod(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return _reduce(counting(a), axis, keepdims, _product)


def least(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return _reduce(a, axis, keepdims, lambda x: _extreme(x, largest=False))


def greatest(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return _reduce(a, axis, keepdims, lambda x: _extreme(x, largest=True))


def ptp(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    spread = arithmetic.subtract(
        greatest(a, axis, keepdims=keepdims), least(a, axis, keepdims=keepdims)
    )

    def narrowed(x: Value) -> Value:
        if floating.is_float(x):
            return arithmetic.absolute(x)
        ints = x.ints.narrow(x.ints.interval.absolute())
        return replace(x, ints=ints).exactly(x.ratio).known(x.digits)

    return infinite.mapped(spread, narrowed)


def argmin(a: Value, axis: int | None = None, *, keepdims: bool = False) -> Value:
    return _position(a, axis, keepdims, largest=False)


def argmax(a: Value, axis: int | None = None, *, keepdims: bool = False) -> Value:
    return _position(a, axis, keepdims, largest=True)


def any_true(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    is_plain = a.missing is None and not (a.infinities or a.ratio or a.digits)
    if a.kind != "element" and is_plain and a.low >= 0 and a.ints.interval.high > 1:
        # Without negative terms the sum is zero only if every term is: one test, not one each.
        return logic.truth(total(a, axis, keepdims=keepdims))
    return _reduce(logic.truth(a), axis, keepdims, lambda x: x.having(compare.any_set(x.ints, 1)))


def all_true(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return logic.logical_not(any_true(logic.logical_not(a), axis, keepdims=keepdims))


def count_nonzero(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return total(logic.truth(a), axis, keepdims=keepdims)


def array_equal(a1: Value, a2: Value) -> Value:
    return all_true(logic.equal(a1, a2)) if a1.shape == a2.shape else number(0, "bool")


def cumsum(a: Value, axis: int | None = None) -> Value:
    a = counting(a)
    if axis is None or a.ndim == 0:
        a = a.moved(lambda ints: ints.reshape((ints.size,)))
    axis = normalize_axis_index(axis or 0, a.ndim)
    finite = infinite.parts(a).finite

    def in_fixed(x: Value) -> Value:
        totals = x.beneath.having(int_arithmetic.running_total(x.ints, axis))
        return ratios.kept(totals, ratios.running_total(x.ratio, axis)) if x.ratio else totals

    rule = partial(digits.total, a.shape[axis])
    totals = floating.computed(
        in_fixed, lambda x: float_sums.running_total(x, axis), rule, [finite]
    )
    totals = infinite.summed(a, totals, lambda bits: int_arithmetic.running_total(bits, axis))
    if a.missing is None:
        return totals
    return missing.marked(
        totals, compare.flip(compare.is_zero(int_arithmetic.running_total(a.missing, axis)))
    )


def counting(x: Value) -> Value:
    return promote(x, common_kind(x, at_least="int"))


def growth_bits(x: Value, factors: int, errors: int) -> int:
    """The accuracy to add when each of these errors is yet to be multiplied by factors like `x`."""
    growth = math.log2(max(x.ints.interval.magnitude, x.denominator)) - math.log2(x.denominator)
    return min(math.ceil(growth * factors) + errors.bit_length(), 256)


def axes_of(x: Value, axis: Axes) -> list[int]:
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        axis = tuple(range(x.ndim))
    return sorted(normalize_axis_tuple(axis, x.ndim))


def _reduce(
    x: Value, axis: Axes, keepdims: bool, reduce: Callable[[Value], Value], spreads: bool = True
) -> Value:
    """Hands `reduce` three axes, of which it removes the middle one. It meets no missing values if
    those are to spread."""
    axes = axes_of(x, axis)
    before = list(range(axes[0] if axes else 0))
    after = [at for at in range(len(before), x.ndim) if at not in axes]
    grouped = tuple(math.prod(x.shape[at] for at in group) for group in (before, axes, after))
    rows = x.moved(lambda ints: ints.transpose([*before, *axes, *after]).reshape(grouped))
    result = reduce(replace(rows, missing=None) if spreads else rows)
    if spreads and rows.missing is not None:
        result = missing.marked(result, compare.any_set(rows.missing, 1))
    shape = [1 if at in axes else n for at, n in enumerate(x.shape) if keepdims or at not in axes]
    return result.moved(lambda ints: ints.reshape(tuple(shape)))


def _total(x: Value) -> Value:
    summed = int_arithmetic.total(x.ints, 1)
    if x.low >= 0:
        relations.record_bound(x.ints, summed, upper=True)
    return x.having(summed)


def _nothing(x: Value) -> Value:
    return number(0, "real", (x.shape[0], x.shape[2]))


def _pairs(x: Ints) -> tuple[Ints, Ints, Ints]:
    """Neighbours along the middle axis, and the odd one out, if any, at the end."""
    count = x.shape[1]
    paired = count - count % 2
    spans = range(0, paired, 2), range(1, paired, 2), range(paired, count)
    return x.along(1, spans[0]), x.along(1, spans[1]), x.along(1, spans[2])


def _pairs_of_values(x: Value) -> list[Value]:
    return [x.moved(partial(_of_pairs, at)) for at in range(3)]


def _of_pairs(at: int, x: Ints) -> Ints:
    return _pairs(x)[at]


def _rejoined(x: Value, odd: Value) -> Value:
    return mixing.mixed([x, odd], lambda both: concatenate(both, 1), exact=True) if odd.size else x


def _product(x: Value) -> Value:
    outer, count, inner = x.shape
    if count == 0:
        return number(1, x.kind, (outer, inner))
    if (
        x.denominator == 1
        and x.low >= 0
        and x.high <= 1
        and not (x.infinities or x.ratio or x.digits)
    ):
        return x.having(compare.none_set(compare.flip(x.ints), 1))
    if x.kind == "real" and floating.would_overflow(x, count):
        x = floating.as_float(x)
    while x.shape[1] > 1:
        left, right, odd = _pairs_of_values(x)
        extra_bits = growth_bits(x, x.shape[1] - 2, count)
        x = _rejoined(arithmetic.product(left, right, extra_bits, count), odd)
    return x.moved(lambda ints: ints.along(1, 0))


def _extreme(x: Value, largest: bool) -> Value:
    _check_contestants(x)
    return float_order.picked(x, lambda keys: _fixed_extreme(keys, largest))


def _fixed_extreme(x: Value, largest: bool) -> Value:
    low, high = x.ints.interval.low, x.ints.interval.high
    if high - low != 1:
        winner = _tournament(x.ints, largest)[0]
        relations.record_bound(x.ints, winner, upper=largest)
    elif largest:
        winner = int_arithmetic.add(low, compare.any_set(int_arithmetic.subtract(x.ints, low), 1))
    else:
        winner = int_arithmetic.subtract(
            high, compare.any_set(int_arithmetic.subtract(high, x.ints), 1)
        )
    result = replace(x, ints=winner)
    return result.exactly(_exact_tournament(x, largest)[0].ratio) if x.ratio else result


def _position(a: Value, axis: int | None, keepdims: bool, largest: bool) -> Value:
    def position(x: Value) -> Value:
        _check_contestants(x)
        if x.ratio:
            return Value(_exact_tournament(x, largest)[1], "int")
        if floating.needs_floats(x):
            x = float_order.ranked(x)
        # The first missing element wins, as in NumPy.
        beyond = x.ints.interval.high + 1 if largest else x.ints.interval.low - 1
        return Value(_tournament(missing.filled(x, beyond).ints, largest)[1], "int")

    return _reduce(a, None if axis is None else operator.index(axis), keepdims, position, False)


def _check_contestants(x: Value) -> None:
    require_ordered(x)
    if x.shape[1] == 0:
        raise refuse("an empty array has no smallest or largest element")


def _tournament(x: Ints, largest: bool) -> tuple[Ints, Ints]:
    """The winner along the middle axis, and its position. Whichever is unused is dropped later."""
    if not (ranges := owners_ranges(x, 1)):
        return _knockout(x, largest)
    # Each owner finds the best of its own rows.
    best, place = _knockout(x.along(1, ranges[0]), largest)
    for rows in ranges[1:]:
        other, its_place = _knockout(x.along(1, rows), largest)
        wins = compare.less(best, other) if largest else compare.less(other, best)
        best = int_arithmetic.select(wins, other, best)
        place = int_arithmetic.select(wins, int_arithmetic.add(its_place, rows.start), place)
    return best, place


def _knockout(x: Ints, largest: bool) -> tuple[Ints, Ints]:
    shape, rounds = x.shape, []
    while x.shape[1] > 1:
        left, right, odd = _pairs(x)
        rounds.append(compare.less(left, right) if largest else compare.less(right, left))
        x = concatenate([int_arithmetic.select(rounds[-1], right, left), odd], 1)
    return x.along(1, 0), _winning_place(shape, rounds)


def _exact_tournament(x: Value, largest: bool) -> tuple[Value, Ints]:
    """The same for quotients, which are compared with no division. A missing one wins."""
    shape, rounds = x.shape, []
    while x.shape[1] > 1:
        left, right, odd = _pairs_of_values(x)
        is_better = logic.less(left, right) if largest else logic.less(right, left)
        only_gap = int_arithmetic.multiply(right.gaps, compare.flip(left.gaps))
        rounds.append(int_arithmetic.add(is_better.ints, only_gap).narrow(BIT))
        x = _rejoined(mixing.chosen(rounds[-1], right, left), odd)
    return x.moved(lambda ints: ints.along(1, 0)), _winning_place(shape, rounds)


def _winning_place(shape: Shape, rounds: list[Ints]) -> Ints:
    """From where the right one of two neighbours won. The left wins a tie, so the first of equals
    does. After k rounds each survivor stands for a block of 2**k, and has its place in that."""
    places = constant(0, shape)
    for at, right_wins in enumerate(rounds):
        left, right, odd = _pairs(places)
        places = concatenate(
            [int_arithmetic.select(right_wins, int_arithmetic.add(right, 1 << at), left), odd], 1
        )
    return places.narrow(Interval(0, shape[1] - 1)).along(1, 0)
