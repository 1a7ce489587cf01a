"""Division by secrets: long division, with each digit estimated from the divisor's reciprocal."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from cotally.lower.core import compare, counts, fitting, int_arithmetic
from cotally.lower.core.graph import current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, common_shape, constant
from cotally.lower.numbers import missing, ratios, scaling
from cotally.lower.numbers.values import Ratio, Value, number, require_ordered
from cotally.lower.numeric import fixed, mantissas
from cotally.lower.numeric.tabulation import tabulated

Range: TypeAlias = tuple[Fraction | int, Fraction | int]

_SPARE_DIGITS = 2  # A quotient below 1 is often multiplied by something large afterwards.
_SHORTEST_DIGIT = 4
_USUAL_DIGIT = 16
_FEW = 64  # So many divisions are cheap in any program.
_FEW_MEANS = 1024


def divide(a: Value, b: Value, *, extra_bits: int = 0, within: Range | None = None) -> Value:
    """`a / b`, missing where `b` is 0, with an absolute error below 2**-extra_bits times
    10**-(precision + 2). A quotient with no more decimals than that is exact. Neither
    operand may be infinite, and both are taken as they are rounded.

    `within` is a range that the caller has proved for the exact quotient, wherever that is not
    missing. It makes the division cheaper, and its result's range narrower.
    """
    require_ordered(a, b)
    shape = common_shape(a.ints, b.ints)
    if 0 in shape or b.ints.constant == 0:
        return missing.marked(number(0, "real", shape), constant(1))
    gaps = missing.either(a.missing, b.missing)
    exact = ratios.divide(*(ratios.of(x.exactly(None)) for x in (a, b)))
    if within is not None:
        low, high = (min(max(Fraction(end), exact.low), exact.high) for end in within)
        bottom = int_arithmetic.multiply(exact.bottom, compare.flip(gaps))
        exact = replace(exact, bottom=bottom, low=low, high=high)
    exact = replace(exact, of_count=counts.is_count(b.ints), is_rate=True)
    return missing.marked(divided_out(exact, extra_bits), compare.is_zero(b.ints), gaps)


def divided_out(x: Ratio, extra_bits: int = 0, *, downwards: bool = False) -> Value:
    """The ratio to the accuracy of `divide`. Whether an element is rounded up or down depends on
    its top and bottom, unless it is to be rounded `downwards`, which takes a comparison more."""
    unit = 10 ** fixed.decimals_for(x.largest, extra_bits, _SPARE_DIGITS)
    scale, interval = x.scale * unit, fixed.around(x.low * unit, x.high * unit)
    quotient, zero = _rounded_quotient(x.top, x.bottom, scale, x.largest * unit)
    if downwards and _remainder_fits(x, scale):
        quotient = _with_remainder(x.top, x.bottom, scale, quotient, zero)[0]
    if not interval.low <= 0 <= interval.high:
        quotient = int_arithmetic.add(quotient, int_arithmetic.multiply(zero, interval.low))
    result = Value(quotient.narrow(interval), "real", unit)
    if x.of_count:
        counts.record_quotient(result.ints)
    widest = max(x.widest_division, ratios.division_bits(x))
    exact = replace(x, error=Fraction(1, unit), divisions=result.size, widest_division=widest)
    return ratios.kept(result, exact)


def refined(x: Value, tolerance: Fraction) -> Value:
    """A quotient, divided out again if it may be further out than this and that is not too dear."""
    if not x.ratio or x.ratio.error <= tolerance or x.size > max(2 * x.ratio.divisions, _FEW):
        return x
    return replace(divided_out(x.ratio, bits_to_reach(x.ratio, tolerance)), missing=x.missing)


def with_all_digits(x: Value) -> Value:
    """For means. If they are few, this is cheaper than floats in every row that they reach."""
    if not (x.ratio and x.ratio.is_rate) or x.size > _FEW_MEANS:
        return x
    finer = refined(x, ratios.smallest(x.ratio) * scaling.tolerance())
    return finer if finer.ratio and fitting.fits(finer.ints) else x


def settled(x: Value, tolerance: Fraction) -> Value:
    """As `refined`, for a function that costs as much as a division, and needs exact zeros."""
    if not x.ratio or (x.ratio.error <= tolerance and not ratios.is_narrow(x.ratio)):
        return x
    if x.ratio.error <= tolerance and x.ratio.error * x.denominator == 1:
        return x
    return replace(divided_out(x.ratio, bits_to_reach(x.ratio, tolerance)), missing=x.missing)


def bits_to_reach(x: Ratio, tolerance: Fraction) -> int:
    """The `extra_bits` with which a ratio is divided out to within this."""
    usual = Fraction(1, 10 ** fixed.decimals_for(x.largest, 0, _SPARE_DIGITS))
    decimals = max(math.ceil(fixed.log2(usual / tolerance) / math.log2(10) - 1e-9), 0)
    return math.floor(decimals * math.log2(10))


def floor(x: Ratio) -> tuple[Ints, Ints]:
    """Its whole part, and integers that are 0 just where it is whole."""
    near, zero = _rounded_quotient(x.top, x.bottom, x.scale, x.largest)
    whole, rest = _with_remainder(x.top, x.bottom, x.scale, near, zero)
    interval = Interval(math.floor(x.low), math.floor(x.high))
    if not interval.low <= 0 <= interval.high:
        whole = int_arithmetic.add(whole, int_arithmetic.multiply(zero, interval.low))
    return whole.narrow(interval), rest


def inside(ints: Ints, x: Ratio, interval: Interval) -> Ints:
    """Records a range that holds where the ratio means something, and makes it hold elsewhere."""
    return int_arithmetic.select(compare.is_zero(x.bottom), constant(interval.low), ints).narrow(
        interval
    )


def divide_into(b: Value, a: Fraction) -> Value:
    """`divide` for a public scalar, from a table if `b` has few values."""
    result = _reciprocals(b, a)
    exact = divide(number(a, "real"), b).ratio
    if exact and exact.of_count:
        counts.record_quotient(result.ints)
    return result.exactly(exact)


@tabulated
def _reciprocals(b: Value, a: Fraction) -> Value:
    return divide(number(a, "real"), b)


def divide_with_remainder(x: Ints, divisor: Ints) -> tuple[Ints, Ints, Ints]:
    """Python's `divmod`, exactly, and where the divisor is 0. There both results are 0."""
    shape = common_shape(x, divisor)
    if 0 in shape or divisor.constant == 0:
        return constant(0, shape), constant(0, shape), constant(1, shape)
    low, high = _range(x.interval, divisor.interval)
    sign, size = ratios.sign_and_size(divisor)
    signed = int_arithmetic.multiply(x, sign)
    near, zero = _rounded_quotient(signed, size, Fraction(1), max(-low, high))
    whole, rest = _with_remainder(signed, size, Fraction(1), near, zero)

    quotients = Interval(math.floor(low), math.floor(high))
    if zero.constant != 0:
        quotients |= Interval(0, 0)
    rests = Interval(min(divisor.interval.low + 1, 0), max(divisor.interval.high - 1, 0))
    if x.interval.low >= 0 and divisor.interval.low >= 0:
        rests &= Interval(0, x.interval.high)
    return whole.narrow(quotients), int_arithmetic.multiply(rest, sign).narrow(rests), zero


