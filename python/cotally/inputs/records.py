"""A table from a text file or a workbook."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from cotally.errors import InputError
from cotally.inputs import totals
from cotally.inputs.cells import is_empty, listed, refusal
from cotally.inputs.grid import Grid, Sheets, filled_sheets
from cotally.inputs.headers import find_header, table_under
from cotally.inputs.rows import RawColumn, Rows, TableCoder
from cotally.inputs.table import Table
from cotally.inputs.unnamed import find_layout
from cotally.types import Category, Date, Int, Real


def read_records(source: str, sheets: Sheets, coder: TableCoder) -> Rows:
    sheets, names = filled_sheets(source, sheets), coder.names
    found = {title: h for title, grids in sheets.items() if (h := find_header(grids, names))}
    if not found:
        raise _no_header(sheets, names)
    if len(found) > 1:
        problem = f"the sheets {listed(found)} each have these columns"
        raise refusal(source, f"{problem}; choose one, as in '{source}:{next(iter(found))}'")
    table = table_under(next(iter(found.values())), names)
    grid, coders = table.grid, list(coder.coders.values())
    if not table.rows:
        coders[0].note(grid.source, "there are no rows below the header")
    totals.check_labels(table, coders)
    columns = [
        RawColumn(grid.cells(table.rows, [each]), partial(table.place, each), None, grid.origin)
        for each in table.columns
    ]
    rows = coder.code(columns, len(table.rows), grid.source)
    _check_sums(table, rows, coder)
    return rows


def _check_sums(table: Table, rows: Rows, coder: TableCoder) -> None:
    """A last row with a label or a date is data. Any other may be the total of its numbers."""
    summed = {}
    for name, kind in coder.type.columns.items():
        absent = rows.missing.get(name, np.zeros(len(rows), bool))
        if not len(rows) or absent[-1]:
            continue
        if isinstance(kind, Category | Date):
            return
        if isinstance(kind, Int | Real):
            summed[name] = np.where(absent, 0, rows.codes[name])
    if summed:
        units = np.column_stack([*summed.values()])
        totals.check_sums(table, units, coder.coders[next(iter(summed))])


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
