"""pandas' statistics for any grouping. They skip hidden rows and missing cells.

All are worked out from exact integer sums, so large values cancel no digits.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.compiler import constants, logic, masked, ring, scaling
from cotally.compiler.graph import refuse
from cotally.compiler.intervals import Interval
from cotally.compiler.ints import Ints, constant
from cotally.compiler.values import Value
from cotally.tables import clocks, elementwise, texts, times
from cotally.tables.columns import Column, counted, flags, whole
from cotally.tables.grouping import Grouping, Groups
from cotally.tables.ratios import cosine, ratio


def size(groups: Grouping, column: Column) -> Column:
    bits = constant(1, column.shape) if groups.present is None else groups.present
    return whole(groups.total(bits))


def count(groups: Grouping, column: Column) -> Column:
    return whole(groups.total(counted(column, groups.present)))


def total(groups: Grouping, column: Column, min_count: int = 0) -> Column:
    value = column.value if column.kind == "days" else column.numbers("sum")
    sums = groups.total(ring.multiply(value.ints, counted(column, groups.present)))
    too_few = masked.less(count(groups, column).value.ints, constant(min_count))
    kind = "int" if column.is_bool else value.kind
    return column.having(Value(sums, kind, value.denominator, too_few))


def mean(groups: Grouping, column: Column) -> Column:
    value, bits = _measures(column, "mean"), counted(column, groups.present)
    sums, counts = groups.total(ring.multiply(value.ints, bits)), groups.total(bits)
    if column.kind in clocks.KINDS:
        return times.shared_out(column, sums, counts, value.ints.interval)
    return column.having(ratio(sums, counts, value.ints.interval, value.denominator))


def var(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    column.numbers("var")
    return Column(_covariance(groups, column, column, ddof))


def std(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    if column.kind in clocks.KINDS:
        spread = std(groups, clocks.as_number(column), ddof)
        return clocks.from_number(spread, clocks.made("days", column.value, column))
    column.numbers("std")
    # Near zero, a root has half the decimals of its square.
    variance = _covariance(groups, column, column, ddof, scaling.grid_bits())
    return Column(elementwise.call("sqrt", variance))


def sem(groups: Grouping, column: Column, ddof: int = 1) -> Column:
    root = elementwise.compute("sqrt", count(groups, column))
    return elementwise.compute("divide", std(groups, column, ddof), root)


def cov(groups: Grouping, x: Column, y: Column, ddof: int = 1) -> Column:
    x.numbers("cov"), y.numbers("cov")
    return Column(_covariance(groups, x, y, ddof))


def corr(groups: Grouping, x: Column, y: Column) -> Column:
    a, b = x.numbers("corr").ints, y.numbers("corr").ints
    bits = _both_counted(groups, x, y)
    moments = (_comoment(groups, *pair, bits) for pair in ((a, b), (a, a), (b, b)))
    return Column(cosine(*moments))


def least(groups: Grouping, column: Column) -> Column:
    return _extreme(groups, column, largest=False)


def greatest(groups: Grouping, column: Column) -> Column:
    return _extreme(groups, column, largest=True)


def any_true(groups: Grouping, column: Column) -> Column:
    return flags(masked.flip(_none(groups, column, logic.truth)))


def all_true(groups: Grouping, column: Column) -> Column:
    return flags(_none(groups, column, logic.logical_not))


def median(groups: Grouping, column: Column) -> Column:
    return quantile(groups, column)


def quantile(groups: Grouping, column: Column, q: float = 0.5) -> Column:
    return quantiles(groups, column, [q])[0]


def quantiles(groups: Grouping, column: Column, levels: Sequence[float]) -> list[Column]:
    if not all(np.ndim(level) == 0 and 0 <= level <= 1 for level in levels):
        raise ValueError(f"a quantile must be one number from 0 to 1, not {levels}")
    value, bits = _measures(column, "a median or quantile"), counted(column, groups.present)
    found = groups.quantiles(value.beneath, bits, list(map(constants.exact, levels)))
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
    complete = masked.equal(count(groups, column).value.ints, size(groups, column).value.ints)
    return BY_NAME[name](groups, column, **keywords).blanked(masked.flip(complete))


def contestants(column: Column, bits: Ints, largest: bool) -> Ints:
    """Numbers in the cells' order, among which a cell that is not counted loses to all others."""
    x = column.in_order("max" if largest else "min").ints
    return ring.select(bits, x, constant(x.interval.low - 1 if largest else x.interval.high + 1))


