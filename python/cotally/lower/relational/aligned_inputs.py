"""The two tables of an `mpc.Align`, which hold only their common rows and share their key.

A key is input only if the program needs more of it than a merge of these two tables. Then both
owners input it, and it must be the same. Otherwise one of them could pass the other's row off as
another person's, in a merge with a third table.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from cotally.lower.core import int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, result_of
from cotally.lower.core.reasons import GUARD
from cotally.lower.relational import inputs
from cotally.lower.relational.cells import hashes, texts
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.tables.frames import DataFrame
from cotally.study.declaration import Declaration
from cotally.study.forms import Origin
from cotally.text import listed
from cotally.types import Input, Table


def tables(program: Declaration, rows: Mapping[tuple[str, str], int]) -> dict[str, DataFrame]:
    """`rows` has the number of common rows for both."""
    assert program.align
    graph, on, names = current(), program.align.on, program.align.tables
    known, apart = len(graph.nodes), []
    for (name, owner), table in program.aligned_tables().items():
        declared = program.inputs[name]
        assert isinstance(declared, Input)
        unpadded = Input(owner, Table(table.columns), enforce=declared.enforce)
        apart.append(cast(DataFrame, inputs.argument(name, unpadded, rows)))
    first, second = apart

    # The keys decide which rows there are. The job counts their hashes, for the whole tables.
    keys = {Origin(name, key) for name in names for key in on}
    for node in filter(graph.origins.__contains__, graph.nodes[known:]):
        if graph.origins[node] <= keys:
            graph.hashes.pop(node, None)
        graph.origins[node] |= keys

    owners = listed((slot.owner for slot in program.aligned_tables()), "or")
    fault = f"{owners} cheated: {listed(names)} were input with other keys than were aligned"
    shared = {key: _agreed(first._columns[key], second._columns[key], fault) for key in on}
    graph.aligned_keys = tuple(shared.values())
    return {
        name: DataFrame(table._rows.unique_in(shared.values()), {**table._columns, **shared})
        for name, table in zip(names, (first, second), strict=True)
    }


def _agreed(ours: Column, theirs: Column, fault: str) -> Column:
    def same(a: Ints, b: Ints) -> Ints:
        """Opening the differences shows only keys that the cheater knows."""
        if a.is_public or not a.size:
            return a
        graph, flags = current(), int_arithmetic.add(int_arithmetic.subtract(a, b), 1)
        node = graph.require(flags.node(), a.node(), a.interval, GUARD)
        graph.guards[node] = fault
        return result_of(node, a.shape)

    if ours.kind == "key":
        halves = map(same, hashes.halves(ours), hashes.halves(theirs))
        return hashes.from_halves(list(halves), None, ours.ignore_case)
    numbers = list(map(same, texts.numbers_of(ours), texts.numbers_of(theirs)))
    if isinstance(ours, texts.TextColumn):
        return texts.of_limbs(numbers, ours.max_bytes, None)
    return ours.having(replace(ours.value, ints=numbers[0]))
