"""`np.linalg.norm`. Parameters have NumPy's names."""

import math

from numpy.lib.array_utils import normalize_axis_tuple

from cotally.lower.arrays import arithmetic, functions, logic, reductions, shapes
from cotally.lower.arrays.reductions import Axes
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.linalg import units
from cotally.lower.numbers import infinite, missing, scaling
from cotally.lower.numbers.values import Value, promote, require_ordered


@missing.aware
def norm(
    x: Value, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Value:
    require_ordered(x)
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)
    if len(axes) not in (1, 2) and not (ord is None and axis is None):
        raise ValueError("a norm is of one axis or of two")
    x = promote(x, "real")
    if ord is None or ord in ((2,) if len(axes) == 1 else ("fro", "f")):
        sizes = arithmetic.absolute(x) if x.infinities else x
        result = infinite.summed(
            sizes,
            _length(infinite.parts(x).finite, axes),
            lambda bits: reductions.total(Value(bits, "int"), axes, keepdims=True).ints,
        )
    elif len(axes) == 1 and ord in (0, 1):
        terms = arithmetic.absolute(x) if ord else promote(logic.truth(x), "real")
        result = reductions.total(terms, axes, keepdims=True)
    elif ord in (1, -1, math.inf, -math.inf):
        sizes = arithmetic.absolute(x)
        across = axes[::-1] if ord in (1, -1) else axes
        if len(axes) == 2:
            sizes = reductions.total(sizes, across[1], keepdims=True)
        extreme = reductions.greatest if ord in (1, math.inf) else reductions.least
        result = extreme(sizes, across[0], keepdims=True)
    else:
        orders = "0, 1, 2, inf and -inf" if len(axes) == 1 else "'fro', 1, -1, inf and -inf"
        raise refuse(f"ord={ord!r} is not supported in this norm on secrets; there are {orders}")
    return result if keepdims else shapes.squeeze(result, axes)


def _length(x: Value, axes: tuple[int, ...]) -> Value:
    found = units.attempt(lambda each: _fixed_length(each, axes), x)
    return found or functions.sqrt(reductions.total(arithmetic.square(x), axes, keepdims=True))


def _fixed_length(x: Value, axes: tuple[int, ...]) -> Value:
    count = math.prod(x.shape[axis] for axis in axes)
    kept = scaling.coarsen(x.beneath, scaling.grid_bits() + count.bit_length())
    squares = Value(
        int_arithmetic.multiply(kept.ints, kept.ints), "real", kept.denominator**2, x.missing
    )
    return functions.sqrt(reductions.total(squares, axes, keepdims=True))
