"""Reads `--input`, `--size` and `--param`."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cotally.cli.console import ProgressBar
from cotally.errors import InputError
from cotally.io.inputs import Reading, from_argument
from cotally.lower.compiler import Source
from cotally.options import Options
from cotally.party import sources
from cotally.party.job import Arrays
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.text import listed
from cotally.types import Declared, Input, Table


def input_texts(
    declaration: Declaration, arguments: Sequence[str], party: str | None = None
) -> dict[Slot, str]:
    """The text given for each slot. With `party`, only that party's slots may be given."""
    texts: dict[Slot, str] = {}
    for name, owner, text in _assignments("--input", "VALUE", arguments):
        owners = declaration.owners(name)
        if owner is None and party is None and len(owners) > 1:
            raise InputError(
                f"the input {name} has several owners, {listed(owners)}; "
                f"say whose this is, as in --input {name}@{owners[0]}=..."
            )
        slot = declaration.slot(name, owner or (owners[0] and party) or owners[0])
        if party and slot.owner not in (party, NOBODY):
            raise InputError(
                f"{name}@{slot.owner} is {slot.owner}'s input, and {party} gives only its own"
            )
        if slot in texts:
            raise InputError(f"--input {declaration.label(slot)} is given twice")
        texts[slot] = text
    return texts


def all_texts(
    declaration: Declaration, arguments: Sequence[str], party: str | None = None
) -> dict[Slot, str]:
    """For every party's inputs, or for all that one party needs."""
    texts = input_texts(declaration, arguments, party)
    declaration.require(declaration.slots(party), texts, "add --input {}=VALUE")
    return texts


def reader(declaration: Declaration, options: Options) -> Callable[[str, str, Declared, Any], Any]:
    reading = Reading.of(declaration.inputs, options)

    def read_one(name: str, owner: str, declared: Declared, text: Any) -> Any:
        return from_argument(
            name, owner, declared, str(text), reading, ProgressBar(f"Reading {name}")
        )

    return read_one


def read(declaration: Declaration, texts: Mapping[Slot, str], options: Options) -> Arrays:
    """All but submissions."""
    read_one = reader(declaration, options)
    return {
        slot: sources.sealed(declaration, slot.name, text)
        if slot.owner == NOBODY
        else read_one(slot.name, slot.owner, declaration.inputs[slot.name], text)
        for slot, text in texts.items()
        if not declaration.is_submitted(slot.name)
    }


def read_all(declaration: Declaration, arguments: Sequence[str], options: Options) -> Arrays:
    texts = all_texts(declaration, arguments)
    submitted = {
        slot: _contributions(declaration, slot.name, text, options)
        for slot, text in texts.items()
        if declaration.is_submitted(slot.name)
    }
    return {**read(declaration, texts, options), **submitted}


def _contributions(declaration: Declaration, name: str, text: str, options: Options) -> Source:
    """A folder with a file for each contributor, or else one value with a row for each."""
    read_one, state = reader(declaration, options), options.state
    if os.path.isdir(folder := Path(text).expanduser()):
        return sources.local(declaration, name, folder, state, read_one)
    kind, shape = declaration.inputs[name].type, declaration.inputs[name].shape
    if isinstance(kind, Table) or None in shape:
        raise InputError(f"the input {name} takes a folder, with a file for each contributor")
    rows = read_one(name, "the contributors", Input(name, kind, (None, *shape)), text)
    return sources.local(declaration, name, rows, state, lambda *given: np.asarray(given[-1]))


def with_params(
    declaration: Declaration, arguments: Sequence[str], options: Options
) -> Declaration:
    given: dict[str, str] = {}
    for name, sign, text in (argument.partition("=") for argument in arguments):
        if not sign or not name.strip():
            raise InputError("each --param must be NAME=VALUE")
        if name.strip() in given:
            raise InputError(f"--param {name.strip()} is given twice")
        given[name.strip()] = text
    return declaration.given(given, "add --param {}=VALUE", Reading.of({}, options))


def read_sizes(declaration: Declaration, arguments: Sequence[str]) -> dict[Slot, int]:
    return declaration.rows(given_sizes(declaration, arguments), "add --size {}=ROWS")


def given_sizes(declaration: Declaration, arguments: Sequence[str]) -> dict[Slot, object]:
    given: dict[tuple[str, str | None], object] = {}
    for name, owner, text in _assignments("--size", "ROWS", arguments):
        if (name, owner) in given:
            raise InputError(f"--size {name}{f'@{owner}' if owner else ''} is given twice")
        try:
            given[name, owner] = int(text)
        except ValueError:
            given[name, owner] = text
    sizes: dict[Slot, object] = {}
    # One owner's size overrides the size for all, in whichever order they come.
    for name, owner in sorted(given, key=lambda key: key[1] is not None):
        for each in [owner] if owner else declaration.owners(name):
            sizes[declaration.slot(name, each)] = given[name, owner]
    return sizes


def _assignments(
    flag: str, what: str, arguments: Sequence[str]
) -> Iterator[tuple[str, str | None, str]]:
    for argument in arguments:
        target, _, text = argument.partition("=")
        name, at, owner = (part.strip() for part in target.partition("@"))
        if not name or ":" in target or not text.strip() or (at and not owner):
            # The argument is not repeated, since it may be a secret.
            raise InputError(f"each {flag} must be NAME={what} or NAME@OWNER={what}")
        yield name, owner or None, text
