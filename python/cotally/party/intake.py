"""Takes contributors' uploads into a party's folders."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cotally.errors import InputError
from cotally.io import storing
from cotally.lower.submissions.files import MOST_SUBMISSIONS, Contribution, Form, receipt_of
from cotally.party.admission import Admission, files_in
from cotally.party.configuration import Configuration
from cotally.party.inbox import admitted, file_name
from cotally.study.declaration import Declaration

SUBJECT = "the upload"
_VERSIONS_KEPT = 3  # So that a contributor cannot fill the disk, nor a stray code erase one.
_MOST_AHEAD_MILLISECONDS = 24 * 3600 * 1000
_SPARE_DISK_BYTES = 100 * 10**6
_BLOCK_BYTES = 4096


class Full(Exception):
    """The folders, or their disk, have no room."""


class Stored(NamedTuple):
    receipt: str
    contributor: str | None
    replaces: bool


class Intake:
    """Threads may share it."""

    def __init__(
        self,
        declaration: Declaration,
        own: Configuration,
        folders: Mapping[str, Path],
        admission: Admission,
        most_bytes: int,
    ) -> None:
        self._forms = [Form(declaration, name, own.cards) for name in folders]
        self._identity, self._folders, self._admission = own.identity, folders, admission
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._versions: dict[tuple[str, object], list[Contribution]] = {}  # Oldest first.
        paths = [path for folder in folders.values() for path in files_in(folder)]
        self._files = len(paths)
        self._bytes = sum(_on_disk(path.lstat().st_size) for path in paths)
        for form in self._forms:
            for each in admitted(form, folders[form.name], [own.identity], admission, []):
                self._versions_of(form, each).append(replace(each, parts={}))
        for versions in self._versions.values():
            versions.sort(key=lambda each: each.time)

    def expect(self, start: bytes) -> tuple[Form, int]:
        """Its input and size, from a file's first `LONGEST_HEADER` bytes. Refuses junk."""
        named = (form for form in self._forms if form.binding["input"].encode() in start)
        form = next(named, self._forms[0])
        return form, form.size_of(SUBJECT, start)

    def store(self, form: Form, file: bytes) -> Stored:
        """On return it is on the disk. An `InputError` is the contributor's to mend."""
        each = form.read(SUBJECT, file, [self._identity])
        if each.time > time.time() * 1000 + _MOST_AHEAD_MILLISECONDS:
            raise InputError(f"{SUBJECT} is dated in the future; set your clock, and make it again")
        with self._lock:
            self._refresh()
            each = replace(self._admission.admit(each), name=file_name(each.digest), parts={})
            versions, folder = self._versions_of(form, each), self._folders[form.name]
            if versions and versions[-1].id != each.id and versions[-1].time >= each.time:
                raise InputError(
                    "a submission that is dated later is already stored for this contributor. To "
                    "replace it, check your clock and make a new one"
                )
            if versions and versions[-1].id == each.id and versions[-1].digest != each.digest:
                raise InputError(f"{SUBJECT} is an altered copy of a submission that is stored")
            is_new = not versions or versions[-1].digest != each.digest
            if is_new or not (folder / versions[-1].name).exists():
                self._write(folder / each.name, file)
                versions[len(versions) - (not is_new) :] = [each]
            while len(versions) > _VERSIONS_KEPT:
                self._remove(folder, versions.pop(0))
            return Stored(receipt_of(file), each.contributor, len(versions) > 1)

    def _refresh(self) -> None:
        try:
            for invitations in self._admission.invitations.values():
                invitations.refresh()
        except InputError as error:  # Not the contributor's fault, nor its business.
            raise OSError(str(error)) from None

    def _versions_of(self, form: Form, each: Contribution) -> list[Contribution]:
        """By the code and not the name, since revoking a code voids what was made with it."""
        who = each.codes.get(self._identity.card.name) or each.signer or (each.id,)
        return self._versions.setdefault((form.name, who), [])

    def _write(self, path: Path, file: bytes) -> None:
        size = _on_disk(len(file))
        if self._files >= MOST_SUBMISSIONS or self._bytes + size > self._most_bytes:
            raise Full("the inbox has reached its limit")
        if size + _SPARE_DISK_BYTES > storing.free_bytes(path.parent):
            raise Full("the disk is nearly full")
        storing.write_whole(path, file, replace=False)
        self._files, self._bytes = self._files + 1, self._bytes + size

    def _remove(self, folder: Path, each: Contribution) -> None:
        """A file that a person has put there stays."""
        if each.name == file_name(each.digest):
            with suppress(OSError):
                size = (folder / each.name).stat().st_size
                (folder / each.name).unlink()
                self._files, self._bytes = self._files - 1, self._bytes - _on_disk(size)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
