"""Columns of very small and very large numbers keep their digits, group by group."""

import math
import statistics
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import cotally as mpc

ROWS = pd.DataFrame(
    {
        "g": pd.Categorical(list("aabbbaa"), ["a", "b"]),
        "id": [7000, 7000, 9, 9, 9, 7000, 7000],
        "x": [-80.5, -81, 60, 59.25, None, -79, 95],
    }
)

WORK = {
    "statistics": lambda t: t.groupby("g")["e"].agg(["sum", "mean", "std", "min", "median"]),
    "sorted groups": lambda t: t.groupby("id")["e"].agg(["sum", "var", "max", "first"]),
    "shares": lambda t: t["e"] / t.groupby("g")["e"].transform("sum"),
    "whole columns": lambda t: pd.Series([t["e"].min(), t["e"].median(), t["e"].corr(t["x"])]),
    "order": lambda t: t.sort_values("e")[["e", "x"]].assign(rank=lambda s: s["e"].rank()),
    "merged": lambda t: t.merge(t.groupby("g", as_index=False)["e"].max(), on="g")["e_y"],
    "running": lambda t: t.groupby("g")["e"].cumsum(),
    "rolling": lambda t: t.groupby("g")["e"].rolling(2).mean().reset_index(drop=True),
    "shifted": lambda t: t.groupby("g")["e"].shift(),
}


@pytest.mark.parametrize("limit", [100, 10**5])
@pytest.mark.parametrize("name", WORK)
def test_like_pandas(name, limit):
    columns = {
        "g": mpc.Category(["a", "b"]),
        "id": mpc.Int(0, 10**6),
        "x": mpc.Real(-limit, limit, 2, missing=True),
    }

    @mpc.program(parties=["a", "b"], inputs={"t": mpc.Input("a", mpc.Table(columns, max_rows=8))})
    def job(t):
        kept = t[~(t["x"] > 90)]  # The largest number is in a hidden row.
        return {"z": WORK[name](kept.assign(e=np.exp(kept["x"])))}

    got, want = (np.asarray(z["z"], float) for z in (job.simulate({"t": ROWS}), job(ROWS)))
    np.testing.assert_allclose(got, want, rtol=2e-6, atol=0)


DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta([0, 1, 2, 4, 4, 5, 6, 7, 9, 10, 11, 12], "D")
POWERS = [4000, 3, 3, 2, -500, -501, None, -503, 0, 700, 0, 0]


def exact_variance(cells):
    return statistics.variance(cells) if len(cells) > 1 else math.nan


@pytest.mark.parametrize(
    "window",
    [
        {"window": 3, "min_periods": 1},
        {"window": 6, "min_periods": 1, "center": True},
        {"window": 2, "min_periods": 1, "closed": "left"},
        {"window": "3D", "on": "day"},
        {"window": "2D", "on": "day", "closed": "left"},
    ],
    ids=str,
)
def test_windows_far_below_the_largest_cell(window):
    rows = pd.DataFrame({"day": DAYS, "n": POWERS, "k": [9, 1000, 1001, *range(-4, 5)]})
    columns = {"n": mpc.Int(-5000, 5000, missing=True), "k": mpc.Int(-9, 2000)}
    columns["day"] = mpc.Date("2020-01-01", "2020-12-31")

    @mpc.program(parties=["a", "b"], inputs={"t": mpc.Input("a", mpc.Table(columns))})
    def job(t):
        t["x"] = 2.0 ** t["n"] * t["k"]
        rolled = t.rolling(**window)["x"]
        return {"z": np.log2(np.stack([abs(rolled.sum()), rolled.var()], 1))}

    cells = [
        None if n is None else Fraction(2) ** n * k
        for n, k in zip(POWERS, rows["k"].tolist(), strict=True)
    ]
    members = rows.assign(x=2 ** np.arange(12)).rolling(**window)["x"].sum().fillna(0).astype(int)
    want = []
    for bits in members:
        found = [x for at, x in enumerate(cells) if bits >> at & 1 and x is not None]
        want.append([log2(abs(sum(found)) if found else math.nan), log2(exact_variance(found))])
    np.testing.assert_allclose(job.simulate({"t": rows})["z"], want, rtol=0, atol=2e-6)


def log2(x):
    if not isinstance(x, Fraction) or not x:
        return math.nan if x else -math.inf
    return math.log2(x.numerator) - math.log2(x.denominator)


def test_running_sums_and_means_far_below_the_largest_cell():
    rows = pd.DataFrame({"g": [0, 1, 1] + [0] * 340, "n": [1, -2, 3000, 1] + [0] * 339})
    columns = {"g": mpc.Int(0, 1), "n": mpc.Int(-5000, 5000)}

    @mpc.program(parties=["a", "b"], inputs={"t": mpc.Input("a", mpc.Table(columns))})
    def job(t):
        first, few = 2.0 ** t["n"].head(4), t["n"][t["g"] == 0] * 1e-6
        sums = first.groupby(t["g"].head(4)).cumsum(), first.cumsum()
        rare = (t["n"] == 1).astype(float).where(t["g"] == 0)
        filled = rare.fillna(rare.mean())
        return {"sums": np.stack(sums), "few": [few.mean(), few.std(), few.sem()], "filled": filled}

    got, few = job.simulate({"t": rows}), rows["n"][rows["g"] == 0] * 1e-6
    assert got["sums"].tolist() == [[2, 0.25, math.inf, 4], [2, 2.25, math.inf, math.inf]]
    np.testing.assert_allclose(got["few"], [few.mean(), few.std(), few.sem()], rtol=1e-7)
    assert got["filled"][1] == pytest.approx(2 / 341, rel=2e-7)
