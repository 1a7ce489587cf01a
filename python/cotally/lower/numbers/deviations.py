"""Knows that `(x - x.mean()) / x.std()` and its kin are never infinite, so that none pays for it.

Where the spread of some numbers is 0, so is the distance of each from their centre.
"""

from collections.abc import Sequence
from typing import NamedTuple

from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints
from cotally.lower.numbers.values import Value

CENTRES = frozenset({"mean", "median", "min", "amin", "max", "amax"})
SPREADS = frozenset({"std", "var", "ptp"})


class Origin(NamedTuple):
    of: Ints
    axes: frozenset[int]
    units: tuple[int, int]  # The denominators of the numbers and of the statistic.


def record_statistic(name: str, x: Value, axis: int | Sequence[int] | None, result: Value) -> None:
    """For a centre or a spread of all the elements along these axes."""
    if x.is_public or x.infinities or x.ratio or x.ndim == 0 or result.is_public:
        return
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    shape = tuple(1 if at in axes else n for at, n in enumerate(x.shape))
    origin = Origin(x.ints, frozenset(axes), (x.denominator, result.denominator))
    _record("centre" if name in CENTRES else "spread", result.ints.reshape(shape), origin)


def record_difference(a: Value, b: Value, difference: Ints) -> None:
    centre = _found("centre", b.ints, a.shape)
    if centre and centre.of.is_same(a.ints) and centre.units == (a.denominator, b.denominator):
        _record("deviation", difference, centre)


def vanishes_with(a: Ints, b: Ints) -> bool:
    """Whether `a` is known to be 0 wherever `b` is."""
    deviation, spread = _found("deviation", a, a.shape), _found("spread", b, a.shape)
    if not (deviation and spread):
        return False
    return deviation.of.is_same(spread.of) and deviation.axes <= spread.axes


def _record(role: str, x: Ints, origin: Origin) -> None:
    if not x.is_public:
        spread = x.broadcast(origin.of.shape)
        current().statistics[role, spread.source, spread.layout] = origin


def _found(role: str, x: Ints, shape: tuple[int, ...]) -> Origin | None:
    fits = len(x.shape) <= len(shape) and all(
        n in (1, length) for n, length in zip(x.shape[::-1], shape[::-1], strict=False)
    )
    if x.is_public or not fits:
        return None
    return current().statistics.get((role, x.source, x.broadcast(shape).layout))
