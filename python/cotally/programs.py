"""`@program`, and what can be done with a program from Python."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from cotally import sources
from cotally.binary.strings import with_operators
from cotally.declaration import NOBODY, Declaration, Slot, declare
from cotally.errors import InputError, ProgramError
from cotally.inputs import Reading, from_value
from cotally.job import Arrays, Job, rows_of
from cotally.options import Options
from cotally.plan import Plan
from cotally.result import Result
from cotally.types import Bytes, Declared, Input


def program(
    inputs: Mapping[str, Declared] | None = None,
    *,
    parties: Sequence[str] | None = None,
    precision: int = 6,
    field: int | None = None,
) -> Callable[[Callable[..., Any]], Program]:
    """Makes a joint computation of a NumPy function that returns a dict of outputs.

    `inputs` declares each parameter. `parties` are those who compute; left out, they are the
    inputs' owners in order. Inexact operations are right to `precision` decimals. `field` (64, 128
    or 256 bits) overrides the compiler's choice.
    """
    if not isinstance(inputs, Mapping) or not inputs:
        raise ProgramError(
            "a program must declare its inputs, as in "
            '@mpc.program(inputs={"x": mpc.Input("alice", mpc.Int(0, 100)), ...})'
        )
    return lambda function: Program(declare(function, inputs, parties, precision, field))


class Program:
    """A function that parties compute together. Calling it runs the function on plain data."""

    def __init__(self, declaration: Declaration) -> None:
        functools.update_wrapper(self, declaration.function, updated=())
        self._declaration = declaration

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        from cotally.crypto.clear import in_field

        declaration = self._declaration
        if any(isinstance(declared.type, Bytes) for declared in declaration.inputs.values()):
            args = tuple(map(with_operators, args))
            kwargs = {name: with_operators(x) for name, x in kwargs.items()}
        with in_field(declaration.field):
            return declaration.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<cotally program {self._declaration.name}>"

    def run(self, values: Mapping[str, Any], **options: Any) -> Result:
        """Runs every party on this machine, with the real protocols.

        `values` holds each input by name; one with a list of owners is a dict by owner, and one
        from `mpc.CLIENTS` a list of their values. The options are `protocol`, `nonlinear`,
        `rule_out`, `security`, `masking_bits`, `threads`, `timeout`, `network`, and `state`: a
        folder that keeps the parties' keys and material between runs. `encoding` and `date_order`
        say how to read files and dates.
        """
        job, arrays = self._prepare(values, Options.parse(options))
        return job.run_in_memory(arrays)

    def simulate(self, values: Mapping[str, Any], **options: Any) -> Result:
        """Runs the same compiled program in the clear, for quick debugging."""
        job, arrays = self._prepare(values, Options.parse(options))
        return job.simulate(arrays)

    def plan(
        self, sizes: Mapping[str, int | Mapping[str, int]] | None = None, **options: Any
    ) -> Plan:
        """Says who learns what, and what it will cost.

        `sizes` gives the rows of each input whose first axis is None: one number for each of its
        owners alike, or a dict by owner. For `mpc.CLIENTS` it gives their number.
        """
        declaration, chosen = self._declaration, Options.parse(options)
        given: dict[Slot, object] = {}
        for name, size in _by_name({} if sizes is None else sizes, "sizes").items():
            owners = declaration.owners(name)
            by_owner = size if isinstance(size, Mapping) else dict.fromkeys(owners, size)
            given |= {declaration.slot(name, owner): rows for owner, rows in by_owner.items()}
        rows = declaration.rows(given, "the plan needs the number of rows in sizes")
        return Plan(Job(declaration, rows, chosen))

    def submit(
        self,
        values: Mapping[str, Any],
        peers: Sequence[str | PathLike[str]],
        identity: str | PathLike[str] | None = None,
        *,
        encoding: str | None = None,
        date_order: str | None = None,
    ) -> bytes:
        """Makes one contributor's submission to the one input in `values`, with no connection.

        `peers` are the files of all parties' cards. `identity` is a folder from `cotally init`,
        with whose key it is signed.
        """
        from cotally.submissions.making import submission

        folder = None if identity is None else Path(identity)
        given = _by_name(values, "values")
        read = self._reader(Options.parse({"encoding": encoding, "date_order": date_order}))
        return submission(self._declaration, given, read, [*map(Path, peers)], folder)

    def _reader(self, options: Options) -> Callable[[str, str, Declared, Any], Any]:
        return functools.partial(from_value, reading=Reading.of(self._declaration.inputs, options))

    def _prepare(self, values: Mapping[str, Any], options: Options) -> tuple[Job, Arrays]:
        declaration = self._declaration
        given: dict[Slot, object] = {}
        for name, value in _by_name(values, "values").items():
            owners, declared = declaration.owners(name), declaration.inputs[name]
            if not (isinstance(declared, Input) and isinstance(declared.owner, tuple)):
                given[Slot(name, owners[0])] = value
            elif isinstance(value, Mapping):
                given |= {declaration.slot(name, owner): part for owner, part in value.items()}
            else:
                example = ", ".join(f"{owner!r}: ..." for owner in owners)
                raise InputError(f"the input {name} must be a dict by owner: {{{example}}}")
        declaration.require(declaration.slots(), given, "every input needs a value")
        read = self._reader(options)
        arrays: Arrays = {
            slot: sources.local(declaration, slot.name, value, options.state, read)
            if slot.owner == NOBODY
            else read(slot.name, slot.owner, declaration.inputs[slot.name], value)
            for slot, value in given.items()
        }
        return Job(declaration, rows_of(declaration, arrays), options, arrays), arrays


def _by_name(given: object, what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a dict by input name, not a {type(given).__name__}")
    return given
