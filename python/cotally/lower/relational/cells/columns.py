"""Secret numbers together with what they stand for."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from cotally.lower.arrays.variables import names_rows
from cotally.lower.core import compare, indexing, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value

Kind: TypeAlias = Literal["number", "category", "date", "days", "period", "text", "key"]

_NOUNS = {
    "number": "numbers",
    "category": "categories",
    "date": "dates",
    "days": "differences of dates",
    "period": "periods",
    "text": "text",
    "key": "keys",
}


@dataclass(frozen=True, eq=False)
class Column:
    """One axis in a table; any shape in an `Array`."""

    value: Value
    kind: Kind = "number"
    labels: tuple[Hashable, ...] = ()  # A category's.
    ordered: bool = False  # Whether the labels may be compared.
    digits: tuple[Ints, ...] = ()  # See `categories.digits`, and for a key `hashes`.
    ignore_case: bool = False  # How a key was hashed.
    is_text: bool = False  # Whether pandas would hold plain text, whose labels must stay sorted.
    is_categorical: bool = False  # Whether the program made it one, so unused labels count.
    is_object: bool = False  # Booleans that once had gaps, which pandas goes on holding as objects.

    @property
    def shape(self) -> Shape:
        return self.value.shape

    @property
    def noun(self) -> str:
        return _NOUNS[self.kind]

    @property
    def is_bool(self) -> bool:
        return self.value.kind == "bool"

    @property
    def names_rows(self) -> bool:
        """Whether a cell can name a single row."""
        return self.kind in ("key", "text") or names_rows(self.value)

    @property
    def is_blank(self) -> bool:
        """Whether every cell is known to be missing."""
        return self.value.gaps.constant == 1

    def having(self, value: Value) -> Column:
        """Other cells of the same kind."""
        return replace(self, value=value, digits=())

    def without_gaps(self) -> Column:
        """For where the missing cells are hidden, or about to be replaced."""
        had_gaps = self.is_bool and self.value.missing is not None
        return replace(self.unmasked(), is_object=self.is_object or had_gaps)

    def unmasked(self) -> Column:
        """For work that answers for the missing cells itself. A quotient stays exact."""
        return replace(self, value=replace(self.value, missing=None))

    def moved(self, move: Callable[[Ints], Ints]) -> Column:
        return self.having(self.value.moved(move))

    def broadcast(self, shape: Shape) -> Column:
        return self if shape == self.shape else self.moved(lambda ints: ints.broadcast(shape))

    def take(self, key: Array | slice | int) -> Column:
        """The cells at these public positions."""
        picked = self.moved(lambda ints: pick(ints, key))
        if len(picked.shape) != 1 or len(self.shape) != 1:
            return picked
        return replace(picked, digits=tuple(pick(digit, key) for digit in self.digits))

    def blanked(self, where: Ints | None) -> Column:
        """Also missing wherever a bit is 1."""
        if where is None or where.constant == 0:
            return self
        return self.having(missing.marked(self.value, where))

    def blank(self, shape: Shape = ()) -> Column:
        """Missing cells of the same kind."""
        value = self.value
        beneath = constant(value.ints.interval.low, shape)
        return self.having(Value(beneath, value.kind, value.denominator, constant(1)))

    def numbers(self, use: str) -> Value:
        if self.kind != "number":
            raise refuse(f"{use} needs numbers, not {self.noun}{_ADVICE[self.kind]}")
        return self.value

    def in_order(self, use: str) -> Value:
        """Numbers that are ordered as the cells are."""
        if self.kind == "key" or (self.kind == "category" and not self.ordered):
            raise refuse(
                f"{use} needs an order, and these {self.noun} have none{_ORDER[self.kind]}"
            )
        return self.value


class Nullable(Column):
    """Numbers whose gaps are pandas' NA, so that a comparison with one is missing too."""


_ADVICE = {
    "category": "; select other columns, or write .map({label: number, ...})",
    "date": "; select other columns, or subtract a date and take .dt.days",
    "days": "; select other columns, or take .dt.days or .dt.total_seconds()",
    "period": "; select other columns, or write .astype(int)",
    "text": "; select other columns, or write .map({text: number, ...})",
    "key": ": a key can only be compared, grouped and joined on",
}
_ORDER = {
    "category": "; write .astype(pd.CategoricalDtype(labels, ordered=True)), or use .isin",
    "key": "",
}


def flags(bits: Ints) -> Column:
    return Column(Value(bits, "bool"))


def whole(ints: Ints) -> Column:
    return Column(Value(ints, "int"))


def pick(x: Ints, key: Array | slice | int) -> Ints:
    return indexing.pick(x, indexing.parse(key, x.shape))


def counted(column: Column, present: Ints | None) -> Ints:
    """1 for each cell that is in a present row and is not missing."""
    filled = compare.flip(column.value.gaps)
    return filled if present is None else int_arithmetic.multiply(present, filled)
