"""Tells a totals row by its numbers. Read as data, it would count everything twice."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product
from typing import NamedTuple

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import Cell, as_text, is_empty, refusal
from cotally.io.cells.notation import is_number
from cotally.io.sheets.grid import HEAD_ROWS
from cotally.io.sheets.summaries import FIX, HINT, texts_among
from cotally.io.sheets.table import Table

_RARE = 1000  # A sum of so many steps is hardly met by chance.
_TRAILING = 5  # How many rows may follow a totals row at the end.


class _Match(NamedTuple):
    is_exact: bool
    steps: int  # The sum, in the coarsest unit that its column is written in.
    parts: int  # How many other rows are not zero.


def check_sums(table: Table, columns: Sequence[np.ndarray], marks: Sequence[list[int]]) -> None:
    """Looks for a row that is the sum of others. `marks` is what `check_labels` gave."""
    if len(table.rows) < 3 or not columns:
        return
    for marked in marks:
        _check_subtotals(table, columns, marked)
    last = _last_with_a_number(table)
    sums = [int(column.sum(dtype=object)) for column in columns]
    largest = (int(abs(column).argmax()) for column in columns)
    candidates = [(index, len(table.rows)) for index in (last, 0, *largest)]
    # Other figures, such as an average, may follow a total.
    candidates += [(index, index + 1) for index in range(max(last - _TRAILING, 2), last)]
    for index, end in dict.fromkeys(candidates):
        matches = [
            match
            for column, total in zip(columns, sums, strict=True)
            for others in [total - int(column[index]) - int(column[end:].sum(dtype=object))]
            if (match := _match(column[:end], int(column[index]), others))
        ]
        if matches and _judge(table, index, last, matches, len(columns)):
            return
    for index in {0, last}.intersection(chain(*marks)):
        # The rows may be a selection from what it sums.
        if any(c[index] > np.delete(c, index).max() >= 0 for c in columns):
            _warn(table, index, "this looks like a totals row, by its label")


def _last_with_a_number(table: Table) -> int:
    """Notes that could not be told from rows may follow it."""
    indices = range(len(table.rows))[: -_TRAILING - 2 : -1]
    return next((i for i in indices if any(map(is_number, table.rows[i][1]))), indices[0])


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


def _judge(table: Table, index: int, last: int, matches: Sequence[_Match], columns: int) -> bool:
    """Refuses where chance is an unlikely cause, and warns where it may be the cause.

    Says whether the row accounts for the sum, so that no other need be judged.
    """
    cells = table.rows[index][1]
    if any(HINT.search(text) and table.is_value(cells, text) for text in texts_among(cells)):
        return True  # The program declares this label, so it expects the row.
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
        raise refusal(table.grid.place(table.rows[index][0]), f"{problem}; {FIX}change its label")
    is_likely = (stands_out and (is_rare or (is_plain and index == last))) or (
        is_rare and parts > 3
    )
    if is_edge and is_likely:
        fix = f"{FIX}move it {'up' if index else 'down'}"
        raise refusal(table.grid.place(table.rows[index][0]), f"{problem}; {fix}")
    is_round_sum = is_edge and (parts > 2 or (parts > 1 and is_exact and _has_name(cells)))
    if is_doubtful := is_rare or is_round_sum or (stands_out and parts > 1):
        _warn(table, index, problem)
    return is_doubtful


def _check_subtotals(table: Table, columns: Sequence[np.ndarray], marked: list[int]) -> None:
    """Most marked rows must be sums, since among many rows of "Total knee" some are by chance."""
    bounds = [-1, *marked, len(table.rows)][: HEAD_ROWS + 2]
    above = [(index, slice(before + 1, index)) for before, index in pairwise(bounds[:-1])]
    below = [(index, slice(index + 1, after)) for index, after in pairwise(bounds[1:])]
    for (side, runs), column in product({"above": above, "below": below}.items(), columns):
        sums = {i: match for i, run in runs if (match := _match_rows(column[[i]], column[run]))}
        telling = [index for index, match in sums.items() if match.parts > 1]
        if telling and 2 * len(sums) >= sum(bool(column[index]) for index, _ in runs):
            raise _subtotal(table, telling[0], f"it is the sum of the rows {side}")
    # Statistical offices list all men, then all women, and then all totals.
    for column in columns if len(marked) > 1 else ():
        match = _match_rows(column[marked], np.delete(column, marked))
        if match and match.parts > len(marked) and match.steps >= _RARE:
            raise _subtotal(table, marked[0], "the rows with its label are the sum of the others")


def _match_rows(totals: np.ndarray, parts: np.ndarray) -> _Match | None:
    value, total = int(totals.sum(dtype=object)), int(parts.sum(dtype=object))
    return _match(np.append(parts, totals[0]), value, total)


def _subtotal(table: Table, index: int, reason: str) -> InputError:
    problem = f"this looks like a totals row, as {reason}; {FIX}change its label"
    return refusal(table.grid.place(table.rows[index][0]), problem)


def _warn(table: Table, index: int, problem: str) -> None:
    table.grid.note(table.rows[index][0], f"{problem}. It was read as data; delete it if it is not")


def _has_name(cells: Sequence[Cell]) -> bool:
    return any(len(text) > 2 and not re.search(r"\d", text) for text in texts_among(cells))


def _others(table: Table, index: int, column: int) -> Iterator[Cell]:
    return (cell for i, cell in enumerate(table.rows.column(column)) if i != index)


def _is_labelled(table: Table, index: int) -> bool:
    return any(
        isinstance(cell, str) and HINT.search(cell) and cell not in _others(table, index, column)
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
