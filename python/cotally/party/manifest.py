"""The sealed files and submissions that a party holds, compared with what its peers hold.

These messages only give good messages. The digest of the code covers the same files.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError
from cotally.lower.sealing.circuits import Unsealing
from cotally.lower.sealing.keys import Keyring
from cotally.lower.submissions.circuits import Submissions
from cotally.lower.submissions.files import MOST_SUBMISSIONS, Form, one_to_a_line
from cotally.party.configuration import Configuration
from cotally.party.exchange import Exchange
from cotally.party.history import History
from cotally.party.inbox import Admission, sift_inbox
from cotally.party.job import Arrays, Job
from cotally.party.observer import Observer
from cotally.party.reuse import Reuse
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.text import counted, legible, listed
from cotally.types import Input

_DIGEST_BYTES = 32


@dataclass
class _Inbox:
    """What one party says that it holds."""

    count: int = 0
    ours: dict[bytes, None] = field(default_factory=dict)  # Our digests among them, in its order.


class Manifest:
    """A run calls `compare`, `check_history`, `describe`, `record` and `running`, in that order."""

    def __init__(
        self,
        declaration: Declaration,
        own: Configuration,
        folders: Mapping[str, Path],
        arrays: Arrays,
        roster: Sequence[Path],
        least: int | None,
        again: bool,
        observer: Observer,
    ) -> None:
        """A bad submission is said at once, but raised only when the peers have heard of it."""
        self._declaration, self._again, self._observer = declaration, again, observer
        self._sealed = [each for each in arrays.values() if isinstance(each, Unsealing)]
        for each in self._sealed:
            Keyring(own.party, own.folder).key_to(each.file)
        names = [*filter(declaration.is_submitted, declaration.inputs)]
        if (roster or least or again) and not names:
            raise InputError("--roster, --least and --again are for a program with mpc.CLIENTS")
        admission, inboxes = Admission.of(roster, least), {}
        self._problems: list[str] = []
        for name in names:
            folder = folders[name].expanduser()
            if not folder.is_dir():
                raise InputError(
                    f"the input {name} takes a folder of submissions, and {folder} is none"
                )
            form = Form(declaration, name, own.cards)
            inboxes[name], problems = sift_inbox(form, folder, [own.identity], admission)
            self._problems += problems
        if self._problems:
            more = len(self._problems) - 1
            rest = f" (and {counted(more, 'more problem')})" if more else ""
            observer.say(
                f"Refusing {self._problems[0]}{rest}. Connecting only to tell the other parties."
            )
        self._history = History(own.folder)
        self._inboxes = self._history.in_earlier_order(inboxes) if names and not again else inboxes
        self._reuse: Reuse | None = None

    def compare(self, session: _engine.Session) -> dict[Slot, Submissions]:
        """Gives the submissions in the order in which the first party holds them."""
        exchange = Exchange(session, self._declaration.parties)
        for each in self._sealed:
            messages = exchange.values(each.digest)
            if others := [party for party, digest in messages.items() if digest != each.digest]:
                raise InputError(
                    f"the sealed input {each.name} is another file at {listed(others)}"
                )
        held = {name: self._swap_digests(exchange, name) for name in self._inboxes}
        problems = self._problems + [line for x in held.items() for line in self._lacking(*x)]
        known = set(problems)
        for party, lines in exchange.lines(problems).items():
            problems += [f"{party} refuses {line}" for line in lines if line not in known]
            known.update(lines)
        if problems:
            raise InputError(one_to_a_line(problems))
        return {Slot(name, NOBODY): self._agreed(name, told) for name, told in held.items()}

    def check_history(self, session: _engine.Session, job: Job) -> None:
        if self._inboxes:
            exchange = Exchange(session, self._declaration.parties)
            self._reuse = Reuse(self._history, job, exchange, self._again)

    def describe(self) -> list[str]:
        """Paragraphs for the person who approves."""
        remark = self._reuse and self._reuse.remark()
        return [each.describe() for each in self._sealed] + ([remark] if remark else [])

    def record(self) -> None:
        """Must come before any secret moves."""
        if self._reuse:
            self._reuse.record(self._observer)

    def running(self) -> AbstractContextManager[None]:
        return self._reuse.running() if self._reuse else nullcontext()

    def _swap_digests(self, exchange: Exchange, name: str) -> dict[str, _Inbox]:
        mine = dict.fromkeys(each.digest for each in self._inboxes[name])
        told = {party: _Inbox() for party in exchange.parties}
        for party, message in exchange.pieces(b"".join(mine), MOST_SUBMISSIONS * _DIGEST_BYTES):
            digests = [
                message[at : at + _DIGEST_BYTES] for at in range(0, len(message), _DIGEST_BYTES)
            ]
            told[party].count += len(digests)
            told[party].ours |= dict.fromkeys(filter(mine.__contains__, digests))
        return told

    def _lacking(self, name: str, told: Mapping[str, _Inbox]) -> list[str]:
        return [
            f"the input {name}: {legible(each.name)} is missing or different at {listed(parties)}"
            for each in self._inboxes[name]
            if (parties := [party for party in told if each.digest not in told[party].ours])
        ]

    def _agreed(self, name: str, told: Mapping[str, _Inbox]) -> Submissions:
        """Every party is known to hold all of ours."""
        mine = {each.digest: each for each in self._inboxes[name]}
        for party, inbox in told.items():
            if inbox.count != len(mine):
                raise InputError(f"{party} holds submissions to {name} that this party lacks")
        declared = self._declaration.inputs[name]
        assert isinstance(declared, Input)
        return Submissions(name, declared, [mine[x] for x in next(iter(told.values())).ours])
