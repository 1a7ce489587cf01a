"""`mpc.DateTime` gives pandas' answers, also where the clocks change."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from tables.visits import assert_like_pandas, assert_same, program_of, refusal, visits

import cotally as mpc

PARTS = [
    "year",
    "quarter",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "microsecond",
    "dayofweek",
    "dayofyear",
    "date",
    "days_in_month",
    "is_leap_year",
    "is_month_start",
    "is_month_end",
]
STAY = "stay = df.left - df.came"
SOURCES = f"""
df[["came", "left", "rang", "sent"]]
[getattr(df.left.dt, part) for part in {PARTS}]
[getattr(df.rang.dt, part) for part in {PARTS}]
[df.rang.dt.day_name(), df.sent.dt.month_name(), df.sent.dt.hour, df.day.dt.hour]
[df.left.dt.floor("s"), df.left.dt.ceil("15min"), df.left.dt.round("h"), df.came.dt.floor("7D")]
[df.rang.dt.normalize(), df.sent.dt.normalize(), df.rang.dt.ceil("D"), df.came.dt.floor("ms")]
[df.rang.dt.floor("h", ambiguous=x) for x in ("NaT", True, False)]
[df.rang.dt.ceil("h", "NaT", x) for x in ("NaT", "shift_forward")]
[df.rang.dt.tz_convert(x).dt.hour for x in ("Asia/Kolkata", "America/New_York", "+05:45", None)]
[df.rang.dt.tz_localize(None), df.sent.dt.tz_convert(ZONE), df.sent.dt.tz_localize(None)]
[df.came.dt.tz_localize(ZONE, "NaT", "NaT"), df.day.dt.tz_localize("Asia/Tokyo")]
[pd.to_datetime(df.came, utc=True), pd.to_datetime(df.rang, utc=True), pd.to_datetime(df.rang.dt.date)]
[df.left.astype("datetime64[s]"), (df.left - df.came).astype("timedelta64[s]") / 7]
[df.came < df.left, df.came == df.day, df.day >= df.left, df.rang <= df.sent, df.rang != df.sent]
[df.came > "2024-03-31 01:00", df.left <= T("2024-03-31 00:30:00.25"), T("2024-03-31") == df.came]
[df.rang >= "2024-10-27", df.rang < "2024-10-27T01:30+01:00", df.rang > T("2024-03-31 10:00", tz="Asia/Tokyo")]
[df.sent < "2024-03-31 01:00", df.sent < T("2024-03-31 02:00", tz=ZONE), df.came < np.datetime64("2024-04")]
[df.came.between("2024-03-01", "2024-04-01"), df.came > T("2024-03-31 00:00:00.000000001")]
[df.rang.dt.date == datetime.date(2024, 10, 27), df.came.dt.date < df.left.dt.date, df.came.dt.date == df.day]
[df.came.isin([T("2024-03-31"), T("2024-10-27 00:59:59")]), df.left.isin(other.came), df.came.isin(df.day)]
[df.rang + D(days=1), df.came - D("90min"), D(1, "us") + df.left, df.day + D(hours=5), df.came + D(1, "ns")]
[df.rang - df.sent, df.came - df.day, T("2025-01-01") - df.left, df.rang - T("2024-01-01", tz="UTC")]
{STAY}; [stay.dt.days, stay.dt.seconds, stay.dt.microseconds, stay.dt.total_seconds()]
{STAY}; [stay / D(hours=1), stay // D("7min"), stay % D("7min"), stay / np.timedelta64(1, "D")]
{STAY}; [stay * 3, stay * 0.25, stay / 7, stay // -7, stay / df.cost, df.cost * stay, -stay, stay.abs()]
{STAY}; [stay / (df.came - df.day), stay / D(0), np.floor(stay / D("3h") * 3), stay * 0, stay / 0]
{STAY}; [stay * (df.cost / 2 / (df.cost // 8 + 1)), stay / (4 / (df.cost - 4)), stay / np.inf]
{STAY}; [stay // (df.came - df.day), stay % (df.came - df.day), stay.dt.round("h"), stay.dt.floor("D")]
{STAY}; [stay > D(0), stay <= "1h", stay == datetime.timedelta(hours=1), stay.fillna(D(0)), stay.clip(D(0))]
{STAY}; [stay.sum(), stay.mean(), stay.median(), stay.min(), stay.quantile(0.25), stay.max().total_seconds()]
{STAY}; abs(stay.std().total_seconds() - (stay / D(seconds=1)).std()) < 1e-5
[df.came + pd.to_timedelta(df.cost, unit="h"), df.cost * D("1min"), pd.to_timedelta(df.cost / 4, "s")]
[df.came.min(), df.rang.max(), df.sent.max(), df.rang.median(), df.rang.max().hour, df.rang.min().date()]
[df[df.cost > 9].rang.mean(), df[df.cost > 9].came.max(), df.came.dt.date.max(), df.came.max() - df.came.min()]
[df.groupby("code")[x].agg(["min", "max", "median", "first"]) for x in ("left", "rang", "sent")]
{STAY}; stay.groupby(df.code).agg(["mean", "sum"])
[df.groupby(x).cost.sum() for x in (df.rang, df.sent, df.rang.dt.date, df.rang.dt.hour, df.left.dt.floor("h"))]
df.sort_values(["rang", "left"], ascending=[False, True])[["rang", "left", "cost"]]
[df.left.nunique(), df.rang.drop_duplicates(), df.came.rank(), df.nlargest(3, "came").came]
[df[[x]].merge(other[[x, "cost"]].drop_duplicates(x), "outer") for x in ("came", "left", "rang", "sent")]
df[["came"]].merge(other[["left"]].drop_duplicates(), left_on="came", right_on="left")
a, b = (x.assign(d=x.left.dt.date)[["d"]] for x in (df, other)); a.merge(b.drop_duplicates(), "outer")
[df.left.fillna(df.came), df.rang.fillna(T("2024-06-01", tz="UTC")), df.came.where(df.cost > 4, df.day)]
[df.rang.clip(T("2024-03-31", tz=ZONE)), np.maximum(df.came, df.day), df[["came", "left"]].max(axis=1)]
pd.concat([df.sent, other.sent], ignore_index=True)
[df.came.replace("2024-03-31", T("2024-01-05")), df.day.replace({{"2024-03-31": None, "x": "y"}})]
[df.came + pd.offsets.Hour(2), df.came.max().weekday(), df.left.dt.date.fillna(datetime.date.min)]
"""  # noqa: E501


@pytest.mark.parametrize("source", SOURCES.strip().splitlines())
def test_with_hidden_rows(source):
    assert_like_pandas(f"df = df[df.cost != 3]; {source}", max_rows=26)


@pytest.mark.parametrize("max_rows", [None, 26])
def test_a_mean_is_exact_to_the_microsecond(max_rows):
    """pandas' own sums of floats can be a microsecond off."""
    df = visits()
    got = program_of("df.rang.mean()", max_rows).simulate({"df": df, "other": df})["result"]
    ticks = [time.value // 1000 for time in df.rang.dropna()]
    assert_same(got, pd.Timestamp(sum(ticks) // len(ticks), unit="us", tz=df.rang.dt.tz))


@pytest.mark.parametrize(
    "zone", ["America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca"]
)
def test_every_change_of_a_zone(zone):
    hours = pd.date_range("1960-01-02", "2040-01-01", freq="h", tz="UTC", unit="us")
    local = hours.tz_convert(zone).tz_localize(None) - hours.tz_localize(None)
    near = hours[np.flatnonzero(local[1:] != local[:-1])]
    steps = pd.to_timedelta([0, 1799, 1800, 3599, 3600, 7200], "s")
    df = pd.DataFrame({"at": [x + step for x in near for step in steps]})
    df["at"] = df["at"].dt.tz_convert(zone).dt.as_unit("us")
    wall = 'df["at"].dt.tz_localize(None)'
    source = f'[{wall}, ({wall} + D("30min")).dt.tz_localize("{zone}", "NaT", "NaT")]'
    columns = {"at": mpc.DateTime("1960-01-01", "2040-12-31", zone=zone)}
    assert_like_pandas(source, df, df[:1], columns=columns)


@pytest.mark.parametrize("unit", ["h", "min", "us", "ns"])
def test_other_units_and_times_before_1970(unit):
    times = pd.to_datetime(
        ["1969-12-31 23:59:59.123456789", "1899-03-01 05:30", "2100-03-01"], format="ISO8601"
    )
    df = pd.DataFrame({"t": times.floor(unit).as_unit("ns" if unit == "ns" else "us")})
    parts = "df.t.dt.date, df.t.dt.minute, df.t.dt.nanosecond, df.t.dt.round('D'), df.t.diff()"
    source = f"[df.t, {parts}, df.t.dt.tz_localize('Asia/Kolkata').dt.tz_convert('UTC')]"
    assert_like_pandas(
        source, df, df, columns={"t": mpc.DateTime("1899-01-01", "2101-01-01", unit)}
    )


def test_values_are_in_utc_as_numpy_has_no_zones():
    got = program_of("df.rang.values").simulate({"df": visits(), "other": visits()})["result"]
    assert_same(got, visits().rang.dt.tz_convert(None).tolist())


def test_a_timedelta_is_scaled_by_the_exact_quotient():
    df = visits()
    program = program_of("(df.came - df.day) * (df.cost / (df.cost + 4))")
    pairs = zip(df.came - df.day, df.cost.tolist(), strict=True)
    want = [pd.Timedelta(int(Fraction(x.value * n, 1000 * (n + 4))), "us") for x, n in pairs]
    assert_same(program.simulate({"df": df, "other": df})["result"], want)


def test_the_plan_gives_the_range_and_what_else_an_output_shows():
    plan = str(program_of("df[df.cost > 4].came.mean()").plan({"df": 5, "other": 5}))
    assert "2024-01-01T00:00:00 to 2024-12-31T23:59:59" in plan
    assert "whether the returned times came with offsets" in plan
    assert "the number of rows" in plan


def test_a_time_that_occurs_twice_stops_the_run_as_in_pandas():
    df = visits()
    doubled = df.rang.dt.floor("h", ambiguous="NaT").isna() & df.rang.notna()
    with pytest.raises(mpc.InputError, match="twice"):
        program_of("df.rang.dt.floor('h')").simulate({"df": df, "other": df})
    assert_like_pandas("df[df.cost > 0].rang.dt.floor('h')", df.assign(cost=1 - doubled))
    assert "check" not in str(program_of("df.rang.dt.normalize()").plan({"df": 5, "other": 5}))


@pytest.mark.parametrize(
    "source",
    [
        "df.came < df.sent",
        "df.came - df.rang",
        "df.sent > df.day",
        "df.sent > T('2024-05-01')",
        "df.came > '2024-05-01T00:00Z'",
        "df.came.dt.tz_convert(ZONE)",
        "df.sent.dt.tz_localize(ZONE, 'NaT', 'NaT')",
        "df.came.isin(other.sent)",
        "pd.concat([df.came, other.sent]).max()",
    ],
)
def test_times_with_and_without_offsets_never_meet(source):
    with pytest.raises(mpc.InputError, match="offset"):
        program_of(source).simulate({"df": visits(), "other": visits()})


def test_owners_of_one_column_must_agree_on_offsets():
    times = mpc.Input(["a", "b"], mpc.DateTime("2024-01-01", "2024-12-31"), None)
    job = mpc.program(inputs={"at": times})(lambda at: {"last": at.max()})
    a = ["2024-03-05T23:30-05:00"]
    assert_same(job.run({"at": {"a": a, "b": []}})["last"], pd.Timestamp("2024-03-06T04:30Z"))
    with pytest.raises(mpc.InputError, match="zone="):
        job.simulate({"at": {"a": a, "b": ["2024-03-06 01:00"]}})


@pytest.mark.parametrize(
    ("source", "word"),
    [
        ("df.rang < df.day", "tz_localize"),
        ("df.rang > T('2024-05-01')", "tz_localize"),
        ("df.rang.dt.tz_localize('UTC')", "tz_convert"),
        ("pd.concat([df.rang, df.rang.dt.tz_convert('UTC')])", "tz_convert"),
        ("df.came == datetime.date(2024, 3, 31)", "pd.Timestamp"),
        ("df.came.dt.date == '2024-03-31'", "normalize"),
        ("df.came.dt.date + D(hours=1)", "normalize"),
        ("df.came.isin(['2024-03-31'])", "pd.Timestamp"),
        ("df.came.dt.floor('MS')", "frequency"),
        ("df.rang.dt.floor('h', ambiguous='infer')", "ambiguous"),
        ("df.came.dt.tz", "zone="),
        ("df.select_dtypes('datetime')", "zone="),
        ("df.came.dt.date.isin(df.day)", "normalize"),
        ("df.came + df.left", "add"),
        ("df.came + 1", "add"),
        ("df.came.sum()", "sum"),
        ("df.came.astype(int)", "astype"),
        ("df.came.astype(str)", "cannot become"),
    ],
)
def test_what_is_not_supported_is_refused(source, word):
    assert word in refusal(source)
