"""CSV, TSV and other text files."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import compress, islice
from threading import RLock

from cotally.io.cells.cells import refusal, trimmed
from cotally.io.cells.notation import is_number
from cotally.io.formats.formats import File
from cotally.io.sheets.grid import HEAD_ROWS, Grid, Row
from cotally.io.sheets.widths import lacks_a_name_for_row_names

_ABSENT = "\x1f"  # A delimiter that splits nothing, for a file of one column.
_LIMIT_LOCK = RLock()


def read_delimited(file: File, encoding: str | None) -> list[Grid]:
    """The file as each possible separator splits it. The last has one column, if it may."""
    text, name = _decode(file, encoding), file.name
    lines = text.split("\n")
    if declared := re.fullmatch(r'"?sep=([^"\w])"?[,;\t ]*', lines[0], re.IGNORECASE):
        return [_Delimited(name, ["", *lines[1:]], declared[1], declared[1])]
    separators = [mark for mark in ",;\t|" if mark in text]
    if " " in text and (file.suffix in (".txt", ".dat") or (not separators and _is_spaced(lines))):
        separators.append(" ")
    grids = [_Delimited(name, lines, mark, mark) for mark in separators]
    # Only a writer that separates by commas has a reason to quote them.
    quotes_commas = '"' in text and re.search(r'^"[^"\n]*\d,\d', text, re.MULTILINE)
    return [*grids, _Delimited(name, lines, _ABSENT, "," if quotes_commas else "")]


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, rather than words or thousands."""
    head = [line for line in lines[:HEAD_ROWS] if line.strip()]
    is_even = len({len(line.split()) for line in head}) == 1
    return is_even and not all(map(is_number, head[1:]))


def _decode(file: File, encoding: str | None) -> str:
    try:
        with TextIOWrapper(file.stream, encoding or "utf-8") as stream:
            return stream.read().removeprefix("\ufeff")
    except UnicodeError:
        raise refusal(
            file.name,
            f"the file is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding "
            "with --encoding (encoding in Python), such as cp1252 or utf-16",
        ) from None


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module has one limit for the whole process."""
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(limit)


class _Delimited(Grid):
    @_cells_of_any_length()
    def __init__(self, source: str, lines: list[str], delimiter: str, separator: str) -> None:
        super().__init__(source)
        self.separator = separator
        self.ends_with_newline = not lines[-1].strip()
        self._lines = lines
        self._delimiter = delimiter
        self._rows_are_lines = True
        self.head = list(islice(self._split(1, strict=False), HEAD_ROWS))
        is_quoted = all(line.startswith('"') for line in lines[:2])
        self._has_row_names = bool(self.head) and lacks_a_name_for_row_names(self, is_quoted)
        if self._has_row_names:
            self.head[0] = 1, ("", *self.head[0][1])
            if not is_quoted:
                problem = "the header has one cell fewer than the rows"
                self.note(1, f"{problem}, so their first was taken for a row name, as R writes it")

    @_cells_of_any_length()
    def rows_from(self, number: int) -> list[Row]:
        self.empty_rows = []
        rows = self._split_at_once(number) or list(self._split(number, strict=True))
        if self._has_row_names and number == 1:
            rows[0] = self.head[0]
        return rows

    def place(self, number: int) -> str:
        return f"{self.source}, {'row' if self._rows_are_lines else 'line'} {number}"

    def _split_at_once(self, first: int) -> list[Row] | None:
        """A quick way for the usual file, in which every line is one well-formed row."""
        lines = [line.rstrip(" ") for line in self._lines[first - 1 :]]
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        try:
            rows = [*map(tuple, reader)]  # Unlike lists, these soon leave the garbage collector.
        except csv.Error:
            return None
        if len(rows) != len(lines):
            return None
        texts = [*map("".join, rows)]
        filled = [*map(str.strip if all(map(str.isascii, texts)) else trimmed, texts)]
        for index in [i for i, text in enumerate(filled) if not text]:
            if self._is_empty_cell(first + index):
                filled[index] = '""'
            else:
                self.empty_rows.append((first + index, rows[index]))
        return [*compress(enumerate(rows, first), filled)]

    def _split(self, first: int, strict: bool) -> Iterator[Row]:
        reader = csv.reader(
            (line.rstrip(" ") + "\n" for line in islice(self._lines, first - 1, None)),
            delimiter=self._delimiter,
            skipinitialspace=True,
            strict=strict,
        )
        number = first
        try:
            for cells in reader:
                following = first + reader.line_num
                if strict and following > number + 1:
                    self._check_quotes(number, following, len(cells))
                if trimmed("".join(cells)) or (strict and self._is_empty_cell(number)):
                    yield number, cells
                elif strict:
                    self.empty_rows.append((number, cells))
                number = following
        except csv.Error as error:
            if strict:
                problem = f"a quotation mark is unclosed or misplaced ({error})"
                raise refusal(self.place(number), problem) from None

    def _is_empty_cell(self, number: int) -> bool:
        """A file of one column quotes an empty cell, to tell it from an empty row."""
        return self._delimiter == _ABSENT and self._lines[number - 1] == '""'

    def _check_quotes(self, number: int, following: int, width: int) -> None:
        """Refuses a cell of several lines if those look like rows between two stray quotes."""
        self._rows_are_lines = False
        rows = [line.split(self._delimiter) for line in self._lines[number - 1 : following - 1]]
        rows = [row for row in rows if row != [""]]
        if all(len(row) == width for row in rows) and any(
            all(map(is_number, column)) for column in zip(*rows, strict=True)
        ):
            joined = f"quotation marks join the rows up to line {following - 1} into one"
            raise refusal(self.place(number), f"{joined}; remove them")
