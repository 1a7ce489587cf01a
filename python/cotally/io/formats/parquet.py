"""Parquet files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as arrow
from pyarrow import parquet

from cotally.io.cells.byte_strings import BytesCoder
from cotally.io.cells.cells import Locate, refusal
from cotally.io.cells.coder import Coder
from cotally.io.cells.rows import RawColumn
from cotally.io.formats.columnar import ColumnarFile
from cotally.io.formats.formats import File


class ParquetFile(ColumnarFile):
    def __init__(self, file: File) -> None:
        self.source = file.name
        with self._unless_damaged():
            # In nanoseconds, an INT96 time such as 9999-12-31 would wrap round to another year.
            self._file = parquet.ParquetFile(
                file.stream, coerce_int96_timestamp_unit="us", page_checksum_verification=True
            )
            self.names = self._file.schema_arrow.names

    def read(self, names: Sequence[str], coders: Sequence[Coder]) -> tuple[list[RawColumn], int]:
        with self._unless_damaged():
            table = self._file.read(columns=[*dict.fromkeys(names)])
            columns = [
                _column(table[name], self.locator(name), not isinstance(coder, BytesCoder))
                for name, coder in zip(names, coders, strict=True)
            ]
        return columns, table.num_rows

    @contextmanager
    def _unless_damaged(self) -> Iterator[None]:
        try:
            yield
        except (arrow.ArrowException, OSError, OverflowError, ValueError) as error:
            problem = "this is not a Parquet file, or it is damaged"
            raise refusal(self.source, f"{problem} ({str(error).strip()})") from None


def _column(values: Any, locate: Locate, as_text: bool) -> RawColumn:
    is_a, kind = arrow.types, values.type
    if is_a.is_dictionary(kind):
        values, kind = values.cast(kind.value_type), kind.value_type
    if is_a.is_binary(kind) and as_text:
        values = values.cast(arrow.string())  # Impala and Hive do not mark their text as such.
    # As an array, a time with a zone would turn into UTC, and perhaps into another day.
    is_local_time = is_a.is_date(kind) or (is_a.is_timestamp(kind) and kind.tz is None)
    is_plain = is_a.is_integer(kind) or is_a.is_floating(kind) or is_local_time
    if is_plain:
        return RawColumn(values.drop_null().to_numpy(), locate, values.is_null().to_numpy())
    return RawColumn(values.to_pylist(), locate)
