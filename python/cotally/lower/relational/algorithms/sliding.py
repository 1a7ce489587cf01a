"""A window about each sorted row of a timeline, as groups that overlap."""

import functools
from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from cotally.lower.core import compare, division, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.numbers.values import Value
from cotally.lower.permutation.segments import Segments, Step, held, part, scanned
from cotally.lower.relational.algorithms.grouping import Along, Grouping
from cotally.lower.relational.algorithms.timelines import Move, Timeline, rotated

MOST_SORTED = 100  # Rows in a window that is sorted by itself.


class Windows(Grouping):
    def total(self, x: Ints) -> Ints:
        return self._total(x).narrow(x.interval * Interval(0, self.most))

    def extreme(self, x: Ints, largest: bool) -> Ints:
        return self.best(x, largest)(x)

    def best(self, key: Ints, largest: bool) -> Move:
        """Gives each row the element of the row in its window that has the best key."""
        choices: list[Ints] = []

        def decide(other: Ints, own: Ints, allowed: Ints) -> Ints:
            is_better = compare.less(own, other) if largest else compare.less(other, own)
            choices.append(int_arithmetic.multiply(allowed, is_better))
            return int_arithmetic.select(choices[-1], other, own)

        def move(x: Ints) -> Ints:
            bits = iter(choices)
            return self._contest(x, x, lambda a, b, _: int_arithmetic.select(next(bits), a, b))

        loser = key.interval.low - 1 if largest else key.interval.high + 1
        self._contest(key, constant(loser, key.shape), decide)
        return move

    def quantiles(
        self, x: Value, counted: Ints, levels: Sequence[Fraction], is_median: bool
    ) -> list[Value]:
        raise refuse(
            f"a rolling median or quantile needs a window of at most {MOST_SORTED} rows, and not "
            "a span of time"
        )

    def spread(self, x: Ints) -> Ints:
        raise refuse("a row can be in several windows")

    def folded(self, x: Ints, neutral: Ints, step: Step) -> Ints:
        """What `step` makes of each window's elements, of which it meets none twice."""
        return self._contest(x, neutral, step)

    @abstractmethod
    def _total(self, x: Ints) -> Ints: ...

    @abstractmethod
    def _contest(self, x: Ints, losers: Ints, step: Step) -> Ints:
        """Takes the same steps whatever `x` holds. An empty window gets any element."""


class ByRows(Windows):
    """From `first` to `last` places on from each row, where `first <= 0` and `last >= -1`."""

    def __init__(self, timeline: Timeline, present: Ints, first: int, last: int) -> None:
        self._timeline, self.present = timeline, present
        self._first, self._last = max(first, -timeline.length), min(last, timeline.length)
        self.most = max(min(last - first + 1, timeline.length), 1)

    def _total(self, x: Ints) -> Ints:
        timeline, sums = self._timeline, self._timeline.total_so_far(x)

        def up_to(steps: int) -> Ints:
            beyond = timeline.last(sums) if steps > 0 else constant(0)
            return int_arithmetic.select(timeline.reaches(steps), rotated(sums, steps), beyond)

        return int_arithmetic.subtract(up_to(self._last), up_to(self._first - 1))

    def folded(self, x: Ints, neutral: Ints, step: Step) -> Ints:
        """To either side, a window is cut into stretches whose lengths are powers of two."""
        found, end, reaches = neutral, min(self._last, 0), self._timeline.reaches
        for sign, start, count in ((-1, end, end - self._first + 1), (1, 1, self._last)):
            stretches, length = x, 1
            while length <= count:
                if count & length:
                    found = step(rotated(stretches, start), found, reaches(start))
                    start += sign * length
                if 2 * length <= count:
                    steps = sign * length
                    stretches = step(rotated(stretches, steps), stretches, reaches(steps))
                length *= 2
        return found

    def _contest(self, x: Ints, losers: Ints, step: Step) -> Ints:
        """Each step doubles the rows that a winner has beaten."""
        end = min(self._last, 0)
        for sign, count in ((-1, end - self._first + 1), (1, self._last + 1)):
            covered = 1
            while covered < count:
                steps = sign * min(covered, count - covered)
                x = step(rotated(x, steps), x, self._timeline.reaches(steps))
                covered += abs(steps)
        return rotated(x, end)

    def quantiles(
        self, x: Value, counted: Ints, levels: Sequence[Fraction], is_median: bool
    ) -> list[Value]:
        offsets = range(self._first, max(self._last, self._first) + 1)
        if self.most > MOST_SORTED:
            return super().quantiles(x, counted, levels, is_median)

        def side_by_side(columns: Sequence[Ints]) -> Ints:
            return concatenate([each.reshape((x.size, 1)) for each in columns], 1)

        cells = x.moved(lambda ints: side_by_side([rotated(ints, at) for at in offsets]))
        bits = [
            int_arithmetic.multiply(rotated(counted, at), self._timeline.reaches(at))
            for at in offsets
        ]
        return Along(len(offsets)).quantiles(cells, side_by_side(bits), levels, is_median)


