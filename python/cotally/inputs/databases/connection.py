"""What is needed of each kind of database."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

# Given the columns that there are, the positions of those to read.
Choose: TypeAlias = Callable[[Sequence[str]], list[int]]
# The chosen columns' names, and their rows.
Found: TypeAlias = tuple[list[str], Iterator[Sequence[Any]]]


class Connection(Protocol):
    """It can change nothing."""

    tables: Sequence[str]  # Tables and views, as a message lists them.
    names: Collection[str]  # Every name that `table` takes.

    def table(self, name: str, choose: Choose) -> Found:
        """The rows come in one order, whichever columns are chosen."""

    def query(self, query: str, choose: Choose) -> Found: ...


def chosen(present: Sequence[str], rows: Iterable[Sequence[Any]], choose: Choose) -> Found:
    positions = choose(present)
    return [present[i] for i in positions], ([row[i] for i in positions] for row in rows)
