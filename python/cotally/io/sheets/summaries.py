"""Tells by its label a row that sums up others."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from cotally.io.cells.cells import Cell, as_text, refusal, shown
from cotally.io.cells.lines import as_lines, kinds_of
from cotally.io.sheets.grid import HEAD_ROWS
from cotally.io.sheets.table import Table

# Alone in a cell, these mark a totals row.
_TOTALS = (
    "total|totals|subtotal|sum|summe|gesamt|gesamtsumme|gesamtergebnis|insgesamt|zwischensumme|"
    "totaal|eindtotaal|totale|totales|totaux|totalt|yhteensä|összesen|celkem|razem|ogółem|ukupno|"
    "toplam|итого|всего|σύνολο|المجموع|合計|総計|小計|集計|合计|总计|小计|總計|합계|총계"
)
# These are names and labels too, so the numbers must agree.
_HINTS = (
    "all|overall|combined|altogether|ensemble|tous|toutes|somme|alle|zusammen|ergebnis|todos|"
    "todas|suma|soma|somma|summa|tutti|spolu|kokku|jumlah|разом|計|全体|全国"
)
_AVERAGES = "average|mean|median|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均"
_TOTAL = rf"(?:grand |sub[- ]|sous-)?(?:{_TOTALS})(?: général| general| geral)?"
_LABEL = re.compile(rf"\W*{_TOTAL}(?:[\W\d]*| \(.*\)\W*)", re.IGNORECASE)
_LAST_LABEL = re.compile(rf"\W*(?:{_TOTAL}|{_AVERAGES})(?:[\W\d]*| \(.*\)\W*)", re.IGNORECASE)
_COUNT = re.compile(r"(?:(?:row |record )?count|rows|records|trailer|anzahl)\W*", re.IGNORECASE)
_WORD = re.compile(rf"\b(?:{_TOTALS})\b", re.IGNORECASE)
HINT = re.compile(rf"\b(?:{_TOTALS}|{_HINTS})\b", re.IGNORECASE)
FIX = "delete the row, or, if it is data, "


def check_labels(table: Table) -> list[list[int]]:
    """Refuses a row that starts with a word for a total, or a last row with one anywhere.

    Gives, column by column, the other rows that have such a word, as in "North total".
    """
    if len(table.rows) < 2:
        return []
    firsts = _marked(table, table.rows.first_cells())
    found = [(table.rows[i][0], label) for i, label in firsts.items() if _LABEL.fullmatch(label)]
    number, last = table.rows[-1]
    gives_count = str(len(table.rows) - 1) in map(as_text, last)
    for column, cell in enumerate(last):
        if not isinstance(cell, str) or table.is_value(last, cell):
            continue
        if _LAST_LABEL.fullmatch(cell) or (gives_count and _COUNT.fullmatch(cell)):
            is_category = cell in table.rows.where(slice(-1)).column(column)
            found += [] if is_category else [(number, cell)]
    if found:
        number, label = found[0]
        problem = f"{shown(label)} marks a totals row; {FIX}change that label"
        raise refusal(table.grid.place(number), problem)
    later = (_marked(table, cells) for cells in table.rows.columns(_later_columns(table)))
    return [[*marked] for marked in (firsts, *later) if marked]


def _later_columns(table: Table) -> list[int]:
    """Those worth searching. Subtotals open or close each group, so they show at an end."""
    top, bottom = map(table.rows.where, (slice(HEAD_ROWS), slice(-HEAD_ROWS, None)))
    ends = (cells for _, cells in chain(top, bottom))
    columns = enumerate(zip(*ends, strict=True))
    return [i for i, cells in columns if i and _with_a_word_for_total(cells)]


def _marked(table: Table, column: Sequence[Cell]) -> dict[int, str]:
    """By row, the labels with a word for a total that the program does not declare."""
    labels = _with_a_word_for_total(column)
    return {
        index: label
        for index, label in (enumerate(column) if labels else ())
        if isinstance(label, str)
        and label in labels
        and not table.is_value(table.rows[index][1], label)
    }


def _with_a_word_for_total(cells: Sequence[Any]) -> set[str]:
    texts = cells if kinds_of(cells) == {str} else texts_among(cells)
    everything = as_lines(texts).lower()
    # Quicker than _WORD, and a letter is found quicker than a word.
    letters = {letter for letter in set(_TOTALS) if letter in everything}
    present = [word for word in _TOTALS.split("|") if {*word} <= letters and word in everything]
    if not present:
        return set()
    stems = re.compile("|".join(present))
    likely = (text for text in set(texts) if stems.search(text.lower()))
    return {text for text in likely if _WORD.search(text) or _LABEL.fullmatch(text)}


def texts_among(cells: Sequence[Cell]) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str)]
