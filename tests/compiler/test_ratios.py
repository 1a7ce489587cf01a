"""A quotient stays exact through comparisons, rounding and scaling."""

import itertools

import numpy as np
import pytest
from compiler.harness import Given, value_of

from cotally.types import Int

PAIRS = np.array(list(itertools.product(range(13), range(1, 13)))).T
A, B = Given(Int(0, 100), PAIRS[0].tolist()), Given(Int(1, 100), PAIRS[1].tolist())


@pytest.mark.parametrize(
    ("expression", "in_integers"),
    [
        (lambda a, b: a / b > 2 / 3, lambda a, b: 3 * a > 2 * b),
        (lambda a, b: a / b >= 1 / 3, lambda a, b: 3 * a >= b),
        (lambda a, b: a / b * 100 == 100 / 7, lambda a, b: 7 * a == b),
        (lambda a, b: a / b == (2 * a) / (2 * b), lambda a, b: a == a),
        (lambda a, b: a / b + 1 / b <= 1, lambda a, b: a + 1 <= b),
        (lambda a, b: np.floor(a / b * b), lambda a, b: a),
        (lambda a, b: np.ceil(a / b * 3), lambda a, b: -(-3 * a // b)),
        (lambda a, b: (a / b * 6).astype(int), lambda a, b: 6 * a // b),
        (lambda a, b: np.rint(a / b * 3), lambda a, b: np.rint(3 * a / b)),
    ],
)
def test_a_quotient_is_exact(expression, in_integers):
    assert value_of(expression, A, B).tolist() == in_integers(A.plain, B.plain).tolist()


@pytest.mark.parametrize("edges", [[0, 1 / 3, 2 / 3], np.linspace(0, 2, 11), np.arange(13) / 6])
def test_quotients_fall_in_numpys_bins(edges):
    def counts(a, b):
        return np.histogram(a / b, edges)[0]

    assert value_of(counts, A, B).tolist() == counts(A.plain, B.plain).tolist()


def test_a_small_rate_keeps_its_digits():
    cases, people = Given(Int(0, 10**6), [1, 3]), Given(Int(1, 10**10), [10**9, 67_000_000])
    for rate in (lambda a, b: a / b * 1e9, lambda a, b: a / b, lambda a, b: np.log(a / b)):
        want = rate(cases.plain, people.plain)
        np.testing.assert_allclose(value_of(rate, cases, people), want, rtol=1e-6)
