"""Finds the line of the user's code that is being traced."""

import inspect
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple

_LIBRARIES = frozenset({"cotally", "numpy", "pandas", *sys.stdlib_module_names})
_TRACER = "cotally.compiler.trace"


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def definition_of(function: Callable[..., object]) -> Location:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Location(code.co_filename, code.co_firstlineno) if code else Location("<program>", 1)


def running_line(definition: Location) -> Location | None:
    """The innermost line of the user's code on the stack, or None outside the traced function."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") != _TRACER:
        if is_users(frame, definition):
            return Location(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return None


def failing_line(error: BaseException, definition: Location) -> Location:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if is_users(frame, definition):
            return Location(frame.f_code.co_filename, line)
    return definition


def is_users(frame: FrameType, definition: Location) -> bool:
    if frame.f_code.co_filename == definition.file:
        return True
    return not is_library(frame.f_globals.get("__name__"))


def is_library(module: object) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES
