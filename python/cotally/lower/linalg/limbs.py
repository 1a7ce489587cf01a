"""Exact numbers of any width, as sums of narrow integers times public powers of two.

They let wide work stay in the 128-bit field, where only about 64 bits can be masked.
"""

import itertools
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import scaling
from cotally.lower.numeric import fixed

Wide: TypeAlias = dict[int, Ints]  # The sum of each limb times 2**place.

SLACK = 4  # `rounded` is out by no more units than this.
_GUARD_BITS = 5
_SPARE_BITS = 2  # So few bits beyond a limb's size are not worth a limb of their own.


def power(place: int) -> Fraction:
    return Fraction(2) ** place


def magnitude(x: Wide) -> Fraction:
    return sum((limb.interval.magnitude * power(place) for place, limb in x.items()), Fraction())


def split(x: Wide, size: int) -> Wide:
    """The same numbers, in limbs of about `size` bits at the multiples of `size`."""
    result: Wide = {}
    for place, limb in x.items():
        while limb.interval.bits > (length := size - place % size) + _SPARE_BITS:
            limb, digit = compare.cut(limb, length)
            _add(result, place - place % size, int_arithmetic.multiply(digit, 1 << place % size))
            place += length
        _add(result, place - place % size, int_arithmetic.multiply(limb, 1 << place % size))
    return result


def product(
    a: Wide, b: Wide, multiply: Callable[[Ints, Ints], Ints] = int_arithmetic.matmul
) -> Wide:
    """Of two numbers that have been split."""
    result: Wide = {}
    for (left_place, left), (right_place, right) in itertools.product(a.items(), b.items()):
        _add(result, left_place + right_place, multiply(left, right))
    return result


def difference(a: Wide, b: Wide) -> Wide:
    return a | {place: int_arithmetic.subtract(a.get(place, 0), limb) for place, limb in b.items()}


def each(x: Wide, function: Callable[[Ints], Ints]) -> Wide:
    """Applies a linear function."""
    return {place: function(limb) for place, limb in x.items()}


def within(x: Wide, bound: Fraction) -> Wide:
    """Records a proved bound. The leading limbs, which then largely cancel, become one."""
    rest = dict(sorted(x.items()))
    place, top = rest.popitem()
    while True:
        top = fixed.within(top, (bound + magnitude(rest)) / power(place))
        if not rest:
            return {place: top}
        lower_place, lower = rest.popitem()
        if bound + magnitude(rest) >= power(lower_place + scaling.room() - 1):
            return rest | {lower_place: lower, place: top}
        top, place = (
            int_arithmetic.add(int_arithmetic.multiply(top, 1 << place - lower_place), lower),
            lower_place,
        )


def rounded(x: Wide, unit: int) -> Ints:
    """Integers within `SLACK` of x / 2**unit. They are 0 where all the limbs are."""
    total = constant(0, next(iter(x.values())).shape)
    dropped, shifts = Fraction(), 0
    for place, limb in sorted(x.items()):
        size = limb.interval.magnitude * power(place - unit)
        if dropped + size <= Fraction(1, 2):
            dropped += size
        else:
            total = int_arithmetic.add(total, fixed.nearest_shift(limb, unit - place))
            shifts += place < unit
    assert shifts < 2 * SLACK
    return total


def joined(x: Wide, bits: int, size: int) -> tuple[Ints, Ints]:
    """The integers nearest to numbers within 1/8 of `x`, and where they are from -2**bits up to
    2**bits. The others wrap into that range. The limbs are at multiples of `size`."""
    whole = {place: limb for place, limb in x.items() if place >= 0}
    if fraction := {place: limb for place, limb in x.items() if place < 0}:
        _add(whole, 0, fixed.nearest_shift(rounded(fraction, -_GUARD_BITS), _GUARD_BITS))
    if magnitude(whole) < 1 << bits:
        return _total(whole), constant(1)
    _add(whole, bits - bits % size, constant(1 << bits % size))

    carry, kept, spilt = constant(0), {}, constant(0)
    cuts = sorted({*range(0, max(whole) + 1, size), bits + 1})
    for place, following in itertools.pairwise(cuts):
        carry, digit = compare.cut(
            int_arithmetic.add(carry, whole.get(place, 0)), following - place
        )
        if place <= bits:
            kept[place] = digit
        else:
            spilt = int_arithmetic.add(spilt, digit)
    top = int_arithmetic.add(carry, whole.get(cuts[-1], 0))
    fits = int_arithmetic.multiply(compare.is_zero(top), compare.is_zero(spilt))
    return int_arithmetic.subtract(_total(kept), 1 << bits), fits


def _total(x: Wide) -> Ints:
    total = constant(0)
    for place, limb in x.items():
        total = int_arithmetic.add(total, int_arithmetic.multiply(limb, 1 << place))
    return total


def _add(x: Wide, place: int, limb: Ints) -> None:
    x[place] = int_arithmetic.add(x.get(place, 0), limb)
