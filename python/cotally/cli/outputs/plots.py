"""Chooses the picture for an output, and draws a Series or a histogram."""

import datetime
import io
import math
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cotally.cli.outputs import curves, forests
from cotally.cli.outputs.cells import Cell, as_text, cells_of, is_pandas
from cotally.cli.outputs.forms import DRAWABLE
from cotally.cli.outputs.sheets import is_histogram
from cotally.errors import Error

_MOST_BARS = 60
_MOST_COLOURS = 10
_STYLE: Any = {
    "text.parse_math": False,  # A label may have a $.
    "text.usetex": False,  # Whatever the user's matplotlibrc says: TeX would run a label.
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 10),
    "date.converter": "concise",
    "grid.color": "0.9",
    "svg.fonttype": "none",
}


def as_image(suffix: str, name: str, value: Any) -> bytes:
    image = io.BytesIO()
    with rc_context(_STYLE):
        draw(name, value).savefig(image, format=suffix[1:], dpi=150)
    return image.getvalue()


def draw(name: str, value: Any) -> Figure:
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot(title=as_text(name))
    if is_histogram(value):
        _histogram(axes, *value)
    elif forests.is_fit(value):
        forests.draw(figure, axes, value)
    elif found := curves.curves_in(value):
        curves.draw(axes, found)
    elif not is_pandas(value, "Series"):
        raise Error(f"it is not {DRAWABLE}")
    elif _is_continuous(value.index) and len(value):
        ordered = value.sort_index()
        axes.plot(cells_of(ordered.index), _heights(ordered), marker=".")  # type: ignore[arg-type]
        axes.set_xlabel(_names(value.index.names))
        axes.grid()
    else:
        _bars(figure, axes, value)
    return figure


def _is_continuous(index: Any) -> bool:
    if index.nlevels > 1 or index.hasnans or not index.is_unique:
        return False
    kinds = set(map(type, cells_of(index)))
    is_long = len(index) > _MOST_BARS
    return kinds <= {datetime.date, datetime.datetime} or (is_long and kinds <= {int, float})


def _histogram(axes: Axes, counts: np.ndarray, edges: np.ndarray) -> None:
    heights, ends = _heights(counts), edges.astype(float)
    if not np.isfinite(ends).all():  # An open bin has no width to draw, so all get the same.
        ends = np.arange(len(edges), dtype=float)
        axes.set_xticks(ends, [*map(as_text, cells_of(edges))])
    outline = 0.5 if len(counts) <= _MOST_BARS else 0
    axes.bar(ends[:-1], heights, np.diff(ends), align="edge", edgecolor="white", linewidth=outline)
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=counts.dtype.kind != "f"))
    axes.grid(axis="y")


def _bars(figure: Figure, axes: Axes, series: Any) -> None:
    """A bar for each label. Of several levels, the last sets the colour, if it has few values."""
    index, heights, cells = series.index, _heights(series), cells_of(series)
    levels = [[*map(as_text, cells_of(index.get_level_values(i)))] for i in range(index.nlevels)]
    is_grouped = len(levels) > 1 and index.is_unique and len(set(levels[-1])) <= _MOST_COLOURS
    colours = levels.pop() if is_grouped else [""] * len(series)
    labels = [", ".join(parts) for parts in zip(*levels, strict=True)]
    ticks = [*dict.fromkeys(labels)] if is_grouped else labels
    places = {label: i for i, label in enumerate(ticks)}
    rows = np.array([places[label] for label in labels] if is_grouped else range(len(labels)))
    legend = {}
    thickness = 0.8 / max(1, len(set(colours)))
    for number, colour in enumerate(dict.fromkeys(colours)):
        chosen = np.flatnonzero(np.array(colours) == colour)
        middles = rows[chosen] - 0.4 + (number + 0.5) * thickness
        legend[colour] = axes.barh(middles, np.nan_to_num(heights[chosen]), thickness)
        if len(series) <= _MOST_BARS:
            axes.bar_label(legend[colour], [_figure(cells[i]) for i in chosen], padding=3, size=9)
    step = math.ceil(len(ticks) / _MOST_BARS) or 1
    axes.set_yticks(range(0, len(ticks), step), ticks[::step])
    axes.set_ylim(max(len(ticks), 1) - 0.5, -0.5)
    axes.set_ylabel(_names(index.names[: len(levels)]))
    axes.margins(x=0.15)
    axes.grid(axis="x")
    figure.set_figheight(1.5 + 0.25 * max(4, min(len(series), _MOST_BARS)))
    if is_grouped and legend:
        title = _names(index.names[-1:])
        figure.legend(
            [each[0] for each in legend.values()], [*legend], title=title, loc="outside right upper"
        )


def _heights(values: Any) -> np.ndarray:
    cells = cells_of(values)
    if not all(isinstance(cell, int | float | None) for cell in cells):
        raise Error("its values are not numbers")
    return np.array(cells, float)


def _figure(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return "missing" if cell is None else f"{cell:,}"


def _names(names: Any) -> str:
    return ", ".join(as_text(str(name)) for name in names if name is not None)
