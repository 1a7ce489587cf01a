"""Sums of floats. The terms move to the exponent of the largest, and are then added exactly."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.floats import forms
from cotally.lower.floats.forms import Floats


class Shared(NamedTuple):
    """Terms as `ints * scale * 2**exponent`, with one exponent for each sum."""

    ints: Ints
    exponent: Ints
    scale: Fraction
    least: int = 1  # Of a sum that is not 0, if the terms have one sign.

    def summed(self, sums: Ints) -> Floats:
        has_one_sign = self.ints.interval.low >= 0 or self.ints.interval.high <= 0
        least = self.least if has_one_sign else 1
        return Floats(sums, self.exponent, forms.signs(sums), least, self.scale)


def add(a: Floats, b: Floats, bits: int | None = None) -> Floats:
    """Before the operands are rounded to `bits`, the error is below 2**-bits of the larger."""
    bits = bits or forms.width()
    if a.mantissa.constant == 0 or b.mantissa.constant == 0:
        other = b if a.mantissa.constant == 0 else a
        return replace(other, sign=int_arithmetic.add(a.sign, b.sign))
    a, b = forms.on_one_scale([a, b]) or (a, b)
    is_same = a.exponent.is_same(b.exponent) or (
        a.exponent.constant is not None and a.exponent.constant == b.exponent.constant
    )
    if is_same and a.scale == b.scale and max(a.bits, b.bits) < forms.exact_room():
        least = min(a.least, b.least)
        return _of_two(a, b, int_arithmetic.add(a.mantissa, b.mantissa), a.exponent, least)

    a, b = forms.normal(a, bits), forms.normal(b, bits)
    low = min(x.exponent.interval.low for x in (a, b))
    first, second = (lowered_at_zeros(x, low) for x in (a, b))
    swap = compare.less(first, second)
    top = forms.larger(first, second)
    apart = int_arithmetic.subtract(int_arithmetic.add(first, second), int_arithmetic.add(top, top))
    apart = apart.narrow(Interval(apart.interval.low, 0))
    large = int_arithmetic.select(swap, b.mantissa, a.mantissa)
    small = int_arithmetic.subtract(int_arithmetic.add(a.mantissa, b.mantissa), large)
    small = small.narrow(a.mantissa.interval | b.mantissa.interval)
    lift = min(bits + 1, -apart.interval.low)
    factor = forms.powers(forms.at_least(int_arithmetic.add(apart, lift), -1))
    mantissa = int_arithmetic.add(
        int_arithmetic.multiply(large, 1 << lift), int_arithmetic.multiply(small, factor)
    )
    # Only at the lowest exponent can a zero be taken for the larger, and then both have the lift.
    return _of_two(a, b, mantissa, int_arithmetic.subtract(top, lift), 1 << (bits - 1 + lift))


def subtract(a: Floats, b: Floats) -> Floats:
    return add(a, forms.negative(b))


def shared(
    x: Floats,
    bits: int,
    largest: Callable[[Ints], Ints],
    spread: Callable[[Ints], Ints] | None = None,
) -> Shared:
    """Each term within 2**-bits of the largest in its sum. `largest` gives the maximum of each
    sum's integers, and `spread` takes that back to the terms, if broadcasting does not."""
    if x.bits > (forms.exact_room() if x.exponent.constant is not None else forms.room()):
        x = forms.short(x, forms.width())
    if exact := on_one_exponent(x, max(x.bits, bits + 4, forms.room() - 8)):
        return exact
    x = forms.levelled(x, forms.width())
    exponents = lowered_at_zeros(x, x.exponent.interval.low)
    top, lift = largest(exponents), max(bits - x.least.bit_length(), 0)
    if spread is None:
        apart, least = _not_positive(int_arithmetic.subtract(exponents, top)), x.least << lift
    else:  # A term may be in no sum, and a sum may lack its largest term, where nothing reads them.
        apart, least = forms.at_most(int_arithmetic.subtract(exponents, spread(top)), 0), 1
    ints = forms.shifted(x.mantissa, int_arithmetic.add(apart, lift))
    return Shared(ints, int_arithmetic.subtract(top, lift), x.scale, least)


def along(x: Floats, axes: tuple[int, ...], bits: int) -> Shared:
    """`shared`, for sums along these axes. The exponents keep them, with a length of 1."""
    corner = tuple(1 if at in axes else n for at, n in enumerate(x.shape))
    if x.bits <= forms.exact_room() and all(x.exponent.distinct().shape[at] == 1 for at in axes):
        return Shared(x.mantissa, x.exponent.corner(corner), x.scale)

    def largest(exponents: Ints) -> Ints:
        for axis in axes:
            exponents = greatest(exponents, axis)
        return exponents

    found = shared(x, bits, largest)
    return found._replace(exponent=found.exponent.broadcast(corner))


