"""Cells before their declared type reads them: text, or whatever a workbook or a list holds."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from cotally.errors import InputError

Cell: TypeAlias = object
# Says where the cell with this flat index is, in its owner's terms. Empty for a lone value.
Locate: TypeAlias = Callable[[int], str]

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))


class Unreadable:
    """A workbook cell whose stored value must not be used."""

    def __init__(self, reason: str, is_gap: bool = False) -> None:
        self.reason = reason
        self.is_gap = is_gap


class Padded(float):
    """A number that its file shows with leading zeros, as in 00101."""

    text: str

    def __new__(cls, number: float, text: str) -> Padded:
        padded = super().__new__(cls, number)
        padded.text = text
        return padded


def trimmed(text: str) -> str:
    return (text if text.isascii() else text.translate(_INVISIBLE)).strip()


def is_empty(cell: Cell) -> bool:
    return isinstance(cell, str) and not trimmed(cell)


def has_content(row: Iterable[Cell]) -> bool:
    return not all(map(is_empty, row))


def span(cells: Sequence[Cell]) -> int:
    """The width up to the last cell that is not empty."""
    return next((end for end in range(len(cells), 0, -1) if not is_empty(cells[end - 1])), 0)


def as_text(cell: Cell) -> str:
    if isinstance(cell, Padded):
        return cell.text
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # A workbook holds the heading 2026 as 2026.0.
    return "" if isinstance(cell, Unreadable) else trimmed(str(cell))


def name_key(cell: Cell) -> str:
    """What two spellings of one column's or sheet's name have in common."""
    text = unicodedata.normalize("NFKC", as_text(cell)).casefold().strip("'")
    return " ".join(text.replace("_", " ").split())


def shown(cell: Cell) -> str:
    """A cell as a message quotes it: short, and with control characters escaped."""
    try:
        text = trimmed(str(cell))
    except ValueError:  # Python does not print integers of thousands of digits.
        return "the value"
    if len(text) > 90:
        text = f"{text[:40]}..."
    return repr(text) if isinstance(cell, str) or not text.isprintable() else text


def listed(names: Iterable[Cell]) -> str:
    quoted = [shown(as_text(name)) for name in names]
    more = f" and {len(quoted) - 30} more" if len(quoted) > 30 else ""
    return ", ".join(quoted[:30]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def at(place: str, message: str) -> str:
    return f"{place}: {message}" if place else message


def refusal(place: str, message: str) -> InputError:
    return InputError(at(place, message))
