"""Tables from DataFrames and files. The data is made up."""

import datetime
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import cotally as mpc
from cotally.io.inputs import from_value
from cotally.options import Options
from cotally.party.handshake import Handshake
from cotally.party.job import rows_of
from cotally.study.declaration import Slot

COLUMNS = {
    "id": mpc.Key(),
    "region": mpc.Category(["EU", "NA"], missing=True),
    "start_date": mpc.Date("1970-01-01", "2030-01-01"),
    "pay": mpc.Real(1, 10_000, decimals=2, missing=True),
}
STAFF = {
    "id": ["007", "8", "SUM-9"],
    "region": ["NA", None, "EU"],
    "start_date": [datetime.date(1970, 1, day) for day in (2, 14, 3)],
    "pay": [1234.5, 20, None],
}
CSV = "id,region,start_date,pay\n007,NA,1970-01-02,1234.5\n8,,1970-01-14,20\nSUM-9,EU,1970-01-03,\n"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(value, columns=COLUMNS, max_rows=None):
    return from_value("t", "alice", mpc.Input("alice", mpc.Table(columns, max_rows)), value)


def saved(text, name="staff.csv"):
    Path(name).write_text(text)
    return Path(name)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save("staff.xlsx")
    return Path("staff.xlsx")


def assert_staff(got):
    keys = from_value("k", "a", mpc.Input("a", mpc.Key(), 3), STAFF["id"]).tolist()
    assert [(name, codes.tolist()) for name, codes in got.codes.items()] == [
        ("id", keys),
        ("region", [1, 0, 0]),
        ("start_date", [1, 13, 2]),
        ("pay", [123450, 2000, 100]),
    ]
    assert {name: mask.tolist() for name, mask in got.missing.items()} == {
        "region": [False, True, False],
        "pay": [False, False, True],
    }


def refused(message):
    return pytest.raises(mpc.InputError, match=re.escape(message))


@pytest.mark.parametrize(
    "dtypes",
    [
        {},
        {"region": "category", "start_date": "datetime64[ns]", "pay": "Float32", "id": "string"},
        {"region": "string[pyarrow]", "start_date": "date32[pyarrow]", "pay": "double[pyarrow]"},
    ],
)
def test_frames_and_parquet(dtypes):
    frame = pd.DataFrame(STAFF, index=[5, 5, 1]).astype(dtypes).assign(other=[[1], [], None])
    frame = frame.iloc[:, ::-1].rename(columns=str.upper)
    assert_staff(rows(frame))
    frame.to_parquet("staff.parquet")
    assert_staff(rows(Path("staff.parquet")))


def test_a_dict_of_columns():
    assert_staff(rows(STAFF))
    assert_staff(rows(STAFF | {"pay": np.ma.array([1234.5, 20, 0], mask=[0, 0, 1])}))
    assert_staff(rows(STAFF | {"pay": [Decimal("1234.5"), "20", "n/a"]}))
    with refused("the column 'pay' has 1 row, and 'id' has 3"):
        rows(STAFF | {"pay": [1]})


def test_nullable_integers_keep_their_digits():
    frame = pd.DataFrame({"n": pd.array([2**60 + 1, None], "Int64")})
    frame.to_parquet("n.parquet")
    for source in frame, Path("n.parquet"):
        got = rows(source, {"n": mpc.Int(-1, 2**70, missing=True)})
        assert got.codes["n"].tolist() == [2**60 + 1, -1]


def test_midnight_in_a_time_zone_is_that_day():
    frame = pd.DataFrame({"day": [pd.Timestamp("1970-01-05", tz="Asia/Tokyo")]})
    frame.to_parquet("day.parquet")
    for source in frame, Path("day.parquet"):
        assert rows(source, {"day": COLUMNS["start_date"]}).codes["day"].tolist() == [4]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", "\t"),
        "Staff, by region\n\nPay;Note;Start Date;REGION;ID\n"
        '1.234,50;"a;\nb";02.01.1970;na;007\n;;;;\n'
        "20;;14.01.1970;NULL; 8\nN/A;;3.1.1970;eu;SUM-9\n",
    ],
)
def test_text_files(text):
    assert_staff(rows(saved(text)))


