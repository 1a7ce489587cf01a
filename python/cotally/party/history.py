"""The sets of submissions that a party has used. `docs/submissions.md` has the rules, and
`docs/spec/submissions.md` the format.

Two results over nearly the same contributors give away those in which they differ. Each run has a
file of its own, so forgetting one run can never drop what another has recorded.
"""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

from cotally.errors import InputError
from cotally.io import storing
from cotally.lower.submissions.files import Contribution
from cotally.text import counted, legible

Inboxes: TypeAlias = Mapping[str, Sequence[Contribution]]  # By input.

_FOLDER, _SUFFIX = "used-submissions", ".used"
_NAME, _VERSION = b"cotally used submissions", 2
_MARK_DIGITS = 32


@dataclass(frozen=True)
class Use:
    """One run's submissions, to all of its inputs together."""

    time: str
    program: str
    # A party can change a file's name and bytes, but our envelope opens under one identifier only.
    ids: list[str]
    # Yet anyone can make another file with that identifier, so sameness rests on this digest.
    files: str
    signers: list[str]
    compiler: str  # The version and options, under which alone two codes can be compared.
    code: str
    invited: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)  # Left out by the computation's own checks.

    @staticmethod
    def of(
        program: str,
        inboxes: Inboxes,
        compiler: str,
        code: bytes,
        failed: Mapping[str, Sequence[bytes]] = {},
    ) -> Use:
        pairs = [(name, each) for name, inbox in inboxes.items() for each in inbox]
        return Use(
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            program=program,
            ids=[_mark(name, each.id) for name, each in pairs],
            files=hashlib.sha256(b"".join(each.digest for _, each in pairs)).hexdigest(),
            signers=sorted(_mark(name, each.signer.hex()) for name, each in pairs if each.signer),
            compiler=compiler,
            code=code.hex(),
            invited=sorted(_mark(name, each.invited) for name, each in pairs if each.invited),
            failed=[_mark(name, x.hex()) for name, digests in failed.items() for x in digests],
        )

    def __str__(self) -> str:
        return f"the run of {legible(self.program)} at {legible(self.time)}"

    def __bytes__(self) -> bytes:
        lines = b"%s %d\n%s\n" % (_NAME, _VERSION, json.dumps(vars(self)).encode())
        return lines + _checksum(lines)

    def repeats(self, earlier: Use) -> bool:
        is_other_code = self.compiler == earlier.compiler and self.code != earlier.code
        return self.files == earlier.files and not is_other_code

    def has_contributors_of(self, earlier: Use) -> bool:
        """Only signatures or invitations can show that."""
        pairs = (self.signers, earlier.signers), (self.invited, earlier.invited)
        return any(
            ours == theirs and len(ours) == len(self.ids) == len(earlier.ids)
            for ours, theirs in pairs
        )


class Finding(NamedTuple):
    objection: str = ""  # Why the run could give a contributor away.
    repeats: Use | None = None


