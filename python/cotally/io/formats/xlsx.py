"""What an xlsx workbook says about its cells, beyond the values that calamine gives."""

from __future__ import annotations

import posixpath
import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from xml.etree import ElementTree

from cotally.io.cells.cells import Cell, Padded, Unreadable

INDEX = "xl/workbook.xml"

_UNCALCULATED = Unreadable(
    "the formula has no saved result; open the workbook in a spreadsheet, recalculate and save it"
)
_TOTAL = Unreadable("the formula sums up its own column, so this is a totals row; delete it")
_SUMMARY = re.compile(r"(?:SUM|AVERAGE|SUBTOTAL)\((?:\d+,)?\$?([A-Z]+)\$?\d+:\$?\1\$?\d+\)")
_SIGNS = (b'"e"', b"'e'", b"<f>", b"<f ", b":f>", b":f ")  # Of an error or a formula.
# A digit, or text in quotes, after a backslash or bare (ECMA-376, part 1, 18.8.31).
_FORMAT_PART = re.compile(r'([0#])|"([^"]*)"|\\(.)|([-() ])')


class Details:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._index = self._parsed(INDEX)
        self._links = self._links_of(INDEX)
        self._paddings = self._padding_styles()

    def amended_cells(self, sheet: str) -> Iterator[tuple[int, int, Cell]]:
        """Errors, formulas without a result or of a total, and numbers shown with leading zeros."""
        xml = self._archive.read(self._part_of(sheet))
        if not self._paddings and not any(sign in xml for sign in _SIGNS):
            return
        # Libraries that cannot calculate store 0, and ask the next reader to recalculate.
        stale = any(
            options.get("fullCalcOnLoad") in ("1", "true")
            for options in self._index.iterfind("{*}calcPr")
        )
        number = 0
        for _, row in ElementTree.iterparse(BytesIO(xml)):
            if not row.tag.endswith("}row"):
                continue
            namespace = row.tag.removesuffix("row")
            number, column = int(row.get("r", number + 1)), -1
            for cell in row.findall(f"{namespace}c"):
                column = _column_index(cell.attrib["r"]) if "r" in cell.attrib else column + 1
                if (amended := self._amended(cell, namespace, column, stale)) is not None:
                    yield number - 1, column, amended
            row.clear()

    def totals_cells(self, sheet: str) -> Iterator[tuple[int, range]]:
        """The row and the columns of each totals row of a Table."""
        for kind, part in self._links_of(self._part_of(sheet)).values():
            if kind == "table" and (table := self._parsed(part)).get("totalsRowCount", "0") != "0":
                first, _, last = table.attrib["ref"].partition(":")
                row = int(last.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ")) - 1
                yield row, range(_column_index(first), _column_index(last) + 1)

    def _amended(self, cell: ElementTree.Element, namespace: str, column: int, stale: bool) -> Cell:
        formula, value = cell.findtext(f"{namespace}f"), cell.findtext(f"{namespace}v")
        kind = cell.get("t", "n")
        if kind == "e":
            return Unreadable(f"the cell holds the error {value!r}", value in ("#N/A", "#NULL!"))
        if formula is not None:
            if (summary := _SUMMARY.match(formula)) and _column_index(summary[1]) == column:
                return _TOTAL
            if (stale and value == "0") or (not value and kind not in ("str", "inlineStr")):
                return _UNCALCULATED
        if value and kind == "n" and (padding := self._paddings.get(cell.get("s", "0"))):
            return _padded(float(value), padding)
        return None

    def _padding_styles(self) -> dict[str, str]:
        """By style, the formats such as 00000 and 000-00-0000. None of them is built in."""
        parts = [part for kind, part in self._links.values() if kind == "styles"]
        if not parts:
            return {}
        styles = self._parsed(parts[0])
        codes = {
            each.get("numFmtId"): each.get("formatCode", "").partition(";")[0]
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            str(style): code
            for style, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if not _FORMAT_PART.sub("", code := codes.get(each.get("numFmtId"), ""))
            and [part[0] for part in _FORMAT_PART.findall(code)].count("0") > 1
        }

    def _part_of(self, sheet: str) -> str:
        return {
            each.get("name"): self._links[value][1]
            for each in self._index.iterfind("{*}sheets/{*}sheet")
            for key, value in each.items()
            if key.endswith("}id")
        }[sheet]

    def _links_of(self, part: str) -> dict[str, tuple[str, str]]:
        """By id, the kind and the name of each part that this one refers to."""
        folder, name = posixpath.split(part)
        if (links := f"{folder}/_rels/{name}.rels") not in self._archive.namelist():
            return {}
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))[1:],
            )
            for link in self._parsed(links)
        }

    def _parsed(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(part))


def _padded(number: float, code: str) -> Padded | None:
    if number < 0 or not number.is_integer():
        return None
    parts = _FORMAT_PART.findall(code)
    places = [i for i, part in enumerate(parts) if part[0]]
    texts, digits = ["".join(part[1:]) for part in parts], str(int(number))
    for place in reversed(places):
        taken = digits if place == places[0] else digits[-1:]
        texts[place], digits = taken or parts[place][0].replace("#", ""), digits[:-1]
    return Padded(number, "".join(texts).strip())


def _column_index(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
