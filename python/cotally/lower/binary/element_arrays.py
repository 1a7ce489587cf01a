"""What a program holds for `mpc.BinaryElement`, on secrets and on plain data alike."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from cotally.integers import pack, unpack
from cotally.lower.arrays.variables import Variable
from cotally.lower.binary import conversions, elements
from cotally.lower.binary.elements import Elements
from cotally.lower.binary.polynomials import BITS
from cotally.lower.binary.strings import as_bytes
from cotally.lower.core import compare
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import OwnFunctions, holds_secret, lift
from cotally.lower.traced.secret import Secret
from cotally.study.forms import Form

_ADVICE = (
    "binary elements have +, -, *, /, **, &, ==, sum, np.where and mpc.lookup; "
    "mpc.from_binary(x) makes integers of them"
)


def to_binary(x: Any) -> Any:
    """The element of GF(2**128) whose coefficients are the bits of each integer.

    The integers' whole range must lie from 0 to 2**128 - 1.
    """
    return x if isinstance(x, BinaryArray) else BinaryArray(_of_integers(x))


def from_binary(x: Any) -> Any:
    """The integer whose bits are the coefficients of each element."""
    given = _elements(x)
    if given.source is None:
        return plain(given.items)
    integers = lift(conversions.from_bytes(as_bytes(elements.digits_of(given)), "little")).ints
    return conversions.as_integers(integers.narrow(Interval(0, given.high)))


def plain(integers: Array) -> Any:
    """As a run gives elements."""
    array = unpack(pack(integers)).reshape(integers.shape)
    return array if array.shape else array.item()


def _of_integers(x: object) -> Elements:
    integers = conversions.integers_of(x)
    interval = integers.interval
    if interval.low < 0 or interval.bits > BITS:
        raise refuse(f"a binary element is an integer from 0 to 2**{BITS} - 1, not {interval}")
    if integers.is_public:
        return elements.constants(integers.values())
    digits = conversions.digits_for(integers, -(-interval.bits // 8), "little")
    return elements.from_digits(digits, interval.high)


def _elements(x: object) -> Elements:
    """A public integer stands for the element that has its bits."""
    if isinstance(x, BinaryArray):
        return x._elements
    if not holds_secret(x):
        return _of_integers(x)
    if isinstance(x, list | tuple):
        return elements.joined(np.stack, [_elements(item) for item in x])
    raise refuse("this secret is no binary element; mpc.to_binary(x) makes one of an integer")


def _flags(bits: Ints) -> Any:
    return (
        bits.values().astype(bool)[()] if bits.is_public else Secret(Variable(Value(bits, "bool")))
    )


def _add(a: object, b: object) -> Elements:
    return elements.add(_elements(a), _elements(b))


def _power(x: object, exponent: object) -> Elements:
    if not isinstance(exponent, int | np.integer):
        raise refuse("the exponent of a binary element must be one public integer")
    return elements.power(_elements(x), int(exponent))


def _sum(a: object, axis: int | None = None) -> Elements:
    x = _elements(a)
    return elements.total(x.moved(np.ravel), 0) if axis is None else elements.total(x, axis)


def _where(condition: object, a: object, b: object) -> Elements:
    bits = _of_integers(condition)
    if bits.high > 1:
        raise refuse("the condition for binary elements must be true or false; write x != 0")
    return elements.add(_elements(b), elements.multiply(bits, _add(a, b)))


def _take(table: object, index: object, axis: int | None = None) -> Elements:
    entries = _elements(table)
    if not holds_secret(index):
        return entries.moved(lambda items: np.take(items, np.asarray(index), axis))
    if entries.source or axis != 0 or not entries.shape:
        raise refuse("write mpc.lookup(table, x), with a plain table of integers and an element x")
    return elements.look_up(entries, _elements(index))


def _joining(join: Callable[..., Array]) -> Callable[..., Elements]:
    return lambda arrays, axis=0: elements.joined(
        lambda items: join(items, axis), [_elements(x) for x in arrays]
    )


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("add", "subtract", "bitwise_xor"), _add),
    **dict.fromkeys(("negative", "positive", "copy"), _elements),
    "multiply": lambda a, b: elements.multiply(_elements(a), _elements(b)),
    "divide": lambda a, b: elements.multiply(_elements(a), _power(b, -1)),
    "power": _power,
    "bitwise_and": lambda a, b: elements.bitwise_and(_elements(a), _elements(b)),
    "equal": lambda a, b: _flags(elements.is_zero(_add(a, b))),
    "not_equal": lambda a, b: _flags(compare.flip(elements.is_zero(_add(a, b)))),
    "sum": _sum,
    "where": _where,
    "take": _take,
    "concatenate": _joining(np.concatenate),
    "stack": _joining(np.stack),
    "reshape": lambda a, shape: _elements(a).moved(lambda items: items.reshape(shape)),
    "transpose": lambda a, axes=None: _elements(a).moved(lambda items: items.transpose(axes)),
}


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: self._apply(name, (self, *args), kwargs)


def _operators(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The plain and reflected forms."""
    return _method(name), lambda self, other: self._apply(name, (other, self), {})


class BinaryArray(OwnFunctions):
    """It never changes, so `+=` gives the name a new array."""

    __slots__ = ("_elements",)

    def __init__(self, given: Elements) -> None:
        self._elements = given

    @property
    def shape(self) -> Shape:
        return self._elements.shape

    def _form(self) -> Form:
        return Form("array", self.shape, (), frozenset([None]), id(self))

    def _apply(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        try:
            inspect.signature(_FUNCTIONS[name]).bind(*args, **kwargs)
        except (KeyError, TypeError):
            raise refuse(f"this use of np.{name} is not supported: {_ADVICE}") from None
        result = _FUNCTIONS[name](*args, **kwargs)
        return BinaryArray(result) if isinstance(result, Elements) else result

    def __len__(self) -> int:
        return len(self._elements.items)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(len(self)))

    def __getitem__(self, key: Any) -> BinaryArray:
        if holds_secret(key):
            raise refuse("binary elements are indexed by public numbers; choose with np.where")
        return BinaryArray(self._elements.moved(lambda items: items[key]))

    def reshape(self, *shape: object) -> Any:
        return self._apply("reshape", (self, shape[0] if len(shape) == 1 else shape), {})

    def __repr__(self) -> str:
        if self._elements.source is None:
            return f"mpc.to_binary({self._elements.items.tolist()})"
        return f"<secret binary elements of shape {self.shape}>"

    def __getattr__(self, name: str) -> NoReturn:
        if name == "_variable":  # All that takes numbers asks for this.
            raise refuse(f"this needs numbers: {_ADVICE}")
        raise AttributeError(f"there is no .{name}: {_ADVICE}")

    def _refused(self, *args: object, **kwargs: object) -> NoReturn:
        raise refuse(f"this is not supported: {_ADVICE}")

    __add__, __radd__ = __sub__, __rsub__ = __xor__, __rxor__ = _operators("add")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __pow__, __rpow__ = _operators("power")
    __and__, __rand__ = _operators("bitwise_and")
    __eq__, __ne__ = _method("equal"), _method("not_equal")
    __neg__ = __pos__ = copy = _method("copy")
    sum, T = _method("sum"), property(_method("transpose"))
    __lt__ = __le__ = __gt__ = __ge__ = __mod__ = __floordiv__ = __matmul__ = __or__ = _refused
    __lshift__ = __rshift__ = __invert__ = __abs__ = __setitem__ = __contains__ = _refused
    __bool__ = __int__ = __index__ = __float__ = __array__ = __hash__ = _refused
