"""Sums and moments by group, for which floats get one unit in each group."""

from collections.abc import Callable, Sequence

from cotally.lower.core.ints import Ints
from cotally.lower.floats import forms, overlapping
from cotally.lower.floats import sums as float_sums
from cotally.lower.floats.forms import Floats
from cotally.lower.floats.sums import Shared
from cotally.lower.linalg import units
from cotally.lower.numbers import infinite
from cotally.lower.numbers.values import Value
from cotally.lower.relational.algorithms.grouping import Along, Grouping
from cotally.lower.relational.algorithms.sliding import Windows
from cotally.lower.relational.algorithms.sums import summed
from cotally.lower.relational.cells.columns import Column, counted


def totals(groups: Grouping, x: Value, bits: Ints) -> Value:
    def add_floats(terms: Floats) -> Floats:
        if isinstance(groups, Windows):
            return overlapping.total(terms, groups.folded, groups.most)
        found = _shared(groups, terms, forms.width() + x.shape[-1].bit_length())
        return found.summed(groups.total(found.ints))

    return summed(x, bits, groups.total, add_floats, isinstance(groups, Along))


def _shared(groups: Grouping, x: Floats, bits: int) -> Shared:
    return float_sums.shared(x, bits, lambda ints: groups.extreme(ints, True), groups.spread)


def moments(windows: Windows, x: Value, bits: Ints) -> Floats:
    """n·Σx² - (Σx)² of each window. Windows overlap, so they cannot each have a unit."""
    terms, counts = units.counted(x, bits), windows.total(bits)
    return overlapping.moment(terms, counts, windows.folded, windows.most)


def in_fixed_point(columns: Sequence[Column], in_fixed: Callable[..., Value]) -> Value | None:
    """None if that overflows, or loses the columns' digits."""
    finite = (infinite.parts(column.value).finite for column in columns)
    return units.attempt(lambda *given: in_fixed(*_with_infinities(given, columns)), *finite)


def in_units(
    groups: Grouping, columns: Sequence[Column], power: int, in_fixed: Callable[..., Value]
) -> Value:
    """For a statistic that grows with this power of each column. Floats get a unit by group."""
    if found := in_fixed_point(columns, in_fixed):
        return found
    bits = both_counted(groups, columns[0], columns[-1])
    finite = [infinite.parts(column.value).finite for column in columns]
    split = [
        units.split(x, _shared(groups, units.counted(x, bits), forms.width() + 2)) for x in finite
    ]
    found = in_fixed(*_with_infinities([numbers for numbers, _ in split], columns))
    return units.times(found, *[unit for _, unit in split] * power) if power else found


def _with_infinities(finite: Sequence[Value], columns: Sequence[Column]) -> list[Column]:
    pairs = zip(finite, columns, strict=True)
    return [Column(infinite.joined(x, *infinite.parts(column.value)[1:])) for x, column in pairs]


def both_counted(groups: Grouping, x: Column, y: Column) -> Ints:
    bits = counted(x, groups.present)
    return bits if x is y else counted(y, bits)
