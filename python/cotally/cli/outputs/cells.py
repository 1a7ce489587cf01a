"""Single values of NumPy and pandas as those of Python."""

import datetime
import json
import math
import sys
from typing import Any, TypeAlias

import numpy as np

from cotally.text import legible

# None is a missing value, bytes are hex, and a length of time is a number of days.
Cell: TypeAlias = bool | int | float | str | datetime.date | None


def is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")  # Whoever made such a value has imported it.
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def cell_of(value: Any) -> Cell:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.char}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, int | str | None):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, datetime.timedelta):
        days = value / datetime.timedelta(days=1)
        return int(days) if days.is_integer() else days
    if isinstance(value, datetime.datetime) and _is_a_day(value):
        return value.date()
    return value if isinstance(value, datetime.date) else str(value)


def _is_a_day(moment: datetime.datetime) -> bool:
    is_midnight = moment.time() == datetime.time() and not getattr(moment, "nanosecond", 0)
    return is_midnight and moment.tzinfo is None


def cells_of(values: Any) -> list[Cell]:
    """Of a flat array, a Series or an index."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biu":
        return [*values.tolist()]
    if values.dtype == np.float64:
        return [None if math.isnan(value) else value for value in values.tolist()]
    cells = [*map(cell_of, values)]
    if not any(isinstance(cell, datetime.datetime) for cell in cells):
        return cells
    midnight = datetime.time()  # Among times, it is written like the others.
    return [
        datetime.datetime.combine(x, midnight) if type(x) is datetime.date else x for x in cells
    ]


def as_json(cell: Cell) -> bool | int | float | str | None:
    if isinstance(cell, datetime.date):
        return cell.isoformat()
    return str(cell) if isinstance(cell, float) and math.isinf(cell) else cell


def as_label(value: Any) -> str:
    """As the key of a JSON object."""
    if type(value) in (int, str):
        return str(value)
    cell = as_json(cell_of(value))
    return cell if isinstance(cell, str) else json.dumps(cell)


def as_text(cell: Cell) -> str:
    """For a terminal or a plot."""
    return "NaN" if cell is None else legible(str(cell))
