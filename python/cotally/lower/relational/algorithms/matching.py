"""Finds for each row of a table, the *many*, the row of another, the *one*, with the same keys.

If the one may have a key several times, each of the many gets so many places in turn.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotally.lower.core import compare, int_arithmetic, lineage, lookups
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public, result_of
from cotally.lower.numbers.values import require_ordered
from cotally.lower.owners import fetching, store
from cotally.lower.permutation import gathering
from cotally.lower.permutation.segments import Segments, following, part
from cotally.lower.relational.algorithms import noting, tags
from cotally.lower.relational.cells import elementwise, hashes
from cotally.lower.relational.cells.checks import require_none
from cotally.lower.relational.cells.columns import Column, pick
from cotally.lower.relational.cells.repeats import Limit

# Keys with more values than this cost less to sort than to list.
_MOST_SECRET_ENTRIES = 64
_MOST_PUBLIC_ENTRIES = 4096


class Side(NamedTuple):
    keys: Sequence[Column]
    present: Ints
    if_repeated: str | None = None  # Why the run stops if too many present rows have the same keys.
    limit: Limit = Limit(1)


class Matching(ABC):
    found: Ints  # 1 for each present row of the many that has a match.

    @abstractmethod
    def fetch(self, x: Ints) -> Ints:
        """For each of the many, its match's element of `x`, or any in range if it has none."""


def match(many: Side, one: Side) -> Matching:
    return _Noted(many, one)


class _Noted(Matching):
    """The cheapest matching, with its results noted in the graph's lineage."""

    def __init__(self, many: Side, one: Side) -> None:
        graph = current()
        since, checks = len(graph.nodes), len(graph.failures)
        self._matched = _cheapest(many, one)
        self._match = lineage.Match(
            noting.side(many.keys, many.present, 1 if many.if_repeated else None),
            noting.side(one.keys, one.present, one.limit.most if one.if_repeated else None),
            one.limit.most,
        )
        self.found = noting.matched(self._matched.found, self._match, None, since)
        if not one.limit.but_gaps:  # Otherwise a store's keeper could make the check ask for a key.
            graph.lineage.checks |= dict.fromkeys(list(graph.failures)[checks:], self._match)

    def fetch(self, x: Ints) -> Ints:
        since = len(current().nodes)
        return noting.matched(self._matched.fetch(x), self._match, x, since)


def _cheapest(many: Side, one: Side) -> Matching:
    if not many.if_repeated and one.limit == Limit(1):
        ours, theirs = _identities(many, one)
        ranges = [a.interval | b.interval for a, b in zip(ours, theirs, strict=True)]
        is_public = all(x.is_public for x in (*theirs, one.present))
        entries = math.prod(each.width + 1 for each in ranges)
        if entries <= (_MOST_PUBLIC_ENTRIES if is_public else _MOST_SECRET_ENTRIES):
            return _Listed(_numbered(ours, ranges), _numbered(theirs, ranges), entries, one)
        rows = many.present.size + one.present.size
        if one.if_repeated and (chosen := tags.chosen_for(one.keys, one.present, rows)):
            return _storable(Sorted(many, one, chosen), many, one)
    return _storable(Sorted(many, one), many, one)


def _storable(matched: Matching, many: Side, one: Side) -> Matching:
    fewest = store.FEWEST_KEYS.get(current().settings.security, math.inf)
    if many.if_repeated or one.present.size < fewest or matched.found.is_public:
        return matched
    if one.limit.but_gaps and not _asked_gaps(many, one):
        return matched
    return _Replaceable(matched, many, one)


class _Replaceable(Matching):
    """Notes what a matching is asked for. Whether a store can serve instead shows at the end."""

    def __init__(self, matched: Matching, many: Side, one: Side) -> None:
        graph, found = current(), matched.found.node()
        check = found if found in graph.failures else None
        ours, theirs = _identities(many, one)
        sources = [x for key in one.keys for x in _sources(key, len(one.keys) == 1)]
        is_plain = len(sources) == len(theirs)
        keys = list(map(fetching.KeyPart, ours, theirs, sources if is_plain else theirs))
        join = fetching.Join(
            keys,
            many.present,
            one.present,
            one.limit.most,
            _asked_gaps(many, one),
            check.operands[1] if check else found,
            check,
        )
        self._matched, self._join = matched, graph.joins.setdefault(found, join)
        self.found = result_of(found, matched.found.shape)

    def fetch(self, x: Ints) -> Ints:
        fetched = self._matched.fetch(x)
        if fetched.is_public:
            return fetched
        self._join.fetched[fetched.node()] = x
        return result_of(fetched.node(), fetched.shape)


