"""`mpc.noisy`, in a program and on plain data."""

from typing import Any, TypeVar, cast

import numpy as np

from cotally.frontend.recorder import active, holds
from cotally.lower.core.graph import current
from cotally.lower.noise.mechanism import checked_epsilon

_T = TypeVar("_T")


def noisy(x: _T, epsilon: float, per: str | None = None) -> _T:
    """Adds discrete Laplace noise, which no party knows, to counts and sums of tables' rows.

    The noise hides whether any one row is there, or with `per` all rows of one value of that `Key`.
    Its size follows from `epsilon` and the declared ranges. Plain data has no declared ranges, so
    it gets the noise of a count, which serves only to try a function out.
    """
    if recorder := active():
        return cast(_T, recorder.step("mpc.noisy", (x, epsilon, per)))
    if holds(x):
        current()  # Refuses a secret outside its program.
    chance = -np.expm1(-float(checked_epsilon(epsilon)))
    plain: Any = x
    first, second = np.random.default_rng().geometric(chance, (2, *np.shape(plain)))
    if hasattr(plain, "select_dtypes"):  # A DataFrame's labels may be among its columns.
        is_number = plain.columns.isin(plain.select_dtypes("number").columns)
        result = plain.copy()
        result[plain.columns[is_number]] += (first - second)[:, is_number]
        return cast(_T, result)
    return cast(_T, plain + (first - second))
