"""The exponential and the logistic function on whole numbers, by a table of cubics.

Each takes x in units of 1 / FINE, and gives its result in units of 1 / ONE. It is within two
units, plus 7e-7 of the result or of its distance from 1. Beyond its table it stays in the last cell.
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
_LOWEST = -32  # From here down both are 0.

_Taylor = Callable[[Decimal], Sequence[Decimal]]


def exp(x: Any, highest: int) -> Any:
    return _evaluated(_table(_exp, highest), x)


def logistic(x: Any) -> Any:
    return _evaluated(_table(_logistic, -_LOWEST), x)


def _evaluated(table: Any, x: Any) -> Any:
    cell = np.clip(x // _WIDTH - _LOWEST * _CELLS, 0, len(table) - 1).astype(int)
    terms, t = whole(lookup(table, cell)), x % _WIDTH - _WIDTH // 2
    total = terms[:, 3]
    for n in (2, 1, 0):
        total = total * t + terms[:, n] * _WIDTH ** (3 - n)
    return total // _WIDTH**3


@functools.cache
def _table(taylor: _Taylor, highest: int) -> Any:
    """In decimal arithmetic, so that every machine records the same numbers."""
    with localcontext(Context(prec=30)):
        cells = range(_LOWEST * _CELLS, highest * _CELLS)
        rows = (taylor((cell + Decimal("0.5")) / _CELLS) for cell in cells)
        found = [[round(c * ONE / _CELLS**n) for n, c in enumerate(row)] for row in rows]
    return np.array(found, float)


def _exp(x: Decimal) -> Sequence[Decimal]:
    y = x.exp()
    return y, y, y / 2, y / 6


def _logistic(x: Decimal) -> Sequence[Decimal]:
    y = 1 / (1 + (-x).exp())
    slope = y * (1 - y)
    return y, slope, slope * (1 - 2 * y) / 2, slope * (1 - 6 * slope) / 6
