"""The values of parameters: as users give them, as files and messages spell them, and in Python."""

import datetime
import os
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from cotally.errors import InputError
from cotally.io.cells.literals import parse_literal
from cotally.io.cells.reading import PLAINLY, Reading
from cotally.io.inputs import from_argument, from_value
from cotally.types import (
    EPOCH,
    Category,
    Date,
    DateTime,
    Input,
    Int,
    Param,
    Real,
    Text,
    coding_of,
    instants,
    limbs,
)

# As in JSON. A date is in ISO form, and a real that no float holds is text.
Spelt: TypeAlias = int | float | str


def spelt(name: str, param: Param, given: object, reading: Reading = PLAINLY) -> Spelt:
    """Text is read as a command's argument is, but it never names a file."""
    kind, declared = param.type, Input("all parties", param.type)
    is_number = isinstance(given, str) and isinstance(kind, Int | Real)
    try:
        if is_number and parse_literal(str(given)) is None:
            raise InputError(f": {given!r} is not a number")
        if isinstance(given, os.PathLike):
            raise InputError(": it takes a value, and not a file")
        read: Any = from_argument if is_number else from_value
        code = int(read(name, "all parties", declared, given, reading).item())
    except InputError as error:
        raise InputError(f"the parameter {name}: {str(error).partition(': ')[2]}") from None
    return _spelling(kind, code)


def plain(param: Param, value: Spelt) -> object:
    """What the program's function gets."""
    if isinstance(param.type, Date | DateTime):
        import pandas as pd  # Python's own times add a day on the wall clock, and pandas' 24 hours.

        moment, zone = pd.Timestamp(str(value)), getattr(param.type, "zone", None)
        return moment.tz_convert(zone) if zone else moment
    return Fraction(value) if isinstance(param.type, Real) and isinstance(value, str) else value


def stand_in(param: Param) -> Spelt:
    """A value to compile a study with. Few operations refuse 1, and some refuse 0."""
    if param.default is not None:
        return param.default  # type: ignore[return-value]
    if isinstance(param.type, Text):
        return "a"
    coding = coding_of(param.type)
    near = 10**coding.decimals if isinstance(param.type, Int | Real) else coding.low
    return _spelling(param.type, min(max(near, coding.low), coding.high))


def _spelling(kind: Any, code: int) -> Spelt:
    if isinstance(kind, Real):
        exact, written = Fraction(code, 10**kind.decimals), f"{code}e-{kind.decimals}"
        return float(exact) if Fraction(repr(float(exact))) == exact else f"{Decimal(written):f}"
    if isinstance(kind, Category):
        return kind.labels[code]
    if isinstance(kind, Date):
        return (EPOCH + datetime.timedelta(code)).isoformat()
    if isinstance(kind, DateTime):
        has_offset = code & 2
        return instants.spelt(code >> 2, kind.unit, kind.zone or ("UTC" if has_offset else None))
    return str(limbs.text_of(code, kind.max_bytes)) if isinstance(kind, Text) else code
