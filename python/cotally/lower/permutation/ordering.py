"""Stable sorting of integer arrays along their last axis, in whichever way is cheapest."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cotally import _engine
from cotally.lower.core import indexing, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import index_bits
from cotally.lower.core.ints import (
    Ints,
    common_shape,
    concatenate,
    public,
    result_of,
    without_repeats,
)
from cotally.lower.core.layout import Array
from cotally.lower.permutation import networks, shuffled

_LONGEST_NETWORK = 64  # Beyond this, a network's rounds and instructions outweigh any saving.
_USUAL_FIELD = 128


def sort_by(keys: Sequence[Ints], columns: Sequence[Ints]) -> list[Ints]:
    """The columns in stable order of the keys, of which the first counts most.

    All are broadcast together, and sorted along the last axis. A key is returned only if it is
    also among the columns.
    """
    shape = common_shape(*keys, *columns)
    keys = _unique([key.broadcast(shape) for key in keys])
    columns = [column.broadcast(shape) for column in columns]
    moving = _unique(columns)
    if not keys or not moving:
        return columns
    # The least significant keys first: each later pass keeps their order among its ties.
    passes, moved = packed(keys), moving
    while passes:
        key = passes.pop()
        both = _rearranged(key, [*passes, *moved], _sort)
        passes, moved = both[: len(passes)], both[len(passes) :]
    return [
        next((y for x, y in zip(moving, moved, strict=True) if x.is_same(c)), c) for c in columns
    ]


def permute(places: Ints, columns: Sequence[Ints]) -> list[Ints]:
    """Moves each element along the last axis to its place, for far less than a sort costs.

    The caller must have proved that `places` holds each of 0, 1, ... once along that axis: they
    are opened after a shuffle, so anything else would leak.
    """
    shape = common_shape(places, *columns)
    columns = [column.broadcast(shape) for column in columns]
    if 0 in shape or shape[-1] == 1 or not columns:
        return columns
    return _rearranged(places.broadcast(shape), columns, shuffled.permute)


def order_of(keys: Sequence[Ints]) -> Ints:
    """The positions in stable order of the keys. It is remembered that they are a permutation."""
    rows = common_shape(*keys)[-1]
    (order,) = sort_by(keys, [public(np.arange(rows))])
    if order.is_public:
        return order
    distinct = order.distinct()
    node = distinct.node()
    current().orders[node] = rows
    return result_of(node, distinct.shape).broadcast(order.shape)


def orders_behind(x: Ints) -> Ints | None:
    """If `x` is a view of a result of `order_of`, all of that, with a permutation in each row."""
    if not isinstance(x.source, Node) or not (rows := current().orders.get(x.source)):
        return None
    return result_of(x.source, (x.source.length // rows, rows))


def is_permutation(x: Ints) -> bool:
    """Whether `x` is known to hold each of 0, 1, ... once along its last axis."""
    orders = orders_behind(x)
    if orders is None or (rows := orders.shape[1]) != x.shape[-1]:
        return False
    offset, (*strides, step) = x.layout.offset, x.layout.strides
    whole_rows = (offset % rows, step) in ((0, 1), (rows - 1, -1))
    return whole_rows and not any(stride % rows for stride in strides)


def _unique(arrays: Sequence[Ints]) -> list[Ints]:
    """Each once, without those that are the same all along the last axis."""
    kept: list[Ints] = []
    for x in arrays:
        if x.size and x.distinct().shape[-1] > 1 and not any(map(x.is_same, kept)):
            kept.append(x)
    return kept


def packed(keys: Sequence[Ints]) -> list[Ints]:
    """As few keys with the same order as can be, without calling for a larger field."""
    settings, rows = current().settings, keys[0].shape[-1]
    spare = index_bits(rows) + _engine.sort_comparisons(keys[0].size // rows, rows).bit_length() + 1
    room = settings.widest_masked - max(settings.field_bits - _USUAL_FIELD, 0) - spare
    if any(key.interval.width.bit_length() > room for key in keys):
        room = settings.widest_masked - spare
    passes = [keys[0]]
    for key in keys[1:]:
        radix = key.interval.width + 1
        if ((passes[-1].interval.width + 1) * radix - 1).bit_length() <= room:
            passes[-1] = int_arithmetic.add(
                int_arithmetic.multiply(_from_zero(passes[-1]), radix), _from_zero(key)
            )
        else:
            passes.append(key)
    return passes


def _from_zero(x: Ints) -> Ints:
    return int_arithmetic.subtract(x, x.interval.low)


def _rearranged(
    key: Ints, columns: Sequence[Ints], move: Callable[[Ints, Ints], Ints]
) -> list[Ints]:
    """Calls `move` on the shapes (batch, 1, rows) and (batch, columns, rows).

    Along an axis on which the key repeats, one order serves all, so that axis counts as columns.
    """
    shape, last = key.shape, len(key.shape) - 1
    if key.is_public:
        order = np.argsort(key.values(), kind="stable")
        return [_along(column, order) for column in columns]
    distinct = key.distinct()
    own = [axis for axis in range(last) if distinct.shape[axis] > 1]
    axes = [*own, *(axis for axis in range(last) if axis not in own), last]
    batch, rows = distinct.size // shape[-1], shape[-1]
    # What repeats in both the key and a column moves once.
    parts = [without_repeats(key, column)[1].transpose(axes) for column in columns]
    flat = distinct.reshape((batch, 1, rows))
    tables = [part.reshape((batch, part.size // distinct.size, rows)) for part in parts]
    alone = len(columns) == 1 and columns[0].is_same(key)
    moved, results, start = move(flat, flat if alone else concatenate(tables, 1)), [], 0
    for part, table in zip(parts, tables, strict=True):
        result = moved.along(1, range(start, start + table.shape[1])).narrow(part.interval)
        results.append(result.reshape(part.shape).transpose(np.argsort(axes).tolist()))
        start += table.shape[1]
    return [result.broadcast(shape) for result in results]


def _along(x: Ints, order: Array) -> Ints:
    key = (*np.indices(x.shape, sparse=True)[:-1], order)
    return indexing.pick(x, indexing.parse(key, x.shape))


def _sort(key: Ints, cells: Ints) -> Ints:
    _, columns, rows = cells.shape
    values, bits = key.interval.width + 1, key.interval.width.bit_length()
    # Ties need no order if nothing tells them apart, and one comparison never swaps them.
    tie_bits = 0 if cells.is_same(key) or rows == 2 else index_bits(rows)
    network = math.inf
    if rows <= _LONGEST_NETWORK:
        exchanges = sum(lower.size for lower, _ in networks.layers(rows))
        network = exchanges * (shuffled.comparison_cost(bits + tie_bits) + columns + 1)

    if is_permutation(key):
        return shuffled.permute(key, cells)
    if network <= shuffled.sort_cost(rows, values, columns):
        if cells.is_same(key):
            return networks.sort(key, [])[0]
        if tie_bits:
            key = int_arithmetic.add(
                int_arithmetic.multiply(_from_zero(key), rows), public(np.arange(rows))
            )
        return networks.sort(key, [cells])[1]
    return shuffled.sort(_from_zero(key), cells)
