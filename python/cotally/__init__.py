"""Organisations compute on their combined private data, and none sees another's."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from cotally._loader import load_engine as _load_engine
from cotally.errors import CheatingDetected, Error, InputError, PeerError, ProgramError
from cotally.types import (
    CLIENTS,
    Align,
    BinaryElement,
    Bytes,
    Category,
    Date,
    DateTime,
    Element,
    Input,
    Int,
    Key,
    Param,
    Real,
    Sealed,
    Table,
    Text,
)

__all__ = [
    "CLIENTS",
    "Align",
    "BinaryElement",
    "Bytes",
    "Category",
    "CheatingDetected",
    "Circuit",
    "Date",
    "DateTime",
    "Element",
    "Error",
    "Input",
    "InputError",
    "Int",
    "Key",
    "Param",
    "PeerError",
    "Plan",
    "Program",
    "ProgramError",
    "Real",
    "Result",
    "Sealed",
    "Table",
    "Text",
    "check_range",
    "crypto",
    "from_binary",
    "from_bytes",
    "iterate",
    "load",
    "lookup",
    "noisy",
    "program",
    "reveal",
    "seal",
    "stats",
    "to",
    "to_binary",
    "to_bytes",
]

_load_engine()

# These need NumPy, which the command loads only when it has work for it.
_LOADED_ON_USE = {
    "Circuit": "cotally.frontend.binary",
    "Plan": "cotally.api.plan",
    "Program": "cotally.api.programs",
    "Result": "cotally.party.result",
    "check_range": "cotally.frontend.functions",
    "from_binary": "cotally.frontend.binary",
    "from_bytes": "cotally.frontend.binary",
    "iterate": "cotally.frontend.loops",
    "load": "cotally.api.programs",
    "lookup": "cotally.frontend.functions",
    "noisy": "cotally.frontend.noise",
    "program": "cotally.api.programs",
    "reveal": "cotally.frontend.loops",
    "seal": "cotally.frontend.sealing",
    "to": "cotally.frontend.functions",
    "to_binary": "cotally.frontend.binary",
    "to_bytes": "cotally.frontend.binary",
}

if TYPE_CHECKING:
    from cotally import crypto, stats
    from cotally.api.plan import Plan
    from cotally.api.programs import Program, load, program
    from cotally.frontend.binary import Circuit, from_binary, from_bytes, to_binary, to_bytes
    from cotally.frontend.functions import check_range, lookup, to
    from cotally.frontend.loops import iterate, reveal
    from cotally.frontend.noise import noisy
    from cotally.frontend.sealing import seal
    from cotally.party.result import Result
else:

    def __getattr__(name: str) -> object:
        if name in ("crypto", "stats"):
            return _import_module(f"cotally.{name}")
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'cotally' has no attribute {name!r}")
        return getattr(_import_module(_LOADED_ON_USE[name]), name)


def __dir__() -> list[str]:
    return __all__
