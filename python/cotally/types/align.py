"""The declaration that two tables are cut to their common keys before a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cotally.errors import ProgramError
from cotally.text import listed
from cotally.types.inputs import Declared, Input, Table
from cotally.types.scalars import Category, Column, Date, Int, Key, Text


@dataclass(frozen=True, init=False)
class Align:
    """Before the run, each owner of these two tables learns which of its keys the other holds.

    The function gets only those rows, in one order. `on` names the key's column or columns, and no
    table may have a key twice.
    """

    tables: tuple[str, str]
    on: tuple[str, ...]

    def __init__(self, first: str, second: str, on: str | Sequence[str]) -> None:
        if not isinstance(first, str) or not isinstance(second, str) or first == second:
            raise ProgramError(
                'Align takes the names of two inputs, as in mpc.Align("study", "tax", on="person")'
            )
        names = tuple(on) if isinstance(on, list | tuple) else (on,)
        texts = tuple(name for name in names if isinstance(name, str))
        if not names or len(set(texts)) < len(names):
            raise ProgramError(
                f"Align: on must be a column's name or a list of different names, not {on!r}"
            )
        object.__setattr__(self, "tables", (first, second))
        object.__setattr__(self, "on", texts)

    def check(self, inputs: Mapping[str, Declared]) -> None:
        """Refuses inputs that cannot be aligned so."""
        (owner, first), (other, second) = (owned_table(inputs, name) for name in self.tables)
        if owner == other:
            raise ProgramError(
                f"Align: {listed(self.tables)} both belong to {owner}, and it needs two owners"
            )
        for key in self.on:
            ours, theirs = map(_key_type, self.tables, (first, second), (key, key))
            if ours != theirs:
                raise ProgramError(
                    f"Align: {listed(self.tables)} must declare the key {key!r} alike, "
                    f"not as {ours!r} and {theirs!r}"
                )


def owned_table(inputs: Mapping[str, Declared], name: str) -> tuple[str, Table]:
    """The one owner of an aligned input, and its type."""
    if name not in inputs:
        raise ProgramError(f"Align: there is no input {name!r}; the inputs are {listed(inputs)}")
    declared = inputs[name]
    if not isinstance(declared.type, Table):
        raise ProgramError(f"Align: the input {name} must be an mpc.Table")
    if not isinstance(declared, Input) or not isinstance(declared.owner, str):
        raise ProgramError(
            f"Align: the table {name} must belong to one party, as in mpc.Input('alice', table). "
            "It cannot be pooled, submitted or sealed"
        )
    return declared.owner, declared.type


def _key_type(name: str, table: Table, key: str) -> Column:
    if key not in table.columns:
        raise ProgramError(
            f"Align: the table {name} has no column {key!r}; it has {listed(table.columns)}"
        )
    kind = table.columns[key]
    if not isinstance(kind, Key | Int | Text | Date | Category):
        raise ProgramError(
            f"Align: the key {key!r} of {name} must be an mpc.Key, Int, Text, Date or Category"
        )
    if kind.missing:
        raise ProgramError(
            f"Align: the key {key!r} of {name} cannot have missing=True, since a row without a key "
            "matches nothing; its owner must delete such rows"
        )
    return replace(kind, max_repeats=None) if isinstance(kind, Key) else kind
