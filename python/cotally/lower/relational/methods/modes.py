"""`mode`: the most frequent values, of which there is a secret number."""

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.cells import elementwise, hashes
from cotally.lower.relational.cells.columns import Column, counted
from cotally.lower.relational.cells.rows import RowSet, labelled
from cotally.lower.relational.methods import reductions, sorting
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method


@method(Series, DataFrame)
def mode(table: Table, numeric_only: bool = False, dropna: bool = True) -> Table:
    columns = reductions.numeric(table, numeric_only)
    found = {name: _modes(table._rows, column, dropna) for name, column in columns.items()}
    length = max((bits.size for _, bits in found.values()), default=0)
    present = constant(0, (length,))
    for name, (cells, bits) in found.items():
        spare = (length - bits.size,)
        bits = concatenate([bits, constant(0, spare)], 0)
        cells = elementwise.joined([cells, cells.blank(spare)]) if spare[0] else cells
        columns[name] = cells.blanked(compare.flip(bits)) if len(found) > 1 else cells
        present = missing.either(present, bits)
    return moving.compact(table._with(columns, labelled(pd.RangeIndex(length), present)))


def _modes(rows: RowSet, column: Column, dropna: bool) -> tuple[Column, Ints]:
    """Cells that start with the modes in rising order, and a 1 for each of those."""
    # pandas sorts categoricals and times by their codes, in which a missing cell is the least.
    gaps_last = column.kind in ("number", "text") or column.is_text
    count = _by_label if grouping.as_category(column) else _by_sorting
    cells, counts = count(rows, column, dropna, gaps_last)
    most = grouping.Along(counts.size).extreme(counts, largest=True)
    is_mode = int_arithmetic.multiply(
        compare.equal(counts, most), compare.flip(compare.is_zero(most))
    )
    order = Segments([compare.flip(is_mode)])
    return hashes.carried(cells, order.sorted), order.sorted(is_mode)


def _by_label(rows: RowSet, column: Column, dropna: bool, gaps_last: bool) -> tuple[Column, Ints]:
    key = grouping.as_category(column)
    assert key is not None
    counts = grouping.OneHot(rows, {None: key}, dropna).total(rows.bits)
    states = np.arange(counts.size)
    states = np.roll(states, 0 if gaps_last else counts.size - len(key.labels))
    codes = states % len(key.labels)
    ints = public(np.array(key.labels, object)[codes] * 1 if column.kind == "number" else codes)
    cells = Value(ints, column.value.kind, 1, public(states == len(key.labels)))
    return column.having(cells), Column(Value(counts, "int")).take(states).value.ints


def _by_sorting(rows: RowSet, column: Column, dropna: bool, gaps_last: bool) -> tuple[Column, Ints]:
    """Each run of equal cells has its length in its first row."""
    bits = counted(column, rows.present) if dropna else rows.bits
    column = column.unmasked() if dropna else column
    runs = Segments([compare.flip(bits), sorting.sort_key(column, missing_last=gaps_last)])
    counts = int_arithmetic.multiply(runs.total_to_come(runs.sorted(bits)), runs.starts)
    return hashes.carried(column, runs.sorted), counts
