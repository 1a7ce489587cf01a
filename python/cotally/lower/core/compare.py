"""Comparisons and shifts of integer arrays: the dear work, so each is as narrow as it can be."""

import numpy as np

from cotally.lower.core import indexing, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import (
    Ints,
    common_shape,
    constant,
    emit,
    fold,
    public,
    without_repeats,
)

_MANY_VALUES = 32  # With fewer, testing digit by digit saves too little for its rounds.


def flip(bit: Ints) -> Ints:
    return int_arithmetic.subtract(1, bit)


def is_negative(x: Ints) -> Ints:
    low, high = x.interval.low, x.interval.high
    if low >= 0 or high < 0:
        return constant(int(high < 0), x.shape)
    if x.is_public:
        return fold(lambda values: values < 0, x)
    # At either end of the range a test for zero will do, which is cheaper.
    if high == 0:
        return flip(is_zero(x))
    if low == -1:
        return is_zero(int_arithmetic.add(x, 1))
    return _masked("less_than_zero", x, BIT, bits=x.interval.bits)


def is_zero(x: Ints) -> Ints:
    low, high = x.interval.low, x.interval.high
    if low > 0 or high < 0:
        return constant(0, x.shape)
    if x.is_public:
        return fold(lambda values: values == 0, x)
    if x.interval.width == 1:
        return flip(x) if low == 0 else int_arithmetic.add(x, 1)
    if x.interval.magnitude == 1:
        return flip(int_arithmetic.multiply(x, x))
    return _masked("is_zero", x, BIT, bits=x.interval.magnitude.bit_length())


def less(a: Ints, b: Ints) -> Ints:
    if a.interval.high < b.interval.low or a.interval.low >= b.interval.high:
        return constant(int(a.interval.high < b.interval.low), common_shape(a, b))
    if b.constant == a.interval.low + 1:
        return equal(a, constant(a.interval.low, b.shape))
    if b.is_public:
        b = _clamp(b, a.interval.low, a.interval.high + 1)
    elif a.is_public:
        # As "not b < a + 1", so that `x > 10` and `x < 11` share one comparison.
        return flip(less(b, int_arithmetic.add(a, 1)))
    elif a.interval == b.interval and a.interval.width == 1:
        return int_arithmetic.multiply(
            int_arithmetic.subtract(a.interval.high, a), int_arithmetic.subtract(b, b.interval.low)
        )
    return is_negative(int_arithmetic.subtract(a, b))


def equal(a: Ints, b: Ints) -> Ints:
    if a.interval.high < b.interval.low or a.interval.low > b.interval.high:
        return constant(0, common_shape(a, b))
    if a.is_public:
        a, b = b, a
    if b.is_public:
        b = _clamp(b, a.interval.low - 1, a.interval.high + 1)
        tests = without_repeats(a, b)[0].size
        if not a.is_public and _MANY_VALUES <= a.interval.width < 2 * tests // a.distinct().size:
            return _equal_by_digits(a, b)
    return is_zero(int_arithmetic.subtract(a, b))


def shift_right(x: Ints, by: int) -> Ints:
    if by == 0:
        return x
    interval = Interval(x.interval.low >> by, x.interval.high >> by)
    if interval.low == interval.high:
        return constant(interval.low, x.shape)
    bits = x.interval.bits
    if x.is_public:
        return fold(lambda values: values >> min(by, bits), x)
    if by >= bits:
        return int_arithmetic.subtract(0, is_negative(x))
    return _masked("shift_right", x, interval, bits=bits, by=by)


def cut(x: Ints, bits: int) -> tuple[Ints, Ints]:
    """`divmod(x, 2**bits)`."""
    upper = shift_right(x, bits)
    lower = int_arithmetic.subtract(x, int_arithmetic.multiply(upper, 1 << bits))
    return upper, lower.narrow(Interval(0, (1 << bits) - 1))


def none_set(bits: Ints, axis: int) -> Ints:
    if bits.shape[axis] == 2:
        return int_arithmetic.multiply(flip(bits.along(axis, 0)), flip(bits.along(axis, 1)))
    return is_zero(int_arithmetic.total(bits, axis))


def any_set(bits: Ints, axis: int) -> Ints:
    return flip(none_set(bits, axis))


def _equal_by_digits(a: Ints, b: Ints) -> Ints:
    """For a secret that meets most values of its range, as in `np.arange(n) == i`.

    Its two digits are tested against their few values, and each answer is then one product.
    """
    shape = common_shape(a, b)
    x = int_arithmetic.subtract(a.distinct(), a.interval.low)
    by, largest = x.interval.bits // 2, x.interval.high
    rows = np.arange(x.size).reshape(x.shape)
    wanted = int_arithmetic.subtract(b, a.interval.low).distinct().values().astype(np.int64)
    reachable = np.clip(wanted, 0, largest)
    upper, lower = cut(x, by)

    result = public(np.asarray(wanted == reachable))
    for digit, columns in zip((upper, lower), np.divmod(reachable, 1 << by), strict=True):
        table = equal(digit.reshape((x.size, 1)), public(np.arange(columns.max() + 1)))
        picked = indexing.pick(table, indexing.parse((rows, np.asarray(columns)), table.shape))
        result = int_arithmetic.multiply(result, picked)
    return result.broadcast(shape)


def _clamp(x: Ints, low: int, high: int) -> Ints:
    if low <= x.interval.low and x.interval.high <= high:
        return x
    return fold(np.clip, x, constant(low), constant(high))


def _masked(op: str, x: Ints, interval: Interval, **attributes: int) -> Ints:
    assert not x.interval.wraps
    distinct = x.distinct()
    return emit(op, [distinct.node()], distinct.shape, interval, **attributes).broadcast(x.shape)
