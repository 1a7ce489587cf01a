"""The ways in which software and people give no value."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from itertools import compress

import numpy as np

from cotally.io.cells.cells import Cell, Unreadable, trimmed
from cotally.io.cells.lines import as_lines, line_ends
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
_NEITHER_DIGIT_NOR_LINE_END = bytes(set(range(256)) - set(b"0123456789\n"))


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


def without_digits(texts: Sequence[str]) -> np.ndarray:
    """Which of them may have none. No mark has a digit, and most numbers and keys do."""
    text = f"{as_lines(texts)}\n".encode(errors="ignore")
    ends = line_ends(text.translate(None, _NEITHER_DIGIT_NOR_LINE_END))
    return np.diff(ends, prepend=-1) == 1 if len(ends) == len(texts) else np.ones(len(texts), bool)


def gaps_among(texts: Sequence[str]) -> set[str]:
    """As `is_gap`, but quick for a whole column."""
    distinct = [*set(texts)]
    bare = map(str.strip if "".join(distinct).isascii() else trimmed, distinct)
    return set(compress(distinct, map(_MARKS.__contains__, map(str.lower, bare))))
