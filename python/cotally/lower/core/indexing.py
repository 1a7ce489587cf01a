"""NumPy's indexing and item assignment, by public keys."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, concatenate, constant, public, take
from cotally.lower.core.layout import Array, Layout, Shape

# A few long rows are picked as views, which spares an index for each of their elements.
_FEW_ROWS = 256


@dataclass(frozen=True)
class Key:
    """An index, checked against a shape."""

    basic: tuple[int | range | None, ...]  # Whole ranges stand in for the arrays.
    arrays: dict[int, Array]  # Positions from 0 up, by their axis once `basic` is applied.
    destination: int  # Where the arrays' axes go in the result.


def parse(key: object, shape: Shape) -> Key:
    entries = [_entry(entry) for entry in (key if isinstance(key, tuple) else (key,))]
    spare = len(shape) - sum(map(_axes_used, entries))
    ellipses = sum(entry is ... for entry in entries)
    if spare < 0:
        raise IndexError(f"too many indices for an array of shape {shape}")
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    advanced = any(isinstance(entry, np.ndarray) for entry in entries)

    basic: list[int | range | None] = []
    arrays: dict[int, Array] = {}
    lengths = iter(shape)
    for entry in entries if ellipses else [*entries, ...]:
        if entry is None:
            basic.append(None)
        elif entry is ...:
            basic += [range(next(lengths)) for _ in range(spare)]
        elif isinstance(entry, slice):
            basic.append(range(next(lengths))[entry])
        elif not advanced:
            basic.append(int(_from_zero(np.asarray(entry), next(lengths))))
        else:
            covered = tuple(next(lengths) for _ in range(_axes_used(entry)))
            for positions, length in zip(_positions(entry, covered), covered, strict=True):
                arrays[len(basic)] = _from_zero(positions, length)
                basic.append(range(length))

    places = [at for at, entry in enumerate(entries) if isinstance(entry, int | np.ndarray)]
    together = advanced and places[-1] - places[0] == len(places) - 1
    return Key(tuple(basic), arrays, min(arrays) if together else 0)


def pick(x: Ints, key: Key) -> Ints:
    layout = x.layout.index(key.basic)
    if not key.arrays:
        return x.view(layout)
    others = [axis for axis in range(len(layout.shape)) if axis not in key.arrays]
    row = layout.transpose(others)
    starts = np.asarray(sum(at * layout.strides[axis] for axis, at in key.arrays.items()))
    shape = (*starts.shape, *row.shape)
    if 0 in shape:
        picked = constant(0, shape)
    elif starts.size <= _FEW_ROWS < row.size:
        rows = [Layout(row.offset + int(at), row.shape, row.strides) for at in starts.flat]
        picked = concatenate([x.view(layout) for layout in rows], 0).reshape(shape)
    else:
        picked = take(x, np.asarray(np.add.outer(starts, row.positions())))
    axes = list(range(starts.ndim, len(shape)))
    axes[key.destination : key.destination] = range(starts.ndim)
    return picked.transpose(axes)


def assign(x: Ints, key: Key, new: Ints) -> Ints:
    """`x` with `new` in place of `x[key]`."""
    spans = [range(at, at + 1) if isinstance(at, int) else at for at in key.basic if at is not None]
    if not key.arrays and all(span.step == 1 for span in spans):
        new = fitted(new, x.layout.index(key.basic).shape)
        return _splice(x, spans, 0, new.reshape(tuple(map(len, spans)))) if new.size else x
    positions = np.arange(x.size)
    targets = pick(public(positions.reshape(x.shape)), key).values()
    new = fitted(new, targets.shape)
    positions[targets.reshape(-1)] = x.size + np.arange(new.size)
    both = concatenate([x.reshape((x.size,)), new.reshape((new.size,))], 0)
    return pick(both, parse(positions.reshape(x.shape), both.shape))


def arrays_in(entry: object) -> int:
    """How many of a key's `arrays` this entry gives, if the key has any."""
    return 0 if isinstance(entry, slice) else _axes_used(_entry(entry))


def _splice(x: Ints, spans: list[range], axis: int, new: Ints) -> Ints:
    if axis == len(spans):
        return new
    span = spans[axis]
    before, after = x.along(axis, range(span.start)), range(span.stop, x.shape[axis])
    middle = _splice(x.along(axis, span), spans, axis + 1, new)
    return concatenate([before, middle, x.along(axis, after)], axis)


def fitted(new: Ints, shape: Shape) -> Ints:
    while len(new.shape) > len(shape) and new.shape[0] == 1:
        new = new.along(0, 0)
    return new.broadcast(shape)


def _entry(entry: Any) -> Any:
    if entry is None or entry is ... or isinstance(entry, slice):
        return entry
    if isinstance(entry, int | np.integer) and not isinstance(entry, bool):
        return operator.index(entry)
    array = np.asarray(entry)
    if array.size == 0 and not isinstance(entry, np.ndarray):
        return array.astype(np.int64)
    if array.dtype == bool and array.ndim == 0:
        raise refuse("a secret cannot be indexed by a single True or False; write x[None]")
    if array.dtype.kind not in "biu":
        raise IndexError("an index must be made of integers, slices, '...', None or booleans")
    return array


def _axes_used(entry: object) -> int:
    if isinstance(entry, np.ndarray) and entry.dtype == bool:
        return entry.ndim
    return 0 if entry is None or entry is ... else 1


def _positions(entry: int | Array, covered: Shape) -> tuple[Array, ...]:
    array = np.asarray(entry)
    if array.dtype != bool:
        return (array,)
    if array.shape != covered:
        raise IndexError(f"a boolean index of shape {array.shape} does not match {covered}")
    return array.nonzero()


def _from_zero(positions: Array, length: int) -> Array:
    for extreme in (positions.min(), positions.max()) if positions.size else ():
        if not -length <= int(extreme) < length:
            raise IndexError(f"index {extreme} is out of bounds for an axis of size {length}")
    return np.asarray(positions.astype(np.int64) % max(length, 1))
