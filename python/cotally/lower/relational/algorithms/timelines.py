"""Each group's rows one after the other, for work that looks at a row's neighbours."""

import functools
from collections.abc import Callable, Iterable
from typing import TypeAlias

from cotally.lower.arrays.sorting import exact_key
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public, result_of
from cotally.lower.core.reasons import showing
from cotally.lower.permutation.segments import Segments, held, part, positions
from cotally.lower.relational.cells import checks, hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import RowSet

Move: TypeAlias = Callable[[Ints], Ints]


class Timeline(Segments):
    """A run for each group, in the order of its rows. Hidden rows have runs of their own, last."""

    def __init__(self, rows: RowSet, keys: Iterable[Column] = ()) -> None:
        identities, hidden = hashes.identities(keys), compare.flip(rows.bits)
        in_order = rows.is_compact and not identities
        super().__init__([hidden, *identities], rows.order, is_sorted=in_order)

    @functools.cached_property
    def numbers(self) -> Ints:
        """For each sorted row, how many runs lie before its own."""
        if self.starts.is_public:
            return public(self.starts.values().cumsum() - 1)
        count = int_arithmetic.subtract(int_arithmetic.running_total(self.starts, 0), 1)
        return count.narrow(Interval(0, self.length - 1))

    def reaches(self, steps: int) -> Ints:
        """1 for each sorted row whose run has a row so many places on, or back if negative."""
        size = abs(steps)
        if not size or size >= self.length:
            return constant(int(not size), (self.length,))
        if size == 1:
            return self.is_followed if steps > 0 else self.continues
        passed = int_arithmetic.subtract(part(self.numbers, size), part(self.numbers, 0, -size))
        same, ends = compare.is_zero(passed.narrow(Interval(0, size))), constant(0, (size,))
        return concatenate([same, ends] if steps > 0 else [ends, same], 0)

    def around(self, move: Move) -> Move:
        """The same move of sorted rows, for rows as they lie."""
        return lambda x: self.unsorted(move(self.sorted(x)))

    def shifted(self, column: Column, steps: int) -> tuple[Column, Ints]:
        """Each row's cell from so many places on, and 1 where its group has no such row."""
        cells = hashes.carried(column, self.around(lambda x: rotated(x, steps)))
        return cells, self.unsorted(compare.flip(self.reaches(steps)))

    def filled(self, column: Column, is_forward: bool, limit: int | None) -> Column:
        """Each missing cell takes the last value before it in its group, or the next after it."""
        if column.value.missing is None:
            return column
        near = self.reaches(-1 if is_forward else 1)
        takes = int_arithmetic.multiply(self.sorted(column.value.gaps), near)
        too_far = None
        if limit is not None and limit < self.length:
            places = positions(self.length)
            distance = int_arithmetic.subtract(places, held(places, takes, is_forward))
            distance = int_arithmetic.multiply(distance, 1 if is_forward else -1)
            too_far = self.unsorted(compare.less(constant(limit), distance))
        found = hashes.carried(column, self.around(lambda x: held(x, takes, is_forward)))
        return found.blanked(too_far)

    def falls(self, x: Ints) -> Ints:
        """1 for each sorted row whose element is below that of the row before it in its run."""
        return int_arithmetic.multiply(compare.less(x, rotated(x, -1)), self.continues)


def rotated(x: Ints, steps: int) -> Ints:
    """Each element from so many places on. The ends wrap round, so every cell is a real one."""
    steps %= max(x.size, 1)
    if not steps or x.distinct().size == 1:
        return x
    return concatenate([part(x, steps), part(x, 0, steps)], 0)


def in_time_order(
    timeline: Timeline, rows: RowSet, column: Column, keys: Iterable[Column], what: str
) -> Ints:
    """The sorted rows' numbers, once it is known that they never fall within a run.

    As pandas would, it stops the run if one of these rows is out of order or has a missing cell.
    """
    present, numbers = timeline.sorted(rows.bits), timeline.sorted(exact_key(column.value))
    numbers = int_arithmetic.select(present, numbers, constant(numbers.interval.low))
    faults = [int_arithmetic.multiply(column.value.gaps, rows.bits)]
    question = f"whether any of {what} is missing"
    if not rows.rises_in(column, keys):
        faults.append(timeline.falls(numbers))
        question += " or out of order"
    failure = f"{what} must rise, and none may be missing; write .dropna and .sort_values first"
    # As a secret, so that all later work waits for the check.
    guarded = result_of(numbers.secret_node(), numbers.shape) if numbers.size else numbers
    return checks.require_none(concatenate(faults, 0), guarded, failure, showing(question))
