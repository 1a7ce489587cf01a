"""The data files of Stata, SPSS and SAS."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyreadstat

from cotally.io.cells.cells import Cell, Padded, as_text, refusal
from cotally.io.cells.coder import Coder
from cotally.io.cells.rows import RawColumn
from cotally.io.formats.columnar import ColumnarFile
from cotally.io.formats.formats import File

_READERS: dict[str, tuple[str, Any]] = {
    ".dta": ("a Stata", pyreadstat.read_dta),
    ".sav": ("an SPSS", pyreadstat.read_sav),
    ".zsav": ("an SPSS", pyreadstat.read_sav),
    ".por": ("an SPSS portable", pyreadstat.read_por),
    ".sas7bdat": ("a SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("a SAS transport", pyreadstat.read_xport),
}
_DAMAGED = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError, ValueError)
_LEADING_ZEROS = re.compile(r"(?:%0|[NZ])(\d\d?)(?:\.0?f?)?")  # Stata's, SPSS's and SAS's formats.


class StatisticalFile(ColumnarFile):
    def __init__(self, file: File, encoding: str | None) -> None:
        self.source = file.name
        self._file = file
        # Old files do not say theirs. A portable file has its own table of characters.
        self._encoding = {} if file.suffix == ".por" else {"encoding": encoding}
        about = self._read(metadataonly=True)[1]
        self.names = about.column_names
        self._formats = [each for each in about.original_variable_types.values() if each]

    def read(self, names: Sequence[str], coders: Sequence[Coder]) -> tuple[list[RawColumn], int]:
        # The library knows only the commonest of Stata's ways to show a day or a time.
        values, about = self._read(
            usecols=[*dict.fromkeys(names)],
            extra_date_formats=[each for each in self._formats if re.match("%-?t?d", each)],
            extra_datetime_formats=[each for each in self._formats if re.match("%-?tc", each)],
        )
        columns = [
            self._column(name, values[name], about, coder)
            for name, coder in zip(names, coders, strict=True)
        ]
        return columns, len(values[names[0]])

    def _read(self, **options: object) -> Any:
        kind, read = _READERS[self._file.suffix]
        self._file.stream.seek(0)
        try:
            return read(self._file.stream, output_format="dict", **self._encoding, **options)
        except _DAMAGED as error:
            problem = f"this is not {kind} file, or it is damaged ({error})"
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
                problem = f"its text cannot be read ({error}); name its encoding with --encoding"
            raise refusal(self.source, problem) from None

    def _column(self, name: str, cells: Sequence[Any], about: Any, coder: Coder) -> RawColumn:
        """The library gives None or NaN for every kind of missing value, coded ones included."""
        nulls = np.array([cell is None or cell != cell for cell in cells], bool)
        values: Any = [cell for cell, null in zip(cells, nulls.tolist(), strict=True) if not null]
        labels = about.variable_value_labels.get(name)
        padding = _LEADING_ZEROS.fullmatch(about.original_variable_types.get(name) or "")
        if labels and coder.takes_value_labels and _means_labels(set(values), labels, coder):
            values = [labels.get(code, code) for code in values]
        elif padding and all(isinstance(x, int | float) and x >= 0 and not x % 1 for x in values):
            values = [Padded(x, f"{int(x):0{padding[1]}}") for x in values]
        elif about.readstat_variable_types[name] == "float" and {*map(type, values)} == {float}:
            values = np.array(values, np.float32)  # Widened, Stata's 0.1 is 0.10000000149.
        return RawColumn(values, self.locator(name), nulls)


def _means_labels(codes: set[Cell], labels: Mapping[Cell, str], coder: Coder) -> bool:
    """A program may declare a column's codes rather than their labels."""
    codes = {code for code in codes if as_text(code)}
    if all(coder.expects(as_text(labels.get(code, code))) for code in codes):
        return True
    return not all(coder.expects(as_text(code)) for code in codes)
