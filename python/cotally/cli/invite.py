"""`invite`: this party's codes for the contributors to a study."""

from collections.abc import Sequence
from pathlib import Path

from cotally import _engine
from cotally.cli.loading import load_program
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.lower.submissions.codes import code_of
from cotally.lower.submissions.files import program_digest, submitted_inputs
from cotally.party.invitations import Invitations
from cotally.text import columns, counted, listed


def invite(names: Sequence[str], folder: Path, study: str, revoke: bool) -> Report:
    declaration, card = load_program(study), _engine.Identity.load(folder).card
    submitted_inputs(declaration)
    if card.name not in declaration.parties:
        raise InputError(
            f"--dir holds the key of {card.name}, but the program's parties are "
            f"{listed(declaration.parties)}"
        )
    if revoke and not names:
        raise InputError("--revoke needs the names whose invitations are to end")
    invitations = Invitations(folder, declaration)
    names = invitations.change(names, revoke) if names else [*invitations.secrets]
    total = len(invitations.secrets)
    in_all = f"{card.name} has invited {counted(total, 'contributor')} to {declaration.name}."
    if revoke:
        return Report(
            data=lambda: {"revoked": names, "invited": total},
            text=lambda: f"Submissions with the codes of {listed(names)} no longer count.",
            remark=in_all,
        )
    program = program_digest(declaration)
    codes = {name: code_of(invitations.secrets[name], program, card) for name in names}
    advice = " Send each its own code yourself, and never through another party." * bool(codes)
    return Report(
        data=lambda: {"codes": codes, "invited": total},
        text=lambda: columns([("Contributor", f"Code from {card.name}"), *codes.items()]),
        remark=in_all + advice,
    )
