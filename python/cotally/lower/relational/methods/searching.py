"""`searchsorted` and `interp`, where the values or the edges may have hidden rows."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cotally.lower.arrays import searching
from cotally.lower.core.graph import refuse
from cotally.lower.core.ints import constant
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value, number
from cotally.lower.relational.cells import arrays, elementwise
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, as_series
from cotally.lower.relational.tables.registry import method
from cotally.lower.traced.lifting import lift


def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    def found(cells: object) -> Value:
        edges, x = (
            each.in_order("searchsorted") for each in elementwise.alike([_cells(a), cells], True)
        )
        if isinstance(a, Series | RowArray):
            return searching.places(edges, as_series(a)._rows.bits, x, side)
        return searching.searchsorted(edges, x, side)

    return _for_each(v, found)


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    ends = [None if end is None else lift(end) for end in (left, right)]

    def found(cells: object) -> Value:
        value = elementwise.as_column(cells).numbers("np.interp")
        if not all(isinstance(each, Series | RowArray) for each in (xp, fp)):
            return searching.interp(value, lift(xp), lift(fp), *ends)
        across, up = as_series(xp), as_series(fp)
        if not across._rows.is_same(up._rows):
            if across._rows.is_unfiltered and up._rows.is_unfiltered:
                return searching.interp(value, lift(xp), lift(fp), *ends)
            raise refuse("np.interp needs xp and fp from the same rows; filter them together")
        across._rows.require_order("np.interp")
        if not across._rows.length:
            return missing.marked(number(0, "real", value.shape), constant(1))
        points = DataFrame(across._rows, {0: across._column, 1: up._column})
        points = points if points._rows.is_compact else moving.hidden_last(points)
        xs, fs = (column.numbers("np.interp") for column in points._columns.values())
        return searching.interpolated(value, xs, fs, points._rows.bits, *ends)

    return _for_each(x, found)


FUNCTIONS: dict[str, Callable[..., Any]] = {"searchsorted": _searchsorted, "interp": _interp}


def call(name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    known = inspect.signature(FUNCTIONS[name]).parameters
    if len(args) > len(known) or kwargs.keys() - known.keys():
        raise refuse(f"on secrets, {name} takes only ({', '.join(known)})")
    return FUNCTIONS[name](*args, **kwargs)


@method(Series)
def searchsorted(series: Series, value: Any, side: str = "left") -> Any:
    return _searchsorted(series, value, side)


def _cells(x: Any) -> object:
    if isinstance(x, DataFrame):
        return Column(x._lifted())
    return as_series(x)._column if isinstance(x, Series | RowArray) else arrays.unwrapped(x)


def _for_each(x: Any, function: Callable[[object], Value]) -> Any:
    """An array, which stays tied to the rows of `x` if some are hidden."""
    found = Column(function(_cells(x)))
    if isinstance(x, Series | RowArray):
        series = as_series(x)
        if series._rows.present is not None or series._rows.unordered:
            return RowArray(series._having(found))
    return arrays.wrapped(found)
