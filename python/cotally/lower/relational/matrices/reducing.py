"""Reductions, counts and running totals that skip hidden rows.

Each takes the function's name, its array, and its other arguments by NumPy's names.
"""

from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from cotally.lower.numbers import missing
from cotally.lower.relational.matrices import axes, shaping
from cotally.lower.relational.matrices.axes import call, cells, tied
from cotally.lower.traced.lifting import lift

_WITH_WHERE = ("sum", "prod", "any", "all", "mean", "var", "std", "nanvar", "nanstd")
_ORDERING = ("min", "max", "median", "quantile", "percentile")
_SKIPPING = ("nansum", "nanprod", "nanmean", *(f"nan{name}" for name in _ORDERING))
REDUCTIONS = (*_WITH_WHERE, *_ORDERING, *_SKIPPING, "ptp", "count_nonzero", "linalg.norm")
RUNNING = {"cumsum": False, "nancumsum": False, "cumprod": True}  # With what changes nothing.


def reduced(name: str, x: Any, given: dict[str, Any]) -> Any:
    along, axis = axes.broadcast([x, given.get("where")]), given.get("axis")
    gone = normalize_axis_tuple(range(len(along)) if axis is None else axis, len(along))
    if "where" in given:
        given["where"] = cells(given["where"])
    result = _over(name, tied(cells(x), along), gone, given)
    return tied(result, _left(along, gone, given))


def _left(along: axes.Axes, gone: tuple[int, ...], given: dict[str, Any]) -> list[Any]:
    kept = [at for at in range(len(along)) if given.get("keepdims") or at not in gone]
    return [None if at in gone else along[at] for at in kept]


def _over(name: str, x: Any, gone: tuple[int, ...], given: dict[str, Any]) -> Any:
    bits = axes.presence(axes.of(x), gone)
    if bits.constant == 1:
        return call(name, cells(x), **given)
    if name in ("sum", "count_nonzero") or (name == "linalg.norm" and not _is_least(given)):
        return call(name, axes.zeroed(x, gone), **given)
    if name in _WITH_WHERE or "initial" in given:
        where = call("logical_and", axes.mask(bits), given.pop("where", True))
        return call(name, cells(x), where=where, **given)
    if name in _SKIPPING:
        return call(name, axes.blanked(x, gone), **given)
    if name == "ptp":
        return _over("max", x, gone, given) - _over("min", x, gone, given)
    if name == "linalg.norm":
        return call(name, x, **given)
    gaps = call("isnan", axes.zeroed(x, gone))
    spoilt = call("any", gaps, gone, keepdims=given.get("keepdims", False))
    found = call(f"nan{name}", axes.blanked(x, gone), **given)
    return axes.as_secret(missing.marked(lift(found), lift(spoilt).ints))


def _is_least(given: dict[str, Any]) -> bool:
    """Whether a norm takes the least of something, which a zero would be."""
    return not isinstance(order := given.get("ord"), str | None) and order < 0


def average(name: str, x: Any, given: dict[str, Any]) -> Any:
    weights, axis = given.pop("weights", None), given.get("axis")
    if weights is None:
        return reduced("mean", x, given)
    ndim = len(axes.of(x))
    gone = normalize_axis_tuple(range(ndim) if axis is None else axis, ndim)
    own = range(ndim) if axes.shape_of(weights) == axes.shape_of(x) else gone
    if len(own) != len(axes.of(weights)):
        return call(name, x, weights=weights, **given)
    for at, theirs in enumerate(own):
        axes.common((axes.of(z)[i], axes.shape_of(z)[i]) for z, i in ((x, theirs), (weights, at)))
    summed = [at for at, theirs in enumerate(own) if theirs in gone]
    # A weight of 0 hides any finite number.
    values = cells(x) if axes.is_finite(x) else axes.zeroed(x, gone)
    result = call(name, values, weights=axes.zeroed(weights, summed), **given)
    return tied(result, _left(axes.of(x), gone, given))


def histogram(name: str, x: Any, given: dict[str, Any]) -> Any:
    if (weights := given.get("weights")) is not None:
        axes.broadcast([x, weights])
        given["weights"] = cells(weights) if axes.is_finite(weights) else axes.zeroed(weights)
    return call(name, axes.blanked(x), **given)


def bincount(name: str, x: Any, given: dict[str, Any]) -> Any:
    if (weights := given.pop("weights", None)) is not None:
        axes.broadcast([x, weights])
        return call(name, cells(x), weights=axes.zeroed(weights), **given)
    ones = call("broadcast_to", axes.mask(axes.presence(axes.of(x))), axes.shape_of(x))
    return call(name, cells(x), weights=ones, **given).astype(int)


def running(name: str, x: Any, given: dict[str, Any]) -> Any:
    if (axis := given.pop("axis", None)) is None:
        x, axis = shaping.raveled(x), 0
    along = axes.of(x)
    axis = normalize_axis_index(axis, len(along))
    if not (rows := along[axis]):
        return tied(call(name, cells(x), axis, **given), along)
    rows.require_order(f"np.{name}")
    terms = call("where", axes.mask(axes.presence(along, [axis])), cells(x), RUNNING[name])
    if not rows.order:
        return tied(call(name, terms, axis, **given), along)
    order = axes.sorting_order(rows)
    totals = call(name, call("take", terms, order, axis), axis, **given)
    return tied(call("take", totals, call("argsort", order), axis), along)
