"""`merge` and `join`: their arguments, and the names of the result's columns."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from cotally.lower.arrays import opening
from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells import plain
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Index, Numbered, RowSet
from cotally.lower.relational.methods import reshaping
from cotally.lower.relational.tables import aligned_pairs, cardinality, moving, pairing
from cotally.lower.relational.tables.frames import DataFrame, Series, Table, as_table, by_name
from cotally.lower.relational.tables.registry import function, method

_Cells = dict[Hashable, Column]
_KEPT = {"inner": (), "left": ("left",), "right": ("right",), "outer": ("left", "right")}


@function()
@method(DataFrame)
def merge(
    left: Any,
    right: Any,
    how: str = "inner",
    on: Any = None,
    left_on: Any = None,
    right_on: Any = None,
    left_index: bool = False,
    right_index: bool = False,
    suffixes: Any = ("_x", "_y"),
    indicator: bool | str = False,
    validate: str | None = None,
) -> Table:
    _check_how(how)
    tables = [frame_of(left), frame_of(right)]
    names = _key_names(tables, on, left_on, right_on, left_index, right_index)
    levels = [
        [by_index or _is_level(table, name) for name in each]
        for table, each, by_index in zip(tables, names, (left_index, right_index), strict=True)
    ]
    keys = list(map(_keys, tables, names, levels))
    for at, given in enumerate((left, right)):
        if not isinstance(given, Table):
            keys[at] = list(map(read_beside, keys[at], keys[1 - at]))
    columns = None if any(map(any, levels)) else keys
    limits = cardinality.limits(how, validate, [table._rows for table in tables], columns)
    is_in_place = "right" in limits and limits["right"].most == 1 and how in ("inner", "left")
    if any(levels[0]) != (left_index and right_index) or (any(levels[1]) and not is_in_place):
        raise refuse("this merge cannot use an index on secret tables; write .reset_index() first")
    for at, table in enumerate(tables):
        if table._rows.order and not is_in_place:
            tables[at] = moving.in_row_order(table)
            keys[at] = _keys(tables[at], names[at], levels[at])
    for at, pair in enumerate(zip(*keys, strict=True)):
        if _become_text(*pair):
            for side, table in enumerate(tables):
                keys[side][at] = plain.as_text(pair[side])
                if not levels[side][at]:
                    tables[side] = table._with(table._columns | {names[side][at]: keys[side][at]})
    a, b = (
        pairing.Operand(side, tables[at], names[at], keys[at], limits.get(side), side in _KEPT[how])
        for at, side in enumerate(("left", "right"))
    )
    rows, cells, merged_keys, origins = aligned_pairs.paired(a, b) or pairing.paired(a, b)
    for at, (name, other) in enumerate(zip(*names, strict=True)):
        if name == other and not levels[1][at]:  # One column stands for both.
            del cells["right"][name]
            is_right_kept = "right" in _KEPT[how]
            if merged_keys and (is_right_kept or _stands_for(merged_keys[at], cells["left"][name])):
                cells["left"][name] = merged_keys[at]
    named = suffixed(cells["left"], cells["right"], suffixes)
    if indicator:
        named.append(("_merge" if indicator is True else indicator, origins))
    if right_index:
        rows = replace(rows, index=_with_sources(a.table._rows, rows.sources))
    result: Table = DataFrame(rows, by_name(named))
    if rows.order and rows.present is None:
        result = reshaping.reset_index(moving.in_row_order(result), drop=True)
    return result


@method(DataFrame)
def join(
    table: Table,
    other: Any,
    on: Any = None,
    how: str = "left",
    lsuffix: str = "",
    rsuffix: str = "",
    validate: str | None = None,
) -> Table:
    if isinstance(other, list | tuple):
        raise refuse("join takes one secret table at a time; write a.join(b).join(c)")
    keywords: dict[str, Any] = {
        "suffixes": (lsuffix, rsuffix),
        "validate": validate,
        "right_index": True,
    }
    return merge(table, other, how, left_on=on, left_index=on is None, **keywords)


def _check_how(how: str) -> None:
    if how not in _KEPT:
        raise refuse(
            f"how={how!r} is not supported in merge on secret tables; use inner, left, right or "
            "outer, and to find the rows without a match, indicator=True or ~key.isin(other)"
        )


def frame_of(x: object) -> Table:
    table = as_table(x)
    if isinstance(table, Series) and table._name is None:
        raise ValueError("cannot merge a Series without a name")
    if table._header.nlevels > 1:
        raise refuse("merge needs columns with plain names; write .agg(name=(column, function))")
    return DataFrame(table._rows, table._columns)


def _key_names(
    tables: Sequence[Table], on: Any, left_on: Any, right_on: Any, *by_index: bool
) -> list[list[Hashable]]:
    if on is not None and (left_on is not None or right_on is not None or any(by_index)):
        raise ValueError("merge takes either on=, or a key for each side, but not both")
    if on is None and left_on is None and right_on is None and not any(by_index):
        on = [name for name in tables[0]._columns if name in tables[1]._columns]
    names = []
    for table, given, is_index in zip(tables, (left_on, right_on), by_index, strict=True):
        given = given if on is None else on
        if is_index == (given is not None):
            raise ValueError("merge needs on=, or for each side either its columns or its index")
        given = reshaping.level_names(table._rows) if is_index else given
        if is_index and not given:
            raise refuse("row numbers cannot be merged on; use a column, or pd.concat(axis=1)")
        names.append(list(given) if isinstance(given, list | tuple | pd.Index) else [given])
        if not all(isinstance(name, str | int | None) for name in names[-1]):
            raise refuse("merge takes names of columns as keys; write .assign(key=...) first")
    if not names[0] or len(names[0]) != len(names[1]):
        raise ValueError("merge needs at least one key, and as many on the left as on the right")
    return names


def _is_level(table: Table, name: Hashable) -> bool:
    return name not in table._columns and name in reshaping.level_names(table._rows)


def _keys(table: Table, names: Sequence[Hashable], levels: Sequence[bool]) -> list[Column]:
    return [
        reshaping.level_of(table._rows, name)[1] if is_level else table._column_named(name)
        for name, is_level in zip(names, levels, strict=True)
    ]


def _stands_for(key: Column, left: Column) -> bool:
    """Whether a merged key has the left one's type, which then need not be moved."""

    def form(x: Column) -> tuple[object, ...]:
        value = x.value
        return (
            x.kind,
            x.labels,
            x.ordered,
            x.is_text,
            x.is_categorical,
            value.kind,
            value.denominator,
        )

    ours, theirs = key.value, left.value
    return (
        key.kind in ("key", "category", "number")
        and form(key) == form(left)
        and ours.ints.interval | theirs.ints.interval == theirs.ints.interval
        and not (ours.ratio or ours.infinities or (ours.missing and not theirs.missing))
    )


