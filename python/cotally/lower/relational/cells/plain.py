"""Reads a program's plain labels, dates and missing marks as public columns."""

import datetime
import sys
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cotally.io.cells.keys import KeyCoder
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.ints import public
from cotally.lower.core.layout import Array
from cotally.lower.numbers import constants
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import categories, periods, texts, times
from cotally.lower.relational.cells.columns import Column, Kind
from cotally.types import Key

_DATES = (datetime.date, np.datetime64)
_SPANS = (datetime.timedelta, np.timedelta64)


def is_missing(x: object) -> bool:
    if isinstance(x, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(np.isnan(x))
    pandas = sys.modules.get("pandas")
    return x is None or (pandas is not None and (x is pandas.NA or x is pandas.NaT))


def is_numeric(x: object) -> bool:
    """Whether NumPy's meaning needs no help with it."""
    array = _as_array(x)
    if array.dtype != object:
        return array.dtype.kind in "biuf"
    return all(
        isinstance(item, float) or (not is_missing(item) and _kind_of(item) == "number")
        for item in array.flat
    )


def column_of(x: object, like: Column | None = None) -> Column:
    """Beside `like`, text is read as a date or a key, and a number as a label or a key."""
    if (dtype := getattr(x, "dtype", None)) is not None and dtype.name == "category":
        cells: Any = getattr(x, "array", x)
        column = categories.listed(cells.codes, tuple(dtype.categories), dtype.ordered)
        return replace(column, is_categorical=True)
    array = _as_array(x)
    wanted = like.kind if like else "number"
    if array.dtype.kind in "biu" and wanted == "number":
        return Column(constants.from_plain(array))
    items = list(array.flat)
    kinds = {_kind_of(item) for item in items if not is_missing(item)}
    if not kinds:
        return (like or Column(constants.from_plain(0.0))).blank(array.shape)
    if like and wanted == "key":
        return _hashed(items, like).moved(lambda ints: ints.reshape(array.shape))
    gaps = np.reshape([is_missing(item) for item in items], array.shape)
    if wanted == "text":
        return texts.of_plain(items, gaps)
    kind: Kind
    if wanted in ("date", "days", "period") and kinds <= {wanted, "category"}:
        kind = wanted
    elif wanted == "category" or len(kinds) > 1:
        kind = "category"
    else:
        kind = kinds.pop()
    if kind == "category":
        labels = in_order([item for item in items if not is_missing(item)])
        places = {label: at for at, label in enumerate(labels)}
        positions = [-1 if is_missing(item) else places[item] for item in items]
        return replace(categories.listed(np.reshape(positions, array.shape), labels), is_text=True)
    if kind == "period":
        return periods.of_plain(items, gaps, like)
    if kind != "number":
        return times.of_plain(items, gaps, kind, like)
    numbers = np.array([item for item in items if not is_missing(item)], object)
    # Each gap repeats a number, so that it changes neither their kind nor their range.
    filled = numbers[np.maximum(np.cumsum(~gaps) - 1, 0)].reshape(array.shape)
    return Column(replace(constants.from_plain(filled), missing=public(gaps)))


def as_text(column: Column) -> Column:
    """A category without its declared order, as pandas' plain text."""
    if column.kind != "category":
        return column
    column = categories.relabelled(column, in_order(column.labels))
    return replace(column, is_text=True, is_categorical=False)


def is_sorted_text(column: Column) -> bool:
    """Whether it acts as plain text, and not as a categorical with an order of its own."""
    labels = column.labels
    if column.is_text or column.is_categorical or column.kind != "category":
        return column.is_text
    return all(isinstance(label, str) for label in labels) and labels == in_order(labels)


def united(*lists: Sequence[Hashable]) -> tuple[Hashable, ...]:
    """All these labels. Sorted lists stay sorted, as text would be; others keep their order."""
    labels = [label for each in lists for label in each]
    is_text = all(isinstance(label, str) for label in labels)
    if is_text and all(tuple(each) == in_order(each) for each in lists):
        return in_order(labels)
    return tuple(dict.fromkeys(labels))


def in_order(labels: Sequence[Any]) -> tuple[Hashable, ...]:
    """Distinct labels, in the order in which pandas groups them: numbers before text."""
    distinct = dict.fromkeys(x.item() if isinstance(x, np.generic) else x for x in labels)
    return tuple(sorted(distinct, key=lambda label: (isinstance(label, str), label)))


def _hashed(items: Sequence[Any], like: Column) -> Column:
    gaps = np.array([is_missing(item) for item in items])
    coder = KeyCoder("key", Key(like.ignore_case), (None,))
    cells = [0 if gap else item for item, gap in zip(items, gaps, strict=True)]
    hashes = coder.code_cells(cells, lambda at: str(current().here()))
    current().hashes[None] += len(hashes)
    return like.having(Value(public(hashes), "int", 1, public(gaps)))


def _as_array(x: object) -> Array:
    if isinstance(x, list | tuple):
        return np.array(x, object)
    array = np.asarray(x, object if isinstance(x, str) else None)  # NumPy would cut final NULs.
    return array.astype(object) if array.dtype.kind == "U" else array


def _kind_of(x: object) -> Kind:
    if isinstance(x, _DATES):
        return "date"
    pandas = sys.modules.get("pandas")
    if isinstance(x, _SPANS) or (pandas and isinstance(x, pandas.offsets.Tick)):
        return "days"
    if pandas and isinstance(x, pandas.Period):
        return "period"
    if pandas and isinstance(x, pandas.offsets.BaseOffset):
        raise refuse(f"{x} follows the calendar, so it can only be added to times, with + or -")
    return "category" if isinstance(x, str) or type(x).__name__ == "Interval" else "number"
