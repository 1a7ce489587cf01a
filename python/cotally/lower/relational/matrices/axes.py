"""Which axes of an array have hidden elements, and how to keep those out of a result."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from cotally.lower.arrays.variables import Variable
from cotally.lower.core import gram, int_arithmetic
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.core.layout import Shape
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells.rows import RowSet
from cotally.lower.relational.tables import alignment
from cotally.lower.relational.tables.frames import RowArray
from cotally.lower.traced import secret
from cotally.lower.traced.lifting import holds_secret, lift
from cotally.lower.traced.secret import Secret

Axes: TypeAlias = tuple[RowSet | None, ...]  # For each axis its rows, if some may be hidden.

_SAME_ROWS = "take both from the same rows, and for a column of ones write np.ones_like(column)"


def cells(x: Any) -> Any:
    """With the hidden elements, which mean nothing."""
    return x._array if isinstance(x, RowArray) else x


def shape_of(x: object) -> Shape:
    """Hidden elements count."""
    return alignment.shape_of(cells(x))


def of(x: object) -> Axes:
    return x._axes if isinstance(x, RowArray) else (None,) * len(shape_of(x))


def tied(array: Any, axes: Sequence[RowSet | None]) -> Any:
    """The array, with these rows along its last axes."""
    if not any(axes):
        return array
    array = array if isinstance(array, Secret) else as_secret(lift(array))
    found = RowArray(array, (*[None] * (array.ndim - len(axes)), *axes))
    return found if any(found._axes) else array


def as_secret(value: Value) -> Any:
    return Secret(Variable(value))


def require(x: object, use: str, which: Iterable[int] | None = None) -> None:
    """Afterwards nothing is hidden along these axes, or all. Rows that are hidden are refused."""
    if isinstance(x, RowArray):
        x._require(use, which)


def complete(x: Any, use: str) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(complete(item, use) for item in x)
    require(x, use)
    return cells(x)


def call(name: str, *args: object, **kwargs: object) -> Any:
    """NumPy's function on whole arrays. No operand may still have hidden elements."""
    use = f"np.{name}"
    return secret.apply(name, complete(args, use), {k: complete(x, use) for k, x in kwargs.items()})


def common(sides: Iterable[tuple[RowSet | None, int]], stretches: bool = False) -> RowSet | None:
    """The rows of axes that must be equally long, given each one's rows and length.

    With `stretches`, a plain axis of one element fits any other.
    """
    found = [rows for rows, length in sides if rows or not (stretches and length == 1)]
    first = found[0] if found else None
    if first and all(rows and alignment.line_up(first, rows) for rows in found[1:]):
        return first
    for rows in filter(None, found):
        rows.require_positions("matching these arrays by position", _SAME_ROWS)
    return None


def broadcast(operands: Iterable[object], keep: slice = slice(None)) -> Axes:
    """Of an element-wise result. Only the axes in `keep` of each operand take part."""
    sides = [list(zip(of(x), shape_of(x), strict=True))[keep] for x in operands]
    return tuple(
        common((each[at] for each in sides if len(each) >= -at), stretches=True)
        for at in range(-max(map(len, sides)), 0)
    )


def presence(axes: Axes, which: Iterable[int] | None = None) -> Ints:
    """1 at each element that these axes, or all, do not hide. It broadcasts to the array."""
    bits = [
        rows.bits.reshape((rows.length, *[1] * (len(axes) - 1 - at % len(axes))))
        for at in (range(len(axes)) if which is None else which)
        if (rows := axes[at])
    ]
    return functools.reduce(int_arithmetic.multiply, bits, constant(1))


def mask(bits: Ints) -> Any:
    return as_secret(Value(bits, "bool"))


def blanked(x: object, which: Iterable[int] | None = None) -> Any:
    """The cells, missing where these axes hide them."""
    hidden = int_arithmetic.subtract(1, presence(of(x), which))
    return as_secret(missing.marked(lift(cells(x)), hidden))


def zeroed(x: object, which: Iterable[int] | None = None) -> Any:
    """The cells, 0 where these axes hide them."""
    axes = of(x)
    along = {at % len(axes) for at in (range(len(axes)) if which is None else which) if axes[at]}
    if (bits := presence(axes, along)).constant == 1:
        return cells(x)
    given, found = lift(cells(x)), lift(call("where", mask(bits), cells(x), False))
    is_plain = _is_exact(given) and given.denominator == found.denominator
    if given.ndim == 2 and len(along) == 1 and is_plain and given.size:
        turn = (1, 0) if along == {0} else (0, 1)
        ints = _by_column(given.ints.transpose(turn), bits.reshape((1, bits.size)))
        found = replace(found, ints=ints.transpose(turn))
    return as_secret(found)


def _by_column(columns: Ints, bits: Ints) -> Ints:
    """Each keeps its own scale and range, which a fit needs, and a public one costs nothing."""
    blocks, factors = gram.factored(columns)
    kept = (int_arithmetic.multiply(block, bits) for block in blocks)
    scaled = map(int_arithmetic.multiply, kept, map(int, factors))
    return concatenate(list(scaled), 0)


def sorting_order(rows: RowSet, hidden_last: bool = False) -> Any:
    """The positions of the rows in their order."""
    keys = [*([rows.hidden] if hidden_last and rows.hidden else []), *rows.order]
    return call("lexsort", [as_secret(Value(key, "int")) for key in reversed(keys)])


def holds_rows(x: object) -> bool:
    if isinstance(x, np.ndarray) and holds_secret(x):
        x = x.tolist()
    return any(map(holds_rows, x)) if isinstance(x, list | tuple) else isinstance(x, RowArray)


def is_finite(x: object) -> bool:
    """Whether a factor of 0 cancels any element. A float could still decide a sum's exponent."""
    value = lift(cells(x))
    return value.missing is None and _is_exact(value)


def _is_exact(x: Value) -> bool:
    """Whether its numerators are all there is to it."""
    return not (x.infinities or x.ratio or (x.digits and x.digits.floats))
