"""Sources that name and type their own columns: Parquet, statistics packages and databases."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from cotally.io.cells.cells import Locate, listed, name_key, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.frames import choose_columns
from cotally.io.cells.rows import RawColumn, Rows, TableCoder


class ColumnarFile(ABC):
    source: str
    names: list[str]

    @abstractmethod
    def read(self, names: Sequence[str], coders: Sequence[Coder]) -> tuple[list[RawColumn], int]:
        """The columns with exactly these names, and the number of rows."""

    def locator(self, name: str) -> Locate:
        return lambda index: f"{self.source}, row {index + 1}, column {shown(name)}"

    def how_to_choose(self) -> str:
        return f"as in {self.source}:COLUMN"

    def read_table(self, coder: TableCoder) -> Rows:
        columns, count = self.read(self._spelt(coder.names), [*coder.coders.values()])
        return coder.code(columns, count, self.source)

    def read_columns(self, selector: str, coder: Coder) -> np.ndarray:
        if len(coder.shape) > 2:
            problem = f"a table cannot fill the shape {coder.shape}; use a .npy file"
            raise refusal(self.source, problem)
        names = self._spelt(self._wanted(selector, coder))
        columns, count = self.read(names, [coder] * len(names))
        shape = (count, len(names))[: len(coder.shape) or int(count != 1)]
        coder.check_shape(shape, self.source)
        coded = []
        for values, locate, nulls, _ in columns:
            if nulls is not None and nulls.any():
                raise refusal(locate(int(nulls.argmax())), "the value is missing")
            coded.append(
                coder.code_array(values, locate)
                if isinstance(values, np.ndarray)
                else coder.code_cells(values, locate)
            )
        return np.column_stack(coded).reshape(shape)

    def _spelt(self, wanted: Sequence[str]) -> list[str]:
        return [self.names[i] for i in choose_columns(self.names, wanted, self.source)]

    def _wanted(self, selector: str, coder: Coder) -> list[str]:
        is_matrix = len(coder.shape) == 2 and coder.shape[1] != 1
        if selector:
            return [name.strip() for name in selector.split(",")] if is_matrix else [selector]
        names = [name for name in self.names if not name.startswith("__index_level_")]  # pandas'.
        if names and (is_matrix or len(names) == 1):
            return names
        if name_key(coder.name) not in map(name_key, names):
            problem = f"it has the columns {listed(names)}"
            raise refusal(self.source, f"{problem}; choose one, {self.how_to_choose()}")
        return [coder.name]
