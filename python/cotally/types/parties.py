"""Who computes: the parties' names and their order."""

import re
from collections.abc import Mapping, Sequence

from cotally.errors import ProgramError
from cotally.text import listed
from cotally.types import Declared, owners_of

# A name becomes the file NAME.card, and stands in NAME@OWNER=VALUE.
_NAME = re.compile(r"\w([\w .-]{0,62}[\w-])?")
_MOST_PARTIES = 1000


def check_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ProgramError(
            f"{name!r} cannot name a party: use up to 64 letters, digits and '_', "
            "with '-', '.' or spaces between them"
        )


def parties_of(inputs: Mapping[str, Declared], given: Sequence[str] | None) -> tuple[str, ...]:
    """The parties that the program names, or else the inputs' owners in order."""
    owners = tuple(dict.fromkeys(o for declared in inputs.values() for o in owners_of(declared)))
    if given is not None and (isinstance(given, str) or not isinstance(given, Sequence)):
        raise ProgramError(f"parties must be a list of names, not {given!r}")
    parties = owners if given is None else tuple(given)
    if len(parties) > _MOST_PARTIES:
        raise ProgramError(f"there must be 2 to {_MOST_PARTIES} parties, not {len(parties)}")

    seen: dict[str, str] = {}
    for name in parties:
        check_name(name)
        # Some file systems ignore case, and so do most readers.
        if name.casefold() in seen:
            raise ProgramError(f"the parties {seen[name.casefold()]} and {name} have the same name")
        seen[name.casefold()] = name
    for name, declared in inputs.items():
        for owner in owners_of(declared):
            if owner not in parties:
                raise ProgramError(
                    f"{owner} owns the input {name} but is not among the parties, {listed(parties)}"
                )
    if len(parties) < 2:
        raise ProgramError(
            f"a program needs at least two parties, and this one has {listed(parties)}; "
            "name a party that owns no input in parties=[...]"
        )
    return parties
