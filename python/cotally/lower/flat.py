"""Values of any type as *fields*: equally long rows of integers, each with a range.

Sealed files and submissions hold fields, so their order never changes. A column is its codes (a
key's upper and lower half; a text's limbs; a time's ticks and, if it has no zone, the bits that
mark cells without and with an offset), and then its missing bits if it may have any. A table is its
columns, and then, if rows may be hidden, the bits that say which are present.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cotally import types
from cotally.io.inputs import Rows
from cotally.lower.core import dependence
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import BIT, WHOLE_FIELD, Interval
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array, Shape
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import Argument
from cotally.study.forms import Origin
from cotally.types import limbs

if TYPE_CHECKING:
    from cotally.lower.relational.cells.columns import Column

_HALF_BITS = types.KEY_BITS // 2


def ranges(kind: types.Type, hides_rows: bool) -> list[Interval]:
    if isinstance(kind, types.Table):
        columns = [each for column in kind.columns.values() for each in ranges(column, False)]
        return columns + [BIT] * hides_rows
    if isinstance(kind, types.Element):
        return [WHOLE_FIELD]
    coding = types.coding_of(kind)
    codes = [Interval(coding.low, coding.high)]
    if isinstance(kind, types.Key):
        codes = [Interval(0, 2**_HALF_BITS - 1)] * 2
    if isinstance(kind, types.Text):
        codes = [Interval(0, 2**bits - 1) for bits in limbs.limb_bits(kind.max_bytes)]
    if isinstance(kind, types.DateTime):
        codes = [Interval(kind.ticks.low, kind.ticks.high), *[BIT] * (0 if kind.zone else 2)]
    return codes + [BIT] * (not isinstance(kind, types.Bytes) and kind.missing)


def field_shape(kind: types.Type, shape: Shape) -> Shape:
    return (*shape, kind.n) if isinstance(kind, types.Bytes) else shape


def plain_fields(kind: types.Type, given: Array | Rows) -> list[Array]:
    """A table is padded to its `max_rows`."""
    if not isinstance(given, Rows):
        codes = given.ravel()
        if isinstance(kind, types.Key):
            return [codes >> _HALF_BITS, codes & (2**_HALF_BITS - 1)]
        if isinstance(kind, types.Text):
            return limbs.limbs_of(codes.astype(object), kind.max_bytes)
        if isinstance(kind, types.DateTime):
            return [codes >> 2] if kind.zone else [codes >> 2, codes & 1, codes >> 1 & 1]
        return [codes]
    assert isinstance(kind, types.Table)
    fields = []
    for name, column in kind.columns.items():
        fields += plain_fields(column, given.codes[name])
        fields += [given.missing[name].astype(int)] if column.missing else []
    if kind.max_rows is None:
        return fields
    pairs = zip([*fields, np.ones(len(given), int)], ranges(kind, True), strict=True)
    spare = kind.max_rows - len(given)
    return [np.concatenate([x, np.full(spare, bounds.low, object)]) for x, bounds in pairs]


def argument(name: str, kind: types.Type, fields: Sequence[Ints]) -> Argument:
    """What the program gets. The fields have their ranges, and the argument's shape."""
    graph = current()
    graph.records |= {x.source: name for x in fields if isinstance(x.source, Node)}
    rest = iter(fields)
    for title, each in kind.columns.items() if isinstance(kind, types.Table) else ():
        dependence.declare([next(rest) for _ in ranges(each, False)], Origin(name, title))
    dependence.declare(list(rest), Origin(name, None))
    rest = iter(fields)
    if isinstance(kind, types.Element):
        return Value(next(rest), "element")
    if isinstance(kind, types.Int | types.Real):
        return _value(name, kind, rest)
    if isinstance(kind, types.Bytes):
        from cotally.lower.binary.strings import SecretBytes

        return SecretBytes(next(rest))
    if not isinstance(kind, types.Table):
        from cotally.lower.relational.cells import arrays

        return arrays.Array(_column(name, kind, rest))
    from cotally.lower.relational.cells.rows import Numbered, RowSet
    from cotally.lower.relational.interface import DataFrame

    columns = {title: _column(name, each, rest) for title, each in kind.columns.items()}
    present = next(rest, None)
    index = Numbered(frozenset({name}), exact=present is None)
    return DataFrame(RowSet(fields[0].size, index, present), columns)


def _value(name: str, kind: types.Column, fields: Iterator[Ints]) -> Value:
    codes, denominator = next(fields), 10 ** types.coding_of(kind).decimals
    if isinstance(codes.source, Node):
        current().results[codes.source] = name, denominator
    numbers: Any = "real" if isinstance(kind, types.Real) else "int"
    return Value(codes, numbers, denominator, next(fields) if kind.missing else None)


def _column(name: str, kind: types.Column, fields: Iterator[Ints]) -> Column:
    from cotally.lower.relational.cells import hashes, texts, times
    from cotally.lower.relational.cells.columns import Column

    if isinstance(kind, types.Key):
        halves = [next(fields), next(fields)]
        current().hashes[None] += halves[0].size
        return hashes.from_halves(halves, next(fields) if kind.missing else None, kind.ignore_case)
    if isinstance(kind, types.Text | types.DateTime):
        codes = [next(fields) for _ in ranges(kind, False)]
        gaps = codes.pop() if kind.missing else None
        if isinstance(kind, types.Text):
            return texts.of_limbs(codes, kind.max_bytes, gaps)
        return times.of_fields(kind, codes, gaps)
    if isinstance(kind, types.Category):
        return Column(_value(name, kind, fields), "category", kind.labels)
    return Column(_value(name, kind, fields), "date" if isinstance(kind, types.Date) else "number")
