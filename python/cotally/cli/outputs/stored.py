"""An output as JSON from which its tables, files and plots can be made again.

`plain` will not do for that, since it drops the names of an index and the types of its labels.
"""

import datetime
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from cotally.cli.outputs.cells import Cell, cell_of, cells_of, is_pandas

_TYPES: Mapping[str, type] = {"b": bool, "i": np.int64, "u": np.uint64, "f": float}


def stored(value: Any) -> dict[str, Any]:
    if is_pandas(value, "Series"):
        return {"series": _column(value), "name": stored(value.name), "index": _axis(value.index)}
    if is_pandas(value, "DataFrame"):
        columns = [_column(each) for _, each in value.items()]
        labels = [*map(stored, value.columns)]
        return {"table": columns, "columns": labels, "index": _axis(value.index)}
    if isinstance(value, np.ndarray):
        return {"array": _column(value.ravel()), "shape": [*value.shape]}
    if isinstance(value, Mapping):
        return {"dict": [[stored(key), stored(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return {"list": [*map(stored, value)]}
    return {"bytes": value.hex()} if isinstance(value, bytes) else {"cell": _spelt(cell_of(value))}


def restored(form: Mapping[str, Any]) -> Any:
    """It has the cells and labels that were stored, though not always their dtypes."""
    import pandas as pd

    match form:
        case {"series": column, "name": name, "index": index}:
            values = _array(column)
            return pd.Series(values, _index(index), values.dtype, restored(name))
        case {"table": columns, "columns": labels, "index": index}:
            series = {at: pd.Series(x, dtype=x.dtype) for at, x in enumerate(map(_array, columns))}
            rows = _index(index)
            frame = pd.DataFrame(series, pd.RangeIndex(len(rows)))
            titles = pd.Index([*map(restored, labels)], dtype=object, tupleize_cols=False)
            return frame.set_axis(rows).set_axis(titles, axis=1)
        case {"array": column, "shape": shape}:
            return _array(column).reshape(shape)
        case {"dict": items}:
            return {restored(key): restored(item) for key, item in items}
        case {"list": items}:
            return tuple(map(restored, items))  # It may be a label.
        case {"bytes": digits}:
            return bytes.fromhex(digits)
    return _read(form["cell"])


def _column(values: Any) -> dict[str, Any]:
    kind, cells = values.dtype.kind, cells_of(values)
    return {"kind": kind, "cells": cells if kind in "biu" else [*map(_spelt, cells)]}


def _axis(index: Any) -> list[dict[str, Any]]:
    return [
        {"name": stored(name), **_column(index.get_level_values(level))}
        for level, name in enumerate(index.names)
    ]


def _spelt(cell: Cell) -> object:
    if isinstance(cell, datetime.date):
        return {"time" if isinstance(cell, datetime.datetime) else "date": cell.isoformat()}
    return {"real": str(cell)} if isinstance(cell, float) and math.isinf(cell) else cell


def _read(cell: Any) -> Any:
    if not isinstance(cell, dict):
        return cell
    if "time" in cell:
        import pandas as pd  # Python's own times lack nanoseconds.

        return pd.Timestamp(cell["time"])
    return datetime.date.fromisoformat(cell["date"]) if "date" in cell else float(cell["real"])


def _array(column: Mapping[str, Any]) -> np.ndarray:
    kind, cells = column["kind"], [*map(_read, column["cells"])]
    if kind == "f" or None not in cells:
        with suppress(KeyError):
            return np.array(cells, _TYPES[kind])
    return np.array(cells, object)


def _index(levels: Any) -> Any:
    import pandas as pd

    names, arrays = [restored(each["name"]) for each in levels], [*map(_array, levels)]
    if len(arrays) == 1:
        return pd.Index(arrays[0], dtype=arrays[0].dtype, name=names[0])
    # From arrays, pandas would turn integers beside a missing label into floats.
    codes, labels = zip(*map(pd.factorize, arrays), strict=True)
    distinct: list[Any] = [pd.Index(each, dtype=each.dtype) for each in labels]
    return pd.MultiIndex(distinct, codes, names=names)
