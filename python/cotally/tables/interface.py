"""All that a program can do with tables: importing a module here adds its methods and functions."""

from collections.abc import Mapping, Sequence
from typing import Any

from cotally.tables import (  # noqa: F401
    accessors,
    cleaning,
    construction,
    counting,
    cutting,
    duplicates,
    groupby,
    iteration,
    labels,
    merging,
    pivoting,
    reductions,
    registry,
    reshaping,
    selection,
    sorted_groups,
    sorting,
    structure,
    windows,
)
from cotally.tables.frames import DataFrame, RowArray, Series, as_table
from cotally.tables.operators import apply

__all__ = ["DataFrame", "RowArray", "Series", "apply", "as_table", "call"]


def call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The function of pandas that has this name."""
    if name not in registry.FUNCTIONS:
        raise registry.unsupported(f"pd.{name}", name)
    return registry.FUNCTIONS[name](*args, **kwargs)
