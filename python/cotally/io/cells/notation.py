"""Numbers as people write them, read exactly."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cotally.io.cells.amounts import split_amount
from cotally.io.cells.cells import Cell, as_text, trimmed
from cotally.io.cells.coder import narrowed
from cotally.io.cells.lines import as_lines, line_ends
from cotally.io.cells.marks import is_gap

_FLOAT_DIGITS = 15
_WORD_DIGITS = 18  # So many always fit in 64 bits.
_POWERS = 10 ** np.arange(_WORD_DIGITS + 1)
_SAMPLE = 1000
_TRUTHS = {"true": Decimal(1), "false": Decimal(0)}
_LOOKALIKES = str.maketrans(
    "\u2212\u2013\uff0d\uff0b\uff0e\uff0c\u00a0\u2007\u2009\u202f\u2019\uff10\uff11\uff12\uff13"
    "\uff14\uff15\uff16\uff17\uff18\uff19",
    "---+.,    '0123456789",
)
_EXPONENT = r"(?:[eE][+-]?\d{1,15})?"
_DOUBTFUL = re.compile(r"-?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_WITH_DECIMALS = re.compile(
    r"(?P<sign>-?)(?P<units>0|[1-9][0-9]*)[.,](?P<decimals>[0-9]+)(?:[eE]\+(?P<power>[0-9]{2,3}))?"
)
# By decimal mark. Groups are of three digits, or of two and then three as in India.
_UNGROUPED = {
    ".": re.compile(rf"[+-]?(?:\d+(?:\.\d*)?|\.\d+){_EXPONENT}"),
    ",": re.compile(rf"[+-]?(?:\d+(?:,\d+)?|,\d+){_EXPONENT}"),
}
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, '])(?:(?:\d{3}\1)*|(?:\d\d,)+)\d{3}(?:\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '])(?:\d{3}\1)*\d{3}(?:,\d+)?"),
}


def parse_number(text: str, decimal_mark: str) -> Decimal | None:
    text = text.strip() if text.isascii() else trimmed(text).translate(_LOOKALIKES)
    if _UNGROUPED[decimal_mark].fullmatch(text):
        return Decimal(text.replace(",", "."))
    if grouped := _GROUPED[decimal_mark].fullmatch(text):
        return Decimal(text.replace(grouped[1], "").replace(",", "."))
    return _TRUTHS.get(text.lower())


def scale_texts(
    texts: Sequence[Any], decimal_mark: str, decimals: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives them in units of 10**-decimals, which of them were read, and which are exact.

    It reads those like `-12.5` that fit in 64 bits, and rounds half to even.
    """
    joined = as_lines(texts)
    if joined.count("\n") >= len(texts):
        joined = as_lines([text.replace("\n", " ") for text in texts])
    is_short = rf"(?=[-0{decimal_mark}]*+.{{0,{_WORD_DIGITS}}}+\n)"
    plain = rf"{is_short}-?[0-9]{{1,99}}+(?:[{decimal_mark}][0-9]{{1,99}}+)?+\n"
    text = re.sub(rf"\n(?!{plain}|\Z).*", "\n+0", f"\n{joined}\n").encode()
    characters, ends = np.frombuffer(text, np.uint8), line_ends(text)
    digits = np.fromstring(text.replace(decimal_mark.encode(), b""), np.int64, sep="\n")
    marks = np.flatnonzero(characters == ord(decimal_mark))
    following = np.searchsorted(ends, marks)
    shifts = np.full(len(texts), decimals)
    shifts[following - 1] -= ends[following] - marks - 1
    done = (characters[ends[:-1] + 1] != ord("+")) & (abs(shifts) <= _WORD_DIGITS)
    up = _POWERS.take(shifts, mode="clip")
    done &= abs(digits) < _POWERS.take(_WORD_DIGITS - shifts, mode="clip")
    units, exact, longer = digits * up, np.ones(len(texts), bool), shifts < 0
    down = _POWERS.take(-shifts[longer], mode="clip")
    whole, rest = np.divmod(digits[longer], down)
    units[longer], exact[longer] = whole + (2 * rest + (whole & 1) > down), rest == 0
    return units, done, exact


