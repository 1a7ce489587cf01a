"""How a job ends: with a result, with an error, with a halt, or with its process killed."""

from __future__ import annotations

from collections.abc import Mapping

from cotally.errors import CheatingDetected, Error, InputError
from cotally.io.irreplaceable import RECORD_OF_RUNS
from cotally.party import audit
from cotally.party.records import record_decision
from cotally.party.stamps import now
from cotally.service.settings import Settings
from cotally.service.state import Halt, Running, dequeue
from cotally.text import listed

_LONGEST_MESSAGE = 1000


def as_error(error: BaseException) -> Error:
    """Only our own messages, and the system's, are known to quote no secret."""
    if isinstance(error, Error):
        return error
    if isinstance(error, OSError):
        return Error(str(error))
    return Error(f"unexpected {type(error).__name__} (PYTHONDEVMODE=1 logs where)")


def keep(settings: Settings, job: str, outputs: Mapping[str, object]) -> None:
    """Comes first, so that no failure in writing files or plots can lose the outputs."""
    try:
        settings.folder.keep_outputs(job, outputs)
    except OSError as error:  # The result may yet be stored.
        settings.log(f"job {job}: cannot keep its outputs early: {error.strerror}")


def store(
    settings: Settings, job: str, digest: str, sender: str, outcome: Mapping[str, object] | Error
) -> None:
    """Writes the job's result. Whoever requested it is waiting for that file."""
    about = {"job": job, "digest": digest, "from": sender, "time": now()}
    if isinstance(outcome, Error):
        # That of an input can quote a cell, and others may read the log.
        where = f"the cause is in {settings.folder.result(job)}"
        settings.log(f"job {job} failed: {where if isinstance(outcome, InputError) else outcome}")
        kept = settings.folder.kept_outputs(job) or {}
        outcome = {**kept, "exit_code": outcome.exit_code, "error": str(outcome)}
    settings.folder.write_result(job, {**about, "exit_code": 0, "error": None, **outcome})
    settings.folder.drop_outputs(job)


def halt(settings: Settings, running: Running, message: str) -> None:
    """No check says for sure who cheated, so it covers all the job's peers."""
    new = Halt(
        job=running["id"], peers=running["peers"], time=now(), message=message[:_LONGEST_MESSAGE]
    )
    with settings.folder.changing() as state:
        if any(each["job"] == new["job"] for each in state["halts"]):
            return
        state["halts"].append(new)
    settings.log(f"halted: nothing runs with {listed(new['peers'])} until `cotally resume`")
    record_decision(settings.folder.partys, "halt", "serve", {"halts": [new]})


def recover(settings: Settings, crashed: bool = False, cheated: bool = False) -> None:
    """Settles the job that a process left unfinished. One that was counted never runs again.

    A request that was only stopped keeps its place. One that `crashed` would crash again.
    """
    folder = settings.folder
    if (running := folder.read()["running"]) is None:
        return
    job, error = running["id"], _recorded_cheating(settings, running["id"])
    if cheated or error:
        error = error or CheatingDetected("a check against cheating failed")
        halt(settings, running, str(error))
    is_over = bool(running["counted"] or crashed or error or folder.result(job).exists())
    if running["kind"] == "run" and is_over and not folder.result(job).exists():
        outcome = error or folder.kept_outputs(job) or _killed(running)
        store(settings, job, running["digest"], running["sender"], outcome)
    folder.drop_outputs(job)
    with folder.changing() as state:
        state["running"] = None
        if is_over:
            dequeue(state, job)


def _recorded_cheating(settings: Settings, job: str) -> Error | None:
    path = settings.folder.partys / RECORD_OF_RUNS
    for line in audit.lines_in(path) if path.exists() else ():
        if (line.get("job"), line.get("ending")) == (job, "cheating detected"):
            return CheatingDetected(line.get("message"))
    return None


def _killed(running: Running) -> Error:
    cause = "the job's process ended without a result; it was killed, or out of memory."
    if running["counted"]:
        return Error(f"{cause} The run counts, and the peers may have its outputs")
    return Error(f"{cause} No secret had moved")
