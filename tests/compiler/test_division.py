"""Division by public values, and the accuracy of reals, against exact fractions."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import exactly
from compiler.harness import (
    Given,
    array,
    examples,
    givens,
    instructions,
    int_types,
    real_types,
    run,
    value_of,
)
from hypothesis import given
from hypothesis import strategies as st

from cotally.lower.numbers import constants
from cotally.types import Int, Real


def divisors(bits):
    sized = st.integers(0, bits).flatmap(lambda n: st.integers(2**n // 2, 2**n))
    return st.builds(operator.mul, sized, st.sampled_from([1, -1]))


def assert_divmod(x, divisor, **options):
    got = value_of(lambda x: divmod(x, divisor), x, **options)
    pairs = np.broadcast(x.exact, np.array(divisor, object))
    assert got.T.tolist() == [list(divmod(a, b)) if b else [0, 0] for a, b in pairs]


def assert_within(got, want, tolerance=Fraction(1, 10**6), relative=False):
    for value, exact in zip(np.ravel(got).tolist(), np.ravel(want).tolist(), strict=True):
        allowed = tolerance * max(abs(exact), 1) if relative else tolerance
        assert abs(Fraction(value) - exact) <= allowed + 8 * Fraction(math.ulp(value))


@pytest.mark.parametrize("divisor", range(-12, 13))
def test_every_small_quotient(divisor):
    for low, high in [(-70, 70), (0, 127), (-128, -1), (5, 17)]:
        assert_divmod(Given(Int(low, high), range(low, high + 1)), divisor)


@pytest.mark.parametrize(("bits", "field"), [(18, 64), (80, 128), (60, None), (205, None)])
@examples(50)
@given(data=st.data())
def test_floor_division_is_exact_at_any_width(bits, field, data):
    x, divisor = data.draw(givens(int_types(bits), (4,))), data.draw(divisors(bits))
    # Multiples of the divisor and their neighbours are where an estimate would go wrong.
    multiples = x.units // (divisor or 1) * divisor
    units = np.clip(np.concatenate([x.units, multiples, multiples - 1]), x.type.lo, x.type.hi)
    assert_divmod(Given(x.type, units), divisor, field=field)


@examples(50)
@given(givens(int_types(150), (3,)), st.lists(divisors(60), min_size=3, max_size=3))
def test_floor_division_by_an_array(x, divisor):
    assert_divmod(x, divisor)


@examples(60)
@given(givens(real_types(), (3,)), st.sampled_from([1, -3, 0.1, 2.5, -0.007]))
def test_floor_division_of_reals(x, divisor):
    got = value_of(lambda x: divmod(x, divisor), x)
    want = [map(float, divmod(a, Fraction(str(divisor)))) for a in x.exact]
    assert got.T.tolist() == list(map(list, want))


@examples(60)
@given(
    givens(int_types(70) | real_types(70, 12), (3,)),
    st.sampled_from([3, -7, 0.1, 1e-9, 10**8 + 7, Fraction(2, 3), Decimal("1.1")]),
)
def test_dividing_by_a_scalar_is_right_to_15_digits(x, divisor):
    got = value_of(lambda x: x / divisor, x)
    assert_within(got, x.exact / Fraction(str(divisor)), tolerance=0)
    assert_within(value_of(np.mean, x), Fraction(x.exact.sum(), 3), tolerance=0)


@examples(60)
@given(
    givens(int_types(30) | real_types(40, 8), (5,)),
    st.lists(st.floats(1e-6, 1e9) | st.integers(-(10**9), -1), min_size=5, max_size=5),
)
def test_dividing_and_multiplying_by_an_array_is_right_absolutely(x, public):
    meant = constants.from_plain(public)
    exact = meant.ints.values().astype(object) * Fraction(1, meant.denominator)
    assert [float(number) for number in exact] == public
    assert_within(value_of(lambda x: x / public, x), x.exact / exact)
    assert_within(value_of(lambda x: x * public, x), x.exact * exact)
    assert_within(value_of(lambda x: x @ public, x), x.exact @ exact)


def test_a_float_means_the_simplest_fraction_that_rounds_to_it():
    x = Given(Real(0, 1, 1), [1, 2])
    assert value_of(lambda x: x + 0.2 == 0.3, x).tolist() == [True, False]
    assert value_of(lambda x: x / 0.3 == [1 / 3, 2 / 3], x).all()
    assert not value_of(lambda x: x == np.array([0.1, 0.2], np.float32), x).any()
    for meant in ("-22/7", "1/1000003", "0.123456789012", "1e-30", "1e23", "98765.4321", "5/2"):
        assert constants.exact(float(Fraction(meant))) == Fraction(meant)
    assert constants.exact(2.0**-60) == Fraction(1, 2**60)
    assert value_of(lambda x: x * 3, x).tolist() == [0.3, 0.6]


@examples(50)
@given(givens(real_types(30, 4), (3,)))
def test_products_are_exact_up_to_twice_the_precision(x):
    want = x.exact[0] * x.exact[1] * x.exact[2] - x.exact[0]
    assert exactly(lambda x: x[0] * x[1] * x[2] - x[0], x) == [want]
    assert value_of(lambda x: x.prod() - x[0] == want, x)


@pytest.mark.parametrize("precision", [0, 2, 6, 12])
@examples(25)
@given(data=st.data())
def test_each_operation_is_right_to_the_precision(precision, data):
    x = data.draw(givens(real_types(24, 7), (5,)))
    tolerance = Fraction(1, 10**precision)
    for expression in [
        lambda x: (x[0] * x[1] * x[2]) * (x[3] * x[4] / 7),
        lambda x: (x * x / 3) @ (x * x * x),
    ]:
        assert_within(value_of(expression, x, precision=precision), expression(x.exact), tolerance)
    for expression in [np.prod, lambda x: x**5]:
        got = value_of(expression, x, precision=precision)
        assert_within(got, expression(x.exact), tolerance, relative=True)


def test_long_products_stay_accurate():
    rates = Given(Real(0.9, 1.1, 4), [9000] * 60 + [11000] * 63)
    assert_within(value_of(np.prod, rates), rates.exact.prod(), relative=True)
    x = Given(Real(0, 1.01, 5), [99999, 100001, 101000, 50000])
    assert_within(value_of(lambda x: x**1000, x), x.exact**1000, relative=True)


def test_denominators_do_not_pile_up():
    x = Given(Int(-100, 100), np.arange(200) - 100)

    def harmonic(x):
        return sum(x[i] * Fraction(1, i + 1) for i in range(200))

    assert_within(value_of(harmonic, x), harmonic(x.exact))
    assert value_of(lambda x: x[0] * 1e-300 + x[1] + 1e-200, x) == -99


def test_tiny_values_keep_their_digits():
    x = Given(Int(-9, 9), [3, -4])
    assert value_of(lambda x: x / 10**40 * 10**40, x).tolist() == [3, -4]
    assert value_of(lambda x: (x * 6.626e-34 * x).sum() + 1e-34, x) == 1.6665e-32


def test_a_gradient_loop_compiles_and_tracks_numpy():
    rng = np.random.default_rng(0)
    x = Given(Real(-1, 1, 3), rng.integers(-1000, 1001, (20, 3)).tolist())
    y = Given(Real(-2, 2, 2), rng.integers(-200, 201, 20).tolist())

    def descend(x, y):
        weights = np.zeros(3)
        for _ in range(30):
            weights = np.clip(weights - 0.3 * (x.T @ (x @ weights - y)) / len(y), -10, 10)
        return weights

    np.testing.assert_allclose(value_of(descend, x, y), descend(x.plain, y.plain), atol=1e-6)


def test_means_and_variances_need_no_rounding():
    def program(x):
        return {"mean": x.mean() / 12, "variance": ((x - x.mean()) ** 2).mean()}

    assert instructions(program, "shift_right", x=array(Real(0, 10**6, 2), 100_003)) == []
    assert run(program, x=Given(Real(0, 10, 2), [100, 200, 400]))["variance"] == 14 / 9