def _with_remainder(
    x: Ints, divisor: Ints, scale: Fraction, near: Ints, zero: Ints
) -> tuple[Ints, Ints]:
    """Corrects what `_rounded_quotient` gave to the floor, and gives the remainder."""
    x = int_arithmetic.multiply(int_arithmetic.multiply(x, compare.flip(zero)), scale.numerator)
    divisor = int_arithmetic.multiply(divisor, scale.denominator)
    most = max(divisor.interval.high - 1, 0)
    multiple = fixed.within(int_arithmetic.multiply(near, divisor), x.interval.magnitude + most)
    rest = fixed.within(int_arithmetic.subtract(x, multiple), most)
    too_large = compare.is_negative(rest)
    rest = int_arithmetic.add(rest, int_arithmetic.multiply(too_large, divisor)).narrow(
        Interval(0, most)
    )
    return int_arithmetic.subtract(near, too_large), rest


def _remainder_fits(x: Ratio, scale: Fraction) -> bool:
    top = x.top.interval.magnitude * scale.numerator
    return top.bit_length() < current().settings.field_bits - 4 and ratios.fits(x)


def _range(x: Interval, divisor: Interval) -> tuple[Fraction, Fraction]:
    ends = [d for d in (divisor.low, -1, 1, divisor.high) if d and divisor.low <= d <= divisor.high]
    corners = [Fraction(end, d) for end in (x.low, x.high) for d in ends]
    return min(corners), max(corners)


