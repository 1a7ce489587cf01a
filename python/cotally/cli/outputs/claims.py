"""The files that a run already uses, so that no output takes their place."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from cotally.io.storing import is_standard_output


class Claims:
    def __init__(self, inputs: Sequence[str], program: str) -> None:
        modules = (
            getattr(each, "__dict__", {}).get("__file__") for each in [*sys.modules.values()]
        )
        self._modules = [file for file in modules if isinstance(file, str)]
        self._reasons: dict[object, str] = {}
        self._folders = set()
        for name in _files_named(inputs):
            self.add(name, "it is also an input")
            if os.path.isdir(name):
                self._folders.add(_identity(name))
        for name in _files_named([program]):
            self.add(name, "it is the program")

    def add(self, path: Path | str, reason: str) -> None:
        self._reasons[_identity(path)] = reason

    def on(self, path: Path) -> str | None:
        """Why this file is not free, if it is not."""
        identity = _identity(path)
        if identity == _identity(os.devnull):
            return None
        if identity in self._reasons:
            return self._reasons[identity]
        if _identity(os.path.dirname(os.path.realpath(path))) in self._folders:
            return "every file in its folder is read as an input"
        if not os.path.isfile(path):
            return None
        if identity in map(_identity, self._modules):
            return "it is code that this run imports"
        if identity == _identity("/dev/stdout") and not is_standard_output(path):
            return "standard output goes there too"
        return None


def _identity(path: Path | str) -> object:
    """The same for every spelling of a file, also where letter case is ignored."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _files_named(texts: Sequence[str]) -> Iterator[str]:
    """A file's name may be followed by a colon and a part of it."""
    for text in texts:
        ends = [end for end, mark in enumerate(f"{text}:") if mark == ":"]
        yield from (os.path.expanduser(text[:end]) for end in ends if end)
