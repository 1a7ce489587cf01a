"""What is known of how often a table's rows repeat their keys. A merge picks its method by it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cotally.lower.core.ints import Ints
from cotally.lower.relational.cells import hashes, texts
from cotally.lower.relational.cells.columns import Column


class Repeats(NamedTuple):
    """At most so many present rows agree in all these columns. Rows with gaps may be more."""

    columns: tuple[Column, ...]
    most: int


def most(known: Iterable[Repeats], keys: Sequence[Column]) -> int | None:
    fitting = (x for x in known if all(_place(column, keys) is not None for column in x.columns))
    return min((x.most for x in fitting), default=None)


def counted(keys: Sequence[Column]) -> int | None:
    """The most rows that agree in these keys, hidden ones included, if the keys are public."""
    if not all(x.is_public for key in keys for x in (*_codes(key), key.value.gaps)):
        return None
    parts = [x.broadcast(keys[0].shape) for x in hashes.identities(keys)]
    if not all(x.is_public for x in parts):
        return None
    return max(Counter(zip(*(x.values().tolist() for x in parts), strict=True)).values(), default=1)


def carried(
    known: Iterable[Repeats], before: Sequence[Column], after: Sequence[Column], times: int = 1
) -> tuple[Repeats, ...]:
    """For the same columns once their rows have moved, each to at most so many places."""
    found = []
    for each in known:
        places = [at for column in each.columns if (at := _place(column, before)) is not None]
        if len(places) == len(each.columns):
            found.append(Repeats(tuple(after[at] for at in places), each.most * times))
    return tuple(found)


def _place(column: Column, among: Sequence[Column]) -> int | None:
    """Where it is, with the same gaps or with none."""
    ours = _codes(column)
    for at, other in enumerate(among):
        theirs, gaps = _codes(other), other.value.missing
        if (
            len(ours) == len(theirs)
            and all(map(Ints.is_same, ours, theirs))
            and column.value.ratio is other.value.ratio
            and (gaps is None or gaps.is_same(column.value.gaps))
        ):
            return at
    return None


def _codes(column: Column) -> Sequence[Ints]:
    return column.limbs if isinstance(column, texts.TextColumn) else [column.value.ints]
