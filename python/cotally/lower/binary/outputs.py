"""Bytes as a program's output."""

from dataclasses import replace

import numpy as np

from cotally.lower.binary.strings import built_in_bytes, digits_of
from cotally.lower.numbers.values import Value
from cotally.lower.traced.compiled import Decoder, reveal_of


def decoder(output: object) -> Decoder:
    digits = Value(digits_of(output), "int")
    *shape, length = digits.shape
    reveal = replace(reveal_of(digits), kind="bytes", shape=tuple(shape), low=None, high=None)
    return Decoder(
        [digits], lambda parts: built_in_bytes(np.asarray(next(parts))), reveal, ["bytes", length]
    )
