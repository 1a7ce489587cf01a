"""Scales integers until their leading bit is at a known place."""

from dataclasses import dataclass

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant


@dataclass(frozen=True)
class Normalised:
    mantissa: Ints  # At most 2**bits, and at least one digit less.
    bits: int
    moves: list[tuple[Ints, int]]  # Whether the number was moved up, and by how many digits.
    zero: Ints  # Where it was 0. It was then taken for 1.


def normalise(x: Ints, digit_bits: int = 1) -> Normalised:
    """Finds the leading digit of x >= 0 by a binary search, on a window that halves each time."""
    bits = -(-max(x.interval.high - 1, 1).bit_length() // digit_bits) * digit_bits
    if x.interval.low << digit_bits >= 1 << bits:
        return Normalised(x, bits, [], constant(0))
    digits = -(-max(x.interval.high, 1).bit_length() // digit_bits)
    known = (max(x.interval.low, 1).bit_length() - 1) // digit_bits
    window, length, moves = compare.shift_right(x, known * digit_bits), digits - known, []
    while length > 1:
        half = length // 2
        length -= half
        upper = compare.shift_right(window, half * digit_bits)
        empty = compare.is_zero(upper)
        window = int_arithmetic.add(upper, int_arithmetic.multiply(empty, window))
        window = window.narrow(Interval(min(x.interval.low, 1), (1 << length * digit_bits) - 1))
        moves.append((empty, half))
    zero, bits = compare.is_zero(window), digits * digit_bits
    mantissa = int_arithmetic.multiply(int_arithmetic.add(x, zero), power_of_two(moves, digit_bits))
    leading = Interval(1 << (bits - digit_bits), (1 << bits) - 1)
    return Normalised(mantissa.narrow(leading), bits, moves, zero)


def power_of_two(terms: list[tuple[Ints, int]], times: int = 1) -> Ints:
    """2 to the power of `times` times the sum of the numbers whose bit is set."""
    power = constant(1)
    for bit, number in terms:
        power = int_arithmetic.multiply(
            power, int_arithmetic.add(1, int_arithmetic.multiply(bit, (1 << number * times) - 1))
        )
    return power
