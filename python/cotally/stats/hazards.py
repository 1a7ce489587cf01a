"""Cox's model of proportional hazards, with Efron's treatment of ties.

The rows lie in falling order of duration, so those at risk at an event are the rows up to it.
"""

from typing import Any

import numpy as np
import pandas as pd

from cotally.stats import newton, smooth
from cotally.stats.formulas import design
from cotally.stats.smooth import ONE
from cotally.stats.whole import scale_of, whole

_LOWEST, _HIGHEST = -26, 17  # Logarithms of a row's risk, which is 1 at the columns' means.
_RISK = 2**36  # A risk of 1.
_LEAST, _MOST = _RISK // 2**20, _RISK * 2**24  # In between, a sum of risks has its digits.
_SHARE = 2**100  # A share of 1.
_MEAN = 2**32  # A mean of 1.
_WORST_INFLATION = 1e8  # Beyond it, the roundings of the means would show in a standard error.
_WIDEST = 2**184  # The largest field can still mask millions of numbers of this size.
_LONGEST_STEP = 4  # In any row's logarithm of the risk.


def cox(
    formula: str, data: Any, *, duration: str, event: str, max_steps: int = newton.MAX_STEPS
) -> Any:
    """Fits a model such as "age + C(ward)". Gives `coef`, `se` and `p` for each term.

    The column `event` is 1 where the event came at that `duration`, and 0 for a censored row.
    Every party learns the number of Newton steps. Without convergence the values are missing.
    """
    model = design(formula, data, duration, event)
    times, flags = model.outcome[0], model.outcome[1]
    events = whole((flags != 0).to_numpy() * 1)
    is_possible = ((flags < 0) | (flags * (1 - flags) != 0)).sum() == 0
    rows = np.maximum(np.ones_like(events).sum(), 1)
    x = model.x - model.x.sum(axis=0) // rows
    reach, limit = abs(x).max(axis=0, initial=0), scale_of(x) * _MEAN
    room = _WIDEST // (scale_of(x) ** 2 * scale_of(rows))

    # A tie is a run of d events at one time. At its l-th, l/d of it is at risk, and all before it.
    starts = ((times != times.shift()) | (flags != flags.shift())).to_numpy()
    ends = ((times != times.shift(-1)) | (flags != flags.shift(-1))).to_numpy()

    def around(values: Any) -> tuple[Any, Any]:
        """The sums of a matrix's rows before each row's tie, and up to its end."""
        sums = np.cumsum(values, axis=0)
        before = pd.DataFrame(np.where(starts[:, None], sums - values, np.nan)).ffill()
        through = pd.DataFrame(np.where(ends[:, None], sums, np.nan)).bfill()
        return whole(before.fillna(0).to_numpy()), whole(through.fillna(0).to_numpy())

    ones = np.ones_like(events)[:, None]
    first, last = around(ones)
    passed = np.cumsum(ones, axis=0) - first
    to_come, size = last - first - passed, last - first

    def at_risk(values: Any) -> Any:
        """Times the size of the tie."""
        before, through = around(values)
        return before * to_come + through * passed

    def slope_at(eta: Any) -> newton.Slope:
        risks = smooth.exp(eta, _LOWEST, _HIGHEST, _RISK)[:, None]
        shares = events[:, None] * (_SHARE // np.maximum(at_risk(risks), _LEAST))
        # The remainder and the clip change nothing, but tell the compiler the ranges.
        means = (_mean(at_risk(risks * x), shares) + limit) % (2 * limit) - limit
        hazards = (size * shares).sum() - around(passed * shares)[0] - around(to_come * shares)[1]
        expected = np.clip(risks * hazards // (_SHARE // ONE), -room, room)[:, 0]
        information = (x.T * expected) @ x - means.T @ means // (_MEAN**2 // ONE)
        is_in_range = (risks.sum() < _MOST) & ((size * shares).sum() < _SHARE // _LEAST)
        gradient = x.T @ (events * ONE - expected)
        return newton.Slope(gradient, information, expected.sum(), is_possible & is_in_range)

    def damped(change: Any, unit: Any) -> Any:
        return change * 16 // np.maximum(abs(change) @ reach * 16 // (unit * _LONGEST_STEP), 16)

    start = np.zeros(len(model.names))
    fit = newton.maximum(slope_at, ONE, x, start, max_steps, damped=damped)
    return newton.table(model, x.T @ x, fit, ONE, worst=_WORST_INFLATION)


def _mean(sums: Any, shares: Any) -> Any:
    """Their product, in two parts if it would be too wide."""
    part = np.maximum(scale_of(sums) * (_SHARE // _LEAST) // _WIDEST, 1)
    return (sums * (shares // part) + sums * (shares % part) // part) // (_SHARE // _MEAN // part)
