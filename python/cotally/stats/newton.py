"""Newton's method for a likelihood, and the table of a fit. See `docs/spec/models.md`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cotally.frontend.loops import iterate, reveal
from cotally.frontend.recorder import holds
from cotally.stats import tails
from cotally.stats.formulas import Design
from cotally.stats.smooth import FINE, ONE
from cotally.stats.whole import whole

MAX_STEPS = 15
UNIT = 2**78  # A coefficient is a whole number of 1 / UNIT,
_LARGEST = 2**20 * UNIT  # and no larger than this.
_WORST_CONDITION = 1e12


class Slope(NamedTuple):
    """Of the log-likelihood at some coefficients, in units of 1 / ONE."""

    gradient: Any
    information: Any
    weight: Any  # That of all rows together.
    is_sound: Any  # Whether all the rows' numbers were in range.


class Fit(NamedTuple):
    coefficients: Any
    information: Any
    is_sound: Any


def predictor(x: Any, coefficients: Any) -> Any:
    """In units of 1 / FINE."""
    return x @ coefficients // (UNIT // FINE)


def maximum(
    slope_at: Callable[[Any], Slope],
    start: Any,
    gram: Any,
    max_steps: int,
    reveal_steps: bool = False,
    damped: Callable[[Any], Any] = lambda change: change,
) -> Fit:
    """`gram` is X.T @ X. A column of zeros keeps the coefficient 0."""
    shown = reveal if reveal_steps else lambda x: x

    def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
        beta = shown(state[0])
        gradient, information, weight, is_sound = slope_at(beta)
        change = solved(padded(information, gram), gradient)
        has_failed = np.isnan(change).any()
        change = in_units(change)
        # This is the square of the change in standard errors. Rounding leaves it about weight / 2**52.
        decrement = change @ gradient
        is_small = decrement <= UNIT * ONE // 2**30 + weight * (UNIT // 2**50)
        beta = np.clip(beta + damped(change), -_LARGEST, _LARGEST)
        return beta, information, change, is_small & is_sound & ~has_failed, is_small

    start = (start, 0 * gram, 0 * start, False, False)
    (beta, information, change, is_sound, _), _ = iterate(
        step, start, lambda _, new: new[-1], max_steps=max_steps
    )
    # Under separation the likelihood levels off, but each step still moves some row by about 1.
    change = change / UNIT
    return Fit(beta / UNIT, information, is_sound & (change @ gram @ change < 0.1))


def in_units(coefficients: Any) -> Any:
    return np.clip(whole(np.nan_to_num(coefficients) * UNIT), -_LARGEST, _LARGEST)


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


def table(model: Design, gram: Any, fit: Fit, variance: Any, unit: Any = 1) -> Any:
    """The coefficients' covariance is `variance` over the information, before each is in `unit`."""
    information = padded(fit.information, gram)
    sizes = np.maximum(np.diag(information), 1)
    # Unlike the diagonal of the inverse, these factors do not depend on the columns' units.
    inflation = np.maximum(np.diag(solved(information, np.diag(sizes))), 1)
    errors = np.sqrt(inflation * variance / sizes)
    is_known = fit.is_sound & model.is_finite & (np.diag(gram) > 0)
    scale = unit / model.units
    with np.errstate(all="ignore"):
        columns = {
            "coef": fit.coefficients * scale,
            "se": errors * scale,
            "p": tails.normal(fit.coefficients / errors),
        }
    columns = {name: np.where(is_known, x, np.nan) for name, x in columns.items()}
    return pd.DataFrame(columns, index=model.names)
