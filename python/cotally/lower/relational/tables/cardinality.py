"""Which table of a merge has a limit on its repeated keys, and what that limit is."""

from collections.abc import Sequence

from cotally.lower.core.graph import refuse
from cotally.lower.relational.cells import repeats
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.rows import RowSet

MOST_COPIES = 1000
DECLARE = "declare mpc.Key(max_repeats=...) in one of the tables"

_UNIQUE = {"many_to_one": ("right",), "one_to_many": ("left",), "one_to_one": ("left", "right")}
_SHORT = {"m:1": "many_to_one", "1:m": "one_to_many", "1:1": "one_to_one", "m:m": "many_to_many"}


def limits(
    how: str,
    validate: str | None,
    rows: Sequence[RowSet],
    keys: Sequence[Sequence[Column]] | None,
) -> dict[str, int]:
    """The most rows with one key, by side. The run checks them. `keys` is None for an index."""
    kind = _SHORT.get(validate or "", validate)
    if kind in _UNIQUE:
        return dict.fromkeys(_UNIQUE[kind], 1)
    if kind not in (None, "many_to_many"):
        raise ValueError(f"validate must be one of {', '.join(_SHORT.values())}, not {validate!r}")
    known = _known(how, rows, keys) if keys else {}
    if not known and kind:
        raise refuse(
            f"a many_to_many merge needs a public limit on its size; {DECLARE}, and merge on that "
            "column, or make one table's keys unique first, with groupby or drop_duplicates"
        )
    if not known:
        return {"right": 1}
    others = {"left": rows[1].length, "right": rows[0].length}
    side = min(known, key=lambda x: 0 if known[x] == 1 else known[x] * others[x])
    if known[side] > MOST_COPIES:
        raise refuse(
            f"a key may occur {known[side]:,} times in the {side} table, and a merge takes at most "
            f"{MOST_COPIES:,}; aggregate that table first, or say with validate= which is unique"
        )
    return {side: known[side]}


def _known(how: str, rows: Sequence[RowSet], keys: Sequence[Sequence[Column]]) -> dict[str, int]:
    """The right table comes first, since it is the cheaper choice."""
    left, right = (repeats.most(x.repeats, each) for x, each in zip(rows, keys, strict=True))
    if right is None and (count := repeats.counted(keys[1])):
        right = count if count == 1 or rows[1].present is None else None
    # With unique keys on the right, a left merge keeps a plain table's rows, and hides none.
    if left is None and right != 1 and how != "left" and repeats.counted(keys[0]) == 1:
        left = 1
    sides = (("right", right, rows[1]), ("left", left, rows[0]))
    return {side: max(min(most, x.length), 1) for side, most, x in sides if most}
