"""Types as JSON values. Sealed files and submissions depend on this form, so it never changes."""

import datetime
from decimal import Decimal
from typing import Any

from cotally.types import instants
from cotally.types.inputs import Table, Type
from cotally.types.scalars import (
    EPOCH,
    BinaryElement,
    Bytes,
    Category,
    Date,
    DateTime,
    Element,
    Int,
    Key,
    Real,
    Text,
    coding_of,
)

_MOST_DECIMALS = 100


def described(kind: Type) -> dict[str, Any]:
    form: dict[str, Any] = {"type": type(kind).__name__}
    if isinstance(kind, Table):
        columns = [[name, described(each)] for name, each in kind.columns.items()]
        return form | {"columns": columns, "max_rows": kind.max_rows}
    if isinstance(kind, Bytes):
        return form | {"n": kind.n}
    if isinstance(kind, Element):
        return form
    form["missing"] = kind.missing
    if isinstance(kind, Category):
        return form | {"labels": list(kind.labels)}
    if isinstance(kind, Key):
        limit = {"max_repeats": kind.max_repeats} if kind.max_repeats else {}
        return form | {"ignore_case": kind.ignore_case} | limit
    if isinstance(kind, Text):
        return form | {"max_bytes": kind.max_bytes}
    if isinstance(kind, DateTime):
        ticks = kind.ticks
        return form | {"low": ticks.low, "high": ticks.high, "unit": kind.unit, "zone": kind.zone}
    coding = coding_of(kind)
    return form | {"low": coding.low, "high": coding.high, "decimals": coding.decimals}


def type_of(form: Any) -> Any:
    """Undoes `described`. A form that it cannot have given raises some exception."""
    match form["type"]:
        case "Table":
            return Table({name: type_of(each) for name, each in form["columns"]}, form["max_rows"])
        case "Bytes":
            return Bytes(form["n"])
        case "Element":
            return Element()
        case "BinaryElement":
            return BinaryElement()
        case "Category":
            return Category(form["labels"], form["missing"])
        case "Key":
            return Key(form["ignore_case"], form["missing"], form.get("max_repeats"))
        case "Date":
            first, last = (EPOCH + datetime.timedelta(form[end]) for end in ("low", "high"))
            return Date(first, last, form["missing"])
        case "DateTime":
            clock = "UTC" if form["zone"] else None
            since, until = (instants.spelt(form[x], form["unit"], clock) for x in ("low", "high"))
            return DateTime(since, until, form["unit"], form["zone"], form["missing"])
        case "Text":
            return Text(form["max_bytes"], form["missing"])
        case "Int":
            return Int(int(form["low"]), int(form["high"]), form["missing"])
        case "Real" if form["decimals"] in range(_MOST_DECIMALS):
            lo, hi = (Decimal(f"{form[end]:d}e-{form['decimals']}") for end in ("low", "high"))
            return Real(lo, hi, form["decimals"], form["missing"])
    raise ValueError("no such type")


def spelt(kind: Type) -> str:
    """As a program would declare it."""
    if isinstance(kind, Table):
        columns = ", ".join(f"{name!r}: {spelt(each)}" for name, each in kind.columns.items())
        return f"mpc.Table({{{columns}}})"
    form = described(kind)
    words = [str(kind.lo), str(kind.hi)] if isinstance(kind, Int | Real) else []
    words += [f"'{kind.first}', '{kind.last}'"] if isinstance(kind, Date | DateTime) else []
    words += [f"decimals={kind.decimals}"] if isinstance(kind, Real) else []
    words += [repr(form[part]) for part in ("labels", "n", "max_bytes") if part in form]
    words += [
        f"{part}={form[part]!r}" for part in ("unit", "zone", "max_repeats") if form.get(part)
    ]
    words += [f"{flag}=True" for flag in ("ignore_case", "missing") if form.get(flag)]
    return f"mpc.{form['type']}({', '.join(words)})"
