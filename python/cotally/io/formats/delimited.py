"""CSV, TSV and other text files."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from io import TextIOWrapper, UnsupportedOperation
from itertools import chain, count, islice, repeat
from operator import itemgetter
from threading import RLock

import numpy as np

from cotally import machine
from cotally.io import progress
from cotally.io.cells.cells import refusal, trimmed
from cotally.io.cells.notation import is_number
from cotally.io.formats.formats import File
from cotally.io.sheets.grid import HEAD_ROWS, Grid
from cotally.io.sheets.pages import PagedRows, Pages, Row
from cotally.io.sheets.widths import lacks_a_name_for_row_names

_ABSENT = "\x1f"  # A delimiter that splits nothing, for a file of one column.
_PAGE_CHARACTERS = 2**15  # So few that a page's cells stay in the processor's cache.
_LEAST_BYTES_A_CELL = 10  # As text, and as its code.
_LEAST_BYTES_A_ROW = 40
_LESS_DATA = "leave out rows, or columns that the program does not use"
_LIMIT_LOCK = RLock()


def read_delimited(file: File, encoding: str | None) -> list[Grid]:
    """The file as each possible separator splits it. The last has one column, if it may."""
    text, name = _decode(file, encoding), file.name
    lines = [*islice(_lines_of(text), HEAD_ROWS)]
    if declared := re.fullmatch(r'"?sep=([^"\w])"?[,;\t ]*', lines[0], re.IGNORECASE):
        return [_Delimited(name, text.removeprefix(lines[0]), declared[1], declared[1])]
    separators = [mark for mark in ",;\t|" if mark in text]
    if " " in text and (file.suffix in (".txt", ".dat") or (not separators and _is_spaced(lines))):
        separators.append(" ")
    grids = [_Delimited(name, text, mark, mark) for mark in separators]
    # Only a writer that separates by commas has a reason to quote them.
    quotes_commas = '"' in text and re.search(r'^"[^"\n]*\d,\d', text, re.MULTILINE)
    return [*grids, _Delimited(name, text, _ABSENT, "," if quotes_commas else "")]


def _pages_of(text: str, start: int = 0) -> Iterator[slice]:
    """Each is of whole lines, without the last one's end."""
    while (end := text.find("\n", start + _PAGE_CHARACTERS)) >= 0:
        yield slice(start, end)
        start = end + 1
    yield slice(start, len(text))


def _lines_of(text: str) -> Iterator[str]:
    return chain.from_iterable(text[page].split("\n") for page in _pages_of(text))


def _require_memory(source: str, size: int) -> None:
    if problem := machine.shortage("reading it takes at least", size, _LESS_DATA):
        raise refusal(source, problem)


def _is_spaced(lines: list[str]) -> bool:
    """Whether spaces separate columns, rather than words or thousands."""
    head = [line for line in lines if line.strip()]
    is_even = len({len(line.split()) for line in head}) == 1
    return is_even and not all(map(is_number, head[1:]))


def _decode(file: File, encoding: str | None) -> str:
    with suppress(UnsupportedOperation):  # It was compressed, and is in memory.
        _require_memory(file.name, 2 * os.fstat(file.stream.fileno()).st_size)  # Bytes and text.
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
    def __init__(self, source: str, text: str, delimiter: str, separator: str) -> None:
        super().__init__(source)
        self.separator = separator
        self.ends_with_newline = not text[text.rfind("\n") + 1 :].strip()
        self._text = text
        self._delimiter = delimiter
        self._rows_are_lines = True
        self.head = list(islice(self._split(1, strict=False), HEAD_ROWS))
        is_quoted = all(line.startswith('"') for line in islice(_lines_of(text), 2))
        self._has_row_names = bool(self.head) and lacks_a_name_for_row_names(self, is_quoted)
        if self._has_row_names:
            self.head[0] = 1, ("", *self.head[0][1])
            if not is_quoted:
                problem = "the header has one cell fewer than the rows"
                self.note(1, f"{problem}, so their first was taken for a row name, as R writes it")

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @_cells_of_any_length()
    def rows_from(self, number: int, columns: Sequence[int]) -> PagedRows:
        each = _LEAST_BYTES_A_ROW + _LEAST_BYTES_A_CELL * len(columns)
        _require_memory(self.source, len(self._text) + each * self._text.count("\n"))
        self.empty_rows = []
        if rows := self._split_by_pages(number, columns):
            return rows
        self.empty_rows = []
        split = list(self._split(number, strict=True))
        if self._has_row_names and number == 1:
            split[0] = self.head[0]
        return PagedRows.of(split)

    def place(self, number: int) -> str:
        return f"{self.source}, {'row' if self._rows_are_lines else 'line'} {number}"

    def _split_by_pages(self, first: int, columns: Sequence[int]) -> PagedRows | None:
        """For the usual file, in which every line is one well-formed row."""
        start = sum(len(line) + 1 for line in islice(_lines_of(self._text), first - 1))
        pages, number = Pages(columns, are_lines=True), first
        for page in _pages_of(self._text, start):
            try:
                rows = self._page(page)
            except csv.Error:
                return None
            pages.add(rows, partial(self._page, page))
            self._find_empty_rows(number, page, rows)
            number += len(rows)
            progress.report(page.stop / len(self._text))
        is_filled = np.ones(number - first, bool)
        is_filled[[empty - first for empty, _ in self.empty_rows]] = False
        return pages.rows(np.arange(first, number)).where(is_filled)

    @_cells_of_any_length()
    def _page(self, page: slice) -> list[list[str]]:
        text = self._text[page]
        lines = text.split("\n")
        bare = map(str.rstrip, lines, repeat(" ")) if " " in text else lines
        rows = [*csv.reader(bare, delimiter=self._delimiter, skipinitialspace=True, strict=True)]
        if len(rows) != len(lines):
            raise csv.Error("a cell has several lines")
        if self._has_row_names and not page.start:
            rows[0].insert(0, "")
        return rows

    def _find_empty_rows(self, first: int, page: slice, rows: list[list[str]]) -> None:
        text = self._text[page]
        bare = str.strip if text.isascii() else trimmed
        if all(rows) and all(map(bare, map(itemgetter(0), rows))):
            return
        self.empty_rows += [
            (number, cells)
            for number, cells, line in zip(count(first), rows, text.split("\n"))
            if not bare("".join(cells)) and not self._is_empty_cell(line)
        ]

    def _split(self, first: int, strict: bool) -> Iterator[Row]:
        reader = csv.reader(
            (line.rstrip(" ") + "\n" for line in islice(_lines_of(self._text), first - 1, None)),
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
                if trimmed("".join(cells)) or (
                    strict and self._is_empty_cell(self._lines[number - 1])
                ):
                    yield number, cells
                elif strict:
                    self.empty_rows.append((number, cells))
                number = following
        except csv.Error as error:
            if strict:
                problem = f"a quotation mark is unclosed or misplaced ({error})"
                raise refusal(self.place(number), problem) from None

    def _is_empty_cell(self, line: str) -> bool:
        """A file of one column quotes an empty cell, to tell it from an empty row."""
        return self._delimiter == _ABSENT and line == '""'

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
