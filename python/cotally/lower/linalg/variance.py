"""Variances and correlations, from exact sums, so large values cancel no digits.

Parameters have NumPy's names.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import DTypeLike

from cotally.lower.arrays import creation, functions, joining, logic, nans, reductions, shapes
from cotally.lower.arrays.reductions import Axes
from cotally.lower.core import compare, gram, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.linalg import balancing, units
from cotally.lower.numbers import constants, infinite, missing, scaling
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import fixed, mantissas, quotients


def _spread(*, root: bool, skips: bool) -> Callable[..., Value]:
    @missing.aware
    def handler(
        a: Value,
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        *,
        ddof: float = 0,
        keepdims: bool = False,
        where: Value | None = None,
    ) -> Value:
        require_ordered(a)
        kept = number(1, "bool") if where is None else logic.truth(where)
        if skips:
            a, kept = (
                replace(a, missing=None),
                logic.logical_and(kept, logic.logical_not(nans.isnan(a))),
            )
        a, bits = infinite.as_missing(a), kept.ints.broadcast(a.shape)
        if not skips:
            _check_freedom(reductions.total(Value(bits, "int"), axis).ints.interval, ddof)

        def in_fixed(x: Value) -> Value:
            result = _variance(x, bits, axis, keepdims, constants.exact(ddof), root)
            return functions.sqrt(result) if root else result

        if (found := units.attempt(in_fixed, a)) is None:
            numbers, unit = units.along(a, reductions.axes_of(a, axis), bits)
            whole = in_fixed(numbers)
            unit = unit.viewed(lambda ints: ints.reshape(whole.shape))
            found = units.times(whole, *[unit] * (1 if root else 2))
        return creation.array(found, dtype)

    return handler


var, std = _spread(root=False, skips=False), _spread(root=True, skips=False)
nanvar, nanstd = _spread(root=False, skips=True), _spread(root=True, skips=True)


@missing.aware
def cov(
    m: Value,
    y: Value | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
) -> Value:
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be an integer")
    x = _variables(m, y, rowvar)
    count = x.shape[1]
    freedom = count - (int(not bias) if ddof is None else int(ddof))
    _check_freedom(Interval(count, count), count - freedom)
    if freedom <= 0 or count == 0:
        return shapes.squeeze(Value(constant(0, x.shape[:1] * 2), "real", 1, constant(1)))
    return _of_pairs(lambda each: _cov(each, freedom), x)


def _of_pairs(in_fixed: Callable[[Value], Value], x: Value, present: Ints | None = None) -> Value:
    if (found := units.attempt(in_fixed, x)) is not None:
        return found
    numbers, unit = units.along(x, [1], present)
    found = in_fixed(numbers)
    if found.ndim == 0:
        return units.times(found, *[unit.viewed(lambda ints: ints.reshape(()))] * 2)
    return units.times(found, unit, unit.viewed(lambda ints: ints.transpose((1, 0))))


def _cov(x: Value, freedom: int) -> Value:
    count = x.shape[1]
    numbers = _rounded(x, Fraction(count, freedom), root=False)
    moments, factors = _comoments(numbers.ints)
    moments = int_arithmetic.multiply(moments, public(np.outer(factors, factors)))
    moments = fixed.within(moments, _largest_moment(numbers.ints, count))
    if moments.size == 1:
        moments = moments.narrow(moments.interval.positive_part())
    result = Value(moments, "real", count * freedom * numbers.denominator**2)
    return _unless_either(result, compare.any_set(x.gaps, 1))


def cov_of_present(x: Value, present: Ints, ddof: int) -> Value:
    """Of the variables in the rows of `x`, over the observations that are present."""
    if ddof != int(ddof):
        raise ValueError("ddof must be an integer")
    x = _variables(x, None, True)
    return _of_pairs(lambda each: _cov_of_present(each, present, int(ddof)), x, present)


def _cov_of_present(x: Value, present: Ints, ddof: int) -> Value:
    count = int_arithmetic.total(present, 0)
    _check_freedom(count.interval, ddof)
    gain = Fraction(max(ddof, 0) + 1)  # No count makes n / (n - ddof) larger.
    numbers = _rounded(x, gain, root=False)
    moments, factors = _comoments(numbers.ints, present)
    moments = int_arithmetic.multiply(moments, public(np.outer(factors, factors)))
    moments = fixed.within(moments, _largest_moment(numbers.ints, x.shape[1]))
    if moments.size == 1:
        moments = moments.narrow(moments.interval.positive_part())
    pairs = int_arithmetic.multiply(count, int_arithmetic.subtract(count, ddof))
    pairs = pairs.narrow(pairs.interval.positive_part())  # As ddof is at most 1.
    largest = (numbers.high - numbers.low) ** 2 / 4 * gain
    result = quotients.divide(
        Value(moments, "real", numbers.denominator**2),
        Value(pairs, "int"),
        within=(0 if moments.size == 1 else -largest, largest),
    )
    return _unless_either(result, _has_gap(x, present))


@missing.aware
def corrcoef(x: Value, y: Value | None = None, rowvar: bool = True) -> Value:
    return correlations(_variables(x, y, rowvar))


def correlations(x: Value, present: Ints | None = None) -> Value:
    """Of the rows of `x`, over all observations or those that are present.

    Each is rounded from less than half a unit out, so it is from -1 to 1, and 1 is exact.
    """
    x = _variables(x, None, True)
    found = units.attempt(lambda each: _correlations(each, present), x)
    return found or _correlations(units.along(x, [1], present)[0], present)


def _correlations(x: Value, present: Ints | None) -> Value:
    moments = _comoments(x.ints, present)[0]
    unit = 10 ** (current().settings.precision + 1)
    places = unit.bit_length() + 5

    scaled, bits, _, _ = balancing.symmetric(moments)
    normal = mantissas.normalise(gram.diagonal(moments), 2)
    inverse = mantissas.inverse_root(normal.mantissa, bits, 2, places - 1)
    scaled = fixed.nearest_shift(scaled, bits - places)
    half = fixed.nearest_shift(
        int_arithmetic.multiply(scaled, balancing.as_column(inverse)), places
    )
    half = fixed.within(half, (1 << places) + 16)
    inverse = fixed.nearest_shift(int_arithmetic.multiply(inverse, unit), places - 5)
    result = fixed.nearest_shift(
        int_arithmetic.multiply(half, balancing.as_row(inverse)), places + 5
    )
    undefined = missing.either(normal.zero, _has_gap(x, present))
    return _unless_either(Value(fixed.within(result, unit), "real", unit), undefined)


def _has_gap(x: Value, present: Ints | None) -> Ints:
    return compare.any_set(int_arithmetic.multiply(x.gaps, present or 1), 1)


def _check_freedom(counts: Interval, ddof: float) -> None:
    if max(counts.low, 2) <= min(counts.high, ddof):
        raise refuse(f"with ddof={ddof} these may be too few elements, and NumPy would divide by 0")


def _variance(
    a: Value, kept: Ints, axis: Axes, keepdims: bool, ddof: Fraction, root: bool
) -> Value:
    def total(x: Ints, gaps: Ints | None = None) -> Value:
        return reductions.total(Value(x, "int", 1, gaps), axis, keepdims=keepdims)

    count = total(kept).ints
    fewest = max(count.interval.low, math.floor(ddof) + 1, 1)
    if fewest > count.interval.high:
        return Value(constant(0, count.shape), "real", 1, constant(1))
    gain = max(fewest / (fewest - ddof), Fraction(1))  # No count makes n / (n - ddof) larger.
    numbers = _rounded(a, gain, root)
    x = int_arithmetic.multiply(_centred(numbers.ints), kept)
    sums = total(x, int_arithmetic.multiply(a.gaps, kept))
    squares = int_arithmetic.multiply(count, total(int_arithmetic.multiply(x, x)).ints)
    moment = int_arithmetic.subtract(squares, int_arithmetic.multiply(sums.ints, sums.ints))
    moment = moment.narrow(Interval(0, _largest_moment(numbers.ints, count.interval.high)))

    freedom = int_arithmetic.subtract(
        int_arithmetic.multiply(count, ddof.denominator), ddof.numerator
    )
    pairs = int_arithmetic.multiply(count, freedom)
    pairs = int_arithmetic.multiply(pairs, compare.flip(compare.less(count, constant(fewest))))
    pairs = pairs.narrow(pairs.interval.positive_part())
    top = Value(int_arithmetic.multiply(moment, ddof.denominator), "real", numbers.denominator**2)
    if pairs.constant:
        return Value(top.ints, "real", top.denominator * pairs.constant, sums.missing)
    largest = (numbers.high - numbers.low) ** 2 / 4 * gain
    result = quotients.divide(top, Value(pairs, "int"), within=(0, largest))
    return missing.marked(result, sums.missing)


def _rounded(x: Value, gain: Fraction, root: bool) -> Value:
    """The numbers beneath `x`, with no more digits than their spread needs."""
    if x.denominator**2 <= scaling.exact_denominator():
        return x.beneath
    growth = gain * (1 if root else max(x.high - x.low, Fraction(1)))
    return scaling.coarsen(x.beneath, scaling.grid_bits() + max(fixed.bits_for(growth), 0) + 2)


def _centred(x: Ints) -> Ints:
    return int_arithmetic.subtract(x, x.interval.low + x.interval.width // 2)


def _largest_moment(x: Ints, count: int) -> int:
    """Half the values at each end of the range give it."""
    return count**2 // 4 * x.interval.width**2


def _comoments(x: Ints, present: Ints | None = None) -> tuple[Ints, Array]:
    """n·Σxy - Σx·Σy for each pair of rows, each divided by a public factor, and those factors."""
    count = x.shape[1]
    rows, factors = gram.factored(x)
    rows = [_centred(row) for row in rows]
    largest = max((_largest_moment(row, count) for row in rows), default=0)
    rows = [int_arithmetic.multiply(row, present or 1) for row in rows]
    sums = gram.stacked([int_arithmetic.total(row, 1) for row in rows])
    squares = int_arithmetic.multiply(
        gram.of_rows(rows), int_arithmetic.total(present, 0) if present else count
    )
    moments = int_arithmetic.subtract(
        squares, int_arithmetic.multiply(balancing.as_column(sums), sums)
    )
    return fixed.within(moments, largest), factors


def _variables(x: Value, y: Value | None, rowvar: bool) -> Value:
    """One row for each variable."""
    parts: list[Value] = []
    for part in [x] if y is None else [x, y]:
        require_ordered(part)
        if part.ndim > 2:
            raise ValueError("a covariance takes arrays of at most two dimensions")
        # NumPy leaves a second array of one row as it is.
        turns = not rowvar and part.ndim == 2 and (not parts or part.shape[0] != 1)
        parts.append(shapes.transpose(part) if turns else shapes.atleast_2d(part))
    parts = [replace(infinite.as_missing(part), kind="real", ratio=None) for part in parts]
    return joining.joined(parts, 0)


def _unless_either(matrix: Value, gaps: Ints) -> Value:
    gaps = gaps.broadcast(matrix.shape[:1])
    return shapes.squeeze(missing.marked(matrix, balancing.as_column(gaps), balancing.as_row(gaps)))
