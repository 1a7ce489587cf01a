"""Which program and output made a sealed file."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from cotally.lower.core.graph import current
from cotally.text import legible

# A keeper writes the header that is shown, and must not scroll the rest of the screen away.
_MOST_SHOWN = 100
_UNPROVEN = "If an input with enforce=False went into that, its values may exceed their range."


@dataclass(frozen=True)
class Origin:
    program: str
    sha256: str | None  # Of the program's text, if it has any.
    output: str
    from_unknown: bool  # Whether the program read data that goes back to a file with no origin.

    @staticmethod
    def of_output(name: str) -> Origin:
        """In the program that is being traced."""
        graph = current()
        assert graph.program
        # The parties must arrive at one header, whichever line ends their systems use.
        text = graph.program.body.text().replace(b"\r\n", b"\n")
        digest = hashlib.sha256(text).hexdigest() if text else None
        return Origin(graph.program.name, digest, name, graph.reads_unknown_origin)

    @staticmethod
    def parse(form: Any) -> Origin:
        origin = Origin(**form)
        is_sound = (
            isinstance(origin.program, str)
            and (origin.sha256 is None or re.fullmatch("[0-9a-f]{64}", origin.sha256))
            and isinstance(origin.output, str)
            and isinstance(origin.from_unknown, bool)
        )
        if not is_sound:
            raise ValueError("not a sealed file's origin")
        return origin


def in_words(origin: Origin | None) -> list[str]:
    if origin is None:
        return [
            "It is of unknown origin: it was first sealed in version 1 of the format.",
            _UNPROVEN,
        ]
    text = f"text has the SHA-256 {origin.sha256}" if origin.sha256 else "text was in no file"
    return [
        f"It is the output {_shown(origin.output)} of the program {_shown(origin.program)},",
        f"whose {text}.",
        *(["That program read data of unknown origin.", _UNPROVEN] if origin.from_unknown else []),
        "If the file lies about this, the run stops before its data is used.",
    ]


def _shown(name: str) -> str:
    name = legible(name)
    return f'"{name[:_MOST_SHOWN]}"{"..." if name[_MOST_SHOWN:] else ""}'
