"""NumPy as analysts write it, against NumPy itself."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from compiler.harness import (
    Given,
    assert_like_numpy,
    examples,
    givens,
    int_types,
    real_types,
    value_of,
)
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from cotally import check_range
from cotally.errors import InputError
from cotally.types import Int, Real

INF = np.inf


def written(x, key, value):
    x[key] = value
    return x


def bumped_through_an_alias(make):
    def expression(m):
        made = alias = make(m)
        made += 1
        return np.append(m, alias)

    return expression


IDIOMS = [
    lambda m: m.sum(dtype=float),
    lambda m: np.sum(m > 0, axis=0, dtype=int),
    lambda m: m.sum(dtype=int) + m.cumsum(dtype=int) + m.mean(dtype=int),
    lambda m: m.sum(-1, where=m > 0, initial=7, keepdims=True),
    lambda m: m.prod(0, where=m[0] < 2),
    lambda m: m.max(1, where=m < 3, initial=-99),
    lambda m: m.min(initial=0.5),
    lambda m: m[:, :0].max(1, initial=4),
    lambda m: [(m > 0).all(where=m > 2), (m > 0).any(where=m < 0)],
    lambda m: m.mean(1, where=[True, False, True]),
    lambda m: np.average(m),
    lambda m: np.average(m, axis=0, weights=[0.25, 1e-30]),
    lambda m: np.average(m, axis=(1, 0), weights=np.arange(6).reshape(3, 2), keepdims=True),
    lambda m: np.average(m, axis=1, weights=[[1, 2, 3], [4, 0, 7]]),
    lambda m: [np.add.reduce(m), np.maximum.reduce(m), np.logical_and.reduce(m > 0)],
    lambda m: [np.minimum.accumulate(m), np.maximum.accumulate(m, axis=-1), m.cumprod(1)],
    lambda m: [np.maximum.accumulate(m.ravel()[:5]), np.cumprod(m != 0)[:5]],
    lambda m: np.subtract.outer(m, m[0]),
    lambda m: [np.vecdot(m, m[0]), np.vecdot(m.T, m.T, axis=0)],
    lambda m: [np.floor(m), np.ceil(m), np.trunc(m), np.sign(m), m.round(), np.round(m, -1)],
    lambda m: np.rint(m),
    lambda m: np.fabs(m),
    lambda m: [f(m[0, 1]) for f in (round, math.floor, math.ceil)],
    lambda m: [m.astype(int) << [0, 1, 9], m.astype(int) >> 1],
    lambda m: ((m > 0).astype(int) ^ (m < 3)) | ((m == 0) & 1),
    lambda m: np.select([m < 0, m < 3], [-1, m], 9),
    lambda m: [np.isin(m, [0, 3, 0.5]), np.isin(m, m[0], invert=True), np.isin(m, [])],
    lambda m: [np.digitize(m, [0, 2.5, INF]), np.digitize(m, [3, 0, -INF], right=True)],
    lambda m: [np.searchsorted([0, 0, 3], m), np.searchsorted([0, 0, 3], m, side="right")],
    lambda m: m < [-INF, 1, INF],
    lambda m: np.clip(m, [0, -INF, -1], np.array([INF, 0.5, 1])),
    lambda m: m < Decimal("Infinity"),
    lambda m: check_range(m, [-INF, -20, -20], np.float32(INF)),
    lambda m: [np.triu(m), np.tril(m, -1)],
    lambda m: np.diag(np.diag(m, 1), -1),
    lambda m: np.pad(m, 1) + np.pad(m, 1, "edge") + np.pad(m, 1, constant_values=(1, 2.5)),
    lambda m: np.insert(m, 1, [m[0, 0], 0.5], axis=1),
    lambda m: np.take_along_axis(m, np.array([[2], [0]]), 1),
    lambda m: np.dstack(np.hsplit(m, 3)).ravel() + np.hstack(np.vsplit(m, 2)),
    lambda m: [m.flatten("F"), m.reshape(3, 2, order="F").ravel()],
    lambda m: sliding_window_view(m[:, ::-1], 2, axis=-1),
    lambda m: sliding_window_view(m, (1, 2)),
    lambda m: np.diff(m, prepend=0, append=m[:, :1]),
    lambda m: np.array(m.tolist(), ndmin=3) + m[:1, :1].item(),
    lambda m: np.dot([m[0, 0], m[1, 1]], [1, 2]),
    lambda m: np.concatenate([[m[0, 0]], np.diff([m[0, 1], 4])]),
    lambda m: np.full_like(np.zeros(2), m[0, 0]),
    lambda m: written(m, m > 2, 2.0),
    lambda m: written(m, m[:, 0] > 2, m[0]),
    lambda m: written(m > 0, 0, 1),
    lambda m: [m.fill(3), m][1],
    lambda m: [np.isscalar(m[0, 0]), np.isscalar(np.array(m[0, 0])), np.isscalar([m[0, 0]])],
    bumped_through_an_alias(lambda m: m[0, 0]),
    bumped_through_an_alias(lambda m: m[0, 0, ...]),
    bumped_through_an_alias(lambda m: np.asarray(m[0, 0])),
    bumped_through_an_alias(lambda m: np.zeros_like(m.sum())),
    bumped_through_an_alias(lambda m: np.where(m[0, 0] > 0, 1, 2)),
    bumped_through_an_alias(lambda m: np.array(m, copy=True)),
]


@pytest.mark.parametrize("expression", IDIOMS, ids=lambda f: f.__code__.co_firstlineno)
def test_idioms(expression):
    assert_like_numpy(expression, Given(Int(-20, 20), [[3, -15, 0], [1, 5, -6]]))
    assert_like_numpy(expression, Given(Real(-20, 20, 2), [[25, -150, 250], [300, 0, -1575]]))


@examples(60)
@given(givens(int_types(70) | real_types(40, 6), (3,)), st.integers(-3, 4), st.integers(1, 6))
def test_rounding_is_exact_with_halves_to_even(x, decimals, divisor):
    exact = x.exact * Fraction(1, divisor)
    got = value_of(lambda x: np.round(x / divisor, decimals), x)
    assert got.tolist() == [float(round(value, decimals)) for value in exact]
    for whole in (round, math.floor, math.ceil, math.trunc):
        assert value_of(lambda x, f=whole: f(x[0] / divisor), x) == whole(exact[0])


@examples(60)
@given(givens(int_types(7), st.sampled_from([(), (0,), (3,)])), st.integers(-140, 9))
def test_one_hot_rows(x, first):
    assert_like_numpy(lambda x: x[..., None] == np.arange(first, 140), x)
    assert_like_numpy(lambda x: np.arange(140, first, -1)[:, None] / 2 != x, x)


def test_running_products_stay_accurate():
    rates = Given(Real(0.9, 1.1, 4), [9000] * 60 + [11000] * 63)
    want = np.cumprod(rates.exact).astype(float)
    np.testing.assert_allclose(value_of(np.cumprod, rates), want, rtol=1e-6, atol=1e-6)


def test_a_check_with_some_infinite_bounds_can_fail():
    with pytest.raises(InputError):
        value_of(lambda x: check_range(x, [-INF, 0], [3, INF]), Given(Int(-9, 9), [0, -1]))
