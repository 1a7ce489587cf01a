"""The error function, and the logarithm of its complement, by a Taylor polynomial for each eighth.

The coefficients are worked out in decimal arithmetic, so that every party gets the same ones.
"""

import functools
import math
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from typing import TypeAlias

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import public
from cotally.lower.core.layout import Array
from cotally.lower.core.lookups import lookup
from cotally.lower.numbers import scaling
from cotally.lower.numbers.values import Value
from cotally.lower.numeric import fixed
from cotally.lower.numeric.tabulation import tabulated

_Series: TypeAlias = list[Decimal]  # In u, of a function at (piece + u) / 8.

VANISHING = 28  # From here on, erfc is below the smallest float.
_PIECE_BITS = 3
_PIECES = 1 << _PIECE_BITS
_GUARD_BITS = 4
_SLOPE_BITS = 7  # Neither function is steeper than 2**7.


def saturation(accuracy: int) -> int:
    """From here on erf is 1, to far more than so many bits."""
    return math.isqrt(accuracy + _GUARD_BITS) + 1


@tabulated
def erf(x: Value, accuracy: int) -> Value:
    """Within 2**-accuracy, for `x` no larger in size than `saturation`."""
    return _evaluated(x, _table(_erf, accuracy), accuracy, 1)


@tabulated
def log2_erfc(x: Value, accuracy: int) -> Value:
    """Within 2**-accuracy, for `x` from minus `saturation` to `VANISHING`."""
    return _evaluated(x, _table(_log2, accuracy), accuracy, _SLOPE_BITS)


def _evaluated(x: Value, table: Array, accuracy: int, slope_bits: int) -> Value:
    """Horner's rule for |u| <= 1/2, which halves each earlier error.

    In units of the guard bits, rounding x adds 1, the coefficients 1, the shifts 2 and the terms
    that are left out 1. That is below half a unit of the result, so the last rounding does not pass
    a number of its grid that bounds the function.
    """
    bits = accuracy + _GUARD_BITS + slope_bits
    x = scaling.onto_grid(x, bits)
    units, by = int_arithmetic.multiply(x.ints, (1 << bits) // x.denominator), bits - _PIECE_BITS
    piece, rest = compare.cut(int_arithmetic.add(units, 1 << (by - 1)), by)
    rest = int_arithmetic.subtract(rest, 1 << (by - 1))
    index = int_arithmetic.add(piece, saturation(accuracy) * _PIECES + 1)
    row, reached = lookup(public(table), index), table[index.interval.low : index.interval.high + 1]
    total, *lower = (
        row.along(x.ndim, n).narrow(Interval(reached[:, n].min(), reached[:, n].max()))
        for n in reversed(range(table.shape[1]))
    )
    for coefficient in lower:
        step = compare.shift_right(int_arithmetic.multiply(total, rest), by)
        total = int_arithmetic.add(coefficient, step)
    # Both functions are monotonic, so the next piece on either side bounds them.
    low, high = sorted(table[[index.interval.low - 1, index.interval.high + 1], 0])
    bounds = Interval(low >> _GUARD_BITS, -(-high >> _GUARD_BITS))
    return Value(fixed.nearest_shift(total, _GUARD_BITS).narrow(bounds), "real", 1 << accuracy)


@functools.lru_cache(8)
def _table(function: Callable[[_Series], _Series], accuracy: int) -> Array:
    """A row of coefficients for each piece, and for one more at either end."""
    unit, first = 1 << (accuracy + _GUARD_BITS), -saturation(accuracy) * _PIECES - 1
    last = VANISHING * _PIECES + 1 if function is _log2 else -first
    with localcontext(Context(prec=accuracy // 3 + 20)):
        # At |u| = 1/2 each further term is about 16 times smaller, or more.
        rows = [function(x[: accuracy // 4 + 5]) for x in _erfc(first, last, accuracy)]
        table = np.array([[round(term * unit) for term in row] for row in rows], object)
    while abs(table[:, -1]).max() < 2 ** (table.shape[1] - 2):  # It adds under half a unit.
        table = table[:, :-1]
    return table


def _erfc(first: int, last: int, accuracy: int) -> list[_Series]:
    """Integrates exp(-x²) from far on the right, where nothing is left of it."""
    start = math.isqrt(last**2 + (accuracy + 20) * _PIECES**2) + 1
    found, area = {}, Decimal(0)
    for piece in range(start, first - 1, -1):
        before, term, series = Decimal(0), (Decimal(-(piece**2)) / _PIECES**2).exp(), [area]
        for n in range(1, accuracy // 2 + 40):
            series.append(-term / n)
            before, term = term, -2 * (piece * term + before) / (n * _PIECES**2)
        found[piece], area = series, sum(series[::2], -sum(series[1::2], Decimal(0)))
    return [[term / found[0][0] for term in found[piece]] for piece in range(first, last + 1)]


def _erf(erfc: _Series) -> _Series:
    return [1 - erfc[0], *(-term for term in erfc[1:])]


def _log2(y: _Series) -> _Series:
    """From y · (log y)' = y'."""
    terms = [y[0].ln()]
    for n in range(1, len(y)):
        terms.append((n * y[n] - sum(k * terms[k] * y[n - k] for k in range(1, n))) / (n * y[0]))
    ln_2 = Decimal(2).ln()
    return [term / ln_2 for term in terms]
