"""Exact arithmetic on quotients of secrets, whose digits are otherwise rounded.

Each operation on a quotient also follows its `Ratio`, for a few multiplications that are dropped
unless something reads the result. A ratio that grows too wide for the largest field is given up.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Shape
from cotally.lower.numbers.values import Ratio, Value

_SPARE_BITS = 24  # For the number of masks, and for a threshold to multiply the ratio by.
_NARROW_BITS = 64  # A division this wide needs no dearer field than most programs get.
_ROUNDED = 2**20  # Numbers that have been rounded have such a factor in their denominator.


def of(x: Value) -> Ratio:
    """For a value with no infinities."""
    if x.ratio:
        return x.ratio
    one = constant(1, x.shape)
    if x.ints.constant:
        return Ratio(constant(1 if x.low > 0 else -1, x.shape), one, abs(x.low), x.low, x.high)
    is_exact = x.is_public or x.denominator % _ROUNDED > 0
    return Ratio(x.ints, one, Fraction(1, x.denominator), x.low, x.high, is_exact=is_exact)


def followed(result: Value, operation: Callable[..., Ratio | None], *operands: Value) -> Value:
    """`result` with the ratio that the operation makes of the operands', if any has one."""
    if not any(x.ratio for x in operands):
        return result
    return kept(result, operation(*map(of, operands)))


def kept(x: Value, ratio: Ratio | None) -> Value:
    return x.exactly(ratio if ratio and fits(ratio) else None)


def fits(x: Ratio) -> bool:
    top = x.top.interval.magnitude * x.scale.numerator
    return max(top, x.bottom.interval.high * x.scale.denominator).bit_length() <= room()


def room() -> int:
    return current().settings.widest_masked - _SPARE_BITS


def room_for(x: Ratio) -> int:
    """How wide a comparison it is worth. Digits that were rounded are worth no dearer field."""
    return room() if x.is_exact else min(room(), _NARROW_BITS)


def division_bits(x: Ratio) -> int:
    """The width of the first remainder when it is divided out."""
    return math.ceil(x.largest / x.scale).bit_length() + x.bottom.interval.bits


def is_narrow(x: Ratio) -> bool:
    """Whether dividing it out is no wider than is usual, or than the program's own divisions."""
    return division_bits(x) <= max(_NARROW_BITS, x.widest_division)


def smallest(x: Ratio) -> Fraction:
    """No element but 0 is nearer to 0 than this."""
    least = max(x.top.interval.absolute().low, 1) * x.scale / max(x.bottom.interval.high, 1)
    return max(least, x.low, -x.high)


def negative(x: Ratio) -> Ratio:
    return replace(x, top=int_arithmetic.subtract(0, x.top), low=-x.high, high=-x.low)


def absolute(x: Ratio) -> Ratio:
    low = max(x.low, -x.high, Fraction(0))
    return replace(x, top=sign_and_size(x.top)[1], low=low, high=x.largest)


def add(a: Ratio, b: Ratio) -> Ratio:
    (left, right), scale = _on_one_scale([a, b])
    bottom = a.bottom
    if not bottom.is_same(b.bottom):
        left, right = (
            int_arithmetic.multiply(left, b.bottom),
            int_arithmetic.multiply(right, a.bottom),
        )
        bottom = int_arithmetic.multiply(a.bottom, b.bottom)
    total = Ratio(int_arithmetic.add(left, right), bottom, scale, a.low + b.low, a.high + b.high)
    return _beside_inputs([a, b], _made_of([a, b], total, a.error + b.error))


def subtract(a: Ratio, b: Ratio) -> Ratio:
    return add(a, negative(b))


def multiply(a: Ratio, b: Ratio) -> Ratio:
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    low = max(min(corners), Fraction(0)) if a is b else min(corners)
    top, bottom = int_arithmetic.multiply(a.top, b.top), int_arithmetic.multiply(a.bottom, b.bottom)
    product = Ratio(top, bottom, a.scale * b.scale, low, max(corners))
    return _made_of([a, b], product, a.error * b.largest + b.error * a.largest)


def divide(a: Ratio, b: Ratio) -> Ratio:
    sign, size = sign_and_size(b.top)
    least = smallest(b)
    ends = [end for end in (b.low, -least, least, b.high) if end and b.low <= end <= b.high]
    inverses = [1 / end for end in ends] or [Fraction(0)]
    if b.bottom.interval.low == 0:  # There the reciprocal is 0, as that of an infinity is.
        inverses.append(Fraction(0))
    top = int_arithmetic.multiply(b.bottom, sign)
    inverse = Ratio(top, size, 1 / b.scale, min(inverses), max(inverses))
    return multiply(a, _made_of([b], inverse, Fraction(0)))


def mixed(parts: Sequence[Ratio], mix: Callable[[list[Ints]], Ints]) -> Ratio:
    """For a function that takes each element of its result from one of its operands."""
    tops, scale = _on_one_scale(parts)
    low, high = min(x.low for x in parts), max(x.high for x in parts)
    result = Ratio(mix(tops), mix([x.bottom for x in parts]), scale, low, high)
    return _beside_inputs(parts, _made_of(parts, result, max(x.error for x in parts)))


