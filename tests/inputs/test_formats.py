"""Files other than plain text. The data is made up."""

import datetime
import gzip
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow
import pyreadstat
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table
from pyarrow import parquet

import cotally as mpc
from cotally.io.formats import formats

DAY = mpc.Date("1900-01-01", "9999-12-31")
PAY = mpc.Real(0, 1000, 9, missing=True)
COLUMNS = {"id": mpc.Key(), "sex": mpc.Category(["M", "F"]), "day": DAY, "pay": PAY}
STAFF = {
    "id": ["7", "12"],
    "sex": ["F", "M"],
    "day": [datetime.date(2024, 3, 5), datetime.date(1999, 12, 31)],
    "pay": [0.1, None],
}


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save("t.xlsx")
    return Path("t.xlsx")


@pytest.mark.parametrize("suffix", ["dta", "sav", "por", "xpt"])
def test_statistics_packages(table, suffix):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(pd.DataFrame(STAFF), path := Path(f"t.{suffix}"))
    assert table(path, **COLUMNS) == table(STAFF, **COLUMNS)


def test_compressed_spss(table):
    pyreadstat.write_sav(pd.DataFrame(STAFF), path := Path("t.zsav"), compress=True)
    assert table(path, **COLUMNS) == table(STAFF, **COLUMNS)


def test_value_labels_and_coded_missing_values(table, read):
    pyreadstat.write_sav(
        pd.DataFrame({"id": [7, 12, 3], "sex": [2, 1, 9], "pay": [5, 999, 7]}),
        path := Path("t.sav"),
        variable_value_labels={"sex": {1: "M", 2: "F", 9: "refused"}, "pay": {5: "least"}},
        missing_ranges={"sex": [9], "pay": [999]},
        variable_format={"id": "N3"},
    )
    for labels in ["M", "F"], [1, 2]:
        assert table(path, sex=mpc.Category(labels, missing=True)) == [1, 0, None]
    assert table(path, pay=mpc.Int(0, 999, missing=True)) == [5, None, 7]
    assert read("t.sav:ID") == [7, 12, 3]
    with pytest.warns(UserWarning, match="was read as shown"):
        assert table(path, id=mpc.Key()) == table({"id": ["007", "012", "003"]}, id=mpc.Key())


def test_statas_short_floats_are_the_decimals_that_they_print_as(table):
    pd.DataFrame({"pay": [0.1, None]}, dtype="float32").to_stata(path := Path("t.dta"))
    assert table(path, pay=PAY) == [10**8, None]


def test_a_stata_date_in_its_owners_format(table):
    days = pd.DataFrame({"day": [(day - datetime.date(1960, 1, 1)).days for day in STAFF["day"]]})
    pyreadstat.write_dta(days, path := Path("t.dta"), variable_format={"day": "%tdDD_Mon_YY"})
    assert table(path, day=DAY) == table(STAFF, day=DAY)


def test_xls(table):
    with pytest.warns(UserWarning, match=r"row 4.*without any leading zeros"):
        got = table(Path(__file__).parent / "samples/staff.xls", **COLUMNS)
    assert got == table(STAFF, **COLUMNS)


def test_ods(table):
    def row(*cells):
        inner = "".join(f"<table:table-cell {cell}></table:table-cell>" for cell in cells)
        return f"<table:table-row>{inner}</table:table-row>"

    text = 'office:value-type="string" office:string-value="{}"'.format
    day = 'office:value-type="date" office:date-value="2024-03-05"'
    rows = row(text("day"), text("pay")) + row(day, 'office:value-type="float" office:value="0.1"')
    with zipfile.ZipFile(path := Path("t.ods"), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="May">{rows}</table:table>')
    first = {name: cells[:1] for name, cells in STAFF.items()}
    assert table(path, day=DAY, pay=PAY) == table(first, day=DAY, pay=PAY)


def test_a_workbook_that_counts_days_from_1904(table):
    book = book_of(["day"], *([day] for day in STAFF["day"]))
    book.epoch = CALENDAR_MAC_1904
    assert table(saved(book), day=DAY) == table(STAFF, day=DAY)


def test_numbers_that_a_workbook_shows_with_leading_zeros(table):
    book = book_of(["id", "code"], [101, 1], [12345678, 2], [5, 1])
    for cell, code in {"A2": "00000", "A3": r"000\-00\-0000", "A4": '0" kg"', "B2": "00"}.items():
        book.active[cell].number_format = code
    shown = {"id": ["00101", "012-34-5678", "5"]}
    with pytest.warns(UserWarning, match="row 2, column 'id': the key is a number that its format"):
        assert table(saved(book), id=mpc.Key()) == table(shown, id=mpc.Key())
    assert table(saved(book), id=mpc.Int(0, 10**8)) == [101, 12345678, 5]
    for labels in ["01", "1", "2"], [1, 3, 2]:
        assert table(saved(book), code=mpc.Category(labels))[:2] == [0, 2]


def test_the_totals_row_of_a_table_is_left_out(table):
    book = book_of(["id", "pay"], ["a", 10], ["b", 25], ["c", "=SUBTOTAL(109,Pay[pay])"])
    book.active.add_table(Table(displayName="Pay", ref="A1:B4", totalsRowCount=1))
    assert table(saved(book), pay=mpc.Int(0, 99, missing=True)) == [10, 25]


def test_parquet_from_hive(table):
    days = {"id": [b"7", b"12"], "day": [datetime.datetime(y, 12, 31, 23) for y in (2024, 9999)]}
    path, columns = Path("t.parquet"), {"id": mpc.Key(), "day": DAY}
    old = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    parquet.write_table(pyarrow.table(days), path, **old)
    assert table(path, **columns) == table(days | {"id": [7, 12]}, **columns)


def test_gzip(table, read, monkeypatch):
    (path := Path("t.csv.gz")).write_bytes(gzip.compress(b"id;pay\r\n" + b"a;7\r\n" * 2))
    assert table(path, pay=mpc.Int(0, 9)) == read("t.csv.gz:pay") == [7, 7]
    pd.DataFrame({"pay": [7]}).to_stata("t.dta.gz")
    assert read("t.dta.gz:pay") == [7]
    monkeypatch.setattr(formats, "MOST_EXPANDED_BYTES", 10)
    for large in path, saved(book_of(["pay"], [7])):
        with pytest.raises(mpc.InputError, match="it expands to more than 10 B"):
            table(large, pay=PAY)
    path.write_bytes(gzip.compress(b"pay\n7\n")[:-5])
    with pytest.raises(mpc.InputError, match="not a gzip file, or it is damaged"):
        table(path, pay=PAY)


def test_json_is_not_taken_for_csv(table):
    (path := Path("t.json")).write_text('[{"pay": 1}, {"pay": 2}]')
    with pytest.raises(mpc.InputError, match="json files cannot be read; save it as CSV"):
        table(path, pay=PAY)


@pytest.mark.parametrize("suffix", ["dta", "sav", "por", "sas7bdat", "xpt", "xls", "ods", "csv.gz"])
def test_a_damaged_file(table, suffix):
    (path := Path(f"t.{suffix}")).write_bytes(b"\0\xff\xfe\x81")
    with pytest.raises(mpc.InputError, match=r"this is not an? .*, or it is damaged"):
        table(path, pay=PAY)
