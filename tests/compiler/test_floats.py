"""Reals keep their digits, however small or large they get."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import exactly, precisely
from compiler.harness import Given, array, build, value_of
from scipy import special

import cotally as mpc
from cotally.types import Int, Real

SCORE = Real(-100, 100, 2)
TINY = Given(SCORE, [-3050, -3100, -9000, -3225])
VAST = Given(Real(-(10**6), 10**6, 3), [300_125, -300_000, 0, 299_500])
RATES = Given(Real(0, 1, 2), [[1] * 10, [2] * 10])
CASES = Given(Int(0, 10**6), range(1, 41))
PEOPLE = Given(Int(1, 10**10), [10**9 + 7 * n for n in range(40)])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def assert_same_digits(expression, *given, rtol=1e-6, **options):
    with np.errstate(all="ignore"):
        want = expression(*(x.plain.astype(float) for x in given))
    np.testing.assert_allclose(value_of(expression, *given, **options), want, rtol=rtol, atol=0)


ON_EXPONENTIALS = {
    "softmax": lambda e, x: e / e.sum(),
    "signs": lambda e, x: np.stack([e > 0, e > 1e-14, e == e.max(), e[::-1] <= e]),
    "logarithm": lambda e, x: np.log(e.mean()) + np.log10(3 * e),
    "order": lambda e, x: np.concatenate([np.sort(-e), e[np.argsort(e)], [e.argmin(), e.min()]]),
    "quantiles": lambda e, x: np.quantile(e, [0.1, 0.5]),
    "running sums": lambda e, x: np.cumsum(e[::-1] * x),
    "roots and powers": lambda e, x: np.stack([np.sqrt(e), e**0.3, e**-2, np.hypot(e, e[0])]),
    "products": lambda e, x: np.outer(x, x) @ e,
    "choices": lambda e, x: np.where(x < -31, e, 0).sum() + np.clip(e, 1e-20, 1e-15),
    "weights": lambda e, x: np.average(x, weights=e),
    "spread": lambda e, x: np.stack([e.std(), e.var(), np.linalg.norm(e), np.cov(e, x)[0, 1]]),
    "gaps": lambda e, x: [f(np.where(x == x[0], np.nan, e)) for f in (np.nanmax, np.nansum)],
    "poles": lambda e, x: np.sort(np.stack([e[1], -e[0] / (x[1] - x[1:2].max()), e[2]])),
    "rounding": lambda e, x: np.stack([np.floor(e), np.ceil(e), np.floor(-e), np.round(e, 20)]),
    "counts": lambda e, x: np.histogram(e, [0, 1e-30, 3e-14, 1e200], weights=e)[0],
}


@pytest.mark.parametrize("x", [TINY, VAST], ids=["tiny", "vast"])
@pytest.mark.parametrize("name", ON_EXPONENTIALS)
def test_work_on_exponentials(name, x):
    if (name, x) == ("counts", TINY) or name != "counts":  # NumPy's bins are differences of sums.
        assert_same_digits(lambda x: ON_EXPONENTIALS[name](np.exp(x), x), x, rtol=2e-6)


@pytest.mark.parametrize(
    "expression",
    [
        lambda p: p.prod(axis=1),
        lambda p: 1 / p.cumprod(axis=1),
        lambda p: np.maximum(p[0, 0] ** 10, p[1, 0] ** 10),
        lambda p: (p[:, 0] ** 10).argmax(),
        lambda p: np.log(p**40),
    ],
)
def test_tiny_products(expression):
    assert_same_digits(expression, RATES)


@pytest.mark.parametrize(
    "expression", [lambda a, b: (a / b).mean() * 1e9, lambda a, b: (a / b).std()]
)
def test_small_rates(expression):
    assert_same_digits(expression, CASES, Given(PEOPLE.type, PEOPLE.units[::-1]))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.stack([np.nanmean(x), x.mean(where=x < 1), np.average(x, weights=x < 1)]),
        lambda x: np.stack([np.nanvar(np.where(x > 1, np.nan, x)), x.std(where=x < 1), x.std()]),
        lambda x: np.stack([np.linalg.norm(x), x.mean(where=x < 1) * 1e9]),
    ],
)
def test_tiny_statistics_in_a_wide_range(expression):
    assert_same_digits(expression, Given(Real(0, 1000, 9), [0] * 340 + [1, 0, 3]))


def test_public_divisors_of_very_different_sizes():
    divisors, x = np.array([3, 7e-9, 1e12, -11]), Given(Real(-5, 5, 6), [378, -63, 280_431, 12])
    assert_same_digits(lambda x: np.minimum(x / divisors, 1e-9), x)
    assert_same_digits(lambda x: x / divisors / divisors, x)


def test_a_sign_that_rounding_wipes_out_is_kept():
    assert_same_digits(lambda x: np.concatenate([x * 1e-30, np.sqrt(x + 100)]), TINY)


def test_a_tiny_share_as_a_divisor():
    money = Given(Real(0, 10**12, 2), [0, 57_283_342_700_000, 0, 2])
    assert_same_digits(lambda x, a: np.exp(x) / (a / a.sum()), TINY, money)


def test_many_quotients_are_the_nearest_floats():
    rng = np.random.default_rng(0)
    a, b = (
        Given(
            Int(-(10**12), 10**12),
            (10 ** rng.uniform(0, 12, 1100) * rng.choice([-1, 1], 1100)).astype(int).tolist(),
        )
        for _ in "ab"
    )
    a.units[:2] = 0, b.units[1]
    assert value_of(operator.truediv, a, b).tolist() == (a.plain / b.plain).tolist()


@pytest.mark.parametrize("decimals", [4, 14])
@pytest.mark.parametrize("function", [np.expm1, np.log1p, np.tanh])
def test_functions_near_zero(function, decimals):
    units = [0, 1, -3, *(int(x * 10**decimals) for x in (0.0078, -0.0079, 0.016, -0.9, 3))]
    assert_same_digits(function, Given(Real(-1, 3, decimals), units))


def test_the_complements_of_a_sigmoid_and_of_an_exponential():
    x = Given(Real(-50, 50, 12), [40 * 10**12, -40 * 10**12, 7])
    got = value_of(lambda x: np.stack([sigmoid(x), 1 - sigmoid(x), 1 - np.exp(x)]), x)
    want = [sigmoid(x.plain), sigmoid(-x.plain), -np.expm1(x.plain)]
    np.testing.assert_allclose(got, want, rtol=1e-6)


def test_a_tiny_term_beside_an_exact_zero_can_be_divided():
    assert_same_digits(lambda x: ((x > -31) - np.exp(x)) / np.exp(x), TINY)


def exact_cases(x, y):
    """Each operation on exact floats, and the size that its error is measured against."""
    return {
        operator.mul: (x * y, abs(x * y)),
        operator.truediv: (x / y, abs(x / y)),
        operator.add: (x + y, max(abs(x), abs(y))),
        operator.sub: (x - y, max(abs(x), abs(y))),
        lambda a, b: np.sqrt(abs(a)): (precisely("sqrt", abs(x)),) * 2,
        lambda a, b: np.log(abs(a)): (precisely("ln", abs(x)), 1),
        lambda a, b: np.stack([a, b, a]).sum(0): (2 * x + y, 2 * abs(x) + abs(y)),
    }


@pytest.mark.parametrize("precision", [0, 6, 13])
def test_each_operation_is_within_a_tenth_of_the_precision(precision):
    rng, count = np.random.default_rng(precision), 60
    digits = [
        Given(Real(-10, 10, 9), rng.integers(-(10**10), 10**10, count).tolist()) for _ in "xy"
    ]
    powers = [Given(Int(-400, 400), rng.integers(-400, 400, count).tolist()) for _ in "xy"]
    powers[1].units[20:] = np.clip(powers[0].units[20:] + rng.integers(-40, 40, 40), -400, 400)
    digits[1].units[:5], powers[1].units[:5] = digits[0].units[:5] + 1, powers[0].units[:5]
    x, y = (
        d.exact * [Fraction(2) ** n for n in p.units] for d, p in zip(digits, powers, strict=True)
    )

    def every(a, b, m, n):
        return np.stack([f(a * 2.0**m, b * 2.0**n) for f in exact_cases(x[0], y[0])], 1)

    got = exactly(every, *digits, *powers, precision=precision)
    cases = [case for pair in zip(x, y, strict=True) for case in exact_cases(*pair).values()]
    for at, (found, (want, size)) in enumerate(zip(got, cases, strict=True)):
        allowed = Fraction(max(size, abs(want)), 10 ** (precision + 1))
        assert abs(found - want) <= allowed, divmod(at, len(cases) // count)


def test_a_long_product_is_within_the_precision():
    returns = Given(Real(-1, 9, 4), np.random.default_rng(1).integers(-3000, 4000, 500).tolist())
    got, want = exactly(lambda r: np.cumprod(1 + r), returns), np.cumprod(1 + returns.exact)
    assert max(abs(a / b - 1) for a, b in zip(got, want, strict=True)) < Fraction(1, 10**6)


def test_a_loop_that_could_diverge_needs_no_clip():
    def chain(x):
        for _ in range(12):
            x = x * x - 0.25
        return x

    assert_same_digits(chain, Given(Real(-(10**6), 10**6, 3), [300, -1100, 1215]), rtol=1e-4)


def test_large_numbers_keep_their_decimals_beside_tiny_ones():
    money = Given(Real(0, 10**12, 2), [99_999_999_999_999, 99_999_999_999_998, 1, 0])

    def total(money, x):
        return money + np.exp(np.minimum(x, 0))

    assert_same_digits(total, money, TINY)
    assert value_of(total, money, TINY)[:2].tolist() == [999_999_999_999.99, 999_999_999_999.98]
    order = value_of(
        lambda a, x: [*np.argsort(total(a, x)), total(a, x)[1] < total(a, x)[0]], money, TINY
    )
    assert order.tolist() == [3, 2, 1, 0, 1]


def test_beyond_a_float64_an_output_is_zero_or_infinite():
    x = Given(Int(-5000, 5000), [-3000, -700, 700, 3000])
    assert_same_digits(lambda x: -np.exp(x), x)
    assert value_of(lambda x: np.isinf(np.exp(x)), x).tolist() == [False, False, False, True]
    assert value_of(lambda x: np.exp(x) / np.exp(x - 1), x) == pytest.approx([math.e] * 4)


def test_equal_outputs_are_opened_alike():
    """Nothing is left of how a zero or an overflow came about, or of what is missing."""
    x, keep = array(Int(-5000, 5000), 2), array(Int(0, 2), 2)
    compiled = build(lambda x, k: {"y": np.where(k == 2, np.nan, np.exp(x) * k)}, x=x, k=keep)
    for numbers, kept in (([3, -90], 0), ([-3000, -4000], 1), ([3000, 4000], 1), ([3, 9], 2)):
        data = [mpc.integers.pack(np.array(each)) for each in (numbers, [kept] * 2)]
        first, second = mpc.integers.unpack(compiled.code.simulate(data)[0])
        assert first == second


@pytest.mark.parametrize("x", [TINY, VAST], ids=["tiny", "vast"])
def test_linear_systems_of_very_different_scales(x):
    matrix = np.array([[2, 1, 0], [1, 3, 1], [0, 1, 4]])

    def solved(x):
        scales = np.exp(x[:3] / 3)
        return np.linalg.solve(matrix * np.outer(scales, scales), scales * [1, 5, 2])

    want = np.linalg.solve(matrix, [1, 5, 2]) / np.exp(x.plain[:3] / 3)
    np.testing.assert_allclose(value_of(solved, x), want, rtol=1e-5)
    line = value_of(lambda x: np.polyfit(np.exp(x[0]) * np.arange(4), [1, 3, 5, 7.5], 1), x)
    np.testing.assert_allclose(line, [2.15 / np.exp(x.plain[0]), 0.9], rtol=1e-5)


def test_steps_far_beyond_a_float64():
    x = Given(Int(-(10**19), 10**19), [-(10**11), 10**9, 3 * 10**6, -(10**19), 10**19])
    far = [-math.inf, math.inf]  # As in NumPy.
    for operand in (lambda x: x, lambda x: x * np.exp(x * 0.0 + (x == 1) * 1000)):
        got = value_of(lambda x, f=operand: np.log2(np.exp(f(x))) * math.log(2), x)
        np.testing.assert_allclose(got, [-1e11, 1e9, 3e6, *far], 1e-6)
    logs = value_of(lambda x: np.log10(np.stack([sigmoid(x), abs(np.expm1(x))])) * math.log(10), x)
    want = [[-1e11, 0, 0, -math.inf, 0], [0, 1e9, 3e6, 0, math.inf]]
    np.testing.assert_allclose(logs, want, rtol=1e-6, atol=1e-6)


def test_what_is_beyond_a_float_is_never_taken_for_a_nearer_number():
    x = Given(Int(0, 99), [20, 30, 60])
    tails = value_of(lambda x: np.log(2 * special.erfc(x)), x)
    np.testing.assert_allclose(tails, [math.log(2 * math.erfc(20)), -math.inf, -math.inf], 1e-6)
    powers = value_of(lambda x: np.log((x / 30) ** np.exp(x * 0 + x.max())), x)
    assert powers.tolist() == [-math.inf, 0, math.inf]


def squared(times, y, multiply=operator.mul):
    for _ in range(times):
        y = multiply(y, y)
    return y


THIRDS = Given(Real(-9, 9, 2), [600, 400, 150, 0, -900])


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.log(squared(80, x / 3)),
        lambda x: np.log(squared(80, x[2:3] / 10)),
        lambda x: np.log((x / 3) ** 2**80),
        lambda x: np.log(squared(6, (x / 3) ** 2**60, lambda a, b: a / (1 / b))[:2]),
        lambda x: np.log(squared(20, (x[:3, None, None] / 3) ** 2**60, operator.matmul)),
        lambda x: (y := squared(80, x / 3)) / y[::-1],
        lambda x: (y := squared(80, x / 3) * x) - y[0],
    ],
)
def test_what_outgrows_the_exponent_is_infinite_or_zero(expression):
    assert_same_digits(expression, THIRDS)


def test_what_stays_within_the_exponent_is_right():
    found = value_of(lambda x: np.log2(squared(60, x[:3] / 3)), THIRDS)
    np.testing.assert_allclose(found, 2.0**60 * np.log2([2, 4 / 3, 0.5]), rtol=1e-6)


def test_a_range_can_be_given_back():
    def index(x):
        return mpc.check_range(np.exp(x / 100), 0, 25).astype(int) + np.clip(
            np.exp(x), 0, 9
        ).astype(int)

    assert value_of(index, VAST).tolist() == [29, 0, 2, 28]
    with pytest.raises(mpc.InputError, match="check_range"):
        value_of(index, Given(VAST.type, [400_000]))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: sigmoid(x) > 0.5,
        lambda x: x @ (sigmoid(x) - (x > 0)),
        lambda x: np.log(1 + np.exp(x)).sum(),
        lambda x: np.exp(x / 20).sum(),
        lambda x: ((np.log(x + 101) - x) ** 2).mean(),
    ],
)
def test_fixed_point_stays_where_it_keeps_the_digits(expression, monkeypatch):
    def refuse(*_):
        raise AssertionError("floats were asked for")

    monkeypatch.setattr("cotally.lower.floats.lazy.Lazy.get", refuse)
    assert build(lambda x: {"y": expression(x)}, x=array(SCORE, 50)).checks == []


def test_loops_and_revealed_values_keep_their_digits():
    def shrunk(a, b):
        return mpc.iterate(lambda y: y / b[:3], a[:3] * 1.0, max_steps=5)[0]

    assert_same_digits(shrunk, CASES, PEOPLE)
    money = Given(Real(0, 10**12, 2), [99_999_999_999_999, 5, 0, 0])
    assert_same_digits(lambda a, x: mpc.reveal(a + np.exp(np.minimum(x, 0))) * 3, money, TINY)
