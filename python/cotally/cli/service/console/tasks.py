"""What the console asks of the process that reads a study."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from cotally.options import Options

if TYPE_CHECKING:
    from cotally.service.settings import Settings


class Limits(NamedTuple):
    seconds: int
    bytes: int


class Task(NamedTuple):
    kind: Literal["plan", "turnout"]
    folder: Path
    party: str
    peers: tuple[tuple[str, Path], ...]
    options: Options
    digest: str
    sizes: tuple[tuple[str, str], ...] = ()  # By the input's label, as they were typed.
    params: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def of(kind: Literal["plan", "turnout"], settings: Settings, digest: str) -> Task:
        folder, peers = settings.folder.partys, tuple(settings.peers.items())
        return Task(kind, folder, settings.party, peers, settings.options, digest)
