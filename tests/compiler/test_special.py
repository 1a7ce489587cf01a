"""SciPy's `erf`, `erfc` and `expit`."""

import numpy as np
import pytest
from compiler.harness import Given, value_of
from scipy import special

from cotally.types import Int, Real

FUNCTIONS = [special.erf, special.erfc, special.expit]


def reals(low, high, decimals):
    unit, rng = 10**decimals, np.random.default_rng(3)
    spread = np.r_[
        rng.normal(0, 3, 60), np.arange(-8, 9) / 16, rng.uniform(low, high, 20), low, high
    ]
    return Given(Real(low, high, decimals), np.rint(spread.clip(low, high) * unit).astype(int))


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("x", "precision"),
    [(reals(-1000, 1000, 9), 6), (reals(-2, 40, 4), 12), (reals(-9, 9, 2), 1), (reals(7, 9, 5), 6)],
)
def test_accuracy(function, x, precision):
    got = value_of(function, x, precision=precision)
    np.testing.assert_allclose(got, function(x.plain), rtol=0, atol=10.0**-precision)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_ends_are_exact(function):
    x, y = Given(Int(-9999, 9999), [-1, 0, 1, 0, 9999, -9999]), Given(Int(0, 9), [0, 0, 0, 1, 1, 1])
    with np.errstate(all="ignore"):
        want = function(x.plain / y.plain)
    np.testing.assert_array_equal(value_of(lambda a, b: function(a / b), x, y), want)


def test_a_small_tail_keeps_its_digits():
    x = Given(Real(-50, 50, 3), np.arange(0, 4200, 77))
    np.testing.assert_allclose(value_of(special.erfc, x), special.erfc(x.plain), rtol=1e-6)
