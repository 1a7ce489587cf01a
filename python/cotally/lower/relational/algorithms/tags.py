"""Short tags, by which keys sort in one narrow pass where their halves take two wide ones.

A tag is the top of (f·upper + g·lower) mod 2**40. The owner of a table picks the secret factors so
that its different keys get different tags. Any key can then equal only the one with its tag, and
the *rest* of the two tells whether it does: f is odd, so tag and rest together determine the key.

Nothing rests on the owner's honesty. With bad factors, the check that its keys are unique fails.
"""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from cotally.errors import InputError
from cotally.lower.core import compare, fields, int_arithmetic
from cotally.lower.core.graph import Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array
from cotally.lower.relational.cells import hashes
from cotally.lower.relational.cells.columns import Column
from cotally.lower.relational.cells.encoders import encoded

_SEED_BITS = 18
_MIXED_BITS = hashes.HALF_BITS + _SEED_BITS + 2
_SHORTEST = 24  # With fewer bits, the factors are too small to part halves that differ by 1.
_TRIES = 1000


class Tags:
    def __init__(self, upper: Node, lower: Node) -> None:
        graph, bits = current(), _tag_bits(upper.length)
        encoders = graph.encoders[upper], graph.encoders[lower]

        def seeds(given: Any) -> Array:
            return _seeds(
                np.column_stack([encoder(given) for encoder in encoders]).astype(np.int64), bits
            )

        self._bits = bits
        self._seeds = encoded(*graph.inputs[upper], (2,), Interval(0, 2**_SEED_BITS - 1), seeds)

    def split(self, upper: Ints, lower: Ints) -> tuple[Ints, Ints]:
        """The tags and the rests of the keys with these halves."""
        f, g = (
            int_arithmetic.add(int_arithmetic.multiply(self._seeds.along(0, 0), 2), 1),
            self._seeds.along(0, 1),
        )
        mixed = int_arithmetic.add(
            int_arithmetic.multiply(f, upper), int_arithmetic.multiply(g, lower)
        )
        _, mixed = compare.cut(mixed, hashes.HALF_BITS)
        tags, below = compare.cut(mixed, hashes.HALF_BITS - self._bits)
        return tags, int_arithmetic.add(int_arithmetic.multiply(below, 2**hashes.HALF_BITS), lower)


def chosen_for(keys: Sequence[Column], present: Ints, rows: int) -> Tags | None:
    """Tags for a table whose keys will be checked to be unique, in a sort of so many rows.

    One owner must know the keys. It must know which of them are present too, or bad factors would
    make the check tell it of others' data.
    """
    if len(keys) != 1 or keys[0].kind != "key" or not keys[0].digits:
        return None
    graph, (upper, lower) = current(), (half.source for half in keys[0].digits)
    if not (isinstance(upper, Node) and isinstance(lower, Node)):
        return None
    upper, lower = (x.operands[1] if x in graph.guards else x for x in (upper, lower))
    secret = [x.source for x in (present, keys[0].value.gaps) if isinstance(x.source, Node)]
    leaves = [node for node in graph.needed_for([upper, lower, *secret]) if not node.operands]
    origins = {graph.inputs.get(node) for node in leaves if node.op != "public"}
    is_known = upper in graph.encoders and lower in graph.encoders and len(origins) == 1
    fits = _MIXED_BITS + (4 * rows).bit_length() <= fields.usual_room()
    is_short = _tag_bits(upper.length) <= hashes.HALF_BITS
    return Tags(upper, lower) if is_known and fits and is_short else None


def _tag_bits(keys: int) -> int:
    """Fewer than two pairs of keys share a tag on average, so about one try in seven succeeds."""
    return max((keys * (keys - 1) // 2).bit_length() - 1, _SHORTEST)


def _seeds(halves: Array, bits: int) -> Array:
    """They are drawn at random, so that the time this takes does not follow from the keys."""
    halves = halves[np.lexsort(halves.T)]
    halves = halves[np.r_[True, (halves[1:] != halves[:-1]).any(1)]]
    for _ in range(_TRIES):
        f, g = (secrets.randbits(_SEED_BITS) for _ in range(2))
        mixed = halves @ [2 * f + 1, g] & hashes.HALF.high
        if np.diff(np.sort(mixed >> hashes.HALF_BITS - bits)).all():
            return np.array([f, g])
    raise InputError("the keys to merge on look crafted: their hashes are too much alike")
