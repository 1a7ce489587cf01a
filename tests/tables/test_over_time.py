"""Work on a row's neighbours gives pandas' answers: in a table, by group, and between tables."""

import numpy as np
import pandas as pd
import pytest
from tables.staff import assert_same
from tables.visits import function_of

import cotally as mpc

COLUMNS = {
    "id": mpc.Key(missing=True),
    "ward": mpc.Category(["West", "East"], missing=True),
    "name": mpc.Text(7, missing=True),
    "day": mpc.Date("2024-01-01", "2024-01-12"),
    "due": mpc.Date("2024-01-01", "2024-01-12", missing=True),
    "n": mpc.Int(-2, 2),
    "x": mpc.Real(-2, 2, decimals=1, missing=True),
}


def stays(rows=17, seed=1):
    """Made up, with many ties and both ends of each range."""
    rng = np.random.default_rng(seed)

    def some(cells, **keywords):
        return pd.Series(cells, **keywords).mask(rng.random(rows) < 0.25)

    def days():
        return np.datetime64("2024-01-01", "us") + rng.integers(0, 12, rows).astype("m8[D]")

    return pd.DataFrame(
        {
            "id": some(rng.choice(["k", "m", "p"], rows), dtype=str),
            "ward": some(pd.Categorical.from_codes(rng.integers(0, 2, rows), ["West", "East"])),
            "name": some(rng.choice(["", "Ann", "Beatrix"], rows), dtype=str),
            "day": days(),
            "due": some(days()),
            "n": rng.integers(-2, 3, rows),
            "x": some(rng.choice([-2, -0.5, 0, 0.3, 1.5, 2], rows)),
        }
    )


def program_of(source, max_rows=None):
    table = mpc.Table(COLUMNS, max_rows)
    inputs = {"df": mpc.Input("north", table), "other": mpc.Input("south", table)}
    return mpc.program(inputs=inputs)(function_of(source))


def assert_like_pandas(source, df, other, max_rows=None):
    program = program_of(source, max_rows)
    want = program(df.copy(), other.copy())["result"]
    assert_same(program.simulate({"df": df, "other": other})["result"], want)


