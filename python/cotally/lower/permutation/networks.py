"""Sorting a few rows by a fixed network of comparisons."""

import functools
from collections.abc import Sequence

import numpy as np

from cotally.lower.core import compare, indexing, int_arithmetic
from cotally.lower.core.ints import Ints, concatenate
from cotally.lower.core.layout import Array


@functools.cache
def layers(rows: int) -> list[tuple[Array, Array]]:
    """The lower and upper positions that each step compares (Batcher's merge exchange)."""
    found, positions = [], np.arange(rows)
    powers = [1 << bit for bit in reversed(range((rows - 1).bit_length()))]
    for p in powers:
        for distance, half in [(p, 0), *((q - p, p) for q in powers if q > p)]:
            lower = positions[(positions & p == half) & (positions + distance < rows)]
            if lower.size:
                found.append((lower, lower + distance))
    return found


def sort(key: Ints, others: Sequence[Ints]) -> list[Ints]:
    """The key and the others, in order of the key along the last axis. Ties may change places."""
    arrays, rows = [key, *others], key.shape[-1]
    for lower, upper in layers(rows):
        swap = compare.less(_at(arrays[0], upper), _at(arrays[0], lower))
        arrays = [_exchanged(x, swap, lower, upper) for x in arrays]
    return arrays


def _exchanged(x: Ints, swap: Ints, lower: Array, upper: Array) -> Ints:
    first, second = _at(x, lower), _at(x, upper)
    move = int_arithmetic.multiply(swap, int_arithmetic.subtract(second, first))
    moved = [int_arithmetic.add(first, move), int_arithmetic.subtract(second, move)]
    positions = np.arange(x.shape[-1])
    positions[np.concatenate([lower, upper])] = x.shape[-1] + np.arange(2 * lower.size)
    parts = [x, *(part.narrow(x.interval) for part in moved)]
    return _at(concatenate(parts, len(x.shape) - 1), positions)


def _at(x: Ints, positions: Array) -> Ints:
    return indexing.pick(x, indexing.parse((..., positions), x.shape))
