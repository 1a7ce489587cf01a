"""What this party proposes next: the first request in its queue, or else a refill."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cotally.errors import CheatingDetected, Error, InputError
from cotally.lower import replay
from cotally.service import endings, limits
from cotally.service.folder import Folder, new_job
from cotally.service.meeting import Bid
from cotally.service.proposals import Proposal
from cotally.service.settings import Settings
from cotally.service.state import Request, State, dequeue, halted
from cotally.study.declaration import Declaration
from cotally.text import listed

_IDLE_SECONDS = 2.0  # Before a refill, since a request cannot overtake one that has begun.


class Item(NamedTuple):
    bid: Bid
    proposal: Proposal
    request: Request | None  # None for a refill.


class Agenda:
    def __init__(
        self, settings: Settings, with_params: Callable[[Declaration, Sequence[str]], Declaration]
    ) -> None:
        self._settings, self._with_params = settings, with_params
        self._since = time.monotonic()
        self._first: Item | None = None

    def first(self, state: State) -> Item | None:
        """Requests that this party can refuse alone never reach the peers."""
        for request in state["queue"]:
            if self._first and self._first.request == request:
                return self._first
            try:
                self._first = self._of_request(state, request)
                return self._first
            except Error as error:
                self.refuse(request, error)
        if time.monotonic() - self._since < _IDLE_SECONDS:
            return None
        for digest, refill in state["refills"].items():
            if refill["sender"] == self._settings.party:
                parties, params = refill["parties"], json.loads(refill["params"])
                if set(parties) <= set(self._settings.members):
                    own = Proposal(
                        "prepare", new_job(), refill["sender"], parties, digest, 1, params
                    )
                    return Item(Bid("refill", parties), own, None)
        return None

    def refuse(self, request: Request, error: Error) -> None:
        settings, job = self._settings, request["id"]
        if not settings.folder.result(job).exists():
            endings.store(settings, job, request["digest"], settings.party, error)
        with settings.folder.changing() as state:
            dequeue(state, job)

    def _of_request(self, state: State, request: Request) -> Item:
        settings, digest = self._settings, request["digest"]
        if settings.folder.result(request["id"]).exists():
            raise Error("it has had its answer")
        study = self._with_params(load_study(settings.folder, digest), request["params"])
        parties, params = sorted(study.parties), dict(study.values)
        settings.among(parties)
        if len(json.dumps(params)) > limits.MOST_PARAMS_BYTES:
            raise InputError(f"the parameters take more than {limits.MOST_PARAMS_BYTES:,} bytes")
        if suspects := sorted(halted(state).intersection(parties)):
            raise CheatingDetected(
                f"cheating was detected in a job with {listed(suspects)}, so nothing runs with "
                "them. Find the cause, and then run `cotally resume`"
            )
        if not limits.has_disk_for(settings.folder):
            raise InputError(f"the disk of {settings.folder.partys} has too little free space")
        size = len(study.body.text())
        own = Proposal("run", request["id"], settings.party, parties, digest, size, params)
        return Item(Bid(request["by"]["time"], parties), own, request)


def load_study(folder: Folder, digest: str) -> Declaration:
    declaration = replay.load(folder.study(digest))
    if declaration.body.digest != digest:
        raise InputError(f"{folder.study(digest)} has changed since it was approved or requested")
    return declaration
