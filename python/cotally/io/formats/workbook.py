"""The workbooks of Excel and LibreOffice."""

from __future__ import annotations

import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from xml.etree import ElementTree

import python_calamine as calamine

from cotally.io.cells.cells import Cell, Unreadable, has_content, refusal
from cotally.io.formats import xlsx
from cotally.io.formats.formats import File, check_expansion
from cotally.io.sheets.grid import HEAD_ROWS, Grid
from cotally.io.sheets.pages import PagedRows, Row

_DAMAGED = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ElementTree.ParseError,
    KeyError,
    OverflowError,  # A duration of more days than Python can hold.
    ValueError,
    OSError,
)
_TOO_LARGE = Unreadable(
    "a spreadsheet drops digits from a number as large as 2**53; store it as text"
)


class Workbook:
    def __init__(self, file: File) -> None:
        self._file = file
        self._details: xlsx.Details | None = None
        content = file.stream.read()
        with self._unless_damaged():
            if content.startswith(b"PK"):
                archive = zipfile.ZipFile(BytesIO(content))
                check_expansion(file.name, sum(part.file_size for part in archive.infolist()))
                self._details = xlsx.Details(archive) if xlsx.INDEX in archive.namelist() else None
            self._book = calamine.CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [
            s for s in self._book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]

    def sheet(self, name: str) -> Grid:
        with self._unless_damaged():
            # calamine 0.12 warns of a coming default for merged cells, which are not read here.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                sheet = self._book.get_sheet_by_name(name)
            values = sheet.to_python(skip_empty_area=False)
            rows: list[list[Cell]] = [[*row] for row in values]
            for row, column, cell in self._details.amended_cells(name) if self._details else ():
                rows += [[] for _ in range(len(rows), row + 1)]
                rows[row] += [""] * (column + 1 - len(rows[row]))
                rows[row][column] = cell
            for row, columns in self._details.totals_cells(name) if self._details else ():
                for cells in rows[row : row + 1]:
                    cells[:] = ["" if i in columns else cell for i, cell in enumerate(cells)]
        grid = _Sheet(f"{self._file.name}, sheet {name!r}", rows)
        grid.hides_formats = self._details is None
        return grid

    @contextmanager
    def _unless_damaged(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A panic in calamine's Rust has no class to import.
            if not isinstance(error, _DAMAGED) and type(error).__name__ != "PanicException":
                raise
            kind = self._file.suffix[1:]
            problem = f"this is not an {kind} workbook, or it is damaged or has a password"
            raise refusal(self._file.name, f"{problem} ({error})") from None


class _Sheet(Grid):
    def __init__(self, source: str, rows: list[list[Cell]]) -> None:
        super().__init__(source)
        width = max(map(len, rows), default=0)
        for row in rows:
            row += [""] * (width - len(row))
        self._rows: list[Row] = [(n, row) for n, row in enumerate(rows, 1) if has_content(row)]
        self.head = self._rows[:HEAD_ROWS]

    def rows_from(self, number: int, columns: Sequence[int]) -> PagedRows:
        rows = [row for row in self._rows if row[0] >= number]
        empty = set(range(number, rows[-1][0])).difference(filled for filled, _ in rows)
        self.empty_rows = [(each, [""]) for each in sorted(empty)]
        return PagedRows.of(rows)

    def column_label(self, column: int) -> str:
        higher, last = divmod(column, 26)
        return (self.column_label(higher - 1) if higher else "") + chr(ord("A") + last)

    def cells(self, rows: PagedRows, columns: Sequence[int]) -> Sequence[Cell]:
        return [
            _TOO_LARGE if isinstance(cell, int | float) and abs(cell) >= 2**53 else cell
            for cell in super().cells(rows, columns)
        ]
