"""A loop's state as plain arrays of integers, which is all that passes from step to step."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from cotally.lower.core import int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import digits, floating, infinite, steady
from cotally.lower.numbers.values import Kind, Value


class Carried(NamedTuple):
    """One array of a state. Nothing else is known of it, so a step holds for any like it."""

    kind: Kind
    denominator: int
    pieces: tuple[Ints, ...]  # The finite numerators, and the bits for missing, -inf and +inf.
    is_float: bool = False  # Then the pieces are those of `steady`.

    @staticmethod
    def of(x: Value) -> Carried:
        finite, below, above = infinite.parts(x)
        if floating.is_float(x) or digits.of(finite).is_lost:
            return Carried("real", 1, tuple(steady.of(x)), is_float=True)
        pieces = (finite.ints, finite.gaps, below, above)
        return Carried(x.kind, x.denominator, tuple(each.broadcast(x.shape) for each in pieces))

    def value(self) -> Value:
        if self.is_float:
            return steady.value(steady.Steady(*self.pieces))
        ints, gaps, below, above = self.pieces
        return infinite.joined(Value(ints, self.kind, self.denominator, gaps), below, above)

    def moved(self, move: Callable[[Ints], Ints]) -> Carried:
        return self._replace(pieces=tuple(map(move, self.pieces)))

    def fits(self, other: Carried) -> bool:
        """Whether `other` could hold all its values."""
        if self.is_float != other.is_float:
            return False
        factor, rest = divmod(other.denominator, self.denominator)
        ranges = [each.interval for each in self.pieces]
        ranges[0] *= Interval(factor, factor)
        pairs = zip(ranges, other.pieces, strict=True)
        is_inside = all(own | room.interval == room.interval for own, room in pairs)
        return self.kind == other.kind and not rest and is_inside

    def over(self, denominator: int) -> Carried:
        ints = int_arithmetic.multiply(self.pieces[0], denominator // self.denominator)
        return self._replace(denominator=denominator, pieces=(ints, *self.pieces[1:]))
