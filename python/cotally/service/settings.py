"""What `serve` was started with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cotally.errors import InputError
from cotally.options import Options
from cotally.party.configuration import Configuration
from cotally.service.folder import Folder
from cotally.text import listed


@dataclass(frozen=True)
class Settings:
    folder: Folder
    party: str
    peers: Mapping[str, Path]  # Their cards, by name.
    listen: str | None
    options: Options
    stock_bytes: int
    log: Callable[[str], None]

    @property
    def members(self) -> list[str]:
        return sorted([self.party, *self.peers])

    def among(self, parties: Sequence[str]) -> Configuration:
        if strangers := [name for name in parties if name not in self.members]:
            raise InputError(
                f"the study's parties include {listed(strangers)}, but this service's consortium "
                f"is {listed(self.members)}"
            )
        cards = [self.peers[name] for name in parties if name != self.party]
        return Configuration(parties, self.folder.partys, cards)
