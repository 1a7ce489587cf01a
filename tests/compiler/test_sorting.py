"""Sorts and quantiles give NumPy's answers."""

import warnings

import numpy as np
import pytest
from compiler.harness import Given, array, assert_like_numpy, instructions, lowered, value_of

import cotally as mpc
from cotally.lower.arrays import quantiles
from cotally.lower.arrays.variables import Variable
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret

METHODS = [
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "hazen",
    "weibull",
    "closest_observation",
    "interpolated_inverted_cdf",
    "median_unbiased",
    "normal_unbiased",
]
LEVELS = [0, 0.1, 0.25, 0.29, 1 / 3, 0.5, 0.7, 0.999, 1]


def drawn(high, *shape):
    return Given(mpc.Int(-high, high), np.random.default_rng(shape).integers(-high, high, shape))


def in_place(x):
    x = x.copy()
    row = x[1]
    x.sort(0)
    x[0, ::-1].sort()
    return np.vstack([x, row[None]])


def with_gaps(x):
    return np.where(x % 3 == 0, np.nan, x / 4)


@pytest.mark.parametrize("shape", [(2, 0), (3, 1), (5, 4), (2, 3, 70)])
@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.stack([np.sort(x, 0), np.sort(x), np.sort(x > 0), np.sort(x / 4)]),
        lambda x: np.stack([np.argsort(x, 0, kind="stable"), (-x).argsort(stable=True)]),
        lambda x: np.stack([np.sort(x, None), np.argsort(x, None, "stable")]),
        lambda x: np.stack([np.lexsort([x, x > 0]), np.lexsort((x / 2, x % 3, x * 0), 0)]),
        lambda x: np.argsort(np.argsort(x, stable=True)[..., ::-1]),
        lambda x: np.stack([np.sort(with_gaps(x)), np.argsort(with_gaps(x), stable=True)]),
        in_place,
    ],
)
def test_sorts(expression, shape):
    assert_like_numpy(expression, drawn(20, *shape))


def test_partitions_have_the_right_elements_on_each_side():
    x = drawn(10**6, 80)
    assert_like_numpy(lambda x: np.sort(np.partition(x, -5)[-5:]), x)
    assert_like_numpy(lambda x: np.sort(x.argpartition([2, 7])[:7]), x)
    with pytest.raises(mpc.ProgramError, match="out of bounds"):
        value_of(lambda x: np.partition(x, 80), x)


@pytest.mark.parametrize("method", METHODS)
def test_quantiles_by_every_method(method):
    for length in (1, 2, 10, 101):
        assert_like_numpy(lambda x: np.quantile(x, LEVELS, method=method), drawn(10**6, length))

    def of_the_first(x):
        ragged = np.where(np.arange(12) < np.arange(13)[:, None] + (x[0] == 999), x, np.nan)
        return np.nanquantile(ragged, LEVELS, 1, method=method)

    with warnings.catch_warnings(action="ignore"):
        assert_like_numpy(of_the_first, drawn(999, 12))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.median(x),
        lambda x: np.median(x > 0, (0, 2), keepdims=True),
        lambda x: np.median(x[0, 0, 0]),
        lambda x: np.median(x[:, :0], 1),
        lambda x: np.median(x[:0], 1),
        lambda x: np.quantile(x, 1, 0),
        lambda x: np.percentile(x / 8, [[5, 50], [12.5, 100]], -1, keepdims=True),
        lambda x: np.median(with_gaps(x), 0),
        lambda x: np.quantile(with_gaps(x), [0.2, 0.9], 0, keepdims=True),
        lambda x: np.nanmedian(with_gaps(x), 0),
        lambda x: np.nanpercentile(with_gaps(x), [10, 75], (1, 2)),
    ],
)
def test_quantiles_along_axes_and_with_gaps(expression):
    with warnings.catch_warnings(action="ignore"):
        assert_like_numpy(expression, drawn(50, 2, 3, 20))


def test_the_quantile_of_a_secret_selection():
    @lowered
    def upper_quartile(x):
        present = lift(x > np.array([[0], [100]])).ints
        return Secret(Variable(quantiles.quantile_of_present(lift(x), present, 0.75)))

    x = drawn(99, 90)
    want = [np.quantile(x.plain[x.plain > 0], 0.75), np.nan]
    np.testing.assert_equal(value_of(upper_quartile, x), want)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (lambda x: np.quantile(x, 1.5), "from 0 to 1"),
        (lambda x: np.quantile(x, 0.5, method="best"), "median_unbiased"),
        (lambda x: np.quantile(x, x[0] / 9), "must be public"),
        (lambda x: np.sort(x, 1), "out of bounds"),
        (lambda x: np.sort(x * 2**204), "the sort can take at most"),
    ],
)
def test_refusals(expression, message):
    with pytest.raises(mpc.ProgramError, match=message):
        value_of(expression, drawn(9, 100))


def test_one_sort_serves_all_quantiles_and_all_columns(joint):
    def job(x, y):
        order = np.argsort(y)
        spread = np.percentile(x, 75) - np.median(x) + np.sort(x)[0]
        return {"spread": spread, "x": x[order[::-1]], "y": y[order], "ranks": order.argsort()}

    wide = array(mpc.Int(0, 10**9), 5000)
    found = instructions(job, "sort", "matmul", "less_than_zero", "is_zero", x=wide, y=wide)
    assert [instruction["op"] for instruction in found] == ["sort", "sort"]


def test_a_real_run():
    @mpc.program(parties=["a", "b"], inputs={"x": mpc.Input("a", mpc.Int(0, 10**6), shape=(70,))})
    def job(x):
        top = np.argsort(-x, stable=True)[:3]
        return {"top": top, "picked": x[top], "name": mpc.lookup(np.arange(70) ** 2, top[0])}

    x = np.random.default_rng(1).integers(0, 10**6, 70)
    np.testing.assert_equal(dict(job.run({"x": x})), job(x))
