"""Groups by integers with many values, where each row's owner knows its group.

Every possible group has a public place, so that owners can add up their own rows. Whatever else is
asked for takes a sort, in which a made-up row leads each group and receives its result.
"""

import functools
import math
from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction

import numpy as np

from cotally.lower.core import int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.owners import sums
from cotally.lower.permutation.segments import Segments, part, positions
from cotally.lower.relational.algorithms import grouping, medians
from cotally.lower.relational.cells.columns import pick
from cotally.lower.relational.cells.rows import RowSet


class ManyGroups(grouping.OneHot):
    @functools.cached_property
    def _segments(self) -> Segments:
        numbers, _, count = self.numbered()
        return Segments([concatenate([positions(count), numbers], 0)])

    def joint_total(self, x: Ints) -> Ints:
        totals = self._segments.total_to_come(self._segments.sorted(self._led(x, 0)))
        return self._of_leaders(totals).narrow(x.interval * Interval(0, self.most))

    def extreme(self, x: Ints, largest: bool) -> Ints:
        cells = self._segments.sorted(self._led(x, x.interval.low if largest else x.interval.high))
        return self._of_leaders(self._segments.extreme_to_come(cells, largest))

    def first_rows(self) -> Ints:
        rows = positions(self.most)
        if self.present is not None:
            rows = int_arithmetic.select(self.present, rows, constant(self.most))
        return self.extreme(rows, largest=False)

    def neighbours(
        self, key: Ints, counted: Ints, levels: Sequence[Fraction]
    ) -> list[medians.Neighbours]:
        def for_rows(found: medians.Neighbours) -> medians.Neighbours:
            return found._replace(
                lower=lambda x: found.lower(self._led(x, x.interval.low)),
                upper=lambda x: found.upper(self._led(x, x.interval.low)),
            )

        key, counted = self._led(key, key.interval.low), self._led(counted, 0)
        found = (medians.by_segments(key, counted, self._segments, level) for level in levels)
        return [for_rows(each).moved(self._of_leaders) for each in found]

    def spread(self, x: Ints) -> Ints:
        _, places, count = self.numbered()
        groups = np.zeros(count, int)
        groups[places] = np.arange(x.size)
        cells = concatenate([pick(x, groups), constant(x.interval.low, (self.most,))], 0)
        segments = self._segments
        return part(segments.unsorted(segments.first(segments.sorted(cells))), count)

    def members(self) -> Ints:
        return grouping.Groups.members(self)

    def _led(self, x: Ints, leaders: int) -> Ints:
        count = self._segments.length - self.most
        return concatenate([constant(leaders, (count,)), x.broadcast((self.most,))], 0)

    def _of_leaders(self, x: Ints) -> Ints:
        return pick(
            self._segments.unsorted(x.broadcast((self._segments.length,))), self.numbered()[1]
        )


def by_owners(
    rows: RowSet, keys: grouping.Keys, complete: Collection[Hashable], dropna: bool
) -> ManyGroups | None:
    """With more possible groups than rows, a sort gives the shorter result."""
    arrays = [
        x.broadcast((rows.length,))
        for key in keys.values()
        for x in (key.value.ints, key.value.gaps)
    ]
    if complete or not sums.are_owned(rows.bits, *arrays):
        return None
    as_labels = {name: grouping.as_category(key, rows.length) for name, key in keys.items()}
    found = {name: key for name, key in as_labels.items() if key is not None}
    if len(found) < len(keys) or math.prod(len(x.labels) + 1 for x in found.values()) > rows.length:
        return None
    groups = ManyGroups(rows, found, dropna)
    grouping.observed(groups, rows, keys)
    return groups
