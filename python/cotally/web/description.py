"""What a page needs to read and seal a contributor's values. `web/src/inputs/description.ts` has
the same form. It must not depend on the machine, since every party makes the same page."""

import datetime
import itertools
import json
import math
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from cotally import _engine, types
from cotally.errors import ProgramError
from cotally.lower.submissions.files import Form, has_own_rows, layout_of, submitted_inputs
from cotally.study.declaration import Declaration
from cotally.text import counted, listed
from cotally.types.instants import NANOSECONDS
from cotally.web.zones import periods

MOST_ROWS = 100_000
MOST_COLUMNS = 1000
MOST_NUMBERS = 4_000_000  # Limbs and counts. Each takes 48 bytes in a submission.

_Kind = types.Column | types.Element | types.Bytes
_MOST_LISTED_LABELS = 8
_UNITS = {"h": "hour", "min": "minute", "s": "second"}


def description(declaration: Declaration, cards: Sequence[_engine.Card]) -> dict[str, Any]:
    """The cards are in the program's order."""
    parties = [
        {
            "name": card.name,
            "fingerprint": card.fingerprint,
            "envelopeKey": json.loads(card.text)["envelope_key"],
        }
        for card in cards
    ]
    inputs = [
        described_input(name, declaration.inputs[name])
        | {"binding": Form(declaration, name, cards).binding}
        for name in submitted_inputs(declaration)
    ]
    return {"program": declaration.name, "parties": parties, "inputs": inputs}


def described_input(name: str, declared: types.Declared) -> dict[str, Any]:
    kind, shape = declared.type, declared.shape
    most = _most_rows(name, declared)
    if isinstance(kind, types.Table):
        layout, rows = "table", None
        columns = [_column(title, each) for title, each in kind.columns.items()]
    else:
        layout, rows = ("array", shape[0]) if shape else ("value", 1)
        positions = itertools.product(*(range(1, (size or 0) + 1) for size in shape[1:]))
        column = _column(name, kind)
        columns = [column | {"name": ", ".join(map(str, at)) or name} for at in positions]
    ranges = layout_of(declared, 1).ranges
    return {
        "name": name,
        "layout": layout,
        "columns": columns,
        "rows": rows,
        "maxRows": most,
        "isPadded": isinstance(kind, types.Table) and kind.max_rows is not None,
        "ranges": [None if x.wraps else [str(x.low), str(x.high)] for x in ranges],
    }


def _most_rows(name: str, declared: types.Declared) -> int:
    kind, shape = declared.type, declared.shape
    width = math.prod(size or 0 for size in shape[1:])
    if has_own_rows(declared):
        rows = MOST_ROWS
        while rows > 1 and layout_of(declared, rows).size > MOST_NUMBERS:
            rows //= 2
    else:
        rows = (kind.max_rows if isinstance(kind, types.Table) else (*shape, 1)[0]) or 0
    if not 0 < width <= MOST_COLUMNS or layout_of(declared, rows).size > MOST_NUMBERS:
        raise ProgramError(
            f"the input {name} does not fit a form, which takes 1 to {MOST_COLUMNS:,} columns and "
            f"a submission of up to {48 * MOST_NUMBERS // 10**6} MB; declare a smaller shape or "
            "max_rows, or have contributors use cotally submit"
        )
    return rows


def _column(name: str, kind: _Kind) -> dict[str, Any]:
    details, expects = _details(kind)
    return {
        "name": name,
        "expects": expects,
        "missing": isinstance(kind, types.Column) and kind.missing,
        "type": {"type": type(kind).__name__} | details,
    }


def _details(kind: _Kind) -> tuple[dict[str, Any], str]:
    """What a reader needs to know of it, and what a contributor does."""
    match kind:
        case types.Element():
            ends = _ends(types.Coding(1 - 2**256, 2**256 - 1, 0), "1 - 2^256", "2^256 - 1")
            return ends | {"decimals": 0}, "A whole number"
        case types.Bytes():
            return {"n": kind.n}, f"{2 * kind.n} hex digits"
        case types.Key():
            case = "does not matter" if kind.ignore_case else "matters"
            return {"ignoreCase": kind.ignore_case}, f"An identifier, in which letter case {case}"
        case types.Text():
            most = counted(kind.max_bytes, "character")
            return {"maxBytes": kind.max_bytes}, f"Text of up to {most}, or fewer outside English"
        case types.Category():
            labels = [*map(str, kind.labels)]
            some = labels[:_MOST_LISTED_LABELS]
            some += [f"{len(labels) - len(some):,} more"] if len(labels) > len(some) else []
            return {"labels": labels}, f"One of {listed(some, 'or')}"
        case types.Date():
            ends = _ends(types.coding_of(kind), str(kind.first), str(kind.last))
            return ends, f"A date from {kind.first} to {kind.last}"
        case types.DateTime():
            details = {"tick": NANOSECONDS[kind.unit], "zone": _zone(kind)}
            unit = f", to the {_UNITS[kind.unit]}" if kind.unit in _UNITS else ""
            where = f", on the clocks of {kind.zone}" if kind.zone else ""
            expects = f"A date and time from {kind.first[:10]} to {kind.last[:10]}{unit}{where}"
            return _ends(kind.ticks, kind.first, kind.last) | details, expects
    coding = types.coding_of(kind)
    first, last = (_spelt(end, coding.decimals) for end in (coding.low, coding.high))
    expects = f"A whole number from {first} to {last}"
    if isinstance(kind, types.Real):
        expects = f"A number from {first} to {last}, to {counted(kind.decimals, 'decimal')}"
    return _ends(coding, first, last) | {"decimals": coding.decimals}, expects


def _ends(coding: types.Coding, first: str, last: str) -> dict[str, Any]:
    return {"low": str(coding.low), "high": str(coding.high), "first": first, "last": last}


def _spelt(units: int, decimals: int) -> str:
    """Without thousands separators, which would invite ambiguous ones."""
    text = f"{Decimal(f'{units}e-{decimals}'):f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def _zone(kind: types.DateTime) -> dict[str, Any] | None:
    if kind.zone is None:
        return None
    first, last = (datetime.date.fromisoformat(end[:10]) for end in (kind.first, kind.last))
    return {"name": kind.zone, "periods": periods(kind.zone, first, last)}
