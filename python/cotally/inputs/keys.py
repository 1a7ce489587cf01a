"""Cells as a `Key`: the hash of an identifier's text. No message here quotes an identifier."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from hashlib import blake2b
from uuid import UUID

import numpy as np

from cotally.inputs.cells import Cell, Locate, trimmed
from cotally.inputs.coder import BadCell, Coder, Shape
from cotally.inputs.marks import is_gap_in_words
from cotally.types import KEY_BITS, Key

_HASH = blake2b(digest_size=KEY_BITS // 8, person=b"cotally key 1")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+")
_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9]\d*)[.,]0")
_AS_TEXT = "take the column from its source again, as text"


class KeyCoder(Coder):
    noun = "key"

    def __init__(self, name: str, kind: Key, shape: Shape) -> None:
        super().__init__(name, shape)
        self._ignore_case = kind.ignore_case

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        texts, _, positions, _ = self._read_distinct(cells, locate, _text)
        if texts and all(map(_WHOLE_FLOAT.fullmatch, texts)):
            self.note(locate(0), "every key is written like 7.0, and was read like 7")
            texts = [text[:-2] for text in texts]
        if self._ignore_case:
            texts = [unicodedata.normalize("NFC", text.casefold()) for text in texts]
        return np.array([*map(_hash, texts)], object).take(positions)

    def is_missing(self, cell: Cell) -> bool:
        return is_gap_in_words(cell, self.origin)

    def expects(self, word: str) -> bool:
        return any(map(str.isdigit, word))  # Such as SUM-0042.


def _hash(text: str) -> int:
    state = _HASH.copy()
    state.update(text.encode("utf-8", "surrogatepass"))
    return int.from_bytes(state.digest(), "big")


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", trimmed(cell))
        if (
            len(text) > 3 and text[:2] == '="' and text[-1] == '"'
        ):  # How exports protect leading zeros.
            return _text(text[2:-1])
        if _SCIENTIFIC.fullmatch(text):
            raise BadCell(
                "the key is written like 1.23E+11: a spreadsheet has taken it for a number and "
                f"dropped digits; {_AS_TEXT}"
            )
        return text
    if isinstance(cell, float | np.floating):
        # Spreadsheets keep 15 digits, which is also all that every float64 can hold.
        if not abs(cell) < 10 ** np.finfo(type(cell)).precision:
            raise BadCell(f"the key is stored as a number too long to keep its digits; {_AS_TEXT}")
        return str(int(cell)) if cell == int(cell) else str(cell)
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta | np.datetime64):
        raise BadCell(f"the key has been turned into a date or a time; {_AS_TEXT}")
    if isinstance(cell, int | np.integer) and not isinstance(cell, bool | np.timedelta64):
        return f"{Decimal(int(cell)):f}"
    if isinstance(cell, Decimal) and cell.is_finite():
        digits = f"{cell:f}"
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if isinstance(cell, UUID):
        return str(cell)
    raise BadCell(f"a key must be text or a whole number, not a {type(cell).__name__}")
