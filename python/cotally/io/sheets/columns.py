"""Chooses the cells of a file that make up an input of the declared shape."""

from __future__ import annotations

import numpy as np

from cotally.errors import InputError
from cotally.io import progress
from cotally.io.cells.byte_strings import BytesCoder
from cotally.io.cells.cells import as_text, counted, is_empty, listed, refusal, shown, span
from cotally.io.cells.coder import Coder
from cotally.io.cells.keys import KeyCoder
from cotally.io.cells.notation import is_number
from cotally.io.cells.numbers import NumberCoder
from cotally.io.cells.texts import TextCoder
from cotally.io.sheets import summaries, totals
from cotally.io.sheets.grid import Grid, Sheets, filled_sheets
from cotally.io.sheets.headers import find_header, table_under
from cotally.io.sheets.table import SPLITTING, Table
from cotally.io.sheets.unnamed import Layout, find_layout, is_value, table_of


def read_columns(source: str, sheets: Sheets, column: str, coder: Coder) -> np.ndarray:
    if len(coder.shape) > 2:
        raise refusal(source, f"a table cannot fill the shape {coder.shape}; use a .npy file")
    sheets = filled_sheets(source, sheets)
    width = coder.shape[1] if len(coder.shape) == 2 else 1
    if column or width == 1:
        names = [column or coder.name] if width == 1 else column.split(",")
        if table := _named_table(source, sheets, names, coder):
            if all(map(is_number, table.header or ())):
                coder.note(source, f"the row with {listed(names)} was taken for the header")
            return _code(table, coder)
        if column and isinstance(coder, BytesCoder):  # What looks like a header may be a key.
            raise refusal(source, f"no column is named {listed(names)}")
        if column:
            raise _no_such_column(source, sheets, names)
    if len(sheets) > 1:
        choice = f"{source}:COLUMN or '{source}:SHEET!'"
        raise refusal(source, f"it has the sheets {listed(sheets)}; choose with {choice}")
    (splittings,) = sheets.values()
    if not isinstance(coder, NumberCoder):
        return _read_list(source, splittings[-1], coder)
    return _read_unnamed(source, find_layout(splittings, width == 1), coder)


def _named_table(source: str, sheets: Sheets, names: list[str], coder: Coder) -> Table | None:
    found = {title: h for title, grids in sheets.items() if (h := find_header(grids, names))}
    if len(found) > 1:
        example = f"{source}:{next(iter(found))}!{','.join(names)}"
        problem = f"the sheets {listed(found)} each have {listed(names)}"
        raise refusal(source, f"{problem}; choose one, as in '{example}'")
    return next((table_under(h, names, [coder] * len(names)) for h in found.values()), None)


def _no_such_column(source: str, sheets: Sheets, names: list[str]) -> InputError:
    absent = [n for n in names if not any(find_header(grids, [n]) for grids in sheets.values())]
    contents = []
    for title, grids in sheets.items():
        layout = find_layout(grids, one_column=True)
        has = f"the columns {_names(layout)}" if layout.has_header else "no header"
        contents.append(f"sheet {title!r} has {has}" if title else f"it has {has}")
    problem = f"no column is named {listed(absent)}" if absent else "the columns share no header"
    return refusal(source, "; ".join([problem, *contents]))


def _names(layout: Layout) -> str:
    return listed(cell for cell in layout.first_row if not is_empty(cell))


def _read_list(source: str, grid: Grid, coder: Coder) -> np.ndarray:
    """A header cannot be told from text by its look, so without one every row must be a value."""
    problem = f"no column is named {coder.name!r}; choose one, as in {source}:COLUMN"
    if isinstance(coder, KeyCoder | TextCoder) or any(span(cells) > 1 for _, cells in grid.head):
        raise refusal(source, problem)
    table = Table(grid, 1, False, [0], [coder])
    try:
        return _code(table, coder)
    except InputError as error:
        if str(error).startswith(f"{table.locate(0)}:"):
            raise InputError(f"{error}. If that row is a header, {problem}") from None
        raise


def _read_unnamed(source: str, layout: Layout, coder: Coder) -> np.ndarray:
    table, grid = table_of(layout), layout.grid
    count, place = len(table.columns), grid.place(grid.head[layout.start][0])
    if len(coder.shape) < 2 and count > 1:
        if layout.has_header:
            problem = f"it has the columns {_names(layout)}; choose one, as in {source}:COLUMN"
            raise refusal(grid.source, problem)
        return _read_one_row(table, coder)
    if count == 1 and table.rows and not is_value(cell := table.rows[0][1][table.columns[0]]):
        fix = f"if it is the header, say so, as in '{source}:{as_text(cell)}'"
        raise refusal(table.locate(0), f"{shown(cell)} is not a number; {fix}")
    if count == 1 and layout.start:
        first = shown(next(cell for cell in layout.first_row if not is_empty(cell)))
        taken = "the header" if layout.has_header else "the first value"
        coder.note(place, f"{first} was taken for {taken}, and the rows above it for a title")
    counts_up = [as_text(cell) for cell in layout.first_row] == [str(i) for i in range(count)]
    if count > 1 and counts_up and coder.shape[0] is None:
        coder.note(place, "this was read as data; delete it if it is the header that pandas adds")
    return _code(table, coder)


def _read_one_row(table: Table, coder: Coder) -> np.ndarray:
    """A list may be written across, unless its line could as well be one number."""
    count, grid = len(table.columns), table.grid
    line = grid.separator.join(map(as_text, table.rows[0][1])) if grid.separator else ""
    if len(table.rows) > 1 or not coder.shape or (is_number(line) and coder.shape != (count,)):
        fix = f"if {line} is one number, add a header" if is_number(line) else "add a header"
        problem = f"it has {counted(count, 'column')} and no header"
        raise refusal(grid.source, f"{problem}; {fix} that names the column {coder.name!r}")
    coder.check_shape((count,), grid.source)
    coder.origin = table.origin
    return coder.code_cells(table.cells(), table.locate)


def _code(table: Table, coder: Coder) -> np.ndarray:
    source = table.grid.source
    if not table.rows or not table.columns:
        raise refusal(source, "there are no rows below the header; to supply no values, give []")
    marked = summaries.check_labels(table)
    shape: tuple[int, ...] = (len(table.rows), len(table.columns))
    if len(coder.shape) < 2:
        shape = () if shape == (1, 1) and not coder.shape else shape[:1]
    elif shape[1] != coder.shape[1] and table.header:
        names = listed(table.header[column] for column in table.columns)
        problem = f"expected {coder.shape[1]} columns, got {names}"
        raise refusal(source, f"{problem}; list those to use after the file's name, as in :a,b")
    coder.origin = table.origin
    with progress.part(SPLITTING, 1):
        units = coder.code_cells(table.cells(), table.locate)
    if isinstance(coder, NumberCoder):
        totals.check_sums(table, [*units.reshape(len(table.rows), -1).T], marked)
    for note in table.grid.notes:
        coder.note(*note)
    coder.check_shape(shape, source)
    return units.reshape(shape)
