"""Ways to put rows into groups. Which one serves depends on the kind of the keys."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cotally.lower.arrays import quantiles, reductions, sorting
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.owners import sums as owners_sums
from cotally.lower.relational.algorithms import firsts, medians, noting, totals
from cotally.lower.relational.cells import categories, checks, periods, plain
from cotally.lower.relational.cells.columns import Column, pick
from cotally.lower.relational.cells.ratios import on_demand
from cotally.lower.relational.cells.rows import RowSet, groups_labelled

# With integer keys that have more values, or make more groups, sorting is cheaper.
_MOST_WHOLE_NUMBERS = 256
_MOST_NUMBERED_GROUPS = 1024
_MANY_GROUPS = 256  # With so many, it pays for each owner to test its own counts for zero.


class Grouping(ABC):
    """Turns arrays with an element for each row into arrays with one for each group."""

    present: Ints | None  # Of the rows.
    most: int  # Rows in a group, at most.

    @abstractmethod
    def total(self, x: Ints) -> Ints:
        """`x` is 0 in hidden rows."""

    @abstractmethod
    def extreme(self, x: Ints, largest: bool) -> Ints:
        """`x` is at its range's losing end in hidden rows. An empty group gets any in range."""

    @abstractmethod
    def quantiles(
        self, x: Value, counted: Ints, levels: Sequence[Fraction], is_median: bool
    ) -> list[Value]:
        """Of the rows that are `counted`, interpolated linearly, and missing if there are none.

        Beside an infinity, pandas' median is not its quantile at a half.
        """

    @abstractmethod
    def spread(self, x: Ints) -> Ints:
        """Gives each row its group's element, and any in range if it has no group."""


class Groups(Grouping):
    """The groups of `groupby`."""

    rows: RowSet  # Of the result.
    ungrouped: Ints  # 1 for each row that is in no group, because a key is missing.

    @abstractmethod
    def first_rows(self) -> Ints:
        """Numbers that are in the order of the groups' first rows."""

    @abstractmethod
    def neighbours(
        self, key: Ints, counted: Ints, levels: Sequence[Fraction]
    ) -> list[medians.Neighbours]:
        """Among the rows that are `counted`, in the order of `key`."""

    def quantiles(
        self, x: Value, counted: Ints, levels: Sequence[Fraction], is_median: bool
    ) -> list[Value]:
        if not self.most:
            return [Value(constant(0, (self.rows.length,)), "real", 1, constant(1)) for _ in levels]

        def found(x: Value) -> list[Value]:
            pairs = self.neighbours(sorting.exact_key(x), counted, levels)
            return [medians.between(x, pair, is_median) for pair in pairs]

        rounded = found(x.exactly(None))
        return list(map(on_demand, rounded, found(x))) if x.ratio else rounded

    def members(self) -> Ints:
        """A bit for each row and group, hidden rows included."""
        raise refuse(
            "this needs groups that are known beforehand; group by categories, or name the "
            'aggregation, as in .agg("mean")'
        )


class Along(Grouping):
    """The last axis is one group: a whole Series, or each row of a DataFrame."""

    def __init__(self, length: int, present: Ints | None = None) -> None:
        self.most, self.present = length, present

    def total(self, x: Ints) -> Ints:
        return int_arithmetic.total(x, len(x.shape) - 1)

    def extreme(self, x: Ints, largest: bool) -> Ints:
        return _extreme(x, -1, largest)

    def quantiles(
        self, x: Value, counted: Ints, levels: Sequence[Fraction], is_median: bool
    ) -> list[Value]:
        method = "median" if is_median else "linear"
        return [quantiles.quantile_of_present(x, counted, level, method) for level in levels]

    def spread(self, x: Ints) -> Ints:
        return x.reshape((*x.shape, 1))


