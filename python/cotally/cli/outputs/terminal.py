"""An output for people to read. Nothing is cut short."""

import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from cotally.cli.outputs.cells import Cell, as_label, as_text, cell_of, is_pandas
from cotally.cli.outputs.sheets import Sheet, is_histogram, sheet_of
from cotally.text import columns, legible

_WIDEST_LIST = 60


def spelt(name: str, value: Any) -> str:
    if is_pandas(value, "Series") or is_pandas(value, "DataFrame") or is_histogram(value):
        return _table(sheet_of(name, value))
    if isinstance(value, Mapping):
        items = ((as_label(key), spelt(as_label(key), item)) for key, item in value.items())
        return "\n".join(_entry(label, text) for label, text in items)
    if isinstance(value, list | tuple):
        parts = [spelt(name, item) for item in value]
        if "\n" in (line := f"[{', '.join(parts)}]"):
            return "\n".join(_entry(str(i), part) for i, part in enumerate(parts))
        return line if len(line) <= _WIDEST_LIST else "\n".join(parts)
    if not isinstance(value, np.ndarray) or not value.ndim:
        return as_text(cell_of(value[()] if isinstance(value, np.ndarray) else value))
    return np.array2string(
        value,
        max_line_width=100,
        separator=", ",
        threshold=sys.maxsize,
        floatmode="unique",
        formatter=None if value.dtype.kind in "biuf" else {"all": lambda x: as_text(cell_of(x))},
    ).replace("nan", "NaN", -1 if value.dtype.kind == "f" else 0)


def _entry(label: str, text: str) -> str:
    label = legible(label)
    return f"{label}:\n{textwrap.indent(text, '  ')}" if "\n" in text else f"{label}: {text}"


def _table(sheet: Sheet) -> str:
    numeric = [i for i, column in enumerate(sheet.columns) if _is_numeric(column)]
    texts = [
        _on_the_point(column) if i in numeric else [*map(as_text, column)]
        for i, column in enumerate(sheet.columns)
    ]
    rows = [*zip(*texts, strict=True)]
    return columns([sheet.header, *rows], numeric) + ("" if rows else "\n(no rows)")


def _is_numeric(column: list[Cell]) -> bool:
    return set(map(type, column)) <= {int, float, type(None)}


def _on_the_point(column: list[Cell]) -> list[str]:
    """Pads numbers on the right, so that their decimal points line up."""
    parts = [as_text(cell).partition(".") for cell in column]
    width = max((len(point + digits) for _, point, digits in parts), default=0)
    return [whole + (point + digits).ljust(width) for whole, point, digits in parts]