def test_workbooks():
    lines = [["Staff"], [], list(STAFF), *map(list, zip(*STAFF.values(), strict=True))]
    lines[4][:2] = 8, "#N/A"
    assert_staff(rows(workbook(Notes=[["id"]], May=lines)))
    with refused("the sheets 'May', 'June' each have these columns"):
        rows(workbook(May=lines[:-1], June=lines))
    assert_staff(rows(Path("staff.xlsx:june")))
    lines[5][3] = "#DIV/0!"
    with refused("sheet 'May', row 6, column 'pay': the cell holds the error '#DIV/0!'"):
        rows(workbook(May=lines))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("EU", "Asia", "staff.csv, row 4, column 'region': 'Asia' is not one of"),
        ("EU", "unknown", "'unknown' is not one of"),
        ("\n8,", "\n,", "row 3, column 'id': the cell is empty; fill it in, delete the row, or"),
        ("\n8,", "\n8.12E+11,", "row 3, column 'id': the key is written like 1.23E+11"),
        (",20", ",20000", "row 3, column 'pay': '20000' is outside"),
        ("1234.5", "1,234.5", "row 2: the row has 5 cells"),
        ("1970-01-03", "3/1/1970", "row 4, column 'start_date': '3/1/1970' is ambiguous"),
        ("pay", "wage", "no column is named 'pay'; row 1 has 'id', 'region', 'start_date', 'wage'"),
        ("SUM-9", "Total", "row 4: 'Total' marks a totals row"),
    ],
)
def test_a_bad_file_is_refused_by_row_and_column(old, new, message):
    with refused(message):
        rows(saved(CSV.replace(old, new)))


def test_a_bad_value_below_a_gap_is_named_by_its_own_row():
    frame = pd.DataFrame({"pay": [None, 5, 0]}, index=list("abc"))
    with refused("position 2 (index 'c'), column 'pay': 0.0 is outside"):
        rows(frame, {"pay": COLUMNS["pay"]})
    frame.to_parquet("pay.parquet")
    with refused("pay.parquet, row 3, column 'pay'"):
        rows(Path("pay.parquet"), {"pay": COLUMNS["pay"]})


def test_an_unlabelled_total_is_refused():
    columns = {"id": mpc.Key(missing=True), "pay": COLUMNS["pay"]}
    with refused("row 5: this looks like a totals row"):
        rows(saved("id,pay\na,5\nb,\nc,7\n,12\n"), columns)


def test_columns_that_differ_only_in_case():
    columns = {"n": mpc.Int(0, 9), "N": mpc.Int(0, 9)}
    for source in saved("N,n\n1,2\n"), {"N": [1], "n": [2]}:
        assert [codes.item() for codes in rows(source, columns).codes.values()] == [2, 1]
    for source in saved("n,m\n1,2\n"), {"n": [2]}:
        with refused("'N'"):
            rows(source, columns)


def test_no_rows():
    assert len(rows(pd.DataFrame(STAFF).iloc[:0])) == 0
    with pytest.warns(UserWarning, match="no rows"):
        assert len(rows(saved(CSV.partition("\n")[0]))) == 0


def test_max_rows_limits_and_hides_the_count():
    with refused("staff.csv: it has 3 rows, and the program allows max_rows=2"):
        rows(saved(CSV), max_rows=2)
    inputs = {"t": mpc.Input(["alice", "bob"], mpc.Table(COLUMNS, max_rows=3))}
    declaration = mpc.program(inputs)(lambda t: {})._declaration
    handshake = Handshake(declaration, Options.parse({}))
    notes = {
        handshake.greeting(rows_of(declaration, {Slot("t", "alice"): rows(frame)}))
        for frame in (pd.DataFrame(STAFF), pd.DataFrame(STAFF).head(1))
    }
    assert len(notes) == 1
    assert declaration.rows({}, "") == {}


def test_columns_of_parquet(read):
    pd.DataFrame({"a": [1, 2], "b": [3, 4], "c": [5, None]}).to_parquet("n.parquet")
    assert read("n.parquet:B") == [3, 4]
    assert read("n.parquet:b,a", shape=(None, 2)) == [[3, 1], [4, 2]]
    with refused("row 2, column 'c': the value is missing"):
        read("n.parquet:c")
    with refused("choose one"):
        read("n.parquet")
    with refused("not a Parquet file"):
        read(str(saved(CSV, "text.parquet")))


def test_the_check_command(shell):
    source = """
import cotally as mpc

@mpc.program(inputs={"t": mpc.Input(["a", "b"], mpc.Table({"id": mpc.Key()}, max_rows=9))})
def job(t):
    return {}
"""
    got = shell.json("check", shell.write("job.py", source), "--input", f"t@a={saved(CSV)}")
    assert got == {"inputs": [{"name": "t", "owner": "a", "shape": [3, 1]}]}
