"""Made-up visits with text and times, and a way to hold an expression on them against pandas."""

import datetime
import functools
import warnings

import numpy as np
import pandas as pd
import pytest

import cotally as mpc

ZONE = "Europe/London"
WORDS = [
    *("", "a", "a\0", "a\0b", "\0", " a", "A", "NA", "Leeds", "Leeds ", "Leedsx", "Zürich"),
    *("\uffff", "\U00010000", "Newcastle upon Tyne", "Newcastle upon Tynf", "東京"),
]
COLUMNS = {
    "town": mpc.Text(19),
    "home": mpc.Text(33, missing=True),
    "code": mpc.Text(3),
    "kind": mpc.Category(["a", "Leeds", "Newcastle upon Tyne and more"], missing=True),
    "cost": mpc.Int(0, 9),
    "day": mpc.Date("2024-01-01", "2024-12-31"),
    "came": mpc.DateTime("2024-01-01", "2024-12-31"),
    "left": mpc.DateTime("2024-01-01", "2024-12-31", "ms", missing=True),
    "rang": mpc.DateTime("2024-01-01", "2024-12-31", zone=ZONE, missing=True),
    "sent": mpc.DateTime("2024-01-01", "2024-12-31"),  # Given in UTC.
}


@functools.cache
def visits(rows=24, seed=1):
    rng = np.random.default_rng(seed)

    def some(cells):
        return pd.Series(cells).mask(rng.random(rows) < 0.2)

    def words(among):
        return pd.Series([among[at] for at in rng.integers(0, len(among), rows)], dtype=str)

    def times():
        """Many are within hours of a change of the clocks, and some are equal."""
        days = pd.to_datetime(rng.choice(["2024-03-31", "2024-10-27", "2024-02-29"], rows))
        seconds = rng.choice([-3600, -1, 0, 1800, 3599, 3600, 5400, 7200, 40_001, 83_000], rows)
        return pd.Series(days + pd.to_timedelta(seconds, "s")).dt.as_unit("us")

    labels = COLUMNS["kind"].labels
    return pd.DataFrame(
        {
            "town": words(WORDS),
            "home": some(words(WORDS)),
            "code": words(["", "a", "a\0", "é", "abc"]),
            "kind": some(pd.Categorical(rng.choice(labels, rows), labels)),
            "cost": rng.integers(0, 10, rows),
            "day": times().dt.normalize(),
            "came": times(),
            "left": some(times() + pd.to_timedelta(rng.integers(0, 3, rows) * 250, "ms")),
            "rang": some(times().dt.tz_localize("UTC").dt.tz_convert(ZONE)),
            "sent": times().dt.tz_localize("UTC"),
        }
    )


def function_of(source):
    """Lines that are parted by `; `, of which the last gives the result."""
    *steps, last = source.split("; ")
    body = "".join(f"    {step}\n" for step in [*steps, f'return {{"result": ({last})}}'])
    names = {"np": np, "pd": pd, "mpc": mpc, "datetime": datetime, "WORDS": WORDS, "ZONE": ZONE}
    names |= {"T": pd.Timestamp, "D": pd.Timedelta}
    exec(compile(f"def job(df, other):\n{body}", "job.py", "exec"), names)
    return names["job"]


def program_of(source, max_rows=None, columns=COLUMNS):
    table = mpc.Table(columns, max_rows)
    inputs = {"df": mpc.Input("north", table), "other": mpc.Input("south", table)}
    return mpc.program(inputs=inputs)(function_of(source))


def assert_like_pandas(source, df=None, other=None, **keywords):
    df, other = visits() if df is None else df, visits(9, 2) if other is None else other
    program = program_of(source, **keywords)
    with warnings.catch_warnings(action="ignore"):
        want = program(df.copy(), other.copy())["result"]
    assert_same(program.simulate({"df": df, "other": other})["result"], want)


def assert_same(got, want):
    """Times must be equal to the microsecond, and in the same zone. Row numbers do not count."""
    if isinstance(want, pd.DataFrame):
        assert list(got.columns) == list(want.columns)
        assert_same([x for _, x in got.items()], [x for _, x in want.items()])
    elif isinstance(want, pd.Series):
        assert got.name == want.name
        if any(want.index.names):
            assert_same(got.index.tolist(), want.index.tolist())
        if want.dtype.kind in "Mm":
            assert got.dtype.kind == want.dtype.kind
        assert_same(got.tolist(), want.tolist())
    elif isinstance(want, list | tuple | np.ndarray):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    elif pd.isna(want):
        assert pd.isna(got)
    elif isinstance(want, float):
        assert got == pytest.approx(want, rel=1e-12, abs=1e-6)
    else:
        assert got == want
        if isinstance(want, datetime.date):
            assert (type(got), str(got)) == (type(want), str(want))


def refusal(source, **keywords):
    with pytest.raises(mpc.ProgramError) as caught:
        program_of(source, **keywords).plan({"df": 5, "other": 5})
    return str(caught.value)
