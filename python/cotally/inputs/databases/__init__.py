"""A database's table or query, as `URL::TABLE`, `URL::TABLE:COLUMN` or `URL::QUERY`.

No message quotes the URL, since it may hold a password.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from itertools import islice
from typing import Any

import numpy as np

from cotally.errors import InputError
from cotally.extras import install_command
from cotally.inputs.cells import listed, name_key, refusal, shown
from cotally.inputs.coder import Coder
from cotally.inputs.databases.connection import Connection
from cotally.inputs.frames import choose_columns
from cotally.inputs.rows import RawColumn, Rows, TableCoder

_QUERY = re.compile(r"(?i)(select|with|values)[\s(*]|\(|--|/\*")


def read_database(text: str, coder: Coder | TableCoder) -> np.ndarray | Rows:
    if isinstance(coder, TableCoder):
        source, columns, count = _read(text, lambda *_: coder.names, coder.type.max_rows)
        return coder.code(columns, count, source)
    if len(coder.shape) > 2:
        raise InputError(f"a table cannot fill the shape {coder.shape}; use a .npy file")
    source, columns, count = _read(text, lambda *found: _wanted(*found, coder), by_column=True)
    shape = (count, len(columns))[: len(coder.shape) or int(count != 1)]
    coder.check_shape(shape, source)
    for column in columns:
        if column.nulls is not None and column.nulls.any():
            raise refusal(column.locate(int(column.nulls.argmax())), "the value is missing")
    coded = [coder.code_cells(column.values, column.locate) for column in columns]
    return coder.finished(np.column_stack(coded).reshape(shape))


def _read(
    text: str,
    wanted: Callable[[Sequence[str], str], Sequence[str]],
    most: int | None = None,
    by_column: bool = False,
) -> tuple[str, list[RawColumn], int]:
    """`wanted` names the columns to read, given those that there are and what follows a colon."""
    opening, request = _open(text.strip())
    with opening as database:
        name, selector = request, ""
        table = _find(database, name)
        is_query = table is None and _QUERY.match(request)
        if table is None and not is_query and by_column and ":" in request:
            name, _, selector = request.rpartition(":")
            table = _find(database, name)
        if table is None and not is_query:
            there = f"it has {listed(database.tables) or 'none'}, and a query starts with SELECT"
            raise InputError(f"the database has no table named {shown(name)}; {there}")
        source = "the query" if table is None else f"the table {shown(table)}"

        def choose(present: Sequence[str]) -> list[int]:
            return choose_columns(present, wanted(present, selector.strip()), source)

        names, rows = (
            database.query(request, choose) if table is None else database.table(table, choose)
        )
        fetched = [*islice(rows, None if most is None else most + 1)]
    if most is not None and len(fetched) > most:
        raise refusal(source, f"it has more rows than the program's max_rows={most}")
    columns = [_column(source, name, [row[i] for row in fetched]) for i, name in enumerate(names)]
    return source, columns, len(fetched)


def _open(text: str) -> tuple[AbstractContextManager[Connection], str]:
    scheme, _, rest = text.partition("://")
    system = scheme.partition("+")[0].lower()  # SQLAlchemy's URLs also name a driver.
    if system == "sqlite":
        from cotally.inputs.databases.sqlite import open_url

        return open_url(rest)
    if system not in ("postgresql", "postgres"):
        raise InputError(
            "a database's URL must start with sqlite:// or postgresql://; "
            "from any other, export a CSV or Parquet file"
        )
    if not find_spec("psycopg"):
        raise InputError(f"reading PostgreSQL needs Psycopg: {install_command('psycopg[binary]')}")
    from cotally.inputs.databases import postgresql

    return postgresql.open_url(rest)


def _find(database: Connection, name: str) -> str | None:
    """The name is only ever compared, so it cannot be taken for SQL."""
    if name in (tables := database.names):
        return name
    alike = [each for each in tables if each.casefold() == name.replace('"', "").casefold()]
    if len(alike) > 1:
        raise InputError(f"{shown(name)} could be the table {listed(alike)}; spell it exactly")
    return alike[0] if alike else None


def _wanted(present: Sequence[str], selector: str, coder: Coder) -> Sequence[str]:
    is_matrix = len(coder.shape) == 2 and coder.shape[1] != 1
    if selector:
        return [name.strip() for name in selector.split(",")] if is_matrix else [selector]
    if is_matrix or len(present) == 1:
        return present
    if name_key(coder.name) not in map(name_key, present):
        choices = "choose one, as in URL::TABLE:COLUMN or by a query"
        raise InputError(f"there are the columns {listed(present)}; {choices}")
    return [coder.name]


def _column(source: str, name: str, cells: list[Any]) -> RawColumn:
    """The cells stay Python's values: in an array, a NULL would turn integers into floats."""
    return RawColumn(
        [cell for cell in cells if cell is not None],
        lambda index: f"{source}, row {index + 1}, column {shown(name)}",
        np.array([cell is None for cell in cells], bool),
    )
