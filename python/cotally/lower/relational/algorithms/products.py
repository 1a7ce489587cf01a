"""Running products that start anew with each run of rows."""

import numpy as np

from cotally.lower.arrays import arithmetic, joining, reductions, shapes
from cotally.lower.core import int_arithmetic
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import floating, mixing
from cotally.lower.numbers.values import Value, number
from cotally.lower.permutation.segments import part


def running_product(x: Value, continues: Ints) -> Value:
    """`continues` is 1 for each element that is in the run of the one before."""
    extra_bits = reductions.growth_bits(x, x.size, x.size)
    if x.kind == "real" and floating.would_overflow(x, x.size):
        x = floating.as_float(x)
    return _scan(x, continues, extra_bits, x.size)


def _scan(x: Value, same: Ints, extra_bits: int, steps: int) -> Value:
    """Two products an element (Brent and Kung, 1982)."""
    count = x.size
    if count < 2:
        return x

    def every_other(of: Value, start: int, stop: int | None = None) -> Value:
        return of.moved(lambda ints: part(ints, start, stop, 2))

    def times(earlier: Value, start: int) -> Value:
        factor = mixing.chosen(part(same, start, None, 2), earlier, number(1))
        return arithmetic.product(factor, every_other(x, start), extra_bits, steps)

    both = int_arithmetic.multiply(part(same, 0, -1, 2), part(same, 1, None, 2))
    odd = _scan(times(every_other(x, 0, -1), 1), both, extra_bits, steps)
    even = [every_other(x, 0, 1)]
    if count > 2:
        even.append(times(odd.moved(lambda ints: part(ints, 0, (count - 1) // 2)), 2))
    return shapes.take(joining.joined([*even, odd], 0), np.argsort(np.r_[0:count:2, 1:count:2]), 0)