BY_DAY = 'df = df.sort_values("day", kind="stable")'
BOTH = f'{BY_DAY}; other = other.sort_values("day", kind="stable")[["id", "day", "ward", "x"]]'
ENDS = ("right", "left", "both", "neither")
SOURCES = f"""
[df.x.shift(k) for k in (0, 1, -1, 3, -4, 99)] + [df[["name", "ward", "due"]].shift(2), df.due.diff(-2)]
g = df.groupby("id"); [g.x.shift(k) for k in (0, 1, -1, 3, -2, 99)] + [g.shift(), g[["n", "due"]].diff()]
g = df.groupby(["ward", "id"], dropna=False); [g.n.shift(fill_value=9), g.x.diff(-1), g.name.shift(1, fill_value="")]
g = df.groupby("ward"); [g.n.shift(fill_value=9), g.n.pct_change(), g.x.pct_change(0), df.id == g.id.shift()]
[df.x.ffill(), df[["name", "ward", "due"]].bfill(), df.x.ffill(limit=1), df.x.bfill(limit=1), (df.x / df.n).ffill()]
g = df.groupby("id"); [g.ffill(), g.x.bfill(), g.due.ffill(limit=1), g.x.bfill(limit=2), g.x.transform("ffill")]
g = df.groupby("id"); [df.n.cumprod(), df.x.cumprod(), g.n.cumprod(), g.x.cumprod(), g.x.cumprod(skipna=False)]
r = df.x.rolling(3, min_periods=2); [r.sum(), r.mean(), r.min(), r.max(), r.count(), r.var(), r.std(ddof=0), r.median()]
[getattr(df.x.rolling(4, 0, c, closed=e), f)() for c in (True, False) for e in {ENDS} for f in ("sum", "max")]
[df[["n", "x"]].rolling(1).mean(), df.x.rolling(99, 1).min(), df.x.rolling(1, 0, closed="neither").sum(), df.x.rolling(4, 1).quantile(0.25)]
q = df.x / df.n; [q.rolling(3, 1).max() == q, q.rolling(2, 1).mean(), q.rolling(2).count(), (df.n > 0).rolling(2).sum()]
r = df.groupby("id").x.rolling(3, 1, center=True); df.assign(a=r.mean().droplevel(0), b=r.min().reset_index(level=0, drop=True))[["a", "b"]]
r = df.groupby("ward")[["n", "x"]].rolling(2, 1); [r.sum().reset_index(drop=True), r.median().droplevel("ward"), r.n.max().sum()]
{BY_DAY}; [getattr(df.rolling("3D", on="day", closed=e).x, f)() for e in {ENDS} for f in ("sum", "min")]
{BY_DAY}; [df[["x", "day", "n"]].rolling("36h", on="day").mean(), df.rolling(D(days=99), 2, on="day")[["x"]].max()]
{BY_DAY}; g = df.groupby("ward"); [g.rolling("4D", on="day", closed="left").x.max(), g.rolling("2D", on="day")[["n", "x"]].count().reset_index()]
s = df.sort_values(["id", "day"]).groupby("id")[["day", "x"]]; df["r"] = s.rolling("5D", on="day").std().droplevel(0).x; df.r
daily = df.groupby("day").n.sum(); [daily.rolling("3D").sum(), daily.diff(), df.groupby("n").x.sum().shift()]
df["gap"] = df.sort_values(["id", "day"]).groupby("id").day.diff(); df.gap
s = df.sort_values(["ward", "id", "x"], ascending=[True, False, False]); [s.drop_duplicates("id").n.sum(), s.groupby("id").n.first().sum()]
df.groupby("ward").x.transform(lambda x: x.shift().rolling(2, 1).mean())
g = df.groupby("id"); [g.x.transform(lambda x: x.shift().rolling(2, 1).mean()), g[["n", "x"]].transform(lambda x: x.fillna(x.mean()).cumsum() - x.max()), g.day.transform(lambda x: x.diff().dt.days), g.n.transform(lambda x: np.where(x > x.quantile(0.5), x, 7))]
{BOTH}; [pd.merge_asof(df[["id", "day"]], other, on="day", by="id", direction=d, allow_exact_matches=e).x for d in ("backward", "forward", "nearest") for e in (True, False)]
{BOTH}; [pd.merge_asof(df[["day", "x"]], other[other.x != 0].drop(columns="id"), on="day", direction=d, tolerance=D(days=1)) for d in ("backward", "forward", "nearest")]
{BOTH}; pd.merge_asof(df, other, on="day", by=["ward", "id"], suffixes=("", "2"), tolerance=D(0)).drop(columns="id")
bands = pd.DataFrame({{"from": [-1, 1], "band": ["low", "high"]}}); pd.merge_asof(df.sort_values("n", kind="stable")[["n"]], bands, left_on="n", right_on="from", tolerance=1)
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("source", SOURCES)
def test_like_pandas(source):
    seed = SOURCES.index(source)
    assert_like_pandas(source, stays(17, seed), stays(12, seed + 100))
    assert_like_pandas(f"df = df[df.n != 1]; {source}", stays(13, seed + 200), stays(7, seed))


@pytest.mark.parametrize("at", [1, 5, 6, 7, 11, 13, 18, 23])
@pytest.mark.parametrize(("rows", "max_rows"), [(0, None), (1, None), (0, 2)])
def test_tables_with_few_rows(at, rows, max_rows):
    assert_like_pandas(SOURCES[at], stays(rows), stays(rows, 2), max_rows)


BY_KEY = 's = df.sort_values(["id", "day"])'


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (f"{BY_KEY}; s.x", "returning rows"),
        (f"{BY_KEY}; pd.concat([s.x, df.x])", "returning rows"),
        (f"{BY_KEY}; s.sort_values('n').x.to_numpy()", "Key, which has no order"),
        (f"{BY_KEY}; (s.id == s.id.shift()).sum()", "Key, which has no order"),
        (f"{BY_KEY}; s.groupby('ward').x.ffill().sum()", "Key, which has no order"),
        (f"{BY_KEY}; s['id'] = s.n; s.groupby('id').x.shift().sum()", "Key, which has no order"),
        (f"{BY_KEY}; (s.reset_index(drop=True).x * df.n).sum()", "by their index"),
        (f"{BY_KEY}; (s.merge(other, how='left', on='id').x_y * df.n).sum()", "by their index"),
        (f"{BY_KEY}; pd.merge_asof(df, s, on='day').x_y.sum()", "which of equal rows"),
        ("df.groupby('ward').x.rolling(2).sum()", "droplevel"),
        ("df.groupby('id').x.rolling(2).sum().droplevel(0)", "returning rows"),
        ("df.rolling('2D', on='day').x.median()", "span of time"),
        ("df.x.rolling('2D').sum()", "on="),
        ("r = df[['n', 'x']]; w = r.rolling(2); r['n'] = 0; w.sum()", "written to"),
        ("df.groupby('id').x.transform(lambda x: x.iloc[0])", "secret groups"),
        ("df.groupby('id').x.transform(lambda x: x + df.n)", "secret groups"),
        ("df.groupby('id').x.transform(lambda x: x.sum().shift())", "single value"),
        ("df.groupby('ward', dropna=False).x.rolling(2).sum().sum()", "fillna"),
        ("df.x.shift([1, 2])", "whole number"),
        ("pd.merge_asof(df, other, on='ward')", "numbers, dates or times"),
        ("pd.merge_asof(df, other, on='day', tolerance=2)", "Timedelta"),
    ],
)
def test_what_would_differ_from_pandas_is_refused(source, words):
    with pytest.raises(mpc.ProgramError, match=words):
        program_of(source).plan({"df": 4, "other": 4})


@pytest.mark.parametrize(
    "source",
    [
        "df.rolling('2D', on='day').x.sum()",
        "df.sort_values('day', ascending=False).groupby('ward').rolling('2D', on='day').x.sum()",
        "pd.merge_asof(df, other.sort_values('day'), on='day').x_y",
        "s = other.sort_values('due'); pd.merge_asof(s, s, on='due').x_y",
    ],
)
def test_times_that_are_out_of_order_or_missing_stop_the_run(source):
    with pytest.raises(mpc.InputError, match="must rise"):
        program_of(source).simulate({"df": stays(), "other": stays(17, 3)})


def test_a_sort_spares_the_check():
    def checks(source):
        return program_of(source).plan({"df": 4, "other": 4}).to_dict()["checks"]

    rolled = "df.groupby('id').rolling('2D', on='day').x.sum().max()"
    assert checks(rolled)
    assert not checks(f"df = df.sort_values(['id', 'day']).dropna(); {rolled}")
    assert not checks(f"{BOTH}; pd.merge_asof(df, other, on='day').x_y")
