"""NumPy's sorts, and its functions that take indices. Parameters have NumPy's names."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from cotally.lower.arrays import shapes
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers import digits, float_order, floating, infinite, missing, ratios
from cotally.lower.numbers.values import Ratio, Value, number, promote, require_ordered
from cotally.lower.numeric import quotients
from cotally.lower.permutation import deferred, ordering, partial_sorts, secret_keys, subscripts


def sort_key(x: Value) -> Ints:
    """Integers in the order of `x` along its last axis, with missing values last."""
    require_ordered(x)
    key = exact_key(x)
    return int_arithmetic.select(x.gaps, constant(key.interval.high + 1), key)


def exact_key(x: Value) -> Ints:
    """Integers in the order of `x` along its last axis, even where two quotients round alike."""
    if floating.needs_floats(x):
        return float_order.ranked(x).ints
    if not x.ratio:
        return x.ints
    exact, (_, below, above) = x.ratio, infinite.parts(x)
    key = exact.top
    if exact.bottom.distinct().shape[-1:] != (1,):
        if not (keyed := separated(exact)):
            is_lost = digits.of(infinite.parts(x).finite).is_lost
            return float_order.ranked(x).ints if is_lost else x.ints
        key = keyed[0]
    return infinite.joined(Value(key, "real"), below, above).ints


def separated(x: Ratio) -> tuple[Ints, Fraction] | None:
    """The whole parts of `x` times a factor that keeps them apart, unless they are too wide."""
    # Two fractions that differ do so by at least 1 over the product of their denominators.
    factor = 10 ** len(str(x.bottom.interval.high**2)) / x.scale
    fine = ratios.multiply(x, ratios.of(number(factor)))
    if math.ceil(fine.largest).bit_length() > ratios.room_for(x) or not ratios.fits(fine):
        return None
    return quotients.floor(fine)[0], factor


@missing.aware
def sort(a: Value, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Value:
    np.sort([], kind=kind, stable=stable)  # Only to check them: every sort is stable.
    a, axis = _flat_unless(a, axis)
    return shapes.moveaxis(float_order.picked(shapes.moveaxis(a, axis, -1), _sorted), -1, axis)


def _sorted(rows: Value) -> Value:
    exact, key = rows.ratio, sort_key(rows.exactly(None))
    if exact:
        top, bottom = ordering.sort_by([sort_key(rows)], [exact.top, exact.bottom])
        # That is a second sort, which only a comparison or a rounding is worth.
        exact = replace(exact, top=top, bottom=bottom, divisions=0)
    if rows.ndim == 1 and key.size >= partial_sorts.FEWEST_ROWS:
        numbers, gaps = (deferred.sort(key, x) for x in (rows.ints, rows.gaps))
    else:
        numbers, gaps = ordering.sort_by([key], [rows.ints, rows.gaps])
    return replace(rows, ints=numbers, missing=gaps).exactly(exact)


@missing.aware
def argsort(a: Value, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Value:
    np.sort([], kind=kind, stable=stable)
    a, axis = shapes.flat_unless(a, axis)
    return lexsort([a], axis)


@missing.aware
def lexsort(keys: Sequence[Value], axis: int = -1) -> Value:
    if not keys or any(key.shape != keys[0].shape for key in keys):
        raise ValueError("np.lexsort needs at least one key, and all of the same shape")
    if keys[0].ndim == 0:
        return Value(public(np.array(0)), "int")
    ranked = [sort_key(shapes.moveaxis(key, axis, -1)) for key in reversed(keys)]
    return shapes.moveaxis(Value(ordering.order_of(ranked), "int"), -1, axis)


@missing.aware
def partition(a: Value, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Value:
    _check_kth(a, kth, axis, kind)
    return sort(a, axis)


@missing.aware
def argpartition(a: Value, kth: Any, axis: int | None = -1, kind: str = "introselect") -> Value:
    _check_kth(shapes.atleast_1d(a), kth, axis, kind)
    return argsort(a, axis)


@missing.aware
def take(a: Value, indices: Value, axis: int | None = None) -> Value:
    a, axis = shapes.flat_unless(a, axis)
    whole = promote(indices, "int") if indices.kind == "bool" else indices
    return _picked(a, [*[slice(None)] * axis, as_index(whole)])


@missing.aware
def take_along_axis(arr: Value, indices: Value, axis: int | None = -1) -> Value:
    arr, axis = _flat_unless(arr, axis)
    if indices.ndim != arr.ndim:
        raise ValueError(f"indices of shape {indices.shape} do not match an array of {arr.shape}")
    if indices.kind == "bool":
        raise IndexError("the indices must be integers")
    entries: list[object] = list(np.indices(arr.shape, sparse=True))
    entries[axis] = as_index(indices)
    return _picked(arr, entries)


def as_index(x: Value) -> object:
    """An entry for `secret_keys.parse`."""
    if x.kind == "bool":
        raise refuse(
            "how many elements a secret mask picks is secret; write np.where(mask, x, 0), "
            "or x[mask.astype(int)] to read x[0] or x[1]"
        )
    if x.missing is not None:
        raise refuse("an index cannot be missing; write np.nan_to_num(i).astype(int)")
    if x.kind != "int" and x.size:
        raise IndexError(f"an index must be an integer, not of kind {x.kind}")
    return x.ints.values() if x.is_public else x.ints


def _picked(a: Value, entries: Sequence[object]) -> Value:
    key = secret_keys.parse(entries, a.shape)
    return a.moved(lambda ints: subscripts.pick(ints, key))


def _flat_unless(a: Value, axis: int | None) -> tuple[Value, int]:
    return (shapes.ravel(a), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


def _check_kth(a: Value, kth: Any, axis: int | None, kind: Any) -> None:
    a, axis = _flat_unless(a, axis)
    np.partition(np.zeros(a.shape[axis] if a.size else 0, bool), kth, kind=kind)
