"""Whoever watches a party at work."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from cotally import _engine


class Observer:
    """This one is told, and does nothing. The command has one that writes to the terminal."""

    def say(self, message: str) -> None:
        pass

    def waiting(self, purpose: str) -> _engine.OnWaiting | None:
        return None

    def progress(self, label: str) -> AbstractContextManager[_engine.OnProgress | None]:
        return nullcontext()