def _rounded_quotient(
    x: Ints, divisor: Ints, scale: Fraction, largest: Fraction
) -> tuple[Ints, Ints]:
    """An integer less than 1 from scale * x / divisor, which is at most `largest` in size, and
    where the divisor is 0. There the integer is 0. No divisor is negative."""
    twos = (scale.denominator & -scale.denominator).bit_length() - 1
    normal = mantissas.normalise(int_arithmetic.multiply(divisor, scale.denominator >> twos))
    if largest == 0:
        return constant(0, common_shape(x, divisor)), normal.zero
    # Factors of ten come in as the digits are found, which keeps the remainders narrow.
    factor, tens, bound = scale.numerator, 0, largest
    while factor % 10 == 0 and bound >= 10:
        factor, tens, bound = factor // 10, tens + 1, bound / 10
    lift = int_arithmetic.multiply(mantissas.power_of_two(normal.moves), compare.flip(normal.zero))
    rest = int_arithmetic.multiply(x, int_arithmetic.multiply(lift, factor))
    rest = fixed.within(rest, bound * 2 ** (normal.bits + twos))

    # With this many bits in the divisor, cutting either side short costs at most 1/32.
    enough = max(fixed.bits_for(largest), 0) + 6
    if normal.bits > enough + fixed.SHIFT_BITS:
        bits = enough
    else:
        bits = max(normal.bits, min(normal.bits + twos, enough))
    divisor = fixed.floor_shift(normal.mantissa, normal.bits - bits)
    rest = fixed.floor_shift(rest, normal.bits + twos - bits)
    if bits < normal.bits + twos:
        bound += Fraction(1, 16 * 10**tens)
    quotient = _long_division(rest, divisor, bits, bound, tens)
    return fixed.within(quotient, math.ceil(largest)), normal.zero


def _long_division(rest: Ints, divisor: Ints, bits: int, bound: Fraction, tens: int) -> Ints:
    """Rounds a number within 1/3 of 10**tens * rest / divisor, where |rest / divisor| <= bound and
    the divisor is from 2**(bits - 1) to 2**bits.

    A digit's estimate is out by at most 1/4 through the reciprocal, and by a little over 1/16
    through the bits dropped from the remainder. Rounded, it is less than 1 out.
    """
    digit_bits = _digit_bits(fixed.bits_for(bound * 10**tens), bits, rest.interval.bits)
    accuracy = digit_bits + 2
    inverse = mantissas.inverse_root(divisor, bits, 1, accuracy)
    quotient = constant(0)
    while True:
        while tens and bound < 2**digit_bits:
            rest, quotient = (
                int_arithmetic.multiply(rest, 10),
                int_arithmetic.multiply(quotient, 10),
            )
            tens, bound = tens - 1, bound * 10
        place = max(fixed.bits_for(bound) - digit_bits, 0)
        dropped = max(bits + place - 5, 0)
        estimate = int_arithmetic.multiply(compare.shift_right(rest, dropped), inverse)
        digit = fixed.nearest_shift(estimate, bits + place - dropped + accuracy + 1)
        digit = int_arithmetic.multiply(digit, 1 << place)
        quotient = int_arithmetic.add(quotient, digit)
        if place == tens == 0:
            return quotient
        bound = Fraction(1 << place)
        rest = fixed.within(
            int_arithmetic.subtract(rest, int_arithmetic.multiply(digit, divisor)),
            1 << (bits + place),
        )


def _digit_bits(quotient_bits: int, divisor_bits: int, numerator_bits: int) -> int:
    """Each digit costs a shift of the remainder, but longer ones need a better reciprocal."""
    room = scaling.room(max(numerator_bits, divisor_bits + _USUAL_DIGIT))
    longest = min((room - 10) // 2, max(room - 4, numerator_bits) - divisor_bits)
    quotient_bits = max(quotient_bits, _SHORTEST_DIGIT)
    fewest = -(-quotient_bits // max(longest, _SHORTEST_DIGIT))
    count = min(
        range(fewest, 2 * fewest + 1),
        key=lambda n: n * (divisor_bits + 3 * fixed.SHIFT_BITS) + 3 * quotient_bits / n,
    )
    return max(-(-quotient_bits // count), _SHORTEST_DIGIT)
