"""The terminal: what may reach it, and messages, questions and progress on standard error."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TextIO

from cotally.errors import Error
from cotally.party.observer import Observer
from cotally.text import legible, legible_lines, listed

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_A_BAR = 1.0
_SECONDS_A_FRAME = 0.05


class _LegibleStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(legible_lines(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def guard_streams() -> None:
    """From now on no text steers the terminal, be it ours, a library's or a program's."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # No label may cost the result.
            setattr(sys, name, _LegibleStream(stream))


def say(message: str) -> None:
    with suppress(OSError):  # A full log must not cost the result.
        print(message, file=sys.stderr, flush=True)


def complain(kind: str, message: object) -> None:
    """Further lines are indented, so that quoted text cannot pose as another message."""
    say(f"{kind}: {message}".replace("\n", "\n  "))


def explain(error: BaseException) -> str:
    if isinstance(error, Error | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "this job needs more memory than the machine has"
    return f"unexpected {type(error).__name__}: {error} (PYTHONDEVMODE=1 shows where)"


def can_ask() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def agrees(question: str) -> bool:
    """Anything but a typed yes is a no."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class Waiting:
    """Says whom a party is waiting for, again whenever that changes."""

    def __init__(self, purpose: str) -> None:
        self._purpose = purpose
        self._awaited: list[str] = []

    def __call__(self, names: list[str]) -> None:
        if names and names != self._awaited:
            say(f"Waiting for {listed(names)} {self._purpose}...")
        self._awaited = names


class ProgressBar:
    """Takes the fraction done, and draws it once work proves long, on a terminal only."""

    def __init__(self, label: str) -> None:
        self._label = legible(label)
        self._on_terminal = sys.stderr.isatty()
        self._started: float | None = None
        self._drawn = 0.0
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_error: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, fraction: float) -> None:
        now = time.monotonic()
        self._started = self._started or now
        if not self._on_terminal or now - self._started < _SECONDS_BEFORE_A_BAR:
            return
        if now - self._drawn < _SECONDS_A_FRAME:
            return
        self._drawn = now
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.add_task(self._label, total=1, completed=fraction)  # type: ignore[arg-type]
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=fraction, refresh=True)


class Terminal(Observer):
    def say(self, message: str) -> None:
        say(message)

    def waiting(self, purpose: str) -> Waiting:
        return Waiting(purpose)

    def progress(self, label: str) -> ProgressBar:
        return ProgressBar(label)


def _new_bar() -> Progress:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
        console=Console(file=sys.__stderr__),  # Unguarded, since it moves the cursor.
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