class OneHot(Groups):
    """Every combination of the keys' labels, in declared order."""

    def __init__(self, rows: RowSet, keys: Mapping[Hashable, Column], dropna: bool) -> None:
        self.present, self.most = rows.present, rows.length
        self._keys = list(keys.values())
        levels = [_level(key, dropna) for key in keys.values()]
        grid = np.meshgrid(*(np.arange(len(level)) for level in levels), indexing="ij")
        self._states = [each.reshape(-1) for each in grid]  # Of each group, by key.
        labels = pd.MultiIndex.from_product(levels) if len(levels) > 1 else levels[0]
        self.rows = groups_labelled(labels.set_names(list(keys)), None)
        has_keys = (compare.flip(key.value.gaps) for key in keys.values() if dropna)
        self.ungrouped = compare.flip(
            functools.reduce(int_arithmetic.multiply, has_keys, constant(1))
        )

    @functools.cached_property
    def _spelt(self) -> list[tuple[Ints, ...]]:
        return [categories.digits(key) for key in self._keys]

    @property
    def _digits(self) -> list[Ints]:
        return [digit for digits in self._spelt for digit in digits]

    @property
    def _slots(self) -> Array:
        """The number that the digits spell for each group."""
        slots = [math.prod(digit.shape[1] for digit in digits) for digits in self._spelt]
        return np.asarray(np.ravel_multi_index(self._states, slots))

    def numbered(self) -> tuple[Ints, Array, int]:
        """A number for each row, the same for each group, and how many there are."""
        numbers, counts = constant(0), []
        for key in self._keys:
            states = missing.filled(key.value, len(key.labels)).ints.broadcast((self.most,))
            counts.append(
                max(len(key.labels) + (key.value.missing is not None), states.interval.high + 1)
            )
            numbers = int_arithmetic.add(int_arithmetic.multiply(numbers, counts[-1]), states)
        return numbers, np.asarray(np.ravel_multi_index(self._states, counts)), math.prod(counts)

    def keep(self, labels: pd.Index, present: Ints) -> None:
        """Gives the groups their labels, and hides those that are absent."""
        if present.is_public:
            kept = np.flatnonzero(present.values())
            self._states = [each[kept] for each in self._states]
            self.rows = groups_labelled(labels[kept], None)
            return
        keys = " and ".join(repr(name) for name in labels.names if name is not None)
        groups = f"groups of {keys}" if keys else "groups"
        what = f"which {groups} have no rows, even if small ones are masked"
        self.rows = groups_labelled(labels, checks.noted(present, what))

    def first_rows(self) -> Ints:
        members = self.members()
        if self.present is not None:
            members = int_arithmetic.multiply(members, self.present.reshape((self.most, 1)))
        return firsts.order(members)

    def total(self, x: Ints) -> Ints:
        since = len(current().nodes)
        return noting.total(self._total(x), x.broadcast((self.most,)), self._keys, since)

    def _total(self, x: Ints) -> Ints:
        if owners_sums.is_long(self.most):
            numbers, places, count = self.numbered()
            if sums := owners_sums.by_group(numbers, x, count):
                return pick(sums, places)
        return self.joint_total(x)

    def joint_total(self, x: Ints) -> Ints:
        sums = totals.by_group(x, self._digits)
        return pick(sums.reshape((sums.size,)), self._slots)

    def extreme(self, x: Ints, largest: bool) -> Ints:
        if totals.sorting_pays(x, self._digits, len(self._slots)):
            return pick(totals.extremes(x, self._digits, largest), self._slots)
        loser = constant(x.interval.low if largest else x.interval.high)
        return _extreme(
            int_arithmetic.select(self.members(), x.reshape((x.size, 1)), loser), 0, largest
        )

    def neighbours(
        self, key: Ints, counted: Ints, levels: Sequence[Fraction]
    ) -> list[medians.Neighbours]:
        return medians.by_digits(key, counted, self._digits, levels, self._slots)

    def spread(self, x: Ints) -> Ints:
        if not x.size:
            return constant(0, (self.most,))
        places = np.zeros(math.prod(digit.shape[1] for digit in self._digits), int)
        places[self._slots] = np.arange(x.size)
        return totals.spread(pick(x, places), self._digits)

    def members(self) -> Ints:
        every = functools.reduce(categories.crossed, self._digits).narrow(BIT)
        return pick(every.transpose((1, 0)), self._slots).transpose((1, 0))


Keys: TypeAlias = Mapping[Hashable, Column]
Strategy: TypeAlias = Callable[[RowSet, Keys, Collection[Hashable], bool], Groups | None]


