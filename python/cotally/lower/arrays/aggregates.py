"""The reductions with NumPy's further keywords, and the ufuncs' methods that mean the same."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from cotally.lower.arrays import arithmetic, creation, joining, logic, reductions, shapes
from cotally.lower.arrays.reductions import Axes
from cotally.lower.core import fitting, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.numbers import floating, infinite, missing, ratios, scaling
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import quotients

_Handler: TypeAlias = Callable[..., Value]


def reduction(reduce: _Handler, combine: _Handler, identity: int | None) -> _Handler:
    @missing.aware
    def handler(
        a: Value,
        axis: Axes = None,
        *,
        dtype: DTypeLike | None = None,
        keepdims: bool = False,
        initial: Value | None = None,
        where: Value | None = None,
    ) -> Value:
        a = creation.array(a, dtype)
        if identity is not None:
            result = reduce(_kept(a, where, number(identity, "bool")), axis, keepdims=keepdims)
        elif initial is None:
            if where is not None:
                raise refuse("where= needs initial=, the result if it keeps no element")
            result = reduce(a, axis, keepdims=keepdims)
        else:
            # The sum of no elements only supplies the shape.
            nothing = reductions.total(creation.zeros_like(a), axis, keepdims=keepdims)
            result = creation.full_like(a, initial, shape=nothing.shape)
            if a.size:
                kept = _kept(a, where, creation.cast_like(a, initial))
                result = reduce(kept, axis, keepdims=keepdims)
        if initial is not None:
            result = combine(result, creation.cast_like(result, initial))
        return creation.array(result, dtype)

    return handler


def mean(
    a: Value,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
    where: Value | None = None,
) -> Value:
    weights = None if where is None else shapes.broadcast_to(logic.truth(where), a.shape)
    a = creation.array(a, dtype)
    if a.missing is not None or a.infinities or a.ratio:  # A weight of 0 would not hide these.
        a = _kept(a, where, number(math.ceil(a.low) if a.low <= a.high - 1 else a.low, "real"))
    return creation.array(average(a, axis, weights, keepdims=keepdims), dtype)


def average(
    a: Value, axis: Axes = None, weights: Value | None = None, *, keepdims: bool = False
) -> Value:
    if weights is None:
        return reductions.mean(a, axis, keepdims=keepdims)
    if weights.shape != a.shape:
        axes = () if axis is None else normalize_axis_tuple(axis, a.ndim)
        if not axes or weights.shape != tuple(a.shape[at] for at in axes):
            raise ValueError(f"weights of shape {weights.shape} do not fit {a.shape} on this axis")
        spread = shapes.reshape(weights, weights.shape + (1,) * (a.ndim - len(axes)))
        weights = shapes.broadcast_to(shapes.moveaxis(spread, range(len(axes)), axes), a.shape)
    weight = reductions.total(weights, axis, keepdims=keepdims)
    needs_floats = floating.needs_floats(a, weights)
    if needs_floats or weights.infinities or (a.infinities and weight.is_public):
        return _by_definition(a, weights, axis, keepdims)
    if not weight.is_public:
        result = _secretly_weighted(a, weights, axis, keepdims)
        return result if fitting.fits(result.ints) else _by_definition(a, weights, axis, keepdims)
    # The weights' denominator cancels, so tiny weights magnify no rounding error.
    whole = Value(weights.ints, "int", missing=weights.missing)
    weighted = reductions.total(arithmetic.multiply(a, whole), axis, keepdims=keepdims)
    return arithmetic.divide(weighted, Value(weight.ints, "int"))


def _secretly_weighted(a: Value, weights: Value, axis: Axes, keepdims: bool) -> Value:
    require_ordered(a, weights)
    if a.infinities or a.ratio or weights.ratio:
        exact = _by_definition(a, weights, axis, keepdims)
        if weights.low < 0 < weights.high:
            return exact
        # The rounded numbers give the narrow range, and the definition all else.
        rounded = (infinite.parts(x).finite.exactly(None) for x in (a, _with_its_digits(weights)))
        numbers = _secretly_weighted(next(rounded), next(rounded), axis, keepdims)
        return infinite.mapped(
            exact, lambda x: replace(numbers, missing=x.missing).exactly(x.ratio)
        )
    gaps = missing.either(a.missing, weights.missing)
    # Weights of one sign keep the mean in the range of the values, and magnify no error in them.
    one_sign = weights.low >= 0 or weights.high <= 0
    if one_sign and a.denominator > scaling.exact_denominator():
        a = scaling.coarsen(a.beneath, scaling.grid_bits())
    terms = Value(int_arithmetic.multiply(a.ints, weights.ints), "real", a.denominator, gaps)
    weighted = reductions.total(terms, axis, keepdims=keepdims)
    weight = reductions.total(Value(weights.ints, "int"), axis, keepdims=keepdims)
    means = quotients.divide(weighted, weight, within=(a.low, a.high) if one_sign else None)
    if means.ratio and a.digits and a.digits.is_absolute:  # More digits would mean nothing.
        return means.exactly(replace(means.ratio, is_rate=False))
    return quotients.with_all_digits(means)


def _by_definition(a: Value, weights: Value, axis: Axes, keepdims: bool) -> Value:
    weighted = reductions.total(arithmetic.multiply(a, weights), axis, keepdims=keepdims)
    weight = reductions.total(weights, axis, keepdims=keepdims)
    # NumPy raises an error where the weights add up to 0.
    none = logic.equal(weight, number(0)).ints
    if weights.low >= 0 and not (a.infinities or weights.infinities):
        return missing.marked(infinite.parts(arithmetic.divide(weighted, weight)).finite, none)
    return missing.marked(arithmetic.divide(weighted, weight), none)


def _with_its_digits(weights: Value) -> Value:
    """Only the weights' proportions count, so a small one needs as many digits as a large one."""
    if not weights.ratio:
        return weights
    return quotients.refined(weights, ratios.smallest(weights.ratio) * scaling.tolerance() / 100)


