"""Narrows the search for a rank, where each owner can sort its own keys and prove that.

Each owner's sorted keys are a *run*, which is cut into blocks. Sorting just the blocks' last keys
tells how many blocks of each run lie wholly before the rank.
`docs/spec/selection.md` has the argument.
"""

from collections.abc import Callable, Sequence

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.permutation import gathering, ordering, shuffled

FEWEST_ROWS = 4096  # With fewer, the owners' proofs save too little for their rounds.
_PROVING_A_ROW = 3  # What an owner's sort costs, in triples.


def narrowed(parts: Sequence[Ints], ranks: Ints, length: int) -> tuple[Ints, Ints]:
    """For each rank, a window that holds its key and the next, and the rank within that.

    The blocks have this length, which is a power of two. The arrays have one axis.
    """
    owners, count, high = len(parts), ranks.size, max(part.interval.high for part in parts)
    blocks = [-(-part.size // length) for part in parts]
    runs = [
        _run(part, (n + owners + 1, length), high) for part, n in zip(parts, blocks, strict=True)
    ]
    ends = [
        run.along(1, length - 1).along(0, range(n)) for run, n in zip(runs, blocks, strict=True)
    ]
    whose = public(np.repeat(np.eye(owners, dtype=int), blocks, axis=1))
    (whose,) = ordering.sort_by([concatenate(ends, 0)], [whose])
    so_far = concatenate([constant(0, (owners, 1)), int_arithmetic.running_total(whose, 1)], 1)

    beyond = int_arithmetic.subtract(
        compare.shift_right(ranks, length.bit_length() - 1), owners - 1
    )
    skipped = int_arithmetic.multiply(beyond, compare.flip(compare.is_negative(beyond)))
    skipped = skipped.narrow(Interval(0, sum(blocks)))
    by_run = gathering.gather(
        so_far.transpose((1, 0)).reshape((1, sum(blocks) + 1, owners)), skipped.reshape((1, count))
    )
    windows = [
        _window(run, by_run.along(2, at).narrow(Interval(0, blocks[at])), owners)
        for at, run in enumerate(runs)
    ]
    rest = int_arithmetic.subtract(ranks, int_arithmetic.multiply(skipped, length))
    return concatenate(windows, 1), rest.narrow(Interval(0, owners * length - 1))


def cheapest(
    rows: int, values: int, owners: int, count: int, searching: Callable[[int], float]
) -> tuple[float, int]:
    """The least cost for so many ranks, and its blocks' length. `searching` prices one window."""

    def cost(length: int) -> float:
        blocks = rows // length + owners
        shuffling = 2 * length * shuffled.permute_cost(blocks + count * owners, 0)
        return (
            _PROVING_A_ROW * rows
            + shuffled.sort_cost(blocks, values, owners)
            + min(count * owners * rows, shuffling)
            + count * searching(owners * (owners * length + 1))
        )

    return min((cost(1 << bits), 1 << bits) for bits in range(1, rows.bit_length()))


def _run(keys: Ints, shape: tuple[int, int], high: int) -> Ints:
    (ordered,) = ordering.sort_by([keys], [keys])
    filler = constant(high, (shape[0] * shape[1] - keys.size,))
    return concatenate([ordered, filler], 0).reshape(shape)


def _window(run: Ints, first: Ints, blocks: int) -> Ints:
    """So many blocks from each of `first` on, and one key more."""
    count, table = first.size, run.reshape((1, *run.shape))
    places = int_arithmetic.add(first.reshape((count, 1)), public(np.arange(blocks)))
    whole = gathering.gather(table, places.reshape((1, places.size)))
    more = gathering.gather(table.along(2, range(1)), int_arithmetic.add(first, blocks))
    return concatenate([x.reshape((count, x.size // count)) for x in (whole, more)], 1)
