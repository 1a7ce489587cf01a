"""Python values: numbers, nested lists, and the arrays of NumPy and pandas."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import Cell, Locate, Unreadable, at, listed, name_key, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.notation import is_number

_MAX_AXES = 32
MASKED = Unreadable("the value is masked", is_gap=True)


def read_value(value: Any, coder: Coder) -> np.ndarray:
    pandas = sys.modules.get("pandas")  # Whoever holds a DataFrame has imported it.
    if pandas and isinstance(value, pandas.DataFrame):
        return _read_frame(value, coder)
    if pandas and isinstance(value, pandas.Series):
        coder.check_shape(value.shape)
        return coder.code_array(value.to_numpy(), partial(row_label, value.index, ""))
    if _is_array(value):
        return read_array(np.asanyarray(value), coder)
    if isinstance(value, str) and "." in value and not is_number(value) and os.path.isfile(value):
        raise InputError(f"{shown(value)} is text; to read that file, pass a pathlib.Path")
    cells: list[Cell] = []
    shape = _flatten(value, (), cells)
    if not _is_nested(value):
        coded = coder.code_cells(cells, lambda _: "")  # First, to say what a dict or a set is.
        coder.check_shape(shape)
        return coded.reshape(shape)
    if shape == (0,) and coder.shape:
        shape = (0, *(axis or 0 for axis in coder.shape[1:]))
    coder.check_shape(shape)
    return coder.code_cells(cells, _locator(shape, "")).reshape(shape)


def read_array(array: np.ndarray, coder: Coder, source: str = "") -> np.ndarray:
    coder.check_shape(array.shape, source)
    locate = _locator(array.shape, source)
    if array.dtype.kind not in coder.dtype_kinds:
        raise refusal(source, f"the array holds {array.dtype}, not {coder.noun}s")
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        raise refusal(locate(int(np.ma.getmaskarray(array).argmax())), MASKED.reason)
    return coder.code_array(np.asarray(array).ravel(), locate).reshape(array.shape)


def _read_frame(frame: Any, coder: Coder) -> np.ndarray:
    """Column by column, because a common dtype would round large integers and widen float32."""
    names = list(frame.columns)
    chosen = list(range(len(names)))
    shape = frame.shape
    if len(coder.shape) == 1:
        if len(names) != 1:
            chosen = [i for i in chosen if name_key(names[i]) == name_key(coder.name)]
        if len(chosen) != 1:
            raise InputError(f"pass one column of the DataFrame, which has {listed(names)}")
        shape = shape[:1]
    coder.check_shape(shape)
    columns = [
        coder.code_array(
            frame.iloc[:, i].to_numpy(),
            partial(row_label, frame.index, f", column {shown(names[i])}"),
        )
        for i in chosen
    ]
    return np.column_stack(columns).reshape(shape) if columns else np.zeros(shape, np.int64)


def row_label(labels: Any, column: str, index: int) -> str:
    label = shown(labels[index])
    return f"position {index}" + ("" if label == str(index) else f" (index {label})") + column


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic | type)


def _is_nested(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | bytearray)


def _flatten(value: Any, position: tuple[int, ...], cells: list[Cell]) -> tuple[int, ...]:
    """Appends the leaves to `cells` as they are, where NumPy would convert them to one dtype."""
    if _is_array(value):
        array: np.ndarray = np.asanyarray(value)
        if type(array) is np.ndarray:
            cells.extend(array.flat)
        else:
            cells.extend(MASKED if cell is np.ma.masked else cell for cell in array.flat)
        return array.shape
    if not _is_nested(value):
        cells.append(value)
        return ()
    if len(position) == _MAX_AXES:
        raise InputError("the lists are nested too deeply")
    if set(map(type, value)) <= {int, float, bool, str}:
        cells.extend(value)
        return (len(value),)
    shapes = [_flatten(item, (*position, i), cells) for i, item in enumerate(value)]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            uneven = f"the lists are uneven: this has shape {shape}, and the first {shapes[0]}"
            raise InputError(at(_position((*position, i)), uneven))
    return (len(shapes), *shapes[0])


def _position(axes: Sequence[int]) -> str:
    return f"position {axes[0] if len(axes) == 1 else list(axes)}" if axes else ""


def _locator(shape: tuple[int, ...], source: str) -> Locate:
    def locate(index: int) -> str:
        position = _position([int(axis) for axis in np.unravel_index(index, shape)])
        return ", ".join(filter(None, (source, position)))

    return locate
