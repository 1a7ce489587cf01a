"""Arrays of elements of GF(2**128), public or secret, and the instructions that work on them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from cotally.lower.arrays import bitwise
from cotally.lower.binary import polynomials
from cotally.lower.binary.polynomials import BITS
from cotally.lower.core import compare
from cotally.lower.core.graph import Attribute, Blob, Node, current, refuse
from cotally.lower.core.intervals import WHOLE_FIELD, Interval
from cotally.lower.core.ints import Ints, emit, public
from cotally.lower.core.layout import Array, Shape

BYTES = BITS // 8
_LARGEST = 2**BITS - 1
_MOST_INDEX_BITS = 16


@dataclass(frozen=True, eq=False)
class Elements:
    """A secret array is a view of an instruction's result. An empty one is always public."""

    source: Node | None
    items: Array  # Positions in the source, or else Python's integers.
    high: int  # No element is a larger integer.

    @property
    def shape(self) -> Shape:
        return self.items.shape

    def moved(self, move: Callable[[Array], object]) -> "Elements":
        items = np.asarray(move(self.items), self.items.dtype)
        return replace(self, items=items) if items.size else constants(items)

    def node(self) -> Node:
        """An instruction whose result is this secret array, flat."""
        assert self.source
        if np.array_equal(self.items.ravel(), np.arange(self.source.length)):
            return self.source
        return joined(np.concatenate, [self.moved(np.ravel)]).node()


def constants(integers: object) -> Elements:
    items = np.array(integers, object)
    return Elements(None, items, max(items.flat, default=0))


def from_digits(digits: Ints, high: int = _LARGEST) -> Elements:
    """The last axis holds each element's bytes, the lowest first."""
    *shape, length = digits.shape
    if digits.is_public:
        return constants(digits.values().astype(object) @ _place_values(length))
    if current().settings.security > 64:
        raise refuse("binary elements need security 40 or 64; 128 is for the prime field only")
    return _emit("from_bytes", [digits.node()], tuple(shape), high, bytes=length)


