"""Linear systems against exact arithmetic: right, or missing only where that is allowed."""

import random
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import exactly
from compiler.harness import Given, array, assert_like_numpy, build, value_of

import cotally as mpc
from cotally import _engine
from cotally.types import Int, Real

RANDOM = np.random.default_rng(2)
A = Given(Real(-50, 50, 2), RANDOM.integers(-5000, 5001, (7, 3)))
N = Given(Int(0, 9), RANDOM.integers(0, 10, (7, 3)))
PLAIN = np.array([[2, 1, 0.5], [1, -3, 0], [0, 4, 7], [1, 1, 1], [0, 2, 0], [5, 5, 4], [3, 0, 1]])


def solved(a, b):
    """By elimination in fractions. None if `a` is singular."""
    rows = np.column_stack([a, b]) * Fraction(1)
    for step in range(len(a)):
        pivots = step + np.flatnonzero(rows[step:, step])
        if not pivots.size:
            return None
        rows[[step, pivots[0]]] = rows[[pivots[0], step]]
        pivot = rows[step] / rows[step, step]
        rows -= np.outer(rows[:, step], pivot)
        rows[step] = pivot
    return rows[:, len(a) :]


def assert_right(got, want, may_be_missing=False, precision=6):
    if want is None:
        assert set(got) == {None}
        return
    for number, exact in zip(got, np.ravel(want), strict=True):
        if number is None:
            assert may_be_missing
        else:
            assert abs(number - exact) < Fraction(1, 10 ** (precision + 2))


def check_solve(a, b, may_be_missing=False, **options):
    got = exactly(np.linalg.solve, a, b, **options)
    assert_right(got, solved(a.exact, b.exact), may_be_missing, options.get("precision", 6))
    return got


def check_fit(x, y, may_stop=False, **options):
    want = solved(x.exact.T @ x.exact, x.exact.T @ y.exact)
    if want is not None:
        want = np.append(want, sum((y.exact - x.exact @ want[:, 0]) ** 2))
    try:
        got = exactly(lambda x, y: np.concatenate(np.linalg.lstsq(x, y)[:2]), x, y, **options)
    except _engine.RequirementFailed:
        assert may_stop
    else:
        assert_right(got, want, precision=options.get("precision", 6))


LIKE_NUMPY = """
np.linalg.solve(a[:3], n[0])
np.linalg.solve(a[:6].reshape(2, 3, 3), n[:3, :2])
np.linalg.solve(n[:1, :1] + 1, a[:1])
np.linalg.solve(a[:3], [1, 2.5, 3])
np.linalg.solve(a[:0, :0], n[0, :0])
np.linalg.solve(PLAIN[:3], a[:6].reshape(2, 3, 3))
np.linalg.solve(PLAIN[:6].reshape(2, 3, 3) / 7, n[0])
np.linalg.solve(a[:3], np.where(n[:3] == n[0, 0], np.nan, 1.0))
np.linalg.inv(a[:2, :2] / 3)
np.linalg.lstsq(np.column_stack([n[:, 0], np.ones(7), a]), n[:, 1])[0]
np.concatenate([np.ravel(part) for part in np.linalg.lstsq(a, n[:, 1:], rcond=-1)[:3]])
np.concatenate([np.ravel(part) for part in np.linalg.lstsq(PLAIN, a[:, 0])[:3]])
np.concatenate(np.linalg.lstsq(a[:, :1], PLAIN[:, 0])[:2])
np.linalg.lstsq(a[:3], n[0])[1]
np.polyfit(a[:, 0], n[:, 0], 2)
np.polyfit(np.arange(7) / 2, a, 3)
np.polyfit(a[:, 0], a[:, 1], 0)
"""


@pytest.mark.parametrize("text", LIKE_NUMPY.strip().splitlines())
def test_like_numpy(text):
    assert_like_numpy(eval(f"lambda a, n: {text}"), A, N)


