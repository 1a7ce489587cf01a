"""Bytes and binary elements as a program's output."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.lower.binary import elements
from cotally.lower.binary.element_arrays import BinaryArray, plain
from cotally.lower.binary.strings import built_in_bytes, digits_of, is_bytes
from cotally.lower.core.ints import public
from cotally.lower.numbers.values import Value
from cotally.lower.traced.compiled import Decoder, reveal_of


def decoder(output: object) -> Decoder | None:
    """None for any other output."""
    if isinstance(output, BinaryArray):
        return _of_elements(output._elements)
    return _of_bytes(output) if is_bytes(output) else None


def _of_elements(x: elements.Elements) -> Decoder:
    def build(parts: Iterator[Any]) -> object:
        return plain(elements.from_digits(public(np.asarray(next(parts)))).items)

    digits = Value(elements.digits_of(x), "int")
    reveal = replace(reveal_of(digits), kind="element", shape=x.shape, low=None, high=None)
    return Decoder([digits], build, reveal, "binary elements")


def _of_bytes(output: object) -> Decoder:
    digits = Value(digits_of(output), "int")
    *shape, length = digits.shape
    reveal = replace(reveal_of(digits), kind="bytes", shape=tuple(shape), low=None, high=None)
    return Decoder(
        [digits], lambda parts: built_in_bytes(np.asarray(next(parts))), reveal, ["bytes", length]
    )
