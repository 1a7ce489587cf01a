"""Between bytes and integers, as Python's `int.from_bytes` and `int.to_bytes`, on arrays too."""

import operator
from typing import Any

import numpy as np

from cotally.integers import pack, unpack
from cotally.lower.arrays import bitwise
from cotally.lower.arrays.variables import Variable
from cotally.lower.binary.strings import as_bytes, digits_of, joined
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import holds_secret, lift
from cotally.lower.traced.secret import Secret


def from_bytes(x: Any, byteorder: str = "big", *, signed: bool = False) -> Any:
    """The integer that each string of bytes spells."""
    digits = digits_of(x)
    *shape, length = digits.shape
    weights = np.array([1 << 8 * place for place in _places(length, byteorder)], object)
    if digits.is_public:
        total = public(np.asarray(digits.values().astype(object) @ weights, object))
    else:
        rows = digits.reshape((1, digits.size // length, length))
        total = int_arithmetic.matmul(rows, public(weights.reshape(1, length, 1))).reshape(
            tuple(shape)
        )
    if signed and length:
        top = digits.along(len(shape), 0 if byteorder == "big" else length - 1)
        half = 1 << 8 * length - 1
        total = int_arithmetic.subtract(
            total, int_arithmetic.multiply(compare.shift_right(top, 7), 2 * half)
        )
        total = total.narrow(Interval(-half, half - 1))
    return as_integers(total)


def to_bytes(x: Any, length: int, byteorder: str = "big", *, signed: bool = False) -> Any:
    """`length` bytes for each integer. Its whole range must fit."""
    return as_bytes(digits_for(integers_of(x), operator.index(length), byteorder, signed))


def digits_for(x: Ints, length: int, byteorder: str = "big", signed: bool = False) -> Ints:
    if length < 1 or x.interval.bits + signed > 8 * length or (x.interval.low < 0 and not signed):
        raise refuse(
            f"integers from {x.interval} do not fit in {length} "
            f"{'signed' if signed else 'unsigned'} bytes; narrow them with np.clip or %"
        )
    digits = [
        bitwise.combine("and", compare.shift_right(x, 8 * place), constant(255))
        for place in _places(length, byteorder)
    ]
    return joined([digit.reshape((*x.shape, 1)) for digit in digits], len(x.shape))


def integers_of(x: object) -> Ints:
    if not holds_secret(x):
        array = np.asarray(x, object)
        if all(isinstance(item, int | np.integer | np.bool_) for item in array.flat):
            return public(np.array([int(item) for item in array.flat], object).reshape(array.shape))
    elif (value := lift(x)).kind in ("bool", "int") and value.missing is None:
        return value.ints
    raise refuse("this needs integers, of which none can be missing")


def as_integers(x: Ints) -> Any:
    if not x.is_public:
        return Secret(Variable(Value(x, "int")))
    array = unpack(pack(x.values())).reshape(x.shape)
    return array if x.shape else array.item()


def _places(length: int, byteorder: str) -> range:
    if byteorder not in ("big", "little"):
        raise refuse(f'byteorder must be "big" or "little", not {byteorder!r}')
    return range(length) if byteorder == "little" else range(length - 1, -1, -1)
