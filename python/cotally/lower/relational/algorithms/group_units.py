"""Sums and moments by group, for which floats get one unit in each group."""

from collections.abc import Callable, Sequence
from functools import partial

from cotally.lower.core.ints import Ints
from cotally.lower.floats import forms
from cotally.lower.floats import sums as float_sums
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.sums import Shared
from cotally.lower.linalg import units
from cotally.lower.numbers import (
    infinite,
)
from cotally.lower.numbers.values import Value
from cotally.lower.relational.algorithms.grouping import Along, Grouping, Groups
from cotally.lower.relational.algorithms.sums import summed
from cotally.lower.relational.cells.columns import Column, counted

_OVERLAP_BITS = 48


def totals(groups: Grouping, x: Value, bits: Ints) -> Value:
    share = partial(_shared, groups) if isinstance(groups, Along | Groups) else None
    return summed(x, bits, groups.total, isinstance(groups, Along), share)


def _shared(groups: Grouping, x: Floats, bits: int) -> Shared:
    if not isinstance(groups, Along | Groups):
        # Windows overlap, so all share one exponent. Far more bits make up for that.
        found = float_sums.along(x, tuple(range(len(x.shape))), bits + _OVERLAP_BITS)
        return found._replace(exponent=found.exponent.reshape(()), least=1)
    return float_sums.shared(x, bits, lambda ints: groups.extreme(ints, True), groups.spread)


def in_units(
    groups: Grouping, columns: Sequence[Column], power: int, in_fixed: Callable[..., Value]
) -> Value:
    """For a statistic that grows with this power of each column. Floats get a unit by group."""
    parts = [infinite.parts(column.value) for column in columns]

    def given(*finite: Value) -> Value:
        pairs = zip(finite, parts, strict=True)
        return in_fixed(*(Column(infinite.joined(x, *part[1:])) for x, part in pairs))

    if found := units.attempt(given, *(part.finite for part in parts)):
        return found
    bits = both_counted(groups, columns[0], columns[-1])
    terms = (_shared(groups, units.counted(x.finite, bits), forms.width() + 2) for x in parts)
    split = [units.split(x.finite, each) for x, each in zip(parts, terms, strict=True)]
    found = given(*(numbers for numbers, _ in split))
    return units.times(found, *[unit for _, unit in split] * power) if power else found


def both_counted(groups: Grouping, x: Column, y: Column) -> Ints:
    bits = counted(x, groups.present)
    return bits if x is y else counted(y, bits)
