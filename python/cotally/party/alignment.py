"""Finding the common rows of a program's aligned tables, in the clear or by the protocol."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from cotally import _engine
from cotally.io.aligned_keys import SortedKeys, common_rows, sorted_keys
from cotally.io.inputs import Rows
from cotally.options import Options
from cotally.study.declaration import Declaration, Slot
from cotally.text import counted, listed
from cotally.types import Key, coding_of

OwnKeys: TypeAlias = Mapping[Slot, SortedKeys]


class Common(NamedTuple):
    """What an alignment found, and what it cost."""

    size: int
    rows: Mapping[Slot, np.ndarray]  # Their places in the tables on this machine, in order.
    seconds: float
    bytes_sent: Sequence[int] = ()  # By party, if the run has other connections.


def own_keys(declaration: Declaration, arrays: Mapping[Slot, object]) -> OwnKeys:
    """Of those aligned tables that are given. It refuses a repeated key."""
    return {
        slot: sorted_keys(*slot, table, declaration.align.on, rows)
        for slot, table in declaration.aligned_tables().items()
        if declaration.align and isinstance(rows := arrays.get(slot), Rows)
    }


def what_owners_learn(declaration: Declaration) -> str:
    assert declaration.align
    owners = listed(slot.owner for slot in declaration.aligned_tables())
    return (
        f"{owners} each learn which values of {listed(declaration.align.on)} are in both "
        f"{listed(declaration.align.tables)}"
    )


class Alignment:
    """A program's `mpc.Align`, for the sizes that everyone knows."""

    def __init__(
        self, declaration: Declaration, rows: Mapping[Slot, int], options: Options
    ) -> None:
        assert declaration.align
        self._declaration, self._options, self._on = declaration, options, declaration.align.on
        self._tables = declaration.aligned_tables()
        self.sizes = {slot: rows.get(slot, x.max_rows or 0) for slot, x in self._tables.items()}
        tables = [(declaration.parties.index(slot.owner), n) for slot, n in self.sizes.items()]
        self.terms = _engine.Alignment(tables, options.security)

    @property
    def most_common(self) -> int:
        return min(self.sizes.values())

    @property
    def hashed_keys(self) -> int:
        """The cells of type `Key` that it compares."""
        columns = next(iter(self._tables.values())).columns
        return sum(self.sizes.values()) * sum(isinstance(columns[key], Key) for key in self._on)

    def disclosures(self) -> list[str]:
        parties = self._declaration.parties
        (receiver, cells), (sender, rows) = self.terms.guesses
        possible = self._possible_keys()
        domain = f", which is all {possible:,} that there can be" if possible <= cells else ""
        return [
            what_owners_learn(self._declaration),
            "everyone learns how many those are",
            f"by cheating, {parties[receiver]} can test about {cells:,} guessed keys or somewhat "
            f"more{domain}, and {parties[sender]} {counted(rows, 'key')}",
            "an owner who cheats can leave matches out, and choose its columns knowing who matched",
            "both owners know whose row is at each position of an output that has the common rows",
        ]

    def _possible_keys(self) -> int:
        columns = next(iter(self._tables.values())).columns
        codings = [coding_of(columns[key]) for key in self._on]
        return math.prod(coding.high - coding.low + 1 for coding in codings)

    def facts(self, common: Common | None) -> dict[str, object]:
        """For the record of the run."""
        tables = [slot.name for slot in self._tables]
        return {"tables": tables, "on": self._on, "common": common.size if common else None}

    def added_to(self, estimate: _engine.Estimate) -> _engine.Estimate:
        """The estimate for the alignment and then the run."""
        cost = self.terms.cost(estimate["allows_lpn"])
        sent, seconds = cost["bytes_sent"], cost["seconds"]
        if estimate["network"]:
            rate, round_trip = estimate["network"]
            seconds += 8 * sent / rate + cost["rounds"] * round_trip / 2
        total, theirs = estimate.copy(), estimate["assumptions"]
        total["alternatives"] = [price.copy() for price in estimate["alternatives"]]
        for price in (total, *total["alternatives"]):
            price["bytes_sent"] += sent
            price["seconds"] += seconds
        total["set_up_bytes"] += sent
        total["peak_bytes"] = max(estimate["peak_bytes"], cost["peak_bytes"])
        further = [each for each in cost["assumptions"] if each not in theirs]
        total["assumptions"] = [*theirs[:-1], *further, theirs[-1]]
        return total

    def in_the_clear(self, keys: OwnKeys) -> Common:
        started = time.perf_counter()
        found = common_rows(*(keys[slot] for slot in self._tables))
        rows = dict(zip(self._tables, found, strict=True))
        return Common(len(found[0]), rows, time.perf_counter() - started)

    def in_memory(self, keys: OwnKeys) -> Common:
        """Runs each party on a thread."""
        parties = self._declaration.parties
        packed = [self.packed(keys, party) for party in parties]
        found = self.terms.run_in_memory(parties, packed, self._options.for_engine(len(parties)))
        return self.of_all(keys, found)

    def with_peers(
        self,
        session: _engine.Session,
        party: str,
        keys: OwnKeys,
        on_progress: _engine.OnProgress | None,
        on_waiting: _engine.OnWaiting | None,
    ) -> Common:
        found = session.align(self.terms, self.packed(keys, party), on_progress, on_waiting)
        rows = {slot: _rows(own, found) for slot, own in keys.items()}
        return Common(found["count"], rows, found["seconds"])

    def packed(self, keys: OwnKeys, party: str) -> _engine.Integers:
        """A party's keys for the engine. One that owns neither table has none."""
        own = (x.words for slot, x in keys.items() if slot.owner == party)
        words = next(own, np.empty((0, 1), "<i8"))
        return words.tobytes(), words.shape[1]

    def of_all(self, keys: OwnKeys, found: Sequence[_engine.Aligned]) -> Common:
        """`found` is by party."""
        parties = self._declaration.parties
        rows = {slot: _rows(own, found[parties.index(slot.owner)]) for slot, own in keys.items()}
        seconds = max(each["seconds"] for each in found)
        return Common(found[0]["count"], rows, seconds, [each["bytes_sent"] for each in found])


def _rows(keys: SortedKeys, found: _engine.Aligned) -> np.ndarray:
    return np.asarray(keys.rows[np.frombuffer(found["places"], "<u4")])
