"""Services between jobs: they stay connected, and take turns to propose one.

A peer may say anything here. No secret moves, and a job checks again all that matters to it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from cotally import _engine
from cotally.errors import PeerError
from cotally.party.exchange import Exchange
from cotally.service.settings import Settings

_VERSION = 1


class Bid(NamedTuple):
    """All that members hear of a job in which they have no part."""

    rank: str  # The lowest goes first.
    parties: list[str]


class Round(NamedTuple):
    sender: str | None  # Whose turn it is, if any has a job.
    parties: list[str]
    ignored_by: list[str]  # The parties to this one's bid that will not hear it.


class Meeting:
    def __init__(
        self, settings: Settings, parties: Sequence[str], on_waiting: _engine.OnWaiting | None
    ) -> None:
        self._parties, self._party = sorted(parties), settings.party
        own = settings.among(self._parties)
        self.identity, self.cards = own.identity, {card.name: card for card in own.cards}
        listener, options = own.listener(settings.listen), settings.options.for_engine(1)
        self._session = _engine.Session(own.identity, own.cards, listener, options, on_waiting)
        self._greet(on_waiting)

    def swap(
        self, mine: dict[str, Any], on_waiting: _engine.OnWaiting | None = None
    ) -> dict[str, dict[str, Any]]:
        """Every party's message, by its name."""
        messages = {}
        raw = self._session.exchange(json.dumps(mine).encode(), on_waiting)
        for party, message in zip(self._parties, raw, strict=True):
            try:
                messages[party] = json.loads(message)
            except (ValueError, RecursionError):
                raise unreadable(party) from None
            if not isinstance(messages[party], dict):
                raise unreadable(party)
        return messages

    def round(
        self, bid: Bid | None, ignored: Sequence[str], on_waiting: _engine.OnWaiting
    ) -> Round:
        messages = self.swap({"bid": bid, "ignored": ignored}, on_waiting)
        bids, deaf = {}, {}
        for party, message in messages.items():
            if not isinstance(message.get("ignored"), list):
                raise unreadable(party)
            if message.get("bid") is not None:
                bids[party] = self._checked(party, message["bid"])
        for sender, each in bids.items():
            deaf[sender] = [x for x in each.parties if sender in messages[x]["ignored"]]
        first = min((x for x in bids if not deaf[x]), key=lambda x: bids[x].rank, default=None)
        return Round(first, bids[first].parties if first else [], deaf.get(self._party, []))

    def transfer(self, sender: str, data: bytes, size: int, keep: bool) -> bytes:
        """Passes on the sender's `data`, of which it has announced the size."""
        received = bytearray()
        for party, piece in Exchange(self._session, self._parties).pieces(data, size):
            if keep and party == sender:
                received += piece[: size + 1 - len(received)]
        return bytes(received)

    def finish(self) -> None:
        self._session.finish()

    def leave(self) -> None:
        """Does nothing if the meeting is over."""
        self._session.decline()

    def _greet(self, on_waiting: _engine.OnWaiting | None) -> None:
        mine = {"service": _VERSION, "cotally": _engine.VERSION, "members": self._parties}
        for party, theirs in self.swap(mine, on_waiting).items():
            if theirs.get("cotally") != mine["cotally"]:
                raise PeerError(f"{party} runs another version of cotally, or another command")
            if theirs.get("service") != _VERSION:
                raise PeerError(f"{party} is not running `cotally serve`, or is in a job")
            if theirs.get("members") != self._parties:
                raise PeerError(
                    f"{party} has other peers: every member needs all the others' cards"
                )

    def _checked(self, sender: str, bid: object) -> Bid:
        match bid:
            case [str(rank), list(named)]:
                parties = [name for name in self._parties if name in named]
                if sender in parties and len(parties) == len(named) > 1:
                    return Bid(rank, parties)
        raise unreadable(sender)


def unreadable(party: str) -> PeerError:
    return PeerError(f"{party}'s service sent a message that cannot be read")
