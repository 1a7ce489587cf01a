"""PostgreSQL servers."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from cotally.errors import InputError
from cotally.io.databases.connection import Connection, Relation, of_cursor

_SECONDS_TO_CONNECT = 30
_ROWS_AT_ONCE = 20_000
# Strict, since the rest of a password with a stray sign would pass for a host, and be quoted.
_HOST = r"(?:\[[\w:.%]+\]|[\w.%-]*)(?::\d+)?"
_URL = re.compile(
    rf"""(?P<url> (?:[^@/]*@)? {_HOST}(?:,{_HOST})* (?:/[^?@:]*)? (?:\?(?:(?!::).)*)? )
    :: (?![^\s'"]*@) \s* (?P<request>\S.*)""",
    re.VERBOSE | re.DOTALL,
)
_MALFORMED = (
    "give a PostgreSQL database as postgresql://USER@HOST:PORT/NAME::TABLE, or with a query after "
    "the two colons. Put a password in PGPASSWORD or ~/.pgpass, or percent-encode its signs"
)
_RELATIONS = """
SELECT nspname, relname, pg_table_is_visible(c.oid), relkind IN ('r', 'm'), ARRAY(
    SELECT attname FROM pg_index, unnest(indkey) WITH ORDINALITY AS k(number, place), pg_attribute
    WHERE indrelid = c.oid AND indisprimary AND attrelid = c.oid AND attnum = number ORDER BY place)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')
"""


def open_url(rest: str) -> tuple[AbstractContextManager[Connection], str]:
    """Takes what follows `postgresql://`. Gives the connection and what is asked of it."""
    parts, settings = _URL.fullmatch(rest), None
    if parts and not ("?" in parts["url"] and re.match(r"\S*::", parts["request"])):
        with suppress(psycopg.Error, ValueError):  # These messages quote the URL.
            settings = conninfo_to_dict(f"postgresql://{parts['url']}")
    if parts is None or settings is None:
        raise InputError(_MALFORMED)
    return _connected(settings), parts["request"]


@contextmanager
def _connected(settings: dict[str, Any]) -> Iterator[Connection]:
    timeout = os.environ.get("PGCONNECT_TIMEOUT", _SECONDS_TO_CONNECT)
    settings = {"connect_timeout": timeout, **settings, "client_encoding": "utf8"}
    try:
        # Closed without a commit, which also undoes whatever a query may have set.
        with closing(psycopg.connect(**settings)) as opened, ExitStack() as cursors:
            opened.read_only = True
            opened.execute("SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3")
            yield _Postgresql(opened, cursors)
    except (psycopg.Error, UnicodeError) as error:
        diagnosis = getattr(error, "diag", None)
        cause = " ".join(((diagnosis and diagnosis.message_primary) or str(error)).split())
        for secret in filter(None, map(settings.get, ("password", "sslpassword"))):
            cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
        raise InputError(f"PostgreSQL: {cause}") from None


class _Postgresql:
    def __init__(self, connection: psycopg.Connection, cursors: ExitStack) -> None:
        self._cursors = cursors
        self._connection = connection
        self.tables: list[str] = []
        self.names: dict[str, tuple[Identifier, list[str]]] = {}
        for schema, name, is_visible, is_stored, key in sorted(connection.execute(_RELATIONS)):
            # Left to itself, the server moves rows that are updated, and may start a scan anywhere.
            found = Identifier(schema, name), key or ["ctid"] * is_stored
            self.tables.append(name if is_visible else f"{schema}.{name}")
            self.names |= {f"{schema}.{name}": found, self.tables[-1]: found}

    def table(self, name: str) -> Relation:
        table, order = self.names[name]
        listing = self._connection.execute(
            "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 "
            "AND NOT attisdropped ORDER BY attnum",
            [table.as_string(self._connection)],
        )

        def rows(names: Sequence[str]) -> psycopg.ServerCursor:
            query = SQL("SELECT {} FROM {}").format(_commas(names), table)
            return self._cursor(
                query + SQL(" ORDER BY {}").format(_commas(order)) if order else query
            )

        return Relation([column for (column,) in listing], rows)

    def query(self, query: str) -> Relation:
        return of_cursor(self._cursor(query.encode()))

    def _cursor(self, query: Any) -> psycopg.ServerCursor:
        """A cursor on the server takes one query, and no further statement that could commit."""
        cursor = self._cursors.enter_context(self._connection.cursor("input"))
        cursor.itersize = _ROWS_AT_ONCE
        return cursor.execute(query)


def _commas(names: Sequence[str]) -> Composable:
    return SQL(", ").join(map(Identifier, names))
