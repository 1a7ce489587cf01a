"""An aligned table's keys, in the order in which both owners input their common rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cotally.errors import InputError
from cotally.integers import pack
from cotally.io.cells.rows import Rows
from cotally.text import listed
from cotally.types import Table, coding_of


class SortedKeys(NamedTuple):
    words: np.ndarray  # One row for each key, ascending. Their number follows from the key's type.
    rows: np.ndarray  # Where each is in the table.


def sorted_keys(name: str, owner: str, table: Table, on: Sequence[str], rows: Rows) -> SortedKeys:
    """Refuses a repeated key. The message quotes none."""
    words = np.hstack([_words(rows.codes[key], table, key) for key in on])
    order = _order(words)
    words = words[order]
    if (repeated := _equal_to_next(words)).size:
        at = repeated[order[repeated + 1].argmin()]
        more = f" ({repeated.size:,} rows repeat an earlier one)" if repeated.size > 1 else ""
        raise InputError(
            f"input {name!r} of {owner}: the rows {order[at] + 1:,} and {order[at + 1] + 1:,}, "
            f"counted from 1 below the header, have the same {listed(on)}{more}. mpc.Align needs "
            "each key once; delete or combine such rows, or merge the tables without it"
        )
    return SortedKeys(words, order)


def common_rows(first: SortedKeys, second: SortedKeys) -> tuple[np.ndarray, np.ndarray]:
    """Where each table has the common keys. It is what the protocol finds, for plain data."""
    words = np.vstack([first.words, second.words])
    order = _order(words)
    pairs = _equal_to_next(words[order])
    return first.rows[order[pairs]], second.rows[order[pairs + 1] - len(first.rows)]


def taken(rows: Rows, places: np.ndarray) -> Rows:
    return replace(
        rows,
        codes={name: cells[places] for name, cells in rows.codes.items()},
        missing={name: cells[places] for name, cells in rows.missing.items()},
    )


def _words(codes: np.ndarray, table: Table, key: str) -> np.ndarray:
    """Signed words, the highest first, that are ordered as the codes are."""
    coding = coding_of(table.columns[key])
    width = max(coding.high, ~coding.low, 0).bit_length() // 64 + 1
    data, count = pack(codes)
    words = np.frombuffer(data, "<i8").reshape(-1, count)[:, ::-1]
    words = np.hstack([np.repeat(words[:, :1] >> 63, width - count, axis=1), words])
    words[:, 1:] ^= np.iinfo(np.int64).min
    return words


def _order(words: np.ndarray) -> np.ndarray:
    """It is stable."""
    return np.lexsort(words.T[::-1])


def _equal_to_next(words: np.ndarray) -> np.ndarray:
    return np.flatnonzero((words[1:] == words[:-1]).all(axis=1))
