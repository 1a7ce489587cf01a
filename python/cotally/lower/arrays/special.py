"""Ufuncs of `scipy.special`. They arrive by name, as NumPy's do, so SciPy is never imported."""

from fractions import Fraction

from cotally.lower.arrays import functions, logic
from cotally.lower.core.ints import constant
from cotally.lower.numbers import digits, floating, infinite, missing, scaling
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.numeric import gaussian, logistic, near_zero
from cotally.lower.numeric.exponentials import LOG2_E

_ERF_SLOPE = Fraction("1.1283791670955125738961589031215451716881")  # 2 / sqrt(pi).


@missing.propagates
def erf(x: Value) -> Value:
    accuracy = scaling.grid_bits() + near_zero.smallness(x)
    end = gaussian.saturation(accuracy)
    result = gaussian.erf(_clipped(x, -end, end), accuracy)

    def finer(y: Value, bits: int) -> Value:
        return gaussian.erf(
            _clipped(y, -gaussian.saturation(bits), gaussian.saturation(bits)), bits
        )

    operand = logic.clip(x, number(-end), number(end)) if x.infinities else x
    return near_zero.as_odd(result, promote(operand, "real"), _ERF_SLOPE, finer)


@missing.propagates
def erfc(x: Value) -> Value:
    """As an exponential, so that a small result keeps its digits as those of `exp` do."""
    accuracy = scaling.grid_bits()
    x = _clipped(x, -gaussian.saturation(accuracy), gaussian.VANISHING)
    vanishes = logic.greater_equal(x, number(gaussian.VANISHING)).ints
    return functions.exp2(infinite.joined(gaussian.log2_erfc(x, accuracy), vanishes, constant(0)))


@missing.propagates
def expit(x: Value) -> Value:
    require_ordered(x)
    return logistic.sigmoid(promote(x, "real"), LOG2_E)


def _clipped(x: Value, low: int, high: int) -> Value:
    require_ordered(x)
    clipped = logic.clip(promote(x, "real").exactly(None), number(low), number(high))
    if not floating.is_float(clipped) and digits.of(clipped).error <= scaling.tolerance() / 100:
        near = floating.fixed_form(clipped)  # Its range may be wider than that of its floats.
    else:
        near = floating.to_decimals(floating.as_float(clipped), max(-low, high).bit_length())
    return logic.clip(near, number(low), number(high))
