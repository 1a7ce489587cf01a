"""The record of runs that each party keeps in its folder. `docs/records.md` has the format."""

from __future__ import annotations

import hashlib
import secrets
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cotally import _engine
from cotally.errors import CheatingDetected, Error, InputError, PeerError, ProgramError
from cotally.io.irreplaceable import RECORD_OF_RUNS
from cotally.party import chain
from cotally.party.stamps import approver, now
from cotally.study.declaration import Declaration

_VERSION = 1
_LONGEST_MESSAGE = 1000
_ENDINGS = {
    CheatingDetected: "cheating detected",
    PeerError: "peer failed",
    InputError: "refused",
    ProgramError: "refused",
    KeyboardInterrupt: "interrupted",
}


class Record:
    """One run's record, in the folders of the parties on this machine, for a `with` block.

    Every line repeats all that is known, so that the last one to survive stands alone.
    """

    def __init__(
        self,
        command: str,
        declaration: Declaration,
        folders: Mapping[str, Path],
        cards: Sequence[_engine.Card] = (),
        about: Mapping[str, object] | None = None,
    ) -> None:
        """`about` has further keys for every line."""
        self._folders = folders
        self._signers = {party: chain.signer_in(folder) for party, folder in folders.items()}
        self._about = {"approved_by": None, **(about or {})}
        self._id = secrets.token_hex(8)
        self._command = command
        self._program = {"name": declaration.name, "sha256": _digest(declaration)}
        self._fingerprints: dict[str, str | None] = dict.fromkeys(declaration.parties)
        self._fingerprints |= {card.name: card.fingerprint for card in cards}
        self._facts: Mapping[str, object] = {"reveals": [], "sizes": {}, "contributors": {}}
        self._given = {"digest": declaration.body.digest, "params": dict(declaration.values)}

    def __enter__(self) -> Record:
        self._write_or_refuse("started")
        return self

    def approve(self, facts: Mapping[str, object]) -> None:
        """Must come before any secret moves. `Job.facts` gives them."""
        self._facts = facts
        self._about["approved_by"] = self._about["approved_by"] or approver(self._command)
        self._write_or_refuse("approved")

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        for problem in self._write("ended", *_ending(error)):
            # A warning can raise, by a filter or on a full disk, and the result matters more.
            with suppress(Warning, OSError):
                warnings.warn(f"{problem}; it does not say how this run ended", stacklevel=2)

    def _write_or_refuse(self, event: str) -> None:
        if problems := self._write(event):
            raise InputError(f"{problems[0]}; no run starts without its record")

    def _write(
        self, event: str, ending: str | None = None, message: str | None = None
    ) -> list[str]:
        problems = []
        for party, folder in self._folders.items():
            line = {
                "version": _VERSION,
                "id": self._id,
                "time": now(),
                "event": event,
                "command": self._command,
                "program": self._program,
                "party": party,
                "peers": [
                    {"name": name, "fingerprint": fingerprint}
                    for name, fingerprint in self._fingerprints.items()
                    if name != party
                ],
                **self._given,
                **self._facts,
                **self._about,
                "ending": ending,
                "message": message,
            }
            try:
                chain.append(folder, self._signers[party], line)
            except OSError as error:
                problems.append(f"cannot write {folder / RECORD_OF_RUNS}: {error.strerror}")
        return problems


def record_decision(folder: Path, event: str, command: str, facts: Mapping[str, object]) -> None:
    """A line that belongs to no run, such as the approval of a study for later runs."""
    identity = _engine.Identity.load(folder)
    line = {"version": _VERSION, "id": secrets.token_hex(8), "time": now(), "event": event}
    line |= {"command": command, "party": identity.card.name, **facts, "ending": None}
    try:
        chain.append(folder, identity, line)
    except OSError as error:
        raise InputError(f"cannot write {folder / RECORD_OF_RUNS}: {error.strerror}") from None


def _digest(declaration: Declaration) -> str | None:
    text = declaration.body.text()
    return hashlib.sha256(text).hexdigest() if text else None


def _ending(error: BaseException | None) -> tuple[str, str | None]:
    if error is None:
        return "completed", None
    ending = next((word for kind, word in _ENDINGS.items() if isinstance(error, kind)), "failed")
    # Only our own messages are known to quote no secret.
    message = str(error) if isinstance(error, Error) else type(error).__name__
    return ending, message[:_LONGEST_MESSAGE]
