"""The bytes of an output's file, by the file's suffix."""

import csv
import datetime
import io
import json
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cotally.cli.outputs.cells import Cell
from cotally.cli.outputs.plain import plain
from cotally.cli.outputs.sheets import sheet_of
from cotally.errors import Error

MOST_SHEET_ROWS = 2**20 - 1  # Below the header.
MOST_SHEET_COLUMNS = 2**14
_LONGEST_CELL = 2**15 - 1
_SPREADSHEET_DIGITS = 15
# A spreadsheet takes a cell that starts with one of these signs, also in full width, for a formula.
# One that expects another separator than ours starts a cell after that separator too.
_SIGN = r"[-=+@\uff0d\uff1d\uff0b\uff20]"
_FORMULA = re.compile(rf'^(?=[\s\x00-\x1f\ufeff]*{_SIGN}|[\t\r])|(?<=[;\t\r\n])(?="*{_SIGN})')
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _as_delimited(separator: str, name: str, value: Any) -> bytes:
    header, columns = sheet_of(name, value)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row]
        for row in [header, *zip(*columns, strict=True)]
    )
    return text.getvalue().encode(errors="backslashreplace")


def _as_workbook(name: str, value: Any) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    header, columns = sheet_of(name, value)
    columns = [[title, *_storable(cells)] for title, cells in zip(header, columns, strict=True)]
    columns = [[*map(_escaped, cells)] for cells in columns]
    if any(
        isinstance(cell, str) and len(cell) > _LONGEST_CELL for each in columns for cell in each
    ):
        raise Error("a value is longer than a spreadsheet's cell can be")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(re.sub(r"[^\w -]", "_", name)[:31])
    sheet.freeze_panes = "A2"
    for number, cells in enumerate(columns, 1):
        width = max(len(str(cell)) for cell in cells[:1000])
        sheet.column_dimensions[get_column_letter(number)].width = min(width, 70) + 3

    def stored(content: Cell) -> object:
        if not isinstance(content, str):
            return content
        cell = WriteOnlyCell(sheet, content)
        cell.data_type, cell.number_format = "s", "@"  # Text, even once someone edits it.
        return cell

    for row in zip(*columns, strict=True):
        sheet.append([*map(stored, row)])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _escaped(cell: Cell) -> Cell:
    """In the workbook format's own notation for what XML cannot hold."""
    if not isinstance(cell, str):
        return cell
    text = cell.encode(errors="backslashreplace").decode()
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _storable(column: list[Cell]) -> list[Cell]:
    """The whole column as text, if a spreadsheet would change one of its values."""
    if not any(map(_would_change, column)):
        # A spreadsheet has no infinity. pandas reads this text as one.
        return [str(x) if isinstance(x, float) and math.isinf(x) else x for x in column]
    return [None if cell is None else str(cell) for cell in column]


def _would_change(cell: Cell) -> bool:
    if isinstance(cell, datetime.datetime) and (
        cell.tzinfo or cell.microsecond % 1000 or getattr(cell, "nanosecond", 0)
    ):
        return True  # A spreadsheet has no zones, and keeps only milliseconds.
    if isinstance(cell, datetime.date):
        return (cell.year, cell.month) < (1900, 3)
    return isinstance(cell, int) and abs(cell) >= 10**_SPREADSHEET_DIGITS


def _as_json(_name: str, value: Any) -> bytes:
    return f"{json.dumps(plain(value), allow_nan=False)}\n".encode()


def _as_npy(_name: str, value: Any) -> bytes:
    array = np.asarray(value)
    stored = io.BytesIO()
    np.save(stored, array.astype(np.int64) if array.dtype == object else array, allow_pickle=False)
    return stored.getvalue()


def as_raw(_name: str, value: Any) -> bytes:
    if not isinstance(value, bytes):
        raise Error("it is not a single value of bytes")
    return value


FORMATS: dict[str, Callable[[str, Any], bytes]] = {
    ".csv": partial(_as_delimited, ","),
    ".tsv": partial(_as_delimited, "\t"),
    ".xlsx": _as_workbook,
    ".json": _as_json,
    ".npy": _as_npy,
}
