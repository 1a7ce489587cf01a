"""Generalised linear models: linear, logistic and Poisson regression."""

from typing import Any

import numpy as np

from cotally.frontend.loops import reveal
from cotally.lower.core.graph import refuse
from cotally.stats import newton, smooth
from cotally.stats.formulas import Design, design
from cotally.stats.smooth import ONE
from cotally.stats.whole import counted, whole

_HIGHEST = 24  # The largest logarithm of an expected count.
_MOST_EVENTS = 2**34  # It is below exp(_HIGHEST - 1/8), so no row has reached the table's end.


def glm(
    formula: str,
    data: Any,
    family: str = "gaussian",
    reveal_steps: bool = False,
    *,
    max_steps: int = newton.MAX_STEPS,
) -> Any:
    """Fits a model such as "y ~ age + C(ward)". Gives `coef`, `se` and `p` for each term.

    The family is "gaussian", "binomial" or "poisson". The last two take Newton steps, whose number
    every party learns. With `reveal_steps` they also learn each step's coefficients, which lets
    owners of different rows work alone. A fit that does not converge gives missing values.
    """
    if not isinstance(family, str) or family not in ("gaussian", "binomial", "poisson"):
        raise refuse(f'family must be "gaussian", "binomial" or "poisson", not {family!r}')
    model = design(formula, data)
    x, gram = model.x, model.x.T @ model.x
    if family == "gaussian":
        return _least_squares(model, gram)
    y = whole(model.outcome * ONE)

    def binomial(eta: Any) -> newton.Slope:
        mean = smooth.logistic(eta)
        weights, is_sound = mean * (ONE - mean), ((y < 0) | (y > ONE)).sum() == 0
        return newton.Slope(x.T @ (y - mean) * ONE, (x.T * weights) @ x, weights.sum(), is_sound)

    def poisson(eta: Any) -> newton.Slope:
        mean = smooth.exp(eta, smooth.LOWEST, _HIGHEST)
        is_sound = ((y < 0).sum() == 0) & (mean.sum() < _MOST_EVENTS * ONE)
        return newton.Slope(x.T @ (y - mean), (x.T * mean) @ x, mean.sum(), is_sound)

    slope_at, one = (binomial, ONE**2) if family == "binomial" else (poisson, ONE)
    shown = reveal if reveal_steps else lambda beta: beta
    fit = newton.maximum(slope_at, one, x, _start(model, gram, family), max_steps, shown=shown)
    return newton.table(model, gram, fit, one)


def _start(model: Design, gram: Any, family: str) -> Any:
    """By least squares, from means that are close to the outcomes themselves, as R does."""
    x, y = model.x, model.outcome
    if family == "binomial":
        weighted, targets = gram * 256, whole(y * 1244) - 622
    else:
        weights = whole(np.maximum(y, 0) * 8) + 1
        weighted = (x.T * weights) @ x * 256
        targets = weights * (whole(np.log(weights) * 256) - 532)
    return newton.solved(newton.padded(weighted, gram), x.T @ targets)


def _least_squares(model: Design, gram: Any) -> Any:
    (y, unit, is_rounded), x = counted(model.outcome, "outcome"), model.x
    regular, across, squares = newton.padded(gram, gram), x.T @ y, y @ y
    beta = newton.solved(regular, across)
    # With y as a further column, its inflation factor is its sum of squares over the residuals'.
    joint = np.vstack([np.column_stack([regular, across]), np.append(across, squares)])
    inflation = np.maximum(newton.solved(joint, np.append(0 * across, squares))[-1], 1)
    freedom = np.ones_like(y).sum() - (np.diag(gram) > 0).sum()
    variance = squares / inflation / np.maximum(freedom, 1)
    is_faint = (squares < freedom * newton.LEAST_VARIANCE) | (variance < newton.LEAST_VARIANCE)
    is_sound = ~np.isnan(beta).any() & ~(is_rounded & is_faint)
    return newton.table(model, gram, newton.Fit(beta, gram, is_sound), variance, unit)