def _asked_gaps(many: Side, one: Side) -> Ints | None:
    """Where the many lack the key that may exceed its limit if missing, if it is clear which."""
    pairs = zip(many.keys, one.keys, strict=True)
    gaps = [ours.value.gaps.broadcast(ours.shape) for ours, x in pairs if x.value.missing]
    return gaps[0] if one.limit.but_gaps and len(gaps) == 1 else None


def _sources(key: Column, is_alone: bool) -> list[Ints]:
    """The input's arrays that a `Key`'s identity is made of. Nothing for any other column.

    A store holds a key to its `max_repeats` only if it is the whole of what is matched.
    """
    if key.kind != "key" or not key.digits:
        return []
    graph, arrays = current(), [key.value.gaps, *hashes.halves(key)]
    nodes = [x.node() for x in arrays if x.constant is None]
    nodes = [node.operands[1] if is_alone and node in graph.guards else node for node in nodes]
    return arrays if all(node in graph.cells for node in nodes) else []


def among(column: Column, values: Column, present: Ints) -> Ints:
    """Whether each cell equals one of the present values."""
    return match(Side([column], constant(1, column.shape)), Side([values], present)).found


class Sorted(Matching):
    """Sorts both tables together, so that the rows of the one lead each run that has any.

    With `chosen`, a run has one tag, and its rows are compared with their leader for the rest.
    """

    def __init__(self, many: Side, one: Side, chosen: tags.Tags | None = None) -> None:
        self._ones, self._manys = one.present.size, many.present.size
        self._limit = one.limit
        zeros = constant(0, (self._ones,)), constant(0, (self._manys,))
        # Hidden rows form segments of their own.
        hidden = compare.flip(concatenate([one.present, many.present], 0))
        keys = [concatenate([b, a], 0) for a, b in zip(*_identities(many, one), strict=True)]
        rests = constant(0)
        if chosen:
            gaps, upper, lower = keys
            short, rests = chosen.split(upper, lower)
            keys = [gaps, short]
        segments = self._segments = Segments([hidden, *keys])
        is_one = segments.sorted(concatenate([one.present, zeros[1]], 0))
        self._is_many = segments.sorted(concatenate([zeros[0], many.present], 0))
        self._agrees = constant(1)
        if chosen:
            rests = segments.sorted(rests)
            self._agrees = compare.equal(segments.first(rests), rests)
        # The j-th marks the rows that have a row of the one j places on, in the same run.
        ahead = [is_one]
        while len(ahead) < one.limit.most:
            ahead.append(following(int_arithmetic.multiply(ahead[-1], segments.continues), 0))
        found = [int_arithmetic.multiply(x, self._agrees) for x in segments.firsts(ahead)]
        self.found = self._of_the_many(found)
        if one.if_repeated and self._ones > one.limit.most:
            repeats = int_arithmetic.multiply(ahead[-1], segments.continues)
            if one.limit.but_gaps:  # They do no harm unless they have a match.
                repeats = int_arithmetic.multiply(repeats, segments.last(self._is_many))
            self.found = require_none(repeats, self.found, one.if_repeated)
        if many.if_repeated and self._manys > 1:
            repeats = int_arithmetic.multiply(self._is_many, segments.is_followed)
            self.found = require_none(repeats, self.found, many.if_repeated)

    def fetch(self, x: Ints) -> Ints:
        segments, filler = self._segments, _harmless(x)
        if x.constant is not None:
            return constant(filler, self.found.shape)
        x = segments.sorted(concatenate([x, constant(filler, (self._manys,))], 0))
        ahead = [following(x, filler, steps) for steps in range(self._limit.most)]
        return self._of_the_many(segments.firsts(ahead))

    @property
    def wanted(self) -> Ints:
        """1 for each present row of the one that has a match."""
        assert self._agrees.constant == 1
        segments = self._segments
        if self._limit == Limit(1):
            led = int_arithmetic.multiply(segments.is_followed, following(self._is_many, 0))
        else:
            led = segments.last(self._is_many)
        return part(segments.unsorted(led), 0, self._ones)

    def _of_the_many(self, places: Sequence[Ints]) -> Ints:
        """Takes an array in sorted order for each place."""
        back = [part(self._segments.unsorted(x), self._ones) for x in places]
        if len(back) == 1:
            return back[0]
        side_by_side = concatenate([x.reshape((self._manys, 1)) for x in back], 1)
        return side_by_side.reshape((side_by_side.size,))


