"""A submission: a line with its version, a line of JSON, an envelope for each party, perhaps a
signature, and a checksum."""

from __future__ import annotations

import functools
import hashlib
import json
import math
import os
import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from cotally import _engine
from cotally.errors import InputError, ProgramError
from cotally.io.inputs import Rows
from cotally.lower import flat
from cotally.lower.core.layout import Array, Shape
from cotally.lower.submissions import shares
from cotally.lower.submissions.codes import SECRET_LENGTH
from cotally.lower.submissions.limbs import Layout, layout_for
from cotally.options import whole_number
from cotally.study.declaration import Declaration
from cotally.types import MOST_ROWS, Declared, Table
from cotally.types.described import described

MOST_SUBMISSIONS = 10**6
LONGEST_HEADER = 1 << 12
_NAME, _VERSION = b"cotally submission", 2
_ENVELOPE_BYTES, _SIGNATURE_BYTES, _CHECKSUM_BYTES = 48, 64, 32
_SMALL_BYTES, _RECEIPT_BYTES = 1 << 16, 16
_LATEST_TIME = 250 * 10**12  # In the year 9892, so that it is a date.
# Rows of a type with one value take no room in a file, but cost the parties memory.
_MOST_FREE_ROWS = 1 << 16
_MISFITS = {
    "program": "was made for another program, or another version of its file",
    "input": "was made for another input, or for another declaration of it",
    "parties": "was made for other parties, or with cards that are not their present ones",
}


@dataclass(frozen=True)
class Contribution:
    name: str
    rows: int | None  # If the data sets them.
    parts: Mapping[str, bytes]  # Of those parties that are here.
    digest: bytes = b""  # Of its file.
    id: str = ""
    signer: bytes | None = None
    signed_by: str | None = None  # According to the roster.
    time: int = 0  # Milliseconds since 1970, by the contributor's clock. Version 1 has none.
    codes: Mapping[str, str] = field(default_factory=dict, repr=False)  # Their secrets, by party.
    invited: str | None = None  # According to this party's invitations.

    @property
    def contributor(self) -> str | None:
        return self.invited or self.signed_by


@dataclass(frozen=True)
class _Header:
    id: str
    rows: int | None
    signer: bytes | None
    time: int
    code_bytes: int  # At the start of each envelope's content.
    starts: Sequence[int]  # Of each envelope, and then of the signature.

    @property
    def size(self) -> int:
        """Of the file without its checksum."""
        return self.starts[-1] + _SIGNATURE_BYTES * (self.signer is not None)


def is_submission(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_NAME)) == _NAME


def receipt_of(file: bytes) -> str:
    """The number by which a contributor knows its submission. The file's digest will do too."""
    return file[-_CHECKSUM_BYTES:][:_RECEIPT_BYTES].hex("-", 2)


def program_digest(declaration: Declaration) -> str:
    return _digest([declaration.name, declaration.body.for_submissions()])


def submitted_inputs(declaration: Declaration) -> list[str]:
    """Refuses a program that has none."""
    if not (names := [*filter(declaration.is_submitted, declaration.inputs)]):
        raise ProgramError(f"{declaration.name} takes no submissions: no input is from mpc.CLIENTS")
    return names


def _digest(terms: object) -> str:
    return hashlib.sha256(json.dumps(terms).encode()).hexdigest()


def shape_of(declared: Declared, rows: int | None) -> Shape:
    shape = (declared.type.max_rows,) if isinstance(declared.type, Table) else declared.shape
    return tuple(rows or 0 if size is None else size for size in shape)


def layout_of(declared: Declared, rows: int | None) -> Layout:
    kind = declared.type
    ranges = flat.ranges(kind, isinstance(kind, Table) and kind.max_rows is not None)
    return layout_for(tuple(ranges), math.prod(flat.field_shape(kind, shape_of(declared, rows))))


def has_own_rows(declared: Declared) -> bool:
    return shape_of(declared, 0) != shape_of(declared, 1)


def one_to_a_line(problems: Iterable[str]) -> str:
    lines = list(problems)
    heading = [f"the submissions have {len(lines):,} problems:"] if lines[1:] else []
    return "\n".join([*heading, *lines])


def contribution(
    name: str, declared: Declared, parties: Sequence[str], values: Array | Rows
) -> Contribution:
    rows = len(values) if has_own_rows(declared) else None
    elements = layout_of(declared, rows).split(flat.plain_fields(declared.type, values))
    return Contribution(
        name, rows, dict(zip(parties, shares.split(elements, len(parties)), strict=True))
    )


