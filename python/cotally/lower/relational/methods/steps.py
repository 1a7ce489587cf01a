"""Reads a table with rising labels as a step function, at public labels."""

from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.permutation.segments import held
from cotally.lower.relational.algorithms.nearest import Neighbour
from cotally.lower.relational.algorithms.timelines import Move
from cotally.lower.relational.cells import elementwise, hashes, plain
from cotally.lower.relational.cells.columns import pick
from cotally.lower.relational.cells.rows import Keyed, RowSet, labelled
from cotally.lower.relational.tables.frames import Table

_NOT_RISING = (
    'method="ffill" needs labels that are known to rise, as those of a groupby on one key do; '
    "for other rows write pd.merge_asof"
)


def last_until(table: Table, wanted: Any, fill_value: object) -> Table:
    """For each label, the last present row whose own is no later, or else `fill_value`."""
    rows = table._rows
    labels = pd.Index(wanted)
    if labels.hasnans:
        raise refuse('with method="ffill", no label may be missing')
    if isinstance(rows.index, Keyed):
        name, (fetch, found) = next(iter(rows.index.levels)), _by_sorting(rows, labels)
    elif rows.labels is not None and not rows.sources and not rows.unordered:
        name, (fetch, found) = rows.labels.name, _by_position(rows, rows.labels, labels)
    else:
        raise refuse(_NOT_RISING)
    result = labelled(labels if isinstance(wanted, pd.Index) else labels.rename(name))
    if found.constant == 0:
        return table._each(lambda x: elementwise.as_column(fill_value), result)
    lacking = compare.flip(found)
    fetched = table._each(lambda x: hashes.carried(x, fetch), result)
    return fetched._each(lambda x: elementwise.choose(lacking, fill_value, x))


def _by_position(rows: RowSet, own: pd.Index, labels: pd.Index) -> tuple[Move, Ints]:
    if own.nlevels > 1 or not (own.is_monotonic_increasing and own.is_unique):
        raise refuse(_NOT_RISING)
    places = own.get_indexer(labels, method="ffill")
    if (places < 0).all():
        return lambda x: x, constant(0)
    takes = int_arithmetic.multiply(compare.flip(rows.bits), public(np.arange(rows.length) > 0))

    def fetch(x: Ints) -> Ints:
        return pick(held(x, takes), np.maximum(places, 0))

    return fetch, int_arithmetic.multiply(fetch(rows.bits), public(places >= 0))


def _by_sorting(rows: RowSet, labels: pd.Index) -> tuple[Move, Ints]:
    assert isinstance(rows.index, Keyed)
    level, *others = rows.index.levels.values()
    if others or rows.index.firsts is None or level.value.missing is not None:
        raise refuse(_NOT_RISING)
    level.in_order('method="ffill"')
    if not rows.length or not len(labels):
        return lambda x: x, constant(0)
    times = elementwise.joined([plain.column_of(labels, level), level])
    if times.kind == "text":
        raise refuse('method="ffill" is not supported on labels that are secret text')
    match = Neighbour(labelled(labels), rows, [], times, is_back=True, allows_equal=True)
    return match.fetch, match.found
