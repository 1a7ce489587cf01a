"""Cells as a `Key`: the hash of an identifier's text. No message here quotes an identifier."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from decimal import Decimal
from hashlib import blake2b
from itertools import islice, repeat
from typing import Any
from uuid import UUID

import numpy as np

from cotally.io import progress
from cotally.io.cells.cells import Cell, Locate, Padded, refusal, trimmed
from cotally.io.cells.coder import BadCell, Coder, Shape
from cotally.io.cells.lines import as_lines, kinds_of
from cotally.io.cells.marks import is_gap_in_words
from cotally.io.cells.notation import whole_number
from cotally.io.cells.reading import PLAINLY, Reading
from cotally.types import KEY_BITS, Key

_HASH = blake2b(digest_size=KEY_BITS // 8, person=b"cotally key 1")
_BATCH = 1024
_SPACES = set(filter(str.isspace, map(chr, range(128)))) - {"\n"}
_EXPONENT = re.compile(r"[.,]\d+[eE]")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+")
_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9]\d*)[.,]0")
_FORMATTED = re.compile(r"-?(?:0|[1-9]\d*)[.,]0+|[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})?")
_AS_TEXT = "take the column from its source again, as text"


class KeyCoder(Coder):
    noun = "key"

    def __init__(self, name: str, kind: Key, shape: Shape, reading: Reading = PLAINLY) -> None:
        super().__init__(name, shape)
        self._ignore_case = kind.ignore_case
        self._meets_stored_keys = reading.meets_stored_keys

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        # pandas holds whole numbers as floats once one of them is missing.
        if values.dtype == float and ((abs(values) < 10**15) & (values == values.round())).all():
            values = values.astype(np.int64)
        if values.dtype.kind in "iu":
            return _hashes(map(str, values.tolist()), len(values))
        return super().code_array(values, locate)

    def code_cells(self, cells: Sequence[Any], locate: Locate) -> np.ndarray:
        is_text = kinds_of(cells) == {str}
        texts, positions, locate_first = cells, np.arange(len(cells)), locate
        if not is_text or not _are_plain(cells) or self.missing_among(cells).any():
            texts, cells, positions, locate_first = self._read_distinct(cells, locate, _text)
        bare: Iterable[str] = self._without_decimals(texts, cells, locate_first)
        if not is_text:
            self._report_formats(texts, cells, locate_first)
        if self._ignore_case:
            bare = (unicodedata.normalize("NFC", text.casefold()) for text in bare)
        return _hashes(bare, len(texts)).take(positions)

    def _without_decimals(
        self, texts: Sequence[str], cells: Sequence[Cell], locate: Locate
    ) -> Sequence[str]:
        """Drops them only from a column of whole numbers: beside 250.1, 250.0 is a code."""
        joined = as_lines(texts)
        if "." not in joined and "," not in joined:
            return texts
        if all(map(_WHOLE_FLOAT.fullmatch, texts)):
            self.note(locate(0), "every key is written like 7.0, and was read like 7")
            return [text[:-2] for text in texts]
        doubtful = [
            index
            for index, (text, cell) in enumerate(zip(texts, cells, strict=True))
            if _FORMATTED.fullmatch(text) and isinstance(cell, str) and "=" not in cell
        ]
        if not doubtful:
            return texts
        whole, place = [*texts], locate(doubtful[0])
        for index in doubtful:
            whole[index] = whole_number(texts[index]) or texts[index]
        if not all(text.removeprefix("-").isdigit() for text in whole):
            problem = "the key is written like 7.0 or 7,000, and was read as that text"
            self.note(place, f"{problem}, which does not match the number")
            return texts
        self._report_change(place, "the key is written like 7.0", "like 7", '7, or like ="7.0"')
        return whole

    def _report_formats(self, texts: Sequence[str], cells: Sequence[Cell], locate: Locate) -> None:
        numbers = [(i, cell) for i, cell in enumerate(cells) if isinstance(cell, int | float)]
        for index, cell in numbers:
            if isinstance(cell, Padded) and cell.text != str(int(cell)):
                problem = "the key is a number that its format shows like 007"
                self._report_change(locate(index), problem, "as shown", "007 as text, or 7")
                return
        if self.origin.hides_formats and len({len(texts[i]) for i, _ in numbers}) > 1:
            problem = "the key is a number, and was read without any leading zeros that it shows"
            self.note(locate(numbers[0][0]), f"{problem}; to keep those, save it as xlsx")

    def _report_change(self, place: str, problem: str, how: str, choices: str) -> None:
        """Sealed and submitted keys may have been hashed in either spelling."""
        if self._meets_stored_keys:
            fix = f"write it as the sealed or submitted keys were read: like {choices}"
            raise refusal(place, f"{problem}; {fix}")
        self.note(place, f"{problem}, and was read {how}")

    def is_missing(self, cell: Cell) -> bool:
        return is_gap_in_words(cell, self.origin)

    def expects(self, word: str) -> bool:
        return " " not in word and any(map(str.isdigit, word))  # Such as SUM-0042.


def _hashes(texts: Iterable[str], count: int) -> np.ndarray:
    """No Python code runs for each key, since that would take longer than its hash."""
    hashes, rest = np.empty(count, object), iter(texts)
    for start in range(0, count, _BATCH):
        batch = [*islice(rest, _BATCH)]
        states = [*map(blake2b.copy, repeat(_HASH, len(batch)))]
        utf8 = map(str.encode, batch, repeat("utf-8"), repeat("surrogatepass"))
        deque(map(blake2b.update, states, utf8), maxlen=0)
        hashes[start : start + _BATCH] = [*map(int.from_bytes, map(blake2b.digest, states))]
        progress.report(start / count)
    return hashes


def _are_plain(texts: Sequence[str]) -> bool:
    """Whether `_text` would leave them all as they are."""
    joined = f"\n{as_lines(texts)}\n"
    if not joined.isascii() or joined.count("\n") != len(texts) + 1:
        return False
    if any(
        space in joined and (f"\n{space}" in joined or f"{space}\n" in joined) for space in _SPACES
    ):
        return False
    if "+" in joined and "e+" in joined.lower():
        return False
    return '="' not in joined and not (
        ("." in joined or "," in joined) and _EXPONENT.search(joined)
    )


def _may_fold_later(character: str) -> bool:
    """Whether a later Unicode could give it a case or an accent. Ideographs and emoji get none."""
    return unicodedata.category(character) == "Cn" and not 0x1F000 <= ord(character) < 0x40000


def _text(cell: Cell) -> str:
    if isinstance(cell, str):
        text = cell.strip() if cell.isascii() else unicodedata.normalize("NFC", trimmed(cell))
        if not text.isprintable() and any(map(_may_fold_later, text)):
            raise BadCell(
                f"the key has a character that Unicode {unicodedata.unidata_version} lacks, so it "
                "might not match the same key at another party; use a newer Python"
            )
        if (
            len(text) > 3 and text[:2] == '="' and text[-1] == '"'
        ):  # How exports protect leading zeros.
            return _text(text[2:-1])
        if _SCIENTIFIC.fullmatch(text):
            if whole := whole_number(text):  # As NumPy's savetxt writes it, with every digit.
                return whole
            raise BadCell(
                "the key is written like 1.23E+11: a spreadsheet has taken it for a number and "
                f"dropped digits; {_AS_TEXT}"
            )
        return text
    if isinstance(cell, Padded) and cell < 10**15:
        return cell.text
    if isinstance(cell, float | np.floating):
        # Spreadsheets keep 15 digits, which is also all that every float64 can hold.
        if (
            not abs(cell)
            < 10 ** np.finfo(float if isinstance(cell, float) else type(cell)).precision
        ):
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