@dataclass(frozen=True)
class Form:
    """One input of one program among certain parties, to which a submission is bound."""

    declaration: Declaration
    name: str
    cards: Sequence[_engine.Card]  # In the program's order.

    @property
    def declared(self) -> Declared:
        return self.declaration.inputs[self.name]

    @functools.cached_property
    def binding(self) -> dict[str, str]:
        return {
            "program": program_digest(self.declaration),
            "input": _digest([self.name, described(self.declared.type), self.declared.shape]),
            "parties": _digest([[card.name, card.fingerprint] for card in self.cards]),
        }

    @functools.cached_property
    def _elements(self) -> Callable[[int | None], int]:
        """By the rows. To work it out takes longer than to open a small file."""
        declared = self.declared
        return functools.lru_cache(1024)(lambda rows: layout_of(declared, rows).size)

    def write(self, made: Contribution, signer: _engine.Identity | None) -> bytes:
        own = {"id": secrets.token_hex(16), "rows": made.rows, "time": time.time_ns() // 10**6}
        key = {"signer": signer.card.signing_key.hex() if signer else None}
        lines = b"%s %d\n%s\n" % (_NAME, _VERSION, json.dumps(self.binding | own | key).encode())
        data = lines
        for card in self.cards:
            code = made.codes.get(card.name, "").encode().ljust(SECRET_LENGTH, b"\0")
            data += card.envelope(lines, code + made.parts[card.name])
        data += signer.sign(data) if signer else b""
        return data + hashlib.sha256(data).digest()

    def size_of(self, name: str, start: bytes) -> int:
        """Of a whole file, from its first `LONGEST_HEADER` bytes."""
        return self._header(name, start).size + _CHECKSUM_BYTES

    def load(self, path: Path, identities: Sequence[_engine.Identity]) -> Contribution:
        """A large file is read only if its header accounts for its size."""
        if not path.is_file():
            raise InputError(f"{path.name} is not a file")
        with path.open("rb") as file:
            start = file.read(_SMALL_BYTES)
            if len(start) == _SMALL_BYTES:
                size = self.size_of(path.name, start)
                if os.fstat(file.fileno()).st_size != size:
                    raise InputError(f"{path.name} is damaged or cut short")
            return self.read(path.name, start + file.read(), identities)

    def read(self, name: str, file: bytes, identities: Sequence[_engine.Identity]) -> Contribution:
        """Opens those parties' envelopes."""
        data, checksum = file[:-_CHECKSUM_BYTES], file[-_CHECKSUM_BYTES:]
        if data.startswith(_NAME) and hashlib.sha256(data).digest() != checksum:
            raise InputError(f"{name} is damaged or cut short")
        header = self._header(name, data)
        if len(data) != header.size:
            raise InputError(f"{name} is not a valid submission")
        starts, signer = header.starts, header.signer
        signed, signature = data[: starts[-1]], data[starts[-1] :]
        if signer is not None and not _engine.has_signed(signer, signed, signature):
            raise InputError(f"{name} has a false signature")
        parts, codes = {}, {}
        for identity in identities:
            at = self.declaration.parties.index(party := identity.card.name)
            part = identity.open_envelope(data[: starts[0]], data[starts[at] : starts[at + 1]])
            if part is None:
                raise InputError(f"{name} was altered: {party} cannot open its part")
            code, parts[party] = part[: header.code_bytes], part[header.code_bytes :]
            if any(code):
                codes[party] = code.decode("latin-1")
        return Contribution(
            name, header.rows, parts, checksum, header.id, signer, time=header.time, codes=codes
        )

    def _header(self, name: str, data: bytes) -> _Header:
        if not data.startswith(_NAME):
            raise InputError(f"{name} is not a submission, or its start is damaged")
        try:
            return self._parse_header(name, data[:LONGEST_HEADER])
        except (ValueError, TypeError, LookupError, RecursionError):
            raise InputError(f"{name} is not a valid submission") from None

    def _parse_header(self, name: str, start: bytes) -> _Header:
        first, _, rest = start.partition(b"\n")
        if (version := int(first.removeprefix(_NAME))) not in (1, _VERSION):
            raise InputError(f"{name} was made by a newer version of cotally; upgrade to read it")
        line, body = rest.split(b"\n", 1)
        header = json.loads(line)
        for term, misfit in _MISFITS.items():
            if header[term] != self.binding[term]:
                raise InputError(f"{name} {misfit}")
        rows = whole_number(header["rows"], 0, MOST_ROWS) if has_own_rows(self.declared) else None
        size = self._elements(rows)
        if has_own_rows(self.declared) == (rows is None) or (rows or 0) > max(
            size, _MOST_FREE_ROWS
        ):
            raise ValueError("its size is wrong")
        signer = None if header["signer"] is None else bytes.fromhex(header["signer"])
        made, code_bytes = (0, 0) if version == 1 else (header["time"], SECRET_LENGTH)
        if whole_number(made, 0, _LATEST_TIME) is None:
            raise ValueError("its time is wrong")
        parts = shares.part_lengths(size, len(self.cards))
        lengths = (code_bytes + length + _ENVELOPE_BYTES for length in parts)
        starts = list(accumulate(lengths, initial=len(start) - len(body)))
        return _Header(str(header["id"]), rows, signer, made, code_bytes, starts)
