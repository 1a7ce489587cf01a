"""Columns of very small and very large numbers keep their digits, group by group."""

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
