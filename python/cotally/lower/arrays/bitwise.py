"""`&`, `|`, `^`, `~`, `<<` and `>>`, as on Python's integers: two's complement without end."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from cotally.lower.arrays import arithmetic, logic
from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.graph import refuse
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
from cotally.lower.numbers.values import Value, common_kind, number, promote

_FOLDS: dict[str, Callable[..., Any]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_LONGEST_SECRET_SHIFT = 256


def bitwise_and(a: Value, b: Value) -> Value:
    return _apply("&", "and", logic.logical_and, a, b)


def bitwise_or(a: Value, b: Value) -> Value:
    return _apply("|", "or", logic.logical_or, a, b)


def bitwise_xor(a: Value, b: Value) -> Value:
    return _apply("^", "xor", logic.logical_xor, a, b)


def invert(x: Value) -> Value:
    _require_integers("~", x)
    return (
        logic.logical_not(x) if x.kind == "bool" else x.having(int_arithmetic.subtract(-1, x.ints))
    )


def left_shift(a: Value, b: Value) -> Value:
    _require_count("<<", a, b)
    return arithmetic.multiply(a, _power_of_two(b.ints))


def right_shift(a: Value, b: Value) -> Value:
    _require_count(">>", a, b)
    if b.is_public:
        return arithmetic.floor_divide(a, _power_of_two(b.ints))
    # Beyond its own width every shift gives the same.
    count = logic.minimum(promote(b, "int"), number(a.ints.interval.bits)).ints
    most, (low, high) = count.interval.high, (a.ints.interval.low, a.ints.interval.high)
    lifted = int_arithmetic.multiply(
        a.ints, _power_of_two(int_arithmetic.subtract(most, count)).ints
    )
    ends = [end >> by for end in (low, high) for by in (count.interval.low, most)]
    return Value(compare.shift_right(lifted, most).narrow(Interval(min(ends), max(ends))), "int")


def combine(name: str, a: Ints, b: Ints) -> Ints:
    """`name` is "and", "or" or "xor"."""
    shape = common_shape(a, b)
    if a.is_public and b.is_public:
        return fold(_FOLDS[name], a, b)
    if 0 in shape:
        return constant(0, shape)
    if a.is_public:
        a, b = b, a
    bits = max(a.interval.bits, b.interval.bits, 1)
    if b.constant is not None and (simple := _with_constant(name, a, b.constant)):
        return simple.broadcast(shape)
    pair = without_repeats(a, b)
    nodes = [(single if (single := x.distinct()).size == 1 else x).node() for x in pair]
    interval = _interval(name, a.interval, b.interval, bits)
    return emit("bitwise", nodes, pair[0].shape, interval, bits=bits, operator=name).broadcast(
        shape
    )


def _with_constant(name: str, x: Ints, mask: int) -> Ints | None:
    ones = (1 << x.interval.bits) - 1 if x.interval.low >= 0 else -1
    if mask & ones == 0 and name == "and":
        return constant(0)
    if mask == 0 or (name == "and" and mask & ones == ones):
        return x
    return None


def _interval(name: str, a: Interval, b: Interval, bits: int) -> Interval:
    naturals = [x.high for x in (a, b) if x.low >= 0]
    if name == "and" and naturals:
        return Interval(0, min(naturals))
    if len(naturals) == 2:
        return Interval(
            max(a.low, b.low) if name == "or" else 0, min((1 << bits) - 1, sum(naturals))
        )
    return Interval(-(1 << bits), (1 << bits) - 1)


def _apply(
    symbol: str, name: str, on_flags: Callable[[Value, Value], Value], a: Value, b: Value
) -> Value:
    _require_integers(symbol, a, b)
    if (a.ints.interval | b.ints.interval | BIT) == BIT:
        return promote(on_flags(a, b), common_kind(a, b))
    return Value(combine(name, a.ints, b.ints), "int")


def _power_of_two(count: Ints) -> Value:
    if count.is_public:
        return arithmetic.power(number(2), Value(count, "int"))
    if count.interval.high > _LONGEST_SECRET_SHIFT:
        raise refuse(
            f"this shifts by up to {count.interval.high} bits; narrow the count with np.clip"
        )
    powers = np.array([1 << by for by in range(count.interval.high + 1)], object)
    return Value(lookups.lookup(public(powers), count), "int")


def _require_count(symbol: str, x: Value, count: Value) -> None:
    _require_integers(symbol, x, count)
    if count.low < 0:
        raise refuse(
            f"the count of {symbol} can be negative; narrow it with np.clip(count, 0, ...)"
        )


def _require_integers(symbol: str, *values: Value) -> None:
    if common_kind(*values) not in ("bool", "int"):
        raise refuse(
            f"{symbol} needs integers or booleans; put each comparison in brackets, "
            "as in (x > 0) & (y > 0)"
        )
