"""pandas' statistics for any grouping. They skip hidden rows and missing cells.

All are worked out from exact integer sums, so large values cancel no digits.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from cotally.lower.arrays import arithmetic, functions, logic, sorting
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.floats import forms
from cotally.lower.numbers import (
    constants,
    float_order,
    floating,
    infinite,
    missing,
    ratios,
)
from cotally.lower.numbers.values import Value
from cotally.lower.numeric import quotients
from cotally.lower.relational.algorithms import group_units
from cotally.lower.relational.algorithms.grouping import Grouping, Groups
from cotally.lower.relational.algorithms.sliding import Windows
from cotally.lower.relational.cells import clocks, elementwise, texts, times
from cotally.lower.relational.cells.columns import Column, counted, flags, whole
from cotally.lower.relational.cells.ratios import cosine, on_demand, ratio, voided


def size(groups: Grouping, column: Column) -> Column:
    bits = constant(1, column.shape) if groups.present is None else groups.present
    return whole(groups.total(bits))


def count(groups: Grouping, column: Column) -> Column:
    return whole(groups.total(counted(column, groups.present)))


def total(groups: Grouping, column: Column, min_count: int = 0) -> Column:
    value = column.value if column.kind == "days" else column.numbers("sum")
    too_few = compare.less(count(groups, column).value.ints, constant(min_count))
    sums = group_units.totals(groups, value, counted(column, groups.present))
    return column.having(missing.marked(sums, too_few))


def mean(groups: Grouping, column: Column) -> Column:
    value, bits = _measures(column, "mean"), counted(column, groups.present)
    sums, counts, cells = (
        group_units.totals(groups, value, bits),
        groups.total(bits),
        infinite.parts(value).finite,
    )
    if column.kind in clocks.KINDS:
        return times.shared_out(column, sums.ints, counts, value.ints.interval)

    def divided(x: Value) -> Value:
        if floating.needs_floats(x):
            return infinite.as_missing(arithmetic.divide(x, Value(counts, "int")))
        means = missing.marked(ratio(x.ints, counts, cells.ints.interval, x.denominator), x.missing)
        if means.ratio and x.digits and x.digits.is_absolute:  # More digits would mean nothing.
            means = means.exactly(replace(means.ratio, is_rate=False))
        if not (x.ratio and cells.ratio and counts.interval.high):
            return quotients.with_all_digits(means)
        exact = ratios.divide(x.ratio, ratios.of(Value(counts, "int")))
        low, high = cells.ratio.low, cells.ratio.high
        if value.infinities:  # They count as 0 in that sum.
            low, high = min(low, Fraction(0)), max(high, Fraction(0))
        of_count = exact.of_count or counts.constant is None
        exact = replace(exact, low=low, high=high, error=cells.ratio.error, of_count=of_count)
        return ratios.kept(means, exact)

    return column.having(infinite.mapped(sums, divided))


def var(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    column.numbers("var")
    return Column(_spread(groups, column, ddof, 2))


def std(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    if column.kind in clocks.KINDS:
        spread = std(groups, clocks.as_number(column), ddof)
        return clocks.from_number(spread, clocks.made("days", column.value, column))
    column.numbers("std")
    return Column(_spread(groups, column, ddof, 1))


def _spread(groups: Grouping, column: Column, ddof: int, power: int) -> Value:
    """This power of the standard deviation."""

    def raised(variance: Value) -> Value:
        return variance if power == 2 else functions.sqrt(variance)

    def in_fixed(x: Column) -> Value:
        return raised(_covariance(groups, x, x, ddof))

    if not isinstance(groups, Windows):
        return group_units.in_units(groups, [column], power, in_fixed)
    if found := group_units.in_fixed_point([column], in_fixed):
        return found
    bits = counted(column, groups.present)  # It has no infinities, since windows skip those.
    moments = floating.value_of(group_units.moments(groups, column.value, bits), stays=True)
    pairs = _pairs(groups, bits, ddof)
    variance = arithmetic.divide(moments, Value(forms.at_least(pairs, 1), "int"))
    return missing.marked(raised(variance), compare.is_zero(pairs))


def sem(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    root = elementwise.compute("sqrt", count(groups, column))
    found = elementwise.compute("divide", std(groups, column, ddof), root)
    if found.kind != "number":
        return found
    return Column(infinite.parts(found.value).finite.exactly(None))  # With no rows it is missing.


def cov(groups: Grouping, x: Column, y: Column, ddof: int = 1) -> Column:
    x.numbers("cov"), y.numbers("cov")
    return Column(
        group_units.in_units(groups, [x, y], 1, lambda a, b: _covariance(groups, a, b, ddof))
    )


def corr(groups: Grouping, x: Column, y: Column) -> Column:
    x.numbers("corr"), y.numbers("corr")

    def in_fixed(x: Column, y: Column) -> Value:
        a, b = (infinite.parts(z.value).finite.ints for z in (x, y))
        bits = group_units.both_counted(groups, x, y)
        moments = (_comoment(groups, *pair, bits) for pair in ((a, b), (a, a), (b, b)))
        return missing.marked(cosine(*moments), has_infinity(groups, x, y))

    return Column(group_units.in_units(groups, [x, y], 0, in_fixed))


def least(groups: Grouping, column: Column) -> Column:
    return _extreme(groups, column, largest=False)


def greatest(groups: Grouping, column: Column) -> Column:
    return _extreme(groups, column, largest=True)


def any_true(groups: Grouping, column: Column) -> Column:
    return flags(compare.flip(_none(groups, column, logic.truth)))


def all_true(groups: Grouping, column: Column) -> Column:
    return flags(_none(groups, column, logic.logical_not))


def median(groups: Grouping, column: Column) -> Column:
    return quantiles(groups, column, [0.5], is_median=True)[0]


def quantile(groups: Grouping, column: Column, q: float = 0.5) -> Column:
    return quantiles(groups, column, [q])[0]


def quantiles(
    groups: Grouping, column: Column, levels: Sequence[float], is_median: bool = False
) -> list[Column]:
    if not all(np.ndim(level) == 0 and 0 <= level <= 1 for level in levels):
        raise ValueError(f"a quantile must be one number from 0 to 1, not {levels}")
    value, bits = _measures(column, "a median or quantile"), counted(column, groups.present)
    found = groups.quantiles(
        replace(value, missing=None), bits, list(map(constants.exact, levels)), is_median
    )
    if column.kind in clocks.KINDS:
        return [clocks.from_number(Column(ticks), column) for ticks in found]
    return list(map(column.having, found))


# By pandas' names. Each takes a grouping and a column, and its other parameters are pandas'.
BY_NAME: dict[str, Callable[..., Column]] = {
    **{f.__name__: f for f in (size, count, mean, var, std, sem, median, quantile)},
    **{"sum": total, "min": least, "max": greatest, "any": any_true, "all": all_true},
}


def compute(
    name: str, groups: Grouping, column: Column, skipna: bool = True, **keywords: Any
) -> Column:
    if skipna or column.value.missing is None:
        return BY_NAME[name](groups, column, **keywords)
    if name in ("any", "all"):  # NaN is true.
        return BY_NAME[name](groups, flags(logic.truth(column.numbers(name)).ints))
    complete = compare.equal(count(groups, column).value.ints, size(groups, column).value.ints)
    return BY_NAME[name](groups, column, **keywords).blanked(compare.flip(complete))


def contestants(column: Column, bits: Ints, largest: bool) -> Ints:
    """Numbers in the cells' order, among which a cell that is not counted loses to all others."""
    x = sorting.exact_key(column.in_order("max" if largest else "min"))
    return int_arithmetic.select(
        bits, x, constant(x.interval.low - 1 if largest else x.interval.high + 1)
    )


