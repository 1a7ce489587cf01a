"""Reshapes, transposes and joins arrays with hidden rows. Parameters have NumPy's names."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from cotally.lower.core.ints import Ints, concatenate, constant, public
from cotally.lower.core.layout import Array, Shape
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.relational.matrices import axes
from cotally.lower.relational.matrices.axes import Axes, call, cells, tied


def outlined(x: object, rearrange: Callable[[Array], Array]) -> tuple[Axes, Shape] | None:
    """Where a rearrangement puts the hidden axes, and its shape, or None if one does not survive.

    NumPy itself is asked twice, with other lengths for those axes, on arrays that take no memory.
    """
    given, shape = axes.of(x), axes.shape_of(x)
    marks = {(2 + at, 2 + at + len(given)): rows for at, rows in enumerate(given) if rows}
    try:
        first, second = (
            np.shape(rearrange(np.broadcast_to(False, lengths)))
            for start in (2, 2 + len(given))
            for lengths in [[start + at if given[at] else n for at, n in enumerate(shape)]]
        )
    except (ValueError, IndexError):
        return None
    pairs = list(zip(first, second, strict=True))
    if sorted(pair for pair in pairs if pair[0] != pair[1]) != sorted(marks):
        return None
    found = tuple(map(marks.get, pairs))
    return found, tuple(rows.length if rows else n for rows, n in zip(found, first, strict=True))


def transposed(name: str, x: Any, *args: Any, **kwargs: Any) -> Any:
    result = call(name, cells(x), *args, **kwargs)
    found = outlined(x, lambda outline: getattr(np, name)(outline, *args, **kwargs))
    assert found
    return tied(result, found[0])


def reshaped(name: str, x: Any, *args: Any, **kwargs: Any) -> Any:
    """For functions that keep the elements in their order."""
    in_order = "F" not in [each for each in (*args, *kwargs.values()) if isinstance(each, str)]
    found = outlined(x, lambda outline: getattr(np, name)(outline, *args, **kwargs))
    if in_order and found and _starts(*found) == _starts(axes.of(x), axes.shape_of(x)):
        return tied(call("reshape", cells(x), found[1]), found[0])
    shape = np.ravel(args[0] if args else kwargs.get("shape", ())).tolist()
    if in_order and (name == "ravel" or (name == "reshape" and shape in ([-1], [-1, 1]))):
        flat = raveled(x)
        return flat if len(shape) < 2 else reshaped("expand_dims", flat, 1)
    return call(name, x, *args, **kwargs)


def _starts(along: Axes, shape: Shape) -> list[int]:
    return [math.prod(shape[:at]) for at, rows in enumerate(along) if rows]


def raveled(x: object) -> Any:
    along, shape = axes.of(x), axes.shape_of(x)
    flat, parts = call("ravel", cells(x)), [rows for rows in along if rows]
    if len(parts) < 2 and all(rows.length == flat.size for rows in parts):
        return tied(flat, parts)

    def spread(key: Ints, at: int) -> Ints:
        column = key.reshape((key.size, *[1] * (len(shape) - 1 - at)))
        return column.broadcast(shape).reshape((flat.size,))

    order = [
        spread(key, at)
        for at, rows in enumerate(along if any(rows.order for rows in parts) else ())
        for key in (*(rows.order if rows else ()), public(np.arange(shape[at])))
    ]
    present = axes.presence(along).broadcast(shape).reshape((flat.size,))
    return tied(flat, [_made_of(parts, present, order)])


def _made_of(parts: Sequence[RowSet], present: Ints, order: Sequence[Ints]) -> RowSet:
    sources = frozenset(name for rows in parts for name in rows.sources)
    return RowSet(
        present.size,
        Numbered(sources, unique=False, order=tuple(order)),
        present,
        of_groups=all(rows.is_unfiltered for rows in parts),
        unordered=next((rows.unordered for rows in parts if rows.unordered), None),
    )


def concatenated(arrays: Sequence[Any], axis: int | None = 0) -> Any:
    if axis is None:
        arrays, axis = list(map(raveled, arrays)), 0
    result = call("concatenate", list(map(cells, arrays)), axis)
    axis = normalize_axis_index(axis, result.ndim)
    sides = [[(axes.of(x)[at], axes.shape_of(x)[at]) for x in arrays] for at in range(result.ndim)]
    along = [_end_to_end(x) if at == axis else axes.common(x) for at, x in enumerate(sides)]
    return tied(result, along)


def _end_to_end(sides: Sequence[tuple[RowSet | None, int]]) -> RowSet | None:
    if not (parts := [rows for rows, _ in sides if rows]):
        return None
    present = concatenate([rows.bits if rows else constant(1, (n,)) for rows, n in sides], 0)
    order = [
        concatenate([key if j == i else constant(0, (n,)) for j, (_, n) in enumerate(sides)], 0)
        for i, (rows, _) in enumerate(sides)
        for key in (rows.order if rows else ())
    ]
    places = public(np.repeat(np.arange(len(sides)), [n for _, n in sides]))
    return _made_of(parts, present, [places, *order] if order else [])


def _each(name: str, arrays: Sequence[Any], *args: Any) -> list[Any]:
    return [reshaped(name, x, *args) for x in arrays]


def stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    call("stack", list(map(cells, arrays)), axis)  # For its errors.
    return concatenated(_each("expand_dims", arrays, axis), axis)


def hstack(tup: Sequence[Any]) -> Any:
    arrays = _each("atleast_1d", tup)
    return concatenated(arrays, int(len(axes.of(arrays[0])) > 1))


def column_stack(tup: Sequence[Any]) -> Any:
    arrays = _each("atleast_1d", tup)
    return concatenated([x if x.ndim > 1 else reshaped("expand_dims", x, 1) for x in arrays], 1)


JOINING: dict[str, Callable[..., Any]] = {
    "concatenate": concatenated,
    "stack": stack,
    "hstack": hstack,
    "column_stack": column_stack,
    "vstack": lambda tup: concatenated(_each("atleast_2d", tup)),
    "dstack": lambda tup: concatenated(_each("atleast_3d", tup), 2),
}


def from_lists(x: Any) -> Any:
    """One array of a list that holds arrays with hidden rows, as NumPy would make it."""
    if isinstance(x, list | tuple | np.ndarray) and axes.holds_rows(x):
        return stack(list(map(from_lists, x)))
    return x
