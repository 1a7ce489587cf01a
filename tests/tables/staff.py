"""A made-up staff table, and a way to hold an expression on it against pandas."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest

import cotally as mpc

GENDERS = ["F", "M"]
LEVELS = ["junior", "senior", "lead", "chief"]  # Nobody is a chief.
COLUMNS = {
    "id": mpc.Key(),
    "gender": mpc.Category(GENDERS),
    "level": mpc.Category(LEVELS, missing=True),
    "age": mpc.Int(18, 70),
    "grade": mpc.Int(1, 6),
    "pay": mpc.Int(10**9, 10**9 + 1000, missing=True),
    "bonus": mpc.Real(-50, 50, decimals=2, missing=True),
    "hired": mpc.Date("1995-01-01", "2024-12-31"),
    "left": mpc.Date("2000-01-01", "2030-12-31", missing=True),
}


@functools.cache
def staff(rows=23, seed=1):
    """No lead has a bonus."""
    rng = np.random.default_rng(seed)

    def some(cells):
        return pd.Series(cells).mask(rng.random(rows) < 0.25)

    def days(first):
        return pd.to_datetime(np.datetime64(first) + rng.integers(0, 9000, rows)).as_unit("us")

    table = pd.DataFrame(
        {
            "id": pd.Series([f"ID-{n}" for n in range(rows)], dtype=str),
            "gender": pd.Categorical(rng.choice(GENDERS, rows), GENDERS),
            "level": some(pd.Categorical(rng.choice(LEVELS[:3], rows), LEVELS)),
            "age": rng.integers(18, 71, rows),
            "grade": rng.choice([1, 2, 4], rows),
            "pay": some(10**9 + rng.integers(0, 1001, rows)),
            "bonus": some(rng.integers(-5000, 5001, rows) / 100),
            "hired": days("1995-01-01"),
            "left": some(days("2000-01-01")),
        }
    )
    table.loc[table["level"] == "lead", "bonus"] = np.nan
    return table


def function_of(source):
    """Lines that are parted by `; `, of which the last gives the result."""
    *steps, last = source.split("; ")
    body = "".join(f"    {step}\n" for step in [*steps, f'return {{"result": ({last})}}'])
    names = {"np": np, "pd": pd, "mpc": mpc, "LEVELS": LEVELS, "KEYS": ["gender", "level"]}
    exec(compile(f"def job(df):\n{body}", "job.py", "exec"), names)
    return names["job"]


def program_of(source, max_rows=None, columns=COLUMNS, **keywords):
    declared = mpc.Input(["north", "south"], mpc.Table(columns, max_rows), **keywords)
    return mpc.program(inputs={"df": declared})(function_of(source))


def simulated(source, table=None, **keywords):
    table = staff() if table is None else table
    halves = {"north": table[: len(table) // 3], "south": table[len(table) // 3 :]}
    return program_of(source, **keywords).simulate({"df": halves})["result"]


def assert_like_pandas(source, table=None, like=None, **keywords):
    """Row numbers are not compared."""
    table = staff() if table is None else table
    with warnings.catch_warnings(action="ignore"):
        want = function_of(like or source)(table.copy())["result"]
    assert_same(simulated(source, table, **keywords), want)


def assert_same(got, want):
    if isinstance(want, dict):
        assert list(got) == list(want)
        got, want = list(got.values()), list(want.values())
    if isinstance(want, pd.DataFrame):
        assert isinstance(got, pd.DataFrame)
        assert (list(got.columns), got.columns.names) == (list(want.columns), want.columns.names)
        for name in want:
            assert_same(got[name], want[name])
    elif isinstance(want, pd.Series):
        assert isinstance(got, pd.Series)
        assert got.name == want.name
        if not isinstance(got.index, pd.RangeIndex) or want.index.name is not None:
            assert got.index.names == want.index.names
            assert list(map(str, got.index)) == list(map(str, want.index))
        assert (got.dtype == bool) == (want.dtype == bool) or want.dtype == object
        assert_same(got.tolist(), want.tolist())
    elif isinstance(want, list | tuple | np.ndarray):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    elif pd.isna(want):
        assert pd.isna(got)
    elif isinstance(want, float):
        assert got == pytest.approx(want, rel=1e-6 if abs(want) < 1e8 else 1e-14, abs=1e-6)
    elif isinstance(want, pd.Timestamp | pd.Timedelta):
        assert abs(got - want) < pd.Timedelta(1, "s")
    else:
        assert got == want


def refusal(source, **keywords):
    with pytest.raises(mpc.ProgramError) as caught:
        program_of(source, **keywords).plan({} if keywords.get("max_rows") else {"df": 5})
    return str(caught.value)
