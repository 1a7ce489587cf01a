"""`value_counts`, of a table or by group."""

from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints, public
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.cells import checks
from cotally.lower.relational.cells.columns import Column, pick, whole
from cotally.lower.relational.cells.ratios import ratio
from cotally.lower.relational.cells.rows import RowSet, Unordered
from cotally.lower.relational.methods import reshaping
from cotally.lower.relational.methods.groupby import SeriesGroupBy
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, by_name
from cotally.lower.relational.tables.registry import method

_BY_LABEL = Unordered(
    "value_counts(sort=False) would reveal whose rows come first; write .sort_index() after it"
)
_AFTER_MERGE = Unordered("equal counts are not in pandas' order here; write .sort_index() first")


@method(Series, DataFrame)
def value_counts(
    table: Table,
    subset: Any = None,
    normalize: bool = False,
    sort: bool = True,
    ascending: bool = False,
    dropna: bool = True,
) -> Table:
    names = table._columns if subset is None else subset if isinstance(subset, list) else [subset]
    table = moving.in_row_order(table) if sort else table
    keys = {name: table._column_named(name) for name in names}
    complete = [name for name, key in keys.items() if key.is_categorical]
    groups = grouping.groups_of(table._rows, keys, complete, dropna)
    order = groups.total(table._rows.bits)
    counts = Series(replace(groups.rows, unordered=None), {"count": whole(order)})
    if normalize:
        counts = _proportions(
            counts, int_arithmetic.total(int_arithmetic.multiply(order, counts._rows.bits), 0)
        )
    by_label = isinstance(table, Series) and bool(complete)
    if by_label and not sort:
        return counts
    if not sort:
        is_right = groups.rows.unordered and not table._rows.order  # Keys are in that order.
        unordered = table._rows.unordered if is_right else _BY_LABEL
        return counts._with(rows=replace(counts._rows, unordered=unordered))
    ties = [] if by_label else _ties(groups, table._rows, keys if complete else {}, dropna)
    counts = _sorted(counts, [_directed(order, ascending), *ties])
    if by_label or not table._rows.unordered:
        return counts
    return counts._with(rows=replace(counts._rows, unordered=table._rows.unordered.anywhere))


@method(SeriesGroupBy, names="value_counts")
def value_counts_by_group(
    grouped: SeriesGroupBy,
    normalize: bool = False,
    sort: bool = True,
    ascending: bool = False,
    dropna: bool = True,
) -> Table:
    ((name, column),) = grouped._table._columns.items()
    rows, keys = grouped._table._rows, by_name([*grouped._keys.items(), (name, column)])
    complete = [name] * column.is_categorical if grouped._observed else grouping.listed(keys)
    if dropna and not grouped._dropna and column.value.missing is not None:
        raise refuse(
            "after groupby(dropna=False), pandas' value_counts miscounts missing values; "
            "pass dropna=False to value_counts too, or call .dropna(subset=name) first"
        )
    groups = grouping.groups_of(rows, keys, complete, grouped._dropna and dropna)
    labels: Any = groups.rows.labels
    if labels is None:
        raise refuse("value_counts by group needs categories; write groupby([keys, name]).size()")
    lacks_key = labels.droplevel(-1).to_frame().isna().any(axis=1).to_numpy()
    kept = np.flatnonzero(~(lacks_key & grouped._dropna))
    counts = moving.taken(Series(groups.rows, {"count": whole(groups.total(rows.bits))}), kept)
    order, labels = counts._column.value.ints, labels[kept]
    places = public(labels.droplevel(-1).factorize(use_na_sentinel=False)[0])
    if normalize:
        same = compare.equal(places.reshape((places.size, 1)), places)
        counts = _proportions(
            counts, int_arithmetic.total(int_arithmetic.multiply(same, order), 1)
        ).fillna(0)
    if sort:
        # Where it lists every label, pandas orders equal counts by first rows in the whole table.
        ties = _ties(groups, rows, {name: column} if complete else {}, dropna)[-1:]
        ties = [pick(x, kept) for x in ties]
        counts = _sorted(counts, [places, _directed(order, ascending), *ties])
    if not sort or rows.order or rows.unordered:
        unordered = _BY_LABEL if not sort else _AFTER_MERGE
        counts = counts._with(rows=replace(counts._rows, unordered=unordered))
    return counts if grouped._as_index else reshaping.reset_index(counts)


def _ties(groups: grouping.Groups, rows: RowSet, keys: grouping.Keys, dropna: bool) -> list[Ints]:
    """pandas lists equal counts by their first rows, and zeros by those of each of `keys`."""
    ties = [groups.first_rows()]
    for name, key in keys.items():
        level = grouping.groups_of(rows, {name: key}, [name] * key.is_categorical, dropna)
        ours: Any = level.rows.labels
        theirs: Any = groups.rows.labels
        ties.append(pick(level.first_rows(), ours.get_indexer(theirs.get_level_values(name))))
    return [checks.noted(x, "which of two labels with equal counts occurs first") for x in ties]


def _sorted(counts: Series, keys: list[Ints]) -> Series:
    if counts._rows.labels is None:
        return moving.hidden_last(counts, keys)
    return moving.compact(moving.sorted_by(counts, [compare.flip(counts._rows.bits), *keys]))


def _proportions(counts: Series, totals: Ints) -> Series:
    parts = int_arithmetic.multiply(counts._column.value.ints, counts._rows.bits)
    return Series(counts._rows, {"proportion": Column(ratio(parts, totals, BIT, 1))})


def _directed(key: Ints, ascending: bool) -> Ints:
    return key if ascending else int_arithmetic.subtract(0, key)
