"""Plain integers to and from the engine's planes: one byte for each bit, bit by bit."""

from collections.abc import Iterable, Iterator

import numpy as np

from cotally.lower.core.layout import Array


def planes_of(columns: Iterable[tuple[Array, int]]) -> bytes:
    """Each column is a flat array, with the number of its bits."""
    return b"".join(
        (column.astype(object) >> bit & 1).astype(np.uint8).tobytes()
        for column, width in columns
        for bit in range(width)
    )


def columns_of(planes: bytes, widths: list[int]) -> Iterator[Array]:
    bits = np.frombuffer(planes, np.uint8).reshape(sum(widths), -1).astype(object)
    for rows in np.split(bits, np.cumsum(widths)[:-1]):
        yield np.array([1 << bit for bit in range(len(rows))], object) @ rows
