"""Public messages that parties swap about their files. A peer may put anything in one."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cotally import _engine
from cotally.errors import PeerError
from cotally.options import whole_number
from cotally.text import legible

_MESSAGE_BYTES = 64_000
_MOST_TEXT_BYTES, _LONGEST_LINE = 1 << 20, 1000


@dataclass(frozen=True)
class Exchange:
    """Every party's message comes with its name, in the program's order."""

    session: _engine.Session
    parties: Sequence[str]

    def values(self, mine: object, on_waiting: "_engine.OnWaiting | None" = None) -> dict[str, Any]:
        messages = {}
        raw = self.session.exchange(json.dumps(mine).encode(), on_waiting)
        for party, message in zip(self.parties, raw, strict=True):
            try:
                messages[party] = json.loads(message)
            except (ValueError, RecursionError):
                raise _unreadable(party) from None
        return messages

    def pieces(self, mine: bytes, most: int) -> Iterator[tuple[str, bytes]]:
        """For up to `most` bytes from each party. No digest is split between two pieces."""
        lengths = self.values(len(mine))
        for party, length in lengths.items():
            if whole_number(length, 0, most) is None:
                raise _unreadable(party)
        for start in range(0, max(lengths.values()), _MESSAGE_BYTES):
            messages = self.session.exchange(mine[start : start + _MESSAGE_BYTES])
            yield from zip(self.parties, messages, strict=True)

    def lines(self, mine: Sequence[str]) -> dict[str, list[str]]:
        """Fit to be shown."""
        text = "\n".join(map(legible, mine)).encode()[:_MOST_TEXT_BYTES]
        messages = dict.fromkeys(self.parties, b"")
        for party, piece in self.pieces(text, _MOST_TEXT_BYTES):
            messages[party] += piece
        return {
            party: [
                legible(x.decode(errors="replace"))[:_LONGEST_LINE] for x in message.splitlines()
            ]
            for party, message in messages.items()
        }


def _unreadable(party: str) -> PeerError:
    return PeerError(f"{party}'s note on its files cannot be read")
