"""Labels, dates, keys and bytes, as plain inputs."""

import datetime
import hashlib
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cotally as mpc
from cotally.io.inputs import from_value

DAYS = mpc.Date("1990-01-01", "2029-12-31")
SECRET = "5ec2e75ec2e7"


def code(kind, value, shape=(None,)):
    return from_value("x", "alice", mpc.Input("alice", kind, shape), value).tolist()


def days(*dates):
    return [(datetime.date.fromisoformat(day) - datetime.date(1970, 1, 1)).days for day in dates]


def refused(message):
    return pytest.raises(mpc.InputError, match=re.escape(message))


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: mpc.Category("FM"), "must be a list"),
        (lambda: mpc.Category({"F", "M"}), "must be a list"),
        (lambda: mpc.Category([]), "at least one"),
        (lambda: mpc.Category([1, "1 "]), "twice"),
        (lambda: mpc.Category(["F", None]), "missing=True"),
        (lambda: mpc.Date("01/02/2020", "2021-01-01"), "2024-12-31"),
        (lambda: mpc.Date("2022-01-01", "2021-01-01"), "first is after last"),
        (lambda: mpc.Bytes(0), "from 1 up"),
        (lambda: mpc.Int(0, 9, "yes"), "True or False"),
        (lambda: mpc.Input("a", mpc.Int(0, 9, missing=True)), "only for a column"),
        (lambda: mpc.Table({"key": mpc.Bytes(4)}), "must be an mpc.Int"),
        (lambda: mpc.Table({"id": mpc.Key()}, max_rows=0), "from 1 up"),
        (lambda: mpc.Input("a", mpc.Table({"id": mpc.Key()}), shape=(5,)), "no shape"),
    ],
)
def test_bad_declarations(declare, message):
    with pytest.raises(mpc.ProgramError, match=message):
        declare()


def test_labels(read, read_csv):
    assert code(mpc.Category(["F", "Zoë"]), [" f", "ZOE\u0308", "F"]) == [0, 1, 0]
    assert code(mpc.Category([10, 20]), [20.0, "10", "20.0"]) == [1, 0, 1]
    assert code(mpc.Category([False, True]), np.array([True, False])) == [1, 0]
    assert code(mpc.Category(["AA", "aa"]), ["aa", "AA"]) == [1, 0]
    with refused("could be any of the labels 'AA', 'aa'"):
        code(mpc.Category(["AA", "aa"]), ["Aa"])
    with refused("position 2: 'X' is not one of the declared labels, 'F', 'M'"):
        code(mpc.Category(["F", "M"]), ["F", "F", "X"])
    cities = mpc.Category(["New York", "Washington, DC", "total"])
    assert read("new york", cities, ()) == 0
    assert read('["Washington, DC", New York]', cities) == [1, 0]
    assert read_csv("amount\ntotal\nWashington, DC\ntotal\n", "amount", cities) == [2, 1, 2]
    assert read_csv("total\nNew York\n", "", cities) == [2, 0]
    with refused("If that row is a header"):
        read_csv("city\nNew York\n", "", cities)


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-05", "2024/3/5", "2024.03.05", "20240305", 20240305, "2024年3月5日"),
        *("2024-03-05T00:00:00Z", "2024-03-05 00:00:00.000", "2024-03-05 00:00:00+01:00"),
        *("5 March 2024", "Mar 5, 2024", "05-Mar-24", "05MAR2024", "Tuesday, 5th of March 2024"),
        *("March 5, 2024 12:00:00 AM", datetime.date(2024, 3, 5), np.datetime64("2024-03-05")),
        pd.Timestamp("2024-03-05", tz="Asia/Tokyo"),
    ],
)
def test_a_date_beyond_doubt(spelling):
    assert [code(DAYS, spelling, ())] == days("2024-03-05")


