"""Draws a fit as a forest plot: each term's coefficient, with its 95% interval."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cotally.cli.outputs.cells import as_text, is_pandas
from cotally.cli.outputs.forms import FIT
from cotally.cli.outputs.sheets import path_of
from cotally.errors import Error

_Z = NormalDist().inv_cdf(0.975)
_MOST_TERMS = 200


def is_fit(value: Any) -> bool:
    return is_pandas(value, "DataFrame") and set(FIT) <= set(value.columns)


def draw(figure: Figure, axes: Axes, fit: Any) -> None:
    # The intercept is no effect, and its scale would hide those of the others.
    if len(fit) > 1:
        fit = fit[[term != "Intercept" for term in fit.index]]
    if len(fit) > _MOST_TERMS:
        raise Error(f"it has more than {_MOST_TERMS} terms")
    coef, se, p = (fit[name].to_numpy(float) for name in FIT)
    rows, reach = np.arange(len(fit)), _Z * abs(se)
    axes.axvline(0, color="0.4", linewidth=1)
    axes.errorbar(coef, rows, xerr=reach, fmt="s", capsize=3)
    axes.set_yticks(rows, [as_text(", ".join(path_of(term))) for term in fit.index])
    axes.set_ylim(max(len(fit), 1) - 0.5, -0.5)
    axes.set_xlabel("coefficient, with its 95% interval")
    axes.grid(axis="x")
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(rows, [*map(_figures, coef, reach, p)])
    figures.tick_params(length=0, labelsize=9)
    figures.spines["right"].set_visible(False)
    figure.set_size_inches(9, 1.3 + 0.35 * max(3, len(fit)))


def _figures(coef: float, reach: float, p: float) -> str:
    if math.isnan(coef):
        return "missing"
    interval = "" if math.isnan(reach) else f" ({coef - reach:.3g} to {coef + reach:.3g})"
    chance = "" if math.isnan(p) else ", p < 0.001" if p < 0.001 else f", p = {p:.3f}"
    return f"{coef:.3g}{interval}{chance}"
