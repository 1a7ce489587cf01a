"""`np.searchsorted` and `np.interp`."""

import numpy as np
import pytest
from compiler.harness import Given, assert_like_numpy, value_of

from cotally.errors import ProgramError
from cotally.types import Int, Real


def drawn(seed, *shape, type=None, ordered=False):
    units = np.random.default_rng(seed).integers(-9, 10, shape)
    return Given(type or Int(-9, 9), np.sort(units) if ordered else units)


def odd(x):
    """With the ends of its range made infinite, and some elements missing."""
    return np.where(x == 3, np.nan, np.where(x > 7, np.inf, np.where(x < -7, -np.inf, x)))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    ("edges", "shape"), [(0, (3,)), (1, ()), (5, (0,)), (6, (4, 5)), (70, (2, 40))]
)
def test_searchsorted(edges, shape, side):
    a, v = drawn(1, edges, ordered=True), drawn(2, *shape)
    assert_like_numpy(lambda a, v: np.searchsorted(a / 2, v, side), a, v)
    assert_like_numpy(lambda a, v: np.sort(odd(a)).searchsorted(odd(v), side=side), a, v)


def test_edges_that_are_out_of_order_count_as_if_sorted():
    a, v = drawn(1, 6), drawn(2, 9)
    assert (
        value_of(np.searchsorted, a, v).tolist() == np.sort(a.plain).searchsorted(v.plain).tolist()
    )


@pytest.mark.parametrize("points", [1, 2, 12])
@pytest.mark.parametrize(
    "call",
    [
        np.interp,
        lambda x, xp, fp: np.interp(x / 2, xp, fp * 1000, left=-1e6, right=np.nan),
        lambda x, xp, fp: np.interp(odd(x), xp, odd(fp * 10), right=fp[0]),
        lambda x, xp, fp: np.interp(odd(x), np.where(xp > 7, np.inf, xp), fp),
        lambda x, xp, fp: np.interp(x, np.linspace(-5, 6, len(fp)), fp),
        lambda x, xp, fp: np.interp(x / 3, [-2, 0.1, 0.1, 2.5], [7, 1 / 3, 2, -4]),
        lambda x, xp, fp: np.interp(0.5, xp, fp),
    ],
)
def test_interp(call, points):
    x = Given(Int(-9, 9), np.arange(-9, 10))
    with np.errstate(all="ignore"):
        assert_like_numpy(
            call, x, drawn(points, points, ordered=True), drawn(5, points, type=Real(-1, 1, 1))
        )


def test_interp_over_wide_ranges():
    wide, rng = Real(0, 10**6, 2), np.random.default_rng(4)
    x, xp, fp = (Given(wide, np.sort(rng.integers(0, 10**8, n))) for n in (30, 8, 8))
    got = value_of(np.interp, x, xp, fp)
    np.testing.assert_allclose(got, np.interp(x.plain, xp.plain, fp.plain), rtol=0, atol=1e-6)


def test_points_that_are_out_of_order_give_no_number():
    assert np.isnan(
        value_of(np.interp, drawn(1, 4), Given(Int(0, 9), [1, 5, 4]), drawn(2, 3))
    ).all()
    with pytest.raises(ProgramError, match="rising order"):
        value_of(lambda x: np.interp(x, [2, 1], [0, 1]), drawn(1, 4))
