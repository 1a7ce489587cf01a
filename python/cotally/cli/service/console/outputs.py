"""A result's outputs as tables, plots and files, made by the code that makes the command's."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from threading import Lock
from typing import Any

import numpy as np

from cotally.cli.outputs.cells import as_label, is_pandas
from cotally.cli.outputs.formats import FORMATS, MOST_SHEET_COLUMNS, MOST_SHEET_ROWS
from cotally.cli.outputs.sheets import Sheet, is_histogram, sheet_of
from cotally.cli.outputs.stored import restored
from cotally.cli.outputs.terminal import spelt
from cotally.errors import Error

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 200, 40, 2000  # That a page shows.
_MOST_DRAWN = 5000
_SEALED = b"cotally sealed"
_DRAWING = Lock()  # Matplotlib's settings are global.


class Piece:
    """An output, or a part of one whose parts do not make one table."""

    def __init__(self, name: str, value: Any, is_private: bool) -> None:
        self.name, self._value, self.is_private = name, value, is_private
        self.is_sealed = isinstance(value, bytes) and value.startswith(_SEALED)
        self.is_split = _is_container(value) and not _is_rectangular(value)

    @cached_property
    def _sheet(self) -> Sheet | None:
        value = self._value
        if self.is_split or self.is_sealed or getattr(value, "ndim", 0) > 2:
            return None
        return sheet_of(self.name, value)

    @property
    def size(self) -> tuple[int, int]:
        columns = self._sheet.columns if self._sheet else []
        return max(map(len, columns), default=0), len(columns)

    @property
    def table(self) -> dict[str, Any] | None:
        """Its first rows and columns, unless it is a single value."""
        if self._sheet is None or not (_is_container(self._value) or np.ndim(self._value)):
            return None
        columns = [each[:_MOST_ROWS] for each in self._sheet.columns[:_MOST_COLUMNS]]
        return {
            "header": self._sheet.header[:_MOST_COLUMNS],
            "numeric": [set(map(type, each)) <= {int, float, type(None)} for each in columns],
            "rows": [
                [x if x is None else str(x) for x in row] for row in zip(*columns, strict=True)
            ],
        }

    @property
    def text(self) -> str | None:
        """None if it is too long."""
        if getattr(self._value, "size", 1) > _MOST_CHARACTERS:
            return None
        text = spelt(self.name, self._value)
        return text if len(text) <= _MOST_CHARACTERS else None

    @property
    def is_for_a_plot(self) -> bool:
        """Whether it is of a kind that `--plot` may draw."""
        parts = _parts(self._value).values() if self.is_split else [self._value]
        return is_histogram(self._value) or all(is_pandas(each, "Series") for each in parts)

    @property
    def is_too_large_to_draw(self) -> bool:
        parts = _parts(self._value).values() if _is_container(self._value) else [self._value]
        return sum(getattr(each, "size", 1) for each in parts) > _MOST_DRAWN

    @cached_property
    def plot(self) -> bytes | None:
        """In SVG."""
        is_candidate = self.is_for_a_plot or is_pandas(self._value, "DataFrame")
        if not is_candidate or self.is_too_large_to_draw or not can_draw():
            return None
        try:
            return self._image(".svg")
        except (Error, ValueError, OverflowError):
            return None

    @property
    def suffixes(self) -> list[str]:
        if self.is_sealed:
            return ["sealed"]
        rows, columns = self.size
        fits = rows <= MOST_SHEET_ROWS and columns <= MOST_SHEET_COLUMNS
        sheets = ["csv", *["xlsx"] * fits] if self._sheet else []
        raw = ["bin"] * isinstance(self._value, bytes)
        return [*sheets, "json", *raw, *(["svg", "png"] if self.plot else [])]

    def content(self, suffix: str) -> bytes:
        """For one of its `suffixes`."""
        if suffix in ("sealed", "bin"):
            return bytes(self._value)
        if suffix in ("svg", "png"):
            return (suffix == "svg" and self.plot) or self._image(f".{suffix}")
        return FORMATS[f".{suffix}"](self.name, self._value)

    def _image(self, suffix: str) -> bytes:
        with _DRAWING:
            from cotally.cli.outputs.plots import as_image

            return as_image(suffix, self.name, self._value)


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def pieces_of(result: Mapping[str, Any]) -> list[Piece]:
    """None in a result that has no `values`, as those of a job that failed."""
    return [
        piece
        for name, form in result.get("values", {}).items()
        for piece in _pieces(name, restored(form), name not in result["result"]["outputs"])
    ]


def _pieces(name: str, value: Any, is_private: bool) -> Iterator[Piece]:
    yield (piece := Piece(name, value, is_private))
    for label, part in _parts(value).items() if piece.is_split else ():
        yield from _pieces(f"{name}.{as_label(label)}", part, is_private)


def _is_container(value: Any) -> bool:
    return isinstance(value, Mapping | tuple)


def _parts(value: Any) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else dict(enumerate(value))


def _is_rectangular(value: Any) -> bool:
    parts = _parts(value).values()
    if any(_is_container(each) or hasattr(each, "iloc") for each in parts):
        return False
    shapes = {getattr(each, "shape", ()) for each in parts}
    return is_histogram(value) or (len(shapes) <= 1 and all(len(x) <= 1 for x in shapes))
