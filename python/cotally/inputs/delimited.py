"""CSV, TSV and other text files."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from cotally.inputs.cells import refusal, trimmed
from cotally.inputs.grid import HEAD_ROWS, Grid, Row
from cotally.inputs.notation import is_number

_ABSENT = "\x1f"  # A delimiter that splits nothing, for a file of one column.


def read_delimited(path: Path, encoding: str | None) -> list[Grid]:
    """The file as each possible separator splits it. The last has one column, if it may."""
    text = _decode(path, encoding)
    lines = text.split("\n")
    if declared := re.fullmatch(r'"?sep=([^"\w])"?[,;\t ]*', lines[0], re.IGNORECASE):
        return [_Delimited(path, ["", *lines[1:]], declared[1], declared[1])]
    separators = ",;\t| " if path.suffix.lower() == ".txt" else ",;\t|"
    grids = [_Delimited(path, lines, mark, mark) for mark in separators if mark in text]
    # Only a writer that separates by commas has a reason to quote them.
    quotes_commas = re.search(r'^"[^"\n]*\d,\d', text, re.MULTILINE)
    return [*grids, _Delimited(path, lines, _ABSENT, "," if quotes_commas else "")]


def _decode(path: Path, encoding: str | None) -> str:
    try:
        return path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        raise refusal(
            str(path),
            f"the file is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding "
            "with --encoding (encoding in Python), such as cp1252 or utf-16",
        ) from None


class _Delimited(Grid):
    def __init__(self, path: Path, lines: list[str], delimiter: str, separator: str) -> None:
        self.source = str(path)
        self.separator = separator
        self._lines = lines
        self._delimiter = delimiter
        self._rows_are_lines = True
        self.head = list(islice(self._split(1, strict=False), HEAD_ROWS))

    def rows_from(self, number: int) -> list[Row]:
        return self._split_at_once(number) or list(self._split(number, strict=True))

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
        filled = map(str.strip if all(map(str.isascii, texts)) else trimmed, texts)
        return [
            row
            for row, text in zip(enumerate(rows, first), filled, strict=True)
            if text or self._is_empty_cell(row[0])
        ]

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
