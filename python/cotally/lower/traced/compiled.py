"""A compiled program: the engine's code, and what its inputs and outputs mean."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from cotally import _engine
from cotally.errors import CheatingDetected, Error
from cotally.integers import pack, unpack
from cotally.lower.arrays import opening, packing
from cotally.lower.core.graph import Failure
from cotally.lower.core.layout import Array, Shape
from cotally.lower.core.margins import Room
from cotally.lower.core.privacy import Privacy
from cotally.lower.numbers import infinite, missing
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import Traced
from cotally.study.forms import Origin, Trace
from cotally.study.locations import Location

if TYPE_CHECKING:
    from cotally._engine import Integers

_LARGEST = Fraction(sys.float_info.max)


@dataclass(frozen=True)
class Reveal:
    """One output, and who learns it. Elements have no `low` and `high`."""

    name: str
    to: tuple[str, ...]
    private: bool
    shape: Shape
    kind: str  # A value's kind, or "category", "date", "table", "list", "sealed" and the like.
    low: int | Fraction | None
    high: int | Fraction | None
    parts: tuple["Reveal", ...] = ()  # A table's columns, or a list's items.
    at_most: bool = False  # Whether it may have fewer rows, and so tells how many.
    origins: tuple[Origin, ...] = ()  # What it depends on.
    infinities: tuple[float, ...] = ()  # Those that it may hold, beside its range.
    shows: tuple[tuple[Location, str], ...] = ()  # What else it can tell, and from which line.
    index_names: tuple[str, ...] = ()  # Of a table's public labels.


@dataclass(frozen=True)
class Decoder:
    """An output, such as a table, that is put together from several arrays once they are open."""

    parts: Sequence[Value]
    build: Callable[[Iterator[Any]], object]  # Takes the open parts in order.
    reveal: Reveal  # Without its name and learners.
    meaning: object  # What else the parties must agree on, as JSON.

    def names(self, output: str) -> list[str]:
        return [f"{output}\0{at}" for at in range(len(self.parts))]


@dataclass(frozen=True, eq=False)
class NamedDecoder(Traced):
    """An output whose instructions depend on its name, which is known once the program returns."""

    decoder_for: Callable[[str], Decoder]
    _has_members = False


@dataclass(frozen=True)
class Compiled:
    code: _engine.Code
    field_bits: int
    needs_bits: bool  # Whether some comparisons can only run in the Boolean domain.
    room: Room
    stores: list[tuple[str, str]]  # The tables that are published encrypted, and their owners.
    hashed_keys: int  # The cells of type `Key` that it uses.
    has_stored_tags: bool  # Whether a cipher runs by the method `tinytable`.
    modulus: int
    inputs: list[tuple[str, str]]  # The name and owner of each `input` instruction.
    reveals: list[Reveal]
    used: tuple[Origin, ...]  # By any output, check or opening.
    checks: list[Location]
    disclosures: list[tuple[Location, str]]
    privacy: Privacy
    locations: list[Location | None]  # By instruction.
    trace: Trace = field(repr=False)
    _outputs: Mapping[str, Value] = field(repr=False)
    _failures: Mapping[int, Failure] = field(repr=False)
    _guards: Mapping[int, str] = field(repr=False)
    _encoders: Sequence["Callable[[Any], Array | Integers] | None"] = field(
        repr=False
    )  # As `inputs`.
    _decoders: Mapping[str, Decoder] = field(repr=False)

    def encode(
        self, given: Callable[[str, str], Any], party: str | None = None
    ) -> "list[Integers]":
        """One party's inputs to the engine, or all. `given` takes an input's name and owner."""
        arrays = (
            encoder(given(name, owner)) if encoder else given(name, owner)
            for (name, owner), encoder in zip(self.inputs, self._encoders, strict=True)
            if party in (None, owner)
        )
        return [array if isinstance(array, tuple) else pack(array) for array in arrays]

    def decode(self, outputs: "Sequence[Integers | None]") -> dict[str, object]:
        """The engine's outputs by name, but for those that are None, with the constant ones."""
        secret = [name for name, value in self._outputs.items() if not value.is_public]
        opened = dict(zip(secret, outputs, strict=True))
        decoded = {}
        for name, value in self._outputs.items():
            integers = pack(missing.revealed(value).values()) if value.is_public else opened[name]
            if integers is not None:
                array = self._numbers(unpack(integers), value).reshape(value.shape)
                decoded[name] = array if value.shape else array.item()
        for name, decoder in self._decoders.items():
            parts = [decoded.pop(part, None) for part in decoder.names(name)]
            if all(part is not None for part in parts):
                decoded[name] = decoder.build(iter(parts))
        return decoded

    def failure(self, instruction: int, positions: Sequence[int]) -> Error:
        """The error for a `require` that did not hold."""
        if instruction in self._guards:
            return CheatingDetected(self._guards[instruction])
        return self._failures[instruction](np.ravel(positions).tolist())

    def _numbers(self, integers: Array, value: Value) -> Array:
        if value.kind == "real":
            return opening.floats(integers, value)
        if value.kind == "bool":
            return integers.astype(bool)
        if value.kind == "element":
            return unpack(pack(integers.astype(object) % self.modulus))
        return integers


def reveal_of(value: Value) -> Reveal:
    """Without its name and learners."""
    finite, ends = opening.finite_interval(value), value.infinities
    low: int | Fraction | None
    high: int | Fraction | None
    low, high = (
        Fraction(end, value.denominator) if value.kind == "real" else end
        for end in (finite.low, finite.high)
    )
    signs = [x for x in (ends.below, ends.above) if x] if ends else []
    if found := value.digits:
        form = found.packing
        span = (form.low, form.high) if form else packing.span(infinite.parts(value).finite)
        # Beyond the largest float64 a number comes out as an infinity.
        signs += [sign for sign, end in ((-1, -span[0]), (1, span[1])) if end > _LARGEST]
        low, high = (min(max(end, -_LARGEST), _LARGEST) for end in span)
    return Reveal(
        name="",
        to=(),
        private=False,
        shape=value.shape,
        kind=value.kind if value.missing is None else "real",
        low=None if value.kind == "element" else low,
        high=None if value.kind == "element" else high,
        infinities=tuple(sorted({math.inf if x > 0 else -math.inf for x in signs})),
    )


quotients = opening.floats
