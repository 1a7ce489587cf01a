"""A program's body that is part of cotally, and so needs no steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from cotally.lower.interpreter import Interpreter
from cotally.study.locations import Location


@dataclass(frozen=True)
class BuiltIn:
    function: Callable[..., object]  # It gets the lowered inputs themselves.

    location = Location("<cotally>", 1)
    digest = None

    def text(self) -> bytes:
        return b""

    def for_submissions(self) -> NoReturn:
        raise AssertionError("none takes submissions")

    def lower(self, interpreter: Interpreter) -> object:
        return self.function(**{name: interpreter.values[name] for name in interpreter.inputs})
