"""What parties tell each other before a run: what they run, with which values, on how many rows.

A peer may say anything. These messages only name the cause of a disagreement: the engine compares
the compiled code itself, which covers all of it.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from cotally import _engine
from cotally.errors import PeerError
from cotally.options import Options, whole_number
from cotally.study.declaration import Declaration, Slot
from cotally.study.header import header_of
from cotally.study.min_groups import MinGroup
from cotally.types import MOST_ROWS, Table

_VERSION = 2
_SHARED_OPTIONS = ("security", "protocol", "nonlinear")
_MOST_QUOTED = 70


class Handshake:
    def __init__(self, declaration: Declaration, options: Options) -> None:
        self._declaration, body = declaration, declaration.body
        declared = {**header_of(declaration), "name": None, "sizes": None}
        self._own = {
            "version": _VERSION,
            "cotally": _engine.VERSION,
            "study": body.digest,
            "text": _digest(body.text().replace(b"\r\n", b"\n")),
            "declarations": _digest(json.dumps(declared).encode()),
            "params": dict(declaration.values),
            "options": {name: getattr(options, name) for name in _SHARED_OPTIONS},
        }
        self._theirs: dict[str, dict[str, Any]] = {}

    def greeting(
        self, own_rows: Mapping[Slot, int], min_groups: Mapping[Slot, MinGroup] = {}
    ) -> bytes:
        rows = {slot.name: count for slot, count in own_rows.items()}
        least = {slot.name: [x.rows, sorted(x.labels)] for slot, x in min_groups.items()}
        return json.dumps({**self._own, "rows": rows, "min_groups": least}).encode()

    def read(self, greetings: Sequence[bytes]) -> dict[Slot, int]:
        """Gives every party's row counts."""
        rows: dict[Slot, int] = {}
        for party, raw in zip(self._declaration.parties, greetings, strict=True):
            self._theirs[party] = greeting = _parsed(party, raw)
            if difference := self._difference(greeting):
                raise PeerError(f"{party} {difference}")
            rows |= self._rows(party, greeting.get("rows"))
        return rows

    def min_groups(self) -> dict[Slot, MinGroup]:
        """After `read`. A party can ask for one only for a table of its own."""
        found, declaration = {}, self._declaration
        for party, greeting in self._theirs.items():
            aligned = declaration.aligned_tables()
            owned = (x for x in declaration.slots(party) if x.owner and x not in aligned)
            types = {slot.name: declaration.inputs[slot.name].type for slot in owned}
            announced = greeting.get("min_groups", {})
            for name, each in announced.items() if isinstance(announced, dict) else [("", None)]:
                match types.get(name), each:
                    case Table(columns=columns), [least, [*labels]] if whole_number(
                        least, 2, MOST_ROWS
                    ) and all(isinstance(x, str) and x in columns for x in labels):
                        found[Slot(name, party)] = MinGroup(least, frozenset(labels))
                    case _:
                        raise PeerError(f"{party} announced a min_group that it cannot have")
        return found

    def compare_code(self, own: bytes, digests: Sequence[bytes]) -> None:
        for party, digest in zip(self._declaration.parties, digests, strict=True):
            if digest != own:
                raise PeerError(f"{party} {self._other_code(self._theirs[party])}")

    def _difference(self, theirs: Mapping[str, Any]) -> str | None:
        own = self._own
        if (version := theirs.get("cotally")) != own["cotally"]:
            return f"runs another version of cotally: {_quoted(version)}, not {own['cotally']}"
        if own["study"] and theirs.get("study") not in (None, own["study"]):
            return (
                f"runs another study, with the digest {_quoted(theirs['study'])}; this party's has "
                f"{_quoted(own['study'])}. Pass the file on as it is, since line ends count too"
            )
        if theirs.get("declarations") != own["declarations"]:
            return "runs a different program: its inputs, parties, precision, field or align differ"
        for key, what in (("params", "gives the parameter "), ("options", "runs with --")):
            given = theirs[key] if isinstance(theirs.get(key), dict) else {}
            for name, value in own[key].items():  # type: ignore[attr-defined]
                if given.get(name) != value:
                    found = _quoted(given.get(name))
                    return f"{what}{name} as {found}, and this party as {_quoted(value)}"
        return None

    def _other_code(self, theirs: Mapping[str, Any]) -> str:
        if theirs.get("text") != self._own["text"]:
            return "runs another program. Let one party run `cotally compile`, and send the study"
        if self._own["study"]:
            return (
                "has the same study, but compiles it differently. Install the same versions of "
                "NumPy and pandas, and the same time zone data"
            )
        return (
            "has the same Python file, but it compiles differently there. It may import other "
            "code, read a file or the date, or use other versions of its libraries. Let one party "
            "run `cotally compile`, and send the others its study"
        )

    def _rows(self, party: str, sizes: object) -> dict[Slot, int]:
        slots = self._declaration.sized_slots(party)
        if (
            not isinstance(sizes, dict)
            or sizes.keys() != {slot.name for slot in slots}
            or any(whole_number(size, 0, MOST_ROWS) is None for size in sizes.values())
        ):
            raise PeerError(f"{party} announced sizes that its inputs cannot have")
        return {slot: sizes[slot.name] for slot in slots}


def _parsed(party: str, raw: bytes) -> dict[str, Any]:
    try:
        greeting = json.loads(raw)
    except (ValueError, RecursionError):
        greeting = None
    if not isinstance(greeting, dict) or greeting.get("version") != _VERSION:
        raise PeerError(f"{party}'s greeting cannot be read; it may run another version of cotally")
    return greeting


def _quoted(x: object) -> str:
    return repr(x)[:_MOST_QUOTED] if isinstance(x, str | int | float) else "something else"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
