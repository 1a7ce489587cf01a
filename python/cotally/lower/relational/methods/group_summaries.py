"""By group: `describe`, quantiles, and the labels of the largest and smallest rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval, index_bits
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers.values import Value
from cotally.lower.permutation.segments import positions
from cotally.lower.relational.algorithms import statistics
from cotally.lower.relational.cells import checks, elementwise, plain
from cotally.lower.relational.cells.columns import Column, counted, pick
from cotally.lower.relational.cells.rows import Keyed, RowSet, groups_labelled
from cotally.lower.relational.methods import reductions
from cotally.lower.relational.methods.gathering import RowNumbers
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, by_name
from cotally.lower.relational.tables.registry import method, only

_BOTH = SeriesGroupBy, DataFrameGroupBy


@method(*_BOTH)
def describe(grouped: GroupBy, percentiles: Any = None) -> Table:
    found = {}
    for name, column in reductions.measured(grouped._table).items():
        if column.value.infinities:
            raise refuse(
                "beside an infinity, pandas' describe and quantile by group disagree; write "
                ".replace([np.inf, -np.inf], np.nan) first, or use .agg"
            )
        for title, cells in reductions.described(grouped._groups, column, percentiles).items():
            path = (*name, title) if isinstance(name, tuple) else (name, title)
            found[title if isinstance(grouped, SeriesGroupBy) else path] = cells
    return grouped._result(found, as_series=False)


@method(*_BOTH)
def quantile(grouped: GroupBy, q: Any = 0.5, numeric_only: bool = False) -> Table:
    groups, is_series = grouped._groups, isinstance(grouped, SeriesGroupBy)
    levels = list(q) if np.ndim(q) else [q]
    found = {
        name: statistics.quantiles(groups, column, levels)
        for name, column in reductions.numeric(grouped._table, numeric_only).items()
    }
    if not np.ndim(q):
        return grouped._result({name: cells for name, (cells,) in found.items()}, is_series)
    only("a list of quantiles by group", "as_index", grouped._as_index, True)
    if not levels:
        raise ValueError("the list of quantiles is empty")
    group, level = np.divmod(np.arange(groups.rows.length * len(levels)), len(levels))
    columns = {
        name: elementwise.joined(cells).take(level * groups.rows.length + group)
        for name, cells in found.items()
    }
    rows = _with_level(groups.rows, group, np.array(levels, float)[level])
    return (Series if is_series else DataFrame)(rows, columns)


def _with_level(rows: RowSet, group: Any, inner: Any) -> RowSet:
    """The rows at these positions, with a further level of labels that has no name."""
    present = pick(rows.bits, group)
    if isinstance(rows.index, Keyed):
        outer = [(name, level.take(group)) for name, level in rows.index.levels.items()]
        index = Keyed(by_name([*outer, (None, plain.column_of(inner))]))
        return RowSet(len(group), index, present, unordered=rows.unordered)
    ours: Any = rows.labels
    parts = [ours[group].get_level_values(at) for at in range(ours.nlevels)]
    labels = pd.MultiIndex.from_arrays([*parts, inner], names=[*ours.names, None])
    return replace(groups_labelled(labels, present, rows.of_groups), unordered=rows.unordered)


def _label_of_best(name: str) -> Callable[..., Table]:
    def handler(grouped: GroupBy, numeric_only: bool = False) -> Table:
        rows = grouped._table._rows
        found = {
            key: reductions.label_at(rows, _best(grouped, column, name))
            for key, column in reductions.numeric(grouped._table, numeric_only).items()
        }
        return grouped._result(found, isinstance(grouped, SeriesGroupBy))

    return handler


def _best(grouped: GroupBy, column: Column, name: str) -> Column:
    """The position of each group's first best cell, which rides in the low bits of its number."""
    groups, length = grouped._groups, column.value.size
    bits = counted(column, groups.present)
    has_cells = compare.flip(compare.is_zero(groups.total(bits)))
    checks.raise_unless(
        compare.flip(int_arithmetic.multiply(groups.rows.bits, compare.flip(has_cells))),
        f"whether {name} has a value to choose from in every group",
        f"{name} needs a value that is not missing in every group, but one has none. Call .dropna "
        "first, and leave observed=True",
    )
    if not length:
        return _numbers(constant(0, has_cells.shape))
    key = statistics.contestants(column, bits, largest=name == "idxmax")
    key = int_arithmetic.subtract(0, key) if name == "idxmax" else key
    low = index_bits(length)
    tagged = int_arithmetic.add(int_arithmetic.multiply(key, 1 << low), positions(length))
    tagged = int_arithmetic.select(bits, tagged, constant(tagged.interval.high))
    place = compare.cut(groups.extreme(tagged, largest=False), low)[1]
    place = int_arithmetic.multiply(place, int_arithmetic.multiply(has_cells, groups.rows.bits))
    return _numbers(place.narrow(Interval(0, length - 1)))


def _numbers(places: Ints) -> Column:
    return RowNumbers(Value(places, "int"), given=places)


for _name in ("idxmax", "idxmin"):
    method(*_BOTH, names=_name)(_label_of_best(_name))
