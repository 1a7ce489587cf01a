"""What `mpc.stats` must know of a column's declaration, and pandas has no call for."""

from dataclasses import replace
from typing import Any

import pandas as pd

from cotally.lower.core.graph import refuse
from cotally.lower.relational.algorithms import grouping
from cotally.lower.relational.tables.frames import as_series


def as_category(column: Any) -> Any:
    """A categorical Series, with a label for each value that the cells can have."""
    if isinstance(column, pd.Series):
        return column.astype("category")
    series = as_series(column)
    if (found := grouping.as_category(series._column)) is None:
        raise refuse(
            f"the groups must be known beforehand, and these {series._column.noun} can have too "
            "many values; declare an mpc.Category, or write .astype(pd.CategoricalDtype([...])) "
            "or pd.cut(...)"
        )
    return series._having(replace(found, is_categorical=True))
