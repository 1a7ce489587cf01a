"""Declared tables, categories, dates, times, text and keys as the engine's inputs.

The engine enforces the range of each number and bit. What remains is that a category's bits hold
exactly one 1, and that a key keeps to its `max_repeats`. Both are checked here before any use.
"""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cotally import types
from cotally.errors import ProgramError
from cotally.io.inputs import Rows
from cotally.lower.core import compare, dependence, int_arithmetic, lookups
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public, result_of
from cotally.lower.core.layout import Array, Shape
from cotally.lower.core.lineage import Block
from cotally.lower.core.reasons import GUARD
from cotally.lower.numbers.values import Value
from cotally.lower.owners.replay import Cell
from cotally.lower.permutation import segments
from cotally.lower.relational.cells import arrays, categories, elementwise, hashes, texts, times
from cotally.lower.relational.cells.clocks import NAIVE, Clock
from cotally.lower.relational.cells.columns import Column, counted
from cotally.lower.relational.cells.encoders import Encoder, encoded
from cotally.lower.relational.cells.repeats import Limit, Repeats
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.traced.lifting import Tabular
from cotally.types import limbs

_SMALLEST_FIELD_ROOM = 2**60


@dataclass(frozen=True)
class _Part:
    """One owner's part of an input."""

    name: str
    owner: str
    length: int
    enforce: bool
    may_be_stored: bool = False
    block: Block | None = None  # If noise can protect its rows.

    def share(self, interval: Interval, encoder: Encoder, width: Shape = ()) -> Ints:
        x = encoded(self.name, self.owner, (self.length, *width), interval, encoder, self.enforce)
        if self.block and not x.is_public:
            current().lineage.cells[x.node()] = self.block
        if not width:
            self.note(x, x)
        return x

    def note(self, x: Ints, code: Ints, spelt: Callable[[Ints], Ints] = lambda code: code) -> None:
        """If a store holds `code`, then `x` is what `spelt` makes of that."""
        if self.may_be_stored and not x.is_public:
            current().cells[x.node()] = Cell((self.name, self.owner), code, spelt)

    def padded(self, cells: Array, filler: int) -> Array:
        return np.concatenate([cells, np.full(self.length - len(cells), filler, cells.dtype)])


def argument(name: str, declared: types.Input, rows: Mapping[tuple[str, str], int]) -> Tabular:
    kind, parts = declared.type, []
    shape = (kind.max_rows,) if isinstance(kind, types.Table) else declared.shape
    for owner in types.owners_of(declared):
        if owner not in current().settings.parties:
            raise ProgramError(f"the input {name!r} belongs to {owner!r}, who is not a party")
        if None in shape and (name, owner) not in rows:
            raise ProgramError(f"the number of rows that {owner} has in {name!r} is not given")
        lengths = [int(rows[name, owner]) if n is None else n for n in shape]
        part = _Part(name, owner, math.prod(lengths), declared.enforce, _may_be_stored(name, kind))
        if isinstance(kind, types.Table) and declared.enforce and not _is_aligned(name):
            part = replace(part, block=Block(name, owner, part.length, bool(kind.max_rows)))
        parts.append((part, lengths))
    if isinstance(kind, types.Table):
        return _table(kind, [part for part, _ in parts])
    assert isinstance(kind, types.Column)
    cells = elementwise.joined([_column(part, kind, np.ravel, None) for part, _ in parts])
    if shape:
        whole = (sum(lengths[0] for _, lengths in parts), *parts[0][1][1:])
    else:
        whole = () if isinstance(declared.owner, str) else (len(parts),)
    if cells.kind == "text":
        return arrays.Array(cells.moved(lambda ints: ints.reshape(whole)))
    return arrays.Array(replace(cells, value=cells.value.moved(lambda ints: ints.reshape(whole))))


def _may_be_stored(name: str, kind: object) -> bool:
    """A store holds its owner to no number of rows, and an aligned table has an agreed one."""
    return isinstance(kind, types.Table) and not kind.max_rows and not _is_aligned(name)


def _is_aligned(name: str) -> bool:
    program = current().program
    return bool(program and program.align and name in program.align.tables)


