"""Medians and quantiles, as exact fractions. Parameters have NumPy's names."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.arrays import arithmetic, logic, reductions, shapes, sorting
from cotally.lower.arrays.reductions import Axes
from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers import constants, floating, infinite, missing, mixing
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.permutation import gathering, ranks

# Hyndman and Fan's alpha and beta.
_CONTINUOUS = {
    "linear": (Fraction(1), Fraction(1)),
    "median": (Fraction(1), Fraction(1)),
    "interpolated_inverted_cdf": (Fraction(0), Fraction(1)),
    "hazen": (Fraction(1, 2), Fraction(1, 2)),
    "weibull": (Fraction(0), Fraction(0)),
    "median_unbiased": (Fraction(1, 3), Fraction(1, 3)),
    "normal_unbiased": (Fraction(3, 8), Fraction(3, 8)),
}
# Each gives the two positions to average among n. In floats, so that they jump where NumPy's do.
_STEPPED: dict[str, Callable[[Array, float], tuple[Array, ...]]] = {
    "lower": lambda n, q: (np.floor((n - 1) * q),) * 2,
    "higher": lambda n, q: (np.ceil((n - 1) * q),) * 2,
    "nearest": lambda n, q: (np.rint((n - 1) * q),) * 2,
    "inverted_cdf": lambda n, q: (np.ceil(n * q - 1),) * 2,
    "closest_observation": lambda n, q: (np.rint(n * q) - 1,) * 2,
    "midpoint": lambda n, q: (np.floor((n - 1) * q), np.ceil((n - 1) * q)),
    "averaged_inverted_cdf": lambda n, q: (np.ceil(n * q - 1), np.floor(n * q)),
}
_AVERAGING = {*_CONTINUOUS, "midpoint", "averaged_inverted_cdf"}
_SIMPLE_DENOMINATOR = 10**6


def quantile_of_present(x: Value, present: Ints, q: Any, method: str = "linear") -> Value:
    """Quantiles along the last axis, of the elements that are present and not missing.

    `present` holds bits. The axes of `q` come first. With no such element the result is missing.
    The method "median" is "linear", but for what NumPy's interpolation makes of infinities.
    """
    require_ordered(x)
    present = int_arithmetic.multiply(present, compare.flip(x.gaps))
    levels, (*outer, rows) = _levels(q), present.shape
    shape, batch = (*np.shape(q), *outer), math.prod(outer)
    if 0 in (rows, *shape):
        return missing.marked(number(0, "real", shape), constant(1))

    if x.infinities or x.ratio or floating.needs_floats(x):
        return _of_any_values(x, present, levels, method, shape)
    count = int_arithmetic.total(present, len(outer)).reshape((batch,))
    place, share, denominator = places_for(count, levels, method)
    lower, upper = ranks.neighbours(_absent_last(x, present), place)
    result = int_arithmetic.multiply(lower, denominator)
    if share.constant != 0:
        step = int_arithmetic.subtract(upper, lower)
        step = step.narrow(step.interval.absolute())
        bounds = result.interval
        result = int_arithmetic.add(result, int_arithmetic.multiply(step, share)).narrow(bounds)

    empty = compare.is_zero(count).reshape(tuple(outer))
    kind = "real" if method in _AVERAGING or empty.constant != 0 else x.kind
    return Value(result.transpose((1, 0)).reshape(shape), kind, x.denominator * denominator, empty)


def _absent_last(x: Value, present: Ints) -> Ints:
    """Keys of the shape (batch, rows)."""
    key = int_arithmetic.select(present, x.ints, constant(x.ints.interval.high))
    return key.reshape((key.size // key.shape[-1], key.shape[-1]))


def _of_any_values(x: Value, present: Ints, levels: list[Any], method: str, shape: Shape) -> Value:
    """Interpolates between the two neighbours step by step as NumPy does, so that an infinite one
    gives the same, which is often NaN."""
    rows = x.shape[-1]
    absent = replace(x.broadcast(present.shape), missing=compare.flip(present))
    ordered = replace(sorting.sort(absent), missing=None)
    count = int_arithmetic.total(present, len(present.shape) - 1).reshape((present.size // rows,))
    place, share, denominator = places_for(count, levels, method)
    is_followed = compare.less(int_arithmetic.add(place, 1), count.reshape((count.size, 1)))
    following = int_arithmetic.add(place, is_followed).narrow(Interval(0, rows - 1))

    def at(places: Ints, numbers: Ints) -> Value:
        def read(ints: Ints) -> Ints:
            if ints is ordered.ints:
                return numbers
            return gathering.gather(ints.reshape((count.size, rows, 1)), places).along(2, 0)

        return ordered.moved(read)

    # Only a quotient's exact form comes from the sort.
    least, after = ranks.neighbours(_absent_last(x, present), place)
    result = at(place, least)
    upper = at(following, int_arithmetic.select(is_followed, after, least))
    part = Value(share, "real", denominator)
    if method == "median":
        middle = arithmetic.divide(arithmetic.add(result, upper), number(2))
        result = mixing.chosen(compare.is_zero(share), result, middle)
    elif method in _AVERAGING:
        result = _interpolated(result, upper, part)
    result = missing.marked(result, compare.is_zero(count).reshape((count.size, 1)))
    return result.moved(lambda ints: ints.transpose((1, 0)).reshape(shape))


def _interpolated(lower: Value, upper: Value, share: Value) -> Value:
    step = arithmetic.subtract(upper, lower)
    result = arithmetic.add(lower, arithmetic.multiply(step, share))
    if step.infinities:
        back = arithmetic.multiply(step, arithmetic.subtract(number(1), share))
        is_near = logic.less(share, number(Fraction(1, 2), "real")).ints
        result = mixing.chosen(is_near, result, arithmetic.subtract(upper, back))
    if floating.needs_floats(lower):
        return result
    bounds = infinite.parts(lower).finite
    low, high = number(math.floor(bounds.low)), number(math.ceil(bounds.high))
    return infinite.mapped(result, lambda finite: logic.clip(finite, low, high))


@missing.aware
def quantile(
    a: Value, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Value:
    result = nanquantile(replace(a, missing=None), q, axis, method=method, keepdims=keepdims)
    return _spoilt(result, a, axis, keepdims)


def _spoilt(result: Value, a: Value, axis: Axes, keepdims: bool) -> Value:
    if a.missing is None:
        return result
    spoilt = reductions.any_true(Value(a.missing, "bool"), axis, keepdims=keepdims)
    return missing.marked(result, spoilt.ints)


@missing.aware
def nanquantile(
    a: Value, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Value:
    methods = [name for name in (*_CONTINUOUS, *_STEPPED) if name != "median"]
    if method not in methods:
        raise ValueError(f"the method must be one of {methods}, not {method!r}")
    is_end = method == "linear" and np.asarray(q).dtype.kind in "iu"
    result = _quantiles(a, q, axis, "lower" if is_end else method, keepdims)
    return result if result.missing is None else promote(result, "real")


def _quantiles(a: Value, q: Any, axis: Axes, method: str, keepdims: bool) -> Value:
    axes = normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)
    kept = [at for at in range(a.ndim) if at not in axes]
    grouped = (*(a.shape[at] for at in kept), math.prod(a.shape[at] for at in axes))
    rows = shapes.reshape(shapes.transpose(a, [*kept, *axes]), grouped)
    result = quantile_of_present(rows, constant(1), q, method)
    ones = (1 if at in axes else n for at, n in enumerate(a.shape))
    return shapes.reshape(result, (*np.shape(q), *ones)) if keepdims else result


@missing.aware
def percentile(
    a: Value, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Value:
    return quantile(a, np.divide(q, 100), axis, method=method, keepdims=keepdims)


@missing.aware
def nanpercentile(
    a: Value, q: Any, axis: Axes = None, *, method: str = "linear", keepdims: bool = False
) -> Value:
    return nanquantile(a, np.divide(q, 100), axis, method=method, keepdims=keepdims)


@missing.aware
def median(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return _spoilt(nanmedian(replace(a, missing=None), axis, keepdims=keepdims), a, axis, keepdims)


@missing.aware
def nanmedian(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return _quantiles(a, 0.5, axis, "median", keepdims)


def _levels(q: Any) -> list[Any]:
    levels = list(np.asarray(q).flat)
    if not all(0 <= level <= 1 for level in levels):
        raise ValueError("a quantile must be from 0 to 1, and a percentile from 0 to 100")
    return levels


def simplest(level: Any) -> Fraction:
    """1/3 for 0.3333333333333333, whose digits would only widen the result."""
    exact = constants.exact(level)
    simple = exact.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if abs(simple - exact) <= exact / 2**51 else exact


def places_for(count: Ints, levels: list[Any], method: str) -> tuple[Ints, Ints, int]:
    """For each count and level, a position, and what share of the step to the next one to add."""
    least = count.interval.low
    counts = np.arange(least, count.interval.high + 1)
    last = np.maximum(counts - 1, 0)[:, None]
    if method in _STEPPED:
        pairs = [np.clip(_STEPPED[method](counts, float(q)), 0, last.T) for q in levels]
        denominator, exact = 2, np.sum(pairs, axis=1).T.astype(np.int64)
    else:
        alpha, beta = _CONTINUOUS[method]
        lines = [(q, alpha - 1 + q * (1 - alpha - beta)) for q in map(simplest, levels)]
        denominator = math.lcm(*(term.denominator for line in lines for term in line))
        slopes, starts = np.array(
            [[int(t * denominator) for t in line] for line in lines], object
        ).T
        exact = np.clip(counts[:, None] * slopes + starts, 0, last.astype(object) * denominator)
    common = math.gcd(denominator, *np.unique(exact % denominator).tolist())
    place, share = (
        lookups.lookup(public(table), int_arithmetic.subtract(count, least))
        for table in (exact // denominator, exact % denominator // common)
    )
    return place, share, denominator // common
