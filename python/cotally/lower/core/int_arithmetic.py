"""Sums and products of integer arrays, exact, with their ranges."""

import math
import operator

import numpy as np

from cotally.lower.core.fields import check_growth
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import (
    Ints,
    common_shape,
    constant,
    emit,
    fold,
    public,
)

_FOLDS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def add(a: Ints | int, b: Ints | int) -> Ints:
    a, b = _ints(a), _ints(b)
    if a.constant == 0 or b.constant == 0:
        return (b if a.constant == 0 else a).broadcast(common_shape(a, b))
    return _elementwise("add", a, b, a.interval + b.interval)


def subtract(a: Ints | int, b: Ints | int) -> Ints:
    a, b = _ints(a), _ints(b)
    if b.constant == 0:
        return a.broadcast(common_shape(a, b))
    if a.is_same(b):
        return constant(0, a.shape)
    return _elementwise("sub", a, b, a.interval - b.interval)


def multiply(a: Ints | int, b: Ints | int) -> Ints:
    a, b = _ints(a), _ints(b)
    if a.constant == 0 or b.constant == 0:
        return constant(0, common_shape(a, b))
    if a.constant == 1 or b.constant == 1:
        return (b if a.constant == 1 else a).broadcast(common_shape(a, b))
    if not a.is_same(b):
        return _elementwise("mul", a, b, a.interval * b.interval)
    if a.interval.low == 0 and a.interval.high == 1:
        return a
    return _elementwise("mul", a, b, a.interval.power(2))


def select(condition: Ints, if_one: Ints, if_zero: Ints) -> Ints:
    if condition.constant is not None:
        chosen = if_one if condition.constant else if_zero
        return chosen.broadcast(common_shape(condition, if_one, if_zero))
    result = add(if_zero, multiply(condition, subtract(if_one, if_zero)))
    return result.narrow(if_one.interval | if_zero.interval)


def total(x: Ints, axis: int) -> Ints:
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    count = x.shape[axis]
    if x.size == 0:
        return constant(0, shape)
    if count == 1 or x.layout.strides[axis] == 0:
        return multiply(x.along(axis, 0), count)
    interval = x.interval * Interval(count, count)
    if x.is_public:
        values = x.distinct().values().astype(np.int64 if interval.bits < 63 else object)
        return public(values.sum(axis, keepdims=True)).along(axis, 0).broadcast(shape)
    return emit("sum", [x.node()], shape, interval, **_around(x, axis))


def running_total(x: Ints, axis: int) -> Ints:
    if x.size == 0 or x.shape[axis] == 1:
        return x
    interval = x.interval * Interval(1, x.shape[axis])
    return emit("cumsum", [x.secret_node()], x.shape, interval, **_around(x, axis))


def matmul(a: Ints, b: Ints) -> Ints:
    """Multiplies the shapes (batch, rows, inner) and (batch, inner, columns)."""
    (batch, rows, inner), columns = a.shape, b.shape[2]
    shape = (batch, rows, columns)
    if a.constant == 0 or b.constant == 0:
        return constant(0, shape)
    if a.interval.wraps or b.interval.wraps:
        interval = a.interval * b.interval
    elif a.is_public:
        interval = _weighted(a, 2, b.interval)
    elif b.is_public:
        interval = _weighted(b, 1, a.interval)
    elif rows == columns == 1 and a.node() is b.node():
        interval = a.interval.power(2) * Interval(inner, inner)
    else:
        interval = a.interval * b.interval * Interval(inner, inner)
    operands = [a.secret_node() if b.is_public else a.node(), b.node()]
    return emit(
        "matmul", operands, shape, interval, batch=batch, rows=rows, inner=inner, columns=columns
    )


def _weighted(weights: Ints, axis: int, terms: Interval) -> Interval:
    gains = total(fold(lambda w: np.maximum(w, 0), weights), axis)
    losses = subtract(total(weights, axis), gains)
    least = add(multiply(gains, terms.low), multiply(losses, terms.high))
    most = add(multiply(gains, terms.high), multiply(losses, terms.low))
    return least.interval | most.interval


def _around(x: Ints, axis: int) -> dict[str, int]:
    outer, inner = math.prod(x.shape[:axis]), math.prod(x.shape[axis + 1 :])
    return {"outer": outer, "axis": x.shape[axis], "inner": inner}


def _ints(x: Ints | int) -> Ints:
    return constant(x) if isinstance(x, int) else x


def _elementwise(op: str, a: Ints, b: Ints, interval: Interval) -> Ints:
    if a.is_public and b.is_public:
        check_growth(interval, [])
        return fold(_FOLDS[op], a, b, magnitude=interval.magnitude)
    shape = common_shape(a, b)
    if 0 in shape:
        return constant(0, shape)
    a, b = a.distinct(), b.distinct()
    distinct = common_shape(a, b)
    nodes = [(x if x.size == 1 else x.broadcast(distinct)).node() for x in (a, b)]
    if op != "sub":
        nodes.sort(key=lambda node: node.number)
    return emit(op, nodes, distinct, interval).broadcast(shape)
