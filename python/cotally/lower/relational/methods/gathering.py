"""Rows at secret numbers, as in `df.loc[df.groupby("team")["pay"].idxmax()]`."""

from dataclasses import dataclass

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import refuse
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant
from cotally.lower.relational.cells import checks, hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import Numbered, RowSet
from cotally.lower.relational.tables import moving
from cotally.lower.relational.tables.frames import Series, Table


@dataclass(frozen=True, eq=False)
class RowNumbers(Column):
    """What `idxmax` or `idxmin` gave by group.

    No row occurs twice in it, so it picks rows as a mask does, and the analysis takes it for one.
    Numbers that a program has worked out could ask for one row over and over.
    """

    given: Ints | None = None


def are_numbers(key: Series) -> bool:
    column = key._column
    if not isinstance(column, RowNumbers) or column.value.missing is not None:
        return False
    return column.given is not None and column.value.ints.is_same(column.given)


def at_numbers(table: Table, numbers: Series) -> Table:
    """There is a row for each of `numbers`."""
    rows, wanted, value = table._rows, numbers._rows, numbers._column.value
    rows.require_numbers()
    if not isinstance(rows.index, Numbered) or rows.labels is None:
        raise refuse(
            "loc takes secret row numbers only for an input's own rows, before any merge, sort or "
            "max_rows; write .sort_values(name).groupby(keys).head(1), or filter with a mask"
        )
    inside = int_arithmetic.multiply(
        compare.flip(compare.is_negative(value.ints)),
        compare.less(value.ints, constant(rows.length)),
    )
    at = int_arithmetic.multiply(value.ints, inside).narrow(Interval(0, max(rows.length - 1, 0)))

    def gathered(x: Ints) -> Ints:
        return moving.at(x, at) if rows.length else constant(0, at.shape)

    exists = int_arithmetic.multiply(inside, gathered(rows.bits))
    checks.raise_unless(
        compare.flip(int_arithmetic.multiply(wanted.bits, compare.flip(exists))),
        "whether every row that loc asks for is there",
        "loc asks for a row that the table does not have, or that was filtered out",
    )
    index = Numbered(rows.sources, rising=False, order=wanted.order)
    found = RowSet(wanted.length, index, wanted.present, unordered=wanted.unordered)
    return table._each(lambda column: hashes.carried(column, gathered), found)
