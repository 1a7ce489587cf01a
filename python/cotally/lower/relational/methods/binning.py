"""`pd.cut` and `pd.qcut`: from numbers to bands, whose edges may be secret."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.numbers import missing
from cotally.lower.numbers.values import Value, promote
from cotally.lower.relational.algorithms import statistics
from cotally.lower.relational.algorithms.grouping import Along
from cotally.lower.relational.cells import arrays, categories, checks, elementwise
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.tables.frames import RowArray, Series, as_series
from cotally.lower.relational.tables.registry import function, only
from cotally.lower.traced.lifting import holds_secret

_MOST_BANDS = 1000  # Each costs a comparison for every row.
_MARGIN = Fraction(1, 1000)  # By which pandas widens the range of bands of equal width.


@function()
def cut(
    x: Any,
    bins: Any,
    right: bool = True,
    labels: Any = None,
    retbins: bool = False,
    precision: int = 3,
    include_lowest: bool = False,
    duplicates: str = "raise",
) -> Any:
    series = as_series(x)
    series._column.in_order("pd.cut")
    if isinstance(bins, int | np.integer):
        edges = _equal_widths(series, _count(bins), right)
        found = _banded(series, edges, right, include_lowest, labels, duplicates, (True, True))
    elif holds_secret(bins):
        edges = _given(bins, series._column)
        found = _banded(series, edges, right, include_lowest, labels, duplicates)
    elif np.ndim(bins) != 1 or isinstance(bins, pd.IntervalIndex):
        raise refuse("pd.cut needs a number of bands or a list of edges, as in bins=[0, 18, 65]")
    else:
        plain_cut: Any = pd.cut
        titles, given = None if labels is False else labels, list(bins)
        how = right, titles, True, precision, include_lowest, duplicates
        names, kept = plain_cut(pd.Series(given), given, *how)
        distinct = given if len(kept) == len(given) else list(dict.fromkeys(given))
        found = _at_public_edges(
            series._column, distinct, right, include_lowest, names.cat.categories
        )
        found = Column(found.value) if labels is False else found
        return (series._having(found), kept) if retbins else series._having(found)
    return _returned(series._having(found), edges, retbins, duplicates)


@function()
def qcut(
    x: Any,
    q: Any,
    labels: Any = None,
    retbins: bool = False,
    precision: int = 3,  # Only of the intervals that pandas would make labels of.
    duplicates: str = "raise",
) -> Any:
    series = as_series(x)
    if holds_secret(q):
        raise refuse("the quantiles of pd.qcut must be public; for secret edges write pd.cut")
    if isinstance(q, int | np.integer):
        q = [Fraction(at, int(q)) for at in range(_count(q) + 1)]
    levels = list(q)
    _count(len(levels) - 1)
    if levels != sorted(levels):
        raise ValueError("the quantiles of pd.qcut must be in rising order")
    edges = statistics.quantiles(_rows(series), _finite(series, "pd.qcut"), levels)
    ends = levels[0] == 0, levels[-1] == 1
    found = _banded(series, edges, True, True, labels, duplicates, ends)
    return _returned(series._having(found), edges, retbins, duplicates)


def _at_public_edges(
    column: Column, edges: Sequence[Any], right: bool, include_lowest: bool, labels: Any
) -> Column:
    beyond = _beyond(column, edges, right, include_lowest)
    # A cell is in a bin if it is beyond its lower edge and not its upper.
    bits = [int_arithmetic.subtract(*pair).narrow(BIT) for pair in itertools.pairwise(beyond)]
    outside = compare.flip(int_arithmetic.subtract(beyond[0], beyond[-1])).narrow(BIT)
    has_gaps = outside.constant != 0
    digit = concatenate([each.reshape((each.size, 1)) for each in bits + [outside] * has_gaps], 1)
    result = categories.from_digits([digit], tuple(labels), has_gaps)
    return replace(result, ordered=True, is_categorical=True)


def _beyond(column: Column, edges: Sequence[Any], right: bool, include_lowest: bool) -> list[Ints]:
    tests = ["greater" if right else "greater_equal"] * len(edges)
    tests[0] = "greater_equal" if include_lowest else tests[0]
    return [_test(test, column, edge) for test, edge in zip(tests, edges, strict=True)]


def _banded(
    series: Series,
    edges: Sequence[Column],
    right: bool,
    include_lowest: bool,
    labels: Any,
    duplicates: str,
    covered: tuple[bool, bool] = (False, False),
) -> Column:
    """`covered` says whether no cell that counts is before the first edge, or beyond the last.

    The band is a sum of bits, so it is in its range even for edges that are out of order.
    """
    only("pd.cut and pd.qcut", "duplicates", duplicates, "raise", "drop")
    names, column = _labels(labels), series._column
    if names and (
        len(names) > len(edges) - 1 or (len(names) < len(edges) - 1 and duplicates != "drop")
    ):
        raise ValueError("there must be one label fewer than there are edges")
    is_new = [_test("less", *pair) for pair in itertools.pairwise(edges)]
    is_new = is_new if len(edges) > 2 else [constant(1)]  # pandas keeps two equal edges.
    bands = _sum(is_new)
    if duplicates == "raise" or names:
        checks.raise_unless(
            compare.equal(bands, constant(len(names) or len(is_new))),
            "whether the edges of the bands repeat",
            "the edges of these bands repeat, or there are no values to take them from. Ask for "
            'fewer bands, or pass duplicates="drop" with labels=False',
        )
    beyond = _beyond(column, edges, right, include_lowest)
    if include_lowest and not right:  # pandas puts the lowest edge itself in the first band.
        above = compare.flip(_test("equal", column, edges[0]))
        beyond[1] = int_arithmetic.multiply(beyond[1], above)
    passed = _sum(
        [int_arithmetic.multiply(*pair) for pair in zip(beyond[1:-1], is_new, strict=False)]
    )
    outside = missing.either(
        column.value.missing,
        None if covered[0] else compare.flip(beyond[0]),
        None if covered[1] else beyond[-1],
        compare.is_zero(bands) if duplicates == "drop" else None,
    )
    if not names:
        return Column(Value(passed.broadcast(column.shape), "int", 1, outside))
    if passed.interval.high >= len(names):  # Only in a row that is outside, or before a stop.
        is_named = compare.less(passed, constant(len(names)))
        passed = int_arithmetic.multiply(passed, is_named).narrow(Interval(0, len(names) - 1))
    value = Value(passed.broadcast(column.shape), "int", 1, outside)
    return Column(value, "category", names, ordered=True, is_categorical=True)


def _labels(labels: Any) -> tuple[Any, ...]:
    """Empty for `labels=False`."""
    if labels is False:
        return ()
    if labels is None or holds_secret(labels):
        raise refuse(
            "these edges are secret, so they cannot be the bands' labels. Pass labels=False or a "
            'list such as labels=["low", "high"], and retbins=True if you want the edges too'
        )
    if not pd.api.types.is_list_like(labels) or not 0 < len(set(labels)) == len(labels):
        raise ValueError("labels must be False, or a list in which none repeats")
    return tuple(labels)


def _given(bins: Any, like: Column) -> list[Column]:
    if isinstance(bins, Series | RowArray):
        series = as_series(bins)
        series._rows.require_positions("a list of edges", "write pd.qcut, or take .quantile([...])")
        bins = [series._column.take(at) for at in range(series._rows.length)]
    elif not isinstance(bins, list | tuple) and not bins.ndim:
        raise refuse("the number of bands must be public")
    edges = [elementwise.as_column(arrays.unwrapped(edge), like) for edge in bins]
    _count(len(edges) - 1)
    if any(edge.shape for edge in edges):
        raise ValueError("the edges must be one row of single values")
    rises = _sum([_test("less_equal", *pair) for pair in itertools.pairwise(edges)])
    checks.raise_unless(
        compare.equal(rises, constant(len(edges) - 1)),
        "whether the edges of the bands are in order",
        "the edges of pd.cut must be in rising order, and none may be missing",
    )
    return edges


def _equal_widths(series: Series, count: int, right: bool) -> list[Column]:
    column = _finite(series, "pd.cut with a number of bands")
    column = Column(promote(column.numbers("pd.cut with a number of bands"), "real"))
    least, most = (
        arrays.wrapped(end(_rows(series), column))
        for end in (statistics.least, statistics.greatest)
    )
    is_level = least == most
    # A single value is widened on both sides, and a range only at its open end.
    spare = (abs(least) + (least == 0)) * is_level * _MARGIN
    margin = (most - least) * _MARGIN
    least, most = least - spare, most + spare
    edges = [
        least * Fraction(count - at, count) + most * Fraction(at, count) for at in range(count + 1)
    ]
    edges[0 if right else -1] += -margin if right else margin
    return [elementwise.as_column(edge) for edge in edges]


def _returned(bands: Series, edges: Sequence[Column], retbins: bool, duplicates: str) -> Any:
    if not retbins:
        return bands
    if duplicates == "drop":
        raise refuse(
            'how many edges duplicates="drop" leaves is secret, so retbins cannot give them; '
            "write x.quantile([...]).drop_duplicates()"
        )
    return bands, arrays.wrapped(elementwise.joined(edges))


def _finite(series: Series, use: str) -> Column:
    if series._column.value.infinities:
        raise refuse(
            f"{use} needs values that cannot be infinite; write "
            ".replace([np.inf, -np.inf], np.nan) first"
        )
    return series._column


def _count(bands: Any) -> int:
    if not 1 <= bands <= _MOST_BANDS:
        raise refuse(f"secret edges make from 1 to {_MOST_BANDS:,} bands, not {bands}")
    return int(bands)


def _rows(series: Series) -> Along:
    return Along(series._rows.length, series._rows.present)


def _test(name: str, a: object, b: object) -> Ints:
    return elementwise.compute(name, a, b).value.ints


def _sum(bits: Sequence[Ints]) -> Ints:
    total = constant(0)
    for each in bits:
        total = int_arithmetic.add(total, each)
    return total
