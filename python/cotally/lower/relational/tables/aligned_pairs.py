"""A merge on the key of an `mpc.Align`. A row can match only the one beside it, so none moves."""

from collections.abc import Hashable
from dataclasses import replace

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.ints import Ints, constant
from cotally.lower.numbers.values import Value
from cotally.lower.relational.cells import hashes, texts
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Numbered, RowSet, Unordered
from cotally.lower.relational.tables.pairing import BY_KEY, ORIGINS, Operand, Pairs


def paired(left: Operand, right: Operand) -> Pairs | None:
    """None for any other merge."""
    places = [_place(key) for key in left.keys]
    is_whole_key = set(places) == set(range(len(current().aligned_keys)))
    if not is_whole_key or places != [_place(key) for key in right.keys]:
        return None
    is_outer = left.is_kept and right.is_kept
    lead, other = (right, left) if right.is_kept and not is_outer else (left, right)
    ours, theirs = left.table._rows, right.table._rows
    if not is_outer:
        rows = lead.table._rows if lead.is_kept else ours.filtered(theirs.bits)
    elif any(key.kind == "key" for key in left.keys):
        rows = replace(_either(ours, theirs), unordered=Unordered(BY_KEY, frozenset(left.names)))
    elif places == [*range(len(places))] and all(key.kind != "category" for key in left.keys):
        rows = _either(ours, theirs)  # The rows are in the order of their keys, as in pandas.
    else:
        return None

    origins, cells = constant(ORIGINS.index("both"), (rows.length,)), {}
    for side, opposite in ((lead, other), (other, lead)):
        own = side.table._rows
        lacking = None if rows.implies(own.bits) else own.hidden
        cells[side.side] = _blanked(side, lacking)
        if lacking is not None:
            only = constant(ORIGINS.index(f"{opposite.side}_only"))
            origins = int_arithmetic.select(lacking, only, origins)
    order = rows.order
    index = Numbered(ours.sources | theirs.sources, rows.present is None and not order, order=order)
    return Pairs(
        replace(rows.unique_in(left.keys), index=index),
        cells,
        left.keys if right.is_kept else None,
        Column(Value(origins, "int"), "category", ORIGINS),
    )


def _place(key: Column) -> int | None:
    """Which of the aligned key's columns it is, with every cell in its place."""

    def form(x: Column) -> tuple[object, ...]:
        value = x.value
        marks = (value.missing, value.ratio, value.infinities)
        return type(x), x.kind, x.labels, value.kind, value.denominator, *(m is None for m in marks)

    for at, aligned in enumerate(current().aligned_keys):
        ours, theirs = texts.numbers_of(key), texts.numbers_of(aligned)
        is_alike = form(key) == form(aligned) and len(ours) == len(theirs)
        if is_alike and all(map(Ints.is_same, ours, theirs)):
            return at
    return None


def _either(ours: RowSet, theirs: RowSet) -> RowSet:
    if ours.implies(theirs.bits) or theirs.implies(ours.bits):
        present = theirs.present if ours.implies(theirs.bits) else ours.present
    else:
        neither = int_arithmetic.multiply(compare.flip(ours.bits), compare.flip(theirs.bits))
        present = compare.flip(neither)
    return RowSet(ours.length, Numbered(frozenset()), present)


def _blanked(side: Operand, lacking: Ints | None) -> dict[Hashable, Column]:
    """Where no row lacks, a category keeps its one-hot code."""
    columns = side.table._columns.items()
    return {
        name: x if lacking is None else hashes.carried(x, lambda ints: ints, lacking)
        for name, x in columns
    }
