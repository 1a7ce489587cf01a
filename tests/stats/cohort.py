"""A made-up cohort of two owners, and a way to run a statistic on it."""

import functools

import numpy as np
import pandas as pd
import pytest

import cotally as mpc

ARMS = ["placebo", "low", "high", "unused"]
COLUMNS = {
    "days": mpc.Int(0, 3650, missing=True),
    "weeks": mpc.Int(0, 60),
    "years": mpc.Real(0, 10, decimals=3),
    "died": mpc.Int(0, 1, missing=True),
    "arm": mpc.Category(ARMS, missing=True),
    "stage": mpc.Int(1, 4),
    "trace": mpc.Real(0, 0.001, decimals=9, missing=True),
    "cost": mpc.Int(0, 10**12),
}


@functools.cache
def cohort(rows=60, effect=0.5):
    rng = np.random.default_rng(2)
    arm = rng.integers(0, 3, rows)
    lives, follow_up = rng.exponential(1200 / (1 + effect * arm)), rng.uniform(0, 3650, rows)
    days = np.minimum(lives, follow_up).astype(int)

    def some(cells):
        return pd.Series(cells).mask(rng.random(rows) < 0.08)

    return pd.DataFrame(
        {
            "days": some(days),
            "weeks": days // 61,
            "years": (days / 365.25).round(3),
            "died": some((lives < follow_up).astype(int)),
            "arm": some(np.array(ARMS)[arm]),
            "stage": np.minimum(1 + arm + rng.integers(0, 2, rows), 3),
            "trace": some(rng.normal(2e-6 + 1e-7 * effect * arm, 1e-7).round(9)),
            "cost": 9 * 10**11 + rng.integers(0, 100, rows) + round(40 * effect) * arm,
        }
    )


def program_of(function, max_rows=None):
    declared = mpc.Input(["north", "south"], mpc.Table(COLUMNS, max_rows))
    return mpc.program(inputs={"t": declared})(lambda t: {"result": function(t)})


def halves(table):
    return {"t": {"north": table[::2], "south": table[1::2]}}


def assert_gives(function, want, table=None, max_rows=None):
    """To four digits, in secret and on plain data."""
    table = cohort() if table is None else table
    for got in program_of(function, max_rows).simulate(halves(table))["result"], function(table):
        got = [got["statistic"], got["p"]] if isinstance(got, dict) else got
        assert np.ravel(got).tolist() == pytest.approx(list(want), 5e-5, 0, nan_ok=True)


def refusal(function):
    with pytest.raises(mpc.ProgramError, match=r"test_\w+\.py:\d+: ") as caught:
        program_of(function).plan({"t": 9})
    return str(caught.value)
