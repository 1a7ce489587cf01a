"""The first rows of a stable sort, for about one comparison a row.

The rows are cut into blocks, and a tournament finds each block's least key. The first k rows lie in
the first k blocks by that key: each of those blocks has a row that comes before all the rows of the
others. So only the blocks are sorted, and then the rows of k of them. Arrays have one axis, and the
first key counts most.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.ints import Ints, backwards, concatenate, constant
from cotally.lower.owners import jointly_by_owner
from cotally.lower.permutation import ordering, runs, shuffled
from cotally.lower.permutation.segments import Segments, part, positions

Move: TypeAlias = Callable[[Ints], Ints]
_End: TypeAlias = Callable[[Sequence[Ints], int], Move]


def owners_first(end: _End, keys: Sequence[Ints], count: int) -> Move:
    """`first_rows` or `last_rows`. Of pooled rows, each owner first proves its own best."""
    owned = jointly_by_owner(keys) if keys[0].size >= runs.FEWEST_ROWS else None
    if not owned or len(owned) == 1:
        return end(keys, count)
    moves = [end(own, min(count, own[0].size)) for _, own in owned]
    spans = list(pairwise(accumulate((own[0].size for _, own in owned), initial=0)))

    def best(x: Ints) -> Ints:
        parts = jointly_by_owner([*keys, x])
        if parts and [own[0].size for _, own in parts] == [stop - start for start, stop in spans]:
            pieces = [own[-1] for _, own in parts]
        else:
            pieces = [part(x, *span) for span in spans]
        return concatenate([move(piece) for move, piece in zip(moves, pieces, strict=True)], 0)

    final = end(list(map(best, keys)), count)
    return lambda x: final(best(x))


def last_rows(keys: Sequence[Ints], count: int) -> Move:
    turned = first_rows([int_arithmetic.subtract(0, backwards(key)) for key in keys], count)
    return lambda x: backwards(turned(backwards(x)))


def first_rows(keys: Sequence[Ints], count: int) -> Move:
    """A move that gives so many rows of an array, which has no fewer."""
    length = _block_length(keys[0].size, count)
    if length < 2:
        whole = Segments(keys)
        return lambda x: part(whole.sorted(x), 0, count)
    blocks = keys[0].size // length

    def in_blocks(x: Ints) -> Ints:
        return part(x, 0, blocks * length).reshape((blocks, length))

    least = _least(list(map(in_blocks, keys)))
    chosen = part(Segments(least).sorted(positions(blocks)), 0, count)

    def candidates(x: Ints) -> Ints:
        if _fetches_by_products(blocks, count):
            hot = lookups.one_hot(chosen, blocks).reshape((1, count, blocks))
            found = int_arithmetic.matmul(hot, in_blocks(x).reshape((1, blocks, length)))
        else:
            (moved,) = ordering.permute(places, [in_blocks(x).transpose((1, 0))])
            found = moved.along(1, range(count)).transpose((1, 0))
        found = found.narrow(x.interval).reshape((count * length,))
        return concatenate([found, part(x, blocks * length)], 0)

    places = Segments(least).unsorted(positions(blocks))
    # Equal keys keep the order of their blocks. The rows that fill no block come last.
    numbers = chosen.reshape((count, 1)).broadcast((count, length)).reshape((count * length,))
    numbers = concatenate([numbers, constant(blocks, (keys[0].size - blocks * length,))], 0)
    final = Segments(list(map(candidates, keys)), [numbers])
    return lambda x: part(final.sorted(candidates(x)), 0, count)


def cost(rows: int, key_bits: int, columns: int, count: int) -> float:
    """Of `first_rows`, in the units of `shuffled.sort_cost`."""
    length = _block_length(rows, count)
    if length < 2:
        return math.inf
    blocks, values = rows // length, 1 << key_bits
    by_products = _fetches_by_products(blocks, count)
    fetching = count * rows if by_products else length * shuffled.permute_cost(blocks, 0)
    return (
        (rows - blocks) * (shuffled.comparison_cost(key_bits) + 1)
        + shuffled.sort_cost(blocks, values, 1)
        + (columns + 1) * fetching
        + shuffled.sort_cost((count + 1) * length, values * blocks, columns)
    )


def _block_length(rows: int, count: int) -> int:
    """The two sorts are then about equally long."""
    return math.isqrt(rows // count)


def _fetches_by_products(blocks: int, count: int) -> bool:
    """In tiles those are far cheaper than a shuffle's, but a stock of triples has no tiles."""
    return count * blocks <= shuffled.permute_cost(blocks, 1)


def _least(keys: list[Ints]) -> list[Ints]:
    """Of each row of the tables, which together are one key."""
    while (length := keys[0].shape[1]) > 1:
        half = length // 2
        left, right = ([x.along(1, range(at, at + half)) for x in keys] for at in (0, half))
        is_less = constant(0)
        for a, b in zip(reversed(left), reversed(right), strict=True):
            is_less = compare.less(int_arithmetic.subtract(a, is_less), b)
        keys = [
            concatenate(
                [int_arithmetic.select(is_less, a, b), x.along(1, range(2 * half, length))], 1
            )
            for a, b, x in zip(left, right, keys, strict=True)
        ]
    return [x.along(1, 0) for x in keys]
