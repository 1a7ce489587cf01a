"""How much memory one party's process will take. The figures are fitted to real runs."""

from __future__ import annotations

import math

from cotally import _engine
from cotally.party.job import Job
from cotally.study.declaration import NOBODY
from cotally.types import Table

_INTERPRETER_BYTES = 52_000_000  # With NumPy.
_PANDAS_BYTES = 55_000_000
_BYTES_A_CELL_BEING_READ = 160
_BYTES_A_VALUE_HELD = 8
_BYTES_AN_OUTPUT_VALUE = 48
_BYTES_AN_INSTRUCTION = 1_500
_BYTES_A_CIRCUIT = 25_000  # Under all the placements that are priced.


def peak_bytes(job: Job, estimate: _engine.Estimate) -> int:
    """For the party that needs the most."""
    declaration, instructions = job.declaration, estimate["instructions"]
    has_tables = any(isinstance(each.type, Table) for each in declaration.inputs.values())
    cells = max(_count_cells(job, party) for party in declaration.parties)
    outputs = sum(math.prod(x.shape) * max(len(x.parts), 1) for x in job.compiled.reveals)
    running = (
        estimate["peak_bytes"]
        + cells * _BYTES_A_VALUE_HELD
        + outputs * _BYTES_AN_OUTPUT_VALUE
        + len(instructions) * _BYTES_AN_INSTRUCTION
        + sum(cost["gates"] > 0 for cost in instructions) * _BYTES_A_CIRCUIT
    )
    libraries = _INTERPRETER_BYTES + (_PANDAS_BYTES if has_tables else 0)
    return libraries + max(running, cells * _BYTES_A_CELL_BEING_READ)


def _count_cells(job: Job, party: str) -> int:
    """Of its own tables. The engine's estimate covers other inputs."""
    count = 0
    for slot in job.declaration.slots(party):
        table = job.declaration.inputs[slot.name].type
        if isinstance(table, Table) and slot.owner != NOBODY:
            count += job.rows.get(slot, table.max_rows or 0) * len(table.columns)
    return count
