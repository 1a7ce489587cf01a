"""The steps that may come before an aggregate under a smallest group. All others are refused."""

import datetime
import numbers
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np

from cotally.analysis.rules import operations
from cotally.analysis.uses import Function, Secret, Use, leaves_of
from cotally.policy.terms import Cell, Frame, Groups, Locator, NotProven, Rows, Series, Shape, Term

_SCALARS = (numbers.Number, Decimal, str, np.generic, datetime.date, datetime.timedelta, type(None))
_BY_CELL: dict[str, Shape] = {
    **dict.fromkeys(("lt", "le", "gt", "ge", "floordiv", "add", "sub"), "bands"),
    "cut": "cut",
    **dict.fromkeys(("eq", "between", "notna"), "range"),
    **dict.fromkeys(("ne", "isna", "isin", "map", "mod", "or", "invert", "fillna"), "other"),
    **dict.fromkeys(("dt", "year", "quarter", "month", "dayofweek", "hour", "to_period"), "other"),
}
_WITH_LISTS = ("cut", "isin", "map")
_KEYWORDS = {"bins", "right", "labels", "include_lowest", "inclusive", "freq"}
_UNIQUE = (("1:1", "one_to_one", "m:1", "many_to_one"), ("1:1", "one_to_one", "1:m", "one_to_many"))
_ALLOWED = "filter it, group it, and take a size, count, sum, mean, var or std"


def term_of(use: Use, term: Callable[[object], Term | None], is_pooled: bool) -> Term | None:
    """Of the step's result, or None for a write. `term` gives None for any other value."""
    first, rest = term(use.args[0]) if use.args else None, use.operands[1:]
    if use.name == "merge":
        return _merged(use, term, is_pooled)
    if use.name == "setitem" and isinstance(first, Frame):
        if first.is_fixed or not isinstance(rest[0], str):
            raise NotProven("writes to the table; set whole columns, and do so before any groupby")
        first.columns[rest[0]] = _series_on(first.rows, term(rest[1]))
        return None
    if len(use.results) != 1:
        raise unknown(use)
    if isinstance(first, Frame):
        if use.name == "loc":
            return Locator(first)
        if use.name == "copy" or (use.name == "assign" and len(use.args) == 1):
            if len(use.kwargs) > 1 and any(isinstance(x, Function) for x in use.kwargs.values()):
                raise NotProven("sets several columns by functions; assign one at a time")
            new: dict[Hashable, Series] = {
                name: _series_on(first.rows, term(x)) for name, x in use.kwargs.items()
            }
            return Frame(first.rows, {**first.columns, **new})
    if use.name in ("getitem", "query") and first and len(rest) == 1:
        return _picked(first, rest[0], term)
    if use.name == "groupby" and isinstance(first, Frame | Series):
        return _grouped(first, use, term)
    if use.name == "rename" and isinstance(first, Series) and [*map(type, rest)] == [str]:
        return first
    if use.name in _BY_CELL or use.name == "and":
        return _by_cell(use, term)
    raise unknown(use)


def unknown(use: Use) -> NotProven:
    if use.name in operations.SELECTING:
        return NotProven("gives the value of a single row, however large its group is")
    if use.name in ("mul", "truediv", "pow", "where", "matmul", "dot", "average", "clip", "mask"):
        return NotProven(
            "could give one row more weight than the others; aggregate the columns as they are, "
            "and do the arithmetic on the results"
        )
    if use.name in ("to_numpy", "values", "asarray", "array"):
        return NotProven(f"makes an array of the rows, which cannot be followed; {_ALLOWED}")
    if use.name in operations.COUNTING:
        return NotProven("makes cells that cannot be suppressed; write groupby(keys).size()")
    return NotProven(f"is not known to keep small groups hidden; {_ALLOWED}")