def has_infinity(groups: Grouping, x: Column, y: Column) -> Ints | None:
    """For each group, whether a row that has both cells has an infinite one."""
    if not (x.value.infinities or y.value.infinities):
        return None
    either = missing.either(*(infinite.parts(z.value).either for z in dict.fromkeys([x, y])))
    counts = groups.total(int_arithmetic.multiply(either, group_units.both_counted(groups, x, y)))
    return compare.flip(compare.is_zero(counts))


def _measures(column: Column, use: str) -> Value:
    return (clocks.as_number(column) if column.kind in clocks.KINDS else column).numbers(use)


def _extreme(groups: Grouping, column: Column, largest: bool) -> Column:
    bits = counted(column, groups.present)
    empty = compare.is_zero(groups.total(bits))
    if isinstance(column, texts.TextColumn):
        return texts.of_limbs(_best(groups, bits, column.limbs, largest), column.max_bytes, empty)
    value = column.in_order("max" if largest else "min")
    return column.having(float_order.picked(value, lambda x: _picked(groups, x, bits, largest)))


def _picked(groups: Grouping, value: Value, bits: Ints, largest: bool) -> Value:
    empty = compare.is_zero(groups.total(bits))
    best = replace(value, ints=_best(groups, bits, [value.ints], largest)[0], missing=empty)
    if exact := value.ratio:
        keys = [sorting.exact_key(value), exact.bottom, exact.top]
        _, bottom, top = _best(groups, bits, keys, largest)
        unused = missing.either(empty, groups.rows.hidden if isinstance(groups, Groups) else None)
        best = on_demand(best, voided(best.exactly(replace(exact, top=top, bottom=bottom)), unused))
    return best