def digits_of(x: Elements) -> Ints:
    """Undoes `from_digits`, with no more bytes than the largest element needs."""
    length = max(-(-x.high.bit_length() // 8), 1)
    if x.source is None:
        return public(x.items[..., None] // _place_values(length) % 256)
    digits = emit("binary_to_bytes", [x.node()], (*x.shape, BYTES), Interval(0, 255))
    return digits.along(len(x.shape), range(length))


def joined(join: Callable[[list[Array]], Array], parts: Sequence[Elements]) -> Elements:
    """`join` is a function such as `np.concatenate`."""
    return _sums(lambda arrays: join(arrays)[..., None], parts)


def add(a: Elements, b: Elements) -> Elements:
    return _sums(lambda arrays: np.stack(np.broadcast_arrays(*arrays), -1), [a, b])


def total(x: Elements, axis: int) -> Elements:
    return _sums(lambda arrays: np.moveaxis(arrays[0], axis, -1), [x])


def multiply(a: Elements, b: Elements) -> Elements:
    shape = np.broadcast_shapes(a.shape, b.shape)
    a, b = (x.moved(lambda items: np.broadcast_to(items, shape)) for x in (a, b))
    a, b = (a, b) if a.source else (b, a)
    if a.source is None:
        return constants(np.frompyfunc(polynomials.product, 2, 1)(a.items, b.items))
    high = _all_ones(a.high.bit_length() + b.high.bit_length() - 1)
    if b.source is None:
        return _linear([a.source], a.items[..., None], b.items[..., None], high)
    return _emit("mul", [a.node(), b.node()], shape, high)


def inverse(x: Elements) -> Elements:
    """That of 0 is 0. The instruction would show a 0, so 1 takes its place meanwhile."""
    if x.source is None:
        return constants(np.frompyfunc(polynomials.inverse, 1, 1)(x.items))
    zeros = from_digits(is_zero(x).reshape((*x.shape, 1)), 1)
    return add(_emit("inverse", [add(x, zeros).node()], x.shape, _LARGEST), zeros)


def power(x: Elements, exponent: int) -> Elements:
    if exponent == 0:
        return constants(np.ones(x.shape, int))
    result = x = inverse(x) if exponent < 0 else x
    for bit in f"{abs(exponent) % _LARGEST or _LARGEST:b}"[1:]:
        result = multiply(result, result)
        result = multiply(result, x) if bit == "1" else result
    return result


def is_zero(x: Elements) -> Ints:
    digits, axis = digits_of(x), len(x.shape)
    while (length := digits.shape[-1]) > 1:
        halves = range(length - length // 2), range(length // 2, length)
        digits = bitwise.combine("or", *(digits.along(axis, half) for half in halves))
    return compare.is_zero(digits.along(axis, 0))


def bitwise_and(a: Elements, b: Elements) -> Elements:
    both = [digits_of(a), digits_of(b)]
    shared = range(min(x.shape[-1] for x in both))
    digits = bitwise.combine("and", *(x.along(len(x.shape) - 1, shared) for x in both))
    return from_digits(digits, min(a.high, b.high))


def look_up(table: Elements, index: Elements) -> Elements:
    """The table is public, and its first axis is indexed."""
    rows, bits = len(table.items), max(index.high.bit_length(), 1)
    if index.high >= rows and index.items.size:
        mask = 2 ** max(rows.bit_length() - 1, 0) - 1
        raise refuse(
            f"this element can be as large as {index.high}, but the table has {rows} entries; "
            f"to index by its lowest bits, write x & {mask}"
        )
    if index.source is None:
        return table.moved(lambda items: items[index.items.astype(int)])
    if bits > _MOST_INDEX_BITS:
        raise refuse(f"an element that indexes a table can have at most {_MOST_INDEX_BITS} bits")
    used = np.zeros((2**bits, *table.shape[1:]), object)
    used[: index.high + 1] = table.items[: index.high + 1]
    shape = (*index.shape, *table.shape[1:])
    return _emit("lookup", [index.node()], shape, table.high, table=_blob(used), bits=bits)


def _sums(arrange: Callable[[list[Array]], Array], parts: Sequence[Elements]) -> Elements:
    """`arrange` makes one array of the parts, whose last axis holds the terms of each sum."""
    weights = arrange([np.ones(x.shape, object) if x.source else x.items for x in parts])
    sources = list(dict.fromkeys(x.source for x in parts if x.source))
    if not sources or not weights.size:
        return constants(np.bitwise_xor.reduce(weights, axis=-1, initial=0))
    *firsts, one = accumulate((source.length for source in sources), initial=0)
    first = dict(zip(sources, firsts, strict=True))
    indices = [x.items + first[x.source] if x.source else np.full(x.shape, one) for x in parts]
    high = max(x.high for x in parts)
    high = high if weights.shape[-1] == 1 else _all_ones(high.bit_length())
    return _linear(sources, arrange(indices), weights, high)


def _linear(sources: Sequence[Node], indices: Array, weights: Array, high: int) -> Elements:
    *shape, terms = indices.shape
    found = Blob(indices.astype("<u8").tobytes(), None)
    return _emit(
        "linear", sources, tuple(shape), high, indices=found, weights=_blob(weights), terms=terms
    )


def _emit(
    op: str, operands: Sequence[Node], shape: Shape, high: int, /, **attributes: Attribute
) -> Elements:
    if not (size := math.prod(shape)):
        return constants(np.zeros(shape, int))
    node = current().add(f"binary_{op}", operands, size, WHOLE_FIELD, **attributes)
    return Elements(node, np.arange(size).reshape(shape), high)


def _blob(integers: Array) -> Blob:
    return Blob(b"".join(x.to_bytes(BYTES, "little") for x in integers.flat), None)


def _place_values(length: int) -> Array:
    return np.array([256**place for place in range(length)], object)


def _all_ones(bits: int) -> int:
    return (1 << min(max(bits, 0), BITS)) - 1
