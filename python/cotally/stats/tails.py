"""The p-values of the normal, Student's t and chi-squared distributions.

Each takes arrays, and is a sum of positive terms, so that a small one keeps its digits.
"""

import math
from typing import Any

import numpy as np

from cotally.frontend.recorder import Held, recorder_of

_VANISHING = 1500  # exp(-1500 / 2) is below the smallest float.


def normal(z: Any) -> Any:
    """The chance of a standard normal value that is at least as far from 0."""
    return np.minimum(_erfc(abs(z) * math.sqrt(0.5)), 1)


def student(t: Any, df: Any) -> Any:
    """The same for Student's t, with any real degrees of freedom from 1 up.

    Craig's form of the normal tail, averaged over the variance, needs no gamma function:
    p = 2/π ∫ (1 + t²(1 + u²)/df)^(-df/2) du / (1 + u²), for u from 0 up.
    """
    # The trapezoid rule in v, for u = sinh(v) / 32, is right to 6 digits. The numbers are cut
    # short, so that every machine records the same ones.
    steps = [n * 0.375 for n in range(46)]
    stretches = np.array([float(f"{1 + (math.sinh(v) / 32) ** 2:.10g}") for v in steps])
    weights = np.array([math.cosh(v) if v else 0.5 for v in steps]) / stretches
    weights = np.round(weights / weights.sum(), 10)
    df = np.expand_dims(np.maximum(df, 1), -1)
    terms = np.exp(-df / 2 * np.log1p(np.expand_dims(t * t, -1) / df * stretches))
    return np.minimum(terms @ weights, 1)


def chi_squared(x: Any, df: Any, most: int | None = None) -> Any:
    """The chance of a value from `x` up. If the whole number `df` is secret, it is at most `most`.

    With h = x/2, it is the sum of exp(-h) h^a / Γ(a + 1) for a = df/2 - 1, df/2 - 2 and so on down
    to 0, and of erfc(√h) if `df` is odd. It is missing if `df` is below 1.
    """
    most = int(np.max(df)) if most is None else most
    half = np.clip(x, 0, _VANISHING + 4 * most) / 2
    tail = np.where(df % 2 == 1, _erfc(np.sqrt(half)), np.exp(-half) if most > 1 else 0)
    if most > 2:
        twice = np.arange(1, most - 1)
        log_gamma = np.round([math.lgamma(n / 2 + 1) for n in twice], 9)
        half, left = np.expand_dims(half, -1), np.expand_dims(df, -1) - twice
        with np.errstate(divide="ignore"):
            terms = np.exp(np.log(half) * twice / 2 - half - log_gamma)
        tail = tail + np.where((left >= 2) & (left % 2 == 0), terms, 0).sum(axis=-1)
    return np.where(df >= 1, np.minimum(tail, 1), np.nan)[()]


def _erfc(x: Any) -> Any:
    """SciPy's, which a program need not have installed."""
    if isinstance(x, Held):
        return recorder_of(x).step("np.erfc", (x,))
    return np.add(np.frompyfunc(math.erfc, 1, 1)(x), 0.0, dtype=float, casting="unsafe")
