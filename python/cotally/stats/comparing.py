"""Tests of whether two groups have the same mean, and two columns are independent."""

from typing import Any

import numpy as np
import pandas as pd

from cotally.stats import tails
from cotally.stats.columns import as_category, complete


def ttest(a: Any, b: Any) -> dict[str, Any]:
    """Welch's t-test of whether `a` and `b` have the same mean: its `statistic`, and `p`.

    Both are missing if either has fewer than two values, or neither has any spread.
    """
    a, b = pd.Series(a), pd.Series(b)
    m, n = np.maximum(a.count(), 2), np.maximum(b.count(), 2)  # With fewer, var is missing.
    first, second = a.var() / m, b.var() / n
    both = np.where(first + second > 0, first + second, np.nan)
    # As one fraction, the difference of the means is exact, however many digits they share.
    difference = (a.sum() * (n * 1.0) - b.sum() * (m * 1.0)) / (m * n)
    statistic = difference / np.sqrt(both)
    df = 1 / ((first / both) ** 2 / (m - 1) + (second / both) ** 2 / (n - 1))
    return {"statistic": statistic, "p": tails.student(statistic, df)}


def chi2(x: Any, y: Any) -> dict[str, Any]:
    """Pearson's chi-squared test of whether `x` and `y` are independent: its `statistic`, and `p`.

    Labels without rows do not count. Both are missing if either column is left with just one.
    """
    rows = complete(x=x, y=y)
    x, y = as_category(rows["x"]), as_category(rows["y"])
    height, width = len(x.cat.categories), len(y.cat.categories)
    counts = rows.groupby([x, y], observed=False).size().to_numpy().reshape(height, width)
    down, across, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum() * 1.0
    expected = np.outer(down, across * 1.0)  # Times the total, so that it is a whole number.
    statistic = ((counts * total - expected) ** 2 / np.maximum(expected * total, 1)).sum()
    df = np.maximum((down > 0).sum() - 1, 0) * np.maximum((across > 0).sum() - 1, 0)
    return {
        "statistic": np.where(df >= 1, statistic, np.nan)[()],
        "p": tails.chi_squared(statistic, df, (height - 1) * (width - 1)),
    }
