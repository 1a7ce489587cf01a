"""Cells as the labels of a `Category`."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import numpy as np

from cotally.io.cells.cells import Cell, Locate, Padded, as_text, listed, refusal, shown
from cotally.io.cells.coder import BadCell, Coder, Distinct, Shape
from cotally.io.cells.marks import MARK_WORDS, is_gap_in_words
from cotally.io.cells.notation import whole_number
from cotally.types import Category


class LabelCoder(Coder):
    noun = "label"
    takes_value_labels = True

    def __init__(self, name: str, kind: Category, shape: Shape) -> None:
        super().__init__(name, shape)
        self._labels = kind.labels
        self._exact = {as_text(label): i for i, label in enumerate(kind.labels)}
        self._folded: dict[str, list[int]] = {}
        for position, label in enumerate(kind.labels):
            self._folded.setdefault(_folded(label), []).append(position)

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        labels = self._read_distinct(cells, locate, self._position)
        if self.origin.has_marks:
            self._check_marks(labels)
        return np.array(labels.values, np.int64).take(labels.positions)

    def is_missing(self, cell: Cell) -> bool:
        """A declared label such as "NA" is that label, but Python's None is not "None"."""
        is_label = isinstance(cell, str) and _folded(cell) in self._folded
        return not is_label and is_gap_in_words(cell, self.origin)

    def expects(self, word: str) -> bool:
        return _folded(word) in self._folded

    def _check_marks(self, labels: Distinct[int]) -> None:
        """Beside the label "Na", NA is that label only if others change their case too."""
        texts = [*map(as_text, labels.cells)]
        respelt = {
            text for text in texts if text not in self._exact and text.lower() != text.upper()
        }
        if respelt and respelt <= MARK_WORDS - {"None"}:
            index = next(i for i, text in enumerate(texts) if text in respelt)
            label = shown(self._labels[labels.values[index]])
            problem = f"{shown(texts[index])} may be a missing value or the label {label}"
            raise refusal(labels.locate(index), f"{problem}; empty the cell, or spell it exactly")

    def _position(self, cell: Cell) -> int:
        text = as_text(cell)
        if text in self._exact:
            return self._exact[text]
        matches = self._folded.get(_folded(text), [])
        if not matches and isinstance(cell, Padded):
            matches = self._folded.get(str(int(cell)), [])
        if not matches and (whole := whole_number(cell)):
            matches = self._folded.get(whole, [])
        if not matches and text.startswith("'"):  # As a CSV file keeps "=" from being a formula.
            matches = self._folded.get(_folded(text[1:]), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            alike = listed(self._labels[i] for i in matches)
            raise BadCell(f"{shown(cell)} could be any of the labels {alike}; spell it exactly")
        raise BadCell(f"{shown(cell)} is not one of the declared labels, {listed(self._labels)}")


def _folded(cell: Cell) -> str:
    return " ".join(unicodedata.normalize("NFKC", as_text(cell)).casefold().split())
