"""Tells, from the stack, which code is at work while a program's function runs."""

import functools
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import FrameType

from cotally.study.locations import Location

_LIBRARIES = frozenset({"cotally", "numpy", "pandas", *sys.stdlib_module_names})
_INSTALLED = re.compile(r"/(site|dist)-packages/")


def definition_of(function: Callable[..., object]) -> Location:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Location(code.co_filename, code.co_firstlineno) if code else Location("<program>", 1)


def is_library(module: object) -> bool:
    """Whether it is ours, NumPy's, pandas' or Python's."""
    return _package(module) in _LIBRARIES


class Callers:
    """`root` is the frame that calls the function. Those above it are none of the program's."""

    def __init__(self, function: Callable[..., object], root: FrameType) -> None:
        self.definition = definition_of(function)
        self._package = _package(getattr(function, "__module__", None))
        self._root = root

    def line(self) -> Location | None:
        """The innermost line of the program's own code."""
        frame = self.own_frame()
        return frame and Location(frame.f_code.co_filename, frame.f_lineno)

    def own_frame(self) -> FrameType | None:
        return next(filter(self.is_own, self._from(sys._getframe(1))), None)

    def library(self) -> str | None:
        """The other library, such as SciPy, that the program's own code is waiting for."""
        return self._called(self._from(sys._getframe(1)))

    def blame(self, error: BaseException) -> tuple[Location, str | None]:
        """The same two for where an error was raised."""
        frames = [*traceback.walk_tb(error.__traceback__)][::-1]
        own = (Location(f.f_code.co_filename, line) for f, line in frames if self.is_own(f))
        return next(own, self.definition), self._called(frame for frame, _ in frames)

    def is_own(self, frame: FrameType) -> bool:
        return self.is_outside(frame) and not self.is_installed(frame)

    def is_outside(self, frame: FrameType) -> bool:
        """Whether it is the program's code, or that of a library which we know nothing of."""
        is_programs = frame.f_code.co_filename == self.definition.file
        return is_programs or not is_library(frame.f_globals.get("__name__"))

    def is_installed(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        if file == self.definition.file or not _is_among_packages(file):
            return False
        return _package(frame.f_globals.get("__name__")) != self._package

    def is_importing(self, frame: FrameType) -> bool:
        return any("importlib._boot" in each.f_code.co_filename for each in self._from(frame))

    def _called(self, frames: Iterable[FrameType]) -> str | None:
        found = None
        for frame in frames:
            if self.is_own(frame):
                break
            if self.is_outside(frame):
                found = _package(frame.f_globals.get("__name__"))
        return found

    def _from(self, frame: FrameType | None) -> Iterator[FrameType]:
        while frame is not None and frame is not self._root:
            yield frame
            frame = frame.f_back


def _package(module: object) -> str:
    return str(module).partition(".")[0]


@functools.lru_cache(1024)
def _is_among_packages(file: str) -> bool:
    return bool(_INSTALLED.search(file))
