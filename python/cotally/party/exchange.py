"""Public messages that parties swap about their files. A peer may put anything in one."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
                raise unreadable(party) from None
        return messages

    def lengths(self, mine: int, most: int) -> dict[str, int]:
        lengths = self.values(mine)
        for party, length in lengths.items():
            if whole_number(length, 0, most) is None:
                raise unreadable(party)
        return lengths

    def pieces(self, mine: bytes, most: int) -> Iterator[tuple[str, bytes]]:
        """For up to `most` bytes from each party."""
        return self.stream([mine], self.lengths(len(mine), most))

    def stream(
        self, mine: Iterable[bytes], lengths: Mapping[str, int]
    ) -> Iterator[tuple[str, bytes]]:
        """Each party's bytes, piece by piece. All know how many each has to send."""
        chunks, unsent = iter(mine), bytearray()
        for start in range(0, max(lengths.values()), _MESSAGE_BYTES):
            while len(unsent) < _MESSAGE_BYTES and (chunk := next(chunks, None)) is not None:
                unsent += chunk
            messages = self.session.exchange(bytes(unsent[:_MESSAGE_BYTES]))
            del unsent[:_MESSAGE_BYTES]
            for party, piece in zip(self.parties, messages, strict=True):
                if len(piece) != min(max(lengths[party] - start, 0), _MESSAGE_BYTES):
                    raise unreadable(party)
                yield party, piece

    def whole(self, mine: bytes, lengths: Mapping[str, int]) -> dict[str, bytes]:
        messages = {party: bytearray() for party in self.parties}
        for party, piece in self.stream([mine], lengths):
            messages[party] += piece
        return {party: bytes(message) for party, message in messages.items()}

    def lines(self, mine: Sequence[str]) -> dict[str, list[str]]:
        """Fit to be shown."""
        text = "\n".join(map(legible, mine)).encode()[:_MOST_TEXT_BYTES]
        messages = self.whole(text, self.lengths(len(text), _MOST_TEXT_BYTES))
        return {
            party: [
                legible(x.decode(errors="replace"))[:_LONGEST_LINE] for x in message.splitlines()
            ]
            for party, message in messages.items()
        }


def unreadable(party: str) -> PeerError:
    return PeerError(f"{party}'s note on its files cannot be read")