def cumsum(a: Value, axis: int | None = None, dtype: DTypeLike | None = None) -> Value:
    a = creation.array(a, dtype)
    totals = reductions.cumsum(a, axis)
    if a.ratio and not totals.ratio:
        terms, at = shapes.flat_unless(a, axis)
        if terms.shape[at] * a.ratio.bottom.interval.bits <= ratios.room():
            totals = totals.exactly(_scan(terms, at, arithmetic.add).ratio)
    return creation.array(totals, dtype)


def cumprod(a: Value, axis: int | None = None) -> Value:
    a, axis = shapes.flat_unless(reductions.counting(a), axis)
    count = a.shape[axis]
    extra_bits = reductions.growth_bits(a, count, count)
    if a.kind == "real" and floating.would_overflow(a, count):
        a = floating.as_float(a)
    return _scan(a, axis, lambda left, right: arithmetic.product(left, right, extra_bits, count))


def along_first_axis(reduce: _Handler) -> _Handler:
    """A ufunc's `reduce`, whose axis is 0 unless it is given."""

    @missing.aware
    def handler(array: Value, axis: Axes = 0, *, keepdims: bool = False) -> Value:
        return reduce(array, axis, keepdims=keepdims)

    return handler


def accumulation(combine: _Handler) -> _Handler:
    """A ufunc's `accumulate`."""

    @missing.aware
    def handler(array: Value, axis: int = 0) -> Value:
        return _scan(array, axis, combine)

    return handler


def all_pairs(combine: _Handler) -> _Handler:
    """A ufunc's `outer`."""

    @missing.aware
    def handler(a: Value, b: Value) -> Value:
        return combine(shapes.reshape(a, a.shape + (1,) * b.ndim), b)

    return handler


def _scan(x: Value, axis: int, combine: _Handler) -> Value:
    """Every prefix, with two combinations an element (Brent and Kung, 1982)."""
    x = shapes.moveaxis(x, axis, 0)
    count = x.shape[0]
    if count > 1:
        evens, odds = _rows(x, slice(0, None, 2)), _rows(x, slice(1, None, 2))
        odds = _scan(combine(_rows(evens, slice(count // 2)), odds), 0, combine)
        later = combine(_rows(odds, slice((count - 1) // 2)), _rows(evens, slice(1, None)))
        joined = joining.joined([_rows(x, slice(1)), later, odds], 0)
        x = shapes.take(joined, np.argsort(np.r_[0:count:2, 1:count:2]), 0)
    return shapes.moveaxis(x, 0, axis)


def _rows(x: Value, rows: slice) -> Value:
    return x.moved(lambda ints: ints.along(0, range(x.shape[0])[rows]))


def _kept(a: Value, where: Value | None, other: Value) -> Value:
    return a if where is None else logic.where(shapes.broadcast_to(where, a.shape), a, other)
