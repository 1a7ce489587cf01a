"""Finds the table in a file when no column's name is known."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain, filterfalse, islice
from typing import NamedTuple

from cotally.io.cells.cells import Cell, is_empty, span
from cotally.io.cells.marks import is_missing_mark
from cotally.io.cells.notation import is_number
from cotally.io.sheets.grid import Grid
from cotally.io.sheets.table import Table

_SAMPLED_CELLS = 30


class Layout(NamedTuple):
    grid: Grid
    start: int  # The table's first row, as a position in the grid's head.
    has_header: bool

    @property
    def first_row(self) -> Sequence[Cell]:
        return self.grid.head[self.start][1]


def find_layout(splittings: Sequence[Grid], one_column: bool) -> Layout:
    """Takes the separator that makes the most numbers of the cells. No grid may be empty."""
    shares = [_share_of_numbers(grid) for grid in splittings]
    best = splittings[shares.index(max(shares))]
    split, whole = _layout_of(best), _layout_of(splittings[-1])
    below = best.head[split.start + split.has_header :]
    if below and all(len(cells) == 1 for _, cells in below):
        return whole
    # Under a header of one cell, 1,5 is one number.
    is_one_name = whole.has_header and best.separator not in str(whole.first_row[0])
    return whole if one_column and is_one_name and shares[-1] == max(shares) > 0 else split


def table_of(layout: Layout) -> Table:
    """All the columns but empty ones, and the nameless row labels that pandas and R put first."""
    grid = layout.grid
    start = grid.head[layout.start][0] if layout.start or layout.has_header else 1
    table = Table(grid, start, layout.has_header, [])
    labelled = layout.has_header and is_empty(layout.first_row[0])
    width = len(table.rows[0][1]) if table.rows else len(layout.first_row)
    table.columns = [
        column
        for column in range(1 if labelled else 0, min(width, len(layout.first_row)))
        if not is_empty(layout.first_row[column])
        or not all(map(is_empty, table.rows.column(column)))
    ]
    return table


def _filled(cells: Sequence[Cell]) -> list[Cell]:
    return list(islice(filterfalse(is_empty, cells), _SAMPLED_CELLS))


def _share_of_numbers(grid: Grid) -> float:
    rows = [_filled(cells) for _, cells in grid.head]
    return sum(sum(map(is_number, row)) / len(row) for row in rows)


def _layout_of(grid: Grid) -> Layout:
    """Goes up from the first value to the top of its block, so that a bad cell is not a title."""
    head = grid.head
    filled = [_filled(cells) for _, cells in head]
    starts_with_value = (i for i, cells in enumerate(filled) if is_value(cells[0]))
    has_number = (i for i, cells in enumerate(filled) if any(map(is_number, cells)))
    first = next(chain(starts_with_value, has_number), None)
    if first is None:
        return Layout(grid, max(range(len(head)), key=lambda i: len(filled[i])), True)
    start, width = first, span(head[first][1])
    while start:
        number, cells = head[start - 1]
        adjacent = number + 1 == head[start][0]
        if any(map(is_number, cells)):
            belongs = adjacent
        else:
            is_comment = str(cells[0]).startswith("# ")
            belongs = span(cells) >= width and (start == first or (adjacent and not is_comment))
        if not belongs:
            break
        start -= 1
    return Layout(grid, start, start < first and _is_header(filled[start]))


def is_value(cell: Cell) -> bool:
    """Whether this is a number or a failed attempt at one, rather than a name or a title."""
    if not isinstance(cell, str) or is_number(cell) or is_missing_mark(cell):
        return True
    if not re.search(r"[^\W\d]", cell) or re.fullmatch(
        r"#[A-Z/0]+[!?]|[-+]?(?i:inf\w{5}|inf)", cell
    ):
        return True
    return bool(re.search(r"\b\d", cell)) and not re.search(r"[^\W\d]{4}", cell)


def _is_header(cells: Sequence[Cell]) -> bool:
    if len(cells) == 1:  # Alone, "about 12" is more likely a bad value than a name.
        return not is_value(cells[0]) and not re.search(r"\b\d", str(cells[0]))
    return not any(map(is_number, cells))