class History:
    def __init__(self, partys_folder: Path) -> None:
        self._folder = partys_folder / _FOLDER

    def in_earlier_order(self, inboxes: Inboxes) -> Inboxes:
        """A set keeps its order, whatever its files are called now: results can depend on it."""
        ids = {_mark(name, each.id) for name, inbox in inboxes.items() for each in inbox}
        alike = [x for x in self._read() if isinstance(x, Use) and set(x.ids) == ids]
        if not alike:
            return inboxes
        places = {mark: at for at, mark in enumerate(max(alike, key=lambda x: x.time).ids)}
        return {
            name: sorted(inbox, key=lambda each: places[_mark(name, each.id)])
            for name, inbox in inboxes.items()
        }

    def failures(self, name: str) -> Callable[[bytes], bool]:
        """Says by its digest whether a file of that input has failed the checks of a run."""
        marks = {mark for x in self._read() if isinstance(x, Use) for mark in x.failed}
        return lambda digest: bool(marks) and _mark(name, digest.hex()) in marks

    def examine(self, use: Use) -> Finding:
        ids, known = set(use.ids), {"signer": {*use.signers}, "invited contributor": {*use.invited}}
        unread = by_file = by_signer = ""
        is_new_round = False
        for earlier in self._read():
            if isinstance(earlier, str):
                unread = earlier
            elif use.repeats(earlier):
                return Finding(repeats=earlier)
            elif shared := len(ids.intersection(earlier.ids)):
                by_file = _overlap(use, earlier, shared)
            elif use.has_contributors_of(earlier):
                is_new_round = True
            else:
                for noun, marks in known.items():
                    if shared := len(marks.intersection([*earlier.signers, *earlier.invited])):
                        by_signer = (
                            f"{counted(shared, noun)} of these {counted(len(ids), 'submission')} "
                            f"also took part in {earlier}, whose {len(earlier.ids):,} "
                            "contributors were not all the same"
                        )
        return Finding(by_file or unread or ("" if is_new_round else by_signer))

    def add(self, use: Use, again: bool) -> Path:
        """On return it is on the disk. Another run may have added a set since `examine`."""
        path = self._folder / f"{secrets.token_hex(16)}{_SUFFIX}"
        try:
            storing.make_folder(self._folder)
            with storing.locked(self._folder):
                if not again and (objection := self.examine(use).objection):
                    raise refusal(objection)
                storing.write_whole(path, bytes(use), private=True, replace=False)
        except OSError as error:
            raise InputError(
                f"cannot write in {self._folder}: {error.strerror}; "
                "no submissions are used without a record"
            ) from None
        return path

    @staticmethod
    def forget(entry: Path) -> None:
        with suppress(OSError):  # One that stays only makes the next run need --again.
            entry.unlink()

    def _read(self) -> Iterator[Use | str]:
        """Each earlier run, or why it is not known."""
        try:
            paths = sorted(path for path in self._folder.iterdir() if path.suffix == _SUFFIX)
        except FileNotFoundError:
            return
        except OSError as error:
            yield _unknown(self._folder, f"cannot be read ({error.strerror})")
            return
        for path in paths:
            try:
                yield _parse(path, path.read_bytes())
            except OSError as error:
                yield _unknown(path, f"cannot be read ({error.strerror})")


def refusal(objection: str, lacking: str = "") -> InputError:
    return InputError(
        f"{objection}. The difference between two results can give a contributor away. To run all "
        f"the same, every party must give --again{f', and {lacking} did not' if lacking else ''}"
    )


def _overlap(use: Use, earlier: Use, shared: int) -> str:
    if use.files == earlier.files:
        return (
            f"these submissions were in {earlier}, which computed something else: the program's "
            "code, a sealed input or an input's size has changed"
        )
    if shared == len(use.ids) == len(earlier.ids):
        return f"these submissions claim to be those of {earlier}, but differ in content or order"
    return (
        f"this run has {counted(len(use.ids), 'submission')}, and shares {shared:,} "
        f"with {earlier}, which had {len(earlier.ids):,}"
    )


def _parse(path: Path, data: bytes) -> Use | str:
    with suppress(ValueError, TypeError):
        first, line, _ = data.split(b"\n", 2)
        if first.startswith(_NAME) and int(first.removeprefix(_NAME)) > _VERSION:
            return _unknown(path, "was written by a newer version of cotally")
        lines = b"%s\n%s\n" % (first, line)
        if first.startswith(_NAME) and data == lines + _checksum(lines):
            return Use(**json.loads(line))
    return _unknown(path, "is damaged (restore it from a backup)")


def _unknown(path: Path, problem: str) -> str:
    return f"{legible(str(path))} {problem}, so these submissions may have been used before"


def _checksum(lines: bytes) -> bytes:
    return b"%s\n" % hashlib.sha256(lines).hexdigest().encode()


def _mark(name: str, text: str) -> str:
    return hashlib.sha256(json.dumps([name, text]).encode()).hexdigest()[:_MARK_DIGITS]
