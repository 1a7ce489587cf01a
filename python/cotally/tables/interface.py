"""All that a program can do with tables: importing a module here adds its methods and functions."""

import functools
import inspect
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cotally.compiler.lifting import holds_secret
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
    queries,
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

__all__ = ["DataFrame", "RowArray", "Series", "apply", "as_table", "stand_in"]

_IMITATIONS = {pd.Series: (Series,), pd.DataFrame: (DataFrame,), pd.Categorical: ()}


class _StandInClass(type):
    """Makes a secret table if there are secrets to put in it, and counts both as instances."""

    _original: type

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return _call(cls._original, args, kwargs)

    def __instancecheck__(cls, x: object) -> bool:
        return isinstance(x, (cls._original, *_IMITATIONS[cls._original]))

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls._original, name)


def stand_in(original: Any) -> Any:
    """What a program gets while it is traced, when it asks pandas' module for `original`."""
    is_class = inspect.isclass(original) and original in _IMITATIONS
    is_function = inspect.isfunction(original) and not hasattr(original, "_stands_in")
    return _made_for(original) if is_class or is_function else original


@functools.cache
def _made_for(original: Any) -> Any:
    if inspect.isclass(original):
        return _StandInClass(original.__name__, (), {"_original": original})

    @functools.wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        return _call(original, args, kwargs)

    function._stands_in = True  # type: ignore[attr-defined]
    return function


def _call(original: Any, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    if not _has_secret((args, kwargs)):
        return original(*args, **kwargs)
    if original not in registry.FUNCTIONS:
        raise registry.unsupported(f"pd.{original.__name__}", original.__name__)
    return registry.FUNCTIONS[original](*args, **kwargs)


def _has_secret(x: object) -> bool:
    if isinstance(x, Mapping):
        x = x.values()
    if isinstance(x, list | tuple | type({}.values())):
        return any(map(_has_secret, x))
    return holds_secret(x)
