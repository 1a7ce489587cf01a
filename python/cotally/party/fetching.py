"""Parties offer their submissions to each other, and fetch those that they lack.

Nothing that a peer sends is written to the disk.
"""

import struct
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cotally import machine
from cotally.errors import InputError, PeerError
from cotally.lower.submissions.files import MOST_SUBMISSIONS
from cotally.party.exchange import Exchange, unreadable
from cotally.party.inbox import Inbox
from cotally.text import byte_size

DIGEST_BYTES = 32
# For each known contributor a peer may offer a few versions, and some strays beside them.
_OFFERS_EACH, _SPARE_OFFERS = 4, 1000
_SHARE_OF_MEMORY = 4
_SIZE = struct.Struct("<Q")


def digests_in(data: bytes) -> list[bytes]:
    return [data[at : at + DIGEST_BYTES] for at in range(0, len(data), DIGEST_BYTES)]


def swap_offers(exchange: Exchange, inbox: Inbox) -> dict[bytes, str]:
    """Every submission that any party holds, in the order of the parties, with the first one."""
    admission, mine = inbox.admission, b"".join(inbox.held)
    known = max(admission.invited, len(admission.roster or ()))
    most = len(inbox.held) + known * _OFFERS_EACH + _SPARE_OFFERS
    lengths = exchange.lengths(len(mine), MOST_SUBMISSIONS * DIGEST_BYTES)
    for party, length in lengths.items():
        if length % DIGEST_BYTES:
            raise unreadable(party)
        if length > most * DIGEST_BYTES:
            raise PeerError(
                f"{party} offers {length // DIGEST_BYTES:,} submissions to {inbox.form.name}, but "
                f"this party holds {len(inbox.held):,} and knows {known:,} contributors. It "
                "fetches only from those whom it has invited or has on its roster"
            )
    offers: dict[bytes, str] = {}
    for party, data in exchange.whole(mine, lengths).items():
        for digest in digests_in(data):
            offers.setdefault(digest, party)
    return offers


def fetch(exchange: Exchange, inbox: Inbox, offers: Mapping[bytes, str], own: str) -> None:
    """A party that cannot tell whose a submission is takes none from a peer."""
    may_fetch = inbox.admission.knows_contributors
    lacking = bytes(may_fetch and digest not in inbox.held for digest in offers)
    wishes = exchange.whole(lacking, dict.fromkeys(exchange.parties, len(offers)))
    due: dict[str, list[bytes]] = {party: [] for party in exchange.parties}
    for (digest, party), *wished in zip(offers.items(), *wishes.values(), strict=True):
        if any(wished):
            due[party].append(digest)
    paths = [inbox.folder / inbox.held[x].name for x in due[own]]
    sizes = _swap_sizes(exchange, due, [_size_of(path) for path in paths])
    wanted = {digest for digest, lacks in zip(offers, lacking, strict=True) if lacks}
    _check_room(inbox, due, sizes, wanted)
    queues = {party: deque(zip(due[party], sizes[party], strict=True)) for party in due}
    files = (_content(path, size) for path, size in zip(paths, sizes[own], strict=True))
    buffers, passed = {party: bytearray() for party in due}, dict.fromkeys(due, 0)
    for party, piece in exchange.stream(files, {x: sum(sizes[x]) for x in sizes}):
        queue, buffer, rest = queues[party], buffers[party], memoryview(piece)
        while queue and (rest or not queue[0][1]):
            digest, size = queue[0]
            part, rest = rest[: size - passed[party]], rest[size - passed[party] :]
            passed[party] += len(part)
            if digest in wanted:
                buffer += part
            if passed[party] == size:
                if digest in wanted:
                    inbox.take(digest, bytes(buffer))
                queue.popleft()
                buffer.clear()
                passed[party] = 0


def _swap_sizes(
    exchange: Exchange, due: Mapping[str, Sequence[bytes]], mine: Sequence[int]
) -> dict[str, list[int]]:
    lengths = {party: len(digests) * _SIZE.size for party, digests in due.items()}
    told = exchange.whole(b"".join(map(_SIZE.pack, mine)), lengths)
    return {party: [size for (size,) in _SIZE.iter_unpack(data)] for party, data in told.items()}


def _check_room(
    inbox: Inbox,
    due: Mapping[str, Sequence[bytes]],
    sizes: Mapping[str, Sequence[int]],
    wanted: set[bytes],
) -> None:
    total, room = 0, machine.memory() // _SHARE_OF_MEMORY
    for party, digests in due.items():
        total += sum(size for x, size in zip(digests, sizes[party], strict=True) if x in wanted)
        if total > room:
            raise InputError(
                f"{party} would send {byte_size(total)} of submissions to {inbox.form.name}, and "
                f"this party takes at most {byte_size(room)}, a quarter of its memory"
            )


def _size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _content(path: Path, size: int) -> bytes:
    """A file that has changed meanwhile still takes up its announced size, and opens nowhere."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(size).ljust(size)
    return bytes(size)
