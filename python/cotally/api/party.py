"""One party, from Python."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from cotally.api.plan import Plan
from cotally.errors import InputError, ProgramError
from cotally.options import Options, whole_number
from cotally.party.approval import Proposal
from cotally.party.configuration import Configuration
from cotally.party.job import Arrays
from cotally.party.observer import Observer
from cotally.party.participation import Admitting, Participation
from cotally.party.result import Result
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.text import counted
from cotally.types import MOST_ROWS

_File: TypeAlias = str | PathLike[str]


def take_part(
    declaration: Declaration,
    options: Options,
    inputs: Mapping[str, Any],
    read: Callable[[Mapping[Slot, object]], Arrays],
    place: tuple[_File, Sequence[_File], str | None],
    admitting: tuple[Sequence[_File], int | None, bool],
    approve: Literal[True] | Callable[[Plan], bool],
) -> Result:
    """`Program.party` says what the arguments are."""
    (folder, peers, listen), (roster, least, again) = place, admitting
    if approve is not True and not callable(approve):
        raise ProgramError("approve must be True, or a function that takes the plan")
    if options.state:
        raise ProgramError("a party keeps its keys in dir, and takes no state")
    if least is not None and not whole_number(least, 1, MOST_ROWS):
        raise ProgramError(f"least must be a whole number from 1 up, not {least!r}")
    own = Configuration(declaration.parties, Path(folder).expanduser(), _paths(peers, "peers"))
    given = _own_inputs(declaration, own.party, inputs)
    submitted = [slot for slot in given if declaration.is_submitted(slot.name)]
    inboxes = {slot.name: _inbox(slot.name, given.pop(slot)) for slot in submitted}
    admitted = Admitting(_paths(roster, "roster"), least, again is True)
    part = Participation(declaration, own, options, read(given), inboxes, admitted, Observer())

    def is_approved(proposal: Proposal) -> bool:
        """An answer such as "no" is true to Python."""
        answer = approve is True or approve(Plan(*proposal))
        return isinstance(answer, bool | np.bool_) and bool(answer)

    result = part.run(listen, is_approved)[1]
    for name, lines in result.left_out.items():
        # A filter can make a warning raise, and the result matters more.
        with suppress(Warning):
            count = counted(len(lines), "submission")
            warnings.warn(f"{count} to {name} did not count: see result.left_out", stacklevel=3)
    return result


def _own_inputs(declaration: Declaration, party: str, inputs: Mapping[str, Any]) -> dict[Slot, Any]:
    given = {}
    for name, value in inputs.items():
        owners = declaration.owners(name)
        given[declaration.slot(name, NOBODY if owners == (NOBODY,) else party)] = value
    declaration.require(
        declaration.slots(party), given, "each of this party's inputs needs a value"
    )
    return given


def _inbox(name: str, folder: object) -> Path:
    if not isinstance(folder, str | PathLike):
        raise InputError(f"the input {name} takes a folder of submissions")
    return Path(folder)


def _paths(given: Sequence[str | PathLike[str]], what: str) -> list[Path]:
    if isinstance(given, str | PathLike):
        raise InputError(f"{what} must be a list of files, even if there is only one")
    return [Path(each).expanduser() for each in given]
