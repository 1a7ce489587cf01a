"""Fits rows to their header, unless cells may have moved into the wrong column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import Cell, as_text, counted, is_empty, refusal, span
from cotally.io.cells.marks import is_gap
from cotally.io.cells.notation import is_number
from cotally.io.sheets.grid import HEAD_ROWS, Grid
from cotally.io.sheets.pages import PagedRows, Row

_SPLIT_NUMBER = re.compile(r"(?<![^,])\W?\W?[1-9]\d{0,2},\d{3}(?:\.\d+)?\)?(?![^,])")


def fitted(grid: Grid, first: Row, has_header: bool, rows: PagedRows) -> PagedRows:
    """`first` is the header, or else the first row. Short rows get empty cells at their end."""
    width, named = len(first[1]), span(first[1])
    widths = set(np.flatnonzero(np.bincount(rows.widths)).tolist())
    if len(widths) == 1 and _differ_by_a_final_separator(grid, rows, width, named):
        (width,) = widths
    model = "the header" if has_header else f"row {first[0]}"
    # Between spaces, an empty cell leaves no trace, wherever it is.
    least = 1 if has_header and grid.separator != " " else width
    if not has_header and len(widths) == 2 < len(rows) and width not in rows.widths[1:]:
        problem = f"the row has {counted(width, 'cell')}, and all others {len(rows[1][1])}"
        raise refusal(grid.place(first[0]), f"{problem}; delete it if it is a title")
    if not all(least <= each <= width for each in widths):
        raise _misfit(
            grid, rows.where((rows.widths < least) | (rows.widths > width))[0], model, width
        )
    if has_header and named < width and grid.separator:
        for number, cells in rows:
            if any(cells[named:]) and re.search(r"\d", str(cells[named:])):
                problem = "the row has a value beyond the last named column"
                raise refusal(grid.place(number), f"{problem}; {_fix(grid, cells)}")
    if widths <= {width}:
        return rows
    if short := rows.where(rows.widths < named):
        _check_short_rows(grid, rows, short, named)
    return rows.padded(width)


def _differ_by_a_final_separator(grid: Grid, rows: PagedRows, width: int, named: int) -> bool:
    """Whether the rows, all of one width, differ from the header only by empty end cells."""
    found = len(rows[0][1])
    if found <= width:
        return found >= named
    return all(span(cells) <= named and not split_number(grid, cells) for _, cells in rows)


def _check_short_rows(grid: Grid, rows: PagedRows, short: PagedRows, width: int) -> None:
    """Some writers leave out a row's last cells if they are empty. A cell may also be lost."""
    if len(short) == 1 and short.numbers[0] == rows.numbers[-1] and not grid.ends_with_newline:
        raise _misfit(grid, short[0], "the header", width, "the file may be cut short")
    full = [cells for _, cells in islice(rows.where(rows.widths >= width), HEAD_ROWS)]
    kinds = [{is_number(c[i]) for c in full if not is_gap(c[i])} for i in range(width)]
    for row in short:
        end = len(row[1]) - 1
        if is_gap(cell := row[1][end]):
            continue
        kind = is_number(cell)
        if kinds[end] == {not kind} and any(kind in later for later in kinds[end + 1 :]):
            raise _misfit(grid, row, "the header", width, "a cell before its last seems to be lost")
    _check_thousands(grid, rows, width)
    others = f", as were those of {counted(len(short) - 1, 'more row')}" if len(short) > 1 else ""
    problem = f"the row has {counted(len(short[0][1]), 'cell')}, and the header has {width}"
    grid.note(short[0][0], f"{problem}; its last cells were taken for empty{others}")


def _check_thousands(grid: Grid, rows: PagedRows, width: int) -> None:
    """Where rows may be short, an unquoted 1,000 does not make its row too long."""
    for column in range(1, width if grid.separator == "," else 0):
        if column not in rows.widths:
            continue
        numbers = (row for row in rows.where(rows.widths > column) if is_number(row[1][column]))
        first = next(numbers, None)
        pair = slice(column - 1, column + 1)
        if (
            first
            and split_number(grid, first[1][pair])
            and all(split_number(grid, cells[pair]) for _, cells in numbers)
        ):
            fix = f"{_fix(grid, first[1][pair])}, and otherwise complete the short rows"
            raise refusal(grid.place(first[0]), f"other rows are shorter than this one; {fix}")


def split_number(grid: Grid, cells: Sequence[Cell]) -> str:
    """Two cells that may be one number with a thousands separator."""
    found = _SPLIT_NUMBER.search(",".join(map(as_text, cells)) if grid.separator == "," else "")
    return found[0] if found else ""


def _misfit(grid: Grid, row: Row, model: str, width: int, cause: str = "") -> InputError:
    number, cells = row
    problem = f"the row has {counted(len(cells), 'cell')}, and {model} has {width}"
    fix = "complete it, or delete it if it is a note" if len(cells) < width else _fix(grid, cells)
    return refusal(grid.place(number), "; ".join(filter(None, (problem, cause, fix))))


def _fix(grid: Grid, cells: Sequence[Cell]) -> str:
    if number := split_number(grid, cells):
        return f"if {number} is one number, remove its thousands separator or quote it"
    return f"put quotes around any cell that contains {grid.separator!r}"


def lacks_a_name_for_row_names(grid: Grid, is_quoted: bool) -> bool:
    """Whether this is from R's write.table, whose header has no cell above the row names."""
    (number, header), rows = grid.head[0], [cells for _, cells in grid.head[1:]]
    if number != 1 or {len(cells) for cells in rows} != {len(header) + 1}:
        return False
    names = [as_text(cells[0]) for cells in rows]
    if (
        any(is_empty(cell) or is_number(cell) for cell in header)
        or len({*names} - {""}) < len(names)
        or all(is_empty(cells[-1]) for cells in rows)
    ):
        return False
    if grid.separator == ",":  # A comma within a number also adds a cell to every row.
        counts_up = names == [str(i + 1) for i in range(len(names))]
        return is_quoted and (counts_up or not all(split_number(grid, c[1:]) for c in rows))
    # Otherwise the first row may be a title, above a header.
    return is_quoted or (len(header) > 1 and any(map(is_number, rows[0])))
