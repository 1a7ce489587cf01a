"""Floats as the decimals that they print as."""

from __future__ import annotations

from decimal import Decimal

import numpy as np

# The most decimals for which the type holds 10**decimals exactly, by its size in bytes.
_EXACT_POWERS = {4: 10, 8: 22}


def printed_decimal(value: float | np.floating) -> Decimal:
    if isinstance(value, float):
        return Decimal(float.__repr__(value))
    return Decimal(np.format_float_scientific(value, unique=True))


def scale_floats(values: np.ndarray, decimals: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives `values` in units of 10**-decimals, which of them are certain, and which exact.

    A float and its printed decimal differ by at most eps/2, relatively, and scaling adds at most
    as much again. So both round to one integer wherever the scaled float is further than 2 eps
    from a tie. Then no other number of units reads back as this float, and the printed decimal
    needed no rounding just if this one does.
    """
    if decimals > _EXACT_POWERS.get(values.dtype.itemsize, -1):
        nowhere = np.zeros(values.shape, bool)
        return np.zeros(values.shape, np.int64), nowhere, nowhere
    scale = float(10**decimals)
    with np.errstate(all="ignore"):
        scaled = np.multiply(values, scale, dtype=np.float64)
        units = np.rint(scaled)
        margin = np.abs(scaled) * (2 * float(np.finfo(values.dtype).eps))
        certain = np.abs(scaled - units) + margin < 0.5
        exact = (units / scale).astype(values.dtype, copy=False) == values
    units[~certain] = 0
    return units.astype(np.int64), certain, exact
