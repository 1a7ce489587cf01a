"""Newton's method for a likelihood, and the table of a fit. See `docs/spec/models.md`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cotally.frontend.loops import iterate
from cotally.frontend.recorder import holds
from cotally.stats import tails
from cotally.stats.formulas import Design
from cotally.stats.smooth import FINE
from cotally.stats.whole import scale_of, whole

MAX_STEPS = 15
_LARGEST = 2**20  # No coefficient of a column of whole numbers is larger.
_WORST_CONDITION = 1e12
LEAST_VARIANCE = 2**24  # Of a rounded column, in its units. With less, the rounding would show.


class Slope(NamedTuple):
    """Of the log-likelihood at some coefficients."""

    gradient: Any
    information: Any
    weight: Any  # That of all rows together.
    is_sound: Any  # Whether all the rows' numbers were in range.


class Fit(NamedTuple):
    coefficients: Any
    information: Any
    is_sound: Any


def maximum(
    slope_at: Callable[[Any], Slope],
    one: int,
    x: Any,
    start: Any,
    max_steps: int,
    *,
    shown: Callable[[Any], Any] = lambda beta: beta,
    damped: Callable[[Any, Any, Any], Any] = lambda change, *_: change,
) -> Fit:
    """`slope_at` takes the rows' predictors times FINE, and gives its sums times `one`.

    The coefficients are `shown` before each step. A column of zeros keeps the coefficient 0.
    `damped` takes a step, its unit, and the step before if that went too far, or else zeros.
    """
    gram, finer = x.T @ x, 4 * scale_of(x)
    unit = FINE * finer

    def limited(beta: Any) -> Any:
        return np.clip(beta, -_LARGEST * unit, _LARGEST * unit)

    def in_units(beta: Any) -> Any:
        return limited(whole(np.nan_to_num(beta) * unit))

    def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
        beta = shown(state[0])
        gradient, information, weight, is_sound = slope_at(x @ beta // finer)
        change = solved(padded(information, gram), gradient)
        is_sound = is_sound & ~np.isnan(change).any()
        gradient = limited(gradient // (one // 2**32))
        change = damped(in_units(change), unit, state[2] * (state[2] @ gradient < 0))
        # The change in standard errors, squared. Rounding alone leaves it below weight / 2**48.
        decrement = abs(change @ gradient)
        is_small = decrement <= unit * (2**5 + weight // (one * 2**16))
        return limited(beta + change), information, change, is_small & is_sound, is_small

    first = in_units(start), 0 * gram, whole(0 * gram[0]), False, False
    (beta, information, change, is_sound, _), _ = iterate(
        step, first, lambda _, new: new[-1], max_steps=max_steps
    )
    # Under separation the likelihood levels off, but each step still moves some row by about 1.
    change = change / unit
    return Fit(beta / unit, information, is_sound & (change @ gram @ change < 0.1))


def padded(matrix: Any, gram: Any) -> Any:
    """Regular in spite of any column of zeros, such as that of a level which no row has."""
    return matrix + np.diag(np.diag(gram) == 0)


def solved(a: Any, b: Any) -> Any:
    """For a symmetric matrix. As on secrets, the result is missing if that is nearly singular."""
    if holds((a, b)):
        return np.linalg.solve(a, b)
    scales = np.sqrt(np.maximum(np.diag(a), 1))
    balanced = a / scales / scales[:, None]
    if np.linalg.cond(balanced) > _WORST_CONDITION:
        return np.full(np.shape(b), np.nan)
    return (np.linalg.solve(balanced, (b.T / scales).T).T / scales).T


def table(
    model: Design, gram: Any, fit: Fit, variance: Any, unit: Any = 1, worst: float | None = None
) -> Any:
    """The coefficients' covariance is `variance` over the information, before each is in `unit`."""
    information = padded(fit.information, gram)
    sizes = np.maximum(np.diag(information), 1)
    # Unlike the diagonal of the inverse, these factors do not depend on the columns' units.
    inflation = np.diag(solved(information, np.diag(sizes)))
    squares = np.maximum(inflation, 1) * variance / sizes
    is_sound = fit.is_sound & model.is_finite & (inflation > 0.5).all()
    # What the other columns leave of a rounded one must be well above its rounding.
    least = np.ones_like(model.x[:, 0]).sum() * LEAST_VARIANCE * inflation
    is_sound = is_sound & ~(model.is_rounded & (np.diag(gram) < least)).any()
    if worst:
        is_sound = is_sound & (squares * np.diag(gram) < worst).all()
    errors, is_known = np.sqrt(squares), is_sound & (np.diag(gram) > 0)
    scale = unit / model.units
    with np.errstate(all="ignore"):
        columns = {
            "coef": fit.coefficients * scale,
            "se": errors * scale,
            "p": tails.normal(fit.coefficients / errors),
        }
    columns = {name: np.where(is_known, x, np.nan) for name, x in columns.items()}
    return pd.DataFrame(columns, index=model.names)
