"""In a table, a quotient stays exact, and one by zero is infinite, as in pandas."""

import numpy as np
import pandas as pd
import pytest
from tables.staff import assert_like_pandas, refusal, simulated

import cotally as mpc

COLUMNS = {
    "g": mpc.Category(["both", "down", "finite", "none", "up"]),
    "number": mpc.Int(0, 10**6),  # The same groups, which take a sort.
    "a": mpc.Int(-9, 9),
    "b": mpc.Int(0, 9),
}
ROWS = {
    "up": [(1, 3), (4, 0), (2, 6), (5, 1)],
    "down": [(-1, 0), (2, 3)],
    "both": [(-7, 0), (7, 0)],
    "finite": [(3, 9), (0, 0), (4, 6), (-1, 3)],
    "none": [(0, 0)],
}
TABLE = pd.DataFrame(
    [(g, 1000 * at, *row) for at, (g, rows) in enumerate(ROWS.items()) for row in rows],
    columns=list(COLUMNS),
)
STATISTICS = '["sum", "mean", "min", "max", "median", "quantile", "std", "sem", "first", "nunique"]'
FINITE = "df.q.replace([np.inf, -np.inf], np.nan)"
CASES = f"""
df[["q"]].assign(whole=df.a // df.b, rest=df.a % df.b, by_zero=df.a // 0)
df.groupby("g").q.agg({STATISTICS})
df.groupby("number").q.agg({STATISTICS})
[df[df.g == g].q.agg(["sum", "mean", "min", "median", "quantile", "var"]) for g in ("up", "both")]
[df.groupby(key).q.quantile(0.9) for key in ("g", "number")]
[df.q.cumsum(), df.groupby("g").q.cumsum()]
[df.q.sort_values(kind="stable"), df.q.rank(), df.q.nsmallest(3)]
df.groupby("g").q.max().idxmin()
[df.groupby("q").size().reset_index(name="n"), (df.a // df.b).value_counts(), df.q.duplicated()]
[df.q.corr(df.a), df[["q", "a"]].corr(), df[["q", "a"]].cov(), df[["q", "a"]].dropna().cov()]
[df.q.isin([np.inf, 1 / 3]), (df.a // df.b).map(lambda x: x > 100), df.q.clip(-1, 1)]
[{FINITE}.fillna(0).astype(int), df.q.replace(np.inf, 9), df.g.map(dict(up=np.inf, down=1))]
df.merge(pd.DataFrame(dict(q=[np.inf, 1 / 3, 5], word=list("xyz"))), "outer")[["a", "word"]]
[df.q.dropna() >= 1 / 3, df.sort_values("a", kind="stable").q == 2 / 3]
[df.groupby(key).q.agg(["max", "first", "median"]) == 1 / 3 for key in ("g", "number")]
[df.groupby(key).b.mean() >= 4.5 for key in ("g", "number")]
[(df[df.b > 6].a > 0).mean() >= 1, (df[df.a > 3].b > 5).mean() == 1 / 4]
df[df.b.isin([1, 3])].head(3).g.value_counts(normalize=True) == 1 / 3
x = df[df.b == 3].b; [(x / x.sum()).cumsum() >= 2 / 3, (x / x.sum()).sum() == 1]
df.merge(df.groupby("number", as_index=False).q.max(), on="number").q_y == 2 / 3
""".strip().splitlines()


@pytest.mark.parametrize("source", CASES)
def test_as_pandas(source):
    assert_like_pandas(f"df['q'] = df.a / df.b; {source}", TABLE, columns=COLUMNS, max_rows=10)


def test_equal_means_tie_whatever_their_counts():
    table = pd.DataFrame({"number": np.repeat(range(8), np.arange(1, 9) * 3)})
    table["a"] = (table.index % 3 == 0).astype(int)
    columns = {"number": mpc.Int(0, 7), "a": mpc.Int(0, 1)}
    ranks = simulated('df.groupby("number").a.mean().rank()', table, columns=columns)
    assert ranks.tolist() == [4.5] * 8


def test_a_small_rate_keeps_its_digits():
    table = pd.DataFrame({"a": [1, 3, 2], "b": [10**9, 7 * 10**9, 10**10]})
    columns = {"a": mpc.Int(0, 10**6), "b": mpc.Int(1, 10**10)}
    source = "q = df.a / df.b; [q * 1e9, q.max() * 1e9, q.mean() * 1e9, q.median() * 1e9]"
    assert_like_pandas(source, table, columns=columns)


@pytest.mark.parametrize(
    "source", ['pd.to_timedelta(df.a / df.b, "h")', "(df.a / df.b).groupby(df.g).describe()"]
)
def test_what_needs_finite_numbers_says_how_to_get_them(source):
    assert ".replace([np.inf, -np.inf], np.nan)" in refusal(source, columns=COLUMNS)


def test_weights_that_add_up_to_zero_give_no_infinity():
    source = "df = df[df.g == 'both']; np.average(df.a, weights=df.a)"
    assert np.isnan(simulated(source, TABLE, columns=COLUMNS))
