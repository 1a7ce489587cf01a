"""Inputs that no party owns, for a run that has all parties on this machine, or for a plan.

What they need is imported only by programs that have them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotally import _engine
from cotally.errors import InputError
from cotally.io.inputs import from_value
from cotally.lower.compiler import Source
from cotally.study.declaration import Declaration
from cotally.types import Declared, Sealed

if TYPE_CHECKING:
    from cotally.lower.sealing.circuits import Unsealing


def stand_in(declaration: Declaration, name: str, rows: int) -> Source:
    declared = declaration.inputs[name]
    if isinstance(declared, Sealed):
        from cotally.lower.sealing.circuits import Unsealing

        return Unsealing.stand_in(name, declared, declaration.parties, rows)
    from cotally.lower.submissions.circuits import Submissions

    return Submissions.stand_in(name, declared, rows)


def sealed(declaration: Declaration, name: str, given: object) -> Unsealing:
    from cotally.lower.sealing import circuits, files

    declared, file = declaration.inputs[name], files.read(given, f"the input {name}")
    assert isinstance(declared, Sealed)
    return circuits.Unsealing.of(name, declared, declaration.parties, file)


def local(
    declaration: Declaration,
    name: str,
    given: object,
    state: Path | None,
    read: Callable[[str, str, Declared, Any], Any] = from_value,
) -> Source:
    """Contributions are a list or dict of plain values, or a folder of files or of submissions."""
    declared = declaration.inputs[name]
    if isinstance(declared, Sealed):
        return sealed(declaration, name, given)
    from cotally.lower.submissions import circuits, files
    from cotally.party import admission, inbox, invitations

    if isinstance(given, os.PathLike):
        paths = admission.files_in(folder := Path(given))
        if any(map(files.is_submission, paths)):
            identities = _identities(declaration, state)
            form = files.Form(declaration, name, [identity.card for identity in identities])
            assert state
            invited = {
                x: invitations.Invitations(state / x, declaration) for x in declaration.parties
            }
            opened = inbox.read_inbox(
                form, folder, identities, admission.Admission(None, 1, invited)
            )
            return circuits.Submissions(name, declared, opened)
        given = {path.name: path for path in paths}
    if (
        isinstance(given, str | bytes)
        or not isinstance(given, Iterable)
        or hasattr(given, "columns")
    ):
        raise InputError(f"the input {name} must be a list, with a value for each contributor")
    values = given.items() if isinstance(given, Mapping) else enumerate(given)
    coded = ((str(at), read(name, f"contributor {at}", declared, value)) for at, value in values)
    made = [files.contribution(at, declared, declaration.parties, value) for at, value in coded]
    return circuits.Submissions(name, declared, made)


def _identities(declaration: Declaration, state: Path | None) -> list[_engine.Identity]:
    if state is None:
        raise InputError(
            "only the parties can open submissions: use `cotally party`, or give a state "
            "that holds each party's folder under its name"
        )
    return [_engine.Identity.load(state / party) for party in declaration.parties]
