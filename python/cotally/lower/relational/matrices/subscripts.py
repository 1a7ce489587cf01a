"""Indexing an array with hidden rows: by anything along its other axes, and by a mask along any."""

from typing import Any

import numpy as np

from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.relational.matrices import axes, shaping
from cotally.lower.relational.matrices.axes import Axes, call, cells, tied
from cotally.lower.relational.tables.frames import RowArray
from cotally.lower.traced.lifting import holds_secret, lift

_USE = "picking rows by their position"
_ALL = slice(None)


def getitem(x: RowArray, key: Any) -> Any:
    if _is_mask(key) and key.ndim == x.ndim > 1:
        axes.broadcast([x, key])
        return getitem(shaping.raveled(x), shaping.raveled(key))
    entries, along, is_masked = _parsed(x, key)
    picked = cells(x)[entries]
    return tied(picked.copy() if is_masked else picked, along)


def setitem(x: RowArray, key: Any, new: Any) -> None:
    if _is_mask(key) and key.ndim == x.ndim > 1 and not axes.of(new):
        axes.broadcast([x, key])
        cells(x)[cells(key)] = new
        return
    entries, along, is_masked = _parsed(x, key)
    old = cells(x)[entries]
    axes.broadcast([tied(old, along), new])
    kept = axes.mask(axes.presence(along))
    cells(x)[entries] = call("where", kept, cells(new), old) if is_masked else cells(new)


def _is_mask(entry: Any) -> bool:
    return holds_secret(entry) and getattr(entry, "dtype", None) == np.dtype(bool)


def _parsed(x: RowArray, key: Any) -> tuple[tuple[Any, ...], Axes, bool]:
    """The key for all the cells, the result's axes, and whether a secret mask hides more of it."""
    entries = list(key) if isinstance(key, tuple) else [key]
    spare = x.ndim - sum(map(_axes_taken, entries))
    along, at, is_masked = list(axes.of(x)), 0, False
    for place, entry in enumerate(entries):
        taken = spare if entry is ... else _axes_taken(entry)
        if spare < 0:
            raise IndexError(f"too many indices for an array of {x.ndim} dimensions")
        if _is_mask(entry):
            _check_beside_mask(entries[:place] + entries[place + 1 :], entry, x.ndim)
            along[at] = _masked(along[at], axes.shape_of(x)[at], entry)
            entries[place], is_masked = _ALL, True
        elif entry is not ... and not (isinstance(entry, slice) and entry == _ALL):
            axes.require(x, _USE, range(at, at + taken))
            entries[place] = axes.complete(entry, _USE)
        at += taken
    plain = tuple(np.zeros(lift(e).shape, int) if holds_secret(e) else e for e in entries)
    found = shaping.outlined(RowArray(cells(x), along), lambda outline: outline[plain])
    # Otherwise the key is wrong, and using it raises NumPy's error.
    return tuple(entries), found[0] if found else (), is_masked


def _axes_taken(entry: Any) -> int:
    if entry is None or entry is ...:
        return 0
    if isinstance(entry, slice) or holds_secret(entry):
        return 1
    array = np.asarray(entry)
    return array.ndim if array.dtype == bool else 1


def _check_beside_mask(others: list[Any], mask: Any, ndim: int) -> None:
    """NumPy pairs a mask with any other array, and may move its axis beside a number."""
    numbers = [x for x in others if not (x is ... or isinstance(x, slice | None))]
    is_simple = ndim == 2 and len(others) == 1 and isinstance(others[0], int | np.integer)
    if mask.ndim != 1 or (numbers and not is_simple):
        raise refuse("a secret mask picks along one axis; write x[mask][:, columns]")


def _masked(rows: RowSet | None, length: int, mask: Any) -> RowSet:
    (own,), (size,) = axes.of(mask), axes.shape_of(mask)
    found = axes.common([(rows, length), (own, size)])
    if size != length:
        raise IndexError(f"a mask of {size} elements does not match an axis of {length}")
    return (found or RowSet(length, Numbered(frozenset()))).filtered(lift(cells(mask)).ints)
