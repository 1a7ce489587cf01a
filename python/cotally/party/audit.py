"""Reads a party's record, and checks that it is as it was written."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cotally import _engine
from cotally.errors import CheatingDetected, InputError
from cotally.io import storing
from cotally.io.irreplaceable import RECORD_OF_RUNS
from cotally.party import chain
from cotally.party.chain import HEAD, START, Link
from cotally.text import counted


@dataclass
class Findings:
    head: Link = START
    unsigned: int = 0  # Lines from before the first signed one.
    cut_short: int = 0


def lines_in(path: Path) -> Iterator[dict[str, Any]]:
    """Unchecked, and without those that were cut short."""
    return filter(None, map(chain.parsed, _raw_lines(path)))


def approval_text(request: Mapping[str, object], party: str, head: str) -> bytes:
    """What a party signs to approve a service's job. `head` is that of its own record."""
    return b"cotally approval 1\0" + json.dumps([request, party, head], sort_keys=True).encode()


def verify(
    folder: Path, key: bytes, archives: Sequence[Path] = (), known: Sequence[str] = ()
) -> Findings:
    """`archives` hold the earlier lines, and `known` are heads that were noted elsewhere."""
    path = folder / RECORD_OF_RUNS
    # First, so that a run which is under way can only add lines beyond it.
    head = chain.read_head(folder, key)
    found, unseen = Findings(), {*known, str(head or START)} - {str(START)}
    for file in (*archives, *([path] if path.exists() else [])):
        for link in _links(file, key, found):
            unseen.discard(str(link))
    if head is None and (found.head != START or (folder / HEAD).exists()):
        raise _altered(f"{folder / HEAD} is missing or changed, so the last lines may be gone")
    if head and head.number > found.head.number:
        lacking = counted(head.number - found.head.number, "signed line")
        raise _altered(f"{path} lacks its last {lacking}{_if_archived(found.head)}")
    if unseen:
        raise _altered(f"{path} has no line with the head {min(unseen)}")
    return found


def _links(path: Path, key: bytes, found: Findings) -> Iterator[Link]:
    unsigned = None
    for at, raw in enumerate(_raw_lines(path), 1):
        if line := chain.signed_line(key, raw):
            if problem := _misfit(line, found.head, unsigned.hexdigest() if unsigned else None):
                raise _altered(f"{path}, line {at}: {problem}")
            found.head, unsigned = chain.link_of(raw, line["chain"]), None
            yield found.head
            continue
        if (line := chain.parsed(raw)) is None:
            found.cut_short += 1
        elif found.head != START or line.keys() & {"chain", "signature"}:
            raise _altered(f"{path}, line {at}: this party has not signed it as it stands")
        else:
            found.unsigned += 1
        unsigned = unsigned or hashlib.sha256()
        unsigned.update(raw + b"\n")


def _misfit(line: Mapping[str, Any], before: Link, unsigned: str | None) -> str | None:
    place = line["chain"]
    if (lacking := place["number"] - before.number - 1) > 0:
        return f"it lacks {counted(lacking, 'signed line')} before it{_if_archived(before)}"
    if lacking or place["previous"] != before.sha256:
        return "it does not follow the signed line before it"
    if place["unsigned"] != unsigned:
        return "the unsigned lines before it have changed"
    if place["head_lost"]:
        return f"{HEAD} was missing or changed when it was written, so lines before it may be gone"
    for each in line.get("approvals", ()):
        text = approval_text(line["request"], each["party"], each["head"])
        if not _engine.has_signed(bytes.fromhex(each["key"]), text, bytes.fromhex(each["signed"])):
            return f"{each['party']} has not signed the approval in it"
    return None


def _raw_lines(path: Path) -> Iterator[bytes]:
    """Those that are there now. It holds up no run while it reads."""
    try:
        with storing.locked(path):
            left = path.stat().st_size
        with path.open("rb") as file:
            while raw := file.readline(left):
                left -= len(raw)
                yield raw.removesuffix(b"\n")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _if_archived(before: Link) -> str:
    return "; if they were archived, add --archive FILE" if before == START else ""


def _altered(problem: str) -> CheatingDetected:
    return CheatingDetected(f"the record was altered. {problem}")