def _best(groups: Grouping, drawn: Ints, keys: Sequence[Ints], largest: bool) -> list[Ints]:
    """Key by key, among the rows that have drawn so far."""
    found: list[Ints] = []
    for at, key in enumerate(keys):
        if found:
            drawn = int_arithmetic.multiply(
                drawn, compare.equal(keys[at - 1], groups.spread(found[-1]))
            )
        loser = constant(key.interval.low if largest else key.interval.high)
        found.append(groups.extreme(int_arithmetic.select(drawn, key, loser), largest))
    return found


def _none(groups: Grouping, column: Column, test: Callable[[Value], Value]) -> Ints:
    holds = test(column.unmasked().numbers("any or all")).ints
    return compare.is_zero(
        groups.total(int_arithmetic.multiply(holds, counted(column, groups.present)))
    )


def _comoment(groups: Grouping, x: Ints, y: Ints, bits: Ints) -> Ints:
    """n·Σxy - Σx·Σy, which is n² times the population's covariance."""
    a, b = (int_arithmetic.subtract(z, z.interval.low + z.interval.width // 2) for z in (x, y))
    kept_a, kept_b = int_arithmetic.multiply(a, bits), int_arithmetic.multiply(b, bits)
    products = int_arithmetic.multiply(
        groups.total(bits), groups.total(int_arithmetic.multiply(kept_a, kept_b))
    )
    moment = int_arithmetic.subtract(
        products, int_arithmetic.multiply(groups.total(kept_a), groups.total(kept_b))
    )
    limit = groups.most**2 * x.interval.width * y.interval.width // 4
    return moment.narrow(Interval(0 if x is y else -limit, limit))


def _pairs(groups: Grouping, bits: Ints, ddof: int) -> Ints:
    """n·(n - ddof), or 0 if the rows are too few."""
    if not isinstance(ddof, int | np.integer) or ddof < 0:
        raise refuse(f"ddof must be a whole number from 0 up, not {ddof!r}")
    rows = groups.total(bits)
    pairs = int_arithmetic.multiply(rows, int_arithmetic.subtract(rows, int(ddof)))
    enough = compare.less(constant(int(ddof)), rows)
    return int_arithmetic.multiply(pairs, enough).narrow(Interval(0, groups.most**2))


def _covariance(groups: Grouping, x: Column, y: Column, ddof: int) -> Value:
    a = infinite.parts(x.value).finite.ints
    b, bits = (
        a if x is y else infinite.parts(y.value).finite.ints,
        group_units.both_counted(groups, x, y),
    )
    pairs, moment = _pairs(groups, bits, ddof), _comoment(groups, a, b, bits)
    enough = compare.less(constant(int(ddof)), groups.total(bits))
    # A population's covariance is at most a quarter of this, and n / (n - ddof) at most ddof + 1.
    limit = -(-a.interval.width * b.interval.width * (int(ddof) + 1) // 4)
    bounds, unit = (
        Interval(0 if a is b else -limit, limit),
        x.value.denominator * y.value.denominator,
    )
    found = ratio(int_arithmetic.multiply(moment, enough), pairs, bounds, unit)
    return missing.marked(found, has_infinity(groups, x, y))
