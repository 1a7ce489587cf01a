"""Strings of bytes, secret or plain, as arrays whose last axis is the bytes.

One string behaves as `bytes` does, and an array of them as a list does. Both also have `^`, and an
array has NumPy's `x[:, :4]`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn, SupportsIndex

import numpy as np

from cotally.lower.arrays import bitwise
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import compare, indexing, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, concatenate, public
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import Symbol
from cotally.lower.traced.secret import Secret
from cotally.study.forms import Form
from cotally.study.steps import Placeholder

_ADVICE = "secret bytes have ^, +, ==, slices and len; mpc.from_bytes(x) makes a number of them"


def is_bytes(x: object) -> bool:
    if isinstance(x, list | tuple):
        return len(x) > 0 and all(map(is_bytes, x))
    return isinstance(x, bytes | bytearray | SecretBytes)


def digits_of(x: object) -> Ints:
    if isinstance(x, SecretBytes):
        return x._digits
    if isinstance(x, bytes | bytearray):
        return public(np.frombuffer(x, np.uint8))
    if not isinstance(x, list | tuple) or not is_bytes(x):
        raise refuse(
            f"expected bytes or a list of them, not {type(x).__name__}; declare the input as "
            "mpc.Bytes(n), or convert it with mpc.to_bytes(x, n)"
        )
    rows = [digits_of(item) for item in x]
    if len({row.shape for row in rows}) > 1:
        raise refuse("the strings of bytes in a list must all have the same length")
    return joined([row.reshape((1, *row.shape)) for row in rows], 0)


def joined(parts: list[Ints], axis: int) -> Ints:
    """Plain parts stay plain, even outside a traced program."""
    if all(part.is_public for part in parts):
        return public(np.concatenate([part.values() for part in parts], axis))
    return concatenate(parts, axis)


def as_bytes(digits: Ints) -> Any:
    return plain_bytes(digits.values()) if digits.is_public else SecretBytes(digits)


def plain_bytes(array: Array) -> Any:
    return (
        PlainBytes(array.astype(np.uint8).tobytes())
        if array.ndim == 1
        else PlainStrings(map(plain_bytes, array))
    )


def built_in_bytes(array: Array) -> Any:
    return (
        array.astype(np.uint8).tobytes()
        if array.ndim == 1
        else [built_in_bytes(row) for row in array]
    )


def _xor(a: object, b: object) -> Any:
    if isinstance(b, Placeholder):
        return NotImplemented
    x, y = digits_of(a), digits_of(b)
    if x.shape[-1] != y.shape[-1]:
        raise refuse(f"^ needs bytes of the same length, not {x.shape[-1]} and {y.shape[-1]}")
    return as_bytes(bitwise.combine("xor", x, y))


def _item(x: object, key: object) -> Any:
    digits = digits_of(x)
    entries = key if isinstance(key, tuple) else (key,)
    reaches_bytes = len(entries) == len(digits.shape) or ... in entries[:-1]
    if None in entries or (reaches_bytes and not isinstance(entries[-1], slice | SupportsIndex)):
        raise refuse("bytes are indexed by a public number or a slice")
    picked = indexing.pick(digits, indexing.parse(key, digits.shape))
    if not reaches_bytes or isinstance(entries[-1], slice):
        return as_bytes(picked)
    return picked.values()[()] if picked.is_public else Secret(Variable(Value(picked, "int")))


def _equal(a: object, b: object) -> Any:
    """One answer, but one for each string where an array meets a single string."""
    x, y = digits_of(a), digits_of(b)
    is_whole = len(x.shape) == len(y.shape)
    if x.shape != y.shape if is_whole else x.shape[-1] != y.shape[-1]:
        raise refuse("these bytes differ in length, so they are never equal")
    differences = bitwise.combine("xor", x, y)
    differences = differences.reshape((differences.size,)) if is_whole else differences
    same = compare.is_zero(
        int_arithmetic.total(compare.flip(compare.is_zero(differences)), len(differences.shape) - 1)
    )
    return same.values().astype(bool) if same.is_public else Secret(Variable(Value(same, "bool")))


class SecretBytes(Symbol):
    __slots__ = ("_digits",)
    __array_ufunc__ = None

    def __init__(self, digits: Ints) -> None:
        self._digits = digits

    @property
    def shape(self) -> Shape:
        return self._digits.shape[:-1]

    def _form(self) -> Form:
        return Form("array", self.shape, (), frozenset([None]), id(self))

    def __len__(self) -> int:
        return self._digits.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __add__(self, other: object) -> Any:
        return as_bytes(joined([self._digits, digits_of(other)], 0))

    def __radd__(self, other: object) -> Any:
        return as_bytes(joined([digits_of(other), self._digits], 0))

    def __ne__(self, other: object) -> Any:
        return ~_equal(self, other)

    def __repr__(self) -> str:
        return f"<{self._digits.shape[-1]} secret bytes of shape {self.shape}>"

    def __getattribute__(self, name: str) -> Any:
        if name == "_variable":  # All that takes numbers asks for this.
            raise refuse(f"bytes are not numbers: {_ADVICE}")
        return super().__getattribute__(name)

    def _refused(self, *args: object, **kwargs: object) -> NoReturn:
        raise refuse(f"this is not supported: {_ADVICE}")

    __getitem__ = _item
    __xor__ = __rxor__ = _xor
    __eq__ = _equal
    __bool__ = __bytes__ = __array__ = __array_function__ = __contains__ = __hash__ = _refused


class PlainBytes(bytes):
    """What a program called on plain data gets for `mpc.Bytes`."""

    __xor__ = __rxor__ = _xor

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return PlainBytes(part) if isinstance(key, slice) else part

    def __add__(self, other: Any) -> Any:
        return PlainBytes(bytes(self) + other) if isinstance(other, bytes) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return PlainBytes(other + bytes(self))


class PlainStrings(list[Any]):
    """The same for an array."""

    __xor__ = __rxor__ = _xor

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(key) if isinstance(key, int) else _item(self, key)

    def __eq__(self, other: object) -> Any:
        return _equal(self, other) if isinstance(other, bytes) else super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        return np.logical_not(self == other)


def with_operators(x: Any) -> Any:
    """Plain bytes that behave as secret ones do."""
    return plain_bytes(digits_of(x).values()) if is_bytes(x) and digits_of(x).is_public else x
