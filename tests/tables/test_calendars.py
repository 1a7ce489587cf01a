"""Periods, bins of time, offsets and ISO weeks give pandas' answers."""

import warnings

import numpy as np
import pandas as pd
import pytest
from tables.visits import ZONE, assert_same, function_of

import cotally as mpc

FIRST, LAST = "2019-12-28", "2021-03-31"
COLUMNS = {
    "id": mpc.Key(),
    "ward": mpc.Category(["East", "West"]),
    "day": mpc.Date(FIRST, LAST, missing=True),
    "old": mpc.Date("1896-01-01", "1969-12-31"),
    "came": mpc.DateTime(FIRST, LAST),
    "rang": mpc.DateTime("2020-03-27", "2020-04-02", zone=ZONE, missing=True),
    "n": mpc.Int(0, 9),
}
DAYS = [FIRST, "2019-12-30", "2020-01-31", "2020-02-29", "2020-03-01", "2020-05-31", "2020-12-31"]
DAYS += ["2021-01-03", "2021-01-04", "2021-01-30", LAST]
OLD = ["1896-01-01", "1896-02-29", "1900-01-31", "1900-03-01", "1965-01-02", "1969-12-31"]


def events(rows=15, seed=1):
    """Made up, at the ends of days, weeks, months, years and the declared ranges."""
    rng = np.random.default_rng(seed)

    def times(days, seconds=(0,)):
        found = rng.choice(days, rows).astype("M8[us]") + rng.choice(seconds, rows).astype("m8[s]")
        return pd.Series(found)

    rang = times(["2020-03-28", "2020-03-29", "2020-03-31"], [0, 7200, 82_799, 82_800])
    return pd.DataFrame(
        {
            "id": pd.Series(rng.choice(["k", "m"], rows), dtype=str),
            "ward": pd.Series(rng.choice(["East", "West"], rows), dtype=str),
            "day": times(DAYS).mask(rng.random(rows) < 0.2),
            "old": times(OLD),
            "came": times(DAYS, [0, 1, 86_399]),
            "rang": rang.dt.tz_localize("UTC").dt.tz_convert(ZONE).mask(rng.random(rows) < 0.2),
            "n": rng.integers(0, 10, rows),
        }
    )


def program_of(source, max_rows=None):
    inputs = {
        "df": mpc.Input("north", mpc.Table(COLUMNS, max_rows)),
        "other": mpc.Input("south", mpc.Int(0, 1)),
    }
    return mpc.program(inputs=inputs)(function_of(source))


def assert_like_pandas(source, df, max_rows=None):
    program = program_of(source, max_rows)
    with warnings.catch_warnings(action="ignore"):
        want = program(df.copy(), 1)["result"]
    assert_same(program.simulate({"df": df, "other": 1})["result"], want)