def _measures(column: Column, use: str) -> Value:
    return (clocks.as_number(column) if column.kind in clocks.KINDS else column).numbers(use)


def _extreme(groups: Grouping, column: Column, largest: bool) -> Column:
    if isinstance(column, texts.TextColumn):
        return _extreme_text(groups, column, largest)
    value, bits = column.in_order("max" if largest else "min"), counted(column, groups.present)
    bounds = value.ints.interval
    x = ring.select(bits, value.ints, constant(bounds.low if largest else bounds.high))
    empty = masked.is_zero(groups.total(bits))
    return column.having(replace(value, ints=groups.extreme(x, largest), missing=empty))


def _extreme_text(groups: Grouping, column: texts.TextColumn, largest: bool) -> Column:
    """Limb by limb, among the rows that have drawn so far."""
    drawn = counted(column, groups.present)
    empty, limbs = masked.is_zero(groups.total(drawn)), []
    for limb in column.limbs:
        loser = constant(limb.interval.low if largest else limb.interval.high)
        limbs.append(best := groups.extreme(ring.select(drawn, limb, loser), largest))
        by_row = (
            groups.spread(best) if isinstance(groups, Groups) else best.reshape((*best.shape, 1))
        )
        drawn = ring.multiply(drawn, masked.equal(limb, by_row))
    return texts.of_limbs(limbs, column.max_bytes, empty)


def _none(groups: Grouping, column: Column, test: Callable[[Value], Value]) -> Ints:
    holds = test(column.numbers("any or all").beneath).ints
    return masked.is_zero(groups.total(ring.multiply(holds, counted(column, groups.present))))


def _both_counted(groups: Grouping, x: Column, y: Column) -> Ints:
    bits = counted(x, groups.present)
    return bits if x is y else counted(y, bits)


def _comoment(groups: Grouping, x: Ints, y: Ints, bits: Ints) -> Ints:
    """n·Σxy - Σx·Σy, which is n² times the population's covariance."""
    a, b = (ring.subtract(z, z.interval.low + z.interval.width // 2) for z in (x, y))
    kept_a, kept_b = ring.multiply(a, bits), ring.multiply(b, bits)
    products = ring.multiply(groups.total(bits), groups.total(ring.multiply(kept_a, kept_b)))
    moment = ring.subtract(products, ring.multiply(groups.total(kept_a), groups.total(kept_b)))
    limit = groups.most**2 * x.interval.width * y.interval.width // 4
    return moment.narrow(Interval(0 if x is y else -limit, limit))


def _covariance(groups: Grouping, x: Column, y: Column, ddof: int, extra_bits: int = 0) -> Value:
    if not isinstance(ddof, int | np.integer) or ddof < 0:
        raise refuse(f"ddof must be a whole number from 0 up, not {ddof!r}")
    a, b, bits = x.value.ints, y.value.ints, _both_counted(groups, x, y)
    rows, moment = groups.total(bits), _comoment(groups, a, b, bits)
    enough = masked.less(constant(int(ddof)), rows)
    pairs = ring.multiply(ring.multiply(rows, ring.subtract(rows, int(ddof))), enough)
    pairs = pairs.narrow(Interval(0, groups.most**2))
    # A population's covariance is at most a quarter of this, and n / (n - ddof) at most ddof + 1.
    limit = -(-a.interval.width * b.interval.width * (int(ddof) + 1) // 4)
    bounds, unit = (
        Interval(0 if a is b else -limit, limit),
        x.value.denominator * y.value.denominator,
    )
    return ratio(ring.multiply(moment, enough), pairs, bounds, unit, extra_bits)
