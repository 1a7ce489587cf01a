"""Dates that are written with a time of day, and the options that say how to read."""

import datetime

import numpy as np
import pandas as pd
import pytest

import cotally as mpc
from cotally.io.cells.dates import DateCoder

DAYS = mpc.Date("1960-01-01", "2029-12-31")
MARCH_15 = (datetime.date(2024, 3, 15) - datetime.date(1970, 1, 1)).days


@mpc.program(parties=["a", "b"], inputs={"day": mpc.Input("a", DAYS, None)})
def days(day):
    return {"day": day}


def simulated(value, **options):
    return [str(day)[:10] for day in days.simulate({"day": value}, **options)["day"]]


@pytest.mark.parametrize(
    ("cell", "clock", "offset"),
    [
        ("2024-03-15T23:30:00Z", "23:30:00", 0),
        ("2024-03-15 23:30", "23:30:00", None),
        ("2024-03-15 00:30:01.123456789+05:30", "00:30:01.123456789", 19800),
        ("2024-03-15 23:30:00.5-08", "23:30:00.5", -28800),
        ("2024-03-15 23:30:00 -0800", "23:30:00", -28800),
        ("2024-03-15T23:30:00+01:00[Europe/Paris]", "23:30:00", 3600),
        ("2024-03-15 23:30:00 EST", "23:30:00", None),
        ("20240315T233000Z", "23:30:00", 0),
        ("20240315233000", "23:30:00", None),
        ("3/15/2024 12:05 AM", "00:05:00", None),
        ("March 15, 2024 at 9 p.m.", "21:00:00", None),
        ("15.03.2024, 9:30:05,25", "09:30:05.25", None),
        ("15MAR2024:23:30:00", "23:30:00", None),
        ("15-MAR-24 11.30.00.000000 PM", "23:30:00", None),
        ("Fri, 15 Mar 2024 23:30:00 GMT", "23:30:00", 0),
        ("Fri Mar 15 23:30:00 UTC 2024", "23:30:00", 0),
        ("Fri Mar 15 2024 23:30:00 GMT+0100 (Central European Time)", "23:30:00", 3600),
        ("Friday, 15.03.24", "00:00:00", None),
        (datetime.datetime(2024, 3, 15, 23, 30), "23:30:00", None),
        (pd.Timestamp("2024-03-15 00:30:00.000000001+09:00"), "00:30:00.000000001", 32400),
        (np.datetime64("2024-03-15T23:30"), "23:30:00", None),
    ],
)
def test_a_timestamp_keeps_its_day_as_written(cell, clock, offset):
    coder = DateCoder("day", DAYS, (None,), "dmy" if "15.03.24" in str(cell) else None)
    assert coder.code_cells([cell], str).tolist() == [MARCH_15]
    (day,), (time,) = coder.stamps([cell], str)
    assert (day, time.nanoseconds, time.offset) == (MARCH_15, pd.Timedelta(clock).value, offset)


def test_an_evening_before_1970_keeps_its_day():
    assert simulated(np.array(["1969-12-31T23:00"], "M8[ns]")) == ["1969-12-31"]


def test_date_order():
    assert simulated(["02/03/2018", "2018-01-05"], date_order="dmy") == ["2018-03-02", "2018-01-05"]
    assert simulated(["02/03/18 9:30"], date_order="mdy") == ["2018-02-03"]
    assert simulated(["02/03/18"], date_order="ymd") == ["2002-03-18"]
    with pytest.raises(mpc.InputError, match="give dmy or mdy as --date-order"):
        simulated(["02/03/2018"])
    with pytest.raises(mpc.InputError, match=r"position 1: .* no date with the month first"):
        simulated(["02/03/2018", "13/03/2018"], date_order="mdy")
    with pytest.raises(mpc.ProgramError, match="date_order must be dmy, mdy or ymd"):
        simulated([], date_order="day")


def test_encoding(tmp_path):
    (path := tmp_path / "days.csv").write_text("día;day\n1;2024-03-15\n", "cp1252")
    assert simulated(path, encoding="cp1252") == ["2024-03-15"]
    for name in ("klingon", "base64"):
        with pytest.raises(mpc.ProgramError, match="is not a known text encoding"):
            simulated(path, encoding=name)