def total(x: Floats, axes: tuple[int, ...]) -> Floats:
    """The axes are kept. The error is below 2**(1 - width) of the sum of the terms' sizes."""
    count = math.prod(x.shape[axis] for axis in axes)
    terms = along(x, axes, forms.width() + (count - 1).bit_length())
    sums = terms.ints
    for axis in axes:
        shape = (*sums.shape[:axis], 1, *sums.shape[axis + 1 :])
        sums = int_arithmetic.total(sums, axis).reshape(shape)
    return terms.summed(sums)


def on_one_exponent(x: Floats, most_bits: int) -> Shared | None:
    """The same numbers exactly, with one public exponent, unless they would be wider than this."""
    low, span = x.exponent.interval.low, x.exponent.interval.width
    if x.bits + span > most_bits:
        return None
    factors = forms.powers(int_arithmetic.subtract(x.exponent, low))
    return Shared(int_arithmetic.multiply(x.mantissa, factors), constant(low), x.scale)


def running_total(x: Floats, axis: int) -> Floats:
    count = x.shape[axis]
    is_shared = x.exponent.distinct().shape[axis] == 1
    if is_shared or x.bits + x.exponent.interval.width <= forms.room() - 8:
        terms = along(x, (axis,), forms.width())
        if terms.exponent.constant is not None or (is_shared and terms.least == 1):
            return terms.summed(int_arithmetic.running_total(terms.ints, axis))
    return scan(x, axis, lambda a, b: add(a, b, forms.width(4 * count.bit_length())))


def scan(x: Floats, axis: int, combine: Callable[[Floats, Floats], Floats]) -> Floats:
    """Every prefix, with two combinations an element (Brent and Kung, 1982)."""
    count = x.shape[axis]
    if count < 2:
        return x

    def part(y: Floats, positions: range) -> Floats:
        return y.viewed(lambda ints: ints.along(axis, positions))

    pairs, between = count // 2, (count - 1) // 2
    odd = scan(combine(part(x, range(0, 2 * pairs, 2)), part(x, range(1, count, 2))), axis, combine)
    if not between:
        return forms.mixed([part(x, range(1)), odd], lambda both: concatenate(both, axis))
    even = combine(part(odd, range(between)), part(x, range(2, count, 2)))

    def woven(parts: list[Ints]) -> Ints:
        first, odds, evens = parts
        shape = evens.shape
        spaced = (*shape[: axis + 1], 1, *shape[axis + 1 :])
        both = [each.reshape(spaced) for each in (odds.along(axis, range(between)), evens)]
        middle = concatenate(both, axis + 1)
        middle = middle.reshape((*shape[:axis], 2 * between, *shape[axis + 1 :]))
        return concatenate([first, middle, odds.along(axis, range(between, pairs))], axis)

    return forms.mixed([part(x, range(1)), odd, even], woven)


def greatest(x: Ints, axis: int) -> Ints:
    """The axis is kept."""
    x, shape = x.distinct(), (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    while (count := x.shape[axis]) > 1:
        half = count // 2
        winners = forms.larger(x.along(axis, range(half)), x.along(axis, range(half, 2 * half)))
        x = concatenate([winners, x.along(axis, range(2 * half, count))], axis)
    return x.broadcast(shape)


def _of_two(a: Floats, b: Floats, mantissa: Ints, exponent: Ints, least: int) -> Floats:
    """Terms of one sign cancel no digits, and their sum's sign takes no comparison."""
    both = a.mantissa.interval | b.mantissa.interval
    if both.low < 0 < both.high:
        return Floats(mantissa, exponent, forms.signs(mantissa), 1, a.scale)
    zero = int_arithmetic.multiply(compare.flip(a.nonzero), compare.flip(b.nonzero))
    sign = int_arithmetic.multiply(compare.flip(zero), 1 if both.low >= 0 else -1)
    return Floats(mantissa, exponent, sign, least, a.scale)


def lowered_at_zeros(x: Floats, low: int) -> Ints:
    """So that a zero never decides a sum's exponent."""
    return int_arithmetic.select(x.nonzero, x.exponent, constant(low))


def _not_positive(x: Ints) -> Ints:
    """For the distance of each term from the largest in its own sum."""
    return x.narrow(Interval(min(x.interval.low, 0), 0))