def draw(generator, rows, columns, bits):
    """Numbers of up to `bits` bits: scaled badly, nearly dependent, or at the range's ends."""
    style = generator.choice(["scaled", "scaled", "dependent", "dependent", "ends", "sparse"])
    length = generator.randint(1, bits) if style == "dependent" else max(bits // 3, 1)
    x = np.array(
        [generator.randint(-(2**length), 2**length) for _ in range(rows * columns)], object
    )
    x = x.reshape(rows, columns)
    if style == "scaled":
        x *= [2 ** generator.randint(0, length) for _ in range(columns)]
        x *= [[2 ** generator.randint(0, length)] for _ in range(rows)]
    elif style == "dependent":
        x[:, -1] = x[:, 0]
        x[generator.randrange(rows), -1] += generator.choice([0, 1, -1])
    else:
        x = np.sign(x) * 2**bits if style == "ends" else x % 3 // 2
    return np.clip(x, -(2**bits), 2**bits)


def declared(generator, units, bits):
    decimals = generator.choice([0, 0, 3, 9])
    end = Fraction(2**bits, 10**decimals)
    return Given(Real(-end, end, decimals), units)


def condition(x):
    x = x.astype(float)
    return np.linalg.cond(x / np.maximum(abs(x).sum(axis=0), 1e-30)) if x.any() else np.inf


@pytest.mark.parametrize("seed", range(5))
def test_solve_is_right_or_missing(seed):
    generator = random.Random(seed)
    order, bits = generator.randint(1, 5), [3, 20, 45, 60, 100][seed % 5]
    a, b = (
        declared(generator, [draw(generator, order, width, bits) for _ in range(8)], bits)
        for width in (order, 2)
    )
    precision = generator.choice([6, 6, 2, 9])
    got = np.reshape(exactly(np.linalg.solve, a, b, precision=precision), (8, -1))
    for matrix, right, numbers in zip(a.exact, b.exact, got, strict=True):
        want = solved(matrix, right)
        hard = want is None or condition(matrix) > 1e11 or abs(want).max() > 1e12
        assert_right(numbers, want, hard, precision)


@pytest.mark.parametrize("seed", range(6))
def test_lstsq_is_right_or_stops(seed):
    generator = random.Random(seed)
    order, bits = generator.randint(1, 5), generator.choice([3, 15, 24, 50])
    x = declared(generator, draw(generator, 9, order, bits), bits)
    y = declared(generator, draw(generator, 9, 1, bits)[:, 0], bits)
    want = solved(x.exact.T @ x.exact, x.exact.T @ y.exact)
    hard = want is None or condition(x.units) > 1e6 or abs(want).max() > 1e12
    check_fit(x, y, hard, precision=generator.choice([6, 6, 2, 9]))


def test_matrices_on_the_way_to_singular_are_right_until_they_are_missing():
    """Their condition doubles from one to the next, so some are at the certificate's edge."""
    stack = [[[2**n, 2**n + 1], [2**n - 1, 2**n]] for n in range(10, 30)]
    stack += [[[2**n, 2**n], [2**n, 2**n + 1]] for n in range(36, 50)]
    a, b = Given(Int(0, 2**50), stack), Given(Int(0, 9), [3, 3])
    got = np.reshape(exactly(np.linalg.solve, a, b), (-1, 2))
    for matrix, numbers in zip(a.exact, got, strict=True):
        assert_right(numbers, solved(matrix, b.exact), condition(matrix) > 1e12)
    assert got[-1].tolist() == [None, None]


@pytest.mark.parametrize("matrix", [np.zeros((3, 3), int), np.arange(1, 10).reshape(3, 3)])
def test_singular_matrices_give_missing_values(matrix):
    a, b = Given(Int(-9, 9), matrix), Given(Int(-9, 9), matrix[:, 0])
    assert np.isnan(value_of(np.linalg.inv, a)).all()
    assert np.isnan(value_of(lambda b: np.linalg.solve(matrix, b), b)).all()


@pytest.mark.parametrize(
    "fit",
    [
        lambda x: np.linalg.lstsq(np.column_stack([x, 2 * x]), x)[0] > 0,
        lambda x: np.linalg.lstsq(np.ones((3, 2)), x)[0],
        lambda x: np.polyfit(x, x, 2),
    ],
)
def test_a_fit_with_many_solutions_stops(fit):
    with pytest.raises(mpc.InputError, match="depend on each other"):
        value_of(fit, Given(Int(0, 9), [1, 1, 2]))


def test_pivots_may_be_zero_and_short_answers_are_exact():
    a = Given(Int(-(10**9), 10**9), [[0, 0, 4], [0, -(10**9), 0], [1, 0, 0]])
    assert check_solve(a, Given(Int(0, 10**6), [1, 10**6, 7])) == [7, Fraction(-1, 1000), 0.25]


def test_only_elements_out_of_range_are_missing():
    a, b = Given(Int(0, 10**15), [[1, 0], [0, 10**6]]), Given(Int(0, 10**15), [10**15, 10**15])
    assert exactly(np.linalg.solve, a, b) == [None, 10**9]


def test_more_precision_reaches_worse_conditions():
    hilbert = Given(Int(0, 10**9), 232792560 // (1 + np.add.outer(range(11), range(11))))
    ones = Given(Int(0, 1), [1] * 11)
    assert None in check_solve(hilbert, ones, may_be_missing=True)
    check_solve(hilbert, ones, precision=8)


def test_a_missing_element_of_the_matrix_spreads_everywhere():
    def holed(a):
        return np.where(a == a[0, 0], np.nan, a)

    assert np.isnan(value_of(lambda a: np.linalg.inv(holed(a)[:3]), A)).all()
    assert np.isnan(value_of(lambda a: np.linalg.lstsq(holed(a), a[:, 1])[0], A)).all()
    assert np.isnan(value_of(lambda a: np.linalg.lstsq(a, holed(a)[:, 0])[1], A)).all()


def test_trending_columns_under_ranges_far_too_wide():
    years = np.arange(1990, 2010)
    columns = [np.ones(20, int), years, 4000 * years + RANDOM.integers(0, 900, 20), years % 3]
    wide = Int(-(10**13), 10**13)
    check_fit(Given(wide, np.column_stack(columns)), Given(wide, RANDOM.integers(0, 10**5, 20)))


@pytest.mark.parametrize("order", [7, 12])
def test_many_columns_that_are_all_nearly_the_same(order):
    x = 10**5 + np.random.default_rng(order).integers(0, 30, (20, order + 1))
    check_fit(Given(Int(0, 10**6), x[:, 1:]), Given(Int(0, 10**6), x[:, 0]))


def test_fitted_values_keep_the_range_of_what_is_fitted():
    def spread(x, y):
        return (y - x @ np.linalg.lstsq(x, y)[0]).std()

    fine, y = Real(0, 10**4, 9), Given(Real(0, 10**4, 2), [10**6, 5, 10**6])
    x = Given(fine, np.array([[1, 2], [2, 1], [5, 7]]) * 10**9)
    assert value_of(spread, x, y) == pytest.approx(spread(x.plain, y.plain), abs=1e-6)
    with pytest.raises(mpc.InputError, match="too large"):
        value_of(spread, Given(fine, [[0, 1], [10**13, 0], [0, 0]]), y)


def test_a_fit_between_real_parties():
    inputs = {"x": mpc.Input("a", N.type, (7,)), "y": mpc.Input("b", A.type, (7,))}
    job = mpc.program(inputs=inputs)(lambda x, y: {"line": np.polyfit(x, y, 1)})
    x, y = N.plain[:, 0], A.plain[:, 0]
    assert job.run({"x": x, "y": y})["line"] == pytest.approx(np.polyfit(x, y, 1), abs=1e-8)


def test_an_ordinary_fit_keeps_to_the_small_field():
    def fit(x, y):
        beta, residuals, _, _ = np.linalg.lstsq(np.column_stack([np.ones(len(y)), x]), y)
        return {"beta": beta, "residuals": residuals, "inverse": np.linalg.inv(x[:10])}

    amount = Real(0, 10_000, 3)
    inputs = {"x": array(amount, 20_000, 10), "y": array(amount, 20_000)}
    assert build(fit, world="auto", **inputs).field_bits == 128


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        (lambda a: np.linalg.lstsq(a, a[:, 0]), "no singular values"),
        (lambda a: np.linalg.lstsq(a, a[:, 0])[3][0] + 1, "no singular values"),
        (lambda a: np.linalg.lstsq(a, a[:, 0], rcond=0.01), "rcond=None"),
        (lambda a: np.linalg.lstsq(a.T, a[0]), "as many rows"),
        (lambda a: np.linalg.lstsq(a, a[0]), "cannot be fitted"),
        (lambda a: np.linalg.inv(a), "square"),
        (lambda a: np.linalg.solve(a[:2], a[:, 0]), "does not fit"),
    ],
)
def test_refusals(expression, advice):
    with pytest.raises(mpc.ProgramError, match=advice):
        build(lambda a: {"y": expression(a)}, a=array(Int(-5, 5), 3, 2))
