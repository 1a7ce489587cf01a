"""Who may use the console: a token for each person, and the sessions that tokens open."""

import re
import secrets
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from cotally.errors import InputError
from cotally.io import storing
from cotally.service.folder import Folder

SESSION_SECONDS = 12 * 3600
_PREFIX = "cotally1_"  # With the format's version.
_TOKEN = re.compile(rf"{_PREFIX}[0-9a-f]{{64}}")
_USER = re.compile(r"\w[\w.@-]{0,63}")


class Tokens:
    """Files are read at each use, so deleting one shuts its holder out at once."""

    def __init__(self, folder: Folder, users: Sequence[str]) -> None:
        """Makes those that are missing."""
        for user in users:
            if not _USER.fullmatch(user):
                raise InputError(
                    f"--console-user takes a name of letters, digits and . _ - @, not {user!r}"
                )
        storing.make_folder(folder.path / "tokens")
        self.files: Mapping[str, Path] = {x: folder.path / f"tokens/{x}.token" for x in users}
        for user, file in self.files.items():
            if not file.exists():
                token = f"{_PREFIX}{secrets.token_hex(32)}\n"
                storing.write_whole(file, token.encode(), private=True, replace=False)
            if self._of(user) is None:
                raise InputError(
                    f"{file} holds no token, or others can read it. Delete it to get a new one"
                )

    def holder(self, token: str) -> str | None:
        return next((x for x in self.files if (own := self._of(x)) and _same(own, token)), None)

    def _of(self, user: str) -> str | None:
        file = self.files[user]
        try:
            text, is_private = file.read_text().strip(), not file.stat().st_mode & 0o077
        except (OSError, ValueError):
            return None
        return text if is_private and _TOKEN.fullmatch(text) else None


class Session(NamedTuple):
    """It takes both the `key`, which is in each page's address, and the `cookie`.

    Browsers send a cookie to every port of its host. So this one is only for paths with the key,
    which a server on another port does not know. And an address alone, as in a screenshot, is of
    no use.
    """

    key: str
    cookie: str
    user: str
    token: str
    end: float

    @property
    def root(self) -> str:
        return f"/s/{self.key}/"

    @property
    def cookie_name(self) -> str:
        """Not one that another port could guess, and so set a cookie of."""
        return f"cotally-{self.key}"


class Sessions:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._open: dict[str, Session] = {}

    def begin(self, token: str) -> Session | None:
        if (user := self._tokens.holder(token)) is None:
            return None
        for old in [*self._open.values()]:
            if old.end <= time.time():
                self.end(old)
        key, cookie = secrets.token_hex(16), secrets.token_hex(32)
        session = self._open[key] = Session(key, cookie, user, token, time.time() + SESSION_SECONDS)
        return session

    def find(self, key: str, cookies: Mapping[str, str]) -> Session | None:
        session = self._open.get(key)
        if session is None or not _same(session.cookie, cookies.get(session.cookie_name, "")):
            return None
        holds = time.time() < session.end and self._tokens.holder(session.token) == session.user
        return session if holds else None

    def end(self, session: Session) -> None:
        self._open.pop(session.key, None)


def _same(own: str, given: str) -> bool:
    return given.isascii() and secrets.compare_digest(own, given)
