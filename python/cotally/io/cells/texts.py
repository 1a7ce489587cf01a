"""Cells as `Text`. No message here quotes one, since it may be an identifier."""

from __future__ import annotations

import re
from collections.abc import Sequence
from uuid import UUID

import numpy as np

from cotally.io.cells.cells import Cell, Locate, as_text, is_empty
from cotally.io.cells.coder import BadCell, Coder, Shape
from cotally.io.cells.marks import is_gap, is_gap_in_words
from cotally.types import Text
from cotally.types.limbs import code_of

_PROTECTED = re.compile(r'="(.+)"', re.DOTALL)  # How exports keep leading zeros.
_SCIENTIFIC = re.compile(r"-?\d[.,]\d+[eE]\+\d+")
_WHOLE_FLOAT = re.compile(r"-?\d+[.,]0")
_AS_TEXT = "take the column from its source again, as text"


class TextCoder(Coder):
    """A source that has types gives its text as it is. A text file's or a sheet's is trimmed."""

    noun = "text"
    takes_value_labels = True

    def __init__(self, name: str, kind: Text, shape: Shape) -> None:
        super().__init__(name, shape)
        self._type = kind

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        codes, distinct, positions, locate_first = self._read_distinct(cells, locate, self._code)
        if self.origin.has_marks:
            self._note_doubts(distinct, locate_first)
        return np.array(codes, object).take(positions)

    def is_missing(self, cell: Cell) -> bool:
        if not isinstance(cell, str):
            return is_gap(cell)
        if not self.origin.has_marks:
            return False
        return is_gap_in_words(cell, self.origin) if self._type.missing else is_empty(cell)

    def expects(self, word: str) -> bool:
        return " " not in word and any(map(str.isdigit, word))  # Such as SUM-0042.

    def _code(self, cell: Cell) -> int:
        try:
            utf8 = self._text(cell).encode()
        except UnicodeError:
            raise BadCell("the text is not valid Unicode") from None
        if len(utf8) > (most := self._type.max_bytes):
            raise BadCell(
                f"the text takes {len(utf8):,} bytes in UTF-8, and the program allows "
                f"max_bytes={most}"
            )
        return code_of(utf8, most)

    def _text(self, cell: Cell) -> str:
        if isinstance(cell, bytes):
            return cell.decode()
        if isinstance(cell, str) and not self.origin.has_marks:
            return cell
        if isinstance(cell, float | np.floating):
            # Spreadsheets keep 15 digits, which is also all that every float64 can hold.
            if not abs(cell) < 10 ** np.finfo(np.asarray(cell).dtype).precision:
                raise BadCell(f"the text is stored as a number too long to be exact; {_AS_TEXT}")
        elif isinstance(cell, np.timedelta64) or not isinstance(
            cell, str | int | np.integer | UUID
        ):
            raise BadCell(f"expected text, got a {type(cell).__name__}; {_AS_TEXT}")
        text = as_text(cell)
        if _SCIENTIFIC.fullmatch(text):
            raise BadCell(
                "the text is written like 1.23E+11: a spreadsheet has taken it for a number and "
                f"dropped digits; {_AS_TEXT}"
            )
        return protected[1] if (protected := _PROTECTED.fullmatch(text)) else text

    def _note_doubts(self, cells: Sequence[Cell], locate: Locate) -> None:
        marks = (at for at, cell in enumerate(cells) if is_gap_in_words(cell, self.origin))
        if not self._type.missing and (first := next(marks, None)) is not None:
            problem = f"{as_text(cells[first])!r} was read as text"
            self.note(locate(first), f"{problem}; if it marks a gap, declare missing=True")
        numbers = [at for at, cell in enumerate(cells) if isinstance(cell, int | float)]
        if self.origin.hides_formats and len({len(as_text(cells[at])) for at in numbers}) > 1:
            problem = "the text is a number, and was read without any leading zeros that it shows"
            self.note(locate(numbers[0]), f"{problem}; to keep those, save it as xlsx")
        if cells and all(isinstance(x, str) and _WHOLE_FLOAT.fullmatch(x) for x in cells):
            self.note(locate(0), "every text is written like 7.0, which does not match 7")
