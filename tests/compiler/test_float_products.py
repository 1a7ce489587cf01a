"""Each element of a product of floats keeps its digits, however far below the others it lies."""

import math
from fractions import Fraction

import numpy as np
import pytest
from compiler.accuracy import exactly, precisely
from compiler.harness import Given, value_of

from cotally.lower.arrays import float_products
from cotally.types import Int, Real

WAYS = ["_in_bands", "_in_blocks", "_each"]


@pytest.fixture(params=WAYS)
def way(request, monkeypatch):
    monkeypatch.setattr(float_products, "_A_TERM", 0 if request.param == "_each" else 250)
    if request.param != "_each":
        find = getattr(float_products, request.param)
        monkeypatch.setattr(float_products, request.param, lambda *x: find(*x)._replace(triples=0))


def assert_exact(got, want):
    assert all(abs(x - y) <= abs(y) / 10**6 for x, y in zip(got, np.ravel(want), strict=True))


def test_groups_with_very_different_weights(way):
    rng = np.random.default_rng(2)
    group = rng.integers(0, 4, 50)
    members = group[:, None] == np.arange(3)  # The heaviest rows are all zeros.
    x = Given(Real(-9, 9, 2), rng.integers(1, 900, (50, 3)) * members * [1, -1, 1])
    x.units[group == 1, 0] = 1
    powers = Given(Int(-999, 999), np.array([0, -45, -900, 900])[group] + rng.integers(0, 30, 50))
    got = exactly(lambda x, n: (x.T * 2.0**n) @ x / 3, x, powers)
    assert_exact(got, (x.exact.T * [Fraction(2) ** n for n in powers.units]) @ x.exact / 3)


def test_floats_on_both_sides(way):
    a, b = Given(Int(-300, 300), [300, -300, 7, -290]), Given(Int(-99, 99), [99, -99, 0, -3])
    mask = np.array([[1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 0, 0], [0, 1, 1, 0]])
    got = exactly(lambda a, b: (mask * np.exp(a)) @ np.exp(b), a, b)
    assert_exact(got, mask @ [precisely("exp", Fraction(n)) for n in a.units + b.units])


@pytest.mark.parametrize("limit", [100, 10**5])
def test_an_exponent_for_each_element(limit):
    scores = Given(Int(-limit, limit), np.random.default_rng(0).integers(-100, 100, (2, 3, 20)))
    picks = Given(Int(0, 1), np.random.default_rng(1).random((2, 20, 4)) < 0.15)
    got = value_of(lambda s, p: np.exp(s) @ p, scores, picks)
    np.testing.assert_allclose(got, np.exp(scores.plain) @ picks.plain, rtol=1e-6, atol=0)


def test_a_matrix_of_tiny_sigmoids_is_solved():
    def inverse(scores):
        x, chance = np.array([[1, 0], [1, 0], [0, 1], [0, 2]]), 1 / (1 + np.exp(-scores))
        return np.diag(np.linalg.inv((x.T * (chance * (1 - chance))) @ x))

    weights = [1 / (2 + 2 * math.cosh(n)) for n in (0, 1, -17, 18)]
    want = [1 / (weights[0] + weights[1]), 1 / (weights[2] + 4 * weights[3])]
    np.testing.assert_allclose(value_of(inverse, Given(Int(-50, 50), [0, 1, -17, 18])), want, 2e-6)
