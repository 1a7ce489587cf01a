"""A party's shares of each file's key, which come from its sealing key and a fresh salt."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from cotally._engine import SealingKey
from cotally.errors import ProgramError
from cotally.lower.sealing.files import Header, SealedFile

_SALT_BYTES = 31


@dataclass(frozen=True)
class Keyring:
    party: str
    folder: Path | None  # None in a simulation that keeps nothing.

    def new_shares(self, header: Header, count: int) -> list[int]:
        """The key's identifier, the salt, and that many shares. The key is on disk by then."""
        if self.folder is None:
            key = SealingKey.ephemeral()
        else:
            key = SealingKey.current(self.folder) or SealingKey.create(self.folder)
        salt = secrets.randbits(8 * _SALT_BYTES)
        return [int.from_bytes(key.id, "little"), salt, *_shares(key, salt, header, count)]

    def shares(self, file: SealedFile, count: int) -> list[int]:
        return _shares(self.key_to(file), file.salt(self.party), file.header, count)

    def key_to(self, file: SealedFile) -> SealingKey:
        if self.folder is None:
            raise ProgramError(
                "sealed data needs its keys: give the state of the run that sealed it"
            )
        return SealingKey.find(self.folder, file.key_id(self.party))

    def move_on_from(self, file: SealedFile) -> None:
        """Makes a fresh key for new data, provided that this file's is at hand."""
        self.key_to(file)
        assert self.folder is not None
        SealingKey.create(self.folder)


def _shares(key: SealingKey, salt: int, header: Header, count: int) -> list[int]:
    seed = b"cotally sealing shares" + key.seed + salt.to_bytes(32, "little") + header.digest()
    stream = hashlib.shake_256(seed).digest(32 * count)
    return [int.from_bytes(stream[at : at + 32], "little") for at in range(0, len(stream), 32)]