def _picked(table: Term, key: Any, term: Callable[[object], Term | None]) -> Term:
    if isinstance(table, Locator):
        if not isinstance(key, tuple) or len(key) != 2:
            return _filtered(table.frame, term(key))
        is_all = isinstance(key[0], slice) and key[0] == slice(None)
        table, key = table.frame if is_all else _filtered(table.frame, term(key[0])), key[1]
    elif isinstance(table, Frame | Series) and isinstance(key, Secret | Function):
        return _filtered(table, term(key))
    frame = table.table if isinstance(table, Groups) else table
    names = key if isinstance(key, list) else [key]
    if not isinstance(frame, Frame) or not all(
        type(x) is str and x in frame.columns for x in names
    ):
        raise NotProven("picks rows by their position or label; filter by a column")
    if not isinstance(key, list):
        series = replace(frame.columns[key], rows=frame.rows)
        return Groups(series, table.keys, ()) if isinstance(table, Groups) else series
    if isinstance(table, Groups):
        return replace(table, columns=tuple(key))
    return Frame(frame.rows, {name: frame.columns[name] for name in key})


def _filtered(table: Frame | Series, mask: Term | None) -> Frame | Series:
    cells = _series_on(table.rows, mask).cells
    if any(cell.reference is None for cell in cells):
        raise NotProven("picks rows by their label; filter by a comparison")
    rows = table.rows._replace(conditions=table.rows.conditions | cells)
    return (
        Frame(rows, dict(table.columns)) if isinstance(table, Frame) else Series(rows, table.cells)
    )


def _series_on(rows: Rows, series: Term | None) -> Series:
    if not isinstance(series, Series) or not rows.within(series.rows):
        raise NotProven(
            "sets the rows against something other than their own columns, which could tell them "
            "apart by position"
        )
    return series


def _grouped(table: Frame | Series, use: Use, term: Callable[[object], Term | None]) -> Groups:
    if len(use.args) > 2 or use.kwargs.keys() - {"by", "as_index", "observed"}:
        raise NotProven("takes only by, as_index and observed here")
    given, keys = use.argument(1, "by"), set[Cell]()
    given = given if isinstance(given, list) else [given]
    columns = table.columns if isinstance(table, Frame) else {}
    for each in given:
        key = columns.get(each) if isinstance(each, str) else term(each)
        keys |= _series_on(table.rows, key).cells
        if len(_series_on(table.rows, key).cells) > 1:
            raise NotProven("groups by a condition on several columns; make each a key of its own")
    if isinstance(table, Frame):
        table.is_fixed = True
    # Whether a Series among the keys is left out of the aggregated columns is not followed.
    are_names = all(isinstance(each, str) for each in given)
    return Groups(table, frozenset(keys), tuple(x for x in columns if are_names and x not in given))


def _by_cell(use: Use, term: Callable[[object], Term | None]) -> Series:
    (result,), terms = use.results, [term(x) for x in use.args]
    given = [x for x in terms if isinstance(x, Series)]
    others = [x for x, found in zip(use.args, terms, strict=True) if not isinstance(found, Series)]
    others += use.kwargs.values()
    has_lists = use.name in _WITH_LISTS and terms[0] is not None
    if (
        not given
        # Looking one column up in another makes a row depend on other rows.
        or (use.name in _WITH_LISTS and (len(given) > 1 or not has_lists))
        or result.form.kind != "series"
        or use.kwargs.keys() - _KEYWORDS
        or any(x.rows != given[0].rows for x in given)
        or not all(_is_constant(x, has_lists) for x in others)
    ):
        raise NotProven(
            "works on the rows with something other than plain values and parameters; compare "
            "each column with those"
        )
    if use.name == "cut" and not np.ndim(use.argument(1, "bins")):
        raise NotProven("takes its bands from the smallest and largest value; list their edges")
    cells = frozenset[Cell]().union(*(x.cells for x in given))
    are_masks = all(isinstance(x, Secret) and x.form.is_mask for x in use.args)
    if use.name == "and" and are_masks:
        return Series(given[0].rows, cells)
    if len({cell.column for cell in cells}) > 1:
        raise NotProven(
            "combines several columns, which could add one chosen row to others whose values are "
            "known; join conditions on single columns with &"
        )
    # With the operands in their places, since `x < 1` is not `1 < x`.
    parts = [
        found.cells if isinstance(found, Series) else _spelt(x)
        for x, found in zip(use.args, terms, strict=True)
    ]
    formula = use.name, *parts, *((key, _spelt(x)) for key, x in use.kwargs.items())
    shape = _shape(use, cells) if len(given) == 1 else "other"
    reference = result.reference if result.form.is_mask else None
    return Series(
        given[0].rows, frozenset([Cell(next(iter(cells)).column, formula, shape, reference)])
    )


