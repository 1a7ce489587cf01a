"""The chosen columns of a grid's data rows, once every row is known to fit the header."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from cotally.io import progress
from cotally.io.cells.cells import Cell, as_text, counted, is_empty, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.notation import decimal_mark_of
from cotally.io.cells.reading import Origin
from cotally.io.sheets.footnotes import without_notes
from cotally.io.sheets.grid import Grid
from cotally.io.sheets.pages import PagedRows
from cotally.io.sheets.widths import fitted

_RULE = re.compile(r"[-=+:| ]*[-=]{3}[-=+:| ]*")
SPLITTING = 0.4  # Its part of the time to read a file.


class Table:
    def __init__(
        self,
        grid: Grid,
        start: int,
        has_header: bool,
        columns: Sequence[int],
        coders: Sequence[Coder] = (),
    ) -> None:
        """Reads from the row numbered `start` on. `coders` are those of the columns."""
        with progress.part(0, SPLITTING):
            # Notes and totals show in the first two columns.
            opening = range(min(max(len(cells) for _, cells in grid.head), 2))
            whole = grid.rows_from(start, sorted({*opening, *columns}))
        first, rows = whole[0], whole.where(slice(1, None))
        self.grid = grid
        self.columns = columns
        self.coders = coders
        self.header = first[1] if has_header else None
        if has_header:
            if rows and all(_RULE.fullmatch(as_text(cell) or "---") for cell in rows[0][1]):
                # As databases print.
                rows = rows.where(slice(1, None)) if any(map(as_text, rows[0][1])) else rows
            rows = without_notes(grid, first, rows, self.is_value)
        self.rows = rows if has_header else whole
        if self.header is not None:
            self._check_repeats(self.header)
        self.rows = fitted(grid, first, has_header, self.rows)
        self.origin = Origin(grid.separator, True, cache(self._decimal_marks), grid.hides_formats)

    def cells(self) -> Sequence[Cell]:
        """Row by row."""
        return self.grid.cells(self.rows, self.columns)

    def locate(self, index: int) -> str:
        row, position = divmod(index, len(self.columns))
        return self.place(self.columns[position], row)

    def place(self, column: int, row: int) -> str:
        name = "" if self.header is None else as_text(self.header[column])
        label = shown(name) if name else self.grid.column_label(column)
        return f"{self.grid.place(self.rows.numbers[row])}, column {label}"

    def is_value(self, cells: Sequence[Cell], text: str) -> bool:
        """Whether this text of the row is a likely value of its column, such as a label."""
        return any(
            column < len(cells) and as_text(cells[column]) == text.strip() and coder.expects(text)
            for column, coder in zip(self.columns, self.coders, strict=False)
        )

    def keep_empty_rows(self) -> None:
        """For a table whose cells may all be missing. Like pandas, it skips only blank lines."""
        width = len(self.rows[0][1]) if self.rows else 0
        last = self.rows[-1][0] if self.rows else 0
        spelt = [(number, [""] * width) for number, cells in self.grid.empty_rows if cells]
        blank = [number for number, _ in self.grid.empty_rows if number < last and width == 1]
        unread = (column for column in range(width) if column not in self.columns)
        if not (self.rows and (spelt or blank)) or any(map(self.is_always_filled, unread)):
            return
        if spelt:
            self.rows = PagedRows.of(sorted([*self.rows, *spelt], key=lambda row: row[0]))
            others = f", as were {counted(len(spelt) - 1, 'other')}" if spelt[1:] else ""
            problem = f"this empty row was read as a row of missing values{others}"
            self.grid.note(spelt[0][0], f"{problem}; delete it if it is none")
        else:
            self.grid.note(
                blank[0], "this blank line was skipped; write NA if it is a missing value"
            )

    def is_always_filled(self, column: int) -> bool:
        return not any(map(is_empty, self.rows.column(column)))

    def _decimal_marks(self) -> str:
        columns = self.rows.columns(range(self.rows.widths.max(initial=0)))
        return "".join(sorted(set(map(decimal_mark_of, columns))))

    def _check_repeats(self, header: Sequence[Cell]) -> None:
        for number, cells in self.rows.where(self.rows.widths == len(header)).having(0, header[0]):
            if tuple(cells) == tuple(header):
                raise refusal(self.grid.place(number), "the header is repeated; delete this row")
