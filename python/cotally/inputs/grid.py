"""Rows of cells, from a text file or a sheet, before anything is known of the header."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import itemgetter
from typing import TypeAlias

from cotally.inputs.cells import Cell, refusal
from cotally.inputs.reading import Origin

# A row that is not empty, with the number that its owner's editor or spreadsheet gives it.
Row: TypeAlias = tuple[int, Sequence[Cell]]

HEAD_ROWS = 200  # How far down a header is looked for.


class Grid(ABC):
    source: str  # The file, and the sheet if there is one.
    head: list[Row]
    separator = ""  # Empty where nothing separates the cells.

    @abstractmethod
    def rows_from(self, number: int) -> list[Row]:
        """The row with this number, and all below it."""

    @property
    def origin(self) -> Origin:
        return Origin(self.separator, has_marks=True)

    def place(self, number: int) -> str:
        return f"{self.source}, row {number}"

    def column_label(self, column: int) -> str:
        return str(column + 1)

    def cells(self, rows: Sequence[Row], columns: Sequence[int]) -> list[Cell]:
        if len(columns) == 1:
            return [*map(itemgetter(*columns), map(itemgetter(1), rows))]
        return [cells[column] for _, cells in rows for column in columns]


# By title, each sheet in the ways that it may be split into cells. A text file has one sheet.
Sheets: TypeAlias = dict[str, list[Grid]]


def filled_sheets(source: str, sheets: Sheets) -> Sheets:
    sheets = {title: [grid for grid in grids if grid.head] for title, grids in sheets.items()}
    if not any(sheets.values()):
        raise refusal(source, "it is empty")
    return {title: grids for title, grids in sheets.items() if grids}