class BySpan(Windows):
    """The rows of the `span` before each row. Within each run, `times` must never fall.

    A marker for the start of each window is sorted in among the rows.
    """

    def __init__(
        self,
        timeline: Timeline,
        present: Ints,
        times: Ints,
        span: int,
        has_start: bool,
        has_end: bool,
    ) -> None:
        self._timeline, self.present, self.most = timeline, present, max(timeline.length, 1)
        self._has_end = has_end
        self._span = span = min(span, times.interval.width + 1)
        self._times = times = int_arithmetic.subtract(times, times.interval.low - span)
        # Among equal times the sort is stable, so a marker that is listed first comes first.
        self._order = slice(None, None, -1 if has_start else 1)
        starts = int_arithmetic.subtract(times, span)
        numbers = timeline.numbers
        self._runs, self._all = self._merged(numbers, numbers), self._merged(times, starts)
        self._both = Segments([self._runs], [self._all])

    def _merged(self, rows: Ints, markers: Ints) -> Ints:
        return concatenate([rows, markers][self._order], 0)

    def _at_markers(self, x: Ints) -> Ints:
        x, count = self._both.unsorted(x), self._timeline.length
        return [part(x, 0, count), part(x, count)][self._order][1]

    @functools.cached_property
    def _ties(self) -> Ints:
        """1 for each row with the time and the run of the row before."""
        is_equal = compare.equal(self._times, rotated(self._times, -1))
        return int_arithmetic.multiply(is_equal, self._timeline.continues)

    def _total(self, x: Ints) -> Ints:
        ends = int_arithmetic.running_total(x, 0)
        if not self._has_end:
            ends = held(int_arithmetic.subtract(ends, x), self._ties)
        terms = self._both.sorted(self._merged(x, constant(0, x.shape)))
        before = int_arithmetic.running_total(terms, 0).narrow(x.interval * Interval(0, x.size))
        return int_arithmetic.subtract(ends, self._at_markers(before))

    def _contest(self, x: Ints, losers: Ints, step: Step) -> Ints:
        """In blocks of one span, a window is the end of one block and the start of the next."""
        blocks = division.floor_divide(self._times, constant(self._span))
        is_equal = compare.equal(blocks, rotated(blocks, -1))
        same = int_arithmetic.multiply(is_equal, self._timeline.continues)
        recent, has_recent = scanned(x, same, step), constant(1, x.shape)
        if not self._has_end:
            recent, has_recent = held(rotated(recent, -1), self._ties), held(same, self._ties)
        blocks = self._both.sorted(self._merged(blocks, int_arithmetic.subtract(blocks, 1)))
        is_equal = compare.equal(blocks, rotated(blocks, 1))
        same = int_arithmetic.multiply(is_equal, self._both.is_followed)
        earlier = scanned(self._both.sorted(self._merged(x, losers)), same, step, is_forward=False)
        return step(recent, self._at_markers(earlier), has_recent)
