"""Floats that are worked out only when something asks for them, and on their own line."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cotally.lower.core.graph import current
from cotally.lower.floats.forms import Floats


class Lazy:
    __slots__ = ("_find", "_found", "_location", "_needs")

    def __init__(self, find: Callable[..., Floats], needs: Sequence[Lazy] = ()) -> None:
        """`find` takes the floats of those that it needs."""
        self._find, self._needs = find, needs
        self._found: Floats | None = None
        self._location = current().location

    def get(self) -> Floats:
        graph, pending = current(), [self]
        location = graph.location
        try:
            while pending:  # A program's loop makes too long a chain for recursion.
                if unknown := [x for x in pending[-1]._needs if x._found is None]:
                    pending += unknown
                elif (last := pending.pop())._found is None:
                    graph.location = last._location or location
                    last._found = last._find(*(x._found for x in last._needs))
        finally:
            graph.location = location
        assert self._found is not None
        return self._found
