"""One owner's table, coded column by column."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cotally.io import progress
from cotally.io.cells.byte_strings import BytesCoder
from cotally.io.cells.cells import Cell, Locate, refusal
from cotally.io.cells.coder import Coder, Shape, narrowed, why_absent
from cotally.io.cells.lines import chosen
from cotally.io.cells.numbers import NumberCoder
from cotally.io.cells.reading import TYPED, Origin, Reading
from cotally.types import (
    BinaryElement,
    Bytes,
    Category,
    Column,
    Date,
    DateTime,
    Element,
    Key,
    Table,
    Text,
    coding_of,
)


@dataclass(frozen=True, eq=False)
class Rows:
    # By declared column, in declared order. A missing cell has its column's lowest code.
    codes: dict[str, np.ndarray]
    # Only for the columns that are declared with `missing=True`.
    missing: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(next(iter(self.codes.values())))


class RawColumn(NamedTuple):
    """A column as its source has it."""

    values: np.ndarray | Sequence[Cell]  # Without those that `nulls` marks.
    locate: Locate
    nulls: np.ndarray | None = None  # For a source that knows by itself what is missing.
    origin: Origin = TYPED


def coder_for(name: str, kind: Column | Element | Bytes, shape: Shape, reading: Reading) -> Coder:
    """All but the coder of numbers are imported late, to keep start-up short."""
    if isinstance(kind, Category):
        from cotally.io.cells.labels import LabelCoder

        return LabelCoder(name, kind, shape)
    if isinstance(kind, Date):
        from cotally.io.cells.dates import DateCoder

        return DateCoder(name, kind, shape, reading.date_order)
    if isinstance(kind, DateTime):
        from cotally.io.cells.instants import InstantCoder

        return InstantCoder(name, kind, shape, reading.date_order)
    if isinstance(kind, Text):
        from cotally.io.cells.texts import TextCoder

        return TextCoder(name, kind, shape)
    if isinstance(kind, Key):
        from cotally.io.cells.keys import KeyCoder

        return KeyCoder(name, kind, shape, reading)
    if isinstance(kind, BinaryElement):
        from cotally.io.cells.binary_elements import BinaryElementCoder

        return BinaryElementCoder(name, shape)
    if isinstance(kind, Bytes):
        return BytesCoder(name, kind, shape)
    return NumberCoder(name, kind, shape)


class TableCoder:
    def __init__(self, kind: Table, reading: Reading) -> None:
        self.type = kind
        self.names = list(kind.columns)
        self.coders = {
            name: coder_for(name, each, (None,), reading) for name, each in kind.columns.items()
        }

    def notes(self) -> list[str]:
        return [note for coder in self.coders.values() for note in coder.notes()]

    def code(self, columns: Sequence[RawColumn], count: int, source: str = "") -> Rows:
        """Codes the declared columns, which are given in declared order."""
        if (most := self.type.max_rows) is not None and count > most:
            raise refusal(source, f"it has {count:,} rows, and the program allows max_rows={most}")
        codes, missing = {}, {}
        pairs = zip(self.type.columns.items(), columns, strict=True)
        for at, ((name, kind), column) in enumerate(pairs):
            with progress.part(at / len(columns), (at + 1) / len(columns)):
                codes[name], absent = _code_column(self.coders[name], kind, column, count)
            if kind.missing:
                missing[name] = absent
        return Rows(codes, missing)


def _code_column(
    coder: Coder, kind: Column, column: RawColumn, count: int
) -> tuple[np.ndarray, np.ndarray]:
    values, coder.origin = column.values, column.origin
    absent = np.zeros(count, bool) if column.nulls is None else column.nulls.copy()
    given, gaps = np.flatnonzero(~absent), _gaps(coder, values)
    absent[given[gaps]] = True
    if absent.any() and not kind.missing:
        row = int(absent.argmax())
        is_null = column.nulls is not None and column.nulls[row]
        problem = "the value is missing" if is_null else why_absent(values[row])
        fix = "fill it in, delete the row, or declare the column with missing=True"
        raise refusal(column.locate(row), f"{problem}; {fix}")
    rows = given[~gaps]

    def locate(index: int) -> str:
        return column.locate(int(rows[index]))

    if isinstance(values, np.ndarray):
        coded = coder.code_array(values[~gaps], locate)
    else:
        coded = coder.code_cells(chosen(values, ~gaps), locate)
    if isinstance(kind, Key) and kind.max_repeats:
        _check_repeats(coded.tolist(), kind.max_repeats, locate)
    coding = coding_of(kind)
    codes = np.full(count, coding.low, narrowed([coding.low, coding.high]).dtype)
    codes[rows] = coded
    return codes, absent


def _check_repeats(keys: list[int], most: int, locate: Locate) -> None:
    for key, count in Counter(keys).most_common(1):
        if count > most:
            problem = f"this key occurs {count:,} times, and the program allows max_repeats={most}"
            raise refusal(locate(keys.index(key)), problem)


def _gaps(coder: Coder, values: np.ndarray | Sequence[Cell]) -> np.ndarray:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufM":
        return np.asarray(values != values)
    return coder.missing_among(values.tolist() if isinstance(values, np.ndarray) else values)
