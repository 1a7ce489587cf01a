"""The exponential and the logistic function on whole numbers, by a table of cubics.

Each takes x in units of 1 / FINE, and gives its result in units of 1 / ONE. It is within two
units, plus 7e-7 of the result or of its distance from 1. Beyond the table it keeps to an end cell.
"""

import functools
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from cotally.frontend.functions import lookup
from cotally.stats.whole import whole

FINE = 2**26
ONE = 2**44
_CELLS = 8  # From one whole x to the next.
_WIDTH = FINE // _CELLS
LOWEST = -32  # From here down both are 0.

_Taylor = Callable[[Decimal], Sequence[Decimal]]


def exp(x: Any, lowest: int, highest: int, one: int = ONE) -> Any:
    cell, t = _split(x)
    # Two cells share a row, since an index with over 256 values would count as an identifier.
    table = _table(_sixth_of_exp, lowest, highest, 8 * one)
    index = _index(table, cell, lowest)
    pair = whole(lookup(table.reshape(-1, 2), index // 2))
    sixth = np.where(index % 2 > 0, pair[:, 1], pair[:, 0])
    return sixth * (((t + 3 * FINE) * t + 6 * FINE**2) * t + 6 * FINE**3) // (8 * FINE**3)


def logistic(x: Any) -> Any:
    """It is symmetric, so half a table will do."""
    cell, t = _split(x)
    is_low = cell < 0
    table = _table(_logistic, LOWEST, 0, ONE)
    terms = whole(lookup(table, _index(table, -abs(cell), LOWEST)))
    t = np.where(is_low, t, -t)
    total = terms[:, 3]
    for n in (2, 1, 0):
        total = total * t + terms[:, n] * _WIDTH ** (3 - n)
    low = total // _WIDTH**3
    return np.where(is_low, low, ONE - low)


def _split(x: Any) -> tuple[Any, Any]:
    """The number of the cell, and the distance from its middle."""
    x = x + _WIDTH // 2
    return x // _WIDTH, x % _WIDTH - _WIDTH // 2


def _index(table: Any, cell: Any, lowest: int) -> Any:
    return np.clip(cell - lowest * _CELLS - 1, 0, len(table) - 1).astype(int)


@functools.cache
def _table(taylor: _Taylor, lowest: int, highest: int, one: int) -> Any:
    """In decimal arithmetic, so that every machine records the same numbers."""
    with localcontext(Context(prec=30)):
        cells = range(lowest * _CELLS + 1, highest * _CELLS + 1)
        rows = (taylor(Decimal(cell) / _CELLS) for cell in cells)
        found = [[round(c * one / _CELLS**n) for n, c in enumerate(row)] for row in rows]
    return np.array(found, float)


def _sixth_of_exp(x: Decimal) -> Sequence[Decimal]:
    return [x.exp() / 6]


def _logistic(x: Decimal) -> Sequence[Decimal]:
    y = 1 / (1 + (-x).exp())
    slope = y * (1 - y)
    return y, slope, slope * (1 - 2 * y) / 2, slope * (1 - 6 * slope) / 6
