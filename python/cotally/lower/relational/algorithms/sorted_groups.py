"""Groups whose labels are secret: keys, dates, and numbers with many values.

The result has as many rows as the table, and the first row of each group is present.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import missing
from cotally.lower.permutation.segments import Segments, positions
from cotally.lower.relational.algorithms import grouping, many_groups, medians
from cotally.lower.relational.cells import hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Keyed, RowSet, Unordered

BY_FIRST_ROWS = Unordered(
    "pandas sorts groups by their Key, which has no order here; pass sort=False to groupby, for "
    "the order of their first rows"
)


class SortedGroups(grouping.Groups):
    def __init__(self, rows: RowSet, keys: Mapping[Hashable, Column], dropna: bool) -> None:
        self.present, self.most = rows.present, rows.length
        self.ungrouped = missing.either(*(key.value.missing for key in keys.values() if dropna))
        if dropna:
            keys = {name: key.unmasked() for name, key in keys.items()}
        outside = missing.either(rows.hidden, self.ungrouped).broadcast((rows.length,))
        self._segments = segments = Segments([outside, *hashes.identities(keys.values())])
        # Anyone can work out a hash, so groups in the order of theirs would tell whose they are.
        self._in_place = any(key.kind == "key" for key in keys.values())
        if not self._in_place:
            keys = {name: key.moved(segments.sorted) for name, key in keys.items()}
            outside = segments.sorted(outside)
        firsts = int_arithmetic.multiply(self._placed(segments.starts), compare.flip(outside))
        self.rows = RowSet(rows.length, Keyed(keys, firsts), firsts).unique_in(keys.values())
        if self._in_place:
            self.rows = replace(self.rows, unordered=BY_FIRST_ROWS)

    def first_rows(self) -> Ints:
        if self._in_place:
            return constant(0, (self.most,))
        return self._segments.sorted(positions(self.most))

    def total(self, x: Ints) -> Ints:
        return self._placed(self._segments.total_to_come(self._segments.sorted(x)))

    def extreme(self, x: Ints, largest: bool) -> Ints:
        return self._placed(self._segments.extreme_to_come(self._segments.sorted(x), largest))

    def neighbours(
        self, key: Ints, counted: Ints, levels: Sequence[Fraction]
    ) -> list[medians.Neighbours]:
        found = (medians.by_segments(key, counted, self._segments, level) for level in levels)
        return [each.moved(self._placed) for each in found]

    def spread(self, x: Ints) -> Ints:
        segments = self._segments
        return segments.unsorted(segments.first(segments.sorted(x) if self._in_place else x))

    def _placed(self, x: Ints) -> Ints:
        return self._segments.unsorted(x) if self._in_place else x


def _by_sorting(
    rows: RowSet, keys: grouping.Keys, complete: Collection[Hashable], dropna: bool
) -> SortedGroups:
    if complete:
        raise refuse(
            "beside a Key, a date or a number with many values, groups without rows cannot be "
            "listed; write groupby(..., observed=True)"
        )
    return SortedGroups(rows, keys, dropna)


grouping.STRATEGIES += [many_groups.by_owners, _by_sorting]
