"""Square roots of secrets."""

import math
from fractions import Fraction

from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import missing, scaling
from cotally.lower.numbers.values import Value, number, require_ordered
from cotally.lower.numeric import fixed, mantissas
from cotally.lower.numeric.tabulation import tabulated

_SHORTEST_DIGIT = 6
_KEPT_BITS = 48  # A root up to this wide keeps all its bits, so that small ones keep their digits.


@missing.aware
@tabulated
def sqrt(x: Value, *, extra_bits: int = 0) -> Value:
    """Missing where `x` is negative. The absolute error is below 2**-extra_bits times a tenth of
    10**-precision, and a square's root is exact unless the denominator is too long to keep.

    A caller who knows more of the range of `x` narrows it first. The result's range follows.
    """
    require_ordered(x)
    negative = compare.is_negative(x.ints)
    gaps = missing.either(x.missing, negative)
    if x.high <= 0:
        return missing.marked(number(0, "real", x.shape), gaps)
    positive = int_arithmetic.multiply(x.ints, compare.flip(negative))
    x = Value(positive.narrow(Interval(0, x.ints.interval.high)), "real", x.denominator)
    places = scaling.grid_bits() + extra_bits + max(-fixed.bits_for(x.high) // 2, 0)
    if x.denominator * _completion(x.denominator) > 4 ** (places + fixed.SHIFT_BITS):
        x = scaling.onto_grid(x, 2 * places)
    completion = _completion(x.denominator)
    squares = int_arithmetic.multiply(x.ints, completion)
    squares = squares.narrow(Interval(0, squares.interval.high))
    denominator = math.isqrt(x.denominator * completion)
    fraction_bits = max(fixed.bits_for(Fraction(1 << places, denominator)), 0)
    root, fraction_bits = _root(squares, fraction_bits)
    return Value(root, "real", denominator << fraction_bits, gaps)


def _completion(denominator: int) -> int:
    """A small factor that makes this a square."""
    factor = 1
    for prime in (2, 3, 5):
        while denominator % prime**2 == 0:
            denominator //= prime**2
        if denominator % prime == 0:
            denominator, factor = denominator // prime, factor * prime
    return factor if math.isqrt(denominator) ** 2 == denominator else factor * denominator


def _root(x: Ints, places: int) -> tuple[Ints, int]:
    """The root of x >= 0 to within 2**(1 - places), and how many fraction bits it comes with."""
    normal = mantissas.normalise(x, 2)
    accuracy = normal.bits // 2 + places
    root = mantissa_root(normal.mantissa, normal.bits, accuracy)
    unmoved = mantissas.power_of_two([(compare.flip(bit), n) for bit, n in normal.moves])
    unmoved = int_arithmetic.multiply(unmoved, compare.flip(normal.zero))
    span = sum(n for _, n in normal.moves)
    spare = min(max(_KEPT_BITS - accuracy, 0), span)
    root = fixed.shifted_product(root, unmoved, span - spare)
    # Before the last shift the root was rounded up or down, to a multiple of 2**-places at worst.
    least, most = (math.isqrt(end << 2 * places) for end in (x.interval.low, x.interval.high))
    most += most**2 < x.interval.high << 2 * places
    return root.narrow(Interval(least << spare, most << spare)), places + spare


def mantissa_root(mantissa: Ints, bits: int, accuracy: int) -> Ints:
    """The root of m = mantissa / 2**bits, from 1/4 to 1, less than a unit of 2**-accuracy out.

    Each step adds (m - root**2) * y / 2, where y is 1 / sqrt(m) with a relative error e. That turns
    an error d into at most d * e + d**2 * (1 + e). In the new unit these are 1/4 and about 1/16.
    The bits dropped from the residue add about 1/8, so less than 1/2 in all before rounding.
    """
    longest = max((scaling.room(bits) - 12) // 2, _SHORTEST_DIGIT)
    digits = max(-(-(accuracy + 4) // longest), 2)
    digit_bits = max(-(-(accuracy + 4) // digits), _SHORTEST_DIGIT)
    if bits > accuracy + 6 + fixed.SHIFT_BITS:  # This adds 1/64.
        mantissa, bits = compare.shift_right(mantissa, bits - accuracy - 6), accuracy + 6
    leading = fixed.floor_shift(mantissa, bits - digit_bits - 4)
    inverse = mantissas.inverse_root(mantissa, bits, 2, digit_bits + 2)

    known = min(digit_bits, accuracy)
    root = fixed.nearest_shift(
        int_arithmetic.multiply(leading, inverse), 2 * digit_bits + 7 - known
    )
    while known < accuracy:
        wanted = min(known + digit_bits, 2 * known - 4, accuracy)
        root = root.narrow(Interval(1 << (known - 1), 1 << known))
        places = max(bits, 2 * known)
        square = fixed.floor_shift(int_arithmetic.multiply(root, root), 2 * known - places)
        residue = int_arithmetic.subtract(fixed.floor_shift(mantissa, bits - places), square)
        residue = fixed.within(residue, 2 << (places - known))
        residue = fixed.floor_shift(residue, places - wanted - 3)
        step = fixed.nearest_shift(int_arithmetic.multiply(residue, inverse), digit_bits + 7)
        root, known = (
            int_arithmetic.add(int_arithmetic.multiply(root, 1 << (wanted - known)), step),
            wanted,
        )
    return root.narrow(Interval(1 << (accuracy - 1), 1 << accuracy))
