"""`request`: hands a study to this party's service, and waits for the result. It loads no NumPy."""

import hashlib
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cotally.cli.console import Waiting, complain, say
from cotally.cli.outputs.claims import Claims
from cotally.cli.report import Report
from cotally.cli.service.staging import destinations, staged_path
from cotally.errors import CheatingDetected, Error, InputError, PeerError, ProgramError
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.party.stamps import approver
from cotally.service.folder import Folder, new_job
from cotally.service.limits import MOST_QUEUED
from cotally.service.state import Request, dequeue
from cotally.study import file as studies
from cotally.text import listed

_TICK_SECONDS, _LOOK_SECONDS = 0.01, 0.5
_START_SECONDS = 2.0
_ERRORS = {kind.exit_code: kind for kind in (Error, InputError, PeerError, CheatingDetected)}


def request(
    study: Path,
    folder: Path,
    params: Sequence[str],
    outputs: Sequence[str],
    plots: Sequence[str],
    timeout: float | None,
) -> Report:
    owned, data = Folder.owned(folder), read_study(study)
    paths = [path for _, path in destinations(outputs, plots)]
    _check_destinations(paths, study, folder)
    _require_service(owned)
    job, digest = new_job(), hashlib.sha256(data).hexdigest()
    entry = Request(
        id=job,
        digest=digest,
        params=[*params],
        outputs=[*outputs],
        plots=[*plots],
        by=approver("request"),
    )
    try:
        with owned.changing() as state:
            if len(state["queue"]) >= MOST_QUEUED:
                raise InputError(f"the queue is full, with {MOST_QUEUED} requests; try again later")
            owned.keep_study(state, digest, data)
            state["queue"].append(entry)
        result = _await_result(owned, job, timeout or math.inf)
    except KeyboardInterrupt:
        if not _withdraw(owned, job):
            say(f"The run has begun, and goes on. Its result will be in {owned.result(job)}.")
        raise
    return _report(owned, job, result, paths)


def read_study(path: Path) -> bytes:
    data = studies.bytes_of(path)
    studies.read(data, str(path))
    return data


def _check_destinations(paths: Sequence[Path], study: Path, folder: Path) -> None:
    if not paths:
        return
    from cotally.policy.file import load

    policy = load(folder)
    sources = [rule.source for rule in policy.inputs.values() if rule.source] if policy else []
    claims = Claims([*sources, str(folder / "policy.toml")], str(study))
    for path in paths:
        if problem := claims.on(path) or why_unwritable(path):
            raise InputError(f"cannot write to {path}: {problem}")
        claims.add(path, "it is already the file for another output")


def _require_service(folder: Folder) -> None:
    """It may have been started just now."""
    deadline = time.monotonic() + _START_SECONDS
    while not folder.is_served():
        if time.monotonic() > deadline:
            raise InputError(f"no service is running in {folder.partys}; start `cotally serve`")
        time.sleep(_TICK_SECONDS)


def _await_result(folder: Folder, job: str, timeout: float) -> dict[str, Any]:
    waiting, started, looked = Waiting("to connect"), time.monotonic(), time.monotonic()
    while (result := folder.read_result(job)) is None:
        time.sleep(_TICK_SECONDS)
        if time.monotonic() - looked < _LOOK_SECONDS:
            continue
        looked, state = time.monotonic(), folder.read()
        jobs = [each["id"] for each in (*state["queue"], state["running"]) if each]
        if job not in jobs and not folder.result(job).exists():
            raise ProgramError("the request was withdrawn, and no input has left this machine")
        absent = state["waiting_for"] if folder.is_served() else ["this party's service"]
        waiting(absent)
        if looked - started > timeout and _withdraw(folder, job):
            cause = f"{listed(absent)} did not connect" if absent else state["problem"]
            raise PeerError(
                f"the run did not begin within {timeout:g} seconds, and the request is withdrawn: "
                f"{cause or 'the services were busy'}"
            )
    return result


def _withdraw(folder: Folder, job: str) -> bool:
    with folder.changing() as state:
        return dequeue(state, job)


def _report(folder: Folder, job: str, result: Mapping[str, Any], paths: Sequence[Path]) -> Report:
    def as_requested(text: str) -> str:
        for number, path in reversed([*enumerate(paths)]):
            text = text.replace(str(staged_path(folder, job, number, path)), str(path))
        return text

    problems = [as_requested(result["error"])] if result["error"] else []
    if "result" not in result:
        raise _ERRORS[result["exit_code"]](problems[0])
    for warning in result["warnings"]:
        complain("Warning", warning)
    say(f"\n{result['plan']}\n")
    if paths and not result["files"]:
        problems.append(f"the job wrote no files, but its outputs are in {folder.result(job)}")
    for path, each in zip(paths, result["files"], strict=False):
        if (kept := folder.result(job).with_suffix("") / each["file"]).exists():
            try:
                data = kept.read_bytes()
                write_whole(path, data, private=each["private"], replace=not each["sealed"])
            except OSError as error:
                problems.append(f"could not write {path}: {error.strerror}. It is kept as {kept}")
    return Report(
        data=lambda: result["result"],
        text=lambda: as_requested(result["text"]),
        remark=result["remark"],
        failure=Error("; ".join(problems)) if problems else None,
        beside_a_file=any(map(is_standard_output, paths)),
    )
