"""Cells as the labels of a `Category`."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import numpy as np

from cotally.inputs.cells import Cell, Locate, as_text, is_gap, listed, shown
from cotally.inputs.coder import BadCell, Coder, Shape
from cotally.types import Category


class LabelCoder(Coder):
    noun = "label"

    def __init__(self, name: str, kind: Category, shape: Shape) -> None:
        super().__init__(name, shape)
        self._labels = kind.labels
        self._exact = {as_text(label): i for i, label in enumerate(kind.labels)}
        self._folded: dict[str, list[int]] = {}
        for position, label in enumerate(kind.labels):
            self._folded.setdefault(_folded(label), []).append(position)

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        labels = self._read_distinct(cells, locate, self._position)
        return np.array(labels.values, np.int64).take(labels.positions)

    def is_missing(self, cell: Cell) -> bool:
        """A declared label such as "NA" is that label, but Python's None is not "None"."""
        return is_gap(cell) and not (isinstance(cell, str) and _folded(cell) in self._folded)

    def expects(self, word: str) -> bool:
        return _folded(word) in self._folded

    def _position(self, cell: Cell) -> int:
        text = as_text(cell)
        if text in self._exact:
            return self._exact[text]
        matches = self._folded.get(_folded(text), [])
        whole = text.removesuffix(".0")  # As pandas writes a column of integers that has gaps.
        if not matches and whole.removeprefix("-").isdigit():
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