def read_beside(key: Column, other: Column) -> Column:
    """A plain table's text or numbers, as the kind of key that they are to match."""
    if key.kind == other.kind or key.kind not in ("category", "number") or not key.value.is_public:
        return key
    codes, gaps = key.value.ints.values().tolist(), key.value.gaps.values().tolist()
    if key.labels:
        codes = [key.labels[n] for n in codes]
    elif key.value.denominator > 1 or key.value.infinities:
        codes = opening.floats(key.value.ints.values(), key.value).tolist()
    cells = [None if gap else x for x, gap in zip(codes, gaps, strict=True)]
    return plain.column_of(cells, other)


def _become_text(a: Column, b: Column) -> bool:
    """pandas keeps categories as keys only if both have the same labels."""
    if a.kind != "category" or b.kind != "category":
        return False
    if a.is_categorical != b.is_categorical and any(map(plain.is_sorted_text, (a, b))):
        return True
    return a.is_text or b.is_text or set(a.labels) != set(b.labels)


def _with_sources(rows: RowSet, sources: frozenset[str]) -> Index:
    index = rows.index
    return replace(index, sources=sources) if isinstance(index, Numbered) and index.exact else index


def suffixed(left: _Cells, right: _Cells, suffixes: Any) -> list[tuple[Hashable, Column]]:
    both = [name for name in left if name in right]
    if isinstance(suffixes, str) or len(suffixes) != 2:
        raise ValueError("suffixes must be a pair, such as ('_x', '_y')")
    if both and not any(suffixes):
        raise ValueError(f"columns overlap but no suffix specified: {both}")
    return [
        (f"{name}{suffix}" if name in both and suffix is not None else name, x)
        for cells, suffix in zip((left, right), suffixes, strict=True)
        for name, x in cells.items()
    ]
