"""A table from Python: a DataFrame, or a dict of columns."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cotally.errors import InputError
from cotally.io.cells.cells import Cell, counted, listed, name_key, refusal, shown
from cotally.io.cells.rows import RawColumn, Rows, TableCoder
from cotally.io.cells.values import row_label


def read_frame(value: Any, coder: TableCoder) -> Rows:
    pandas = sys.modules.get("pandas")  # Whoever holds a DataFrame has imported it.
    if pandas and isinstance(value, pandas.DataFrame):
        names = list(value.columns)
        chosen = [value.iloc[:, i] for i in choose_columns(names, coder.names)]
    elif isinstance(value, Mapping):
        names = list(value)
        chosen = [value[names[i]] for i in choose_columns(names, coder.names)]
    elif isinstance(value, str) and os.path.isfile(value):
        raise InputError(f"{shown(value)} is text; to read that file, pass a pathlib.Path")
    else:
        raise InputError(
            "a table must be a DataFrame, a dict of columns or a pathlib.Path, "
            f"not a {type(value).__name__}"
        )
    columns = [_column(name, each) for name, each in zip(coder.names, chosen, strict=True)]
    for name, each in zip(coder.names, chosen, strict=True):
        if len(each) != len(chosen[0]):
            first = f"{shown(coder.names[0])} has {len(chosen[0])}"
            raise InputError(
                f"the column {shown(name)} has {counted(len(each), 'row')}, and {first}"
            )
    return coder.code(columns, len(chosen[0]))


def choose_columns(present: Sequence[Cell], wanted: Sequence[str], source: str = "") -> list[int]:
    """Where each wanted column is. Its exact name goes before another spelling."""
    keys = [name_key(name) for name in present]
    matches = [
        [i for i, each in enumerate(present) if each == name]
        or [i for i, key in enumerate(keys) if key == name_key(name) and present[i] not in wanted]
        for name in wanted
    ]
    if absent := [name for name, found in zip(wanted, matches, strict=True) if not found]:
        has = f"it has the columns {listed(present)}" if present else "it has no columns"
        raise refusal(source, f"no column is named {listed(absent)}; {has}")
    for name, found in zip(wanted, matches, strict=True):
        if len(found) > 1:
            problem = f"{len(found)} columns have the same name, {shown(name)}"
            raise refusal(source, f"{problem}; rename or delete one")
    return [found[0] for found in matches]


def _column(name: str, values: Any) -> RawColumn:
    pandas = sys.modules.get("pandas")
    where = f", column {shown(name)}"
    if pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
        values = pandas.Series(values)
    if pandas and isinstance(values, pandas.Series):
        # With its gaps, a column of nullable integers would become floats, and lose digits.
        nulls = values.isna().to_numpy()
        return RawColumn(values[~nulls].to_numpy(), partial(row_label, values.index, where), nulls)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        nulls = np.ma.getmaskarray(values)
        locate = partial(row_label, range(len(values)), where)
        return RawColumn(np.asarray(values)[~nulls], locate, nulls)
    if isinstance(values, Sequence) and not isinstance(values, str | bytes):
        return RawColumn(values, partial(row_label, range(len(values)), where))
    raise InputError(f"the column {shown(name)} must be a list, a Series or an array of one axis")
