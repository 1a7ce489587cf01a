"""Signed infinities, which a value has only where its range allows them.

Each is a numerator just outside the finite ones, so sorting and moving need no change. Arithmetic
works on the finite part and on a bit for each sign.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, common_shape, constant
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Infinities, Value, number


class Parts(NamedTuple):
    finite: Value  # With the missing elements. In place of an infinity is any number of its range.
    below: Ints  # 1 at each -inf. At a missing element these bits mean nothing.
    above: Ints

    @property
    def either(self) -> Ints:
        return int_arithmetic.add(self.below, self.above).narrow(BIT)

    @property
    def signs(self) -> Ints:
        return int_arithmetic.subtract(self.above, self.below)


def infinity(sign: int) -> Value:
    return joined(number(0, "real"), constant(int(sign < 0)), constant(int(sign > 0)))


def parts(x: Value) -> Parts:
    ends, none = x.infinities, constant(0, x.shape)
    if ends is None:
        return Parts(x, none, none)
    if ends.parts:
        ints, below, above = ends.parts
    else:
        below, above = (
            none if code is None else compare.equal(x.ints, constant(code))
            for code in (ends.below, ends.above)
        )
        low = x.ints.interval.low if ends.below is None else ends.below + 1
        high = x.ints.interval.high if ends.above is None else ends.above - 1
        ints = int_arithmetic.add(x.ints, int_arithmetic.subtract(below, above))
        ints = ints.narrow(Interval(low, high)) if low <= high else none
    finite = Value(ints, x.kind, x.denominator, x.missing).exactly(x.ratio)
    return Parts(finite.known(x.digits), below, above)


def joined(finite: Value, below: Ints, above: Ints) -> Value:
    """The reverse of `parts`. No element may have both bits."""
    shape = common_shape(finite.ints, below, above)
    finite = finite.broadcast(shape)
    if below.constant == above.constant == 0 or finite.gaps.constant == 1:
        return finite
    below, above, bounds = below.broadcast(shape), above.broadcast(shape), finite.ints.interval
    # Zero, with which much else pads and blanks, never stands for an infinity.
    least, most = min(bounds.low, 0) - 1, max(bounds.high, 0) + 1
    ints = int_arithmetic.select(
        above, constant(most), int_arithmetic.select(below, constant(least), finite.ints)
    )
    ends = Infinities(least, most, (finite.ints, below, above), ints)
    result = Value(ints, "real", finite.denominator, finite.missing, ends).exactly(finite.ratio)
    return result.known(finite.digits)


def mapped(x: Value, function: Callable[[Value], Value]) -> Value:
    """Applies a function that leaves the infinities as they are."""
    finite, below, above = parts(x)
    return joined(function(finite), below, above)


def at_poles(x: Value, below: Ints, above: Ints) -> Value:
    """`x` with infinities in place of some of its missing elements."""
    gaps = int_arithmetic.subtract(x.gaps, int_arithmetic.add(below, above)).narrow(BIT)
    return joined(replace(x, missing=gaps), below, above)


def as_missing(x: Value) -> Value:
    """For work, such as a variance, in which an infinity gives NaN."""
    split = parts(x)
    return missing.marked(split.finite, split.either)


def summed(x: Value, total: Value, add_up: Callable[[Ints], Ints]) -> Value:
    """The sums of `x`, given those of its finite part, and a function that sums bits alike."""
    if x.infinities is None:
        return total
    below, above = (compare.flip(compare.is_zero(add_up(bits))) for bits in parts(x)[1:])
    both = int_arithmetic.multiply(below, above)
    below, above = (int_arithmetic.subtract(bits, both).narrow(BIT) for bits in (below, above))
    return joined(missing.marked(total, both), below, above)
