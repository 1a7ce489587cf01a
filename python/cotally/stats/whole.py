"""Columns as whole numbers. Their sums and products are exact, so their units do not matter."""

from typing import Any

import numpy as np

from cotally.frontend.recorder import Held, holds, recorder_of
from cotally.lower.traced.declared import ROUNDED_BITS, plain_scale


def whole(x: Any) -> Any:
    """Rounded down. Plain numbers stay floats, which cannot overflow."""
    return np.floor(x).astype(int) if holds(x) else np.floor(x, dtype=float)


def counted(column: Any, name: str) -> tuple[Any, Any, Any]:
    """A finite column in multiples of its last digit, that digit's worth, and whether any cell
    had to be rounded."""
    if isinstance(column, Held):
        unit = recorder_of(column).step("mpc.resolution", (column, name))
    else:
        unit = 2.0 ** (np.frexp(abs(column).max(initial=0))[1] - ROUNDED_BITS)
    multiples = whole(exact := column / unit)
    return multiples, unit, (multiples != exact).sum() > 0


def scale_of(x: Any) -> Any:
    """A public power of two that is above the size of each element."""
    if isinstance(x, Held):
        return recorder_of(x).step("mpc.scale", (x,))
    return plain_scale(x)


def levels_of(column: Any, name: str) -> Any:
    """The whole numbers that a secret column can hold, or the values that a plain one does."""
    if not holds(column):
        return sorted(column.unique().tolist())
    low, high = recorder_of(column).step("mpc.bounds", (column.to_numpy(), name))
    return range(low, high + 1)
