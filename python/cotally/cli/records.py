"""`records`: lists a party's record, or checks it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cotally import _engine
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.io.irreplaceable import RECORD_OF_RUNS
from cotally.party import audit, chain
from cotally.text import columns, counted


def records(folder: Path, verify: bool, archives: Sequence[Path], heads: Sequence[str]) -> Report:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    path = folder / RECORD_OF_RUNS
    if verify or heads:
        return _verified(folder, archives, heads)
    files = [*archives, *([path] if path.exists() else [])]
    last = {str(line.get("id")): line for file in files for line in audit.lines_in(file)}
    header = ("Time", "Command", "Program", "Digest", "Approved by", "Outcome")
    return Report(
        data=lambda: {"records": [*last.values()]},
        text=lambda: (
            columns([header, *map(_row, last.values())]) if last else "There is no record."
        ),
    )


def _verified(folder: Path, archives: Sequence[Path], heads: Sequence[str]) -> Report:
    for head in heads:
        if not re.fullmatch(r"(0|[1-9][0-9]*):[0-9a-f]{64}", head):
            raise InputError(f"--head takes NUMBER:SHA256, as --verify gives it, and not {head!r}")
    if not heads and not any((folder / name).exists() for name in (RECORD_OF_RUNS, chain.HEAD)):
        raise InputError(f"{folder} holds no record: nothing has run there, or it was removed")
    card = _own_card(folder)
    found = audit.verify(folder, card.signing_key, archives, heads)
    signed = found.head.number
    lines = [
        f"The record is intact. {card.name} has signed {counted(signed, 'line')}, with the "
        f"fingerprint {card.fingerprint}.\nIts head is {found.head}."
        if signed
        else "No line is signed yet, so no change to the record could be noticed."
    ]
    if signed and found.unsigned:
        lines.append(f"The first signature also covers {counted(found.unsigned, 'earlier line')}.")
    if found.cut_short:
        lines.append(f"A crash or a full disk has cut {counted(found.cut_short, 'line')} short.")
    return Report(
        data=lambda: {
            "signed": signed,
            "unsigned": found.unsigned,
            "cut_short": found.cut_short,
            "head": str(found.head),
            "fingerprint": card.fingerprint,
        },
        text=lambda: "\n".join(lines),
    )


def _own_card(folder: Path) -> _engine.Card:
    """An auditor's copy of the folder has the card, and not the key."""
    if identity := chain.signer_in(folder):
        return identity.card
    if len(cards := [*folder.glob("*.card")]) != 1:
        raise InputError(
            f"to check the signatures, {folder} must hold its party's card, and no other"
        )
    return _engine.Card.load(cards[0])


def _row(line: Mapping[str, Any]) -> tuple[str, ...]:
    """A line that nobody has checked may hold anything."""

    def part(key: str, name: str) -> object:
        return line[key].get(name) if isinstance(line.get(key), dict) else None

    cells = (
        str(line.get("time"))[:19],
        line.get("command"),
        part("program", "name"),
        str(line.get("digest") or "")[:12],
        part("approved_by", "user") or part("by", "user"),
        line.get("ending") or line.get("event"),
    )
    return tuple(str(cell or "") for cell in cells)
