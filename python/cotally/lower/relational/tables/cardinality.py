"""Which table of a merge has a limit on its repeated keys, and what that limit is."""

from collections.abc import Sequence

from cotally.lower.core.graph import refuse
from cotally.lower.owners import store
from cotally.lower.relational.cells import repeats
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.repeats import Limit
from cotally.lower.relational.cells.rows import RowSet

_MOST_PLACES = 1000
_LOPSIDED = 4
DECLARE = "declare mpc.Key(max_repeats=...) in one of the tables, before any concat or merge of it"

_UNIQUE = {"many_to_one": ("right",), "one_to_many": ("left",), "one_to_one": ("left", "right")}
_SHORT = {"m:1": "many_to_one", "1:m": "one_to_many", "1:1": "one_to_one", "m:m": "many_to_many"}


def limits(
    how: str,
    validate: str | None,
    rows: Sequence[RowSet],
    keys: Sequence[Sequence[Column]] | None,
) -> dict[str, Limit]:
    """By side. The run checks them. `keys` is None for a merge on an index."""
    kind = _SHORT.get(validate or "", validate)
    if kind in _UNIQUE:
        return dict.fromkeys(_UNIQUE[kind], Limit(1))
    if kind not in (None, "many_to_many"):
        raise ValueError(f"validate must be one of {', '.join(_SHORT.values())}, not {validate!r}")
    known = _known(how, rows, keys) if keys else {}
    # Unless the right table's keys are unique, its order becomes part of the result's.
    if not kind and rows[1].unordered and known.get("left") == Limit(1):
        del known["left"]
    if not known and kind:
        raise refuse(
            f"a many_to_many merge needs a public limit on its size; {DECLARE}, or make one "
            "table's keys unique first, with groupby or drop_duplicates"
        )
    if not known:
        return {"right": Limit(1)}
    others = {"left": rows[1].length, "right": rows[0].length}
    side = min(known, key=lambda x: 0 if known[x].most == 1 else known[x].most * others[x])
    is_lopsided = others["right"] >= max(
        _LOPSIDED * others["left"], min(store.FEWEST_KEYS.values())
    )
    if how == "inner" and is_lopsided and "left" in known and known["left"].most == 1:
        side = "left"  # A store's cost lies with the rows that ask.
    if (most := known[side].most) > _MOST_PLACES:
        raise refuse(
            f"a key may occur {most:,} times in the {side} table, and a merge takes at most "
            f"{_MOST_PLACES:,}; aggregate that table first, or say with validate= which is unique"
        )
    return {side: known[side]}


def _known(how: str, rows: Sequence[RowSet], keys: Sequence[Sequence[Column]]) -> dict[str, Limit]:
    """The right table comes first, since it is the cheaper choice."""
    left, right = (repeats.limit(x.repeats, each) for x, each in zip(rows, keys, strict=True))
    count = None if right else repeats.counted(keys[1])
    if count == 1 or (count and rows[1].present is None):
        right = Limit(count)
    # With unique keys on the right, a left merge keeps a plain table's rows, and hides none.
    if not left and right != Limit(1) and how != "left" and repeats.counted(keys[0]) == 1:
        left = Limit(1)
    sides = (("right", right, rows[1].length), ("left", left, rows[0].length))
    return {side: x._replace(most=max(min(x.most, n), 1)) for side, x, n in sides if x}
