"""Infinities are NumPy's, and cost nothing where the ranges rule them out."""

import numpy as np
import pytest
from compiler.harness import Given, array, build, instructions, value_of

import cotally as mpc
from cotally.types import Int, Real

A = Given(Int(-99, 99), [50, 50, -1, 0, 0, -7])
B = Given(Int(0, 1000), [0, 10, 0, 0, 3, 2])
MASKED = ("less_than_zero", "is_zero", "shift_right", "bitwise", "lookup")


def assert_same(expression, *given):
    with np.errstate(all="ignore"):
        want = expression(*(x.plain for x in given))
    np.testing.assert_allclose(value_of(expression, *given), want, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "expression",
    [
        "a / b",
        "a / b > 2",
        "np.isinf(a / b)",
        "np.minimum(a / b, 10)",
        "np.argmin((a / b)[:2])",
        "np.sort(a / b)",
        "np.nansum(a / b)",
        "1 / (a / b)",
        "a / b - a / b",
        "a / b * 0",
        "(a * 1.0) // b",
        "np.log(b)",
        "np.exp(np.log(b / 1000))",
        "b**-1.0",
        "np.where(a > 0, a, -np.inf).max()",
        "np.histogram(a / b, [-np.inf, *np.linspace(-4, 6, 11), np.inf])[0]",
        "np.histogram(a / b, [-np.inf, 0, np.inf])[0]",
    ],
)
def test_like_numpy(expression):
    assert_same(eval(f"lambda a, b: {expression}"), A, B)


@pytest.mark.parametrize(
    "divisor",
    [
        "-b",
        "-(b * 1.0)",
        "0.0 - b",
        "b * -0.5",
        "-b * 0.5",
        "b / a[::-1]",
        "b * 1.0 * a",
        "(b * -1.0) ** 3",
        "(b * -1.0) ** 2",
        "b * -1.0 + 0",
        "b * -1.0 - 0",
        "np.ceil(-b / 7)",
        "np.round(a / 1000, 1)",
        "b % -2.0",
        "np.where(a > 0, b * -1.0, b)",
        "np.concatenate([b[:3] * -1.0, b[3:]])[::-1]",
        "np.minimum(b * -1.0, 5)",
        "(b * -1.0).max()",
        "(b * -1.0).prod()",
        "(b * -1.0)[[0, 2]].sum()",
        "(b * -1.0).cumsum()",
        "(b * -1.0).cumprod()",
        "np.sort(b * -1.0)",
        "np.array([0.0, -0.0] * 3)",
    ],
)
def test_a_zero_has_its_sign_as_a_divisor(divisor):
    assert_same(eval(f"lambda a, b: (a + 2) / ({divisor})"), A, B)


def test_the_sign_of_a_zero_lasts_through_a_long_loop():
    def turned(b):
        x = b * 1.0
        for _ in range(1001):
            x = -x
        return 1 / x

    assert_same(turned, B)


@pytest.mark.parametrize(
    ("expression", "infinities"),
    [
        (lambda a, b: a / (b + 1), ()),
        (lambda a, b: np.log(b + 1), ()),
        (lambda a, b: b / b.sum(), ()),
        (lambda a, b: (a - a.mean()) / a.std(), ()),
        (lambda a, b: np.clip(a / b, -1, 1), ()),
        (lambda a, b: abs(a) / b, (np.inf,)),
        (lambda a, b: np.log(b), (-np.inf,)),
        (lambda a, b: a / b, (-np.inf, np.inf)),
    ],
)
def test_only_a_range_that_allows_an_infinity_has_one(expression, infinities):
    inputs = {"a": array(A.type, 6), "b": array(B.type, 6)}
    (reveal,) = build(lambda a, b: {"y": expression(a, b)}, **inputs).reveals
    assert reveal.infinities == infinities
    assert_same(expression, A, B)


def test_infinities_cost_nothing_where_there_can_be_none():
    def work(expression):
        inputs = {"a": array(Real(-99, 99, 2), 6), "b": array(Int(1, 10**6), 6)}
        return instructions(lambda a, b: {"y": expression(a, b)}, "mul", *MASKED, **inputs)

    assert work(lambda a, b: np.isinf(a / b) | np.isnan(a / b) | np.isinf(np.log(b))) == []
    assert work(lambda a, b: np.minimum(a / b, np.inf)) == work(lambda a, b: a / b)
    assert work(lambda a, b: np.nan_to_num(a / b)) == work(lambda a, b: a / b)
    assert [x["op"] for x in work(lambda a, b: a / b > 2) if x["op"] != "mul"] == ["less_than_zero"]


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        (lambda a, b: np.nan_to_num(a / b), "posinf=0"),
        (lambda a, b: (a / b).astype(int), "may be infinite"),
    ],
)
def test_what_has_no_room_for_an_infinity_is_refused(expression, advice):
    with pytest.raises(mpc.ProgramError, match=advice):
        value_of(expression, A, B)