def total(x: Ratio, axes: Sequence[int]) -> Ratio | None:
    """The sums along these axes, which are kept. None unless the terms share their divisor, or
    are few."""
    for axis in axes:
        count = x.top.shape[axis]
        if count and x.bottom.distinct().shape[axis] == 1:
            bottom = x.bottom.along(axis, range(1))
            top = int_arithmetic.total(x.top, axis).reshape(bottom.shape)
            x = replace(x, top=top, bottom=bottom, low=x.low * count, high=x.high * count)
            x = replace(x, error=x.error * count)
        elif count and count * x.bottom.interval.bits <= room():
            x = _sum_in_halves(x, axis, range(count))
        else:
            return None
        if not fits(x):
            return None
    return x


def running_total(x: Ratio, axis: int) -> Ratio | None:
    """None unless the terms share their divisor."""
    count = x.top.shape[axis]
    if x.bottom.distinct().shape[axis] != 1:
        return None
    low, high = min(x.low, x.low * count), max(x.high, x.high * count)
    top = int_arithmetic.running_total(x.top, axis)
    return replace(x, top=top, low=low, high=high, error=x.error * count)


def matmul(a: Ratio, b: Ratio, shape: Shape) -> Ratio | None:
    """For the shapes (batch, rows, inner) and (batch, inner, columns), on the terms of `total`."""
    inner = a.top.shape[2]
    if a.bottom.distinct().shape[2] == b.bottom.distinct().shape[1] == 1:
        one = multiply(
            a.moved(lambda x: x.along(2, range(1))), b.moved(lambda x: x.along(1, range(1)))
        )
        sums: Ratio | None = replace(
            one,
            top=int_arithmetic.matmul(a.top, b.top),
            low=one.low * inner,
            high=one.high * inner,
            error=one.error * inner,
        )
    elif inner * (a.bottom.interval * b.bottom.interval).bits <= room():
        left = a.moved(lambda x: x.reshape((*x.shape, 1)))
        right = b.moved(lambda x: x.reshape((x.shape[0], 1, *x.shape[1:])))
        sums = total(multiply(left, right), [2])
    else:
        return None
    return sums and sums.moved(lambda x: x.reshape(shape))


def difference(a: Value, b: Value) -> Ints | None:
    """Integers with the sign of a - b, if either is a quotient and they are not too wide."""
    if not (a.ratio or b.ratio):
        return None
    exact = subtract(of(a), of(b))
    if exact.low > 0 or exact.high < 0:
        return constant(1 if exact.low > 0 else -1, exact.top.shape)
    return exact.top if exact.top.interval.bits <= room_for(exact) else None


def signed(x: Value) -> Ints:
    """Integers with the exact sign of each element."""
    if x.ratio:
        return x.ratio.top
    found = x.digits
    if found and found.floats and (found.error or found.is_float):
        return found.floats.get().sign
    return x.ints


def sign_and_size(x: Ints) -> tuple[Ints, Ints]:
    negative = constant(1) if x.interval.high <= 0 else compare.is_negative(x)
    sign = int_arithmetic.subtract(1, int_arithmetic.multiply(negative, 2))
    return sign, int_arithmetic.multiply(x, sign).narrow(x.interval.absolute())


def _sum_in_halves(x: Ratio, axis: int, terms: range) -> Ratio:
    if len(terms) == 1:
        return x.moved(lambda ints: ints.along(axis, terms))
    middle = len(terms) // 2
    return add(_sum_in_halves(x, axis, terms[:middle]), _sum_in_halves(x, axis, terms[middle:]))


def _on_one_scale(parts: Sequence[Ratio]) -> tuple[list[Ints], Fraction]:
    scales = [x.scale for x in parts if x.top.constant != 0] or [Fraction(1)]
    common = Fraction(
        functools.reduce(math.gcd, (scale.numerator for scale in scales)),
        functools.reduce(math.lcm, (scale.denominator for scale in scales)),
    )
    return [int_arithmetic.multiply(x.top, int(x.scale / common)) for x in parts], common


def _beside_inputs(parts: Sequence[Ratio], result: Ratio) -> Ratio:
    """Means that have all their digits need no more once they have joined many other secrets, as in
    `x - x.mean()` or `x.fillna(x.mean())`."""
    tolerance = Fraction(1, 10 ** current().settings.precision)
    rates = [x for x in parts if x.is_rate]
    are_settled = all(x.of_count and x.error <= tolerance * smallest(x) for x in rates)
    inputs = (x for x in parts if not (x.is_rate or x.top.is_public) and x.scale >= tolerance)
    has_inputs = any(x.top.size > 2 * result.divisions for x in inputs)
    return replace(result, is_rate=False) if are_settled and has_inputs else result


def _made_of(parts: Sequence[Ratio], result: Ratio, error: Fraction) -> Ratio:
    return replace(
        result,
        error=error,
        divisions=sum(x.divisions for x in parts),
        widest_division=max(x.widest_division for x in parts),
        is_exact=all(x.is_exact for x in parts),
        of_count=any(x.of_count for x in parts),
        is_rate=any(x.is_rate for x in parts),
    )
