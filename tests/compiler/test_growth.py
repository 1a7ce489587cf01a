"""Functions keep ranges tight enough for loops, and a refusal tells where a range grew."""

import numpy as np
import pytest
from compiler.accuracy import (
    range_of,
)
from compiler.harness import Given, build, value_of

from cotally.errors import ProgramError
from cotally.types import Int, Real


def softmax(x):
    shifted = np.exp(x - x.max())
    return shifted / shifted.sum()


@pytest.mark.parametrize(
    ("expression", "low", "high"),
    [
        (lambda x: 1 / (1 + np.exp(-x)), 0, 1),
        (np.tanh, -1, 1),
        (lambda x: np.exp(-abs(x)), 0, 1),
        (softmax, 0, 1),
        (lambda x: (y := abs(x)) / (y + 3), 0, 1),
        (lambda x: x - x.min(), 0, 2 * 10**6),
        (np.log10, -3, 6),
    ],
)
def test_ranges_are_tight(expression, low, high):
    assert range_of(expression, Real(-(10**6), 10**6, 3)) == (low, high)


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: x - x.max(0),
        lambda x: x - x.max(1),
        lambda x: x.min(1, keepdims=True) - x,
        lambda x: x.T - x.max(0),
        lambda x: x / x.sum(1),
        lambda x: x / x.sum(1, keepdims=True),
        lambda x: x / (x.T + 1),
        lambda x: x / (x + 1)[::-1],
        lambda x: np.exp(x).T / (1 + np.exp(x)),
        lambda x: 1 / (1 + np.exp(x).T),
        lambda x: 1 / (1 + np.exp(x))[::-1],
        lambda x: 1 / (2 + np.exp(x)),
        lambda x: np.log(3 + 3 * np.exp(x)),
    ],
)
def test_a_likeness_is_not_taken_for_a_known_form(expression):
    x = Given(Int(0, 9), [[9, 8, 1], [0, 1, 0], [7, 0, 2]])
    np.testing.assert_allclose(value_of(expression, x), expression(x.plain), rtol=1e-6, atol=1e-6)


def logistic_regression(x, y):
    w = np.zeros(3)
    for _ in range(50):
        w = w - 0.5 * x.T @ (1 / (1 + np.exp(-(x @ w))) - y) / len(y)
    return w


def linear_regression(x, y, rate=0.05):
    w = np.zeros(3)
    for _ in range(50):
        w = w - rate * x.T @ (x @ w - y) / len(y)
    return w


@pytest.mark.parametrize("descend", [logistic_regression, linear_regression])
def test_fifty_gradient_steps_compile_without_hints(descend):
    rng = np.random.default_rng(0)
    x = Given(Real(-3, 3, 3), rng.integers(-3000, 3001, (20, 3)).tolist())
    y = Given(Int(0, 1), rng.integers(0, 2, 20).tolist())
    np.testing.assert_allclose(value_of(descend, x, y), descend(x.plain, y.plain), atol=1e-6)


def line(function, offset):
    return f"{__file__}:{function.__code__.co_firstlineno + offset}"


def test_a_loop_of_integers_that_could_diverge_is_told_where_to_narrow():
    def program(x):
        for _ in range(40):
            x = x * 1000 + 1
        return {"x": x}

    with pytest.raises(ProgramError, match=f"loop: .* at {line(program, 2)} .* Clip that"):
        build(program, x=Int(0, 100))


def test_a_refusal_shows_where_the_range_grew():
    def program(x):
        cube = x**3
        return {"y": (cube + 1) ** 20}

    with pytest.raises(
        ProgramError, match=rf"astype\(float\).* 100 to 1.00e\+6 in np.power at {line(program, 1)}"
    ) as caught:
        build(program, x=Int(0, 100))
    assert str(caught.value).startswith(line(program, 2))
