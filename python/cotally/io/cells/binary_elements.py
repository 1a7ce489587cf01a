"""Cells as a `BinaryElement`: read as an integer, and given to the engine as its bytes."""

import numpy as np

from cotally.io.cells.coder import Shape
from cotally.io.cells.numbers import NumberCoder
from cotally.types import Int

_BYTES = 16


class BinaryElementCoder(NumberCoder):
    def __init__(self, name: str, shape: Shape) -> None:
        super().__init__(name, Int(0, 256**_BYTES - 1), shape)

    def finished(self, codes: np.ndarray) -> np.ndarray:
        data = b"".join(int(code).to_bytes(_BYTES, "little") for code in codes.flat)
        return np.frombuffer(data, np.uint8).reshape(*codes.shape, _BYTES)
