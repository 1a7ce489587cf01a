"""The order of groups' first rows, for about one product in 16 rows for each group."""

import math

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant, public

_WORD = 16


def order(members: Ints) -> Ints:
    """Takes a bit for each row and group, with at most one 1 in a row. Empty groups come last.

    A group's bits are packed into words, earliest row highest. Of two groups that start in the same
    word, the one with the greater word then starts first.
    """
    rows, groups = members.shape
    side = math.isqrt(max(rows - 1, 0) // _WORD) + 1
    count = side * side
    padded = concatenate([members, constant(0, (count * _WORD - rows, groups))], 0)
    weights = public(2 ** np.arange(_WORD, dtype=np.int64)[::-1].reshape(1, _WORD, 1))
    words = int_arithmetic.total(
        int_arithmetic.multiply(padded.reshape((count, _WORD, groups)), weights), 1
    )
    word = Interval(0, 2**_WORD - 1)
    square = words.narrow(word).reshape((side, side, groups))
    chosen, lines_before = _first(int_arithmetic.total(square, 1))
    line = int_arithmetic.total(
        int_arithmetic.multiply(square, chosen.reshape((side, 1, groups))), 0
    ).narrow(word)
    chosen, words_before = _first(line)
    first = int_arithmetic.total(int_arithmetic.multiply(line, chosen), 0).narrow(word)
    before = int_arithmetic.add(int_arithmetic.multiply(lines_before, side), words_before)
    return int_arithmetic.subtract(int_arithmetic.multiply(before, 2**_WORD), first)


def _first(x: Ints) -> tuple[Ints, Ints]:
    """For each column, a 1 at its first element that is not 0, and the number before that."""
    is_before = compare.is_zero(int_arithmetic.running_total(x, 0))
    earlier = concatenate([constant(1, (1, x.shape[1])), is_before], 0).along(0, range(x.shape[0]))
    return int_arithmetic.subtract(earlier, is_before).narrow(BIT), int_arithmetic.total(
        is_before, 0
    )
