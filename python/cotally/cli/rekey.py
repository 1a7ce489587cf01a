"""`rekey`: opens a sealed file inside a computation, and seals it again under a fresh key."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cotally.cli import local, party
from cotally.cli.processes import run_in_processes
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.lower.built_in import BuiltIn
from cotally.lower.sealing import files
from cotally.lower.sealing.circuits import reseal
from cotally.lower.sealing.keys import Keyring
from cotally.party.configuration import Configuration
from cotally.study.declaration import declare
from cotally.types import Sealed, Table


def rekey(
    file: Path,
    out: Path,
    folder: Path | None,
    peers: Sequence[Path],
    listen: str | None,
    yes: bool,
    state: str | None,
    **options: object,
) -> Report:
    old = files.read(file, "the file to rekey")
    header = old.header

    def rekey(sealed: Any) -> dict[str, Any]:
        return {"sealed": reseal(sealed, header)}

    declared = Sealed(header.type, () if isinstance(header.type, Table) else header.shape)
    declaration = declare("rekey", BuiltIn(rekey), {"sealed": declared}, header.parties, 6, None)
    flags: dict[str, Any] = {"program": "", "plots": (), **options}
    flags |= {"inputs": [f"sealed={file}"], "outputs": [f"sealed={out}"]}
    if folder and not state:
        Keyring(Configuration(header.parties, folder, peers).party, folder).move_on_from(old)
        flags |= {"folder": folder, "peers": peers, "listen": listen, "yes": yes}
        return party.compute(declaration, command="rekey", **flags)
    if folder or not state:
        raise InputError("give either --dir with each --peer, or the --state of local runs")
    for name in header.parties:
        Keyring(name, Path(state).expanduser() / name).move_on_from(old)
    execute = partial(run_in_processes, command="rekey")
    return local.compute(execute, declaration, state=state, **flags)
