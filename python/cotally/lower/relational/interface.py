"""All that a program can do with tables: importing a module here adds its methods and functions."""

from collections.abc import Mapping, Sequence
from typing import Any

from cotally.lower.relational.algorithms import sorted_groups  # noqa: F401
from cotally.lower.relational.methods import (  # noqa: F401
    accessors,
    asof,
    binning,
    cleaning,
    construction,
    counting,
    dummies,
    duplicates,
    group_summaries,
    groupby,
    iteration,
    labels,
    merging,
    modes,
    pivoting,
    reductions,
    resampling,
    reshaping,
    rolling,
    selection,
    shifting,
    sorting,
    structure,
    windows,
)
from cotally.lower.relational.methods.each_group import apply
from cotally.lower.relational.tables import registry
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, as_table

__all__ = ["DataFrame", "RowArray", "Series", "apply", "as_table", "call"]


def call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The function of pandas that has this name."""
    if name not in registry.FUNCTIONS:
        raise registry.unsupported(f"pd.{name}", name)
    return registry.FUNCTIONS[name](*args, **kwargs)
