"""Arrays of integers to and from the engine's form: little-endian two's complement words."""

from __future__ import annotations

import operator
import struct
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from cotally._engine import Integers

_WORD = np.dtype("<i8")


def pack(array: np.ndarray) -> Integers:
    """Flattens row by row, and gives each integer the fewest words that hold them all."""
    array = np.asarray(array)
    if array.dtype.kind not in "biuO" and array.size:
        raise TypeError(f"only integers can be packed, not {array.dtype}")
    if np.can_cast(array.dtype, _WORD):
        return array.astype(_WORD, copy=False).tobytes(), 1
    if array.dtype.kind == "u":
        words = array.astype(_WORD).ravel()
        if words.min(initial=0) >= 0:
            return words.tobytes(), 1
        return np.column_stack([words, np.zeros_like(words)]).astype(_WORD).tobytes(), 2
    values = array.ravel().tolist()
    with suppress(struct.error):
        return struct.pack(f"<{len(values)}q", *values), 1
    values = list(map(operator.index, values))
    count = max(max(values), ~min(values)).bit_length() // 64 + 1
    return b"".join([value.to_bytes(8 * count, "little", signed=True) for value in values]), count


def unpack(integers: Integers) -> np.ndarray:
    """Gives a flat array: int64 if every value fits, else Python's integers."""
    data, count = integers
    words = np.frombuffer(data, _WORD).reshape(-1, count)
    if count == 1 or (words[:, 1:] == words[:, :1] >> 63).all():
        return words[:, 0].astype(np.int64)
    size = 8 * count
    starts = range(0, len(data), size)
    values = [int.from_bytes(data[start : start + size], "little", signed=True) for start in starts]
    return np.array(values, object)
