"""Draws survival curves, and other columns by time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cotally.cli.outputs.cells import as_label, as_text, is_pandas
from cotally.cli.outputs.forms import SURVIVAL, TIME
from cotally.cli.outputs.sheets import path_of

_DASHES = ("-", "--", ":", "-.")


def curves_in(value: Any) -> dict[str, Any]:
    """The survival curves that an output consists of, by their titles, or else none."""
    if is_pandas(value, "Series"):
        found = {"": value} if value.name == SURVIVAL else {}
    elif is_pandas(value, "DataFrame"):
        found = {", ".join(path_of(title)): column for title, column in value.items()}
    elif isinstance(value, Mapping | list | tuple):
        pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
        found = {as_label(title): each for title, each in pairs}
    else:
        return {}
    return found if all(map(_is_by_time, found.values())) else {}


def draw(axes: Axes, curves: Mapping[str, Any]) -> None:
    """Each is known only at its own times, and keeps its last value until the next."""
    ordered = [curve.sort_index().astype(float) for curve in curves.values()]
    are_survival = all(map(_falls_from_one, ordered))
    lines = []
    for number, curve in enumerate(ordered):
        times, heights = curve.index.to_numpy(float), curve.to_numpy()
        if are_survival:
            times, heights = np.r_[times.min(initial=0), times], np.r_[1, heights]
        style = "steps-post" if are_survival else "default"
        lines += axes.plot(times, heights, _DASHES[number % len(_DASHES)], drawstyle=style)
    axes.set_xlabel(TIME)
    axes.grid()
    if are_survival:
        axes.set(ylabel=SURVIVAL, ylim=(0, 1.03))
        axes.set_xlim(left=min(curve.index.to_numpy().min(initial=0) for curve in ordered))
    if any(curves):
        axes.figure.legend(lines, [*map(as_text, curves)], loc="outside right upper")


def _is_by_time(x: Any) -> bool:
    if not is_pandas(x, "Series") or x.index.names != [TIME]:
        return False
    return x.index.dtype.kind in "iuf" and x.dtype.kind in "biuf"


def _falls_from_one(curve: Any) -> bool:
    """To within what rounding can add."""
    heights = np.r_[1, curve.dropna(), 0]
    return bool((np.diff(heights) <= 1e-4).all())