class _Listed(Matching):
    """Makes a list with an entry for every possible key, and looks each of the many up in it."""

    def __init__(self, wanted: Ints, offered: Ints, entries: int, one: Side) -> None:
        self._wanted, self._entries, self._hot = wanted, entries, None
        if offered.is_public and one.present.is_public:
            rows = np.flatnonzero(one.present.values())
            counts = public(np.bincount(offered.values()[rows], minlength=entries))
            self._rows = np.zeros(entries, int)
            self._rows[offered.values()[rows]] = rows
        else:
            hot = lookups.one_hot(offered, entries)
            self._hot = int_arithmetic.multiply(hot, one.present.reshape((offered.size, 1)))
            counts = int_arithmetic.total(self._hot, 0)
        listed = compare.flip(compare.is_zero(counts))
        if one.if_repeated and offered.size > 1:
            repeats = int_arithmetic.subtract(counts, listed).narrow(Interval(0, offered.size))
            # The entries are in range only once this has held.
            checked = require_none(repeats, self._hot or listed, one.if_repeated)
            self._hot = self._hot and checked
        self.found = self._looked_up(listed)

    def fetch(self, x: Ints) -> Ints:
        if x.constant is not None:
            return constant(x.constant, self._wanted.shape)
        if self._hot is None:
            return self._looked_up(pick(x, self._rows))
        above = int_arithmetic.subtract(x, _harmless(x)).reshape((1, 1, x.size))
        entries = int_arithmetic.matmul(above, self._hot.reshape((1, *self._hot.shape)))
        entries = int_arithmetic.add(entries.reshape((self._entries,)), _harmless(x))
        return self._looked_up(entries.narrow(x.interval))

    def _looked_up(self, entries: Ints) -> Ints:
        length = self._wanted.size
        if not length:
            return constant(0, (0,))
        table = entries.reshape((1, self._entries, 1))
        return gathering.gather(table, self._wanted.reshape((1, length))).reshape((length,))


def _identities(many: Side, one: Side) -> tuple[list[Ints], list[Ints]]:
    """Each side's keys, as numbers that are equal just where the keys are."""
    ours: list[Ints] = []
    theirs: list[Ints] = []
    for pair in zip(many.keys, one.keys, strict=True):
        a, b = elementwise.alike(pair)
        if a.kind == "key":
            ours, theirs = ours + hashes.identity(a), theirs + hashes.identity(b)
            continue
        # The numbers that stand for these compare only within one column.
        if a.kind == "text" or any(
            x.value.infinities or x.value.ratio or x.value.digits for x in (a, b)
        ):
            both = hashes.identity(elementwise.joined([a, b]))
            ours += [part(x, 0, a.value.size) for x in both]
            theirs += [part(x, a.value.size) for x in both]
            continue
        require_ordered(a.value, b.value)
        unit = math.lcm(a.value.denominator, b.value.denominator)
        x, y = (int_arithmetic.multiply(z.value.ints, unit // z.value.denominator) for z in (a, b))
        gap = constant((x.interval | y.interval).high + 1)
        ours.append(int_arithmetic.select(a.value.gaps, gap, x))
        theirs.append(int_arithmetic.select(b.value.gaps, gap, y))
    return ours, theirs


def _numbered(keys: Sequence[Ints], ranges: Sequence[Interval]) -> Ints:
    number = constant(0)
    for key, each in zip(keys, ranges, strict=True):
        number = int_arithmetic.add(
            int_arithmetic.multiply(number, each.width + 1), int_arithmetic.subtract(key, each.low)
        )
    return number


def _harmless(x: Ints) -> int:
    return min(max(x.interval.low, 0), x.interval.high)
