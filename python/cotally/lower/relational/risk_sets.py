"""The sums over rows in a step of Cox's model. See `docs/spec/models.md`.

They are one operation, since the running sums inside them would tell rows apart. It is written in
NumPy and pandas, for plain data too, and so records no range of its own.
"""

from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.relational import interface
from cotally.lower.traced import declared
from cotally.lower.traced.lifting import Traced

ONE = 2**44  # The unit of the results.
RISK = 2**36  # A risk of 1.
_LEAST, _MOST = RISK // 2**20, RISK * 2**24  # In between, a sum of risks has its digits.
_SHARE = 2**100  # A share of 1.
_MEAN = 2**32  # A mean of 1.
_WIDEST = 2**184  # The largest field can still mask millions of numbers of this size.


def efron(times: Any, events: Any, x: Any, risks: Any) -> tuple[Any, Any, Any, Any]:
    """The gradient, the information, the expected events, and whether all was in range.

    `times` and `events` are Series, and `x` and `risks` hold whole numbers. Unless the rows are
    in falling order of time, with events last, all results are 0. So every row counts alike.
    """
    events = events != 0
    key, is_tied = events * 1, times == times.shift()
    is_misplaced = times.isna() | (times > times.shift()) | (is_tied & (key < key.shift()))
    is_sorted = is_misplaced.sum() == 0
    # A tie is a run of d events at one time. At its l-th, l/d of it is at risk, and all before it.
    starts = (~is_tied | (key != key.shift())).to_numpy()[:, None]
    ends = ((times != times.shift(-1)) | (key != key.shift(-1))).to_numpy()[:, None]

    def before(values: Any) -> Any:
        """The sums of a matrix's rows before each row's tie."""
        return _filled(np.where(starts, np.cumsum(values, axis=0) - values, np.nan), "ffill")

    def through(values: Any) -> Any:
        return _filled(np.where(ends, np.cumsum(values, axis=0), np.nan), "bfill")

    events, risks = _whole(key.to_numpy())[:, None], risks[:, None]
    ones = np.ones_like(events)
    first, last = before(ones), through(ones)
    passed = np.cumsum(ones, axis=0) - first
    to_come, size = last - first - passed, last - first

    def at_risk(values: Any) -> Any:
        """Times the size of the tie."""
        return before(values) * to_come + through(values) * passed

    limit, room = _scale(x) * _MEAN, _WIDEST // (_scale(x) ** 2 * _scale(ones.sum()))
    shares = events * (_SHARE // np.maximum(at_risk(risks), _LEAST))
    # The remainder and the clip change nothing, but tell the compiler the ranges.
    means = (_mean(at_risk(risks * x), shares) + limit) % (2 * limit) - limit
    hazards = (size * shares).sum() - before(passed * shares) - through(to_come * shares)
    expected = np.clip(risks * hazards // (_SHARE // ONE), -room, room)[:, 0]
    gradient = x.T @ (events[:, 0] * ONE - expected)
    information = (x.T * expected) @ x - means.T @ means // (_MEAN**2 // ONE)
    is_in_range = (risks.sum() < _MOST) & ((size * shares).sum() < _SHARE // _LEAST)
    gradient, information, total = (
        each * is_sorted for each in (gradient, information, expected.sum())
    )
    return gradient, information, total, is_in_range & is_sorted


def _mean(sums: Any, shares: Any) -> Any:
    """Their product, in two parts if it would be too wide."""
    part = np.maximum(_scale(sums) * (_SHARE // _LEAST) // _WIDEST, 1)
    return (sums * (shares // part) + sums * (shares % part) // part) // (_SHARE // _MEAN // part)


def _filled(cells: Any, method: str) -> Any:
    is_secret = isinstance(cells, Traced)
    table = interface.call("DataFrame", [cells], {}) if is_secret else pd.DataFrame(cells)
    return _whole(getattr(table, method)().fillna(0).to_numpy())


def _whole(x: Any) -> Any:
    is_secret = isinstance(x, Traced)
    return np.floor(x).astype(int) if is_secret else np.floor(x, dtype=float)


def _scale(x: Any) -> Any:
    return declared.scale(x) if isinstance(x, Traced) else declared.plain_scale(x)
