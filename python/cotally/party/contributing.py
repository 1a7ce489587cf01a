"""A contributor's side."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cotally import _engine
from cotally.errors import InputError
from cotally.lower.submissions.codes import secrets_by_party
from cotally.lower.submissions.files import Form, contribution, submitted_inputs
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
    codes: Sequence[str],
) -> bytes:
    names = submitted_inputs(declaration)
    if isinstance(codes, str | Mapping):
        raise InputError("codes must be a list, even if there is only one")
    if len(given) != 1 or not given.keys() <= {*names}:
        raise InputError(f"a submission holds the value of one input: {listed(names, 'or')}")
    [(name, value)] = given.items()
    form = Form(declaration, name, cards_in_order(declaration.parties, None, peers))
    secrets = secrets_by_party(codes, form.binding["program"], form.cards)
    values = read(name, "the contributor", form.declared, value)
    signer = None if identity is None else _engine.Identity.load(identity)
    made = contribution("", form.declared, declaration.parties, values)
    return form.write(replace(made, codes=secrets), signer)
