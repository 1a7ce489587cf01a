"""What all types share in checking cells, and in turning them into the engine's integers."""

from __future__ import annotations

import datetime
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from cotally.io.cells.cells import Cell, Locate, Unreadable, at, is_empty, refusal, shown
from cotally.io.cells.lines import chosen, kinds_of
from cotally.io.cells.marks import gaps_among, is_gap, without_digits
from cotally.io.cells.reading import TYPED

Shape: TypeAlias = tuple[int | None, ...]
_Read = TypeVar("_Read")
# Values of these types are never gaps, and read alike if they are equal.
_PLAIN_KINDS = ({int}, {bool}, {datetime.date})


class BadCell(Exception):
    """Says what is wrong. Whoever catches it knows where."""


class Distinct(NamedTuple, Generic[_Read]):
    values: list[_Read]
    cells: Sequence[Cell]  # What each value was read from.
    positions: np.ndarray  # For each cell of the column, which value it has.
    locate: Locate  # Where a value first appears.


class Coder(ABC):
    """Codes the values of one input or column, and gathers what its owner should be warned of."""

    noun: str
    dtype_kinds = "biufcOUT"
    takes_value_labels = False  # Rather than the codes, from a file that has both.

    def __init__(self, name: str, shape: Shape) -> None:
        self.name = name
        self.shape = shape
        self.origin = TYPED  # Whoever reads a file sets this before it gives any cell.
        self._notes: list[str] = []

    @abstractmethod
    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        """Codes cells that share one notation."""

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        """Codes a flat array."""
        cells = values.tolist() if values.dtype.kind in "biuOUT" else [*values]
        return self.code_cells(cells, locate)

    def grouped(self, value: Any) -> Any:
        """A caller's value, with one item for each value of the type."""
        return value

    def finished(self, codes: np.ndarray) -> np.ndarray:
        return codes

    def is_missing(self, cell: Cell) -> bool:
        return is_gap(cell)

    def expects(self, word: str) -> bool:
        """Whether a word that elsewhere marks a totals row or a note is a likely value here."""
        return False

    def note(self, place: str, message: str) -> None:
        self._notes.append(at(place, message))

    def notes(self) -> list[str]:
        return self._notes

    def check_shape(self, shape: tuple[int, ...], place: str = "") -> None:
        if len(shape) != len(self.shape) or any(
            wanted not in (None, got) for wanted, got in zip(self.shape, shape, strict=True)
        ):
            expected, found = self._described(self.shape), self._described(shape)
            raise refusal(place, f"expected {expected}, got {found}")

    def _described(self, shape: Shape) -> str:
        if not shape or shape == (1,):
            return f"a list of one {self.noun}" if shape else f"a single {self.noun}"
        if len(shape) == 1:
            return f"a list of {'' if shape[0] is None else f'{shape[0]} '}{self.noun}s"
        return f"an array of shape {shape}"

    def missing_among(self, cells: Sequence[Any]) -> np.ndarray:
        if (kinds := kinds_of(cells)) in _PLAIN_KINDS:
            return np.zeros(len(cells), bool)
        if kinds != {str}:
            return np.fromiter(map(self.is_missing, cells), bool, len(cells))
        missing, is_likely = np.zeros(len(cells), bool), without_digits(cells)
        likely = chosen(cells, is_likely)
        if marks := set(filter(self.is_missing, gaps_among(likely))):
            missing[is_likely] = np.fromiter(map(marks.__contains__, likely), bool, len(likely))
        return missing

    def _read_distinct(
        self, cells: Sequence[Cell], locate: Locate, read: Callable[[Cell], _Read]
    ) -> Distinct[_Read]:
        """Reads every cell, and in a column of one plain type each distinct one only once."""
        distinct, positions = cells, np.arange(len(cells))
        if kinds_of(cells) in ({str}, *_PLAIN_KINDS):
            places: dict[Cell, int] = defaultdict(count().__next__)
            positions = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
            distinct = [*places]
        found = Distinct[_Read](
            [], distinct, positions, lambda i: locate(int((positions == i).argmax()))
        )
        try:
            for cell, absent in zip(distinct, self.missing_among(distinct).tolist(), strict=True):
                if absent or isinstance(cell, Unreadable):
                    raise BadCell(why_absent(cell))
                found.values.append(read(cell))
        except BadCell as error:
            raise refusal(found.locate(len(found.values)), str(error)) from None
        return found


def why_absent(cell: Cell) -> str:
    if isinstance(cell, Unreadable):
        return cell.reason
    return "the cell is empty" if is_empty(cell) else f"the value is missing ({shown(cell)})"


def narrowed(units: Sequence[object]) -> np.ndarray:
    try:
        return np.array(units, np.int64)
    except OverflowError:
        return np.array(units, object)
