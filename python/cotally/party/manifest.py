"""The sealed files and submissions that a party holds, compared with what its peers hold.

The digest of the code covers the same files, so a peer that tells two parties different things
only stops the run.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from cotally import _engine
from cotally.errors import CheatingDetected, InputError
from cotally.lower.sealing.circuits import Unsealing
from cotally.lower.sealing.keys import Keyring
from cotally.lower.submissions.circuits import BadSubmissions, Submissions
from cotally.lower.submissions.files import Form
from cotally.party.admission import Admission
from cotally.party.configuration import Configuration
from cotally.party.exchange import Exchange
from cotally.party.history import History
from cotally.party.inbox import Inbox
from cotally.party.invitations import Invitations
from cotally.party.job import Arrays, Job
from cotally.party.observer import Observer
from cotally.party.reuse import Reuse
from cotally.party.selection import Selection
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.text import counted, listed
from cotally.types import Input


class Manifest:
    """A run calls `compare`, `check_history`, `describe`, `record` and `running`, in that order.

    After `leaves_out` it may do so once more.
    """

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
        self._declaration, self._again, self._observer = declaration, again, observer
        self._party, self._history = own.party, History(own.folder)
        self._sealed = [each for each in arrays.values() if isinstance(each, Unsealing)]
        for each in self._sealed:
            Keyring(own.party, own.folder).key_to(each.file)
        names = [*filter(declaration.is_submitted, declaration.inputs)]
        if (roster or least or again) and not names:
            raise InputError("--roster, --least and --again are for a program with mpc.CLIENTS")
        invitations = {own.party: Invitations(own.folder, declaration)} if names else {}
        admission, self._inboxes = Admission.of(roster, least, invitations), {}
        for name in names:
            folder = folders[name].expanduser()
            if not folder.is_dir():
                raise InputError(
                    f"the input {name} takes a folder of submissions, and {folder} is none"
                )
            form = Form(declaration, name, own.cards)
            self._inboxes[name] = Inbox(form, folder, [own.identity], admission)
        self._selections: dict[str, Selection] = {}
        self._reuse: Reuse | None = None

    def compare(self, session: _engine.Session) -> dict[Slot, Submissions]:
        """Gives the submissions that count, in the order in which the first party holds them."""
        exchange = Exchange(session, self._declaration.parties)
        for each in self._sealed:
            messages = exchange.values(each.digest)
            if others := [party for party, digest in messages.items() if digest != each.digest]:
                raise InputError(
                    f"the sealed input {each.name} is another file at {listed(others)}"
                )
        if not self._inboxes:
            return {}
        self._selections = self._selections or {
            name: Selection(exchange, inbox, self._party, self._failed_before(name))
            for name, inbox in self._inboxes.items()
        }
        self._require_enough(exchange)
        wishes = {name: each.counted for name, each in self._selections.items()}
        ordered = wishes if self._again else self._history.in_earlier_order(wishes)
        found = {}
        for name, selection in self._selections.items():
            selection.order(exchange, ordered[name])
            declared = self._declaration.inputs[name]
            assert isinstance(declared, Input)
            left_out = tuple(selection.left_out)
            found[Slot(name, NOBODY)] = Submissions(name, declared, selection.counted, left_out)
        return found

    def check_history(self, session: _engine.Session, job: Job) -> None:
        if self._inboxes:
            exchange = Exchange(session, self._declaration.parties)
            failed = {name: each.failed for name, each in self._selections.items()}
            try:
                self._reuse = Reuse(self._history, job, exchange, self._again, failed)
            except InputError as error:
                raise self._with_those_left_out([str(error)]) from None

    def describe(self) -> list[str]:
        """Paragraphs for the person who approves."""
        remark = self._reuse and self._reuse.remark()
        sources: list[Unsealing | Selection] = [*self._sealed, *self._selections.values()]
        return [each.describe() for each in sources] + ([remark] if remark else [])

    def record(self) -> None:
        """Must come before any secret moves."""
        if self._reuse:
            self._reuse.record(self._observer)

    def running(self) -> AbstractContextManager[None]:
        return self._reuse.running() if self._reuse else nullcontext()

    def leaves_out(self, error: CheatingDetected) -> bool:
        """Whether it was only the submissions' own checks that failed. Those files are then out."""
        if not isinstance(error, BadSubmissions):
            return False
        for name, reasons in error.reasons.items():
            self._selections[name].leave_out(reasons)
        count = sum(map(len, error.reasons.values()))
        self._observer.say(
            f"{counted(count, 'submission')} failed the checks, before any submitted value was "
            "used. The parties start again with the rest."
        )
        return True

    def _failed_before(self, name: str) -> Callable[[bytes], bool]:
        """So that a rerun of the same folders is on the same set."""
        return (lambda _: False) if self._again else self._history.failures(name)

    def _require_enough(self, exchange: Exchange) -> None:
        problems = [line for each in self._selections.values() if (line := each.shortage())]
        known = set(problems)
        for party, lines in exchange.lines(problems).items():
            problems += [f"{party} refuses: {line}" for line in lines if line not in known]
            known.update(lines)
        if problems:
            raise self._with_those_left_out(problems)

    def _with_those_left_out(self, problems: Sequence[str]) -> InputError:
        lines = [
            f"Left out of {name}: {line}"
            for name, selection in self._selections.items()
            for line in selection.left_out
        ]
        return InputError("\n".join([*problems, *lines]))
