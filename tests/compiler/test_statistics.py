"""Variances, correlations, histograms and norms, against NumPy and against exact arithmetic."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import PRECISIONS, exactly, precisely, range_of, spread, types
from compiler.harness import (
    Given,
    array,
    assert_like_numpy,
    build,
    examples,
    instructions,
)
from hypothesis import given
from hypothesis import strategies as st

import cotally as mpc
from cotally.types import Int, Real

RANDOM = np.random.default_rng(1)
X = Given(Real(-50, 50, 2), RANDOM.integers(-5000, 5001, (5, 7)))
N = Given(Int(0, 9), RANDOM.integers(0, 10, (5, 7)))
N.units[0, :2] = 0, 9


def holed(x, n):
    return np.where(n > 6, np.nan, x)


LIKE_NUMPY = """
x.var()
x.std(axis=0, ddof=1)
np.var(n, 1, ddof=0.5, keepdims=True)
np.std(x / 7, axis=(0, 1))
(x > 0).var(axis=1)
x.var(axis=1, where=n > 2)
x.std(axis=0, where=np.arange(7) < 4)
x[:0].var(axis=0)
x[:1].std(axis=0, ddof=1) * np.nan
(x**7 / 10**9).var(axis=0) / 10**4
holed(x, n).var(axis=0)
np.nanvar(holed(x, n), axis=0, ddof=3)
np.nanstd(holed(x, n), axis=1, ddof=1)
np.nanstd(holed(x, n + 7))
np.cov(x)
np.cov(x, n, rowvar=False, bias=True)
np.cov(x[0], n[0], ddof=3)
np.cov(x[0])
np.cov(x[0], np.arange(7))
np.cov(holed(x, n).T)
np.corrcoef(x.T)
np.corrcoef(x[0], n[0])
np.corrcoef([x[0], -3 * x[0], n[0] * 0 + 2, np.arange(7)])
np.corrcoef(holed(x, n), rowvar=False)
np.corrcoef(x[:, :1])
np.histogram(x, 7, (-40, 30))[0]
np.histogram(n / 10, range=(0, 1))[0]
np.histogram(n, [-5, -1, 0, 2, 2, 2.5, 9])[0]
np.histogram(n, [-np.inf, 3, np.inf])[0]
np.histogram(n, [20, 30])[0]
np.histogram(x[:0], [0, 1, 2])[0]
np.histogram(holed(x, n), 3, (-50, 50))[0]
np.histogram(x, [-30, 0, 1, 45], weights=n)[0]
np.histogram(n, 4, (0, 8), weights=x, density=True)[0]
np.histogram(x / 1000, 6, (-0.03, 0.04), density=True)[0]
np.histogram(np.arange(7), 2, (0, 6), weights=x[0])[0]
np.bincount(n.ravel(), minlength=10)
np.bincount(n[0] + 3, x[0], minlength=15)
np.bincount(n[0] > 4, minlength=2)
np.bincount(n[0], weights=holed(x, n)[0], minlength=10)
np.bincount(n[0, :0], minlength=2)
np.linalg.norm(x)
np.linalg.norm(holed(x, n), axis=0, keepdims=True)
np.stack([np.linalg.norm(n[0], order) for order in (0, 1, 2, np.inf, -np.inf)])
np.stack([np.linalg.norm(x, order) for order in ("fro", 1, -1, np.inf, -np.inf)])
np.linalg.norm(x.reshape(5, 1, 7), 1, (2, 0))
x.T @ x
x @ x.T
n[:4] @ n[:4].T
x[:3] @ x[:3].T
(lambda d: d.T @ d)(np.column_stack([x[0], np.ones(7), n.T, np.arange(7) / 4]))
(lambda d: d.T @ d)(np.vstack([x[::-1, ::2], n[:, :4]]))
(lambda d: d @ d.T)(np.tile(n, (14, 1)))
"""


@pytest.mark.parametrize("text", LIKE_NUMPY.strip().splitlines())
def test_like_numpy(text):
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        assert_like_numpy(eval(f"lambda x, n: {text}"), X, N)


def moment(x, y):
    return sum(x * y) - Fraction(sum(x) * sum(y), len(x))


@examples(8)
@given(spread(types(40)), st.sampled_from([0, 10**30]), PRECISIONS)
def test_spread_is_right_over_the_whole_range(x, offset, precision):
    want = moment(x.exact, x.exact) / 7

    def spreads(x):
        x = x + offset
        padded = np.append(x, np.where(x[0] <= x.max(), np.nan, x[:1]))
        return [x.var(ddof=1), np.cov(x), x.std(ddof=1), np.nanstd(padded, ddof=1)]

    for at, exact in enumerate([want, want, *[precisely("sqrt", want)] * 2]):
        (got,) = exactly(lambda x, at=at: spreads(x)[at], x, precision=precision)
        assert abs(got - exact) < Fraction(1, 10**precision)


@examples(12)
@given(spread(types(40)), spread(types(20)), PRECISIONS)
def test_correlations_are_right_over_the_whole_range(x, y, precision):
    got = exactly(np.corrcoef, x, y, precision=precision)
    scale = moment(x.exact, x.exact) * moment(y.exact, y.exact)
    if scale == 0:
        assert got[1] is got[2] is None
    else:
        want = moment(x.exact, y.exact) / precisely("sqrt", scale)
        assert got[0] == got[3] == 1
        assert abs(got[1] - want) < Fraction(1, 10**precision)
        assert got[1] == got[2]


def test_ranges_are_tight():
    assert range_of(lambda x: x[:2].var(), Int(10**9, 10**9 + 10)) == (0, 25)
    assert range_of(lambda x: x[:2].std(), Int(10**9, 10**9 + 10)) == (0, 5)
    assert range_of(np.corrcoef, Int(0, 10**6), Int(0, 5)) == (-1, 1)
    assert range_of(lambda x: np.histogram(x, 9, (0, 50))[0], Int(0, 99)) == (0, 3)


def test_a_histogram_is_an_output():
    @mpc.program(parties=["a", "b"], inputs={"n": mpc.Input("a", N.type, (5, 7))})
    def job(n):
        return {"bins": np.histogram(n, 3, (0, 9))}

    counts, edges = job.simulate({"n": N.plain})["bins"]
    want = np.histogram(N.plain, 3, (0, 9))
    assert (counts.tolist(), edges.tolist()) == (want[0].tolist(), want[1].tolist())


def test_a_histogram_searches_its_bins():
    def job(x):
        return {"counts": np.histogram(x, 64, (0, 6399))[0]}

    assert len(instructions(job, "less_than_zero", x=array(Int(0, 6399), 10))) == math.log2(64)


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        (lambda x: np.histogram(x), "range=\\(0, 100\\)"),
        (lambda x: np.histogram(x, "auto", (0, 1)), "give the edges"),
        (lambda x: np.histogram(x, 3, (x.min(), x.max())), "must be public"),
        (lambda x: np.histogram(x, [2, 1]), "increase"),
        (lambda x: np.bincount(x), "np.clip"),
        (lambda x: np.bincount(abs(x)), "minlength=6"),
        (lambda x: np.bincount(abs(x) / 2), "integers"),
        (lambda x: np.linalg.norm(np.outer(x, x), 2), "'fro'"),
        (lambda x: np.cov(x, aweights=[1, 2, 3]), "aweights"),
    ],
)
def test_refusals(expression, advice):
    with pytest.raises(mpc.ProgramError, match=advice):
        build(lambda x: {"y": expression(x)}, x=array(Int(-5, 5), 3))
