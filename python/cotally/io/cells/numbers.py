"""Cells as an `Int`, a `Real` or an `Element`."""

from __future__ import annotations

import datetime
import decimal
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from cotally.io.cells.amounts import PERCENT, without_signs
from cotally.io.cells.cells import (
    Cell,
    Locate,
    Unreadable,
    as_text,
    at,
    is_empty,
    refusal,
    shown,
    trimmed,
)
from cotally.io.cells.coder import BadCell, Coder, Shape, narrowed
from cotally.io.cells.floats import printed_decimal, scale_floats
from cotally.io.cells.lines import chosen, kinds_of
from cotally.io.cells.marks import is_missing_mark
from cotally.io.cells.notation import (
    is_number,
    is_unmarked,
    parse_number,
    plain_units,
    scale_texts,
    settle_decimal_mark,
)
from cotally.types import Coding, Element, Int, Real, coding_of

_ENGLISH_CURRENCIES = ("$", "US$", "£", "¥", "₹")
_ELEMENTS = Coding(1 - 2**256, 2**256 - 1, 0)
_EXACT = decimal.Context(decimal.MAX_PREC, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN)
_EXACT.Emax = decimal.MAX_EMAX


class NumberCoder(Coder):
    noun = "number"

    def __init__(self, name: str, kind: Int | Real | Element, shape: Shape) -> None:
        super().__init__(name, shape)
        self._type = kind
        self._coding = _ELEMENTS if isinstance(self._type, Element) else coding_of(self._type)
        self._scale: int = 10**self._coding.decimals
        self._digits = Decimal(max(-self._coding.low, self._coding.high)).adjusted() + 1
        self._rounded = 0
        self._first_rounded = ""

    def notes(self) -> list[str]:
        if not self._rounded:
            return self._notes
        others = f", as were {self._rounded - 1} more" if self._rounded > 1 else ""
        rounding = f"was rounded half to even to decimals={self._coding.decimals}{others}"
        return [*self._notes, f"{self._first_rounded} {rounding}"]

    def code_array(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        if values.dtype.kind in "biu":
            return self._code_integers(values, locate)
        if values.dtype.kind == "f":
            return self._code_floats(values, locate)
        return super().code_array(values, locate)

    def code_cells(self, cells: Sequence[Cell], locate: Locate) -> np.ndarray:
        kinds = kinds_of(cells)
        if kinds == {float}:
            return self._code_floats(np.array(cells, np.float64), locate)
        if kinds == {int} and (whole := narrowed(cells)).dtype == np.int64:
            return self._code_integers(whole, locate)
        decimals = self._coding.decimals
        bare, unit = without_signs(cells, locate)
        shift = self._percent_shift(cells, locate) if unit == PERCENT else 0
        is_marked = kinds != {str} or not is_unmarked(bare)
        mark = self._decimal_mark(bare, unit, locate) if is_marked else "."

        def code(index: int) -> int:
            return self._code(bare[index], mark, locate, index, cells[index], shift)

        if kinds != {str} or decimals < shift:
            return narrowed([*map(code, range(len(cells)))])
        units, done, exact = scale_texts(bare, mark, decimals - shift)
        low, high = self._coding.low, self._coding.high
        done &= (units >= low) & (units <= high) & (exact | isinstance(self._type, Real))
        rounded = np.flatnonzero(done & ~exact)
        done[rounded[:1]] = False  # `_code` notes which cell is the first to be rounded.
        left = np.flatnonzero(~done).tolist()
        rest = plain_units(chosen(bare, ~done), mark, decimals - shift)
        if rest is None or int(rest.min()) < low or int(rest.max()) > high:
            rest = narrowed([*map(code, left)])
        self._rounded += len(rounded[1:])
        units = units.astype(rest.dtype, copy=False)
        units[left] = rest
        return units

    def _percent_shift(self, cells: Sequence[Cell], locate: Locate) -> int:
        if isinstance(self._type, Real) and self._type.hi != 100:
            return 2
        index = next(i for i, cell in enumerate(cells) if re.search("[%\uff05]", str(cell)))
        raise refusal(
            locate(index),
            f"{shown(cells[index])} is a percentage, and the declared type leaves open whether 30% "
            "is 30 or 0.3; write the numbers that the program expects, without the sign",
        )

    def _decimal_mark(self, cells: Sequence[Cell], unit: str, locate: Locate) -> str:
        """By the column, else by the file's other columns, else as in English if that is safe."""
        doubts = settle_decimal_mark(cells)
        if isinstance(doubts, str):
            return doubts
        if not doubts:
            return "."
        marks, separator = self.origin.decimal_marks(), self.origin.separator
        english = self._english_marks(unit)
        doubt = next((d for d in doubts if d.mark not in english or "," in marks), None)
        if doubt is None:
            return "."
        place, text = locate(doubt.position), as_text(cells[doubt.position])
        small, large = (parse_number(text, m) for m in sorted(".,", key=doubt.mark.__ne__))
        if len(marks) != 1 or doubt.mark == marks == english:
            raise refusal(
                place,
                f"{shown(text)} is ambiguous: its mark may separate thousands ({large}) or "
                f"decimals ({small}), and no other value settles which. Write the values without "
                f"thousands separators, or, if these are decimals, write this one as {text}0",
            )
        if (marks == ",") != (separator == ";"):
            name, number = "commas" if marks == "," else "points", parse_number(text, marks)
            self.note(place, f"{shown(text)} was read as {number}, as others have decimal {name}")
        return marks

    def _english_marks(self, unit: str) -> str:
        """Which of `1.234` and `1,234` the type, the unit and the file's separator settle."""
        separator, is_money = self.origin.separator, unit not in ("", PERCENT)
        if not isinstance(self._type, Real):
            return "," if separator == "," or unit in _ENGLISH_CURRENCIES else ""
        if self._type.decimals >= 3:
            return "." if separator != ";" else ""
        if is_money:
            return "," if unit in _ENGLISH_CURRENCIES else ""
        return "." if separator == "," else ""

    def _code_integers(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        if not values.size:
            return values.astype(np.int64)
        least, most = int(values.min()) * self._scale, int(values.max()) * self._scale
        if least < self._coding.low or most > self._coding.high:
            whole = values.astype(np.uint8) if values.dtype == bool else values
            low, high = -(-self._coding.low // self._scale), self._coding.high // self._scale
            index = int(np.argmax((whole < low) | (whole > high)))
            raise refusal(locate(index), self._outside(values[index]))
        if max(-least, most, self._scale) < 2**63:
            units = values.astype(np.int64)
            units *= self._scale
            return units
        return narrowed([value * self._scale for value in values.tolist()])

    def _code_floats(self, values: np.ndarray, locate: Locate) -> np.ndarray:
        units, done, exact = scale_floats(values, self._coding.decimals)
        done = done & (units >= self._coding.low) & (units <= self._coding.high)
        if not isinstance(self._type, Real):
            done &= exact
        elif (rounded := done & ~exact).any():
            first = int(np.argmax(rounded))
            self._count_rounded(int(rounded.sum()), values[first], locate, first)
        left = np.flatnonzero(~done)
        rest = narrowed([self._code(values[i], ".", locate, i, values[i]) for i in left.tolist()])
        units = units.astype(rest.dtype, copy=False)
        units[left] = rest
        return units

    def _code(
        self, bare: Cell, mark: str, locate: Locate, index: int, cell: Cell, shift: int = 0
    ) -> int:
        """`bare` is the cell without its signs, and is to be divided by 10**shift."""
        try:
            number = _number(bare, mark)
            if shift and isinstance(number, Decimal):  # Beside percentages, any other is zero.
                number = number.scaleb(-shift, _EXACT)
            units, exact = self._units(number)
            if not exact and not isinstance(self._type, Real):
                raise BadCell(f"{shown(cell)} is not a whole number")
            if not self._coding.low <= units <= self._coding.high:
                raise BadCell(self._outside(cell))
        except BadCell as error:
            raise refusal(locate(index), str(error)) from None
        if not exact:
            self._count_rounded(1, cell, locate, index)
        return units

    def _units(self, number: Decimal | Fraction | int) -> tuple[int, bool]:
        """The nearest number of units, and whether it is exact."""
        if isinstance(number, Decimal):
            if number and number.adjusted() >= self._digits:
                return self._coding.high + 1, True  # Spelling out 1e999999999 would take hours.
            scaled = number.scaleb(self._coding.decimals, _EXACT)
            nearest = _EXACT.to_integral_value(scaled)
            return int(nearest), nearest == scaled
        ratio = number * self._scale
        return round(ratio), ratio.denominator == 1

    def _count_rounded(self, count: int, cell: Cell, locate: Locate, index: int) -> None:
        if not self._rounded:
            self._first_rounded = at(locate(index), shown(cell))
        self._rounded += count

    def _outside(self, cell: Cell) -> str:
        if isinstance(self._type, Element):
            return f"{shown(cell)} is too large for a field element: the limit is 2**256"
        return f"{shown(cell)} is outside the declared range, {self._type.lo} to {self._type.hi}"


def _number(cell: Cell, mark: str) -> Decimal | Fraction | int:
    if isinstance(cell, str):
        parsed = parse_number(cell, mark)
        if parsed is None:
            raise BadCell(_why_not_a_number(cell, mark))
        return parsed
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta | np.timedelta64):
        raise BadCell(f"{shown(cell)} is a date or a time, not a number")
    if isinstance(cell, int | np.integer | np.bool_):
        return int(cell)
    if isinstance(cell, complex | np.complexfloating) and not cell.imag:
        cell = cell.real
    if isinstance(cell, float | np.floating):
        cell = printed_decimal(cell)
    if isinstance(cell, Decimal) and not cell.is_finite():
        raise BadCell("the value is missing (NaN)" if cell.is_nan() else "the value is infinite")
    if isinstance(cell, Decimal | Fraction):
        return cell
    if isinstance(cell, Unreadable):
        raise BadCell(cell.reason)
    if cell is None or type(cell).__name__ == "NAType":
        raise BadCell(f"the value is missing ({cell})")
    raise BadCell(f"{shown(cell)} is a {type(cell).__name__}, not a real number")


def _why_not_a_number(text: str, mark: str) -> str:
    if is_empty(text):
        return "the cell is empty; fill it in or delete the row"
    if is_missing_mark(text):
        return f"the value is missing ({shown(text)}); fill it in or delete the row"
    if trimmed(text) in ("-", "\u2013", "\u2014"):
        return f"{shown(text)} may mean zero or a missing value; write 0, or leave the cell empty"
    if is_number(text):
        other = "point" if mark == "." else "comma"
        return f"{shown(text)} does not fit the values with a decimal {other}; write them all alike"
    if not text.startswith("#") and any(character.isdigit() for character in text):
        return f"{shown(text)} is not a number; write one such as -1234.5, with no unit"
    return f"{shown(text)} is not a number"
