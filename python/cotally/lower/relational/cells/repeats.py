"""What is known of how often a table's rows repeat their keys. A merge picks its method by it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cotally.lower.core.ints import Ints
from cotally.lower.relational.cells import hashes, texts
from cotally.lower.relational.cells.columns import Column


class Limit(NamedTuple):
    most: int  # Present rows with the same keys.
    but_gaps: bool = False  # Whether those with a missing key may be more.


class Repeats(NamedTuple):
    keys: tuple[Column, ...]
    limit: Limit


def limit(known: Iterable[Repeats], keys: Sequence[Column]) -> Limit | None:
    fitting = (x.limit for x in known if all(place(key, keys) is not None for key in x.keys))
    found = min(fitting, default=None)
    return Limit(found.most) if found and not any(key.value.missing for key in keys) else found


def counted(keys: Sequence[Column]) -> int | None:
    """The most rows that agree in these keys, hidden ones included, if the keys are public."""
    if not all(x.is_public for key in keys for x in (*texts.numbers_of(key), key.value.gaps)):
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
    for keys, (most, but_gaps) in known:
        moved = tuple(after[at] for key in keys if (at := place(key, before)) is not None)
        if len(moved) == len(keys):
            found.append(Repeats(moved, Limit(most * times, but_gaps)))
    return tuple(found)


def place(column: Column, among: Sequence[Column]) -> int | None:
    """Where it is, with the same gaps or with none."""
    ours = texts.numbers_of(column)
    for at, other in enumerate(among):
        theirs, gaps = texts.numbers_of(other), other.value.missing
        if (
            len(ours) == len(theirs)
            and all(map(Ints.is_same, ours, theirs))
            and column.value.ratio is other.value.ratio
            and (gaps is None or gaps.is_same(column.value.gaps))
        ):
            return at
    return None