def _shape(use: Use, cells: frozenset[Cell]) -> Shape:
    is_in_order = len(cells) == 1 and next(iter(cells)).shape in ("itself", "bands")
    if not is_in_order or (use.name == "floordiv" and not isinstance(use.args[0], Secret)):
        return "other"
    return "bands" if use.name == "invert" else _BY_CELL.get(use.name, "other")


def _is_constant(x: Any, may_be_list: bool) -> bool:
    if may_be_list and type(x) in (list, tuple, dict, range, np.ndarray):
        return np.ndim(x) < 2 and all(isinstance(y, (*_SCALARS, range)) for y in leaves_of(x))
    return isinstance(x, _SCALARS)


def _spelt(x: Any) -> Hashable:
    if isinstance(x, Mapping):
        return tuple(map(_spelt, x.items()))
    if isinstance(x, list | tuple | np.ndarray):
        return tuple(map(_spelt, x))
    return type(x).__name__, repr(x)


def _merged(use: Use, term: Callable[[object], Term | None], is_pooled: bool) -> Frame:
    """Each row of the result is one of the owner's, and none of those comes twice."""
    terms = [term(x) for x in use.args[:2]]
    side = int(terms[0] is None)
    if is_pooled or len(terms) != 2 or terms[1 - side] is not None:
        raise NotProven(
            "merges rows whose owners can no longer be counted; declare each owner's table as an "
            "input of its own, and merge it with another input"
        )
    own, other, (result,) = terms[side], use.args[1 - side], use.results
    if not isinstance(own, Frame) or own.rows != Rows(None, frozenset()):
        raise NotProven("could tell whether a few chosen rows share a key; merge once, then filter")
    if (
        len(use.args) > 2
        or use.kwargs.keys() - {"on", "left_on", "right_on", "how", "validate"}
        or use.kwargs.get("how", "inner") not in ("inner", ("left", "right")[side])
        or use.kwargs.get("validate") not in _UNIQUE[side]
    ):
        raise NotProven(
            "could count one row several times; merge with only on= and "
            f'validate="{_UNIQUE[side][2]}"'
        )
    theirs = set(getattr(getattr(other, "form", other), "columns", ()))
    keys = [*leaves_of(use.kwargs.get("on", use.kwargs.get(("left_on", "right_on")[side])))]
    is_shared = "on" in use.kwargs
    if not theirs or not set(keys) <= own.columns.keys():
        raise NotProven("must merge two DataFrames, and name their keys with on=")
    if theirs & own.columns.keys() - set(keys if is_shared else ()):
        raise NotProven("merges tables that have a column of the same name; rename the other's")
    if any(cell.shape != "itself" for x in own.columns.values() for cell in x.cells):
        raise NotProven("merges a table with added columns; add them after the merge")
    # The other table decides which keys are kept, as a filter would.
    matched = (cell.column for key in keys for cell in own.columns[key].cells)
    rows = Rows(result.reference, frozenset(Cell(x, ("merge", x), "other") for x in matched))
    columns = {
        name: Series(
            rows,
            own.columns[name].cells
            if name in own.columns
            else frozenset([Cell(None, ("merged", name), "other")]),
        )
        for name in result.form.columns
    }
    return Frame(rows, columns)