def plain_units(texts: Sequence[Any], decimal_mark: str, decimals: int) -> np.ndarray | None:
    """For texts of any length that are all like `-12.5` and need no rounding, else None."""
    fraction = rf"(?:[{decimal_mark}][0-9]{{1,{decimals}}})?" if decimals else ""
    joined = as_lines(texts) + "\n"
    pattern = rf"(?:-?[0-9]{{1,99}}+{fraction}\n)*+"
    if joined.count("\n") != len(texts) or not re.fullmatch(pattern, joined):
        return None
    parts = (text.partition(decimal_mark) for text in texts)
    return narrowed([int(whole + digits.ljust(decimals, "0")) for whole, _, digits in parts])


def is_unmarked(texts: Sequence[Any]) -> bool:
    """Whether none of these texts can hold a decimal mark."""
    joined = as_lines(texts)
    return joined.isascii() and "." not in joined and "," not in joined


def whole_number(cell: Cell) -> str | None:
    """The digits of a whole number that was saved with decimals, such as 7.0, 7,00 or 7.000000e+00.

    Not of 7.000, which may be seven thousand, nor of 1.23E+11, which has lost digits.
    """
    found = _WITH_DECIMALS.fullmatch(as_text(cell))
    if not found or (
        len(found["decimals"]) == 3 and not found["power"] and len(found["units"]) < 4
    ):
        return None
    if not found["power"]:
        return None if found["decimals"].strip("0") else found["sign"] + found["units"]
    number, power = Decimal(found[0].replace(",", ".")), int(found["power"])
    is_complete = max(power, 6) <= len(found["decimals"]) and power < _FLOAT_DIGITS
    return str(int(number)) if is_complete and number == int(number) else None


def is_number(cell: Cell) -> bool:
    if isinstance(cell, str):
        text = amount.number if (amount := split_amount(cell)) else cell
        return parse_number(text, ".") is not None or parse_number(text, ",") is not None
    return isinstance(cell, int | float)


class Doubt(NamedTuple):
    """A cell such as `1.234`, whose mark may separate thousands or decimals."""

    position: int
    mark: str


def settle_decimal_mark(cells: Sequence[Cell]) -> str | list[Doubt]:
    """The decimal mark of the first cell that can be read in one way only.

    Where there is none, the first cell with each mark that can be read in two.
    """
    doubts: dict[str, Doubt] = {}
    for index, cell in enumerate(cells):
        if not isinstance(cell, str) or (cell.isascii() and "." not in cell and "," not in cell):
            continue
        if doubts and (alike := _DOUBTFUL.fullmatch(cell)) and alike[1] in doubts:
            continue
        with_point, with_comma = parse_number(cell, "."), parse_number(cell, ",")
        if with_point == with_comma:
            continue
        if with_point is None or with_comma is None:
            return "," if with_point is None else "."
        mark = "." if abs(with_point) < abs(with_comma) else ","
        doubts.setdefault(mark, Doubt(index, mark))
    return [*doubts.values()]


def decimal_mark_of(column: Sequence[Cell]) -> str:
    """The mark that a column shows beyond doubt, if it holds nothing but numbers. Else ""."""
    texts = [cell for cell in column if isinstance(cell, str)]
    if is_unmarked(texts):
        return ""
    marked = (text for text in texts if "." in text or "," in text)
    sample = [text for text in {*texts[:_SAMPLE], *islice(marked, _SAMPLE)} if not is_gap(text)]
    numbers = [amount.number if (amount := split_amount(text)) else text for text in sample]
    marks = [m for m in ".," if all(parse_number(text, m) is not None for text in numbers)]
    return marks[0] if len(marks) == 1 else ""
