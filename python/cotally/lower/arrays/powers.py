"""NumPy's `power`, for every exponent. Whole ones from 0 up are left to `arithmetic`."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from cotally.lower.arrays import arithmetic, functions, logic
from cotally.lower.core import compare, division, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import common_shape, constant
from cotally.lower.numbers import cases, floating, infinite, missing, ratios, scaling
from cotally.lower.numbers.values import Value, common_kind, number, promote
from cotally.lower.numeric import exponentials

_EXPONENT_BITS = 40


@missing.aware
def power(base: Value, exponent: Value) -> Value:
    if base.missing is None and exponent.missing is None:
        return _power(base, exponent)
    if exponent.missing is None and exponent.ints.constant:
        return missing.marked(_power(replace(base, missing=None), exponent), base.missing)
    # NaN ** 0 and 1 ** NaN are 1, which is what the numbers beneath them give.
    return missing.marked(
        _power(base.beneath, exponent.beneath),
        int_arithmetic.multiply(base.gaps, logic.not_equal(exponent, number(0)).ints),
        int_arithmetic.multiply(exponent.gaps, logic.not_equal(base, number(1)).ints),
    )


@missing.aware
def float_power(base: Value, exponent: Value) -> Value:
    return power(promote(base, common_kind(base, at_least="real")), exponent)


def _power(base: Value, exponent: Value) -> Value:
    if exponent.low == exponent.high == Fraction(1, 2):  # As in NumPy, so that -inf gives NaN.
        return functions.sqrt(base).broadcast(common_shape(base.ints, exponent.ints))
    return _any_power(base, exponent)


def _by_size(base: Value) -> cases.Cases:
    """Where it is below, at and above each of -1, 0 and 1."""
    found, passed = {}, constant(0)
    for edge in (-1, 0, 1):
        for sample, test in ((edge - 0.5, logic.less), (float(edge), logic.less_equal)):
            reached = test(base, number(edge)).ints
            found[sample], passed = int_arithmetic.subtract(reached, passed).narrow(BIT), reached
    return found | {1.5: compare.flip(passed)}


def _by_parity(exponent: Value) -> cases.Cases:
    odd = logic.equal(arithmetic.remainder(exponent, number(2)), number(1)).ints
    negative, zero, positive = cases.by_sign(exponent).values()
    found = {0.0: zero}
    for sign, bits in ((-1, negative), (1, positive)):
        found |= {
            sign * 3.0: int_arithmetic.multiply(bits, odd),
            sign * 2.0: int_arithmetic.multiply(bits, compare.flip(odd)),
        }
    return found


@cases.extends(np.power, (_by_size, _by_parity))
def _any_power(base: Value, exponent: Value) -> Value:
    whole = exponent.denominator == 1 and not floating.is_float(exponent)
    in_floats = floating.needs_floats(base)
    if common_kind(base, exponent) == "element":
        if not exponent.is_public or exponent.low < 0:
            raise refuse("the exponent of a field element must be a public integer, from 0 up")
        return arithmetic.power(base, exponent)
    if (
        whole
        and exponent.low >= 0
        and (exponent.is_public or (base.denominator == 1 and not in_floats))
    ):
        return arithmetic.power(base, exponent)
    if base.ints.constant is not None and base.low > 0:
        spread = exponent.broadcast(common_shape(base.ints, exponent.ints))
        return exponentials.two_to_the(spread, exponentials.log2_of(base.low))
    if exponent.ints.constant is not None:
        base = base.broadcast(common_shape(base.ints, exponent.ints))
        times = -exponent.ints.constant
        if whole and (base.ratio or in_floats):
            return power(arithmetic.divide(number(1), base), number(times))
        if whole and times * base.ints.interval.bits <= current().settings.widest_masked // 3:
            numerator = arithmetic.power(Value(base.ints, "int"), number(times))
            return arithmetic.divide(number(base.denominator**times), numerator)
    return _by_logarithm(base, exponent.exactly(None))


def _by_logarithm(base: Value, exponent: Value) -> Value:
    """2 ** (exponent * log2 |base|), with the sign, the zeros, poles and gaps put right."""
    signs = ratios.signed(base)
    zero, negative = compare.is_zero(signs), compare.is_negative(signs)
    size = arithmetic.absolute(promote(base, "real"))
    if not (size.digits or size.ratio):
        bounds = Interval(1, max(size.ints.interval.high, 1))
        size = size.having(int_arithmetic.add(size.ints, zero).narrow(bounds))
    if exponent.digits and exponent.whole_bits > _EXPONENT_BITS:
        exponent = floating.as_float(exponent)
    given, exponent = exponent, floating.to_decimals(exponent, _EXPONENT_BITS)
    logs = replace(functions.logarithm(size, 2, exponent.whole_bits), missing=None)
    # The exponent of the result needs decimals, not significant digits.
    x, y = scaling.factors(promote(exponent, "real"), logs, 2)
    octaves = Value(int_arithmetic.multiply(x.ints, y.ints), "real", x.denominator * y.denominator)
    if exponent.ints is not given.ints and exponent.whole_bits >= _EXPONENT_BITS:
        octaves = _endless_beyond(octaves, exponent)
    result = exponentials.two_to_the(octaves, Fraction(1))

    scale = constant(exponent.denominator)
    fractional = compare.flip(compare.is_zero(division.remainder(exponent.ints, scale)))
    odd = division.remainder(division.floor_divide(exponent.ints, scale), constant(2))
    sign = int_arithmetic.subtract(
        1, int_arithmetic.multiply(int_arithmetic.multiply(negative, odd), 2)
    )
    vanishes = int_arithmetic.multiply(zero, compare.flip(compare.is_zero(exponent.ints)))
    sign = int_arithmetic.multiply(sign, compare.flip(vanishes))
    result, _, grows = infinite.parts(result)
    result = arithmetic.multiply(result, Value(sign, "int"))
    below, above = (
        int_arithmetic.multiply(grows, compare.equal(sign, constant(side))) for side in (-1, 1)
    )
    pole = int_arithmetic.multiply(zero, compare.is_negative(exponent.ints))
    result = missing.marked(result, int_arithmetic.multiply(negative, fractional))
    return infinite.joined(result, below, missing.either(above, pole))


def _endless_beyond(octaves: Value, exponent: Value) -> Value:
    """Infinite where the exponent was too large to be kept, unless the base is 1."""
    is_cut = logic.greater_equal(arithmetic.absolute(exponent), number(1 << _EXPONENT_BITS)).ints
    below, _, above = (int_arithmetic.multiply(is_cut, x) for x in cases.by_sign(octaves).values())
    return infinite.joined(octaves, below, above)
