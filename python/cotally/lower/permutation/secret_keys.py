"""NumPy's indexing and item assignment, by keys that hold secret integers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cotally.lower.core import compare, indexing, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, common_shape, constant, public
from cotally.lower.core.layout import Array, Shape
from cotally.lower.permutation import gathering, ordering, shuffled, subscripts


@dataclass(frozen=True)
class SecretKey:
    plain: indexing.Key  # With zeros in place of the secrets.
    secrets: dict[int, Ints]  # Positions from 0 up, by the axes of `plain.arrays`.

    def pick(self, x: Ints) -> Ints:
        return _pick(x, self)

    def assign(self, x: Ints, new: Ints) -> Ints:
        return _assign(x, self, new)


def parse(entries: Sequence[object], shape: Shape) -> subscripts.Key:
    """Any entry may be an array of `Ints`."""
    zeros = [np.zeros(x.shape, np.int64) if isinstance(x, Ints) else x for x in entries]
    plain = indexing.parse(tuple(zeros), shape)
    if not any(isinstance(entry, Ints) for entry in entries):
        return plain
    lengths = constant(0, shape).layout.index(plain.basic).shape
    axes, secrets = iter(plain.arrays), {}
    for entry in entries:
        if isinstance(entry, Ints):
            axis = next(axes)
            secrets[axis] = _from_zero(entry, lengths[axis])
        else:
            for _ in range(indexing.arrays_in(entry)):
                next(axes)
    return SecretKey(plain, secrets)


def _pick(x: Ints, key: SecretKey) -> Ints:
    parts = _Parts(x.shape, key)
    if 0 in parts.picked_shape:
        return constant(0, parts.picked_shape)
    table = parts.table(x)
    rows = _reordered(table, parts) or gathering.gather(table, parts.grouped(parts.index))
    return parts.as_picked(rows)


def _assign(x: Ints, key: SecretKey, new: Ints) -> Ints:
    parts = _Parts(x.shape, key)
    new = indexing.fitted(new, parts.picked_shape)
    if new.size == 0:
        return x
    targets = parts.table(public(np.arange(x.size).reshape(x.shape))).values()
    if np.unique(targets).size < targets.size:
        # The batches overlap, so their writes must be ordered as one.
        everything = {axis: public(at) for axis, at in key.plain.arrays.items()} | key.secrets
        return _assign(x, SecretKey(key.plain, everything), new)
    table, index, rows = parts.table(x), parts.grouped(parts.index), parts.as_rows(new)
    if index.shape[1] == table.shape[1] and ordering.is_permutation(index):
        places = index.reshape((index.shape[0], 1, index.shape[1]))
        table = ordering.permute(places, [rows.transpose((0, 2, 1))])[0].transpose((0, 2, 1))
    else:
        table = gathering.scatter(table, index, rows)
    flat = x.reshape((x.size,))
    return indexing.assign(flat, indexing.parse(targets, flat.shape), table).reshape(x.shape)


class _Parts:
    """A key as `gathering` takes it: the public arrays choose the batch, and the secret ones,
    joined into one index, the row. The axes that no array indexes are the columns."""

    def __init__(self, shape: Shape, key: SecretKey) -> None:
        self.key = key
        lengths = constant(0, shape).layout.index(key.plain.basic).shape
        self.known = {a: at for a, at in key.plain.arrays.items() if a not in key.secrets}
        self.others = [axis for axis in range(len(lengths)) if axis not in key.plain.arrays]
        self.row_shape = tuple(lengths[axis] for axis in self.others)
        self.rows = math.prod(lengths[axis] for axis in key.secrets)

        index = constant(0)
        for axis in sorted(key.secrets):
            index = int_arithmetic.add(
                int_arithmetic.multiply(index, lengths[axis]), key.secrets[axis]
            )
        batches = np.broadcast_shapes(*(at.shape for at in self.known.values()))
        self.index = index.broadcast(common_shape(index, constant(0, batches)))
        ndim = len(self.index.shape)
        batches = (1,) * (ndim - len(batches)) + batches
        self.batch = math.prod(batches)
        self.axes = sorted(range(ndim), key=lambda axis: batches[axis] == 1)

        # Where the index's axes and then the row's lie in NumPy's result.
        self.result_axes = list(range(ndim, ndim + len(self.others)))
        self.result_axes[key.plain.destination : key.plain.destination] = range(ndim)
        both = (*self.index.shape, *self.row_shape)
        self.picked_shape = tuple(both[axis] for axis in self.result_axes)

    def table(self, x: Ints) -> Ints:
        x = x.view(x.layout.index(self.key.plain.basic))
        x = x.transpose([*self.known, *sorted(self.key.secrets), *self.others])
        positions = tuple(int(at.item()) if at.size == 1 else at for at in self.known.values())
        x = indexing.pick(x, indexing.parse(positions, x.shape))
        return x.reshape((self.batch, self.rows, math.prod(self.row_shape)))

    def grouped(self, index: Ints) -> Ints:
        return index.transpose(self.axes).reshape((self.batch, index.size // self.batch))

    def as_picked(self, rows: Ints) -> Ints:
        shape = (*(self.index.shape[axis] for axis in self.axes), *self.row_shape)
        return rows.reshape(shape).transpose(self._to_result())

    def as_rows(self, picked: Ints) -> Ints:
        shape = (self.batch, self.index.size // self.batch, math.prod(self.row_shape))
        return picked.transpose(np.argsort(self._to_result()).tolist()).reshape(shape)

    def _to_result(self) -> list[int]:
        return [self.axes.index(at) if at in self.axes else at for at in self.result_axes]


def _reordered(table: Ints, parts: _Parts) -> Ints | None:
    """For indices out of an `argsort`, if it is cheaper to put the whole table in that order."""
    orders, (batch, rows, columns) = ordering.orders_behind(parts.index), table.shape
    if orders is None or orders.shape[1] != rows:
        return None
    directly = parts.index.size // batch * columns * (3 * rows**0.5 if table.is_public else rows)
    if directly < shuffled.permute_cost(rows, columns) + shuffled.permute_cost(rows, 1):
        return None
    positions: Array = parts.grouped(public(parts.index.layout.positions())).values()
    order, place = np.divmod(positions, rows)
    if (order != order[:, :1]).any():
        return None
    (ranks,) = ordering.permute(orders, [public(np.arange(rows))])
    ranks = indexing.pick(ranks, indexing.parse(order[:, :1], ranks.shape))
    (moved,) = ordering.permute(ranks, [table.transpose((0, 2, 1))])
    return gathering.gather(moved.transpose((0, 2, 1)), public(place))


def _from_zero(index: Ints, length: int) -> Ints:
    low, high = index.interval.low, index.interval.high
    if index.size and (low < -length or high >= length):
        raise refuse(
            f"this index can range from {index.interval}, which leaves an axis of size {length}. "
            f"Narrow it with np.clip(i, 0, {length - 1}) or mpc.check_range(i, 0, {length - 1})"
        )
    if low >= 0:
        return index
    wrapped = int_arithmetic.add(index, int_arithmetic.multiply(compare.is_negative(index), length))
    return wrapped.narrow(Interval(0, length - 1))
