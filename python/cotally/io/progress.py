"""How far the reading of an input has come, for whoever watches."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

OnProgress: TypeAlias = Callable[[float], None]


def ignore(_fraction: float) -> None:
    pass


_watcher: ContextVar[OnProgress] = ContextVar("watcher", default=ignore)


def report(fraction: float) -> None:
    """Of the innermost `part`."""
    _watcher.get()(fraction)


@contextmanager
def watched(on_progress: OnProgress) -> Iterator[None]:
    token = _watcher.set(on_progress)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def part(start: float, end: float) -> Iterator[None]:
    """The block does the work between these fractions of the enclosing part."""
    outer = _watcher.get()
    with watched(lambda fraction: outer(start + (end - start) * fraction)):
        yield
    outer(end)
