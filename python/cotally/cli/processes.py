"""Runs a job with one forked process for each party, over TLS on loopback."""

from __future__ import annotations

import mmap
import os
import pickle
import selectors
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn, TypeAlias, TypeVar

from cotally import _engine
from cotally.cli.console import ProgressBar, explain
from cotally.errors import Error, PeerError
from cotally.party.alignment import Alignment, Common, OwnKeys, own_keys
from cotally.party.job import Arrays, Job, peak_megabytes
from cotally.party.local_records import local_record
from cotally.party.result import Result

# What a party's work gave, and its peak memory.
Finished: TypeAlias = tuple[Any, float]
# Takes the party's folder.
_Connect: TypeAlias = Callable[[Path | None], _engine.Session]
_T = TypeVar("_T")

_TICK_SECONDS = 0.1
# Losing a peer is usually the echo of that peer's own failure, whose report is on its way.
_SECONDS_FOR_A_ROOT_CAUSE = 2.0


@dataclass
class _Child:
    party: str
    pid: int
    pipe: int
    received: bytearray = field(default_factory=bytearray)

    def report(self) -> Finished | Error:
        try:
            report: Finished | Error = pickle.loads(self.received)
        except (EOFError, pickle.UnpicklingError):
            raise PeerError(
                f"{self.party}'s process ended without a result; it was killed, or out of memory"
            ) from None
        return report


def run_in_processes(job: Job, arrays: Arrays, command: str = "run") -> Result:
    keys, aligning_peak = own_keys(job.declaration, arrays), 0.0
    with local_record(job.declaration, job.facts(), job.options.state, command) as record:
        if job.alignment:
            common, aligning_peak = _align(job, job.alignment, keys)
            job, arrays = job.on_common_rows(common, arrays)
            record(job.facts())
        outcomes, peak = outcomes_of_processes(job, arrays)
    return job.result(outcomes, max(peak, aligning_peak))


def outcomes_of_processes(job: Job, arrays: Arrays) -> tuple[list[_engine.Outcome], float]:
    """By party, with the most memory that any of them took."""

    def run(party: str, connect: _Connect, bar: _engine.OnProgress | None) -> _engine.Outcome:
        folder = job.options.state and job.options.state / party
        return job.run_party(party, connect(folder), arrays, folder, bar)

    return _as_each_party(job, "Computing", run)


def _align(job: Job, alignment: Alignment, keys: OwnKeys) -> tuple[Common, float]:
    def align(party: str, connect: _Connect, bar: _engine.OnProgress | None) -> _engine.Aligned:
        session = connect(None)
        found = session.align(alignment.terms, alignment.packed(keys, party), bar)
        session.finish()
        return found

    found, peak = _as_each_party(job, "Aligning", align)
    return alignment.of_all(keys, found), peak


def _as_each_party(
    job: Job, label: str, work: Callable[[str, _Connect, _engine.OnProgress | None], _T]
) -> tuple[list[_T], float]:
    job.check_local_run()
    parties = job.declaration.parties
    options = job.options.for_engine(len(parties))
    listeners = {party: _engine.Listener("127.0.0.1:0") for party in parties}
    identities = {
        party: _engine.Identity.ephemeral(party, listeners[party].address) for party in parties
    }
    cards = [identity.card for identity in identities.values()]
    # Memory that the children share with this process: the first party's fraction done.
    progress = memoryview(mmap.mmap(-1, 8)).cast("d")

    def note_progress(fraction: float) -> None:
        progress[0] = fraction

    def take_part(party: str) -> Finished:
        def connect(folder: Path | None) -> _engine.Session:
            identity, listener = identities[party], listeners[party]
            return _engine.Session(identity, cards, listener, options, folder=folder, local=True)

        return work(
            party, connect, note_progress if party == parties[0] else None
        ), peak_megabytes()

    with _forked(parties, take_part) as children, ProgressBar(label) as bar:
        finished = _collect(children, on_tick=lambda: bar(progress[0]))
    return [outcome for outcome, _ in finished], max(peak for _, peak in finished)


@contextmanager
def _forked(parties: tuple[str, ...], work: Callable[[str], Finished]) -> Iterator[list[_Child]]:
    """Starts a child for each party. None outlives the block, or this process."""
    children: list[_Child] = []
    lifeline, held_end = os.pipe()
    try:
        # The children keep Ctrl-C blocked for good: this process hears it, and ends them.
        with _interrupts_deferred():
            for party in parties:
                pipe, childs_end = os.pipe()
                if (pid := os.fork()) == 0:
                    os.close(held_end)
                    _be_child(party, work, childs_end, lifeline)
                os.close(childs_end)
                children.append(_Child(party, pid, pipe))
        yield children
    finally:
        with _interrupts_deferred():
            for child in children:
                os.kill(child.pid, signal.SIGKILL)
            for child in children:
                os.waitpid(child.pid, 0)
                os.close(child.pipe)
            os.close(lifeline)
            os.close(held_end)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _be_child(party: str, work: Callable[[str], Finished], pipe: int, lifeline: int) -> NoReturn:
    try:
        threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
        report: Finished | Error
        try:
            report = work(party)
        except Error as error:
            report = error
        except BaseException as error:
            report = Error(f"{party}: {explain(error)}")
        with open(pipe, "wb") as parent:
            pickle.dump(report, parent)
    finally:
        os._exit(0)


def _exit_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # Returns when the parent is gone, however it ended.
    os._exit(1)


def _collect(children: list[_Child], on_tick: Callable[[], None]) -> list[Finished]:
    """Waits for every report, or raises the failure that caused the others."""
    finished: dict[str, Finished] = {}
    echo: PeerError | None = None
    deadline = float("inf")
    with selectors.DefaultSelector() as selector:
        for child in children:
            selector.register(child.pipe, selectors.EVENT_READ, child)
        while selector.get_map() and time.monotonic() < deadline:
            for key, _ in selector.select(_TICK_SECONDS):
                child = key.data
                if chunk := os.read(child.pipe, 1 << 20):
                    child.received += chunk
                    continue
                selector.unregister(child.pipe)
                report = child.report()
                if not isinstance(report, Error):
                    finished[child.party] = report
                elif not isinstance(report, PeerError):
                    raise report
                elif echo is None:
                    echo, deadline = report, time.monotonic() + _SECONDS_FOR_A_ROOT_CAUSE
            on_tick()
    if echo:
        raise echo
    return [finished[child.party] for child in children]
