"""`pd.merge_asof`: for each row, the last row of another table at or before its time."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing
from cotally.lower.relational.algorithms.nearest import Neighbour
from cotally.lower.relational.algorithms.timelines import Move, Timeline, in_time_order
from cotally.lower.relational.cells import clocks, elementwise, hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.relational.methods.merging import frame_of, read_beside, suffixed
from cotally.lower.relational.tables import alignment
from cotally.lower.relational.tables.frames import DataFrame, Table, by_name
from cotally.lower.relational.tables.registry import function, only
from cotally.lower.traced.lifting import holds_secret


@function()
def merge_asof(
    left: Any,
    right: Any,
    on: Any = None,
    left_on: Any = None,
    right_on: Any = None,
    by: Any = None,
    left_by: Any = None,
    right_by: Any = None,
    suffixes: Any = ("_x", "_y"),
    tolerance: Any = None,
    allow_exact_matches: bool = True,
    direction: str = "backward",
) -> Table:
    only("pd.merge_asof", "direction", direction, "backward", "forward", "nearest")
    only("pd.merge_asof", "allow_exact_matches", allow_exact_matches, True, False)
    tables = frame_of(left), frame_of(right)
    times, groups = _names("on", on, left_on, right_on), _names("by", by, left_by, right_by)
    if len(times[0]) != 1:
        raise ValueError("merge_asof needs one column as on=, or as left_on= and right_on=")
    names = [[*a, *b] for a, b in zip(groups, times, strict=True)]
    keys = [list(map(x._column_named, each)) for x, each in zip(tables, names, strict=True)]
    for at, given in enumerate((left, right)):
        if not isinstance(given, Table):
            keys[at][:-1] = map(read_beside, keys[at][:-1], keys[1 - at])
    _check_times(keys[0][-1], keys[1][-1], tolerance)
    ours, theirs = (table._rows for table in tables)
    theirs.require_order("which of equal rows matches", dict(zip(names[1], keys[1], strict=True)))
    for side, rows, columns in zip(("left", "right"), (ours, theirs), keys, strict=True):
        in_time_order(Timeline(rows), rows, columns[-1], (), f"the {side} keys of merge_asof")

    cells = dict(tables[1]._columns)
    for name, other in zip(*names, strict=True):
        if name == other:  # One column stands for both.
            cells.pop(name, None)
    if ours.length and theirs.length:
        fetch, found = _matched(ours, theirs, keys, direction, allow_exact_matches, tolerance)
        cells = {name: hashes.carried(x, fetch, compare.flip(found)) for name, x in cells.items()}
    else:
        cells = {name: x.blank((ours.length,)) for name, x in cells.items()}
    rows = ours.renumbered()
    assert isinstance(rows.index, Numbered)
    rows = replace(rows, index=replace(rows.index, sources=ours.sources | theirs.sources))
    return DataFrame(rows, by_name(suffixed(tables[0]._columns, cells, suffixes)))


def _names(title: str, both: Any, left: Any, right: Any) -> list[list[Hashable]]:
    if (left is None) != (right is None) or (both is not None and left is not None):
        raise ValueError(f"merge_asof takes {title}=, or both left_{title}= and right_{title}=")
    given = (left, right) if both is None else (both, both)
    names = [list(x) if isinstance(x, list | tuple) else [x] * (x is not None) for x in given]
    if not all(isinstance(name, str | int) for each in names for name in each):
        raise refuse("merge_asof takes names of columns as keys; write .assign(key=...) first")
    if len(names[0]) != len(names[1]):
        raise ValueError(f"left_{title} and right_{title} must have the same length")
    return names


def _check_times(ours: Column, theirs: Column, tolerance: Any) -> None:
    for column in (ours, theirs):
        if column.kind not in ("number", *clocks.KINDS) or column.is_bool or column.is_object:
            raise refuse(f"merge_asof matches on numbers, dates or times, not these {column.noun}")
        if column.value.infinities:
            raise refuse("merge_asof needs finite keys; write .replace([np.inf, -np.inf], ...)")
    if tolerance is None:
        return
    if holds_secret(tolerance) or alignment.shape_of(tolerance):
        raise refuse("the tolerance of merge_asof must be one public value")
    is_span = isinstance(tolerance, datetime.timedelta)
    if is_span != (ours.kind != "number") or not tolerance >= tolerance * 0:
        raise ValueError("tolerance must not be negative, and for times must be a pd.Timedelta")


def _matched(
    ours: RowSet,
    theirs: RowSet,
    keys: Sequence[Sequence[Column]],
    direction: str,
    allows_equal: bool,
    tolerance: Any,
) -> tuple[Move, Ints]:
    """How to fetch the match of each of our rows, and whether it has one."""
    *groups, times = (elementwise.joined(pair) for pair in zip(*keys, strict=True))

    def search(is_back: bool, allows_equal: bool) -> tuple[Neighbour, Column]:
        found = Neighbour(ours, theirs, groups, times.unmasked(), is_back, allows_equal)
        pair = keys[0][-1].unmasked(), keys[1][-1].unmasked().moved(found.fetch)
        return found, elementwise.compute("subtract", *(pair if is_back else pair[::-1]))

    match, distance = search(direction != "forward", allows_equal)
    fetch, found = match.fetch, match.found
    if direction == "nearest":
        # The earlier row wins a tie, so the later search never needs an equal time.
        later, ahead = search(False, False)
        is_nearer = elementwise.compute("less", ahead, distance).value.ints
        wins = int_arithmetic.multiply(later.found, missing.either(is_nearer, compare.flip(found)))
        distance = elementwise.choose(wins, ahead, distance)
        found = missing.either(found, later.found)

        def fetch(x: Ints) -> Ints:
            return int_arithmetic.select(wins, later.fetch(x), match.fetch(x))

    if tolerance is not None:
        is_near = elementwise.compute("less_equal", distance, tolerance).value.ints
        found = int_arithmetic.multiply(found, is_near)
    return fetch, found
