"""Those whom a party has invited to contribute to a program.

Each change is a further numbered file in `DIR/invitations/PROGRAM`, so none is ever rewritten.
"""

import json
import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from cotally.errors import InputError
from cotally.io import storing
from cotally.lower.submissions import codes
from cotally.lower.submissions.files import MOST_SUBMISSIONS, program_digest
from cotally.study.declaration import Declaration
from cotally.text import legible

_FOLDER, _FORMAT, _VERSION = "invitations", "cotally invitations", 1
_LONGEST_NAME = 200


class Invitations:
    def __init__(self, partys_folder: Path, declaration: Declaration) -> None:
        self._folder = partys_folder / _FOLDER / program_digest(declaration)
        self._files = 0
        self.secrets: dict[str, str] = {}  # By name.
        self._names: dict[str, str] = {}  # By secret.
        try:
            listed = len([*self._folder.glob("[0-9]*.json")]) if self._exists(self._folder) else 0
        except OSError as error:
            raise InputError(f"cannot read {self._folder}: {error.strerror}") from None
        self.refresh()
        if self._files < listed:
            raise InputError(f"{self._next_path()} is missing; restore it from a backup")

    @property
    def are_required(self) -> bool:
        """They stay so when the last one is revoked."""
        return self._files > 0

    def name_of(self, secret: str | None) -> str | None:
        return self._names.get(secret or "")

    def refresh(self) -> None:
        """Reads the changes since the last call."""
        while self._exists(path := self._next_path()):
            for name, secret in _changes(path).items():
                self._names.pop(self.secrets.pop(name, ""), None)
                if secret:
                    self.secrets[name], self._names[secret] = secret, name
            self._files += 1

    def change(self, names: Sequence[str], revoke: bool) -> list[str]:
        """Gives the names as they are kept. One that is invited again keeps its code."""
        names = [*dict.fromkeys(map(_tidy, names))]
        try:
            storing.make_folder(self._folder)
            with storing.locked(self._folder):
                self.refresh()
                if changes := self._revocations(names) if revoke else self._additions(names):
                    entry = {"format": _FORMAT, "version": _VERSION, "invited": changes}
                    data = f"{json.dumps(entry)}\n".encode()
                    storing.write_whole(self._next_path(), data, private=True, replace=False)
        except OSError as error:
            raise InputError(f"cannot write in {self._folder}: {error.strerror}") from None
        self.refresh()
        return names

    def _additions(self, names: Sequence[str]) -> Mapping[str, str | None]:
        spellings = {name.casefold(): name for name in self.secrets}
        for name in names:
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                raise InputError(
                    f"{name} and {other} differ only in case, and would count as two contributors"
                )
        if len(spellings) > MOST_SUBMISSIONS:
            raise InputError(f"a study takes at most {MOST_SUBMISSIONS:,} invitations")
        return {name: codes.new_secret() for name in names if name not in self.secrets}

    def _revocations(self, names: Sequence[str]) -> Mapping[str, str | None]:
        if unknown := [name for name in names if name not in self.secrets]:
            raise InputError(f"{unknown[0]} has no invitation to this study, so none was revoked")
        return dict.fromkeys(names)

    def _next_path(self) -> Path:
        return self._folder / f"{self._files + 1:08}.json"

    @staticmethod
    def _exists(path: Path) -> bool:
        """What cannot be read must not count as absent, or anyone would be admitted."""
        try:
            os.lstat(path)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        return True


def _tidy(name: str) -> str:
    tidy = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(tidy) <= _LONGEST_NAME or legible(tidy) != tidy:
        raise InputError(
            f'"{legible(name[:_LONGEST_NAME])}" cannot be a contributor\'s name, which has 1 to '
            f"{_LONGEST_NAME} visible characters"
        )
    return tidy


def _changes(path: Path) -> dict[str, str | None]:
    try:
        entry = json.loads(path.read_bytes())
        if entry["format"] == _FORMAT and entry["version"] > _VERSION:
            raise InputError(f"{path} was written by a newer version of cotally")
        changes = dict(entry["invited"])
        if entry["format"] != _FORMAT or not all(
            secret is None or codes.is_secret(secret) for secret in changes.values()
        ):
            raise ValueError
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged; restore it from a backup") from None
    return changes
