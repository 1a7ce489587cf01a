"""A program's body with all that it declares, checked."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self, cast

from cotally.errors import InputError, ProgramError
from cotally.io.cells.reading import PLAINLY, Reading
from cotally.io.parameters import Spelt, spelt
from cotally.options import one_of, whole_number
from cotally.study.locations import Location
from cotally.study.min_groups import MinGroup
from cotally.text import counted, listed
from cotally.types import MOST_ROWS, Align, Declared, Input, Param, Table, owners_of
from cotally.types.align import owned_table
from cotally.types.parties import parties_of

_MOST_PRECISION = 30
# The owner of what is sealed or submitted.
NOBODY = ""
# The name under which a party inputs its shares of the keys to sealed data.
KEYRING = "the sealing key"


class Slot(NamedTuple):
    """One owner's part of an input."""

    name: str
    owner: str


class Body(Protocol):
    """What a program does: a Python function, or a study's steps."""

    @property
    def location(self) -> Location: ...

    @property
    def digest(self) -> str | None:
        """A study's."""

    def text(self) -> bytes:
        """Of its file, or empty if it has none."""

    def for_submissions(self) -> object:
        """What they are bound to, as JSON."""

    def lower(self, interpreter: Any) -> object:
        """Gives its steps to the interpreter, and returns its outputs."""


@dataclass(frozen=True)
class Declaration:
    name: str
    body: Body
    inputs: Mapping[str, Declared]
    params: Mapping[str, Param]
    parties: tuple[str, ...]
    precision: int
    field: int | None
    sizes: Mapping[Slot, int]  # The only row counts that a study takes for these.
    values: Mapping[str, Spelt]  # Of the parameters. At first they are the defaults.
    align: Align | None = None
    # From the owners' policies. They are no part of a study, and are known once the parties meet.
    min_groups: Mapping[Slot, MinGroup] = dataclasses.field(default_factory=dict)

    def given(self, values: Mapping[str, object], what: str, reading: Reading = PLAINLY) -> Self:
        """With these values for its parameters. In `what`, `{}` stands for one that has none."""
        if unknown := [name for name in values if name not in self.params]:
            raise InputError(
                f"{self.name} has no parameter {unknown[0]!r}; it has {listed(self.params)}"
            )
        read = {name: spelt(name, self.params[name], x, reading) for name, x in values.items()}
        found = {**self.values, **read}
        if lacking := [name for name in self.params if name not in found]:
            raise InputError(
                f"the parameter {lacking[0]} has no default: {what.format(lacking[0])}"
            )
        return replace(self, values={name: found[name] for name in self.params})

    def slots(self, owner: str | None = None) -> list[Slot]:
        """All slots, or those that one party must be given."""
        return [
            Slot(name, each)
            for name in self.inputs
            for each in self.owners(name)
            if each == NOBODY or owner in (None, each)
        ]

    def aligned_tables(self) -> dict[Slot, Table]:
        """The two of its `mpc.Align`, or none."""
        names = self.align.tables if self.align else ()
        owned = {name: owned_table(self.inputs, name) for name in names}
        return {Slot(name, owner): table for name, (owner, table) in owned.items()}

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
        if name in self.params:
            raise InputError(
                f"{name} is a parameter, and no input; give it as --param {name}=VALUE"
            )
        if name not in self.inputs:
            known = listed([*self.inputs, *self.params])
            raise InputError(f"{self.name} has no input {name!r}; its inputs are {known}")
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
        rows = {**self.sizes, **self.checked_sizes(sizes)}
        self.require(self.sized_slots(), rows, what)
        return rows

    def checked_sizes(self, sizes: Mapping[Slot, object]) -> dict[Slot, int]:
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
        return rows

    def check_fixed_sizes(self, rows: Mapping[Slot, int]) -> None:
        for slot, count in rows.items():
            if self.sizes.get(slot, count) != count:
                unit = "contributor" if self.is_submitted(slot.name) else "row"
                raise InputError(
                    f"this study was compiled for {counted(self.sizes[slot], unit)} of "
                    f"{self.label(slot)}, and not for {count:,}; its author must compile it again"
                )


def declare(
    name: str,
    body: Body,
    inputs: Mapping[str, Declared | Param],
    parties: Sequence[str] | None,
    precision: int,
    field: int | None,
    align: Align | None = None,
) -> Declaration:
    for key, declared in inputs.items():
        if not isinstance(key, str) or not key.isidentifier():
            raise ProgramError(f"{key!r} cannot name an input: it must be a parameter's name")
        if not isinstance(declared, Declared | Param):
            raise ProgramError(
                f"the input {key} must be an mpc.Input(owner, type), not {declared!r}"
            )
    if (decimals := whole_number(precision, 0, _MOST_PRECISION)) is None:
        raise ProgramError(
            f"precision must be a whole number from 0 to {_MOST_PRECISION}, not {precision!r}"
        )
    secrets = {key: x for key, x in inputs.items() if not isinstance(x, Param)}
    params = {key: _with_spelt_default(key, x) for key, x in inputs.items() if isinstance(x, Param)}
    if align is not None:
        if not isinstance(align, Align):
            raise ProgramError(f"align must be an mpc.Align(first, second, on=...), not {align!r}")
        align.check(secrets)
    return Declaration(
        name,
        body,
        secrets,
        params,
        parties_of(secrets, parties),
        decimals,
        None if field is None else one_of("field", field, (64, 128, 256)),
        sizes={},
        values={key: cast(Spelt, x.default) for key, x in params.items() if x.default is not None},
        align=align,
    )


def _with_spelt_default(name: str, param: Param) -> Param:
    try:
        return (
            param if param.default is None else Param(param.type, spelt(name, param, param.default))
        )
    except InputError as error:
        raise ProgramError(f"the default of {error}") from None
