"""SQLite files."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from cotally.errors import InputError
from cotally.io.databases.connection import Connection, Relation, of_cursor

_FORM = "sqlite:///FILE::TABLE or sqlite:///FILE::QUERY"


def open_url(rest: str) -> tuple[AbstractContextManager[Connection], str]:
    """Takes what follows `sqlite://`. Gives the connection and what is asked of it."""
    file, _, request = rest[1:].partition("::")
    if not (rest.startswith("/") and file and request.strip()):
        raise InputError(f"give a SQLite database as {_FORM}")
    return _connected(Path(os.path.expanduser(file))), request.strip()


@contextmanager
def _connected(path: Path) -> Iterator[Connection]:
    if not os.path.isfile(path):
        absolute = "" if path.is_absolute() else "; a path from the root takes four slashes"
        raise InputError(f"there is no file {path}{absolute}")
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as opened:
            opened.set_authorizer(_authorise)
            yield _Sqlite(opened)
    except (sqlite3.Error, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _authorise(action: int, *_details: object) -> int:
    """Even a read-only connection could make another file, by ATTACH or VACUUM INTO."""
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


class _Sqlite:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        found = connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        self.names = self.tables = sorted(name for (name,) in found)

    def table(self, name: str) -> Relation:
        # With fewer columns SQLite may read an index, and give the rows in that index's order.
        quoted = name.replace('"', '""')
        return self.query(f'SELECT * FROM "{quoted}" NOT INDEXED')

    def query(self, query: str) -> Relation:
        return of_cursor(self._connection.execute(query))
