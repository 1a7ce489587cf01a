"""Exact floor division of integer arrays by public ones."""

import operator

import numpy as np

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, common_shape, constant, fold

# So few quotients, such as rounded means, are found in steps sooner than by moving the whole
# program to the 256-bit field.
_FEW = 1024
_NARROW_BITS = 64
_ROOMY_BITS = 128
_SPARE_BITS = 24  # Without these for its masks, a large program would have to be lowered again.


def floor_divide(x: Ints, divisor: Ints) -> Ints:
    """Python's `//`, but 0 where the divisor is 0."""
    shape = common_shape(x, divisor)
    if 0 in shape:
        return constant(0, shape)
    x = int_arithmetic.multiply(x, fold(np.sign, divisor))
    divisor = fold(lambda d: np.maximum(abs(d), 1), divisor)
    if x.is_public:
        return fold(operator.floordiv, x, divisor)
    if divisor.constant is not None and divisor.constant.bit_count() == 1:
        return compare.shift_right(x, divisor.constant.bit_length() - 1)
    least = _over(x.interval.low, divisor)
    most = _over(x.interval.high, divisor)
    rest = int_arithmetic.subtract(x, int_arithmetic.multiply(least, divisor))
    return int_arithmetic.add(least, _natural_quotient(rest, divisor)).narrow(
        least.interval | most.interval
    )


def remainder(x: Ints, divisor: Ints) -> Ints:
    """Python's `%`, but 0 where the divisor is 0."""
    rest = int_arithmetic.subtract(x, int_arithmetic.multiply(floor_divide(x, divisor), divisor))
    rest = int_arithmetic.multiply(rest, fold(lambda d: d != 0, divisor))
    return rest.narrow(
        Interval(min(divisor.interval.low + 1, 0), max(divisor.interval.high - 1, 0))
    )


def _natural_quotient(x: Ints, divisor: Ints) -> Ints:
    """For x >= 0 and divisors >= 1."""
    widest = current().settings.widest_masked
    if x.size <= _FEW and x.interval.bits <= _NARROW_BITS:
        widest = min(widest, _NARROW_BITS)
    elif widest - _SPARE_BITS >= max(x.interval.bits, _ROOMY_BITS):
        widest -= _SPARE_BITS
    quotient = constant(0)
    while x.interval.high >= 2 * divisor.interval.low:
        factor, shift = _reciprocal(x.interval.high, divisor)
        fits = (x.interval * factor.interval).bits <= widest
        piece = None if fits else _leading_piece(x, divisor, widest)
        if piece is None:
            return int_arithmetic.add(
                quotient, compare.shift_right(int_arithmetic.multiply(x, factor), shift)
            )
        quotient, x = int_arithmetic.add(quotient, piece[0]), piece[1]
    return int_arithmetic.add(quotient, compare.flip(compare.less(x, divisor)))


def _reciprocal(largest: int, divisor: Ints) -> tuple[Ints, int]:
    """A factor m and a shift s such that x * m >> s == x // divisor for 0 <= x <= largest.

    With m = ceil(2**s / d), this holds when largest * (m * d - 2**s) < 2**s (Granlund and
    Montgomery, "Division by Invariant Integers using Multiplication", 1994, Theorem 4.2).
    """
    shift = (largest * (divisor.interval.high - 1)).bit_length()
    if divisor.constant is not None:
        while shift and largest * (-(1 << (shift - 1)) % divisor.constant) < 1 << (shift - 1):
            shift -= 1
    return int_arithmetic.subtract(0, _over(-(1 << shift), divisor)), shift


def _leading_piece(x: Ints, divisor: Ints, widest: int) -> tuple[Ints, Ints] | None:
    """One step of long division: part of the quotient, from x's top bits, and what is left of x.

    None if the step would not bring the end any nearer.
    """
    largest, divisors = x.interval.high, divisor.interval
    shift = max(widest - (largest // divisors.low).bit_length() - 1, 0)
    # What is left comes from the dropped bits and from the factor's error. This balances the two.
    dropped = max((largest.bit_length() + divisors.high.bit_length() - shift) // 2, 0)
    left = (1 << dropped) - 1 + ((largest >> dropped) * divisors.high >> shift) + divisors.high
    if left >= largest - largest // 8 or x.interval.bits > widest:
        return None
    factor = _over(1 << (dropped + shift), divisor)
    piece = compare.shift_right(
        int_arithmetic.multiply(compare.shift_right(x, dropped), factor), shift
    )
    return piece, int_arithmetic.subtract(x, int_arithmetic.multiply(piece, divisor)).narrow(
        Interval(0, left)
    )


def _over(number: int, divisor: Ints) -> Ints:
    return fold(operator.floordiv, constant(number), divisor)
