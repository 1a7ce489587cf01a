"""Cox's model of proportional hazards, with Efron's treatment of ties."""

from typing import Any

import numpy as np

from cotally.frontend.functions import recorded
from cotally.lower.core.graph import refuse
from cotally.lower.relational import risk_sets
from cotally.lower.relational.risk_sets import ONE, RISK
from cotally.stats import newton, smooth
from cotally.stats.columns import as_numbers
from cotally.stats.formulas import design
from cotally.stats.whole import scale_of, whole

_LOWEST, _HIGHEST = -26, 17  # Logarithms of a row's risk, which is 1 at the columns' means.
_WORST_INFLATION = 1e8  # Beyond it, the roundings of the means would show in a standard error.
_LONGEST_STEP = 4  # In the logarithm of the risk, for a row that is far from the means.

_efron = recorded(risk_sets.efron, "stats.")


def cox(
    formula: str, data: Any, *, duration: str, event: str, max_steps: int = newton.MAX_STEPS
) -> Any:
    """Fits a model such as "age + C(ward)". Gives `coef`, `se` and `p` for each term.

    The column `event` is 1 where the event came at that `duration`, and 0 for a censored row.
    Every party learns the number of Newton steps. Without convergence the values are missing.
    """
    if not (isinstance(duration, str) and isinstance(event, str)):
        raise refuse('duration and event must be the names of columns, as in duration="days"')
    model = design(formula, data, duration, event)
    times, flags = model.outcome[0], as_numbers(model.outcome[1], "event")
    is_possible = ((flags < 0) | (flags * (1 - flags) != 0)).sum() == 0
    rows, scale = np.maximum(np.ones_like(model.x[:, 0]).sum(), 1), scale_of(model.x)
    x = model.x - np.clip(model.x.sum(axis=0) // rows, -scale, scale)  # For the range alone.
    # The large cells weigh most in this mean size. A maximum would be one row's own value.
    reach = (abs(x) * x * x).sum(axis=0) / np.maximum((x * x).sum(axis=0), 1)
    reach = whole(np.clip(reach, 0, 2 * scale))

    def slope_at(eta: Any) -> newton.Slope:
        risks = smooth.exp(eta, _LOWEST, _HIGHEST, RISK)
        gradient, information, weight, is_in_range = _efron(times, flags, x, risks)
        return newton.Slope(gradient, information, weight, is_possible & is_in_range)

    def damped(change: Any, unit: Any, too_far: Any) -> Any:
        """A step back goes at most half the way, so that the steps cannot go round in a circle."""
        length, last = (abs(step) @ reach * 16 // unit for step in (change, too_far))
        most = np.where(last > 0, np.clip(last // 2, 4, 16 * _LONGEST_STEP), 16 * _LONGEST_STEP)
        return change * 16 // np.maximum(length * 16 // most, 16)

    start = np.zeros(len(model.names))
    fit = newton.maximum(slope_at, ONE, x, start, max_steps, damped=damped)
    return newton.table(model, x.T @ x, fit, ONE, worst=_WORST_INFLATION)
