"""The ways in which software and people give no value."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from itertools import compress

import numpy as np

from cotally.io.cells.cells import Cell, Unreadable, trimmed
from cotally.io.cells.reading import Origin

# As R, NumPy, pandas, databases and Python spell them. In another case they may be names.
MARK_WORDS = frozenset({"NA", "NaN", "nan", "NaT", "NULL", "null", "None"})
# In lower case. No name or label looks like these.
_SIGNS = frozenset(
    {"", '=""', "n/a", "n.a.", "#n/a", "#na", "<na>", "-nan"}
    | {"\\n", "(null)", "<null>", "[null]"}  # Databases
    | {".", "#null!"}  # SPSS
    | {f".{letter}" for letter in "_abcdefghijklmnopqrstuvwxyz"}  # SAS and Stata
    | {"?", "..", "...", "\N{HORIZONTAL ELLIPSIS}", ":"}  # Weka and statistical offices
)
_MARKS = _SIGNS | {word.lower() for word in MARK_WORDS}
_MISSING = _MARKS - {""} | {"nil", "missing", "unknown"}


def is_missing_mark(text: str) -> bool:
    """Whether its writer meant no value, even if `is_gap` does not accept the spelling."""
    return trimmed(text).lower() in _MISSING


def is_gap(cell: Cell) -> bool:
    """Whether this gives no value, where a number or a date is due."""
    if isinstance(cell, str):
        return trimmed(cell).lower() in _MARKS
    if isinstance(cell, Unreadable):
        return cell.is_gap
    if isinstance(cell, Decimal):
        return cell.is_nan()
    if isinstance(cell, float | np.floating | np.datetime64):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_gap_in_words(cell: Cell, origin: Origin) -> bool:
    """Whether this gives no value, where any text may be one: Nat and Nan are names."""
    if not isinstance(cell, str):
        return is_gap(cell)
    text = trimmed(cell)
    return not text or (origin.has_marks and (text in MARK_WORDS or text.lower() in _SIGNS))


def gaps_among(texts: Sequence[str]) -> set[str]:
    """As `is_gap`, but quick for a whole column."""
    if "".join(texts).isascii():
        is_mark = map(_MARKS.__contains__, map(str.lower, map(str.strip, texts)))
        return set(compress(texts, is_mark))
    return set(filter(is_gap, set(texts)))
