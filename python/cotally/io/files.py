"""Reads `FILE` or `FILE:COLUMN`."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import listed, name_key, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.rows import Rows, TableCoder
from cotally.io.cells.suffixes import PARQUET, STATISTICAL, WORKBOOKS
from cotally.io.cells.values import read_array
from cotally.io.formats.formats import File, opened

if TYPE_CHECKING:
    from cotally.io.formats.columnar import ColumnarFile
    from cotally.io.sheets.grid import Sheets


@contextmanager
def _uncollected() -> Iterator[None]:
    """Rows form no cycles, and searching them for some takes much of the time to read a file."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_uncollected()
def read_file(text: str, encoding: str | None, coder: Coder) -> np.ndarray:
    path, column = _split(text, f"a {coder.noun}, a list such as [1,2,3], or an existing file")
    with opened(path) as file:
        if file.suffix == ".npy":
            return _read_npy(file, column, coder)
        if columnar := _columnar(file, encoding):
            return columnar.read_columns(column, coder)
        if file.suffix in WORKBOOKS:
            sheets, column = _choose_sheets(file, column, coder.name)
        else:
            sheets = _text_sheets(file, encoding)
    from cotally.io.sheets.columns import read_columns  # Late, to keep start-up short.

    return read_columns(file.name, sheets, column, coder)


@_uncollected()
def read_table_file(text: str, encoding: str | None, coder: TableCoder) -> Rows:
    path, sheet = _split(text, "an existing file, which a table needs")
    with opened(path) as file:
        if file.suffix == ".npy":
            raise refusal(file.name, "a .npy file has no named columns; use CSV, xlsx or Parquet")
        if file.suffix in WORKBOOKS:
            sheets = _table_sheets(file, sheet.removesuffix("!"))
        elif sheet:
            raise refusal(file.name, f"the program names a table's columns; leave out ':{sheet}'")
        elif columnar := _columnar(file, encoding):
            return columnar.read_table(coder)
        else:
            sheets = _text_sheets(file, encoding)
    from cotally.io.sheets.records import read_records  # Late, to keep start-up short.

    return read_records(file.name, sheets, coder)


def _text_sheets(file: File, encoding: str | None) -> Sheets:
    from cotally.io.formats.delimited import read_delimited  # Late, to keep start-up short.

    return {"": read_delimited(file, encoding)}


def _columnar(file: File, encoding: str | None) -> ColumnarFile | None:
    if file.suffix in PARQUET:
        from cotally.io.formats.parquet import ParquetFile

        return ParquetFile(file)
    if file.suffix in STATISTICAL:
        from cotally.io.formats.statistical import StatisticalFile

        return StatisticalFile(file, encoding)
    return None


def _split(text: str, expected: str) -> tuple[Path, str]:
    """Paths and column names may both contain colons, so the file system decides."""
    colons = [i for i, character in enumerate(text) if character == ":"]
    for end in (len(text), *reversed(colons)):
        path = os.path.expanduser(text[:end])
        if os.path.isdir(path) and end == len(text):
            raise InputError(f"{path} is a folder, not a file")
        if os.path.exists(path) and not os.path.isdir(path):
            return Path(path), text[end + 1 :].strip()
    missing = text[: colons[-1]] if colons and colons[-1] > 1 else text
    if os.sep in missing or os.path.splitext(missing)[1][1:].isalpha():
        raise InputError(f"there is no file {missing}")
    raise InputError(f"{shown(text)} is not {expected}")


def _read_npy(file: File, column: str, coder: Coder) -> np.ndarray:
    if column:
        raise refusal(file.name, f"a .npy file has no named columns; leave out ':{column}'")
    try:
        array = np.lib.format.read_array(file.stream, allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError) as error:
        problem = "this is not a complete .npy file of numbers; pickled objects are never loaded"
        raise refusal(file.name, f"{problem} ({error})") from None
    return read_array(coder.grouped(array), coder, file.name)


def _table_sheets(file: File, selector: str) -> Sheets:
    from cotally.io.formats.workbook import Workbook  # Late, to keep start-up short.

    book = Workbook(file)
    named = [title for title in book.names if name_key(title) == name_key(selector)]
    if selector and not named:
        raise refusal(
            file.name, f"no sheet is named {shown(selector)}; it has {listed(book.names)}"
        )
    titles = [selector] if selector in named else named if selector else book.visible
    return {title: [book.sheet(title)] for title in titles}


def _choose_sheets(file: File, selector: str, name: str) -> tuple[Sheets, str]:
    """Reads `COLUMN`, `SHEET!COLUMN`, `SHEET!` or `SHEET`. Gives the sheets and the column."""
    from cotally.io.formats.workbook import Workbook
    from cotally.io.sheets.headers import find_header  # Late, to keep start-up short.

    book = Workbook(file)
    titles = {name_key(title): title for title in book.names}
    prefix, mark, column = selector.rpartition("!")
    if mark and (title := prefix if prefix in book.names else titles.get(name_key(prefix))):
        return {title: [book.sheet(title)]}, column.strip()
    sheets: Sheets = {title: [book.sheet(title)] for title in book.visible}
    wanted = selector or name
    if any(find_header(grids, [wanted]) for grids in sheets.values()):
        return sheets, selector
    if mark:
        raise refusal(file.name, f"no sheet is named {shown(prefix)}; it has {listed(book.names)}")
    if (title := titles.get(name_key(wanted))) and (selector or title in sheets):
        return {title: sheets.get(title) or [book.sheet(title)]}, ""
    return sheets, selector
