"""An output opens no more than its receivers get, and the plan says what its digits can tell."""

from fractions import Fraction

import numpy as np
import pytest
from compiler.harness import Given, array, build, value_of

import cotally as mpc
from cotally.integers import pack, unpack
from cotally.types import Int, Real

COUNT = "the number of rows that it is divided by"


def opened_and_given(expression, *given):
    inputs = {f"x{at}": array(x.type, *x.units.shape) for at, x in enumerate(given)}
    compiled = build(lambda **x: {"y": expression(*x.values())}, **inputs)
    opened = compiled.code.simulate([pack(x.units) for x in given])
    return unpack(opened[0]).tolist(), compiled.decode(opened)["y"].tolist()


@pytest.mark.parametrize("scale", [1, Fraction(1, 7), Fraction(1, 2**30), Fraction(1, 10**12)])
@pytest.mark.parametrize("bits", [53, 54, 70, 120])
def test_the_float_tells_all_that_was_opened(bits, scale):
    starts = [0, 2**40, 2**51 - 9, 2**52 - 9, 2 ** (bits - 1) - 9, 2**bits // 3, 2**bits - 20]
    units = [sign * (start + n) for start in starts for n in range(20) for sign in (1, -1)]
    x = Given(Real(-(2**bits), 2**bits, 0), units)
    opened, floats = opened_and_given(lambda x: x * scale, x)
    assert len(set(opened)) == len(set(floats)) == len(set(zip(opened, floats, strict=True)))
    np.testing.assert_allclose(floats, (x.exact * scale).astype(float), rtol=1e-15)


def test_a_number_of_15_digits_comes_out_as_it_is():
    x = Given(Real(-(10**20), 10**20, 4), [1, -999_999_999_999_999, 123_456_789_012_345 * 10**8])
    assert value_of(lambda x: x + 0, x).tolist() == x.plain.tolist()


def test_equal_quotients_are_opened_alike():
    times = np.arange(1, 300)
    a, b = Given(Int(0, 10**4), (2 * times).tolist()), Given(Int(0, 10**4), (7 * times).tolist())
    opened, floats = opened_and_given(np.divide, a, b)
    assert len(set(opened)) == 1
    assert floats[0] == pytest.approx(2 / 7, abs=1e-8)


def test_an_infinity_or_a_missing_value_hides_the_numbers_behind_it():
    a, b = Given(Int(-9, 9), [1, 9, -2, -7, 0, 0]), Given(Int(0, 9), [0] * 6)
    offset = Given(Int(0, 99), [5, 80, 0, 13, 42, 7])
    opened, _ = opened_and_given(lambda a, b, c: a / b + c, a, b, offset)
    assert opened[::2] == opened[1::2]


@pytest.mark.parametrize(
    ("expression", "shows_count"),
    [
        (lambda x: x.mean(where=x > 5), True),
        (lambda x: np.where(x > 5, x, 0).sum() / (x > 5).sum() * 100, True),
        (lambda x: np.nanmean(np.where(x > 5, x, np.nan)), True),
        (lambda x: np.round(x.mean(where=x > 5), 2), True),
        (lambda x: x.std(where=x > 5), True),
        (lambda x: np.round(x.mean(where=x > 5)), False),
        (lambda x: x.mean(where=x > 5) > 50, False),
        (lambda x: x.mean(), False),
        (lambda x: x[0] / x[1], False),
    ],
)
def test_a_count_that_digits_can_give_away_is_listed(expression, shows_count):
    (reveal,) = build(lambda x: {"y": expression(x)}, x=array(Int(0, 100), 20)).reveals
    assert any(COUNT in what for _, what in reveal.shows) == shows_count


@pytest.mark.parametrize(
    ("max_rows", "expression", "shows_count"),
    [
        (None, lambda t: t[t.pay > 5].pay.mean(), True),
        (50, lambda t: t.pay.mean(), True),
        (None, lambda t: t.pay.mean(), False),
        (50, lambda t: t.pay.sum(), False),
    ],
)
def test_the_plan_lists_a_count_that_a_table_hides(max_rows, expression, shows_count):
    staff = mpc.Input("a", mpc.Table({"pay": Int(0, 100)}, max_rows=max_rows))

    @mpc.program(parties=["a", "b"], inputs={"t": staff})
    def pay(t):
        return {"pay": expression(t)}

    assert (f"pay: {COUNT}" in str(pay.plan(None if max_rows else {"t": 20}))) == shows_count
