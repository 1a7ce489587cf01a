"""Categories as one-hot bits, on which any public function of the label is a weighted sum.

A cell's *state* is the position of its label, or the number of labels if it is missing.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells.columns import Column

# With more states than this, the products that two digits need cost less than the bits they save.
_MOST_IN_ONE_DIGIT = 32


def radices(states: int) -> tuple[int, ...]:
    if states <= _MOST_IN_ONE_DIGIT:
        return (states,)
    upper = math.isqrt(states // 2)  # Grouping pays a product for each of the upper digit's values.
    return upper, -(-states // upper)


def digits(column: Column) -> tuple[Ints, ...]:
    """The states in mixed radix, highest digit first, each as a matrix with a single 1 in a row.

    They may be able to spell more states than there are.
    """
    if column.digits:
        return column.digits
    value, count = column.value, len(column.labels)
    states = missing.filled(value, count).ints.reshape((value.size,))
    count = max(count, states.interval.high + 1)
    if states.is_public:
        return (public(states.values()[:, None] == np.arange(count)),)
    pairs: list[Ints] = []
    for _ in range(max(count - 1, 1).bit_length()):
        upper = compare.shift_right(states, 1)
        bit = int_arithmetic.subtract(states, int_arithmetic.multiply(upper, 2)).narrow(BIT)
        pairs.insert(0, completed(bit.reshape((value.size, 1))))
        states = upper
    if count <= _MOST_IN_ONE_DIGIT:
        return (functools.reduce(crossed, pairs).along(1, range(count)),)
    half = len(pairs) // 2
    upper, lower = (functools.reduce(crossed, part) for part in (pairs[:half], pairs[half:]))
    return upper.along(1, range(-(-count // lower.shape[1]))), lower


def completed(bits: Ints) -> Ints:
    """Puts before a one-hot matrix the first column, which it lacks."""
    first = compare.flip(int_arithmetic.total(bits, 1)).narrow(BIT)
    return concatenate([first.reshape((bits.shape[0], 1)), bits], 1)


def crossed(x: Ints, digit: Ints) -> Ints:
    """Each column of `x` times each of a digit. The products with its last come by subtraction."""
    (rows, width), radix = x.shape, digit.shape[1]
    deep = x.reshape((rows, width, 1))
    products = int_arithmetic.multiply(
        deep, digit.along(1, range(radix - 1)).reshape((rows, 1, radix - 1))
    )
    rest = int_arithmetic.subtract(deep, int_arithmetic.total(products, 2).reshape(deep.shape))
    rest = rest.narrow(x.interval | Interval(0, 0))
    return concatenate([products, rest], 2).reshape((rows, width * radix))


def one_hot(column: Column) -> Ints:
    """A column of bits for each label."""
    return functools.reduce(crossed, digits(column)).along(1, range(len(column.labels)))


def spelt_by(spelt: Sequence[Ints]) -> Ints:
    number = constant(0)
    for digit in spelt:
        radix = digit.shape[1]
        number = int_arithmetic.add(
            int_arithmetic.multiply(number, radix), _weighted(digit, np.arange(radix))
        )
    return number


def from_digits(spelt: Sequence[Ints], labels: tuple[Hashable, ...], has_gaps: bool) -> Column:
    codes = spelt_by(spelt).narrow(Interval(0, len(labels) - 1 + has_gaps))
    gaps = _is_state(spelt, len(labels)) if has_gaps else None
    return Column(Value(codes, "int", 1, gaps), "category", labels, digits=tuple(spelt))


def is_label(column: Column, position: int) -> Ints:
    if column.digits:
        return _is_state(column.digits, position).reshape(column.shape)
    matches = compare.equal(column.value.ints, constant(position))
    return int_arithmetic.multiply(matches, compare.flip(column.value.gaps))


def by_state(column: Column, table: Array) -> Ints:
    """The integer in a public table for each cell's state. The last one is for missing cells."""
    if column.value.missing is None:
        table = table[:-1]
    if column.value.size == 0 or not table.size or (table == table[0]).all():
        return constant(int(table[0]) if table.size else 0, column.shape)
    if table.min() == 0 and table.sum() == 1:
        state = int(table.argmax())
        return is_label(column, state) if state < len(column.labels) else column.value.gaps
    *upper, lower = digits(column)
    slots = math.prod(digit.shape[1] for digit in (*upper, lower))
    grid = np.pad(table, (0, slots - len(table)), "edge").reshape(-1, lower.shape[1])
    terms = _weighted(lower, grid.T)
    for digit in upper:
        terms = int_arithmetic.total(int_arithmetic.multiply(digit, terms), 1)
    return terms.narrow(Interval(int(table.min()), int(table.max()))).reshape(column.shape)


def translated(column: Column, table: Column) -> Column:
    """As `by_state`, for a public table of any kind."""
    value = table.value
    gaps = by_state(column, value.gaps.values())
    ints = by_state(column, value.ints.values())
    result = table.having(replace(value, ints=ints, missing=gaps))
    states = len(table.labels) + (result.value.missing is not None)
    if table.kind != "category" or len(column.digits) != 1 or len(radices(states)) > 1:
        return result
    (digit,) = column.digits
    targets = missing.filled(value, len(table.labels)).ints.values()[: digit.shape[1]]
    # A state beyond the new ones is in hidden rows only, where any will do.
    merged = _weighted(digit, np.minimum(targets, states - 1)[:, None] == np.arange(states))
    return replace(result, digits=(merged,))


def relabelled(column: Column, labels: tuple[Hashable, ...], ordered: bool = False) -> Column:
    """The same cells among other labels. A cell whose label is not there becomes missing."""
    if labels == column.labels:
        return replace(column, ordered=ordered, is_text=False)
    places = {label: at for at, label in enumerate(labels)}
    positions = np.array([*(places.get(label, -1) for label in column.labels), -1])
    found = translated(column, listed(positions, labels, ordered))
    return replace(found, is_categorical=column.is_categorical)


def listed(positions: Array, labels: tuple[Hashable, ...], ordered: bool = False) -> Column:
    """Public cells, with -1 for a missing one."""
    ints, gaps = public(np.asarray(np.maximum(positions, 0))), public(np.asarray(positions < 0))
    return Column(Value(ints, "int", 1, gaps), "category", labels, ordered)


def _is_state(spelt: Sequence[Ints], state: int) -> Ints:
    places = np.unravel_index(state, [digit.shape[1] for digit in spelt])
    bits = (digit.along(1, int(at)) for digit, at in zip(spelt, places, strict=True))
    return functools.reduce(int_arithmetic.multiply, bits)


def _weighted(digit: Ints, weights: Array) -> Ints:
    """For each row, the row of `weights` that its digit picks."""
    rows, radix = digit.shape
    table = public(weights.reshape(1, radix, -1))
    if digit.is_public:
        return public(table.values()[0][digit.values().argmax(1)].reshape(rows, *weights.shape[1:]))
    picked = int_arithmetic.matmul(digit.reshape((1, rows, radix)), table)
    return picked.narrow(table.interval).reshape((rows, *weights.shape[1:]))
