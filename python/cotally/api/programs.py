"""`@program`, and what can be done with a program from Python."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from cotally.errors import InputError, ProgramError
from cotally.frontend.python import Function, declare_function
from cotally.io import parameters
from cotally.io.inputs import Reading, from_value
from cotally.options import Options
from cotally.party import sources
from cotally.party.job import Arrays, Job, rows_of
from cotally.party.result import Result
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.types import Align, Bytes, Declared, Input, Param

if TYPE_CHECKING:  # What only some calls need is imported late, to keep start-up short.
    from cotally.api.plan import Plan

Sizes: TypeAlias = Mapping[str, int | Mapping[str, int]]


def program(
    inputs: Mapping[str, Declared | Param] | None = None,
    *,
    parties: Sequence[str] | None = None,
    precision: int = 6,
    field: int | None = None,
    align: Align | None = None,
) -> Callable[[Callable[..., Any]], Program]:
    """Makes a joint computation of a NumPy function that returns a dict of outputs.

    `inputs` declares each parameter. `parties` are those who compute; left out, they are the
    inputs' owners in order. Inexact operations are right to `precision` decimals. `field` (64, 128
    or 256 bits) overrides the compiler's choice. With `align`, two owners learn which keys their
    tables share, and the function gets only those rows.
    """
    if not isinstance(inputs, Mapping) or not inputs:
        raise ProgramError(
            "a program must declare its inputs, as in "
            '@mpc.program(inputs={"x": mpc.Input("alice", mpc.Int(0, 100)), ...})'
        )
    settings = parties, precision, field, align
    return lambda function: Program(declare_function(function, inputs, *settings))


def load(path: str | PathLike[str]) -> Program:
    """Reads a study, which `cotally compile` or `Program.save` wrote. It runs no code."""
    from cotally.lower import replay

    return Program(replay.load(Path(path)))


class Program:
    """A function that parties compute together. Calling it runs the function on plain data."""

    def __init__(self, declaration: Declaration) -> None:
        if isinstance(declaration.body, Function):
            functools.update_wrapper(self, declaration.body.function, updated=())
        self._declaration = declaration

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        from cotally.api.plain_elements import with_binary_elements
        from cotally.frontend.clear import in_field
        from cotally.lower.binary.strings import with_operators

        declaration, body = self._declaration, self._declaration.body
        if not isinstance(body, Function):
            raise ProgramError("a study has no Python function to call; use its simulate method")
        if declaration.values:
            given = inspect.signature(body.function).bind_partial(*args, **kwargs).arguments
            for name in declaration.values.keys() - given.keys() - kwargs.keys():
                kwargs[name] = parameters.plain(declaration.params[name], declaration.values[name])
        if declaration.align:
            from cotally.api.plain_alignment import with_common_rows

            args, kwargs = with_common_rows(declaration, body.function, args, kwargs)
        if any(isinstance(declared.type, Bytes) for declared in declaration.inputs.values()):
            args = tuple(map(with_operators, args))
            kwargs = {name: with_operators(x) for name, x in kwargs.items()}
        with in_field(declaration.field):
            return with_binary_elements(declaration, body.function, args, kwargs)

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
        self, sizes: Sizes | None = None, params: Mapping[str, Any] | None = None, **options: Any
    ) -> Plan:
        """Says who learns what, and what it will cost.

        `sizes` gives the rows of each input whose first axis is None: one number for each of its
        owners alike, or a dict by owner. For `mpc.CLIENTS` it gives their number. `params` has the
        values of parameters.
        """
        from cotally.api.plan import Plan

        chosen = Options.parse(options)
        declaration = self._given(_by_name(params or {}, "params"), "give it in params", chosen)
        rows = declaration.rows(self._by_slot(sizes), "the plan needs the number of rows in sizes")
        return Plan(Job(declaration, rows, chosen))

    def save(self, path: str | PathLike[str], sizes: Sizes | None = None) -> None:
        """Writes the program as a study, which `mpc.load` and every command take.

        It serves any row counts, but for those in `sizes`. A function that uses a row count as a
        Python number needs them.
        """
        from cotally.api.saving import save_study

        save_study(self._declaration, self._by_slot(sizes), Path(path))

    def party(
        self,
        values: Mapping[str, Any],
        *,
        dir: str | PathLike[str],
        peers: Sequence[str | PathLike[str]],
        approve: Literal[True] | Callable[[Plan], bool],
        listen: str | None = None,
        roster: Sequence[str | PathLike[str]] = (),
        least: int | None = None,
        again: bool = False,
        **options: Any,
    ) -> Result:
        """Runs one party, as `cotally party` does, with its folder and the other parties' cards.

        `values` holds this party's own inputs and the parameters; submissions are a folder. Once
        the peers agree, `approve` gets the `Plan`, and no secret moves unless it gives True.
        """
        from cotally.api.party import take_part

        chosen = Options.parse(options)
        declaration, inputs = self._split(values, chosen)
        read = functools.partial(self._read, declaration, options=chosen)
        place, admitting = (dir, peers, listen), (roster, least, again)
        return take_part(declaration, chosen, inputs, read, place, admitting, approve)

    def submit(
        self,
        values: Mapping[str, Any],
        peers: Sequence[str | PathLike[str]],
        identity: str | PathLike[str] | None = None,
        *,
        codes: Sequence[str] = (),
        encoding: str | None = None,
        date_order: str | None = None,
    ) -> bytes:
        """Makes one contributor's submission to the one input in `values`, with no connection.

        `peers` are the files of all parties' cards. `identity` is a folder from `cotally init`,
        with whose key it is signed. `codes` has the invitation code from each party that invites.
        """
        from cotally.party.contributing import submission

        folder = None if identity is None else Path(identity)
        given = _by_name(values, "values")
        read = self._reader(Options.parse({"encoding": encoding, "date_order": date_order}))
        return submission(self._declaration, given, read, [*map(Path, peers)], folder, codes)

    def _by_slot(self, sizes: Sizes | None) -> dict[Slot, object]:
        given: dict[Slot, object] = {}
        for name, size in _by_name({} if sizes is None else sizes, "sizes").items():
            owners = self._declaration.owners(name)
            by_owner = size if isinstance(size, Mapping) else dict.fromkeys(owners, size)
            given |= {self._declaration.slot(name, x): rows for x, rows in by_owner.items()}
        return given

    def _given(self, params: Mapping[str, Any], what: str, options: Options) -> Declaration:
        return self._declaration.given(params, what, Reading.of({}, options))

    def _reader(self, options: Options) -> Callable[[str, str, Declared, Any], Any]:
        return functools.partial(from_value, reading=Reading.of(self._declaration.inputs, options))

    def _prepare(self, values: Mapping[str, Any], options: Options) -> tuple[Job, Arrays]:
        declaration, inputs = self._split(values, options)
        given: dict[Slot, object] = {}
        for name, value in inputs.items():
            owners, declared = declaration.owners(name), declaration.inputs[name]
            if not (isinstance(declared, Input) and isinstance(declared.owner, tuple)):
                given[Slot(name, owners[0])] = value
            elif isinstance(value, Mapping):
                given |= {declaration.slot(name, owner): part for owner, part in value.items()}
            else:
                example = ", ".join(f"{owner!r}: ..." for owner in owners)
                raise InputError(f"the input {name} must be a dict by owner: {{{example}}}")
        declaration.require(declaration.slots(), given, "every input needs a value")
        arrays = self._read(declaration, given, options)
        return Job(declaration, rows_of(declaration, arrays), options, arrays), arrays

    def _split(
        self, values: Mapping[str, Any], options: Options
    ) -> tuple[Declaration, dict[str, Any]]:
        """The declaration with its parameters' values, and the inputs."""
        inputs = dict(_by_name(values, "values"))
        params = {name: inputs.pop(name) for name in self._declaration.params if name in inputs}
        return self._given(params, "give it in values", options), inputs

    def _read(
        self, declaration: Declaration, given: Mapping[Slot, object], options: Options
    ) -> Arrays:
        read = self._reader(options)
        return {
            slot: sources.local(declaration, slot.name, value, options.state, read)
            if slot.owner == NOBODY
            else read(slot.name, slot.owner, declaration.inputs[slot.name], value)
            for slot, value in given.items()
        }


def _by_name(given: object, what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a dict by input name, not a {type(given).__name__}")
    return given
