"""Cells as `Bytes`. These are often secret keys, so no message here quotes a value."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import Cell, Locate, counted, trimmed
from cotally.io.cells.coder import BadCell, Coder, Shape
from cotally.io.cells.literals import has_file_suffix, names_a_file, nested_items
from cotally.types import Bytes

_PUNCTUATION = re.compile(r"\b0[xX]|[\s:]")


class BytesCoder(Coder):
    """Gives each value as one opaque item, so that shapes count values until `finished`."""

    noun = "value"
    dtype_kinds = "OSUTV"

    def __init__(self, name: str, kind: Bytes, shape: Shape) -> None:
        super().__init__(name, shape)
        self._length = kind.n

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        found = self._read_distinct(cells, locate, self._bytes)
        return np.frombuffer(b"".join(found.values), f"V{self._length}").take(found.positions)

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        if values.dtype.kind == "S":  # Read as such, its items would lose their final zeros.
            values = values.view(f"V{values.itemsize}")
        return super().code_array(values, locate)

    def finished(self, codes: np.ndarray) -> np.ndarray:
        return codes.ravel().view(np.uint8).reshape(*codes.shape, self._length)

    def grouped(self, value: object) -> object:
        """Makes one item of the last axis of every uint8 array in `value`."""
        if isinstance(value, list | tuple):
            return [self.grouped(item) for item in value]
        if not isinstance(value, np.ndarray) or value.dtype != np.uint8 or not value.ndim:
            return bytes(value) if isinstance(value, memoryview) else value
        if value.shape[-1] != self._length:
            raise InputError(self._wrong_length(value.shape[-1]))
        return np.ascontiguousarray(value).view(f"V{self._length}")[..., 0]

    def _bytes(self, cell: Cell) -> bytes:
        if isinstance(cell, str):
            digits = hex_digits(cell)
            if digits is None:
                raise BadCell("the value is not hex, which has only the digits 0-9 and a-f")
            if len(digits) != 2 * self._length:
                wanted = f"{counted(self._length, 'byte')} ({2 * self._length} hex digits)"
                raise BadCell(f"expected {wanted}, got {counted(len(digits), 'digit')}")
            return bytes.fromhex(digits)
        if isinstance(cell, int | float | np.number):
            raise BadCell(
                "the value is a number, which keeps no leading zeros; give bytes or hex text"
            )
        if not isinstance(cell, bytes | bytearray | np.void):
            raise BadCell(f"the value is a {type(cell).__name__}, not bytes or hex")
        octets = cell.tobytes() if isinstance(cell, np.void) else bytes(cell)
        if len(octets) != self._length:
            raise BadCell(self._wrong_length(len(octets)))
        return octets

    def _wrong_length(self, length: int) -> str:
        return f"expected {counted(self._length, 'byte')}, got {length}"


def hex_digits(text: str) -> str | None:
    digits = _PUNCTUATION.sub("", trimmed(text))
    return digits if re.fullmatch(r"[0-9a-fA-F]+", digits) else None


def parse_hex(text: str) -> object | None:
    """Gives hex, or lists of it, still as text, or None if `text` is to be taken for a file."""
    if hex_digits(text):
        return text
    if names_a_file(text) or has_file_suffix(text):
        return None
    if not text.lstrip().startswith("["):
        is_path = os.sep in text or "." in text
        raise InputError(
            "there is no such file" if is_path else "the value is neither hex nor a file"
        )
    if (items := nested_items(text, spaces=True)) is None:
        raise InputError("the value is not a list of hex such as [00ff,a1b2]")
    return items
