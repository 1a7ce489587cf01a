"""Bristol Fashion circuits as functions of bytes or integers."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from cotally import _engine
from cotally.errors import ProgramError
from cotally.lower.binary import conversions
from cotally.lower.binary.planes import columns_of, planes_of
from cotally.lower.binary.strings import as_bytes, digits_of, is_bytes
from cotally.lower.core.graph import Blob, current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, emit, public
from cotally.text import counted, listed

_ENGINES = ("tinytable", "tinyot", "garbled")


class Circuit:
    """A Boolean circuit in Bristol Fashion, from its text."""

    def __init__(self, text: str) -> None:
        self._text = Blob(text.encode(), None)
        self._gates = _engine.Circuit(text)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file. A malformed one is refused by line."""
        try:
            return cls(Path(path).read_text(encoding="utf-8"))
        except OSError as error:
            raise ProgramError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ProgramError(f"{path} is not text in ASCII or UTF-8") from None
        except ProgramError as error:
            raise ProgramError(f"{path}, {error}") from None

    def __repr__(self) -> str:
        ends = f"from {self._gates.input_widths} to {self._gates.output_widths} bits"
        return f"<circuit {ends}, {counted(self._gates.and_gates, 'AND gate')}>"

    def __call__(self, *inputs: Any, engine: str | None = None) -> Any:
        widths, in_bytes = self._gates.input_widths, any(map(is_bytes, inputs))
        if len(inputs) != len(widths) or not widths:
            raise refuse(f"the circuit takes {counted(len(widths), 'input')}, not {len(inputs)}")
        if engine not in (None, *_ENGINES):
            raise refuse(f"engine must be {listed(_ENGINES, 'or')}, not {engine!r}")
        operands = [
            _operand(*each, in_bytes)
            for each in zip(range(1, len(widths) + 1), inputs, widths, strict=True)
        ]
        shape = np.broadcast_shapes(*(operand.shape[:-1] for operand in operands))
        operands = [operand.broadcast((*shape, operand.shape[-1])) for operand in operands]
        if all(operand.is_public for operand in operands):
            outputs = self._in_clear(operands, in_bytes)
        else:
            outputs = self._in_secret(operands, in_bytes, engine)
        results = [
            as_bytes(x) if in_bytes else conversions.as_integers(x.reshape(shape)) for x in outputs
        ]
        return results[0] if len(results) == 1 else tuple(results)

    def _in_clear(self, operands: Sequence[Ints], in_bytes: bool) -> list[Ints]:
        shape, widths = operands[0].shape[:-1], self._gates.output_widths
        numbers = (np.ravel(x.values().astype(object) @ _weights(x.shape[-1])) for x in operands)
        planes = planes_of(zip(numbers, self._gates.input_widths, strict=True))
        columns = (
            columns_of(self._gates.evaluate(planes), widths)
            if planes
            else [np.zeros(0, int)] * len(widths)
        )
        outputs = [public(column.reshape(shape)) for column in columns]
        if not in_bytes:
            return outputs
        return [
            conversions.digits_for(x, _bytes_in(width))
            for x, width in zip(outputs, widths, strict=True)
        ]

    def _in_secret(
        self, operands: Sequence[Ints], in_bytes: bool, engine: str | None
    ) -> list[Ints]:
        shape, widths = operands[0].shape[:-1], self._gates.output_widths
        if engine == "tinytable" and len(current().settings.parties) != 2:
            raise refuse("tinytable is for two parties; for more, use tinyot or garbled")
        if not widths:
            return []
        counts = [_bytes_in(width) if in_bytes else 1 for width in widths]
        whole = emit(
            "circuit",
            [operand.node() for operand in operands],
            (*shape, sum(counts)),
            Interval(0, 255 if in_bytes else (1 << max(widths)) - 1),
            text=self._text,
            instances=math.prod(shape),
            in_bytes=in_bytes,
            bits=max(1, *(operand.interval.bits for operand in operands)),
            engine=engine,
        )
        parts = [
            whole.along(len(shape), range(*ends))
            for ends in pairwise(accumulate(counts, initial=0))
        ]
        return [
            x.narrow(Interval(0, (1 << width) - 1)) for x, width in zip(parts, widths, strict=True)
        ]


def circuit(text: str, *inputs: Any, engine: str | None = None) -> Any:
    """As a study's step."""
    try:
        parsed = _parsed(text)
    except ProgramError as error:
        raise refuse(f"in the circuit, {error}") from None
    return parsed(*inputs, engine=engine)


_parsed = functools.lru_cache(4)(Circuit)


def _operand(number: int, given: object, width: int, in_bytes: bool) -> Ints:
    """With a last axis for its bytes, or of length 1."""
    has = f"input {number} of the circuit has {width} bits"
    if is_bytes(given):
        digits = digits_of(given)
        if digits.shape[-1] != _bytes_in(width):
            raise refuse(f"{has}, not {counted(digits.shape[-1], 'byte')}")
        top = digits.along(len(digits.shape) - 1, 0) if digits.size else constant(0)
        if top.interval.bits > (width - 1) % 8 + 1:
            raise refuse(f"{has}, which these bytes can exceed; pass an integer")
        return digits
    x = conversions.integers_of(given)
    if x.interval.low < 0 or x.interval.bits > width:
        raise refuse(
            f"{has}, but this value can range from {x.interval}; "
            f"narrow it with np.clip or % 2**{width}"
        )
    return conversions.digits_for(x, _bytes_in(width)) if in_bytes else x.reshape((*x.shape, 1))


def _bytes_in(width: int) -> int:
    return (width + 7) // 8


def _weights(count: int) -> Any:
    return np.array([1 << 8 * place for place in reversed(range(count))], object)
