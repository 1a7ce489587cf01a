"""Rows in the order of their keys, and work along each run of equal keys. Arrays have one axis."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, backwards, concatenate, constant, public
from cotally.lower.permutation import deferred, ordering

# Takes what a run has given so far, the next element, and a bit: whether that is of the same run.
Step: TypeAlias = Callable[[Ints, Ints, Ints], Ints]


class Segments:
    """A stable sort by `keys`, of which the first counts most, and within a run by `ties`."""

    def __init__(
        self, keys: Sequence[Ints], ties: Sequence[Ints] = (), is_sorted: bool = False
    ) -> None:
        self.length, self._keys = keys[0].size, keys
        self._passes: list[Ints] = []
        for key in [] if is_sorted else reversed(_packed([*keys, *ties])):
            self._passes.append(self._along_with_keys(key))

    def sorted(self, x: Ints) -> Ints:
        x = x.broadcast((self.length,))
        if self._passes and deferred.follows(x, self._passes[0]):
            return deferred.permute(self.unsorted(positions(self.length)), x)
        return self._along_with_keys(x)

    def unsorted(self, x: Ints) -> Ints:
        """Puts sorted rows back where they came from."""
        if not self._passes:
            return x
        return deferred.permute(self._along_with_keys(positions(self.length)), x)

    @functools.cached_property
    def continues(self) -> Ints:
        """1 for each sorted row that has the keys of the row before."""
        if self.length < 2:
            return constant(0, (self.length,))
        same = constant(1, (self.length - 1,))
        for key in map(self._along_with_keys, _packed(self._keys)):
            same = int_arithmetic.multiply(same, compare.equal(part(key, 1), part(key, 0, -1)))
        return concatenate([constant(0, (1,)), same], 0)

    @property
    def starts(self) -> Ints:
        return compare.flip(self.continues)

    @property
    def is_followed(self) -> Ints:
        """1 for each sorted row that is not the last of its run."""
        return following(self.continues, 0)

    def first(self, x: Ints) -> Ints:
        """Gives each sorted row the element of the first in its run."""
        return _scan(x, self.continues, _kept)

    def firsts(self, arrays: Sequence[Ints]) -> list[Ints]:
        """`first` of each, in one scan."""
        if len(arrays) == 1:
            return [self.first(arrays[0])]
        same = concatenate([self.continues] * len(arrays), 0)
        found = _scan(concatenate(arrays, 0), same, _kept).reshape((len(arrays), self.length))
        return [found.along(0, at) for at in range(len(arrays))]

    def last(self, x: Ints) -> Ints:
        return self._upwards(x, _kept)

    def total_so_far(self, x: Ints) -> Ints:
        """The sum from the start of the run to each row."""
        return self._within_sums(_scan(x, self.continues, _added), x)

    def total_to_come(self, x: Ints) -> Ints:
        """The sum from each row to the end of its run."""
        return self._within_sums(self._upwards(x, _added), x)

    def extreme_to_come(self, x: Ints, largest: bool) -> Ints:
        def better(best: Ints, new: Ints, same: Ints) -> Ints:
            stays = compare.less(new, best) if largest else compare.less(best, new)
            return int_arithmetic.select(int_arithmetic.multiply(same, stays), best, new)

        return self._upwards(x, better)

    def _upwards(self, x: Ints, step: Step) -> Ints:
        return scanned(x, self.is_followed, step, is_forward=False)

    def _within_sums(self, sums: Ints, terms: Ints) -> Ints:
        return sums.narrow(terms.interval * Interval(1, max(self.length, 1)))

    def _along_with_keys(self, x: Ints) -> Ints:
        for key in self._passes:
            x = deferred.sort(key, x)
        return x


def positions(length: int) -> Ints:
    return public(np.arange(length))


def part(x: Ints, start: int, stop: int | None = None, step: int = 1) -> Ints:
    return x.along(0, range(x.size)[start:stop:step])


def following(x: Ints, filler: int, steps: int = 1) -> Ints:
    """Each element's next, or the one so many steps on."""
    return concatenate([part(x, steps), constant(filler, (min(x.size, steps),))], 0) if steps else x


def held(x: Ints, takes: Ints, is_forward: bool = True) -> Ints:
    """Wherever a bit is 1, the element that the row before has got, or else the row after."""
    return scanned(x, takes, _kept, is_forward)


def scanned(x: Ints, same: Ints, step: Step, is_forward: bool = True) -> Ints:
    """What `step` makes of each element and all before it in its run, or all after it."""
    if is_forward:
        return _scan(x, same, step)
    return backwards(_scan(backwards(x), backwards(same), step))


def _packed(keys: Sequence[Ints]) -> list[Ints]:
    telling = [key for key in keys if key.distinct().size > 1]
    return ordering.packed(telling) if telling else []


def _kept(earlier: Ints, new: Ints, same: Ints) -> Ints:
    return int_arithmetic.select(same, earlier, new)


def _added(earlier: Ints, new: Ints, same: Ints) -> Ints:
    return int_arithmetic.add(new, int_arithmetic.multiply(same, earlier))


def _scan(x: Ints, same: Ints, step: Step) -> Ints:
    """Two steps a row (Brent and Kung), where running sums of differences would move each twice."""
    if x.size < 2 or same.constant == 0:
        return x
    pairs, between = x.size // 2, (x.size - 1) // 2
    odd_same = part(same, 1, None, 2)
    paired = step(part(x, 0, 2 * pairs, 2), part(x, 1, None, 2), odd_same)
    odd = _scan(paired, int_arithmetic.multiply(part(same, 0, 2 * pairs, 2), odd_same), step)
    even = step(part(odd, 0, between), part(x, 2, None, 2), part(same, 2, None, 2))
    mixed = concatenate([each.reshape((between, 1)) for each in (part(odd, 0, between), even)], 1)
    return concatenate([part(x, 0, 1), mixed.reshape((2 * between,)), part(odd, between)], 0)
