"""Tells notes from rows of data."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from cotally.io.cells.cells import Cell, as_text, counted, is_empty, refusal, shown
from cotally.io.sheets.grid import HEAD_ROWS, Grid
from cotally.io.sheets.pages import PagedRows, Row

_MOST_ROWS = 30
_HEADING = re.compile(
    r"(?:(?:data )?sources?|(?:foot)?notes?|remarks?|n\.?b\.?|quellen?|anmerkung(?:en)?|hinweise?"
    r"|fuentes?|fontes?|notas?|bron|källa|kilde|lähde|źródło|источник|出典|出所|注|资料来源|来源)"
    r" ?[:\uff1a]",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:[*†‡©#¹²³]+ ?|//|-- |[(\[]?\d\d?[)\]] )[^\W\d]{2}.* |[*†‡©#¹²³]+ .*[^\W\d]{2}"
    r"|\(?\d+ rows?\b|page \d|end of (?:file|report|data)"
    r"|(?:report )?(?:generated|exported|printed|created|downloaded|last updated):? ",
    re.IGNORECASE,
)
_RULE = re.compile(r"([-=*_~`])\1\1+|\+[-=+]{3,}|\x1a")  # Or the mark with which DOS ends a file.


def without_notes(
    grid: Grid, header: Row, rows: PagedRows, is_value: Callable[[Sequence[Cell], str], bool]
) -> PagedRows:
    """Leaves out the notes below a table, and reports other rows that look like notes.

    `is_value` says whether a row's text is something that the program declares.
    """
    named = [column for column, cell in enumerate(header[1]) if not is_empty(cell)]
    is_wide = len(named) > 1
    end = len(rows)
    for index in reversed(range(max(len(rows) - _MOST_ROWS, 1), len(rows))):
        number, cells = rows[index]
        text = _lone_text(cells) or _headed_text(cells)
        if not text or is_value(cells, text):
            break
        is_apart = is_wide and grid.follows_empty_row(number)
        is_heading = index + 1 == end < len(rows) and _HEADING.fullmatch(f"{text}:")
        above = rows.where(slice(min(index, HEAD_ROWS)))
        if is_heading or _is_note(text, above, is_wide, is_apart):
            end = index
        elif _words(text) < 3:
            break
    if end < len(rows):
        (number, cells), below = rows[end], len(rows) - end - 1
        rest = f", with the {counted(below, 'row')} below it" if below else ""
        grid.note(number, f"{shown(_first_text(cells))} was taken for a note and left out{rest}")
        grid.empty_rows = [row for row in grid.empty_rows if row[0] < rows.numbers[end - 1]]
        rows = rows.where(slice(end))
    # With one column, every row has a lone cell, and a note can hardly be told but at the end.
    lone = rows.having(named[1], "") if is_wide else rows.where(slice(-1, None))
    texts = {n: text for n, c in lone if (text := _lone_text(c)) and not is_value(c, text)}
    if texts:
        _report_lone_texts(grid, rows, texts, is_wide)
    return rows


def _report_lone_texts(grid: Grid, rows: PagedRows, texts: dict[int, str], is_wide: bool) -> None:
    """`texts` has, by row number, the cells that are alone in their row."""
    others = rows.where(~np.isin(rows.numbers, [*texts])).first_cells()
    first_of_last = rows.numbers[-len(texts)]
    ends_the_table = is_wide and min(texts) == first_of_last
    # These may go through all rows, so they are asked late.
    opens_alike = cache(lambda: any(map(_opens_a_note, map(as_text, others))))
    has_digits = cache(lambda: all(map(_has_digit, map(as_text, others))))
    has_fewer_words = cache(lambda count: all(_words(as_text(each)) < count for each in others))
    for number, text in texts.items() if others else ():
        if _opens_a_note(text) and not opens_alike():
            problem = f"{shown(text)} looks like a note among the rows; delete it"
            raise refusal(grid.place(number), f"{problem}, or move it below them")
        is_unlike = has_fewer_words(_words(text)) or (not _has_digit(text) and has_digits())
        if ends_the_table and number == first_of_last:
            longest = max(map(len, map(as_text, others)))
            is_unlike |= grid.follows_empty_row(number) or len(text) > longest + 2
        if is_unlike:
            grid.note(number, f"{shown(text)} was read as a row; delete it if it is a note")
            return


def _is_note(text: str, above: Iterable[Row], is_wide: bool, is_apart: bool) -> bool:
    firsts = [_first_text(cells) for _, cells in above if not (is_wide and _lone_text(cells))]
    if _opens_a_note(text):
        return not (firsts and _opens_a_note(firsts[0]))
    if not is_wide or not firsts or _words(text) < max(3, max(map(_words, firsts)) + 1):
        return False
    return is_apart or all(map(_has_digit, firsts))


def _opens_a_note(text: str) -> bool:
    return bool(_HEADING.match(text) or _OPENING.match(text) or _RULE.fullmatch(text))


def _first_text(cells: Sequence[Cell]) -> str:
    return next((as_text(cell) for cell in cells if not is_empty(cell)), "")


def _lone_text(cells: Sequence[Cell]) -> str:
    """The row's only cell, if it has letters or draws a line."""
    filled = [cell for cell in cells if not is_empty(cell)]
    text = as_text(filled[0]) if len(filled) == 1 and isinstance(filled[0], str) else ""
    return text if re.search(r"[^\W\d]", text) or _RULE.fullmatch(text) else ""


def _headed_text(cells: Sequence[Cell]) -> str:
    """Commas split a note such as "Source: payroll, 2024" into several cells."""
    text = _first_text(cells)
    return text if _HEADING.match(text) else ""


def _words(text: str) -> int:
    return len(text.split())


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
