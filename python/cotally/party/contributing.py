"""A contributor's side."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cotally import _engine
from cotally.errors import InputError, ProgramError
from cotally.lower.submissions.files import Form, contribution
from cotally.party.cards import cards_in_order
from cotally.study.declaration import Declaration
from cotally.text import listed
from cotally.types import Declared


def submission(
    declaration: Declaration,
    given: Mapping[str, Any],
    read: Callable[[str, str, Declared, Any], Any],
    peers: Sequence[Path],
    identity: Path | None,
) -> bytes:
    if not (names := [*filter(declaration.is_submitted, declaration.inputs)]):
        raise ProgramError(f"{declaration.name} takes no submissions: no input is from mpc.CLIENTS")
    if len(given) != 1 or not given.keys() <= {*names}:
        raise InputError(f"a submission holds the value of one input: {listed(names, 'or')}")
    [(name, value)] = given.items()
    form = Form(declaration, name, cards_in_order(declaration.parties, None, peers))
    values = read(name, "the contributor", form.declared, value)
    signer = None if identity is None else _engine.Identity.load(identity)
    return form.write(contribution("", form.declared, declaration.parties, values), signer)
