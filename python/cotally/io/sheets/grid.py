"""Rows of cells, from a text file or a sheet, before anything is known of the header."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

from cotally.io.cells.cells import Cell, refusal
from cotally.io.sheets.pages import PagedRows, Row

HEAD_ROWS = 200  # How far down a header is looked for.


class Grid(ABC):
    head: list[Row]
    separator = ""  # Empty where nothing separates the cells.
    ends_with_newline = True
    hides_formats = False

    def __init__(self, source: str) -> None:
        self.source = source  # The file, and the sheet if there is one.
        self.notes: list[tuple[str, str]] = []  # Places, and what to tell the owner of them.
        self.empty_rows: list[
            Row
        ] = []  # Those that `rows_from` left out. A blank line has no cell.

    @abstractmethod
    def rows_from(self, number: int, columns: Sequence[int]) -> PagedRows:
        """The row with this number, and all below it. These columns will be asked for."""

    def note(self, number: int, message: str) -> None:
        self.notes.append((self.place(number), message))

    def follows_empty_row(self, number: int) -> bool:
        return any(empty == number - 1 for empty, _ in self.empty_rows)

    def place(self, number: int) -> str:
        return f"{self.source}, row {number}"

    def column_label(self, column: int) -> str:
        return str(column + 1)

    def cells(self, rows: PagedRows, columns: Sequence[int]) -> Sequence[Cell]:
        """Row by row."""
        if len(columns) == 1:
            return rows.column(*columns)
        return [*chain.from_iterable(zip(*rows.columns(columns), strict=True))]


# By title, each sheet in the ways that it may be split into cells. A text file has one sheet.
Sheets: TypeAlias = dict[str, list[Grid]]


def filled_sheets(source: str, sheets: Sheets) -> Sheets:
    sheets = {title: [grid for grid in grids if grid.head] for title, grids in sheets.items()}
    if not any(sheets.values()):
        raise refusal(source, "it is empty")
    return {title: grids for title, grids in sheets.items() if grids}
