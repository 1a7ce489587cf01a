"""A table from a text file or a workbook."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from cotally.errors import InputError
from cotally.io import progress
from cotally.io.cells.cells import is_empty, listed, refusal
from cotally.io.cells.rows import RawColumn, Rows, TableCoder
from cotally.io.sheets import summaries, totals
from cotally.io.sheets.grid import Grid, Sheets, filled_sheets
from cotally.io.sheets.headers import find_header, table_under
from cotally.io.sheets.table import SPLITTING
from cotally.io.sheets.unnamed import find_layout
from cotally.types import Int, Real


def read_records(source: str, sheets: Sheets, coder: TableCoder) -> Rows:
    sheets, names = filled_sheets(source, sheets), coder.names
    found = {title: h for title, grids in sheets.items() if (h := find_header(grids, names))}
    if not found:
        raise _no_header(sheets, names)
    if len(found) > 1:
        problem = f"the sheets {listed(found)} each have these columns"
        raise refusal(source, f"{problem}; choose one, as in '{source}:{next(iter(found))}'")
    coders = list(coder.coders.values())
    table = table_under(next(iter(found.values())), names, coders)
    grid = table.grid
    if not table.rows:
        coders[0].note(grid.source, "there are no rows below the header")
    if all(kind.missing for kind in coder.type.columns.values()):
        table.keep_empty_rows()
    marked = summaries.check_labels(table)
    columns = [
        RawColumn(grid.cells(table.rows, [each]), partial(table.place, each), None, table.origin)
        for each in table.columns
    ]
    with progress.part(SPLITTING, 1):
        rows = coder.code(columns, len(table.rows), grid.source)
    numbers = [
        np.where(rows.missing.get(name, False), 0, rows.codes[name])
        for name, kind in coder.type.columns.items()
        if isinstance(kind, Int | Real)
    ]
    totals.check_sums(table, numbers, marked)
    for note in grid.notes:
        coders[0].note(*note)
    return rows


def _no_header(sheets: Sheets, names: Sequence[str]) -> InputError:
    """Describes the row that comes nearest to being the header."""
    found: dict[tuple[Grid, int], list[str]] = {}
    for grids, name in product(sheets.values(), names):
        if header := find_header(grids, [name]):
            found.setdefault((header.grid, header.position), []).append(name)
    if found:
        grid, position = max(found, key=lambda row: len(found[row]))
    else:
        grid, position, _ = find_layout(next(iter(sheets.values())), one_column=False)
    number, cells = grid.head[position]
    absent = [name for name in names if name not in found.get((grid, position), [])]
    has = listed(cell for cell in cells if not is_empty(cell))
    return refusal(grid.source, f"no column is named {listed(absent)}; row {number} has {has}")