MONTH = 'm = df.day.dt.to_period("M")'
G = "G, O = pd.Grouper, pd.offsets"
SOURCES = f"""
[df.day.dt.to_period(f) for f in ("D", "W", "W-WED", "M", "Q", "Q-MAR", "Y", "Y-JUN")]
[df.old.dt.to_period(f) for f in ("W", "M", "Q-FEB")] + [df.came.dt.to_period("h"), df.rang.dt.to_period("D"), df.came.max().to_period("M")]
p = [df.day.dt.to_period(f) for f in ("W-TUE", "Q-MAR", "min")]; [[x.dt.start_time for x in p], p[1].dt.to_timestamp(), p[1].dt.year, p[1].dt.quarter, p[0].dt.month]
{MONTH}; [m >= "2020-03", m != pd.Period("2020-02"), m == df.came.dt.to_period("M"), m + 1, m - df.n, m.max(), m.astype(str), m.dropna().astype(int)]
{MONTH}; [m.isin([pd.Period("2020-01")]), m.fillna(pd.Period("2000-01")), m.sort_values(), m.shift(), m.nunique(), m.groupby(df.ward).min()]
{MONTH}; s = df.groupby(m).n.sum(); [s, s.diff(), s.reset_index(), s.rolling(2).mean(), m.value_counts(), df.groupby(m, dropna=False).size()]
{MONTH}; [pd.crosstab(m, df.ward), df.groupby(df.old.dt.to_period("W")).n.sum(), df.groupby([df.id, m]).n.sum().max()]
df["m"] = df.day.dt.to_period("M"); plan = pd.DataFrame({{"m": pd.period_range("2020-01", periods=3, freq="M"), "k": [1, 2, 3]}}); df[["m", "n"]].merge(plan, how="outer")
{G}; [df.groupby(G(key="day", freq=f)).n.sum() for f in ("W", "ME", "MS", "QE", "QS-FEB", "YE-MAR", "YS")]
{G}; [df.groupby(G(key="came", freq=f, **k)).n.count() for f, k in (("D", {{}}), ("ME", {{"label": "left"}}), ("W-MON", {{"closed": "left", "label": "left"}}), ("W", {{"closed": "left"}}), ("MS", {{"label": "right"}}))]
{G}; [df.groupby(G(key="rang", freq=f)).n.agg(["size", "mean"]) for f in ("D", "h", "30min", "W", "ME")]
{G}; g = df.groupby(["ward", G(key="day", freq="QE")]); [g.n.sum(), g.n.first(), g.n.cumsum(), g.n.sum().unstack(0), df.groupby([G(key="old", freq="W"), "ward"]).n.max()]
{G}; [df.groupby(["id", G(key="rang", freq="D")], sort=False).n.sum().reset_index(drop=True), df.groupby([G(key="day", freq="ME")]).n.sum(), df[["day", "n"]].groupby(G(key="day", freq="QE"), as_index=False).sum()]
{G}; df["t"] = df.groupby(G(key="came", freq="QE")).n.transform("sum"); [df.t, df.pivot_table("n", G(key="day", freq="QE"), "ward", "sum"), df.pivot_table("n", G(key="day", freq="QE"), aggfunc="sum")]
r = df[["day", "n"]].resample("QE", on="day"); [r.sum(), r.size(), r.n.median(), r["n"].agg(["min", "nunique"]), df.groupby("old").n.sum().resample("YS").max()]
r = df.sort_values("came", kind="stable").resample("MS", on="came").n; [r.first(), r.last(), r.sum().rolling("62D").sum(), r.sum().pct_change()]
[df.day + pd.DateOffset(months=k) for k in (1, -1, 11, 25)] + [df.old - pd.DateOffset(years=4), df.old + pd.DateOffset(2, months=6, days=1), pd.DateOffset(weeks=1) + df.day]
[df.came + pd.DateOffset(months=1, hours=5), df.day - pd.DateOffset(3), df.day + pd.DateOffset(months=1, day=31), df.came + pd.DateOffset(weekday=0), df.came.max() - pd.DateOffset(months=1)]
{G}; [df.came + x for x in (O.MonthEnd(0), O.MonthEnd(), O.MonthBegin(-1), O.QuarterEnd(), O.YearBegin(), O.Week(weekday=4), O.BDay(3), O.BMonthEnd(), O.Day(2))]
{G}; [df.rang + O.Day(3), df.rang - pd.DateOffset(days=4), df.rang + pd.DateOffset(months=8), df.rang + O.MonthEnd(), df[["day", "came"]] - O.BDay()]
[df.day.dt.isocalendar(), df.old.dt.isocalendar(), df.rang.dt.isocalendar().day]
w = df.day.dt.isocalendar(); [(w.week != 53).sum(), w.week * 2 > 9, df.groupby([w.year, w.week]).n.sum(), df.n[(w.week == 1).fillna(False)]]
""".strip().splitlines()  # noqa: E501


@pytest.mark.parametrize("source", SOURCES)
def test_like_pandas(source):
    seed = SOURCES.index(source)
    assert_like_pandas(f"df = df[df.n > 1]; {source}" if seed % 2 else source, events(15, seed))


@pytest.mark.parametrize("at", [0, 8, 16, 20])
@pytest.mark.parametrize(("rows", "max_rows"), [(0, None), (1, 3)])
def test_tables_with_few_rows(at, rows, max_rows):
    assert_like_pandas(SOURCES[at], events(rows, 2), max_rows)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("df.day.dt.to_period('2M')", "one of"),
        ("df.day.dt.to_period('M') == df.day.dt.to_period('Q')", "cannot be mixed"),
        ("df.day.dt.to_period('M') - df.old.dt.to_period('M')", "astype"),
        ("df.day.dt.to_period('M').isin(['2020-01'])", "pd.Period"),
        ("df.resample('7D', on='day').n.sum()", "first row"),
        ("df.resample('2h', on='rang').n.sum()", "first row"),
        ("df.resample('s', on='came').n.sum()", "at most"),
        ("df.resample('ME', on='day', closed='left').n.sum()", "closed="),
        ("df.resample('ME', on='day').n.first()", "sort_values"),
        ("df.resample('ME', on='day').n.ffill()", "not supported"),
        ("df.groupby(pd.Grouper(key='day', freq='D', offset='1h')).n.sum()", "offset="),
        ("df.day + pd.DateOffset(hour=3)", "not supported"),
        ("df.came + pd.DateOffset(months=1, normalize=True)", "DateOffset"),
        ("df.came + pd.offsets.MonthEnd(normalize=True)", "MonthEnd"),
        ("df.day + pd.offsets.CDay(holidays=['2020-01-01'])", "CustomBusinessDay"),
        ("df.rang + pd.DateOffset(hours=1)", "Timedelta"),
    ],
)
def test_what_would_differ_from_pandas_is_refused(source, words):
    with pytest.raises(mpc.ProgramError, match=words):
        program_of(source).plan({"df": 4})


def test_an_offset_into_a_skipped_hour_stops_the_run_unless_its_row_is_hidden():
    df = events(2).assign(rang=pd.Timestamp("2020-03-28 01:30", tz=ZONE), n=0)
    with pytest.raises(mpc.InputError, match="never"):
        program_of("df.rang + pd.DateOffset(days=1)").simulate({"df": df, "other": 1})
    assert_like_pandas("df[df.n > 0].rang + pd.DateOffset(days=1)", df)
