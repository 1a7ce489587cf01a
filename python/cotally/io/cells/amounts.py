"""The signs around a number: currencies, percent, and negatives as accountants write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

from cotally.io.cells.cells import Cell, Locate, refusal, shown, trimmed
from cotally.io.cells.lines import as_lines

PERCENT = "%"

# Listed, because other letters may change the amount, as in "5 MIO" or "5 CR".
_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK "
    "JPY KES KRW KZT MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK SGD THB "
    "TRY TWD UAH USD VND ZAR"
)
_WORDS = "kr|Kr|zł|Kč|Ft|lei|Fr|Rs|Rp|RM|TL|руб|грн|лв"  # noqa: RUF001
_UNIT = (
    rf"[%\uff05]|[A-Z]{{0,3}}\$|\$ ?(?:US|CA)|[£¥฿\u20a0-\u20c0\uffe5円元원]"
    rf"|{_CODES.replace(' ', '|')}|(?:{_WORDS})(?:\.|\b)"
)
_MINUS = r"[-\u2212\u2013\uff0d△▲]"  # The triangles are Japanese.
# It is slow to compile, so `re` does that when it is first needed.
_AMOUNT = rf"""(?x)
    (?P<sign>\+|{_MINUS})?\s*+ (?P<open>\()?\s*+ (?P<before>(?-x:{_UNIT}))?\s*+
    (?P<inner>\+|{_MINUS})?\s*+ (?P<opened>\()?\s*+
    (?P<digits>[.,]?\d(?:[\d.,'\u2019\s]*\d)?)? (?P<whole>[.,][-\u2013\u2014]{{1,2}})?
    (?P<last>{_MINUS})?\s*+ (?P<close>\))?\s*+ (?P<after>(?-x:{_UNIT}))?\s*+
    (?P<final>{_MINUS})? (?P<closed>\))?
    """


class Amount(NamedTuple):
    number: str  # Still in the column's notation, with a leading minus if it is negative.
    unit: str  # A currency, `PERCENT` or "".


def split_amount(text: str) -> Amount | None:
    found = re.fullmatch(_AMOUNT, trimmed(text))
    if not found:
        return None
    sign, opening, before, inner, opened, digits, whole, last, close, after, final, closed = (
        found.groups("")
    )
    signs, brackets = sign + inner + last + final + opening + opened, close + closed
    if len(signs) > 1 or len(brackets) != len(opening + opened) or (before and after):
        return None
    unit = (before or after).removesuffix(".").replace("\uff05", PERCENT)
    if not digits:  # A spreadsheet's accounting format shows zero as "$ -".
        is_zero = signs not in ("", "+", "(") and unit not in ("", PERCENT) and not whole
        return Amount("0", unit) if is_zero else None
    if whole:  # As in "20,-".
        digits += f"{whole[0]}0"
    return Amount(digits if signs in ("", "+") else f"-{digits}", unit)


def without_signs(cells: Sequence[Any], locate: Locate) -> tuple[Sequence[Cell], str]:
    """A column's bare numbers, and its one unit. Cells that are no amounts stay as they are."""
    if _are_bare(cells):
        return cells, ""
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    amounts = {text: amount for text in texts if (amount := split_amount(text))}
    examples = {amount.unit: text for text, amount in reversed(amounts.items()) if amount.unit}
    firsts = sorted(cells.index(text) for text in examples.values())
    if PERCENT in examples:
        firsts += [i for i, cell in enumerate(cells) if _lacks_a_unit(cell, amounts)][:1]
    if len(firsts) > 1:
        one, other = sorted(firsts)[:2]
        problem = f"{shown(cells[other])} has another unit than {shown(cells[one])} ({locate(one)})"
        raise refusal(locate(other), f"{problem}; write them all in one")
    bare = [amounts[c].number if isinstance(c, str) and c in amounts else c for c in cells]
    return bare, next(iter(examples), "")


def _are_bare(cells: Sequence[Any]) -> bool:
    """A quick test, which most columns pass."""
    try:
        joined = as_lines(cells).encode("ascii")
    except (TypeError, UnicodeError):
        return False
    ends_in_minus = b"-\n" in joined.replace(b" ", b"") + b"\n"
    return not joined.translate(None, b"0123456789.,+-eE\n ") and not ends_in_minus


def _lacks_a_unit(cell: Cell, amounts: dict[str, Amount]) -> bool:
    """Zero is the same in every unit."""
    if not isinstance(cell, str):
        return isinstance(cell, Number) and bool(cell)
    has_unit = cell in amounts and amounts[cell].unit
    return not has_unit and re.search("[1-9]", cell) is not None
