"""The pages of the results, and their files."""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from cotally.cli.service.console.names import name_of
from cotally.cli.service.console.outputs import Piece, can_draw, pieces_of
from cotally.cli.service.console.pages import ON_A_PAGE, Refusal, Visit
from cotally.errors import Error
from cotally.extras import install_command
from cotally.service.folder import Folder

_JOB = re.compile(r"[0-9a-f-]{1,40}")
_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "svg": "image/svg+xml",
    "png": "image/png",
}
# A plot needs its own styles, and must run nothing even if it is opened by itself.
_FILE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


def jobs_in(folder: Folder) -> list[str]:
    """Those with a result, the latest first."""
    names = (path.stem for path in (folder.path / "results").glob("*.json"))
    return sorted(filter(_JOB.fullmatch, names), reverse=True)


def summaries(folder: Folder, jobs: Sequence[str]) -> list[dict[str, Any]]:
    return [_summary(folder, job) for job in jobs]


def listing(visit: Visit) -> Response:
    folder, number = visit.settings.folder, visit.page_number
    jobs = jobs_in(folder)
    return visit.show(
        "results.html",
        results=summaries(folder, jobs[(number - 1) * ON_A_PAGE : number * ON_A_PAGE]),
        number=number,
        has_more=len(jobs) > number * ON_A_PAGE,
    )


def result(visit: Visit) -> Response:
    found, pieces = _result(visit)
    return visit.show(
        "result.html",
        job=visit.path["job"],
        name=name_of(visit.settings.folder, found["digest"]),
        result=found,
        pieces=pieces,
        to_draw=None if can_draw() else install_command("matplotlib"),
    )


def whole(visit: Visit) -> Response:
    """What `--json` prints."""
    found, _ = _result(visit)
    if "result" not in found:
        raise _missing()
    return _download(visit.path["job"], "json", f"{json.dumps(found['result'])}\n".encode())


def file(visit: Visit) -> Response:
    pieces, number, suffix = _result(visit)[1], visit.path["number"], visit.path["suffix"]
    if number >= len(pieces) or suffix not in pieces[number].suffixes:
        raise _missing()
    return _download(pieces[number].name, suffix, pieces[number].content(suffix))


def _download(name: str, suffix: str, content: bytes) -> Response:
    stem = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_-")[:80] or "output"
    headers = {
        "Content-Disposition": f'attachment; filename="{stem}.{suffix}"',
        "Content-Security-Policy": _FILE_POLICY,
    }
    return Response(content, 200, headers, _TYPES.get(suffix, "application/octet-stream"))


def _result(visit: Visit) -> tuple[dict[str, Any], list[Piece]]:
    folder, job = visit.settings.folder, visit.path["job"]
    if not _JOB.fullmatch(job) or not folder.result(job).exists():
        raise _missing()
    return _opened(folder, job)


@functools.lru_cache(2)  # A result never changes, and can be large.
def _opened(folder: Folder, job: str) -> tuple[dict[str, Any], list[Piece]]:
    if (found := folder.read_result(job)) is None:
        raise _missing()
    return found, pieces_of(found)


@functools.lru_cache(1000)
def _summary(folder: Folder, job: str) -> dict[str, Any]:
    try:
        found = folder.read_result(job) or {}
    except Error:  # Its own page says why.
        found = {}
    return {
        "job": job,
        "name": name_of(folder, found.get("digest", "")),
        "sender": found.get("from", ""),
        "time": found.get("time"),
        "has_outputs": "result" in found,
        "exit_code": found.get("exit_code"),
    }


def _missing() -> Refusal:
    return Refusal(404, "There is no such result", "Its file may have been deleted.")
