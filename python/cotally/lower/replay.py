"""A study's file as a program's body."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cotally.errors import Error
from cotally.lower.core.graph import refuse
from cotally.lower.interpreter import Interpreter
from cotally.study import file, header
from cotally.study.declaration import Declaration
from cotally.study.locations import Location
from cotally.study.steps import Step


def load(path: Path) -> Declaration:
    return parse(file.bytes_of(path), str(path))


def parse(data: bytes, name: str) -> Declaration:
    study = file.read(data, name)
    return header.declaration_of(study.header, Replay(study.steps, data, name), name)


@dataclass(frozen=True)
class Replay:
    steps: Sequence[Step]
    data: bytes
    file: str

    @property
    def location(self) -> Location:
        return Location(self.file, 1)

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def text(self) -> bytes:
        return self.data

    def for_submissions(self) -> dict[str, str]:
        return {"study": self.digest}

    def lower(self, interpreter: Interpreter) -> object:
        *steps, last = self.steps
        for line, step in enumerate(steps, 2):
            interpreter.replay(step, Location(self.file, line))
        try:
            (outputs,) = last["args"]
            return interpreter.finish(outputs)
        except Error:
            raise
        except Exception as error:
            where = Location(self.file, len(self.steps) + 1)
            raise refuse(f"{type(error).__name__}: {error}", at=where) from None
