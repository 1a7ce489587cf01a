"""One job, from its proposal to its result."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from cotally.errors import CheatingDetected, Error, PeerError, ProgramError
from cotally.party import approval
from cotally.party.configuration import Configuration
from cotally.party.job import Job
from cotally.party.participation import Participation
from cotally.party.result import Result
from cotally.service import approvals, endings, limits, proposals, refilling
from cotally.service.agenda import load_study
from cotally.service.folder import new_job
from cotally.service.meeting import Meeting
from cotally.service.proposals import REFUSALS, YES, Answers, Proposal
from cotally.service.settings import Settings
from cotally.service.state import Refill, Request, Running, State, dequeue, halted
from cotally.study.declaration import Declaration
from cotally.text import duration, listed


class Run(Protocol):
    """A study with this party's inputs read."""

    @property
    def participation(self) -> Participation: ...

    def check(self, job: Job) -> None: ...

    def describe(self, plan: approval.Proposal) -> str: ...

    def outputs(self, result: Result) -> Mapping[str, object]: ...

    def shown(self, job: Job, result: Result) -> Mapping[str, object]: ...


class Reader(Protocol):
    """Reads and words things as the command `party` does."""

    def with_params(self, study: Declaration, params: Sequence[str]) -> Declaration: ...

    def load(
        self, study: Declaration, own: Configuration, job: str, request: Request | None
    ) -> Run: ...


class ServedJob:
    def __init__(
        self,
        settings: Settings,
        proposal: Proposal,
        request: Request | None,
        shield: Callable[[], None],
    ) -> None:
        """Once `shield` has been called, a signal to stop lets the job finish."""
        self._settings, self._folder = settings, settings.folder
        self._proposal, self._request, self._shield = proposal, request, shield
        self._is_own = proposal.sender == settings.party
        self._running = Running(
            id=proposal.id if self._is_own else new_job(),
            kind=proposal.kind,
            digest=proposal.digest,
            sender=proposal.sender,
            peers=[name for name in proposal.parties if name != settings.party],
            counted=False,
        )
        self._by = request["by"] if request else None
        self._refill: Refill | None = None  # That it makes, or that is to follow it.
        self.is_warranted = False  # It was counted as a run, or follows one.

    def answer(self, meeting: Meeting) -> Answers:
        proposal = self._proposal
        with self._folder.changing() as state:
            word = self._objection(state) or self._misfit() or YES
        if word != YES and proposal.kind == "run":
            self._settings.log(
                f"refused {proposal.sender}'s request for {proposal.digest}: "
                f"{self._settings.party} {REFUSALS[word]}"
            )
        return proposals.answer(meeting, self._folder, proposal, word)

    def carry_out(self, meeting: Meeting, answers: Answers, reader: Reader) -> None:
        """Raises what it has failed with, once that is stored."""
        settings, proposal, job = self._settings, self._proposal, self._running["id"]
        with self._folder.changing() as state:
            state["running"] = self._running
        settings.log(f"job {job}: {proposal.kind} {proposal.digest}, from {proposal.sender}")
        try:
            if self._refill:
                meeting.finish()
                refilling.prepare(settings, self._study, self._refill, job, self._shield)
                settings.log(f"job {job} has added to the stock")
            else:
                self._run(meeting, answers, reader)
        except Exception as cause:
            self._shield()
            error = endings.as_error(cause)
            if isinstance(error, CheatingDetected):
                endings.halt(settings, self._running, str(error))
            if proposal.kind == "run":
                endings.store(settings, job, proposal.digest, proposal.sender, error)
            else:
                settings.log(f"job {job} failed: {error}")
            self._close(None)
            raise
        self._close(self._refill if proposal.kind == "run" else None)

    def _objection(self, state: State) -> str | None:
        proposal, digest = self._proposal, self._proposal.digest
        if proposal.kind == "prepare":
            self._refill = state["refills"].pop(digest, None)
            self.is_warranted = self._refill is not None
        if halted(state).intersection(proposal.parties):
            return "halted"
        word = None if self._is_own else approvals.objection(state, digest, proposal.params)
        if proposal.kind == "prepare":
            refill = self._refill
            is_same = refill and json.loads(refill["params"]) == proposal.params
            fits = refill and is_same and refilling.has_room_for(self._settings, refill)
            return None if fits and not word else "unwanted"
        if word is None:
            if not self._is_own:
                self._by = state["approvals"][digest]["by"]
            return None if limits.has_disk_for(self._folder) else "disk"
        sender, size = proposal.sender, proposal.bytes
        is_kept = limits.list_as_pending(self._folder, state, sender, digest, size, proposal.params)
        return word if is_kept else "full"

    def _misfit(self) -> str | None:
        """Only a study that the owner has approved or requested is ever read."""
        proposal = self._proposal
        try:
            study = load_study(self._folder, proposal.digest)
            self._study = study.given(proposal.params, "the request has no value for {}")
        except Error as error:
            self._settings.log(str(error))
            return "unfit"
        fits = sorted(study.parties) == proposal.parties and self._study.values == proposal.params
        return None if fits else "unfit"

    def _run(self, meeting: Meeting, answers: Answers, reader: Reader) -> None:
        settings, proposal, job = self._settings, self._proposal, self._running["id"]
        run, plans = self._read_inputs(meeting, reader), list[str]()

        def approve(plan: approval.Proposal) -> bool:
            """An approval holds for all sizes, so also if it is asked again after aligning."""
            plans.append(run.describe(plan))
            self._refill = refilling.refill_for(plan.job, plan.estimate, proposal.sender)
            if not self._running["counted"]:
                self._count()
            return True

        def keep(result: Result) -> None:
            endings.keep(settings, job, {"plan": plans[-1], **run.outputs(result)})

        about = {
            "job": job,
            "request": proposal.request(),
            "approved_by": self._by,
            "approvals": answers.approvals,
        }
        compiled, result = run.participation.run(
            settings.listen, approve, "serve", run.check, about, keep
        )
        shown = {"plan": plans[-1], **run.shown(compiled, result)}
        endings.store(settings, job, proposal.digest, proposal.sender, shown)
        settings.log(f"job {job} completed in {duration(result.stats['seconds'])}")

    def _read_inputs(self, meeting: Meeting, reader: Reader) -> Run:
        """Peers hear only that it failed, since the cause can tell of the data."""
        try:
            own = self._settings.among(self._study.parties)
            run = reader.load(self._study, own, self._running["id"], self._request)
        except Exception:
            meeting.swap({"ready": False})
            meeting.finish()
            raise
        messages = meeting.swap({"ready": True})
        meeting.finish()
        if unready := [party for party, each in messages.items() if each.get("ready") is not True]:
            raise PeerError(
                f"{listed(unready)} could not start, because of its policy or its inputs; its log "
                "leads to the cause"
            )
        return run

    def _count(self) -> None:
        """The last moment for the owner to withdraw, and the first after which secrets may move."""
        proposal = self._proposal
        self._shield()
        with self._folder.changing() as state:
            if self._is_own:
                holds = dequeue(state, proposal.id)
            elif holds := not approvals.objection(state, proposal.digest, proposal.params):
                granted = state["approvals"][proposal.digest]
                granted["runs"] = granted["runs"] and granted["runs"] - 1
            if not holds:
                raise ProgramError("the approval was withdrawn, and no input has left this machine")
            state["running"] = {**self._running, "counted": True}
        self._running["counted"] = self.is_warranted = True

    def _close(self, refill: Refill | None) -> None:
        with self._folder.changing() as state:
            state["running"] = None
            dequeue(state, self._running["id"])
            if refill:
                state["refills"][self._proposal.digest] = refill
