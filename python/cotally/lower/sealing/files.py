"""A sealed file: a line with its version, a line of JSON, and elements of 32 bytes."""

from __future__ import annotations

import hashlib
import json
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cotally import _engine
from cotally.errors import Error, InputError
from cotally.lower import flat
from cotally.lower.core.intervals import Interval
from cotally.lower.core.layout import Shape
from cotally.lower.crypto.modes import MODES
from cotally.lower.crypto.prfs import FIELDS
from cotally.lower.sealing import packing
from cotally.lower.sealing.origins import Origin
from cotally.types import MOST_ROWS, Table, Type
from cotally.types.described import described, type_of
from cotally.types.parties import check_name

_NAME, _VERSION = b"cotally sealed", 2
_ELEMENT_BYTES = 32
_ID_BYTES = 16
_LONGEST_HEADER = 2 << 20
_MOST_AXES = 64
_MOST_SPELT_BYTES = 3  # For each byte, in hex with spaces.


@dataclass(frozen=True)
class Header:
    """What a file holds. All of it is authenticated, but only once the parties have opened it."""

    parties: tuple[str, ...]  # Sorted.
    mode: str
    prf: str
    type: Type
    shape: Shape  # For a table, its rows.
    hides_rows: bool
    origin: Origin | None = None  # Version 1 has none, nor has a file that was rekeyed from it.
    version: int = _VERSION

    @property
    def ranges(self) -> list[Interval]:
        return flat.ranges(self.type, self.hides_rows)

    @property
    def field_shape(self) -> Shape:
        return flat.field_shape(self.type, self.shape)

    @property
    def blocks(self) -> int:
        return packing.count_blocks(self.ranges, math.prod(self.field_shape))

    @property
    def elements(self) -> int:
        return 2 * len(self.parties) + self.blocks + 2

    def excess(self) -> str | None:
        """The limit that it breaks. An empty axis must not hide the size of the others."""
        shape = self.field_shape
        if len(shape) > _MOST_AXES or math.prod(max(n, 1) for n in shape) > MOST_ROWS:
            return f"at most {MOST_ROWS:,} values in {_MOST_AXES} axes"
        if any(bounds.magnitude.bit_length() > 8 * _ELEMENT_BYTES for bounds in self.ranges):
            return "only numbers below 2**256"
        if len(self.lines()) > _LONGEST_HEADER:
            return f"at most {_LONGEST_HEADER >> 20} MiB of names and labels"
        return None

    def lines(self) -> bytes:
        origin = self.origin and vars(self.origin)
        content = vars(self) | {"type": described(self.type), "origin": origin}
        if content.pop("version") == 1:
            del content["origin"]
        return b"%s %d\n%s\n" % (_NAME, self.version, json.dumps(content).encode())

    def digest(self) -> bytes:
        return hashlib.sha256(self.lines()).digest()


@dataclass(frozen=True)
class SealedFile:
    header: Header
    # Each party's key and salt, the key's check value, the ciphertext, and the tag.
    elements: Sequence[int]

    def __bytes__(self) -> bytes:
        body = b"".join(element.to_bytes(_ELEMENT_BYTES, "little") for element in self.elements)
        return self.header.lines() + body

    def key_id(self, party: str) -> bytes:
        return self.elements[2 * self.header.parties.index(party)].to_bytes(_ID_BYTES, "little")

    def salt(self, party: str) -> int:
        return self.elements[2 * self.header.parties.index(party) + 1]

    def body(self) -> tuple[int, Sequence[int], int]:
        check, *ciphertext, tag = self.elements[2 * len(self.header.parties) :]
        return check, ciphertext, tag


def read(given: object, subject: str) -> SealedFile:
    """Takes the bytes or a file of them, either as they are or in the hex that commands print."""
    if isinstance(given, str) and given.startswith(_NAME.hex()):
        given = given.encode()
    if not isinstance(given, str | os.PathLike | bytes | bytearray):
        raise InputError(
            f"{subject} takes sealed bytes or their file, not a {type(given).__name__}"
        )
    try:
        if isinstance(given, str | os.PathLike):
            subject = f"{subject}: {given}"
            given = _load(Path(given).expanduser(), subject)
        return _parse(bytes.fromhex(given.decode()) if _is_hex(given) else bytes(given), subject)
    except OSError as error:
        raise InputError(f"{subject} cannot be read: {error.strerror}") from None
    except InputError:
        raise
    except (Error, ValueError, TypeError, LookupError, ArithmeticError, RecursionError):
        raise InputError(f"{subject} is sealed data, but it is damaged or cut short") from None


def _is_hex(data: bytes | bytearray) -> bool:
    return data.startswith(_NAME.hex().encode())


def _load(path: Path, subject: str) -> bytes:
    """A large file is read only if its header accounts for its size."""
    with path.open("rb") as file:
        start = file.read(enough := _MOST_SPELT_BYTES * _LONGEST_HEADER)
        if len(start) == enough:
            digits = start.translate(None, b" \t\r\n")[: 2 * _LONGEST_HEADER]
            header = _header(bytes.fromhex(digits.decode()) if _is_hex(start) else start, subject)
            size = _LONGEST_HEADER + header.elements * _ELEMENT_BYTES
            if os.fstat(file.fileno()).st_size > _MOST_SPELT_BYTES * size:
                raise ValueError("it is too long")
        return start + file.read()


def _header(data: bytes, subject: str) -> Header:
    if not data.startswith(_NAME):
        raise InputError(f"{subject} is not sealed data, or its start is damaged")
    first, line, _ = data[:_LONGEST_HEADER].split(b"\n", 2)
    if (version := int(first.removeprefix(_NAME))) > _VERSION:
        raise InputError(f"{subject} was sealed by a newer version of cotally; upgrade to it")
    form = json.loads(line)
    parties, shape = tuple(sorted(set(form["parties"]))), tuple(abs(int(n)) for n in form["shape"])
    for party in parties:
        check_name(party)
    kind = type_of(form["type"])
    origin = None if version == 1 or form["origin"] is None else Origin.parse(form["origin"])
    how = form["mode"], form["prf"]
    header = Header(parties, *how, kind, shape, bool(form["hides_rows"]), origin, version)
    is_sound = (
        version >= 1
        and header.mode in MODES
        and header.prf in FIELDS
        and (len(shape) == 1 if isinstance(kind, Table) else not header.hides_rows)
        and header.excess() is None
    )
    if not is_sound:
        raise ValueError("not a sealed file's header")
    return header


def _parse(data: bytes, subject: str) -> SealedFile:
    header = _header(data, subject)
    if len(data) != len(lines := header.lines()) + header.elements * _ELEMENT_BYTES:
        raise ValueError("its size is wrong")
    starts = range(len(lines), len(data), _ELEMENT_BYTES)
    elements = [int.from_bytes(data[at : at + _ELEMENT_BYTES], "little") for at in starts]
    is_sound = (
        data.startswith(lines)
        and max(elements) < _engine.modulus(256)
        and max(elements[: 2 * len(header.parties) : 2]) < 256**_ID_BYTES
    )
    if not is_sound:
        raise ValueError("not a sealed file")
    return SealedFile(header, elements)