def _table(kind: types.Table, parts: list[_Part]) -> Tabular:
    try:
        from cotally.lower.relational.interface import DataFrame
    except ModuleNotFoundError as error:
        raise ProgramError(f"a program with an mpc.Table needs pandas: {error}") from None

    presences = [_presence(x) if kind.max_rows else constant(1, (x.length,)) for x in parts]
    columns, repeats = {}, []
    for name, each in kind.columns.items():
        pieces = [_table_column(part, name, each) for part in parts]
        most = each.max_repeats if isinstance(each, types.Key) else None
        if most:
            owned = zip(parts, pieces, presences, strict=True)
            pieces = [_limited(part, name, key, present, most) for part, key, present in owned]
        for part, key in zip(parts, pieces, strict=True):
            if most and part.block and part.length and not each.missing:
                current().lineage.repeats[hashes.halves(key)[0].node()] = min(most, part.length)
        columns[name] = elementwise.joined(pieces)
        if most:
            limit = Limit(sum(min(most, x.length) for x in parts), but_gaps=True)
            repeats.append(Repeats((columns[name],), limit))
    present = concatenate(presences, 0) if kind.max_rows else None
    index = Numbered(frozenset({parts[0].name}), exact=present is None)
    length = sum(part.length for part in parts)
    return DataFrame(RowSet(length, index, present, repeats=tuple(repeats)), columns)


def _limited(part: _Part, name: str, key: Column, present: Ints, most: int) -> Column:
    """In sorted order, a key that occurs too often equals the one `most` rows before it."""
    if not part.enforce or part.length <= most:
        return key
    counts, halves = counted(key, present).broadcast(key.shape), hashes.halves(key)
    order = segments.Segments([compare.flip(counts), *halves])
    excess = segments.part(order.sorted(counts), most)
    for half in map(order.sorted, halves):
        same = compare.equal(segments.part(half, most), segments.part(half, 0, -most))
        excess = int_arithmetic.multiply(excess, same)
    faults = compare.flip(compare.is_zero(int_arithmetic.total(excess, 0)))
    fault = f"a key of {name!r} occurs more often than max_repeats={most} allows"
    halves = [_guarded(half, faults, part, fault) for half in halves]
    return hashes.from_halves(halves, key.value.missing, key.ignore_case)


def _presence(part: _Part) -> Ints:
    bits = part.share(BIT, lambda rows: np.arange(part.length) < len(rows))
    current().lineage.presences.add(bits.node())
    return bits


def _table_column(part: _Part, name: str, kind: types.Column) -> Column:
    def codes(rows: Rows) -> Array:
        return part.padded(rows.codes[name], types.coding_of(kind).low)

    def gaps(rows: Rows) -> Array:
        return part.padded(rows.missing[name], 0)

    with dependence.declaring(part.name, name):
        return _column(part, kind, codes, gaps if kind.missing else None)


def _column(part: _Part, kind: types.Column, codes: Encoder, gaps: Encoder | None) -> Column:
    if isinstance(kind, types.Category):
        count = len(kind.labels)

        def states(given: Any) -> Array:
            return np.where(gaps(given), count, codes(given)) if gaps else codes(given)

        digits = _digits(part, count + kind.missing, states)
        column = categories.from_digits(digits, kind.labels, kind.missing)
        _note_digits(part, column.value.ints, digits)
        return column
    if isinstance(kind, types.Key):
        upper = part.share(hashes.HALF, lambda given: codes(given) >> hashes.HALF_BITS)
        lower = part.share(hashes.HALF, lambda given: codes(given) & hashes.HALF.high)
        blanks = part.share(BIT, gaps) if gaps else None
        current().hashes[upper.node()] += part.length
        return hashes.from_halves([upper, lower], blanks, kind.ignore_case)
    if isinstance(kind, types.Text):
        return _text(part, kind, codes, part.share(BIT, gaps) if gaps else None)
    if isinstance(kind, types.DateTime):
        return _time(part, kind, codes, part.share(BIT, gaps) if gaps else None)
    coding = types.coding_of(kind)
    value = Value(
        part.share(Interval(coding.low, coding.high), codes),
        "real" if isinstance(kind, types.Real) else "int",
        10**coding.decimals,
        part.share(BIT, gaps) if gaps else None,
    )
    return Column(value, "date" if isinstance(kind, types.Date) else "number")


