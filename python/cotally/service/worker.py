"""The life of one of the service's processes: it meets the peers, waits for a job, and does it."""

from __future__ import annotations

import signal
import sys
import time
import traceback
from contextlib import suppress

from cotally.errors import CheatingDetected, Error, PeerError
from cotally.service import endings, limits, proposals
from cotally.service.agenda import Agenda, Item
from cotally.service.jobs import Reader, ServedJob
from cotally.service.meeting import Meeting
from cotally.service.settings import Settings
from cotally.text import listed

_ROUND_SECONDS = 0.05
_BRIEF_ABSENCE_SECONDS = 2.0


class Worker:
    def __init__(self, settings: Settings, reader: Reader) -> None:
        self._settings, self._folder, self._reader = settings, settings.folder, reader
        self._heard = time.monotonic()
        self._meeting: Meeting | None = None
        self._is_in_job = False

    def work(self) -> int:
        """Gives an exit code. Only cheating within a job gives that of cheating."""
        try:
            self._take_turn()
        except KeyboardInterrupt:
            pass
        except Exception as cause:
            if sys.flags.dev_mode:
                traceback.print_exc()
            if not self._is_in_job:
                self._note_problem(endings.as_error(cause))
            return CheatingDetected.exit_code if self._is_in_job and _shows_cheating(cause) else 1
        finally:
            shield()
            if self._meeting:
                self._meeting.leave()
        return 0

    def _take_turn(self) -> None:
        settings = self._settings
        self._meeting = Meeting(settings, settings.members, self._note_absent)
        agenda = Agenda(settings, self._reader.with_params)
        sender, parties, item = self._await_job(self._meeting, agenda)
        own, request = (item.proposal, item.request) if item else (None, None)
        job = None
        try:
            if parties != settings.members:
                self._meeting.finish()
                if settings.party not in parties:
                    return
                self._meeting = Meeting(settings, parties, None)
            proposal = proposals.hear(self._meeting, sender, parties, own)
            job = ServedJob(settings, proposal, request, shield)
            answers = job.answer(self._meeting)
            if answers.refusals:
                if request:
                    agenda.refuse(request, answers.refusal())
                self._meeting.finish()
            else:
                self._is_in_job = True
                job.carry_out(self._meeting, answers, self._reader)
        finally:
            if not item and settings.party in parties and not (job and job.is_warranted):
                self._count_against(sender)

    def _await_job(self, meeting: Meeting, agenda: Agenda) -> tuple[str, list[str], Item | None]:
        """Gives whose job is next, its parties, and the job if it is this party's."""
        while True:
            state = self._folder.read()
            item = agenda.first(state)
            bid, ignored = item.bid if item else None, limits.ignored(state)
            sender, parties, ignored_by = meeting.round(bid, ignored, self._note_absent)
            self._heard = time.monotonic()
            if state["waiting_for"] or state["problem"]:
                with self._folder.changing() as state:
                    state["waiting_for"], state["problem"] = [], None
                self._settings.log(f"connected to {listed(sorted(self._settings.peers))}")
            if ignored_by and item and item.request:
                cause = "has had too many requests from here that led to no run; try next hour"
                agenda.refuse(item.request, PeerError(f"{listed(ignored_by)} {cause}"))
            if sender:
                return sender, parties, item if sender == self._settings.party else None
            time.sleep(_ROUND_SECONDS)

    def _count_against(self, sender: str) -> None:
        with self._folder.changing() as state:
            limits.count_fruitless(state, sender)
            state["pending"] = {
                digest: each
                for digest, each in state["pending"].items()
                if self._folder.study(digest).exists()
            }
        if sender in limits.ignored(state):
            self._settings.log(f"ignoring {sender} for this hour: too many requests led to no run")

    def _note_absent(self, names: list[str]) -> None:
        if time.monotonic() - self._heard > _BRIEF_ABSENCE_SECONDS:
            with self._folder.changing() as state:
                before, state["waiting_for"] = state["waiting_for"], names
            if names != before:
                self._settings.log(f"waiting for {listed(names)}")

    def _note_problem(self, error: Error) -> None:
        before = None
        with suppress(Error, OSError), self._folder.changing() as state:
            before, state["problem"] = state["problem"], str(error)
        if str(error) != before:
            self._settings.log(f"not connected: {error}")


def shield() -> None:
    """From now on this process ends only by itself, or by force."""
    signal.signal(signal.SIGTERM, lambda *_: None)


def _shows_cheating(error: BaseException | None) -> bool:
    """Also if storing the halt has failed in turn."""
    return error is not None and (
        isinstance(error, CheatingDetected) or _shows_cheating(error.__context__)
    )
