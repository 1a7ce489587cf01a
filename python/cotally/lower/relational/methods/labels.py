"""Public functions of a cell: `map`, `replace` and `astype`."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.arrays import opening
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import constant
from cotally.lower.numbers import infinite, missing
from cotally.lower.numbers.values import Value
from cotally.lower.relational.algorithms import matching
from cotally.lower.relational.algorithms.grouping import OneHot, as_category
from cotally.lower.relational.cells import (
    arrays,
    categories,
    clocks,
    elementwise,
    hashes,
    periods,
    plain,
    time_parts,
    times,
)
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Keyed, labelled
from cotally.lower.relational.methods import reshaping
from cotally.lower.relational.tables import alignment, moving, optional
from cotally.lower.relational.tables.frames import DataFrame, RowArray, Series, Table, as_series
from cotally.lower.relational.tables.registry import function, method
from cotally.lower.traced.lifting import holds_secret
from cotally.types.instants import portable

_MOST_TRIED = 4096  # Values of an integer on which a function is called, to make a table of it.


def recoded(column: Column, results: Iterable[object]) -> Column:
    """A category with these public results for its labels, and the last one for missing cells."""
    items = list(results)
    table = plain.column_of(items)
    given = items[: len(column.labels)]
    if column.is_categorical and len({x for x in given if not plain.is_missing(x)}) == len(given):
        if column.value.missing is not None and not plain.is_missing(items[-1]):
            raise refuse(
                "pandas makes this a categorical only if no cell is missing; write "
                '.astype(object) first, or pass na_action="ignore" to map'
            )
        if table.kind == "number" and not table.is_bool:  # pandas keeps a categorical, in order.
            return dataclasses.replace(column, labels=tuple(given))
        table = dataclasses.replace(table, is_categorical=table.kind == "category")
    if table.kind == "category" and not column.is_text and len(table.labels) >= len(column.labels):
        # Labels that are only renamed keep their order.
        renamed = tuple(dict.fromkeys(item for item in items if not plain.is_missing(item)))
        table = categories.relabelled(table, renamed, column.ordered)
    return categories.translated(column, table)


@method(Series, names="map")
def map_cells(series: Series, func: Any = None, arg: Any = None, na_action: Any = None) -> Series:
    column, mapping = series._column, arg if func is None else func
    if isinstance(mapping, Mapping) and holds_secret(list(mapping.values())):
        cells = elementwise.joined(list(map(arrays.unwrapped, mapping.values())))
        mapping = Series(labelled(pd.Index(list(mapping))), {None: cells})
    if isinstance(mapping, Series):
        return series._having(_looked_up(series, mapping))
    is_narrow = column.kind == "number" and column.value.ints.interval.width < _MOST_TRIED
    if callable(mapping) or hasattr(mapping, "__missing__") or is_narrow or column.labels:
        return series._having(_tabulated(column, lambda x: x.map(mapping, na_action)))
    pairs = {k: x for k, x in mapping.items() if not (na_action and plain.is_missing(k))}
    positions = _position_among(column, list(pairs))
    results = plain.column_of(list(pairs.values()) or [None])
    found = results.moved(lambda x: moving.at(x, positions.ints))
    return series._having(found.blanked(positions.missing))


@method(Series, names="apply")
def apply_to_cells(series: Series, func: Any) -> Any:
    if isinstance(func, np.ufunc):
        return func(series)
    return map_cells(series, func) if callable(func) else series.agg(func)


def _tabulated(column: Column, on_plain: Callable[[Any], Any]) -> Column:
    """Calls a function of a plain Series on every value that a cell can have."""
    value = column.value
    gap = [np.nan] * (value.missing is not None)
    if column.kind == "category":
        results = list(on_plain(pd.Series([*column.labels, *gap], dtype=object)))
        return recoded(column, results if gap else [*results, None])
    low, high = value.ints.interval.low, value.ints.interval.high
    if column.kind != "number" or high - low >= _MOST_TRIED:
        raise refuse(
            f"a Python function can be applied only to categories, and to numbers with at most "
            f"{_MOST_TRIED} possible values; write it on the whole column, with np.where or pd.cut"
        )
    numbers = np.array(range(low, high + 1), object)
    if value.kind == "real":
        numbers = opening.floats(numbers, value)
    cells = pd.Series([*numbers.astype(bool if column.is_bool else object), *gap])
    table = plain.column_of(list(on_plain(cells)))
    positions = int_arithmetic.subtract(missing.revealed(value), low)
    return table.moved(lambda x: moving.at(x, positions))


def _looked_up(series: Series, mapping: Series) -> Column:
    key, index = as_category(series._column), mapping._rows.index
    if isinstance(index, Keyed) and len(index.levels) == 1:
        # Such labels come from `groupby`, so none repeats.
        matched = matching.match(
            matching.Side([series._column], series._rows.bits),
            matching.Side([reshaping.level_of(mapping._rows, 0)[1]], mapping._rows.bits),
        )
        return hashes.carried(mapping._column, matched.fetch, compare.flip(matched.found))
    if key is None:
        raise refuse("a secret Series can map only its categories or groups; write merge")
    groups = OneHot(series._rows, {None: key}, dropna=False)
    labels = pd.Index([*key.labels, np.nan][: groups.rows.length])  # A missing label maps gaps.
    found = alignment.onto(mapping, labelled(labels))._column
    return found.moved(groups.spread)


@method(Series, DataFrame)
@optional.by_column
def replace(table: Table, to_replace: Any = None, value: Any = ...) -> Table:
    if isinstance(to_replace, Mapping) and isinstance(table, DataFrame):
        is_nested = any(isinstance(each, Mapping) for each in to_replace.values())
        if is_nested or value is not ...:
            changed = {
                name: replace(Series(table._rows, {name: table._columns[name]}), each, value)
                for name, each in to_replace.items()
                if name in table._columns
            }
            return table._with(table._columns | {k: x._columns[k] for k, x in changed.items()})
    if isinstance(to_replace, Mapping) == (value is not ...) or isinstance(value, Mapping):
        raise refuse("write .replace({old: new, ...}) or .replace(old, new)")
    if isinstance(to_replace, Mapping):
        pairs = list(to_replace.items())
    else:
        olds = list(to_replace) if isinstance(to_replace, list | tuple) else [to_replace]
        news = value if isinstance(value, list | tuple) else [value] * len(olds)
        pairs = list(zip(olds, news, strict=True))
    if holds_secret([old for old, _ in pairs]):
        raise refuse("what replace looks for must be public; write .mask(condition, new)")
    return table._each(lambda column: _replaced(column, pairs))


def _replaced(column: Column, pairs: list[tuple[Any, Any]]) -> Column:
    if column.kind == "category" and not holds_secret(pairs):
        new = {None if plain.is_missing(old) else old: x for old, x in pairs}
        if not any(label in new for label in (*column.labels, None)):
            return column
        gap = new.get(None) if column.value.missing is not None else None
        renamed = [new.get(label, label) for label in column.labels]
        found = recoded(dataclasses.replace(column, is_categorical=False), [*renamed, gap])
        if not column.is_categorical or found.kind != "category":
            return found
        # A categorical keeps its labels, be they used or not.
        if set(found.labels) <= set(column.labels):
            found = categories.relabelled(found, column.labels, column.ordered)
        return dataclasses.replace(found, is_categorical=True)
    result = _without_infinities(column, [old for old, _ in pairs])
    for old, x in pairs:
        kind = "number" if plain.is_numeric(old) else plain.column_of(old).kind
        if column.kind in clocks.KINDS and times.is_spelling(old, column):
            result = elementwise.choose(
                elementwise.compute("equal", column, old).value.ints, x, result
            )
        elif plain.is_missing(old) and len(pairs) == 1:
            result = elementwise.filled(column, x)
        elif (
            plain.is_missing(old)
            or kind == column.kind
            or column.kind in ("key", "category", "text", "period")
        ):
            matches = elementwise.among(column, [old])
            result = result if matches.constant == 0 else elementwise.choose(matches, x, result)
    return result


def _without_infinities(column: Column, replaced: list[Any]) -> Column:
    """So that what needs finite numbers takes the result of replacing them."""
    if not column.value.infinities:
        return column
    finite, *signs = infinite.parts(column.value)
    floats = [x for x in replaced if isinstance(x, float)]
    below, above = (
        constant(0) if end in floats else bits
        for end, bits in zip((-np.inf, np.inf), signs, strict=True)
    )
    return column.having(infinite.joined(finite, below, above))


@method(Series, DataFrame)
def astype(table: Table, dtype: Any) -> Any:
    if not isinstance(dtype, Mapping):
        return optional.restored(optional.whole(table)._each(lambda x: converted(x, dtype)), table)
    changed = {name: converted(table._column_named(name), each) for name, each in dtype.items()}
    return table._with(table._columns | changed)


@function("Categorical")
def categorical(values: Any, categories: Any = None, ordered: bool | None = None) -> Any:
    if categories is None and ordered:
        raise refuse("pd.Categorical(ordered=True) of secrets needs categories=, in their order")
    dtype = pd.CategoricalDtype(categories, ordered)
    if isinstance(values, Series | RowArray):
        series = as_series(values)
        return RowArray(series._having(converted(series._column, dtype)))
    return arrays.wrapped(converted(elementwise.as_column(arrays.unwrapped(values)), dtype))


def converted(column: Column, dtype: Any) -> Column:
    target: Any = pd.api.types.pandas_dtype(portable(dtype))
    if isinstance(target, pd.CategoricalDtype):
        if target.categories is None and column.kind != "category":
            raise refuse("the labels must be public; write .astype(pd.CategoricalDtype([...]))")
        if target.categories is None:
            return column
        labels, ordered = tuple(target.categories), bool(target.ordered)
        if column.kind != "category":
            column = Column(_position_among(column, list(labels)), "category", labels)
        return dataclasses.replace(
            categories.relabelled(column, labels, ordered), is_categorical=True
        )
    if isinstance(column, periods.PeriodColumn) and dtype in (str, "str"):
        column = periods.as_category(column)
    elif column.kind == "period" and target == np.int64:
        column = Column(column.value)
    if column.kind == "category" and (dtype in (str, "str", "string", object, "object")):
        text = plain.as_text(column)
        return text if target.name == "object" else _tabulated(text, lambda x: x.map(str, "ignore"))
    if column.kind == "text" and dtype in (str, "str", object, "object"):
        return column
    if column.kind in clocks.KINDS and (found := time_parts.converted(column, target)):
        return found
    if not isinstance(target, np.dtype) or target.kind not in "biuf":
        raise refuse(f"secret {column.noun} cannot become {dtype}; use bool, int or float")
    if target.kind in "iu" and column.value.missing is not None:
        raise refuse("cells that may be missing cannot be integers; call .fillna or .dropna first")
    if column.kind == "category":
        uncategorised = dataclasses.replace(column, is_categorical=False)
        return _tabulated(uncategorised, lambda x: x.astype(dtype))
    return Column(
        elementwise.call("astype", column.numbers("astype"), int if target == np.int64 else target)
    )


def _position_among(column: Column, keys: list[object]) -> Value:
    """The first of these keys that each cell equals, or missing if none."""
    positions, found = constant(0, column.shape), constant(0)
    for at, key in enumerate(keys):
        # Different keys can match one cell, as 7 and "7" do.
        matches = int_arithmetic.multiply(elementwise.among(column, [key]), compare.flip(found))
        positions = int_arithmetic.add(positions, int_arithmetic.multiply(matches, at))
        found = int_arithmetic.add(found, matches).narrow(BIT)
    positions = positions.narrow(Interval(0, max(len(keys) - 1, 0)))
    return Value(positions, "int", 1, compare.flip(found))
