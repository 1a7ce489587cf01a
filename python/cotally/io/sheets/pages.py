"""Many rows, held by column. Only the columns that are asked for take memory."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, repeat
from operator import eq, itemgetter
from typing import Any, TypeAlias

import numpy as np

from cotally.io.cells.cells import Cell, is_empty
from cotally.io.cells.lines import Lines, as_lines, chosen

# A row that is not empty, with the number that its owner's editor or spreadsheet gives it.
Row: TypeAlias = tuple[int, Sequence[Cell]]
Page: TypeAlias = Sequence[Sequence[Cell]]


class Pages:
    """The cells of successive rows. A page is made again whenever its whole rows are needed."""

    def __init__(self, columns: Iterable[int] = (), are_lines: bool = False) -> None:
        """These columns are kept as the pages come. Lines are text without a line end."""
        self._are_lines = are_lines
        self._makers: list[Callable[[], Page]] = []
        self._starts = [0]
        self._widths: list[np.ndarray] = []
        self._pieces: dict[int, list[Any]] = {column: [] for column in columns}  # By page.
        self._open: tuple[int, Page] = 0, []  # The page last used, after its first position.

    def __len__(self) -> int:
        return self._starts[-1]

    def add(self, page: Page, make_again: Callable[[], Page]) -> None:
        self._makers.append(make_again)
        self._starts.append(len(self) + len(page))
        self._widths.append(np.fromiter(map(len, page), np.int32, len(page)))
        self._cut(page, self._pieces)

    def _cut(self, page: Page, pieces: dict[int, list[Any]]) -> None:
        for column, found in pieces.items():
            cells = _column_of(page, column)
            found.append(as_lines(cells) if self._are_lines else cells)

    def rows(self, numbers: np.ndarray) -> PagedRows:
        return PagedRows(self, np.arange(len(self)), numbers, np.concatenate(self._widths))

    def row(self, position: int) -> Sequence[Cell]:
        start, page = self._open
        if not start <= position < start + len(page):
            index = bisect_right(self._starts, position) - 1
            start, page = self._open = self._starts[index], self._makers[index]()
        return page[position - start]

    def columns(self, columns: Sequence[int]) -> list[Sequence[Cell]]:
        new: dict[int, list[Any]] = {each: [] for each in columns if each not in self._pieces}
        for make in self._makers if new else ():
            self._cut(make(), new)
        self._pieces |= new
        wanted = (self._pieces[column] for column in columns)
        return [Lines(each) if self._are_lines else [*chain(*each)] for each in wanted]


def _column_of(page: Page, column: int) -> list[Cell]:
    """A row that is too short gives an empty cell."""
    try:
        return [*map(itemgetter(column), page)]
    except IndexError:
        return [cells[column] if column < len(cells) else "" for cells in page]


@dataclass(frozen=True, eq=False)
class PagedRows:
    """Some of the pages' rows, in order. Going through them one by one is slow: take columns."""

    _pages: Pages
    _positions: np.ndarray
    numbers: np.ndarray
    widths: np.ndarray

    @staticmethod
    def of(rows: Sequence[Row]) -> PagedRows:
        pages, page = Pages(), [cells for _, cells in rows]
        pages.add(page, lambda: page)
        return pages.rows(np.array([number for number, _ in rows], np.intp))

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> Row:
        return self._row(*(int(x[index]) for x in (self._positions, self.numbers, self.widths)))

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, *(map(int, x) for x in (self._positions, self.numbers, self.widths)))

    def _row(self, position: int, number: int, width: int) -> Row:
        cells = self._pages.row(position)
        return number, cells if len(cells) >= width else (*cells, *[""] * (width - len(cells)))

    def where(self, which: slice | np.ndarray) -> PagedRows:
        """`which` is a slice without a step, or has a bool for each row."""
        parts = (x[which] for x in (self._positions, self.numbers, self.widths))
        return PagedRows(self._pages, *parts)

    def padded(self, width: int) -> PagedRows:
        return replace(self, widths=np.maximum(self.widths, width))

    def first_cells(self) -> Sequence[Cell]:
        """Each row's first cell, or, where that holds nothing, its first that is not empty."""
        if "" not in (cells := self.column(0)):
            return cells
        return [
            next(filterfalse(is_empty, self[index][1]), "") if cell == "" else cell
            for index, cell in enumerate(cells)
        ]

    def column(self, column: int) -> Sequence[Cell]:
        return self.columns([column])[0]

    def columns(self, columns: Sequence[int]) -> list[Sequence[Cell]]:
        which = np.zeros(len(self._pages), bool)
        which[self._positions] = True
        return [chosen(cells, which) for cells in self._pages.columns(columns)]

    def having(self, column: int, cell: Cell) -> PagedRows:
        """The rows with this cell in that column."""
        cells = self.column(column)
        if cell not in cells:
            return self.where(slice(0))
        return self.where(np.fromiter(map(eq, cells, repeat(cell)), bool, len(cells)))
