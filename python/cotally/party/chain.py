"""Chains and signs the lines of the record. `docs/spec/service.md#the-chain` has the format.

The head names the last line in a file of its own, since a chain that is cut short is still a chain.
"""

from __future__ import annotations

import hashlib
import json
import mmap
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cotally import _engine
from cotally.errors import InputError
from cotally.io import storing
from cotally.io.irreplaceable import RECORD_OF_RUNS

HEAD = "runs.head"

_VERSION = 1
_OF_A_LINE, _OF_THE_HEAD = b"cotally record\0", b"cotally record's head\0"
_SIGNATURE = re.compile(rb', "signature": "([0-9a-f]{128})"\}')
_SIGNATURE_BYTES = len(', "signature": ""}') + 128


class Link(NamedTuple):
    """A signed line's place in the chain."""

    number: int
    sha256: str

    def __str__(self) -> str:
        return f"{self.number}:{self.sha256}"


START = Link(0, "0" * 64)


def signer_in(folder: Path) -> _engine.Identity | None:
    """The folders of a local run's state need no key."""
    return _engine.Identity.load(folder) if (folder / "private.key").exists() else None


def append(folder: Path, signer: _engine.Identity | None, line: Mapping[str, object]) -> None:
    """Goes on from the head if lines are gone, so that no later line can hide their loss."""
    path = folder / RECORD_OF_RUNS
    with storing.appending(path) as add:
        if signer is None:
            return add(json.dumps(line).encode())
        key = signer.card.signing_key
        (last, unsigned), head = _end_of(path, key), read_head(folder, key)
        if head is None and last == START:
            _write_head(folder, signer, head := START)
        before = head if head and head.number >= last.number else last
        place = {
            "version": _VERSION,
            "number": before.number + 1,
            "previous": before.sha256,
            "unsigned": hashlib.sha256(unsigned).hexdigest() if unsigned else None,
            "head_lost": head is None,
        }
        add(raw := _signed(signer, _OF_A_LINE, {**line, "chain": place}))
        _write_head(folder, signer, link_of(raw, place))
        return None


def read_head(folder: Path, key: bytes) -> Link | None:
    """None if it is missing, or is not signed with that key."""
    try:
        raw = (folder / HEAD).read_bytes().removesuffix(b"\n")
    except FileNotFoundError:
        return None
    if (head := _opened(key, _OF_THE_HEAD, raw)) is None:
        return None
    _check_version(head, HEAD)
    return Link(head["number"], head["sha256"])


def signed_line(key: bytes, raw: bytes) -> dict[str, Any] | None:
    """The line's content, if that key has signed it."""
    if line := _opened(key, _OF_A_LINE, raw):
        _check_version(line["chain"], RECORD_OF_RUNS)
    return line


def link_of(raw: bytes, place: Mapping[str, Any]) -> Link:
    return Link(place["number"], hashlib.sha256(raw).hexdigest())


def parsed(raw: bytes) -> dict[str, Any] | None:
    """None for a line that was cut short."""
    with suppress(ValueError, RecursionError):
        if isinstance(line := json.loads(raw), dict):
            return line
    return None


def _end_of(path: Path, key: bytes) -> tuple[Link, bytes]:
    """The last signed line, and the lines after it, each with its line break."""
    if not path.stat().st_size:
        return START, b""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        last, stop = START, len(data) - (data[-1:] == b"\n")
        end = stop
        while end >= 0:
            start = data.rfind(b"\n", 0, end) + 1
            if line := signed_line(key, data[start:end]):
                last = link_of(data[start:end], line["chain"])
                break
            end = start - 1
        return last, data[end + 1 : stop] + b"\n" if end < stop else b""


def _write_head(folder: Path, signer: _engine.Identity, link: Link) -> None:
    head = {"format": "cotally record's head", "version": _VERSION, **link._asdict()}
    storing.write_whole(folder / HEAD, _signed(signer, _OF_THE_HEAD, head) + b"\n", private=True)


def _signed(signer: _engine.Identity, purpose: bytes, content: Mapping[str, object]) -> bytes:
    """The signature covers the very bytes before it, so no second spelling can pass."""
    start = json.dumps(content).encode().removesuffix(b"}")
    return b'%s, "signature": "%s"}' % (start, signer.sign(purpose + start).hex().encode())


def _opened(key: bytes, purpose: bytes, raw: bytes) -> dict[str, Any] | None:
    start, found = raw[:-_SIGNATURE_BYTES], _SIGNATURE.fullmatch(raw[-_SIGNATURE_BYTES:])
    if found and _engine.has_signed(key, purpose + start, bytes.fromhex(found[1].decode())):
        return parsed(raw)
    return None


def _check_version(content: Mapping[str, Any], file: str) -> None:
    if content["version"] > _VERSION:
        raise InputError(f"{file} was written by a newer version of cotally")
