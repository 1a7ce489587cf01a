"""Sums by group, which each owner works out for its own rows."""

import functools

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.owners import blocks, claims, multisets
from cotally.lower.owners.holders import holder_of, is_party


def is_long(rows: int) -> bool:
    return rows >= blocks.FEWEST_ROWS


def are_owned(*columns: Ints) -> bool:
    return is_long(columns[0].size) and blocks.jointly_by_owner(columns) is not None


def by_group(groups: Ints, x: Ints, count: int) -> Ints | None:
    """The sum of `x` for each group number below `count`. None unless owners can do it."""
    if not (sums := _of_each_owner(groups, x, count)):
        return None
    return functools.reduce(int_arithmetic.add, sums).narrow(x.interval * Interval(0, x.size))


def any_by_group(groups: Ints, bits: Ints, count: int) -> Ints | None:
    """Likewise, whether a group has a 1. Each owner tests its own sums."""
    if not (sums := _of_each_owner(groups, bits, count)):
        return None
    return compare.flip(functools.reduce(int_arithmetic.multiply, map(compare.is_zero, sums)))


def _of_each_owner(groups: Ints, x: Ints, count: int) -> list[Ints]:
    owned = blocks.jointly_by_owner([groups, x]) if is_long(groups.size) else None
    if x.constant == 0 or x.interval.wraps or not owned:
        return []
    are_secret = all(is_party(holder_of(own.node())) for _, (own, _) in owned)
    if not are_secret or not claims.may_risk(len(owned) * count):
        return []
    return [multisets.sums_by(own, terms, count) for _, (own, terms) in owned]
