"""A column of a text file, kept as text. As a list, its cells would take ten times the memory."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise
from typing import Any

import numpy as np


class Lines(Sequence[str]):
    def __init__(self, pieces: Iterable[str]) -> None:
        """Each piece is one or more cells, with a line end between them and none within them."""
        self.pieces = [*pieces]
        self._starts = [0, *accumulate(piece.count("\n") + 1 for piece in self.pieces)]
        self._open: tuple[int, list[str]] = 0, []  # The piece last used, after its first index.

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(piece.split("\n") for piece in self.pieces)

    def __contains__(self, cell: object) -> bool:
        if not isinstance(cell, str) or "\n" in cell:
            return False
        return any(f"\n{cell}\n" in f"\n{piece}\n" for piece in self.pieces)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [*self][index]
        start, cells = self._open
        if not start <= index < start + len(cells):
            index = range(len(self))[index]
            at = bisect_right(self._starts, index) - 1
            start, cells = self._open = self._starts[at], self.pieces[at].split("\n")
        return cells[index - start]

    def where(self, which: np.ndarray) -> Lines:
        parts = (which[start:end] for start, end in pairwise(self._starts))
        return Lines(
            piece if part.all() else "\n".join(compress(piece.split("\n"), part.tolist()))
            for piece, part in zip(self.pieces, parts, strict=True)
            if part.any()
        )


def kinds_of(cells: Sequence[Any]) -> set[type]:
    return {str} if isinstance(cells, Lines) and cells else set(map(type, cells))


def as_lines(texts: Sequence[Any]) -> str:
    """With a line end between them."""
    return "\n".join(texts.pieces if isinstance(texts, Lines) else texts)


def chosen(cells: Sequence[Any], which: np.ndarray) -> Sequence[Any]:
    """`which` has a bool for each cell."""
    if which.all():
        return cells
    return cells.where(which) if isinstance(cells, Lines) else [*compress(cells, which.tolist())]


def line_ends(text: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