def test_a_column_settles_day_and_month():
    assert code(DAYS, ["05/03/2024", "13/03/2024"]) == days("2024-03-05", "2024-03-13")
    assert code(DAYS, ["05.03.2024", "3.13.2024 0:00"]) == days("2024-05-03", "2024-03-13")
    assert code(DAYS, ["5/3/95", "31/12/24"]) == days("1995-03-05", "2024-12-31")
    assert code(DAYS, ["03/03/2024"]) == days("2024-03-03")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["2024-03-25", "05/03/2024"], "position 1: '05/03/2024' is ambiguous"),
        (["25/03/24"], "whether the day or the year comes first"),
        (["1/2/2024", "1/2/2024", "13/2/2024", "2/13/2024"], "than '13/2/2024' (position 2)"),
        (["2023-02-29"], "not a day of the calendar"),
        (["2024-03-05 25:30"], "a time of day that does not exist"),
        (["3/25/2024 13:00 AM"], "a time of day that does not exist"),
        (np.array(["2024-03"], "M8[M]"), "not a single day"),
        (["2030-01-01"], "outside the declared range, 1990-01-01 to 2029-12-31"),
        ([45356], "format the column as dates"),
        (["March 2024"], "not a date"),
        ([pd.NaT], "missing"),
    ],
)
def test_a_doubtful_date_is_refused(values, message):
    with refused(message):
        code(DAYS, values)


def test_a_short_year_needs_one_century():
    with refused("two centuries"):
        code(mpc.Date("1900-01-01", "2029-12-31"), ["5-Mar-24"])


def test_keys_are_compared_as_trimmed_text():
    digest = hashlib.blake2b(b"7", digest_size=10, person=b"cotally key 1").digest()
    assert (
        code(mpc.Key(), [7, "7", " 7\u00a0", 7.0, '="7"', Decimal("7.00")])
        == [int.from_bytes(digest)] * 6
    )
    assert len(set(code(mpc.Key(), ["7", "007", "7e0", "a", "A", "12E3", "12000"]))) == 7
    assert len(set(code(mpc.Key(), ["é", "e\u0301"]))) == 1
    assert len(set(code(mpc.Key(ignore_case=True), ["É", "e\u0301"]))) == 1
    assert code(mpc.Key(), np.array([2**63 + 1], np.uint64)) == code(mpc.Key(), [str(2**63 + 1)])
    with pytest.warns(UserWarning, match="like 7.0"):
        assert code(mpc.Key(), ["7.0", "12.0"]) == code(mpc.Key(), [7, 12])


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("4.56E+11", "a spreadsheet has taken it for a number"),
        ("4,56E+11", "a spreadsheet has taken it for a number"),
        (4.56e15, "too long to keep its digits"),
        (np.float32(45600000), "too long to keep its digits"),
        (datetime.date(2024, 4, 5), "turned into a date"),
        (None, "missing"),
    ],
)
def test_a_mangled_key_is_refused(key, cause):
    with refused(cause):
        code(mpc.Key(), ["a", key])


def test_bytes(read, read_csv):
    two, want = mpc.Bytes(2), [[0, 18], [255, 0]]
    assert code(two, b"\0\x12", ()) == code(two, np.array(want[0], np.uint8), ()) == want[0]
    for value in [b"\0\x12", bytearray(b"\xff\0")], np.array([b"\0\x12", b"\xff\0"]):
        assert code(two, value) == want
    assert from_value("x", "a", mpc.Input("a", two, None), []).shape == (0, 2)
    assert read("0012", two, ()) == read("0x00 0x12", two, ()) == want[0]
    assert read("[00:12, 0xFF00]", two) == want
    assert read_csv("id,amount\n1,0012\n2,ff00\n", "amount", two) == want
    assert read_csv("00 12\nff 00\n", "", two, name="key.txt") == want
    np.save("x.npy", np.array(want, np.uint8))
    assert read("x.npy", two) == want


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SECRET, "expected 8 bytes (16 hex digits), got 12 digits"),
        (f"{SECRET}zz00", "neither hex nor a file"),
        (f"[{SECRET}", "not a list of hex"),
        (f"[{SECRET}0000]", "expected a single value"),
        ("key.txt", "key.txt, row 1, column 1: expected 8 bytes"),
        ("key.txt:key", "no column is named 'key'"),
    ],
)
def test_no_refusal_shows_bytes(read, text, message):
    Path("key.txt").write_text(f"{SECRET}\n")
    with refused(message) as caught:
        read(text, mpc.Bytes(8), ())
    assert SECRET[:5] not in str(caught.value)


@pytest.mark.parametrize("value", [b"sesame", "sesame", 123456, np.ones(6, np.uint8)])
def test_bytes_of_another_length_or_type(value):
    with pytest.raises(mpc.InputError) as caught:
        code(mpc.Bytes(8), value, ())
    assert not re.search("sesame|123456", str(caught.value))
