"""What the declarations say of a secret array, whatever its values. `mpc.stats` asks these."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from cotally.lower.arrays.variables import Variable
from cotally.lower.core.graph import refuse
from cotally.lower.numbers import infinite, scaling
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret

_EXACT_BITS = 50
ROUNDED_BITS = 44
_COARSEST = Fraction(1, 2**24)


def bounds(x: object, name: str = "a column") -> tuple[int, int]:
    """The least and the greatest of the whole numbers that its finite elements can be."""
    finite = _finite(x)
    if finite.denominator != 1:
        raise refuse(
            f"the levels of {name} must be whole numbers. Multiply the column by 10 for each "
            "decimal and apply np.round, or declare it as an mpc.Category"
        )
    return math.floor(finite.low), math.ceil(finite.high)


def scale(x: object) -> Secret:
    """A public power of two that is above the size of each finite element."""
    finite = _finite(x)
    return Secret(Variable(number(1 << math.floor(max(-finite.low, finite.high)).bit_length())))


def plain_scale(x: Any) -> float:
    return float(2.0 ** max(np.frexp(np.max(abs(x), initial=0))[1], 0))


def resolution(x: object, name: str) -> Secret:
    """A public number of which each element is a multiple, exactly unless it has been rounded."""
    finite = _finite(x)
    size, step = max(-finite.low, finite.high), Fraction(1, finite.denominator)
    is_exact = scaling.exact_denominator() % finite.denominator == 0 and not finite.ratio
    if not is_exact:
        bits = size.numerator.bit_length() - size.denominator.bit_length() + 1
        step = min(Fraction(2) ** (bits - ROUNDED_BITS), _COARSEST)
    if size > step * 2**_EXACT_BITS:
        raise refuse(
            f"the term {name!r} can have over 15 digits. Declare narrower ranges or fewer "
            "decimals, or limit it with np.clip or np.round"
        )
    return Secret(Variable(number(step, "real")))


def _finite(x: object) -> Value:
    value = lift(getattr(x, "_array", x))  # Hidden rows have the same range.
    require_ordered(value)
    return infinite.parts(value).finite
