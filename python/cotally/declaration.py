"""A program's function with all that its decorator declares, checked."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cotally.errors import InputError, ProgramError
from cotally.options import one_of, whole_number
from cotally.parties import parties_of
from cotally.text import listed
from cotally.types import MOST_ROWS, Declared, Input, Table, owners_of

_MOST_PRECISION = 30
# The owner of what is sealed or submitted.
NOBODY = ""
# The name under which a party inputs its shares of the keys to sealed data.
KEYRING = "the sealing key"


class Slot(NamedTuple):
    """One owner's part of an input."""

    name: str
    owner: str


@dataclass(frozen=True)
class Declaration:
    function: Callable[..., Any]
    inputs: Mapping[str, Declared]
    parties: tuple[str, ...]
    precision: int
    field: int | None
    text: bytes | None = None  # The program's file as the command read it; empty if it has none.

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", "program")

    def source(self) -> bytes:
        """The file that defines the function, or else its cell of a notebook, or else nothing."""
        if self.text is not None:
            return self.text
        function = inspect.unwrap(self.function)
        with suppress(OSError, TypeError):
            return Path(inspect.getfile(function)).read_bytes()
        with suppress(OSError, TypeError):
            return "".join(inspect.findsource(function)[0]).encode()
        return b""

    def slots(self, owner: str | None = None) -> list[Slot]:
        """All slots, or those that one party must be given."""
        return [
            Slot(name, each)
            for name in self.inputs
            for each in self.owners(name)
            if each == NOBODY or owner in (None, each)
        ]

    def is_submitted(self, name: str) -> bool:
        return isinstance(self.inputs[name], Input) and self.owners(name) == (NOBODY,)

    def has_rows(self, name: str) -> bool:
        """Whether the data sets its first axis or its contributors, which every party learns."""
        declared = self.inputs[name]
        if self.is_submitted(name):
            return True
        if isinstance(declared.type, Table):
            return declared.type.max_rows is None
        return declared.shape[:1] == (None,)

    def sized_slots(self, owner: str | None = None) -> list[Slot]:
        slots = (slot for slot in self.slots() if owner in (None, slot.owner))
        return [slot for slot in slots if self.has_rows(slot.name)]

    def owners(self, name: str) -> tuple[str, ...]:
        if name not in self.inputs:
            raise InputError(
                f"{self.name} has no input {name!r}; its inputs are {listed(self.inputs)}"
            )
        return owners_of(self.inputs[name]) or (NOBODY,)

    def slot(self, name: str, owner: str) -> Slot:
        if owner not in (owners := self.owners(name)):
            whose = listed(owners) or "no party"
            raise InputError(f"the input {name} belongs to {whose}, not to {owner!r}")
        return Slot(name, owner)

    def label(self, slot: Slot) -> str:
        """The slot as the command line spells it."""
        return slot.name if len(self.owners(slot.name)) == 1 else f"{slot.name}@{slot.owner}"

    def require(self, wanted: Sequence[Slot], given: Collection[Slot], what: str) -> None:
        """Refuses if a wanted slot is not given. In `what`, `{}` stands for the first one."""
        if missing := [self.label(slot) for slot in wanted if slot not in given]:
            raise InputError(f"nothing is given for {listed(missing)}: {what.format(missing[0])}")

    def rows(self, sizes: Mapping[Slot, object], what: str) -> dict[Slot, int]:
        """Checks the row counts that a user gave in place of data."""
        rows = {}
        for slot, size in sizes.items():
            if not self.has_rows(slot.name):
                padded = isinstance(self.inputs[slot.name].type, Table)
                fixed = "is padded to max_rows" if padded else "has a fixed shape"
                raise InputError(f"the input {slot.name} {fixed}, so it takes no size")
            if (count := whole_number(size, 0, MOST_ROWS)) is None:
                raise InputError(
                    f"the size of {slot.name} must be a whole number of rows "
                    f"from 0 to {MOST_ROWS:,}, not {size!r}"
                )
            rows[slot] = count
        self.require(self.sized_slots(), rows, what)
        return rows


def declare(
    function: Callable[..., Any],
    inputs: Mapping[str, Declared],
    parties: Sequence[str] | None,
    precision: int,
    field: int | None,
) -> Declaration:
    for name, declared in inputs.items():
        if not isinstance(name, str) or not name.isidentifier():
            raise ProgramError(f"{name!r} cannot name an input: it must be a parameter's name")
        if not isinstance(declared, Declared):
            raise ProgramError(
                f"the input {name} must be an mpc.Input(owner, type), not {declared!r}"
            )
    if (decimals := whole_number(precision, 0, _MOST_PRECISION)) is None:
        raise ProgramError(
            f"precision must be a whole number from 0 to {_MOST_PRECISION}, not {precision!r}"
        )
    declaration = Declaration(
        function,
        dict(inputs),
        parties_of(inputs, parties),
        decimals,
        None if field is None else one_of("field", field, (64, 128, 256)),
    )
    try:
        inspect.signature(function).bind(**inputs)
    except (TypeError, ValueError) as mismatch:
        raise ProgramError(
            f"the parameters of {declaration.name} must be its inputs, {listed(inputs)}: {mismatch}"
        ) from None
    return declaration