def _note_digits(part: _Part, codes: Ints, digits: list[Ints]) -> None:
    radices = [digit.shape[1] for digit in digits]

    def spelt(at: int, fetched: Ints) -> Ints:
        values = np.unravel_index(np.arange(codes.interval.high + 1), radices)[at]
        return lookups.lookup(public(values[:, None] == np.arange(radices[at])), fetched)

    if not codes.is_public:
        part.note(codes, codes)
        for at, digit in enumerate(digits):
            part.note(digit, codes, functools.partial(spelt, at))


def _text(part: _Part, kind: types.Text, codes: Encoder, gaps: Ints | None) -> Column:
    """Any limbs in range will do: those that no text has just equal no honest owner's cell."""

    def limb(at: int, bits: int) -> Ints:
        def encoder(given: Any) -> Array:
            return np.asarray(limbs.limb_of(codes(given).astype(object), kind.max_bytes, at))

        return part.share(Interval(0, 2**bits - 1), encoder)

    shared = [limb(*each) for each in enumerate(limbs.limb_bits(kind.max_bytes))]
    return texts.of_limbs(shared, kind.max_bytes, gaps)


def _time(part: _Part, kind: types.DateTime, codes: Encoder, gaps: Ints | None) -> Column:
    def marks(given: Any) -> Array:
        return np.array([(codes(given) & bit).any() for bit in (1, 2)], int)

    ticks = part.share(Interval(kind.ticks.low, kind.ticks.high), lambda given: codes(given) >> 2)
    if kind.zone:
        return times.declared(kind, ticks, gaps, NAIVE)
    bits = encoded(part.name, part.owner, (2,), BIT, marks, part.enforce)
    return times.declared(kind, ticks, gaps, Clock(None, bits.along(0, 0), bits.along(0, 1)))


def _digits(part: _Part, count: int, states: Encoder) -> list[Ints]:
    radices = categories.radices(count)
    is_checked = part.enforce and count > 2 and part.length > 0

    def digit(at: int) -> Ints:
        # Unless their sum is to be checked, the first bit follows from the others.
        values = np.arange(0 if is_checked else 1, radices[at])

        def bits(given: Any) -> Array:
            return np.asarray(np.unravel_index(states(given), radices)[at][:, None] == values)

        shared = part.share(BIT, bits, values.shape)
        return shared if is_checked else categories.completed(shared)

    digits = [digit(at) for at in range(len(radices))]
    if not is_checked:
        return digits
    faults = constant(0)
    for bits in digits:
        faults = int_arithmetic.add(faults, _not_one_hot(bits))
    if surplus := math.prod(radices) - count:
        # The pairs of digits that spell no state.
        upper, lower = digits
        beyond = np.arange(count, count + surplus)
        for high in np.unique(beyond // radices[1]).tolist():
            lows = int_arithmetic.total(
                lower.along(1, range(max(count - high * radices[1], 0), radices[1])), 1
            )
            faults = int_arithmetic.add(
                faults, int_arithmetic.total(int_arithmetic.multiply(upper.along(1, high), lows), 0)
            )
    fault = "a category does not have exactly one of its declared labels"
    return [_guarded(bits, faults, part, fault) for bits in digits]


def _not_one_hot(bits: Ints) -> Ints:
    """0 if every row has exactly one 1, and otherwise positive.

    A row's excess is less than the radix in size, so a number with several rows' excesses for its
    digits is 0 only if they all are. One square then serves all those rows.
    """
    rows, radix = bits.shape
    each = max(int(math.log(_SMALLEST_FIELD_ROOM / rows, radix) / 2), 1)
    excess = concatenate(
        [int_arithmetic.subtract(int_arithmetic.total(bits, 1), 1), constant(0, (-rows % each,))], 0
    )
    powers = public(radix ** np.arange(each).reshape(1, each, 1))
    numbers = int_arithmetic.matmul(excess.reshape((1, excess.size // each, each)), powers)
    numbers = numbers.reshape((numbers.size,))
    return int_arithmetic.total(int_arithmetic.multiply(numbers, numbers), 0)


def _guarded(x: Ints, faults: Ints, part: _Part, fault: str) -> Ints:
    """Opening `faults` reveals nothing of an honest owner's, and depends on nobody else's."""
    graph = current()
    node = graph.require(compare.flip(faults).node(), x.node(), x.interval, GUARD)
    graph.guards[node] = f"{part.owner} cheated: in the input {part.name!r}, {fault}"
    return result_of(node, x.shape)
