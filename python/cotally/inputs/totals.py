"""Notices a totals row, which read as data would count everything twice."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cotally.inputs.cells import Cell, as_text, is_empty, refusal, shown
from cotally.inputs.notation import is_number
from cotally.inputs.table import Table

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
_TOTAL = rf"(?:grand |sub[- ]|sous-)?(?:{_TOTALS})(?: général| general| geral)?"
_LABEL = re.compile(rf"\W*{_TOTAL}(?:[\W\d]*| \(.*\)\W*)", re.IGNORECASE)
_LAST_LABEL = re.compile(rf"\W*(?:{_TOTAL}|average|mean)(?:[\W\d]*| \(.*\)\W*)", re.IGNORECASE)
_WORD = re.compile(rf"\b(?:{_TOTALS})\b", re.IGNORECASE)
_HINT = re.compile(rf"\b(?:{_TOTALS}|{_HINTS})\b", re.IGNORECASE)
_FIX = "delete the row, or, if it is data, "
_RARE = 1000  # A sum of so many steps is hardly met by chance.


class _Match(NamedTuple):
    is_exact: bool
    steps: int  # The sum, in the coarsest unit that its column is written in.
    parts: int  # How many other rows are not zero.


def check_labels(table: Table) -> list[int]:
    """Refuses a row that starts with a word for a total, or a last row with one anywhere.

    Gives the rows that start with such a word among others, as in "North total".
    """
    if len(table.rows) < 2:
        return []
    firsts = [cells[0] or _first_filled(cells) for _, cells in table.rows]
    labels = _with_a_word_for_total(firsts)
    marked = {
        index: label
        for index, label in (enumerate(firsts) if labels else ())
        if isinstance(label, str)
        and label in labels
        and not table.is_value(table.rows[index][1], label)
    }
    found = [(table.rows[i][0], label) for i, label in marked.items() if _LABEL.fullmatch(label)]
    number, last = table.rows[-1]
    for column, cell in enumerate(last):
        if isinstance(cell, str) and _LAST_LABEL.fullmatch(cell) and not table.is_value(last, cell):
            is_category = any(cells[column] == cell for _, cells in table.rows[:-1])
            found += [] if is_category else [(number, cell)]
    if found:
        number, label = found[0]
        problem = f"{shown(label)} marks a totals row; {_FIX}change that label"
        raise refusal(table.grid.place(number), problem)
    return [*marked]


def check_sums(table: Table, columns: Sequence[np.ndarray], marked: Sequence[int]) -> None:
    """Looks for a row that is the sum of others. `marked` is what `check_labels` gave."""
    if len(table.rows) < 3 or not columns:
        return
    _check_subtotals(table, columns, marked)
    last = len(table.rows) - 1
    sums = [int(column.sum(dtype=object)) for column in columns]
    for index in dict.fromkeys([last, 0, *(int(abs(column).argmax()) for column in columns)]):
        matches = [
            match
            for column, total in zip(columns, sums, strict=True)
            if (match := _match(column, int(column[index]), total - int(column[index])))
        ]
        if matches:
            _judge(table, index, matches, len(columns))
            return
    for index in {0, last}.intersection(marked):
        # The rows may be a selection from what it sums.
        if any(c[index] > np.delete(c, index).max() >= 0 for c in columns):
            _warn(table, index, "this looks like a totals row, by its label")


def _match(parts: np.ndarray, value: int, total: int) -> _Match | None:
    """Whether `value` is `total`, or would be if it or the parts had not been rounded."""
    error = abs(value - total)
    if not value or 10 * error > abs(value):
        return None
    step, count = _step(int(np.gcd.reduce(parts))), int(np.count_nonzero(parts))
    of_parts = step * min(count // 2, math.isqrt(count))
    of_total = min(_step(value) // 2, abs(value) // 50)
    if error > max(of_parts, of_total):
        return None
    return _Match(not error, abs(value) // max(step, 2 * error), count - 1)


def _step(units: int) -> int:
    """The largest power of ten that divides it."""
    digits = str(units)
    return int(10 ** (len(digits) - len(digits.rstrip("0"))))


def _judge(table: Table, index: int, matches: Sequence[_Match], columns: int) -> None:
    """Refuses where chance is an unlikely cause, and warns where it may be the cause."""
    cells, last = table.rows[index][1], len(table.rows) - 1
    if any(_HINT.search(text) and table.is_value(cells, text) for text in _texts(cells)):
        return  # The program declares this label, so it expects the row.
    is_exact, is_edge = all(match.is_exact for match in matches), index in (0, last)
    parts = max(match.parts for match in matches)
    is_rare = parts > 1 and math.prod(match.steps for match in matches) >= _RARE
    is_plain = is_exact and len(matches) == columns
    is_labelled = _is_labelled(table, index)
    stands_out = _stands_out(table, index)
    problem = (
        f"this looks like a totals row, as it {'equals' if is_exact else 'is about'} the sum of "
        f"the {'rows above' if index == last else 'other rows'}"
    )
    if is_labelled and (is_plain or parts > 1):
        raise refusal(table.grid.place(table.rows[index][0]), f"{problem}; {_FIX}change its label")
    is_likely = (stands_out and (is_rare or (is_plain and index == last))) or (
        is_rare and parts > 3
    )
    if is_edge and is_likely:
        fix = f"{_FIX}move it {'up' if index else 'down'}"
        raise refusal(table.grid.place(table.rows[index][0]), f"{problem}; {fix}")
    is_round_sum = is_edge and (parts > 2 or (parts > 1 and is_exact and _has_name(cells)))
    if is_rare or is_round_sum or (stands_out and parts > 1):
        _warn(table, index, problem)


def _check_subtotals(table: Table, columns: Sequence[np.ndarray], marked: Sequence[int]) -> None:
    bounds = [-1, *marked, len(table.rows)]
    for before, index, after in zip(bounds, bounds[1:], bounds[2:], strict=False):
        for side, start, end in ("above", before + 1, index), ("below", index + 1, after):
            runs = [(column[start:end], int(column[index])) for column in columns]
            found = (_match(np.append(r, v), v, int(r.sum(dtype=object))) for r, v in runs)
            if any(match and match.parts > 1 for match in found):
                problem = f"this looks like a totals row, as it is the sum of the rows {side}"
                place = table.grid.place(table.rows[index][0])
                raise refusal(place, f"{problem}; {_FIX}change its label")


def _warn(table: Table, index: int, problem: str) -> None:
    table.grid.note(table.rows[index][0], f"{problem}. It was read as data; delete it if it is not")


def _with_a_word_for_total(cells: list[Any]) -> set[str]:
    texts = cells if set(map(type, cells)) == {str} else _texts(cells)
    everything = "\n".join(texts).lower()
    present = [word for word in _TOTALS.split("|") if word in everything]  # Quicker than _WORD.
    if not present:
        return set()
    stems = re.compile("|".join(present))
    likely = (text for text in set(texts) if stems.search(text.lower()))
    return {text for text in likely if _WORD.search(text) or _LABEL.fullmatch(text)}


def _first_filled(cells: Sequence[Cell]) -> Cell:
    return next((cell for cell in cells if not is_empty(cell)), "")


def _texts(cells: Sequence[Cell]) -> list[str]:
    return [cell for cell in cells if isinstance(cell, str)]


def _has_name(cells: Sequence[Cell]) -> bool:
    return any(len(text) > 2 and not re.search(r"\d", text) for text in _texts(cells))


def _others(table: Table, index: int, column: int) -> Iterator[Cell]:
    return (cells[column] for i, (_, cells) in enumerate(table.rows) if i != index)


def _is_labelled(table: Table, index: int) -> bool:
    return any(
        isinstance(cell, str) and _HINT.search(cell) and cell not in _others(table, index, column)
        for column, cell in enumerate(table.rows[index][1])
    )


def _stands_out(table: Table, index: int) -> bool:
    for column, cell in enumerate(table.rows[index][1]):
        if is_empty(cell) and not any(map(is_empty, _others(table, index, column))):
            return True
        if (
            as_text(cell)
            and not is_number(cell)
            and all(map(is_number, _others(table, index, column)))
        ):
            return True
    return False
