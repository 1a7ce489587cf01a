"""How much memory a job will take, and whether it fits. The figures are fitted to real runs."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from cotally import _engine, machine
from cotally.errors import ProgramError
from cotally.lower.traced.compiled import Compiled
from cotally.options import Network, Options
from cotally.study.declaration import NOBODY, Declaration, Slot
from cotally.types import Column, Key, Table, Text, coding_of

_INTERPRETER_BYTES = 52_000_000  # With NumPy.
_LIBRARY_BYTES = {"pandas": 35_000_000, "pyarrow": 45_000_000}  # pandas loads pyarrow if it can.
_BYTES_A_ROW_BEING_READ = 110
_BYTES_A_CELL_BEING_READ = 25
_BYTES_A_ROW_LEFT_BY_READING = 50  # Freed, but kept by the allocator.
_BYTES_AN_INPUT_PACKED = 8
_BYTES_AN_OUTPUT_VALUE = 48
_BYTES_AN_INSTRUCTION = 1_500
_BYTES_A_CIRCUIT = 25_000  # Under all the placements that are priced.
_BYTES_A_FURTHER_PEER = 4_000_000  # Its connection's buffers, and the state of its OTs.


class Job(Protocol):
    """What counts of a `party.job.Job`, which checks its own memory."""

    declaration: Declaration
    rows: Mapping[Slot, int]
    options: Options
    compiled: Compiled
    sources: dict[str, Any]

    def priced(self, estimate: _engine.Estimate) -> _engine.Estimate: ...


def peak_bytes(job: Job, estimate: _engine.Estimate) -> int:
    """For the party that needs the most."""
    parties = job.declaration.parties
    return max(_process_bytes(job, estimate, [party], estimate["peak_bytes"]) for party in parties)


def check_party(job: Job, estimate: _engine.Estimate, party: str) -> None:
    """Peers set the sizes too, and running out of memory would end the process unexplained."""
    size = _process_bytes(job, estimate, [party], estimate["peak_bytes"])
    if size > machine.memory() and _is_from_stock(job, estimate):
        size = _process_bytes(job, estimate, [party], estimate["array_bytes"])
    require_memory(size, "this party needs about")


def check_all_parties(job: Job, estimate: _engine.Estimate) -> None:
    """On one machine they share the libraries and the inputs."""
    parties = job.declaration.parties
    size = _process_bytes(job, estimate, parties, len(parties) * estimate["peak_bytes"])
    remedy = "use fewer rows or threads, or run each party on a machine of its own"
    require_memory(size, f"the {len(parties)} parties together need about", remedy)


def require_memory(size: int, what: str, remedy: str = "use fewer rows") -> None:
    if problem := machine.shortage(f"at these sizes {what}", size, remedy):
        raise ProgramError(problem)


def _is_from_stock(job: Job, negotiated: _engine.Estimate) -> bool:
    """The engine's peak includes making the material, which is also most of a run's traffic."""
    link = negotiated["network"]
    options = replace(job.options, network=Network(*link) if link else None)
    afresh = job.priced(job.compiled.code.estimate(options.for_engine(1)))
    return 2 * negotiated["bytes_sent"] < afresh["bytes_sent"]


def _process_bytes(
    job: Job, estimate: _engine.Estimate, parties: Sequence[str], engine_bytes: int
) -> int:
    """Of a process that reads these parties' inputs."""
    tables = [each for party in parties for each in _tables(job, party)]
    held = sum(rows * sum(map(_code_bytes, columns)) for rows, columns in tables)
    submitted = filter(job.declaration.is_submitted, job.sources)
    held += sum(job.sources[name].bytes_held(job.compiled.field_bits) for name in submitted)
    reading = max(
        (n * (_BYTES_A_ROW_BEING_READ + len(x) * _BYTES_A_CELL_BEING_READ) for n, x in tables),
        default=0,
    )
    instructions = estimate["instructions"]
    outputs = sum(math.prod(x.shape) * max(len(x.parts), 1) for x in job.compiled.reveals)
    running = (
        engine_bytes
        + len(parties) * (len(job.declaration.parties) - 2) * _BYTES_A_FURTHER_PEER
        + max((rows for rows, _ in tables), default=0) * _BYTES_A_ROW_LEFT_BY_READING
        + sum(rows * len(columns) for rows, columns in tables) * _BYTES_AN_INPUT_PACKED
        + outputs * _BYTES_AN_OUTPUT_VALUE
        + len(instructions) * _BYTES_AN_INSTRUCTION
        + sum(cost["gates"] > 0 for cost in instructions) * _BYTES_A_CIRCUIT
    )
    libraries = sum(size for name, size in _LIBRARY_BYTES.items() if name in sys.modules)
    return _INTERPRETER_BYTES + libraries + held + max(running, reading)


def _tables(job: Job, party: str) -> Iterator[tuple[int, list[Column]]]:
    """The rows and columns of each of its own inputs. An array counts as one column."""
    for slot in job.declaration.slots(party):
        declared, rows = job.declaration.inputs[slot.name], job.rows.get(slot)
        if slot.owner == NOBODY:
            continue
        if isinstance(kind := declared.type, Table):
            yield (kind.max_rows or 0) if rows is None else rows, [*kind.columns.values()]
        elif isinstance(kind, Key | Text):  # The engine's estimate covers arrays of numbers.
            yield math.prod((rows or 0) if n is None else n for n in declared.shape), [kind]


def _code_bytes(kind: Column) -> int:
    """A code that is wider than 64 bits is one of Python's integers."""
    coding = coding_of(kind)
    widest = max(coding.high, ~coding.low)
    return 8 + kind.missing + (-(-sys.getsizeof(widest) // 16) * 16 if widest >> 63 else 0)
