"""A number that is too small for its digits gives the right answer, or stops the run."""

import numpy as np
import pandas as pd
import pytest
from compiler.harness import Given, array, build, value_of

import cotally as mpc
from cotally.types import Real

SCORE = Real(-50, 50, 2)
TINY, USUAL = Given(SCORE, [-3000, -3100, -3200]), Given(SCORE, [-300, 10, 700])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.exp(x) / np.exp(x).sum(),
        lambda x: np.log(np.exp(x).mean()),
        lambda x: np.log10(np.exp(x) * 3),
        lambda x: np.log(np.exp(x) / (np.exp(x).sum() + 1)),
        lambda x: np.average(x, weights=np.exp(x)),
        lambda x: np.log(np.clip(sigmoid(x), 1e-15, 1)),
        lambda x: sigmoid(-x) / (1 - sigmoid(-x)),
    ],
)
def test_lost_digits_stop_the_run(expression):
    np.testing.assert_allclose(value_of(expression, USUAL), expression(USUAL.plain), rtol=1e-5)
    with pytest.raises(mpc.InputError, match="too small for its digits"):
        value_of(expression, TINY)


@pytest.mark.parametrize(
    "expression",
    [
        lambda x: np.log(np.exp(x)),
        lambda x: np.log(sigmoid(x)),
        lambda x: np.log(1 - sigmoid(-x / 2)),
        lambda x: np.log(1 + np.exp(x)),
        lambda x: 1 / (1 - np.exp(-abs(x))),
        lambda x: x / np.exp(x / 10).sum(),
    ],
)
def test_other_forms_need_no_check(expression):
    np.testing.assert_allclose(value_of(expression, TINY), expression(TINY.plain), atol=1e-5)
    assert build(lambda x: {"y": expression(x)}, x=array(SCORE, 3)).checks == []


@pytest.mark.parametrize(
    "expression", [lambda p: np.log(p.prod()), lambda p: 1 / p.cumprod(), lambda p: np.log(p**10)]
)
def test_a_long_product_is_checked_likewise(expression):
    likely, unlikely = (Given(Real(0, 1, 2), [percent] * 10) for percent in (90, 1))
    np.testing.assert_allclose(value_of(expression, likely), expression(likely.plain), rtol=1e-5)
    with pytest.raises(mpc.InputError, match="too small for its digits"):
        value_of(expression, unlikely)


def test_a_hidden_row_or_a_missing_cell_stops_nothing():
    table = mpc.Table({"x": Real(-50, 5, 2, missing=True)}, max_rows=6)

    @mpc.program(parties=["a", "b"], inputs={"t": mpc.Input("a", table)})
    def odds(t):
        return {"sum": (1 / np.exp(t[~(t.x < -9)].x)).sum()}

    rows = pd.DataFrame({"x": [-50, 0, None, 1]})
    assert odds.simulate({"t": rows})["sum"] == pytest.approx(odds(rows)["sum"])
