"""Brings the arguments of a statistic into one table."""

from typing import Any

import pandas as pd

from cotally.frontend.functions import check_range, recorded
from cotally.lower.core.graph import refuse
from cotally.lower.relational.methods import declared

as_category = recorded(declared.as_category, "stats.")


def complete(**columns: Any) -> Any:
    """A DataFrame of these Series or arrays, without the rows in which a cell is missing."""
    return pd.DataFrame(columns).dropna()


def as_flags(column: Any, name: str) -> Any:
    """Booleans of a Series of 0 and 1. If its range allows other values, the run checks it."""
    if column.dtype == bool:
        return column
    return check_range(as_numbers(column, name), 0, 1) > 0


def as_numbers(column: Any, name: str) -> Any:
    """For a Series that should hold flags."""
    if column.dtype == object:  # pandas holds booleans so once they have had gaps.
        column = column.infer_objects() if isinstance(column, pd.Series) else column
    if getattr(column.dtype, "kind", None) not in ("b", "i", "u", "f"):
        raise refuse(f'{name} must be booleans, or 0 and 1; write a test, such as x == "yes"')
    return column
