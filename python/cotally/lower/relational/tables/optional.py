"""DataFrames in which a column may be absent, as that of a label without rows is in `crosstab`.

Such a frame has every column that pandas could give, and a secret bit for each. Reading its
`_columns` checks that all exist, so only work that goes through this module does without a check.
"""

import functools
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

import numpy as np

from cotally.lower.core import compare
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.relational.cells import checks
from cotally.lower.relational.cells.columns import pick
from cotally.lower.relational.cells.rows import groups_labelled
from cotally.lower.relational.tables.frames import DataFrame, Series, Table
from cotally.lower.relational.tables.registry import is_across

_T = TypeVar("_T", bound=Table)
_H = TypeVar("_H", bound=Callable[..., Any])


def has_any(x: object) -> bool:
    """Whether it is a table with columns that may be absent."""
    return isinstance(x, Table) and x._exists is not None


def marked(table: _T, exists: Ints) -> _T:
    """Takes a table with all columns."""
    table = table._with()
    table._exists = None if exists.constant == 1 or not exists.size else exists
    return table


def whole(table: _T) -> _T:
    """With the absent columns too, whose cells mean nothing."""
    return table if table._exists is None else table._with(table._cells)


def padded(table: _T) -> _T:
    """With missing cells for the absent columns."""
    if table._exists is None:
        return table
    absent, cells = compare.flip(table._exists), enumerate(table._cells.items())
    return table._with({name: x.blanked(absent.along(0, at)) for at, (name, x) in cells})


def existence(table: Table, names: Iterable[Hashable], others: int = 1) -> Ints:
    """The bits of these columns, and `others` for a name that the table never has."""
    places = {name: at for at, name in enumerate(table._cells)}
    wanted = np.array([places.get(name, -1) for name in names], int)
    bits = table._exists or constant(1, (len(places),))
    if np.array_equal(wanted, np.arange(len(places))):
        return bits
    return pick(concatenate([bits, constant(others, (1,))], 0), wanted)


def require(table: Table, names: Iterable[Hashable]) -> None:
    """For columns that a program asks for by name."""
    if table._exists is not None:
        shown = " or ".join(map(repr, names := list(names)))
        checks.raise_unless(
            existence(table, names),
            f"whether {shown} has no rows",
            f"there is no column {shown}, as no row has that label. {checks.KEEP_GROUPS}",
        )


def restored(result: Any, table: Table) -> Any:
    """Takes what came of `whole(table)`: a frame, or a Series with a row for each column."""
    if table._exists is None:
        return result
    if isinstance(result, DataFrame):
        return marked(result, existence(table, result._columns))
    if not isinstance(result, Series):
        return result
    labels: Any = result._rows.labels
    return result._with(rows=groups_labelled(labels, existence(table, labels)))


def by_column(handler: _H) -> _H:
    """For a method that works down each column by itself, and keeps the columns' names."""

    @functools.wraps(handler)
    def wrapper(table: Any, *args: Any, **keywords: Any) -> Any:
        if not has_any(table) or args or is_across(keywords.get("axis")):
            return handler(table, *args, **keywords)
        return restored(handler(whole(table), **keywords), table)

    return cast(_H, wrapper)


def renaming(handler: _H) -> _H:
    """For a method that changes only labels."""

    @functools.wraps(handler)
    def wrapper(table: Table, *args: Any, **keywords: Any) -> Any:
        result = handler(whole(table), *args, **keywords)
        return result if table._exists is None else marked(result, table._exists)

    return cast(_H, wrapper)
