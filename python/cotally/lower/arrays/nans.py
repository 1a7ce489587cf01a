"""NumPy's functions that find, replace or skip missing values and infinities.

Parameters have NumPy's names.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from cotally.lower.arrays import aggregates, logic, packing, reductions
from cotally.lower.arrays.reductions import Axes
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import floating, infinite, missing, mixing, ratios
from cotally.lower.numbers.values import Value, number


@missing.aware
def isnan(x: Value) -> Value:
    return Value(x.gaps, "bool")


@missing.aware
def isfinite(x: Value) -> Value:
    return Value(compare.flip(infinite.as_missing(packing.overflowed(x)).gaps), "bool")


@missing.aware
def isinf(x: Value) -> Value:
    return _if_present(x, infinite.parts(packing.overflowed(x)).either)


@missing.aware
def isposinf(x: Value) -> Value:
    return _if_present(x, infinite.parts(packing.overflowed(x)).above)


@missing.aware
def isneginf(x: Value) -> Value:
    return _if_present(x, infinite.parts(packing.overflowed(x)).below)


@missing.aware
def nan_to_num(
    x: Value, *, nan: Value | None = None, posinf: Value | None = None, neginf: Value | None = None
) -> Value:
    finite, below, above = infinite.parts(packing.overflowed(x) if posinf and neginf else x)
    result = replace(finite, missing=None)
    for bits, new, name in ((below, neginf, "neginf"), (above, posinf, "posinf")):
        if bits.constant != 0:
            if new is None:
                raise refuse(
                    "this value may be infinite, and NumPy would put 1.8e308 in its place, which "
                    f"no field holds; give {name}=, as in np.nan_to_num(x, posinf=0, neginf=0)"
                )
            result = mixing.chosen(bits, new, result)
    if x.missing is None:
        return result
    return mixing.chosen(x.missing, number(0, x.kind) if nan is None else nan, result)


@missing.aware
def nansum(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return reductions.total(_filled(a, number(0, a.kind)), axis, keepdims=keepdims)


@missing.aware
def nanprod(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    return reductions.prod(_filled(a, number(1, a.kind)), axis, keepdims=keepdims)


@missing.aware
def nancumsum(a: Value, axis: int | None = None) -> Value:
    return aggregates.cumsum(_filled(a, number(0, a.kind)), axis)


@missing.aware
def nanmean(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    present = logic.logical_not(isnan(a))
    return aggregates.mean(replace(a, missing=None), axis, keepdims=keepdims, where=present)


@missing.aware
def nanmin(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    least = reductions.least(_filled(a, _end(a, upper=True)), axis, keepdims=keepdims)
    return missing.marked(
        _unless_new(least, a), reductions.all_true(isnan(a), axis, keepdims=keepdims).ints
    )


@missing.aware
def nanmax(a: Value, axis: Axes = None, *, keepdims: bool = False) -> Value:
    most = reductions.greatest(_filled(a, _end(a, upper=False)), axis, keepdims=keepdims)
    return missing.marked(
        _unless_new(most, a), reductions.all_true(isnan(a), axis, keepdims=keepdims).ints
    )


@missing.aware
def fmin(a: Value, b: Value) -> Value:
    return _skipping(logic.minimum, a, b)


@missing.aware
def fmax(a: Value, b: Value) -> Value:
    return _skipping(logic.maximum, a, b)


def _if_present(x: Value, bits: Ints) -> Value:
    return Value(int_arithmetic.multiply(bits, compare.flip(x.gaps)), "bool")


def _filled(x: Value, filler: Value) -> Value:
    return x if x.missing is None else mixing.chosen(x.missing, filler, replace(x, missing=None))


def _end(x: Value, upper: bool) -> Value:
    """A number that no element is beyond."""
    finite, below, above = infinite.parts(x)
    if (above if upper else below).constant != 0:
        return infinite.infinity(1 if upper else -1)
    if floating.needs_floats(x):
        return infinite.infinity(1 if upper else -1)
    ends = [(z.high if upper else z.low) for z in (finite, ratios.of(finite))]
    end = max(ends) if upper else min(ends)
    # A whole number keeps a quotient's ratio short.
    return number((math.ceil if upper else math.floor)(end) if x.ratio else end, x.kind)


def _unless_new(extreme: Value, x: Value) -> Value:
    """An infinity that only stood in for missing elements wins only where all of them are."""
    return extreme if x.infinities else infinite.parts(extreme).finite


def _skipping(best: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    x, y = replace(a, missing=None), replace(b, missing=None)
    result = best(mixing.chosen(a.gaps, y, x), mixing.chosen(b.gaps, x, y))
    return missing.marked(result, int_arithmetic.multiply(a.gaps, b.gaps))
