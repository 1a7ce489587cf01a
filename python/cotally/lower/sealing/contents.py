"""What goes into a sealed file, and whether a file holds what a program declares."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from cotally import types
from cotally.errors import InputError
from cotally.lower import flat
from cotally.lower.arrays import rounding
from cotally.lower.binary.strings import digits_of, is_bytes
from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Shape
from cotally.lower.floats import forms
from cotally.lower.numbers import digits, floating, missing
from cotally.lower.numbers.values import MAKE_FINITE, Value
from cotally.lower.permutation import ordering
from cotally.lower.sealing.files import Header
from cotally.lower.traced.lifting import holds_table, lift
from cotally.types.described import described, spelt, type_of
from cotally.types.instants import NANOSECONDS

if TYPE_CHECKING:
    from cotally.lower.relational.cells.columns import Column

_MOST_DECIMALS = 30
_ADVICE = (
    "A sealed file holds decimals in a fixed range, so seal its logarithm, or choose both, as in "
    "mpc.seal(np.round(np.clip(x, lo, hi), 12))"
)


class Contents(NamedTuple):
    type: types.Type
    shape: Shape
    fields: list[Ints]
    hides_rows: bool = False


def contents_of(x: object) -> Contents:
    if is_bytes(x):
        codes = digits_of(x)
        return Contents(types.Bytes(codes.shape[-1]), codes.shape[:-1], [codes])
    if not holds_table(x):
        return _of_numbers(lift(x))
    from cotally.lower.relational.cells import arrays

    return _of_column(x._column) if isinstance(x, arrays.Array) else _of_table(x)


def _of_numbers(value: Value, name: str = "Int") -> Contents:
    if value.kind == "element":
        return Contents(types.Element(), value.shape, [value.ints])
    if value.infinities:
        raise refuse(f"mpc.seal cannot keep a value that may be infinite; {MAKE_FINITE}")
    gaps, decimals = value.missing, 0
    if value.kind == "real":
        name, decimals = "Real", _decimals(value)
    units = _in_units(value, decimals)
    ends = {"low": units.interval.low, "high": units.interval.high, "decimals": decimals}
    kind = type_of({"type": name, "missing": gaps is not None, **ends})
    return Contents(kind, value.shape, [units] if gaps is None else [units, gaps])


def _in_units(x: Value, decimals: int) -> Ints:
    unit = 10**decimals
    if not digits.of(x).error and unit % x.denominator == 0:
        return int_arithmetic.multiply(x.ints, unit // x.denominator)
    rounded, (low, high) = rounding.around(x, decimals), floating.span_of(x)
    if unit % rounded.denominator:
        raise refuse(
            f"this value can be too large to be sealed with {decimals} decimals. {_ADVICE}"
        )
    units = int_arithmetic.multiply(rounded.ints, unit // rounded.denominator)
    # Floats overstate their range, and whoever reads the file has to declare it.
    return forms.at_most(forms.at_least(units, math.floor(low * unit)), math.ceil(high * unit))


def _decimals(x: Value) -> int:
    """The fewest that hold it exactly, or else keep the digits that `precision` promises."""
    settings, found = current().settings, digits.of(x)
    exact = (n for n in range(_MOST_DECIMALS + 1) if 10**n % x.denominator == 0)
    own = next(exact, _MOST_DECIMALS + 1)
    if own <= settings.exact_decimals and not found.error:
        return own
    floor = max(found.floor, digits.distance(x) - found.error)
    enough = (n for n in range(_MOST_DECIMALS + 1) if 2 * floor * 10**n >= 1)
    zeros = next(enough, _MOST_DECIMALS + 1)
    needed = settings.precision + zeros
    decimals = needed if found.error else min(needed, own)
    if decimals > max(_MOST_DECIMALS, settings.precision):
        raise refuse(f"this value can be too near to 0 for decimals to keep its digits. {_ADVICE}")
    return decimals


def _of_column(column: Column) -> Contents:
    from cotally.lower.relational.cells import clocks, hashes, texts, times

    value = column.value
    gaps = [] if value.missing is None else [value.missing]
    if column.kind == "key":
        kind = types.Key(column.ignore_case, bool(gaps))
        return Contents(kind, value.shape, [*hashes.halves(column), *gaps])
    if isinstance(column, texts.TextColumn):
        return Contents(
            types.Text(column.max_bytes, bool(gaps)), value.shape, [*column.limbs, *gaps]
        )
    if isinstance(column, clocks.TimeColumn) and column.kind == "date" and not column.is_object:
        held, fields = times.as_fields(column)
        return Contents(held, value.shape, fields)
    if column.kind == "category":
        labels = [x if isinstance(x, str | int) else str(x) for x in column.labels]
        codes = missing.filled(value, 0).ints.narrow(Interval(0, len(labels) - 1))
        return Contents(types.Category(labels, bool(gaps)), value.shape, [codes, *gaps])
    if column.kind == "date" and value.denominator == 1:
        return _of_numbers(Value(value.ints, "int", 1, value.missing), "Date")
    return _of_numbers(column.numbers("mpc.seal"))


def _of_table(x: object) -> Contents:
    from cotally.lower.relational import interface
    from cotally.lower.relational.cells.rows import Keyed, Labelled

    if isinstance(x, interface.RowArray) and (x.ndim > 1 or x._series._rows.is_unfiltered):
        return contents_of(x._complete("mpc.seal"))
    table: Any = interface.as_table(x)
    table._rows.require_returnable()
    index = table._rows.index
    if isinstance(index, Keyed) or (isinstance(index, Labelled) and any(index.labels.names)):
        table = table.reset_index()
    elif isinstance(index, Labelled) and list(index.labels) != [*range(len(index.labels))]:
        raise refuse("mpc.seal keeps no row labels; write .reset_index() to make them a column")
    if table._ndim == 1 and table._rows.present is None:
        return _of_column(table._column)
    if not all(isinstance(name, str) for name in table._columns):
        raise refuse("mpc.seal needs text for the name of each column; rename them first")
    rows, columns = table._rows, {name: _of_column(x) for name, x in table._columns.items()}
    fields = [field for column in columns.values() for field in column.fields]
    fields += [] if rows.present is None else [rows.present]
    if rows.order:
        fields = ordering.sort_by([rows.hidden, *rows.order], fields)
    kinds: Any = {name: column.type for name, column in columns.items()}
    return Contents(types.Table(kinds), (rows.length,), fields, rows.present is not None)


def check_declared(name: str, declared: types.Sealed, header: Header) -> None:
    want, held = declared.type, header.type
    if isinstance(want, types.Table) and isinstance(held, types.Table):
        fits = header.shape[0] <= (want.max_rows or types.MOST_ROWS) and all(
            title in held.columns and _covers(each, held.columns[title])
            for title, each in want.columns.items()
        )
    else:
        sizes = zip(declared.shape, header.shape, strict=False)
        fits = _covers(want, held) and len(declared.shape) == len(header.shape)
        fits = fits and all(size in (None, actual) for size, actual in sizes)
    if not fits:
        size = (
            f"of {header.shape[0]:,} rows"
            if isinstance(held, types.Table)
            else f"of shape {header.shape}"
        )
        raise InputError(
            f"the sealed input {name} holds {spelt(held)} {size}, "
            "which its declaration does not cover"
        )


def _covers(want: types.Type, held: types.Type) -> bool:
    ours, theirs = described(want), described(held)
    if ours["type"] != theirs["type"] or theirs.pop("missing", 0) > ours.pop("missing", 0):
        return False
    if "max_bytes" in ours:
        return bool(ours["max_bytes"] >= theirs["max_bytes"])
    if "unit" in ours:
        scale, rest = divmod(NANOSECONDS[theirs["unit"]], NANOSECONDS[ours["unit"]])
        return not rest and ours["zone"] == theirs["zone"] and _spans(ours, theirs, scale)
    if "decimals" not in ours or ours["decimals"] < theirs["decimals"]:
        return ours == theirs
    return _spans(ours, theirs, 10 ** (ours["decimals"] - theirs["decimals"]))


def _spans(ours: dict[str, Any], theirs: dict[str, Any], scale: int) -> bool:
    return bool(ours["low"] <= theirs["low"] * scale and theirs["high"] * scale <= ours["high"])


def as_declared(want: types.Type, held: types.Type, fields: Iterator[Ints]) -> list[Ints]:
    """A file's fields, with the scales of a type that covers its own."""
    if not (isinstance(want, types.Table) and isinstance(held, types.Table)):
        return _converted(want, held, list(fields))
    columns = {
        title: list(islice(fields, len(flat.ranges(each, False))))
        for title, each in held.columns.items()
    }
    converted = (
        _converted(x, held.columns[title], columns[title]) for title, x in want.columns.items()
    )
    return [*(field for column in converted for field in column), *fields]


def _converted(want: types.Type, held: types.Type, fields: Sequence[Ints]) -> list[Ints]:
    codes, *rest = fields
    if isinstance(want, types.Real) and isinstance(held, types.Real):
        codes = int_arithmetic.multiply(codes, 10 ** (want.decimals - held.decimals))
    if isinstance(want, types.DateTime) and isinstance(held, types.DateTime):
        codes = int_arithmetic.multiply(codes, NANOSECONDS[held.unit] // NANOSECONDS[want.unit])
    if isinstance(want, types.Text) and isinstance(held, types.Text):
        from cotally.lower.relational.cells import texts

        count = len(fields) - held.missing
        codes, *rest = (
            *texts.widened(fields[:count], held.max_bytes, want.max_bytes),
            *fields[count:],
        )
    absent = [constant(0, codes.shape)] * (len(flat.ranges(want, False)) - 1 - len(rest))
    return [codes, *rest, *absent]
