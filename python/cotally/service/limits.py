"""The bounds on what a peer can make this party hold or do."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping

from cotally.io.storing import free_bytes
from cotally.party.stamps import now
from cotally.service.folder import Folder
from cotally.service.state import Fruitless, Pending, State

MOST_PENDING = 16  # From one peer, as are the next two.
MOST_PENDING_BYTES = 64 * 10**6
MOST_FRUITLESS_AN_HOUR = 100
MOST_PARAMS_BYTES = 8000
MOST_QUEUED = 256
SPARE_DISK_BYTES = 256 * 10**6


def has_disk_for(folder: Folder, size: int = 0) -> bool:
    return free_bytes(folder.path) >= SPARE_DISK_BYTES + size


def list_as_pending(
    folder: Folder, state: State, sender: str, digest: str, size: int, params: Mapping[str, object]
) -> bool:
    """Books the room before the study arrives, so that no crash leaves a file uncounted.

    A request with other values replaces the earlier one, and takes over its room.
    """
    is_here, earlier = folder.study(digest).exists(), state["pending"].get(digest)
    values = json.dumps(params)
    if earlier and is_here and earlier["params"] == values:
        return True
    theirs = [x for at, x in state["pending"].items() if x["sender"] == sender and at != digest]
    added = (earlier["bytes"] if earlier else 0) if is_here else size
    if (
        len(theirs) >= MOST_PENDING
        or sum(each["bytes"] for each in theirs) + added > MOST_PENDING_BYTES
        or not has_disk_for(folder, added)
    ):
        return False
    state["pending"][digest] = Pending(sender=sender, time=now(), bytes=added, params=values)
    return True


def count_fruitless(state: State, sender: str) -> None:
    state["fruitless"][sender] = Fruitless(hour=_hour(), count=_fruitless(state, sender) + 1)


def ignored(state: State) -> list[str]:
    """The peers that are not heard until the hour is over."""
    return [x for x in state["fruitless"] if _fruitless(state, x) >= MOST_FRUITLESS_AN_HOUR]


def _fruitless(state: State, sender: str) -> int:
    found = state["fruitless"].get(sender)
    return found["count"] if found and found["hour"] == _hour() else 0


def _hour() -> int:
    return int(time.time() // 3600)
