"""Brings the arguments of a statistic into one table."""

from typing import Any

import pandas as pd


def complete(**columns: Any) -> Any:
    """A DataFrame of these Series or arrays, without the rows in which a cell is missing."""
    return pd.DataFrame(columns).dropna()
