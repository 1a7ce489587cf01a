"""How `Text` and `DateTime` are declared, and read from files and from Python."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cotally as mpc
from cotally.types.described import described, spelt, type_of

T = pd.Timestamp
YEAR = "2024-01-01", "2024-12-31"
NAIVE, LONDON = mpc.DateTime(*YEAR), mpc.DateTime(*YEAR, zone="Europe/London")


@pytest.fixture
def echo(tmp_path):
    """What a program gets for a list of cells, the text of a file, or any other table."""

    def echo(kind, given, **options):
        if isinstance(given, str):
            lines = (f"{n};{line}\n" for n, line in enumerate(["x", *given.split("|")]))
            (given := tmp_path / "t.csv").write_text("".join(lines))
        inputs = {"t": mpc.Input("a", mpc.Table({"x": kind}))}
        job = mpc.program(inputs, parties=["a", "b"])(lambda t: {"x": t["x"]})
        table = {"x": given} if isinstance(given, list | np.ndarray | pd.Series) else given
        cells = job.simulate({"t": table}, **options)["x"]
        return [None if pd.isna(cell) else str(cell) for cell in cells]

    return echo


def test_text_from_python_is_taken_as_it_is(echo, tmp_path):
    texts = ["", " a ", "a\0", "NA", "007", "e\u0301", "é", '="7"', None]
    pd.DataFrame({"x": texts}).to_parquet(path := tmp_path / "t.parquet")
    for given in (texts, pd.Series(texts), pd.Series(texts, dtype="category"), path):
        assert echo(mpc.Text(4, missing=True), given) == texts


def test_text_from_a_file_is_trimmed(echo):
    cells = echo(mpc.Text(9, missing=True), ' Leeds |007|="007"||NULL|Nan|"a;b"|1.0')
    assert cells == ["Leeds", "007", "007", None, None, "Nan", "a;b", "1.0"]


def test_a_mark_is_text_where_no_cell_may_be_missing(echo):
    with pytest.warns(UserWarning, match="row 3.*'NA' was read as text"):
        assert echo(mpc.Text(2), "GB|NA") == ["GB", "NA"]


def test_numbers_become_their_digits(echo, tmp_path):
    assert echo(mpc.Text(18, True), pd.Series([9 * 10**17 + 1, None], dtype="Int64")) == [
        "900000000000000001",
        None,
    ]
    book = openpyxl.Workbook()
    for row in (["x"], ["a"], [101], [101]):
        book.active.append(row)
    book.active["A3"].number_format = "00000"
    book.save(tmp_path / "t.xlsx")
    assert echo(mpc.Text(5), tmp_path / "t.xlsx") == ["a", "00101", "101"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("Zurich|Zürich", r"row 3, column 'x': the text takes 7 bytes .* max_bytes=6"),
        (["a", "secrets"], "position 1.* 7 bytes"),
        ("a||b", "row 3.*the cell is empty"),
        (["a", None], "position 1.*missing"),
        (["\ud800"], "not valid Unicode"),
        ([b"\xff"], "not valid Unicode"),
        ("1.2E+11", "dropped digits"),
        ([1e17], "too long to be exact"),
        ([datetime.date(2024, 3, 1)], "expected text"),
    ],
)
def test_bad_text_is_refused_and_not_quoted(echo, given, message):
    with pytest.raises(mpc.InputError, match=message) as caught:
        echo(mpc.Text(6), given)
    assert "secrets" not in str(caught.value)


def test_a_header_is_never_taken_for_text(read_csv):
    with pytest.raises(mpc.InputError, match="no column is named 'x'"):
        read_csv("town\nLeeds\n", "", mpc.Text(9))


@pytest.mark.parametrize(
    ("kind", "given", "want"),
    [
        (NAIVE, "2024-03-05|2024-12-31T23:59:59", ["2024-03-05", "2024-12-31 23:59:59"]),
        (NAIVE, "13/03/2024 2:30 PM|5.3.2024 7:05", ["2024-03-13 14:30", "2024-03-05 07:05"]),
        (NAIVE, np.array(["2024-03-05T07:05"], "M8[m]"), ["2024-03-05 07:05"]),
        (
            NAIVE,
            "2024-03-05T23:30-05:00|2024-03-05 01:00Z",
            ["2024-03-06 04:30Z", "2024-03-05 01:00Z"],
        ),
        (NAIVE, pd.Series([T("2024-07-01 09:00", tz="Asia/Tokyo")]), ["2024-07-01 00:00Z"]),
        (
            LONDON,
            "2024-07-01 12:00|2024-07-01 12:00Z",
            ["2024-07-01 12:00+01:00", "2024-07-01 13:00+01:00"],
        ),
        (
            LONDON,
            "2024-10-27 01:30 BST|2024-10-27 01:30 GMT",
            ["2024-10-27 01:30+01:00", "2024-10-27 01:30Z"],
        ),
        (LONDON, pd.Series([T("2024-07-01 12:00")]), ["2024-07-01 12:00+01:00"]),
        (
            mpc.DateTime(*YEAR, "ns", missing=True),
            "2024-03-05 00:00:00.000000001|NA",
            ["2024-03-05 00:00:00.000000001", None],
        ),
        (mpc.DateTime(*YEAR, missing=True), [None], [None]),
    ],
)
def test_times_are_read(echo, kind, given, want):
    assert echo(kind, given) == [x and str(T(x)) for x in want]


def test_the_order_of_dates_can_be_given(echo):
    assert echo(NAIVE, "02/03/2024 09:00", date_order="mdy") == ["2024-02-03 09:00:00"]


def test_what_is_finer_than_the_unit_is_dropped_with_a_warning(echo):
    with pytest.warns(UserWarning, match="row 3.*finer than the declared unit='s'"):
        assert echo(NAIVE, "2024-03-05|2024-03-05 00:00:01.9")[1] == "2024-03-05 00:00:01"


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        (NAIVE, "2024-03-05 10:00|2024-03-05 10:00Z", "row 3.* has an offset .*row 2.* has none"),
        (NAIVE, [T("2024-03-05", tz="UTC"), T("2024-03-05")], "position 1.* has no offset"),
        (NAIVE, "2024-03-05|2025-01-01", "row 3.*outside the declared range"),
        (NAIVE, "2024-01-01 00:30+01:00", "outside the declared range"),
        (LONDON, "0001-01-01 00:00", "outside the declared range"),
        (LONDON, "2024-03-05|2024-10-27 01:30", "row 3.*twice or never"),
        (LONDON, "2024-03-31 01:30", "twice or never"),
        (LONDON, "2024-03-05 10:00 CST", "not the declared one"),
        (NAIVE, "02/03/2024 09:00", "ambiguous"),
        (NAIVE, "2024-02-30 09:00", "row 2"),
        (NAIVE, [1709600000], "position 0"),
    ],
)
def test_bad_times_are_refused(echo, kind, given, message):
    with pytest.raises(mpc.InputError, match=message):
        echo(kind, given)


@pytest.mark.parametrize(
    "declare",
    [
        lambda: mpc.Text(0),
        lambda: mpc.Text(501),
        lambda: mpc.Text("9"),
        lambda: mpc.DateTime(*YEAR[::-1]),
        lambda: mpc.DateTime("March", "2025-01-01"),
        lambda: mpc.DateTime(*YEAR, unit="week"),
        lambda: mpc.DateTime(*YEAR, zone="Europe/Nowhere"),
        lambda: mpc.DateTime(*YEAR, zone="../etc"),
        lambda: mpc.DateTime("1500-01-01", "2025-01-01", "ns"),
    ],
)
def test_bad_declarations_are_refused(declare):
    with pytest.raises(mpc.ProgramError, match=r"Text|DateTime"):
        declare()


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        (mpc.Text(9, True), {"type": "Text", "missing": True, "max_bytes": 9}),
        (
            mpc.DateTime("1970-01-01 05:30", "1970-01-01", "min", "Asia/Kolkata"),
            {"type": "DateTime", "missing": False, "low": 0, "high": 1109}
            | {"unit": "min", "zone": "Asia/Kolkata"},
        ),
        (
            mpc.DateTime("1969-12-31 23:59:59.999999999", "1970-01-01", "ns"),
            {"type": "DateTime", "missing": False, "low": -1, "high": 86400 * 10**9 - 1}
            | {"unit": "ns", "zone": None},
        ),
    ],
)
def test_the_stored_form_of_a_type(kind, form):
    assert described(kind) == form
    assert type_of(form) == kind == eval(spelt(kind))
