"""Makes the cells that have too few of an owner's rows missing, before anything can use them."""

import functools
from collections.abc import Mapping, MutableMapping
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, concatenate, constant, emit, public
from cotally.lower.numbers import missing
from cotally.lower.relational.algorithms.grouping import Along, Grouping, OneHot
from cotally.lower.relational.cells import arrays, elementwise
from cotally.lower.relational.cells.columns import Column, counted
from cotally.lower.relational.cells.ratios import voided
from cotally.lower.relational.cells.rows import groups_labelled
from cotally.lower.relational.methods.groupby import GroupBy
from cotally.lower.relational.tables import alignment
from cotally.lower.relational.tables.frames import Series, Table
from cotally.study.min_groups import Aggregate, Owner, Statistic, Suppression, Unsafe
from cotally.study.steps import Reference


class Suppressor:
    """Gets each step's result as soon as it is made."""

    def __init__(self, suppression: Suppression, rows: Mapping[tuple[str, str], int]) -> None:
        self._suppression, self._rows = suppression, rows

    def __call__(self, result: Reference, values: MutableMapping[Reference, Any]) -> None:
        if result in self._suppression.groups:
            _list_every_group(values[result], self._suppression.groups[result])
        for aggregate in self._suppression.aggregates.get(result, ()):
            cells = _Cells(aggregate, values, self._rows)
            hidden = [cells.hidden(each) for each in aggregate.statistics]
            values[result] = _suppressed(values[result], hidden, cells.is_grouped)


def _list_every_group(grouped: GroupBy, name: str) -> None:
    """Otherwise a group that is left out could be told from one that is small."""
    groups = grouped._groups
    if not isinstance(groups, OneHot) or (labels := groups.rows.labels) is None:
        graph = current()
        assert graph.program
        owners = [slot.owner for slot in graph.program.min_groups if slot.name == name]
        graph.refusal = Unsafe(
            name,
            owners,
            f"the groupby at {graph.here()} has groups that are not known beforehand, so their "
            "labels could name single rows; group by categories, or by pd.cut",
        )
        raise graph.refusal
    groups.rows = groups_labelled(labels, None)


class _Cells:
    def __init__(
        self,
        aggregate: Aggregate,
        values: Mapping[Reference, Any],
        rows: Mapping[tuple[str, str], int],
    ) -> None:
        self._aggregate, self._values, self._sizes = aggregate, values, rows
        source = values[aggregate.operand]
        self.is_grouped = isinstance(source, GroupBy)
        self._table: Table = source._whole if self.is_grouped else source
        self._rows = self._table._rows
        self._groups: Grouping = source._groups if self.is_grouped else Along(self._rows.length)

    def hidden(self, statistic: Statistic) -> Ints:
        """For each cell, 1 if this statistic must not be shown."""
        table, owners, bits = self._table, self._aggregate.owners, self._rows.bits
        if not statistic.is_size:
            is_series = isinstance(table, Series)
            column = table._column if is_series else table._columns[statistic.column]
            bits = counted(column, self._rows.present)
        counts = [self._count(owner, bits) for owner in owners]
        conditions = list(map(self._is_enough, owners, counts))
        if all(owner.allows_none for owner in owners):  # An empty cell must look like a small one.
            conditions.append(compare.flip(compare.is_zero(self._groups.total(self._rows.bits))))
        shown = functools.reduce(int_arithmetic.multiply, conditions)
        hidden = compare.flip(shown)
        for owner, count in zip(owners, counts, strict=True):
            # A table's public number of rows is a margin, from which counts could be taken away.
            size = self._sizes.get((self._aggregate.input, owner.name))
            if statistic.shows_count and size is not None:
                listed = int_arithmetic.multiply(count, shown).reshape((count.size,))
                rest = int_arithmetic.subtract(size, int_arithmetic.total(listed, 0))
                hidden = missing.either(hidden, _is_small(rest, owner.least))
        return hidden

    def _is_enough(self, owner: Owner, count: Ints) -> Ints:
        is_large = compare.flip(compare.less(count, constant(owner.least)))
        if not owner.allows_none:
            return is_large
        is_empty = compare.is_zero(self._count(owner, self._rows.bits))
        if owner.by_labels is not None:
            # Otherwise the missing cells would say which single rows pass the rest of the filter.
            bits = self._values[self._aggregate.input]._rows.bits
            for mask in map(self._values.__getitem__, owner.by_labels):
                bits = int_arithmetic.multiply(bits, alignment.mask_for(mask, mask._rows))
            is_small = _is_small(self._count(owner, bits), owner.least)
            is_empty = int_arithmetic.multiply(is_empty, compare.flip(is_small))
        return missing.either(is_large, is_empty)

    def _count(self, owner: Owner, bits: Ints) -> Ints:
        """Filters leave rows where they are, so each owner's still lie together."""
        name, program = self._aggregate.input, current().program
        assert program
        owners, padded = program.owners(name), getattr(program.inputs[name].type, "max_rows", None)
        bits = bits.broadcast((self._rows.length,))
        if len(owners) > 1:
            lengths = [padded or self._sizes[name, each] for each in owners]
            is_own = np.repeat([each == owner.name for each in owners], lengths)
            bits = int_arithmetic.multiply(bits, public(is_own.astype(np.int64)))
        return self._groups.total(bits)


def _is_small(count: Ints, least: int) -> Ints:
    is_few = compare.less(count, constant(least))
    return int_arithmetic.multiply(is_few, compare.flip(compare.is_zero(count)))


def _suppressed(result: Any, hidden: list[Ints], is_grouped: bool) -> Any:
    """If the result is not laid out as expected, each cell goes by all of the statistics."""
    in_any = missing.either(*hidden)
    if not isinstance(result, Table):
        column = elementwise.as_column(arrays.unwrapped(result))
        return arrays.wrapped(_blanked(column, in_any))
    if not is_grouped:
        is_listed = isinstance(result, Series) and result._rows.length == len(hidden)
        bits = concatenate([x.reshape((1,)) for x in hidden], 0) if is_listed else in_any
        return result._each(lambda column: _blanked(column, bits))
    # With `as_index=False`, the public labels come first.
    columns = dict(result._columns)
    names = list(columns)[-len(hidden) :]
    is_listed = len(names) == len(hidden)
    is_listed = is_listed and all(x.value.is_public for k, x in columns.items() if k not in names)
    each = zip(names, hidden, strict=True) if is_listed else ((name, in_any) for name in columns)
    return result._with(columns | {name: _blanked(columns[name], bits) for name, bits in each})


def _blanked(column: Column, hidden: Ints) -> Column:
    """The numbers beneath go too, so that nothing which comes later can bring them back."""
    hidden = _passed(hidden.broadcast(column.shape))

    def cleared(x: Ints) -> Ints:
        filler = constant(min(max(x.interval.low, 0), x.interval.high))
        return _passed(int_arithmetic.select(hidden, filler, x))

    value = voided(column.value.moved(cleared), hidden)
    return column.having(replace(value, missing=missing.either(value.missing, hidden)))


def _passed(x: Ints) -> Ints:
    """A copy, through which alone an output may depend on the table."""
    if x.is_public:
        return x
    copy = emit("concat", [x.node()], x.shape, x.interval, outer=1)
    if not copy.is_public:
        current().suppressed.add(copy.node())
    return copy
