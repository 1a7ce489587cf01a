"""`approve` and `resume`, which work whether or not the service is running."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time
from pathlib import Path

from cotally import _engine
from cotally.cli.arguments import with_params
from cotally.cli.report import Report
from cotally.cli.service.request import read_study
from cotally.cli.service.wording import terms
from cotally.errors import InputError, ProgramError
from cotally.lower import replay
from cotally.options import Options
from cotally.party.stamps import approver
from cotally.service import approvals
from cotally.service.folder import Folder
from cotally.service.state import Approval
from cotally.study.declaration import Declaration
from cotally.text import legible, listed


def approve(
    study: Path,
    folder: Path,
    runs: int | None,
    until: str | None,
    params: Sequence[str],
    revoke: bool,
) -> Report:
    owned = Folder.owned(folder)
    if revoke:
        if runs or until or params:
            raise InputError("--revoke takes no --runs, --until or --param")
        return _revoke(owned, study)
    data, party = read_study(study), _engine.Identity.load(folder).card.name
    declaration, digest = replay.parse(data, str(study)), hashlib.sha256(data).hexdigest()
    if party not in declaration.parties:
        raise InputError(
            f"--dir holds the key of {party}, but the study's parties are "
            f"{listed(declaration.parties)}"
        )
    fixed = _fixed(declaration, params)
    approval = Approval(
        name=declaration.name,
        runs=runs or (None if until else 1),
        until=until and _end_of(until),
        params=json.dumps(fixed),
        by=approver("approve"),
    )
    approvals.approve(owned, digest, data, approval)
    shown = {"digest": digest, **approval, "params": fixed}
    free = [name for name in declaration.params if name not in fixed]
    return Report(
        data=lambda: shown,
        text=lambda: (
            f"Approved {legible(declaration.name)}, with the digest {digest}: {terms(shown)}."
        ),
        remark=f"Whoever requests it chooses {listed(free)}. To fix a value, add --param."
        if free
        else "",
    )


def resume(folder: Path) -> Report:
    halts = approvals.resume(Folder.owned(folder))
    peers = sorted({peer for halt in halts for peer in halt["peers"]})
    return Report(
        data=lambda: {"resumed": peers},
        text=lambda: f"Jobs with {listed(peers)} may run again." if peers else "Nothing is halted.",
    )


def _revoke(folder: Folder, study: Path) -> Report:
    """A pending file need not be a sound study, and an approved one may be lost."""
    digest, state = str(study), folder.read()
    if digest not in state["approvals"] | state["pending"]:
        try:
            with study.open("rb") as opened:
                digest = hashlib.file_digest(opened, "sha256").hexdigest()
        except OSError as error:
            raise ProgramError(f"cannot read the study {study}: {error.strerror}") from None
    approvals.revoke(folder, digest, approver("approve"))
    return Report(
        data=lambda: {"digest": digest},
        text=lambda: f"The study with the digest {digest} is no longer approved or pending.",
    )


def _fixed(declaration: Declaration, params: Sequence[str]) -> dict[str, object]:
    """The values of just the parameters that are given."""
    names = [each.partition("=")[0].strip() for each in params]
    others = {name: "" for name in declaration.params if name not in names}
    values = with_params(replace(declaration, values=others), params, Options.parse({})).values
    return {name: values[name] for name in names}


def _end_of(text: str) -> str:
    try:
        end = datetime.combine(date.fromisoformat(text), time(23, 59, 59))
    except ValueError:
        try:
            end = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(
                f"--until takes a date such as 2030-06-30, or a time such as 2030-06-30T17:00, "
                f"and not {text!r}"
            ) from None
    end = end if end.tzinfo else end.replace(tzinfo=UTC)
    if end <= datetime.now(UTC):
        raise InputError(f"--until {text} has passed")
    return end.isoformat()