def _by_labels(
    rows: RowSet, keys: Keys, complete: Collection[Hashable], dropna: bool
) -> Groups | None:
    as_labels = {name: as_category(key) for name, key in keys.items()}
    found = {name: key for name, key in as_labels.items() if key is not None}
    if len(found) < len(keys):
        return None
    has_integers = any(key.kind != "category" and not key.is_bool for key in keys.values())
    count = math.prod(len(key.labels) for key in found.values())
    if has_integers and not complete and count > _MOST_NUMBERED_GROUPS:
        return None
    groups = OneHot(rows, found, dropna)
    if not complete:
        return observed(groups, rows, keys)
    # pandas then gives every combination of the complete keys' labels and the others' values.
    present = constant(1, (1,))
    for name, key in found.items():
        level = OneHot(rows, {name: key}, dropna)
        listed = public((np.arange(level.rows.length) < len(key.labels)) & (name in complete))
        occurs = listed if listed.constant == 1 else missing.either(listed, _has_rows(level, rows))
        present = int_arithmetic.multiply(present.reshape((present.size, 1)), occurs)
    groups.keep(_labels(groups, keys, complete), present.reshape((present.size,)))
    return groups


def observed(groups: OneHot, rows: RowSet, keys: Keys) -> OneHot:
    """With only the groups that have rows."""
    groups.keep(_with_gaps_last(_labels(groups, keys, ())), _has_rows(groups, rows))
    return groups


def _with_gaps_last(labels: Any) -> Any:
    """pandas makes a missing key the last label of its level, which is where `unstack` puts it."""
    if labels.nlevels == 1:
        return labels
    levels, codes = list(labels.levels), list(labels.codes)
    for at, level in enumerate(labels.levels):
        if (is_gap := codes[at] < 0).any():
            levels[at] = level.append(labels.get_level_values(at)[is_gap][:1])
            codes[at] = np.where(is_gap, len(level), codes[at].astype(int))
    return pd.MultiIndex(levels, codes, names=labels.names, verify_integrity=False)


def _labels(groups: OneHot, keys: Keys, complete: Collection[Hashable]) -> Any:
    labels = groups.rows.labels
    for at, (name, key) in enumerate(keys.items()):
        if name not in complete and (key.kind != "category" or plain.is_sorted_text(key)):
            labels = _uncategorised(labels, at)
    return labels


def _has_rows(groups: OneHot, rows: RowSet) -> Ints:
    if owners_sums.is_long(rows.length):
        numbers, places, count = groups.numbered()
        if count >= _MANY_GROUPS and (found := owners_sums.any_by_group(numbers, rows.bits, count)):
            return pick(found, places)
    return compare.flip(compare.is_zero(groups.total(rows.bits)))


# Each takes the arguments of `groups_of`, and gives None if it cannot serve.
STRATEGIES: list[Strategy] = [_by_labels]


def groups_of(
    rows: RowSet, keys: Keys, complete: Collection[Hashable] = (), dropna: bool = True
) -> Groups:
    """`complete` names the categories whose every label has groups, with or without rows."""
    found = (strategy(rows, keys, complete, dropna) for strategy in STRATEGIES)
    return next(filter(None, found))


def listed(keys: Keys) -> list[Hashable]:
    """The keys that `observed=False` completes."""
    return [name for name, key in keys.items() if key.kind == "category" and not key.is_text]


def as_category(key: Column, most: int = _MOST_WHOLE_NUMBERS) -> Column | None:
    """Booleans, integers and periods with few values count as categories."""
    if key.kind == "category":
        return key
    value = key.value
    if isinstance(key, periods.PeriodColumn) and value.ints.interval.width < _MOST_NUMBERED_GROUPS:
        return periods.as_category(key)
    low, high = (0, 1) if key.is_bool else (value.ints.interval.low, value.ints.interval.high)
    is_whole = value.denominator == 1 and not (value.infinities or value.ratio)
    if key.kind != "number" or not is_whole or high - low >= most:
        return None
    labels = (False, True) if key.is_bool else tuple(range(low, high + 1))
    return Column(
        Value(int_arithmetic.subtract(value.ints, low), "int", 1, value.missing), "category", labels
    )


def _level(key: Column, dropna: bool) -> pd.Index:
    codes = [*range(len(key.labels)), *[-1] * (not dropna and key.value.missing is not None)]
    labels = pd.Index(key.labels, tupleize_cols=False)
    return pd.CategoricalIndex(pd.Categorical.from_codes(codes, labels, key.ordered))


def _uncategorised(labels: Any, at: int) -> Any:
    if labels.nlevels == 1:
        return pd.Index(labels.tolist(), name=labels.name)
    return labels.set_levels(pd.Index(labels.levels[at].tolist()), level=at)


def _extreme(x: Ints, axis: int, largest: bool) -> Ints:
    if x.shape[axis] == 0:
        return int_arithmetic.total(x, axis % len(x.shape))
    return (reductions.greatest if largest else reductions.least)(Value(x, "int"), axis).ints
