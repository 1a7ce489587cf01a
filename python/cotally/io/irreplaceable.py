"""Recognises the files that no output may replace, since their loss could not be made good."""

import re
from pathlib import Path

RECORD_OF_RUNS = "runs.jsonl"

_START_BYTES = 16 << 10  # No key or card is larger.
_SEALED_IN_HEX = b"".join(rb"\s*%02x" % byte for byte in b"cotally sealed")
_BY_CONTENT = {
    "a private key": rb'(?s).*"format"\s*:\s*"cotally private key"|-----BEGIN [A-Z ]*PRIVATE KEY',
    "a sealing key": rb'(?s).*"format"\s*:\s*"cotally sealing key"',
    "a privacy budget": rb'\{"format": "cotally budget"',
    "invitations": rb'\{"format": "cotally invitations"',
    "a card": rb'(?s).*"format"\s*:\s*"cotally card"',
    "sealed data": rb"cotally sealed|(?i:%s)" % _SEALED_IN_HEX,
    "a submission": rb"cotally submission",
    "a record of used submissions": rb"cotally used submissions",
    "stock": rb"cotally (stock|stamp|mark) \d",
    "a record of runs": rb'\{"version": \d+, "id": "\w+", "time": ',
    "a database": rb"SQLite format 3\x00",
}
# Such a file may be damaged, and still be the best copy that there is.
_BY_SUFFIX = {
    ".card": "a card",
    ".sealed": "sealed data",
    ".sub": "a submission",
    ".used": "a record of used submissions",
}
_PARTYS_FOLDERS = {"stock": "stock", "sealing": "sealing keys"}


def by_place(path: Path) -> str | None:
    """What this resolved path is kept for in a party's folder, whether or not a file is there."""
    if path.name == RECORD_OF_RUNS:
        return "the record of runs"
    kept = _PARTYS_FOLDERS.get(path.parent.name)
    if kept and any((path.parents[1] / each).exists() for each in ("private.key", RECORD_OF_RUNS)):
        return f"a party's {kept}"
    return None


def by_content(path: Path) -> str | None:
    """What this regular file is, under whichever name it was saved."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    for kind, pattern in _BY_CONTENT.items():
        if re.match(pattern, start):
            return kind
    return _BY_SUFFIX.get(path.suffix.lower()) if start else None
