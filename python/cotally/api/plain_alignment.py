"""What `mpc.Align` does to the tables of a program that is called on plain data."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from cotally.errors import InputError
from cotally.io.aligned_keys import common_rows, sorted_keys
from cotally.io.inputs import Rows, from_value
from cotally.study.declaration import Declaration
from cotally.types import Input, Table


def with_common_rows(
    declaration: Declaration,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The call's arguments, with each aligned table cut to the common rows."""
    assert declaration.align
    signature, on = inspect.signature(function), declaration.align.on
    signature.bind(*args, **kwargs)
    positional = dict(zip(signature.parameters, args, strict=False))
    given, frames, keys = {**positional, **kwargs}, [], []
    for (name, owner), table in declaration.aligned_tables().items():
        frame = given.get(name)
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"on plain data, the aligned table {name} must be a DataFrame")
        key = Table({column: table.columns[column] for column in on})
        rows = from_value(name, owner, Input(owner, key), frame)
        assert isinstance(rows, Rows)
        frames.append(frame)
        keys.append(sorted_keys(name, owner, key, on, rows))
    first, second = (
        frame.iloc[places].reset_index(drop=True)
        for frame, places in zip(frames, common_rows(*keys), strict=True)
    )
    for column in on:  # The tables may spell a key differently, as 7 and "7".
        if column in first and column in second:
            second[column] = first[column]
    given |= zip(declaration.align.tables, (first, second), strict=True)
    return tuple(given[name] for name in positional), {name: given[name] for name in kwargs}
