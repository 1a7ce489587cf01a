"""One party's part in a computation between machines."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cotally import _engine
from cotally.errors import CheatingDetected, ProgramError
from cotally.options import Options
from cotally.party.alignment import Alignment, Common, own_keys
from cotally.party.approval import Proposal
from cotally.party.configuration import Configuration
from cotally.party.footprint import check_party
from cotally.party.handshake import Handshake
from cotally.party.job import Arrays, Job, peak_megabytes, rows_of
from cotally.party.observer import Observer
from cotally.party.policies import Enforcer
from cotally.party.records import Record
from cotally.party.result import Result
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.text import counted

if TYPE_CHECKING:
    from cotally.party.manifest import Manifest


class Admitting(NamedTuple):
    """Which submissions a party takes."""

    roster: Sequence[Path] = ()
    least: int | None = None
    again: bool = False


class Participation:
    def __init__(
        self,
        declaration: Declaration,
        configuration: Configuration,
        options: Options,
        arrays: Arrays,
        inboxes: Mapping[str, Path],
        admitting: Admitting,
        observer: Observer,
    ) -> None:
        """Checks all that the party can check alone. `inboxes` are the folders of submissions."""
        self._declaration, self._configuration = declaration, configuration
        self._options, self._arrays, self._observer = options, arrays, observer
        self._enforcer = Enforcer(configuration.folder, configuration.party, declaration)
        self.policy = self._enforcer.policy
        rows = rows_of(declaration, arrays)
        self.own_rows = {slot: count for slot, count in rows.items() if slot.owner}
        declaration.check_fixed_sizes(rows)
        self._keys = own_keys(declaration, arrays)
        self._greetings: Sequence[bytes] = ()
        self._common: Common | None = None
        self._manifest: Manifest | None = None
        if declaration.slots(NOBODY) or any(admitting):
            from cotally.party.manifest import Manifest

            self._manifest = Manifest(
                declaration, configuration, inboxes, arrays, *admitting, observer
            )

    def remarks(self) -> list[str]:
        return self._manifest.describe() if self._manifest else []

    def run(
        self,
        listen: str | None,
        approve: Callable[[Proposal], bool],
        command: str = "party",
        check: Callable[[Job], None] = lambda _: None,
        about: Mapping[str, object] | None = None,
        keep: Callable[[Result], None] = lambda _: None,
    ) -> tuple[Job, Result]:
        """`check` may refuse the job as soon as it is compiled. `about` goes into the record.

        `keep` gets the result before the record says that the run has completed.
        """
        own, manifest = self._configuration, self._manifest
        folders = {own.party: own.folder}
        with Record(command, self._declaration, folders, own.cards, about) as record:
            attempt = functools.partial(self._attempt, listen, approve, check, keep, record)
            try:
                return attempt()
            except CheatingDetected as error:
                if not (manifest and manifest.leaves_out(error)):
                    raise
            # The rest have passed once, so only a party can make one of them fail now.
            return attempt()

    def _attempt(
        self,
        listen: str | None,
        approve: Callable[[Proposal], bool],
        check: Callable[[Job], None],
        keep: Callable[[Result], None],
        record: Record,
    ) -> tuple[Job, Result]:
        own, observer, manifest = self._configuration, self._observer, self._manifest
        session = own.connect(listen, self._options, observer)
        handshake = Handshake(self._declaration, self._options)
        greeting = handshake.greeting(self.own_rows, self._enforcer.min_groups)
        # A second attempt keeps the first one's sizes, and its common rows.
        self._greetings = self._greetings or session.exchange(
            greeting, observer.waiting("to begin")
        )
        try:
            job, arrays = self._compile(session, handshake.read(self._greetings), handshake)
            check(job)
            estimate = self._negotiate(session, handshake, job)
            if manifest:
                manifest.check_history(session, job)
            remarks = [*self.remarks(), *self._enforcer.remarks()]
            if not approve(approved := Proposal(job, estimate, own.cards, remarks)):
                raise ProgramError("the program was declined, and no input has left this machine")
            record.approve(job.facts() | self._enforcer.facts())
            if job.alignment:
                self._common = self._common or self._align(session, job.alignment)
                with self._enforcer.naming_owners():
                    job, arrays = job.on_common_rows(self._common, arrays)
                self._enforcer.check(job)
                check(job)
                _confirm(job, self._negotiate(session, handshake, job), approved, approve)
                record.approve(job.facts() | self._enforcer.facts())
            self._enforcer.spend(job)
            if manifest:
                manifest.record()
        except BaseException:
            session.decline()
            raise
        with (
            manifest.running() if manifest else nullcontext(),
            observer.progress("Computing") as bar,
        ):
            waiting = observer.waiting("to approve")
            outcome = job.run_party(own.party, session, arrays, own.folder, bar, waiting)
            keep(result := job.result([outcome], peak_megabytes(), own.party))
        return job, result

    def _compile(
        self, session: _engine.Session, rows: dict[Slot, int], handshake: Handshake
    ) -> tuple[Job, Arrays]:
        arrays = {**self._arrays, **(self._manifest.compare(session) if self._manifest else {})}
        rows |= rows_of(self._declaration, arrays)
        declaration = self._enforcer.with_min_groups(self._declaration, handshake.min_groups())
        with self._enforcer.naming_owners():
            job = Job(declaration, rows, self._options, arrays)
        self._enforcer.check(job)
        job.check_largest_array()
        return job, arrays

    def _negotiate(
        self, session: _engine.Session, handshake: Handshake, job: Job
    ) -> _engine.Estimate:
        code = job.compiled.code
        digests = session.exchange(code.digest, self._observer.waiting("to compile"))
        handshake.compare_code(code.digest, digests)
        estimate = job.priced(session.negotiate(code, self._observer.waiting("to compile")))
        check_party(job, estimate, self._configuration.party)
        return estimate

    def _align(self, session: _engine.Session, alignment: Alignment) -> Common:
        party, observer = self._configuration.party, self._observer
        with observer.progress("Aligning") as bar:
            waiting = observer.waiting("to approve and align")
            common = alignment.with_peers(session, party, self._keys, bar, waiting)
        self._keys = {}
        observer.say(f"The aligned tables have {counted(common.size, 'row')} in common.")
        return common


def _confirm(
    job: Job, estimate: _engine.Estimate, approved: Proposal, approve: Callable[[Proposal], bool]
) -> None:
    """An owner can steer the number of common rows, and a program can depend on it."""
    remark = "With this number of common rows, the plan differs from the one that was approved."
    actual = Proposal(job, estimate, approved.cards, [*approved.remarks, remark])
    if not approved.covers(actual) and not approve(actual):
        raise ProgramError(
            "the program was declined once the tables were aligned, and nothing further has left "
            "this machine"
        )
