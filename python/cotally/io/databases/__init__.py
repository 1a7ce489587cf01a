"""A database's table or query, as `URL::TABLE`, `URL::TABLE:COLUMN` or `URL::QUERY`.

No message quotes the URL, since it may hold a password.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from importlib.util import find_spec
from itertools import islice

import numpy as np

from cotally.errors import InputError
from cotally.extras import install_command
from cotally.io.cells.cells import listed, refusal, shown
from cotally.io.cells.coder import Coder
from cotally.io.cells.rows import RawColumn, Rows, TableCoder
from cotally.io.databases.connection import Connection, Relation
from cotally.io.formats.columnar import ColumnarFile

_QUERY = re.compile(r"(?i)(select|with|values)[\s(*]|\(|--|/\*")


def read_database(text: str, coder: Coder | TableCoder) -> np.ndarray | Rows:
    opening, request = _open(text.strip())
    with opening as database:
        if isinstance(coder, TableCoder):
            return _requested(database, request, coder.type.max_rows).read_table(coder)
        name, colon, selector = request.rpartition(":")
        if not colon or _find(database, request) or not _find(database, name):
            name, selector = request, ""
        columns = _requested(database, name).read_columns(selector.strip(), coder)
    return coder.finished(columns)


class _Requested(ColumnarFile):
    def __init__(self, source: str, relation: Relation, most: int | None) -> None:
        self.source, self.names = source, relation.columns
        self._rows, self._most = relation.rows, most

    def read(self, names: Sequence[str], coders: Sequence[Coder]) -> tuple[list[RawColumn], int]:
        rows = [*islice(self._rows(names), None if self._most is None else self._most + 1)]
        if self._most is not None and len(rows) > self._most:
            raise refusal(self.source, f"it has more rows than the program's max_rows={self._most}")
        # The cells stay Python's values: in an array, a NULL would turn integers into floats.
        columns = [
            RawColumn(
                [row[i] for row in rows if row[i] is not None],
                self.locator(name),
                np.array([row[i] is None for row in rows], bool),
            )
            for i, name in enumerate(names)
        ]
        return columns, len(rows)

    def how_to_choose(self) -> str:
        return "as in URL::TABLE:COLUMN, or by the query"


def _requested(database: Connection, request: str, most: int | None = None) -> _Requested:
    if table := _find(database, request):
        return _Requested(f"the table {shown(table)}", database.table(table), most)
    if _QUERY.match(request):
        return _Requested("the query", database.query(request), most)
    there = f"it has {listed(database.tables) or 'none'}, and a query starts with SELECT"
    raise InputError(f"the database has no table named {shown(request)}; {there}")


def _open(text: str) -> tuple[AbstractContextManager[Connection], str]:
    scheme, _, rest = text.partition("://")
    system = scheme.partition("+")[0].lower()  # SQLAlchemy's URLs also name a driver.
    if system == "sqlite":
        from cotally.io.databases.sqlite import open_url

        return open_url(rest)
    if system not in ("postgresql", "postgres"):
        raise InputError(
            "a database's URL must start with sqlite:// or postgresql://; "
            "from any other, export a CSV or Parquet file"
        )
    if not find_spec("psycopg"):
        raise InputError(f"reading PostgreSQL needs Psycopg: {install_command('psycopg[binary]')}")
    from cotally.io.databases import postgresql

    return postgresql.open_url(rest)


def _find(database: Connection, name: str) -> str | None:
    """The name is only ever compared, so it cannot be taken for SQL."""
    if name in (tables := database.names):
        return name
    alike = [each for each in tables if each.casefold() == name.replace('"', "").casefold()]
    if len(alike) > 1:
        raise InputError(f"{shown(name)} could be the table {listed(alike)}; spell it exactly")
    return alike[0] if alike else None
