"""Finds for each row of one table the nearest earlier or later row of another."""

from collections.abc import Sequence

from cotally.lower.arrays.sorting import exact_key
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.permutation.segments import Segments, held, part
from cotally.lower.relational.cells import hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import RowSet


class Neighbour:
    """Sorts both tables together. Each of our rows then takes what the row beside it has got.

    `groups` and `times` hold our cells and then theirs. Neither table may be without rows. Of their
    rows with equal times, a search back finds the last, and a search forward the first.
    """

    def __init__(
        self,
        ours: RowSet,
        theirs: RowSet,
        groups: Sequence[Column],
        times: Column,
        is_back: bool,
        allows_equal: bool,
    ) -> None:
        self._count, self._is_back = ours.length, is_back
        zeros = constant(0, (ours.length,))
        is_theirs = concatenate([zeros, constant(1, (theirs.length,))], 0)
        # Among equal times, their rows lie on the side that is searched if they may match.
        side = compare.flip(is_theirs) if is_back == allows_equal else is_theirs
        order = [concatenate([zeros, x], 0) for x in theirs.order]
        hidden = compare.flip(concatenate([ours.bits, theirs.bits], 0))
        self._segments = segments = Segments(
            [hidden, *hashes.identities(groups)], [exact_key(times.value), side, *order]
        )
        is_theirs = segments.sorted(is_theirs)
        near = segments.continues if is_back else segments.is_followed
        self._takes = int_arithmetic.multiply(compare.flip(is_theirs), near)
        self.found = self._taken(is_theirs)

    def fetch(self, x: Ints) -> Ints:
        """For each of our rows, its match's element of `x`, or the first if it has no match."""
        filler = part(x, 0, 1).broadcast((self._count,))
        if x.distinct().size == 1:
            return filler
        return self._taken(self._segments.sorted(concatenate([filler, x], 0)))

    def _taken(self, x: Ints) -> Ints:
        return part(self._segments.unsorted(held(x, self._takes, self._is_back)), 0, self._count)
