"""How many rows of a result can change when one row of an input is taken out."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from cotally.errors import Error
from cotally.lower.core.graph import Node, current, refuse
from cotally.lower.core.lineage import Match, Side
from cotally.lower.noise.rowwise import Rows, RowWise, arrays_of
from cotally.text import listed

_GUIDE = "docs/noise.md#what-can-be-made-noisy"


class Effect(NamedTuple):
    """Of taking one row out of that input."""

    name: str
    rows: int
    vanishes: bool  # Whether those rows' elements become 0, and not just anything.


def unbounded(why: str) -> Error:
    return refuse(f"mpc.noisy cannot bound the sensitivity of this value: {why}; see {_GUIDE}")


class Stability:
    def __init__(self, rowwise: RowWise) -> None:
        self._rowwise = rowwise

    def effects(self, rows: Rows) -> Iterator[Effect]:
        copies = Counter(rows.grid.blocks)
        for name in {block.name for block in copies}:
            most = max(count for block, count in copies.items() if block.name == name)
            yield Effect(name, most, _hides_padding(rows))
        for match in rows.matches:
            if not _hides_padding(rows):
                raise unbounded("it counts hidden rows, whose keys may repeat any number of times")
            for (name, is_lost), count in self._matched(match).items():
                yield Effect(name, count * max(copies.values()), is_lost and match in rows.gates)

    def _matched(self, match: Match) -> Counter[tuple[str, bool]]:
        """How many rows of the `many` can change, by input and by whether they lose their match."""
        # Not remembered: each column that is fetched can add to what the offered rows depend on.
        one, found = self._rowwise.offered[match], Counter[tuple[str, bool]]()
        if (repeats := most_repeats(match.many)) is None:
            raise unbounded(
                f"a row of {listed(sorted({x.name for x in one.grid.blocks}))} can match any "
                "number of rows. Join on a Key that has max_repeats in both tables, and no "
                "missing=True"
            )
        for name, rows, vanishes in self.effects(one):
            keys = rows * one.grid.each * (1 if vanishes else 2)  # Its old key and its new.
            found[name, vanishes and match.places == 1] += keys * repeats
        return found

    def always_holds(self, check: Node, match: Match) -> bool:
        """Whether `max_repeats` proves what a merge checks, so that its check tells nothing."""
        for side in (match.many, match.one):
            rows = self._rowwise.together(arrays_of(side), check) if side.checked else None
            if rows is None or not side.checked:
                continue
            repeats = most_repeats(side)
            if not isinstance(rows, Rows) or not _hides_padding(rows) or repeats is None:
                return False
            if repeats * rows.grid.each * max(Counter(rows.grid.blocks).values()) > side.checked:
                return False
        return True


def most_repeats(side: Side) -> int | None:
    """How many of the inputs' present rows can be behind this side's rows with one key.

    A key that an earlier match fetched has no bound. So nothing rests on the rows of a store.
    """
    return min(filter(None, (_repeats(x.node()) for x in side.hashes)), default=None)


def _repeats(node: Node) -> int | None:
    lineage, pending, seen, total = current().lineage, [node], {node}, 0
    while pending:
        node = pending.pop()
        if node in lineage.repeats:
            total += lineage.repeats[node]
        elif node.op in ("view", "take", "concat") and node not in lineage.matches:
            pending += set(node.operands) - seen
            seen.update(node.operands)
        else:
            return None
    return total


def _hides_padding(rows: Rows) -> bool:
    return None in rows.gates or not any(block.is_padded for block in rows.grid.blocks)
