"""The p-values keep four digits, from 1 down to far below any level that is in use."""

import numpy as np
import pytest
from scipy import stats

import cotally as mpc
from cotally.stats import tails

STATISTIC = mpc.Real(-1e4, 1e4, decimals=4)


def assert_tail(function, want, x, df, kind):
    x, df = (each.ravel() for each in np.meshgrid(x, df))
    inputs = {"x": mpc.Input("a", STATISTIC, x.shape), "df": mpc.Input("b", kind, x.shape)}
    program = mpc.program(inputs=inputs)(lambda x, df: {"p": function(x, df)})
    for got in program.simulate({"x": x, "df": df})["p"], function(x, df):
        assert got == pytest.approx(want(x, df), rel=5e-5, abs=1e-100, nan_ok=True)


def test_normal():
    z = [0, 0.0001, -0.3, 1.96, -5, 12, 20, 9999]
    assert_tail(
        lambda z, _: tails.normal(z), lambda z, _: 2 * stats.norm.sf(abs(z)), z, 1, STATISTIC
    )


def test_student():
    t, df = [0, 0.001, -0.4, 2, -7, 20, 9999], [1, 1.5, 4, 37.2, 1000, 10**7]
    kind = mpc.Real(1, 10**7, decimals=1)
    assert_tail(tails.student, lambda t, df: 2 * stats.t.sf(abs(t), df), t, df, kind)


def test_chi_squared():
    x, df = [0, 0.0001, 0.7, 3.84, 30, 400, 9999], [0, 1, 2, 3, 4, 9, 40]
    assert_tail(lambda x, df: tails.chi_squared(x, df, 40), stats.chi2.sf, x, df, mpc.Int(0, 40))
