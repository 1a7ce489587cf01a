"""What is needed of each kind of database."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, Protocol


class Relation(NamedTuple):
    columns: list[str]
    rows: Callable[[Sequence[str]], Iterable[Sequence[Any]]]  # Of the columns with these names.


class Connection(Protocol):
    """It can change nothing."""

    @property
    def tables(self) -> Sequence[str]:
        """Tables and views, as a message lists them."""

    @property
    def names(self) -> Collection[str]:
        """Every name that `table` takes."""

    def table(self, name: str) -> Relation:
        """The rows come in one order, whichever columns are chosen."""

    def query(self, query: str) -> Relation: ...


def of_cursor(cursor: Any) -> Relation:
    columns = [column[0] for column in cursor.description or ()]

    def rows(names: Sequence[str]) -> Iterable[Sequence[Any]]:
        positions = [*map(columns.index, names)]
        return ([row[i] for i in positions] for row in cursor)

    return Relation(columns, rows)
