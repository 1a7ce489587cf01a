"""Ufuncs of `scipy.special`. They arrive by name, as NumPy's do, so SciPy is never imported."""

from cotally.lower.arrays import functions, logic
from cotally.lower.numbers import missing, scaling
from cotally.lower.numbers.values import Value, number, promote, require_ordered
from cotally.lower.numeric import gaussian, logistic
from cotally.lower.numeric.exponentials import LOG2_E

NAMES = ("erf", "erfc", "expit")


@missing.propagates
def erf(x: Value) -> Value:
    accuracy = scaling.grid_bits() + functions.smallness(x)
    end = gaussian.saturation(accuracy)
    return gaussian.erf(_clipped(x, -end, end), accuracy)


@missing.propagates
def erfc(x: Value) -> Value:
    """As an exponential, so that a small result keeps its digits as those of `exp` do."""
    accuracy = scaling.grid_bits()
    x = _clipped(x, -gaussian.saturation(accuracy), gaussian.VANISHING)
    return functions.exp2(gaussian.log2_erfc(x, accuracy))


@missing.propagates
def expit(x: Value) -> Value:
    require_ordered(x)
    return logistic.sigmoid(promote(x, "real"), LOG2_E)


def _clipped(x: Value, low: int, high: int) -> Value:
    require_ordered(x)
    return logic.clip(promote(x, "real").exactly(None), number(low), number(high))
