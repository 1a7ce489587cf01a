"""`.dt` for dates and times, and `.str` and `.cat` for categories, whose labels are public."""

import datetime
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core.graph import refuse
from cotally.lower.numbers import missing
from cotally.lower.relational.cells import arrays, clocks, elementwise, plain, texts, time_parts
from cotally.lower.relational.cells.columns import Column, flags, whole
from cotally.lower.relational.methods import labels
from cotally.lower.relational.tables.frames import DataFrame, Series, as_series
from cotally.lower.relational.tables.registry import attribute, function
from cotally.lower.traced.lifting import Traced, holds_secret
from cotally.study.forms import Form
from cotally.text import listed

# Those whose answer for a cell depends on that cell alone.
TEXT_METHODS = (
    *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "replace", "slice"),
    *("startswith", "endswith", "contains", "match", "fullmatch", "len"),
)
CATEGORY_PARTS = ("categories", "ordered", "codes")


class Accessor(Traced):
    def __init__(
        self, series: Series, title: str, names: Sequence[str], member: Callable[[str], Any]
    ) -> None:
        self._series, self._title, self._names, self._member = series, title, names, member

    def _form(self) -> Form:
        return self._series._form()

    def __getattr__(self, name: str) -> Any:
        if name not in self._names:
            # Which there are depends on the column, so no page could list them.
            raise refuse(
                f"{self._title}.{name} is not supported on secret {self._series._column.noun}; "
                f"it has only {listed(sorted(self._names))}"
            )
        return self._member(name)


@attribute(Series)
def dt(series: Series) -> Accessor:
    column = series._column
    if column.kind not in (*clocks.KINDS, "period"):
        raise refuse(f".dt needs dates, times or their differences, not {column.noun}")
    if column.is_object:
        raise refuse("Python's dates have no .dt; write .dt.normalize() in place of .dt.date")

    def member(name: str) -> Any:
        if name == "isocalendar":
            return lambda: DataFrame(series._rows, time_parts.iso_calendar(column))
        return time_parts.member(column, name, series._rows.present, series._having)

    return Accessor(series, ".dt", time_parts.names_for(column), member)


@attribute(Series, names="str")
def text(series: Series) -> Accessor:
    if isinstance(series._column, texts.TextColumn):
        starts = functools.partial(_starts_with, series, series._column)
        return Accessor(series, "for an mpc.Text, .str", ["startswith"], lambda _: starts)
    column = plain.as_text(_category(series, ".str"))

    def call(name: str, /, *args: Any, **kwargs: Any) -> Series:
        if holds_secret((*args, *kwargs.values())):
            raise refuse(f"the arguments of .str.{name} must be public")
        cells = pd.Series([*column.labels, np.nan])
        return series._having(labels.recoded(column, getattr(cells.str, name)(*args, **kwargs)))

    return Accessor(series, ".str", TEXT_METHODS, lambda name: functools.partial(call, name))


def _starts_with(series: Series, column: texts.TextColumn, pat: str | tuple[str, ...]) -> Series:
    prefixes = pat if isinstance(pat, tuple) else (pat,)
    if not all(isinstance(prefix, str) for prefix in prefixes):
        raise refuse(".str.startswith takes public text, or a tuple of such")
    return series._having(flags(missing.either(*(texts.starts_with(column, x) for x in prefixes))))


@attribute(Series)
def cat(series: Series) -> Accessor:
    column = _category(series, ".cat")
    codes = whole(missing.filled(column.value, -1).ints)
    parts = pd.Index(column.labels), column.ordered, Series(series._rows, {None: codes})
    return Accessor(
        series, ".cat", CATEGORY_PARTS, dict(zip(CATEGORY_PARTS, parts, strict=True)).get
    )


@function()
def to_datetime(
    arg: Any, errors: str = "raise", format: str | None = None, utc: bool = False
) -> Any:
    """The owner has read the dates already, so there is nothing to parse and nothing can fail."""
    found = _already(arg, "date", "pd.to_datetime", "declare it as an mpc.Date or an mpc.DateTime")
    column = replace(found._column, is_object=False)
    if utc:
        column = clocks.put_on(clocks.zoned(datetime.UTC), column, column.value)
    return found._having(column) if isinstance(found, Series) else arrays.wrapped(column)


@function()
def to_numeric(arg: Any, errors: str = "raise") -> Any:
    return _already(arg, "number", "pd.to_numeric", "write .map({label: number, ...})")


@function()
def to_timedelta(arg: Any, unit: str | None = None) -> Series:
    series = as_series(arg)
    if series._column.kind == "days":
        return series._with()
    count = series._column
    count.numbers("pd.to_timedelta")
    length = plain.column_of(pd.Timedelta(1, unit or "ns"))  # type: ignore[call-overload]
    return series._having(elementwise.compute("multiply", length, count))


def _already(x: Any, kind: str, title: str, instead: str) -> Any:
    column = x._column if isinstance(x, Series) else elementwise.as_column(arrays.unwrapped(x))
    if column.kind != kind:
        raise refuse(f"{title} is not supported on secret {column.noun}; {instead}")
    return x._with() if isinstance(x, Series) else x


def _category(series: Series, title: str) -> Column:
    if series._column.kind != "category":
        raise refuse(f"{title} needs categories, not {series._column.noun}")
    return series._column
