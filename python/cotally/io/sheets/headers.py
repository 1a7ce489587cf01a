"""Finds a table by the names of its columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cotally.io.cells.cells import Cell, as_text, listed, name_key, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.notation import is_number
from cotally.io.sheets.grid import Grid
from cotally.io.sheets.pages import Row
from cotally.io.sheets.table import Table


class Header(NamedTuple):
    grid: Grid
    position: int  # In the grid's head.
    matches: list[list[int]]  # For each name, the columns that have it.

    @property
    def row(self) -> Row:
        return self.grid.head[self.position]


def find_header(splittings: Sequence[Grid], names: Sequence[str]) -> Header | None:
    """The row with all the names, under the separator that gives it the most cells."""
    found = [header for grid in splittings if (header := _header_in(grid, names))]
    split = [header for header in found if len(header.row[1]) > 1]
    marked = [header for header in split if header.grid.separator != " "]
    # Under a header of one cell, a comma is part of a number and separates nothing.
    return max(marked or split or found[-1:], key=lambda header: len(header.row[1]), default=None)


def table_under(header: Header, names: Sequence[str], coders: Sequence[Coder]) -> Table:
    grid, (number, cells) = header.grid, header.row
    keys = [name_key(name) for name in names]
    chosen = [  # Only their spelling tells apart names such as "n" and "N".
        [i for i in columns if keys.count(key) == 1 or as_text(cells[i]) == name.strip()] or columns
        for name, key, columns in zip(names, keys, header.matches, strict=True)
    ]
    for name, columns in zip(names, chosen, strict=True):
        if len(columns) > 1:
            labels = " and ".join(map(grid.column_label, columns))
            problem = f"columns {labels} have the same name, {shown(name)}; rename or delete one"
            raise refusal(grid.place(number), problem)
    columns = [matches[0] for matches in chosen]
    if len(set(columns)) < len(set(names)):
        alike = listed(name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1)
        raise refusal(grid.place(number), f"{alike} each need a column, spelt exactly so")
    below = number
    for above, row in reversed(grid.head[: header.position]):
        if above + 1 < below:
            break
        if len(row) == len(cells) and any(is_number(row[column]) for column in columns):
            raise refusal(
                grid.place(above),
                f"this looks like data, but the header is below it, in row {number}. Move the "
                "header up, or, if this is a title, put an empty row after it",
            )
        below = above
    return Table(grid, number, True, columns, coders)


def _header_in(grid: Grid, names: Sequence[str]) -> Header | None:
    keys = [name_key(name) for name in names]
    header = None
    for index, (_, cells) in enumerate(grid.head):
        matches = _matches(cells, keys)
        if header is None:
            header = Header(grid, index, matches) if all(matches) else None
        elif all(matches) and _names_in(cells) > _names_in(header.row[1]):
            header = Header(grid, index, matches)  # The first was a title with the same word.
        elif _is_data(cells, header):
            break
    return header


def _matches(cells: Sequence[Cell], keys: Sequence[str]) -> list[list[int]]:
    found = [name_key(cell) for cell in cells]
    if found[0] not in keys:
        found[0] = found[0].removeprefix("#").lstrip()  # As NumPy's savetxt writes a header.
    return [[i for i, name in enumerate(found) if name == key] for key in keys]


def _names_in(cells: Sequence[Cell]) -> int:
    return len({as_text(cell) for cell in cells if not is_number(cell)} - {""})


def _is_data(cells: Sequence[Cell], header: Header) -> bool:
    return len(cells) == len(header.row[1]) and is_number(cells[header.matches[0][0]])
