"""Who is invited, and whose submissions are in this party's own folders."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from cotally.lower.submissions.files import Contribution, Form, receipt_of
from cotally.party.admission import Admission, superseded
from cotally.party.configuration import Configuration
from cotally.party.inbox import admitted
from cotally.party.invitations import Invitations
from cotally.study.declaration import Declaration


class Entry(NamedTuple):
    name: str  # The contributor's if it is known, or else the file's.
    receipt: str
    time: datetime | None  # By the contributor's clock.


class Turnout(NamedTuple):
    submitted: list[Entry]  # Each contributor's latest, by name.
    waiting: list[str]  # Invited, with no submission here.
    invited: int
    problems: list[str]  # A line for each file that would be left out.


def turnout(
    declaration: Declaration, own: Configuration, inboxes: Mapping[str, Path]
) -> dict[str, Turnout]:
    """By input. It opens every file, and raises `InputError` if it cannot read a folder."""
    invitations, found = Invitations(own.folder, declaration), {}
    admission = Admission(invitations={own.party: invitations})
    for name, folder in inboxes.items():
        form, problems = Form(declaration, name, own.cards), list[str]()
        files = admitted(form, folder.expanduser(), [own.identity], admission, problems)
        held = {each.digest: replace(each, parts={}) for each in files}
        out = superseded(held.values())
        latest = [each for digest, each in held.items() if digest not in out]
        waiting = sorted(invitations.secrets.keys() - {each.invited for each in latest})
        entries = sorted(map(_entry, latest), key=lambda entry: entry.name)
        found[name] = Turnout(entries, waiting, admission.invited, problems)
    return found


def _entry(each: Contribution) -> Entry:
    made = datetime.fromtimestamp(each.time // 1000, UTC) if each.time else None
    return Entry(each.contributor or each.name, receipt_of(each.digest), made)
