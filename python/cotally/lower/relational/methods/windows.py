"""What depends on a row's place in its group: ranks, running sums, and the first and last rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers import infinite, missing
from cotally.lower.numbers.values import Value
from cotally.lower.permutation.segments import Segments
from cotally.lower.relational.algorithms.sums import running
from cotally.lower.relational.cells import hashes
from cotally.lower.relational.cells.columns import Column, counted, whole
from cotally.lower.relational.cells.ratios import ratio
from cotally.lower.relational.methods import duplicates, sorting
from cotally.lower.relational.methods.groupby import DataFrameGroupBy, GroupBy, SeriesGroupBy
from cotally.lower.relational.tables import optional
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import method, only

_GROUPED = SeriesGroupBy, DataFrameGroupBy


@method(Series, DataFrame, *_GROUPED)
@optional.by_column
def rank(
    x: Table | GroupBy, method: str = "average", ascending: bool = True, pct: bool = False
) -> Table:
    only("rank", "method", method, "average", "min", "max", "first", "dense")
    table = x if isinstance(x, Table) else x._table
    keys, ungrouped = ([], None) if isinstance(x, Table) else (_keys(x), x._groups.ungrouped)
    rows = table._rows
    if method == "first":
        rows.require_order('method="first"', {} if isinstance(x, Table) else x._keys)

    def ranked(column: Column) -> Column:
        outer = [compare.flip(counted(column, rows.present)), *keys]
        value = sorting.sort_key(column.unmasked(), ascending)
        order = rows.order if method == "first" else ()
        # These are the same sort, with segments of the groups, and of equal values.
        groups, ties = Segments(outer, [value, *order]), Segments([*outer, value], order)
        places = groups.total_so_far(ties.starts if method == "dense" else _ones(table))
        ranks, unit = places, 1
        if method == "average":
            ranks, unit = int_arithmetic.add(ties.first(places), ties.last(places)), 2
        elif method in ("min", "max"):
            ranks = ties.first(places) if method == "min" else ties.last(places)
        found = Value(ranks, "real", unit)
        if pct:
            share = ratio(ranks, int_arithmetic.multiply(groups.last(places), unit), BIT, 1)
            found = replace(share, missing=None)
        return Column(found.moved(groups.unsorted)).blanked(column.value.missing).blanked(ungrouped)

    return table._each(ranked)


@method(*_GROUPED)
def cumsum(grouped: GroupBy) -> Table:
    table, ungrouped = grouped._table, grouped._groups.ungrouped

    def so_far(column: Column) -> Column:
        value, bits = column.numbers("cumsum"), compare.flip(column.value.gaps)
        sums = running(value, bits, _segments(grouped), lambda terms: _running(grouped, terms))
        # By group, pandas' compensated sums are NaN after an infinity.
        infinities = int_arithmetic.multiply(infinite.parts(value).either, bits)
        earlier = (
            int_arithmetic.subtract(_running(grouped, infinities), infinities)
            if value.infinities
            else constant(0)
        )
        spoilt = compare.flip(compare.is_zero(earlier))
        return Column(missing.marked(sums, value.missing, ungrouped, spoilt))

    return table._each(so_far)


@method(*_GROUPED)
def cumcount(grouped: GroupBy) -> Table:
    table, ungrouped = grouped._taken, grouped._groups.ungrouped
    before = int_arithmetic.subtract(_running(grouped, _ones(table)), 1)
    return Series(table._rows, {None: whole(before).blanked(ungrouped)})


@method(*_GROUPED)
def head(grouped: GroupBy, n: int = 5) -> Table:
    only("head of a groupby", "n", n, max(n, 0))
    shown, ungrouped = grouped._shown(), grouped._groups.ungrouped
    early = compare.less(_running(grouped, _ones(shown)), constant(int(n) + 1))
    return shown._with(
        rows=shown._rows.filtered(int_arithmetic.multiply(early, compare.flip(ungrouped)))
    )


def _end(keep: str) -> Callable[[GroupBy], Table]:
    def handler(grouped: GroupBy) -> Table:
        table, groups = grouped._table, grouped._groups
        table._rows.require_order(keep, grouped._keys)

        def found(column: Column) -> Column:
            rows = table._rows.filtered(compare.flip(column.blanked(groups.ungrouped).value.gaps))
            others = duplicates.repeats(rows, grouped._keys.values(), keep)
            chosen = int_arithmetic.multiply(rows.bits, compare.flip(others))

            def picked(x: Ints) -> Ints:
                above = groups.total(
                    int_arithmetic.multiply(chosen, int_arithmetic.subtract(x, x.interval.low))
                )
                return int_arithmetic.add(
                    above.narrow(Interval(0, x.interval.width)), x.interval.low
                )

            cells = hashes.carried(column.unmasked(), picked)
            lacking = missing.either(
                compare.is_zero(groups.total(rows.bits)),
                groups.rows.hidden if column.value.ratio else None,
            )
            return hashes.carried(cells, lambda x: x, lacking)

        columns = {name: found(column) for name, column in table._columns.items()}
        return grouped._result(columns, isinstance(grouped, SeriesGroupBy))

    return handler


for _name in ("first", "last"):
    method(*_GROUPED, names=_name)(_end(_name))


def _keys(grouped: GroupBy) -> Sequence[Ints]:
    return hashes.identities(grouped._keys.values())


def _ones(table: Table) -> Ints:
    return constant(1, (table._rows.length,))


def _segments(grouped: GroupBy) -> Segments:
    rows = grouped._taken._rows
    rows.require_order("a row's place in its group", grouped._keys)
    return Segments([compare.flip(rows.bits), *_keys(grouped)], rows.order)


def _running(grouped: GroupBy, terms: Ints) -> Ints:
    segments = _segments(grouped)
    return segments.unsorted(segments.total_so_far(segments.sorted(terms)))
