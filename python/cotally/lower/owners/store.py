"""A table that its owner publishes encrypted, and in which other owners look up their keys.

It is a garbled cuckoo table, which decodes a key y to MiMC(y) + the row's cells.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotally import _engine
from cotally.lower.core import fields, mimc
from cotally.lower.core.graph import Node, current
from cotally.lower.core.int_arithmetic import add, multiply, subtract
from cotally.lower.core.intervals import WHOLE_FIELD, Interval, index_bits
from cotally.lower.core.ints import Ints, concatenate, constant, emit, public
from cotally.lower.owners import claims, conversion, holders, multisets

_COEFFICIENTS = 16
_MOST_CELLS = 8
_ROWS_AT_ONCE = 1 << 17  # It bounds memory.
# By security level: the fewest keys with which encoding fails rarely enough.
FEWEST_KEYS = {40: 1_000, 64: 10_000}


class Packing(NamedTuple):
    """How a row's values lie in elements of the field."""

    field_bits: int
    radices: list[list[int]]  # By cell: how many states each of its values has, lowest first.
    tested_bits: int


def packing(field_bits: int, states: Sequence[int], keys: int, asked: int) -> Packing | None:
    """For so many keys stored, and asked for. None if a chance of failure would be too large.

    A share of an eighth of 2**-security goes to each of: the encoding, the digits of h, false
    matches, differences that wrap, their ambiguous digits, and the test for zero.
    """
    level = current().settings.security + 3 + index_bits(asked)
    room = field_bits - 1 - level
    radices: list[list[int]] = [[]]
    for count in states:
        if (math.prod(radices[-1]) * count).bit_length() > room - index_bits(2 * _MOST_CELLS):
            radices.append([])
        radices[-1].append(count)
    widest = max(states, default=1).bit_length()
    fits = widest <= min(fields.packing_room(), room - index_bits(2 * _MOST_CELLS), 64)
    # So many elements have two sets of digits: in the store's base, and in the test for zero.
    ambiguous = _engine.store_segment(keys) ** 3, -_engine.modulus(field_bits) % (1 << field_bits)
    if not fits or len(radices) > _MOST_CELLS or max(ambiguous) >> room:
        return None
    return Packing(field_bits, radices, level + 1)


def occurrences(x: Ints) -> Ints:
    """For each of an owner's elements, how many equal ones come before it."""
    return emit("occurrence", [x.node()], x.shape, Interval(0, x.size))


class Store:
    def __init__(self, keeper: int, layout: Packing, parts: int, asked: Sequence[Ints]) -> None:
        """A key has so many parts. `asked` has all that will be looked up, so the coin follows."""
        self._keeper, self._layout = keeper, layout
        self._modulus = _engine.modulus(layout.field_bits)
        self._latest: list[Node] = []  # What the next rows wait for.
        cells = len(layout.radices)
        chosen = claims.hint(claims.private_random(keeper, cells))
        coins = claims.coins(cells + parts + 3, [chosen, *asked])
        self._keys = add(chosen, coins.along(0, range(cells)))
        self._salt, self._per_place, *self._weights = (
            coins.along(0, at) for at in range(cells, coins.size)
        )

    def names(self, parts: Sequence[Ints], hidden: Ints) -> Ints:
        """One element for each row's key. Hidden rows get elements that nobody can ask for."""
        total = constant(0)
        for x, weight in zip([*parts, hidden], self._weights, strict=True):
            term = multiply(x, weight)
            total = add(total, claims.known(term) if x.is_public and not term.is_public else term)
        return total

    def publish(self, names: Ints, places: Ints, values: Sequence[Ints]) -> Node:
        """Takes the keeper's rows. `places` counts those with each name. Values start at 0."""
        rows, radices, remaining = names.size, self._layout.radices, iter(values)
        names = add(names, multiply(places, self._per_place))
        cells = [
            add(self._pad(at, names), conversion.spelt([next(remaining) for _ in each], each))
            for at, each in enumerate(radices)
        ]
        self._segment = _engine.store_segment(rows)
        shape = len(radices), 3 * self._segment + _COEFFICIENTS
        operands = [self._hashes(names), concatenate(cells, 0)]
        table = claims.in_clear("encode", operands, shape, segment=self._segment)
        self._table = emit("publish", [holders.clear_copy(table.node())], shape, WHOLE_FIELD)
        return self._table.node()

    def ask(self, asker: int, names: Ints, places: int) -> tuple[Ints, list[Ints]]:
        """For each name and place in turn: whether it is there, and its values or any in range."""
        if places > 1:
            steps = claims.known(multiply(public(np.arange(places)), self._per_place))
            names = add(names.reshape((names.size, 1)), steps).reshape((names.size * places,))
        decoded = self._decoded(names)
        pair = conversion.Pair(asker, self._keeper, self._modulus, self._layout.tested_bits)
        answers: list[list[Ints]] = []
        for start in range(0, names.size, _ROWS_AT_ONCE):
            rows = range(start, min(start + _ROWS_AT_ONCE, names.size))
            asked = claims.proven(names.along(0, rows), self._latest, WHOLE_FIELD)
            cells = [
                subtract(decoded.along(0, at).along(0, rows), self._pad(at, asked))
                for at in range(self._keys.size)
            ]
            found, digits = conversion.small_digits(pair, cells, self._layout.radices)
            answers.append([found, *digits])
            self._latest = [found.node()]
        found, *digits = (concatenate(each, 0) for each in zip(*answers, strict=True))
        return found, digits

    def _pad(self, cell: int, names: Ints) -> Ints:
        operands = [self._keys.along(0, cell).node(), names.node()]
        constants = mimc.blob(self._layout.field_bits, self._modulus)
        return emit("mimc", operands, names.shape, WHOLE_FIELD, constants=constants)

    def _hashes(self, names: Ints) -> Ints:
        return claims.in_clear("inverse", [add(names, self._salt)], names.shape)

    def _decoded(self, names: Ints) -> Ints:
        """What the table holds for the asker's names, by cell, with its proof."""
        table, segment, shape = self._table, self._segment, (self._keys.size, names.size)
        h = claims.hint(self._hashes(names))
        made = [claims.products(constant(1, names.shape), h, add(names, self._salt))]
        total = constant(0)
        for at, digit in enumerate(conversion.lowest_digits(h, [segment] * 3, self._modulus)):
            cells = table.along(1, range(at * segment, (at + 1) * segment))
            picked = claims.hint(claims.in_clear("gather", [cells, digit], shape, columns=shape[0]))
            made += multisets.are_rows(cells, digit, picked)
            total = add(total, picked)
        power = h
        for degree in range(_COEFFICIENTS):
            if degree > 1:
                lower, power = power, claims.hint(multiply(power, h))
                made.append(claims.products(power, lower, h))
                power = claims.proven(power, made[-1:], WHOLE_FIELD)
            weights = table.along(1, range(3 * segment + degree, 3 * segment + degree + 1))
            total = add(total, multiply(weights, power) if degree else weights)
        return claims.proven(total, made, WHOLE_FIELD)
