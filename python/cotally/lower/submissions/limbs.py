"""How a contribution is cut into limbs. It is part of the format, and depends on the type alone."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cotally.lower.core.intervals import Interval
from cotally.lower.core.layout import Array

_WIDEST_TABLE_BITS = 16


class Limb(NamedTuple):
    weight: int
    largest: int | None  # None for a raw element, which has no range.


@dataclass(frozen=True)
class Layout:
    """The elements are a row for each limb of each field, and then each table's counts."""

    ranges: tuple[Interval, ...]
    count: int  # Values in each field.
    limbs: tuple[tuple[Limb, ...], ...]  # By field.

    @functools.cached_property
    def rows(self) -> list[Limb]:
        return [limb for field in self.limbs for limb in field]

    @functools.cached_property
    def tables(self) -> list[int]:
        """Each one's largest entry."""
        return sorted({limb.largest for limb in self.rows if limb.largest and self.count})

    @functools.cached_property
    def size(self) -> int:
        return len(self.rows) * self.count + sum(largest + 1 for largest in self.tables)

    def split(self, fields: Sequence[Array]) -> list[int]:
        rows = []
        for bounds, limbs, field in zip(self.ranges, self.limbs, fields, strict=True):
            rest = field.astype(object) - (0 if bounds.wraps else bounds.low)
            for weight, largest in limbs:
                rows.append(rest if largest is None else np.minimum(rest // weight, largest))
                rest = rest - rows[-1] * weight
        elements = [limb for row in rows for limb in row.tolist()]
        for largest in self.tables:
            pairs = zip(rows, self.rows, strict=True)
            limbs_in = np.concatenate([row for row, limb in pairs if limb.largest == largest])
            elements += np.bincount(limbs_in.astype(int), minlength=largest + 1).tolist()
        return elements


@functools.lru_cache(maxsize=1024)  # Anyone who uploads can choose a count.
def layout_for(ranges: tuple[Interval, ...], count: int) -> Layout:
    """The first of the cheapest. A limb costs the parties two products, and a table's entry one."""
    layouts = (
        Layout(ranges, count, tuple(_limbs(bounds, 1 << bits) for bounds in ranges))
        for bits in range(1, _WIDEST_TABLE_BITS + 1)
    )
    return min(layouts, key=lambda layout: layout.size + len(layout.rows) * count)


def _limbs(bounds: Interval, table: int) -> tuple[Limb, ...]:
    """Their weighted sums cover exactly the range, counted from its start."""
    if bounds.wraps:
        return (Limb(1, None),)
    rest, limbs = bounds.width, []
    while rest >= 2 * table:
        limbs.append(Limb((rest + 1) // table, table - 1))
        rest -= limbs[-1].weight * (table - 1)
    return (*limbs, Limb(1, rest)) if rest else tuple(limbs)
