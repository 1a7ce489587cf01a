"""What only the page does: it asks, marks every bad cell, takes pastes, and has limits."""

import datetime
import random
import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.table import Table
from web.contributing import codes_of, compare, declare, in_browser, in_python, said

import cotally as mpc

PAY, DAY = mpc.Int(0, 10**6), mpc.Date("1970-01-01", "2030-12-31")
STAFF = declare({"id": mpc.Key(), "pay": PAY})
PAYS = declare({"pay": PAY})


@pytest.fixture
def file(tmp_path):
    def file(content, name="t.csv"):
        (path := tmp_path / name).write_bytes(content.encode() if type(content) is str else content)
        return path

    return file


@pytest.fixture
def book(tmp_path):
    def book(change=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        change(book)
        book.save(path := tmp_path / "t.xlsx")
        return path

    return book


def rewritten(path, change, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, xml in parts.items():
            archive.writestr(name, change(xml) if "sheet1" in name else xml)
    return path


def places(answer):
    return [(problem["row"], problem["column"]) for problem in answer["problems"]]


def test_every_bad_cell_is_marked_where_it_stands():
    rows = [["", "5"], ["", " "], ["b", "five"], ["1.23E+11", "-1"], ["c", "7", "8"]]
    assert places(in_browser(STAFF, rows)) == [(0, 0), (2, 1), (3, 0), (3, 1), (4, None)]


def test_the_number_of_rows():
    three = declare(PAY, (3,))
    assert places(in_browser(three, [["1"], [""], ["3"], [""]])) == [(1, 0)]
    assert "needs 3 rows, and this has 4" in said(in_browser(three, [["1"], ["1"], ["1"], ["1"]]))
    assert in_browser(three, [["1000"], ["2001"], ["3001"]])["codes"] == [[1000, 2001, 3001]]
    assert "at most 1 row" in said(in_browser(declare(mpc.Table({"x": PAY}, 1)), [["1"], ["2"]]))
    assert "no rows yet" in said(in_browser(STAFF, [["", ""]]))
    assert in_browser(STAFF, "id\tpay\n")["codes"] == [[], []]


@pytest.mark.parametrize(("reply", "order"), [("day", "dmy"), ("month", "mdy"), ("year", "ymd")])
def test_the_order_of_dates(file, reply, order):
    days, path = declare({"day": DAY}), file("day\n05/03/12\n2024-01-02\n")
    assert "which day is “05/03/12”" in said(in_browser(days, path))
    want = codes_of(in_python(days, path, date_order=order))
    assert in_browser(days, path, reply)["codes"] == want


def test_the_decimal_mark():
    amounts = declare({"x": mpc.Real(0, 10**4, 2)})
    [question] = in_browser(amounts, rows := [["1.250"], ["7"]])["questions"]
    assert [choice["label"].split(":")[0] for choice in question["choices"]] == ["1250", "1.2500"]
    thousands, decimals = (choice["value"] for choice in question["choices"])
    assert in_browser(amounts, rows, thousands)["codes"] == [[125000, 700]]
    assert in_browser(amounts, rows, decimals)["codes"] == [[125, 700]]

    # An answer about the point says nothing of the comma.
    rows = [["1.250"], ["5,000"]]
    assert "what does “5,000” mean" in said(in_browser(amounts, rows, thousands))
    assert "“5,000” is not written like “1.250”" in said(in_browser(amounts, rows, ",", "."))
    assert in_browser(amounts, rows, ",", ",")["codes"] == [[125000, 500]]


def test_no_two_encodings_on_offer_look_alike(file):
    def offered(*names):
        text = "id;pay\n" + "".join(f"{name};5\n" for name in names)
        [question] = in_browser(STAFF, file(text.encode("cp1252")))["questions"]
        return [choice["label"].rpartition(" (")[0] for choice in question["choices"]]

    assert offered("Müller").count("“Müller”") == 1
    samples = offered("Müller", "Schäfer", "Peña")
    assert (samples[0], len(set(samples))) == ("“Müller”, “Schäfer”, “Peña”", len(samples))


@pytest.mark.parametrize(
    ("name", "encoding", "replies"),
    [
        ("Zoë €", "utf-8-sig", []),
        ("Zoë €", "utf-16", []),
        ("Zoë €", "utf-16-be", ["utf-16be"]),
        ("Zoë €", "cp1252", ["windows-1252"]),
        ("Иван", "cp1251", ["windows-1251"]),
        ("山田", "cp932", ["shift_jis"]),
    ],
)
def test_encodings(file, name, encoding, replies):
    path = file(f"id;pay\r\n{name};5\r\n".encode(encoding))
    want = codes_of(in_python(STAFF, path, encoding=encoding))
    assert in_browser(STAFF, path, *replies)["codes"] == want
    if replies:
        [question] = in_browser(STAFF, path)["questions"]
        assert name in {x["value"]: x["label"] for x in question["choices"]}[replies[0]]


@pytest.mark.parametrize(
    ("last", "replies"),
    [("Total,87", 1), ("All sites,87", 1), ("Total,87\nAverage,17", 2)],
)
def test_a_total_is_left_out_only_if_the_contributor_says_so(file, last, replies):
    path = file(f"id,pay\na,10\nb,25\nc,40\nd,5\ne,7\n{last}\n")
    assert "Row 7 looks like a totals row" in said(in_browser(PAYS, path))
    assert in_browser(PAYS, path, *["totals"] * replies)["codes"] == [[10, 25, 40, 5, 7]]
    assert in_browser(PAYS, path, *["data"] * replies)["codes"][0][:6] == [10, 25, 40, 5, 7, 87]


def test_subtotals_and_typed_totals(file):
    path = file("id,pay\na,10\nb,25\nNorth total,35\nc,40\nd,4\nSouth total,44\nTotal,79\n")
    assert in_browser(PAYS, path, "totals", "totals")["codes"] == [[10, 25, 40, 4]]
    rows = [["a", "10"], ["", ""], ["b", "25"], ["Summe", "35"]]
    assert "Row 4 looks like" in said(in_browser(STAFF, rows))
    assert in_browser(STAFF, rows, "totals")["codes"][1] == [10, 25]


def test_a_row_whose_declared_cells_are_empty_is_not_lost(file):
    path = file("id,pay\na,1\nb,\nc,3\n")
    assert places(in_browser(PAYS, path)) == [(1, 0)]
    assert in_browser(declare({"pay": mpc.Int(0, 9, True)}), path)["codes"] == [[1, None, 3]]


def test_pastes():
    want = in_browser(STAFF, [["a\nb", "5"], ['"Big" Al', "7"]])["codes"]
    headed = 'Staff\r\n\r\nPay\tage\tID\r\n5\t30\t"a\nb"\r\n7\t40\t"""Big"" Al"\r\n'
    assert in_browser(STAFF, headed)["codes"] == want
    assert "above row 3 was taken for a title" in in_browser(STAFF, headed)["notes"][0]
    assert in_browser(STAFF, '"a\nb"\t5\n')["codes"] == [x[:1] for x in want]
    assert in_browser(STAFF, '"Big" Al\t7\n')["codes"] == [x[1:] for x in want]
    assert "No column is named “id”" in said(in_browser(STAFF, "pay\tnumber\n5\t7\n"))
    assert "what is “ID”" in said(in_browser(STAFF, [["ID", "5"]]))
    assert places(in_browser(STAFF, [["ID", "5"]], "header")) == [(0, 0)]


def test_an_array_from_a_file_without_its_name(file):
    path = file("age,pay\n30,5\n40,7\n")
    assert in_browser(declare(PAY, (None,)), path, "1")["codes"] == [[5, 7]]
    keys, path = declare(mpc.Key(), (None,)), file("person\na\n")
    assert in_browser(keys, path, "header")["codes"] == in_browser(keys, [["a"]])["codes"]


@pytest.mark.parametrize("character", ["\ud800", "\U00010d50", "\u0897", "\U000e0fff"])
def test_a_key_that_versions_of_unicode_may_read_differently(character):
    assert "too new" in said(in_browser(declare(mpc.Key()), [[f"a{character}"]]))


def test_sheets(book):
    def hide(book):
        book["Old"].sheet_state = "hidden"

    path = book(hide, Notes=[["Made up"]], May=[["pay"], [5]], June=[["pay"], [7]], Old=[["pay"]])
    [question] = in_browser(PAYS, path)["questions"]
    assert [choice["value"] for choice in question["choices"]] == ["May", "June"]
    assert in_browser(PAYS, path, "June")["codes"] == [[7]]


def test_a_workbooks_totals(book):
    def mark(book):
        book["May"].add_table(Table(displayName="Pay", ref="A1:B4", totalsRowCount=1))

    rows = [["id", "pay"], ["a", 5], ["b", 7], ["c", "=SUM(B2:B3)"]]
    assert in_browser(PAYS, book(May=rows), "totals")["codes"] == [[5, 7]]
    assert in_browser(PAYS, book(mark, May=rows))["codes"] == [[5, 7]]


def test_an_identifier_that_is_shown_with_zeros(book):
    def pad(book):
        book["May"]["A2"].number_format = "00000"

    path = book(pad, May=[["id", "pay"], [101, 5]])
    for reply, key in ("first", "00101"), ("second", "101"):
        assert in_browser(STAFF, path, reply)["codes"] == in_browser(STAFF, [[key, "5"]])["codes"]


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ('t="inlineStr"><is><r><t xml:space="preserve">a </t></r><r><t> b</t></r></is>', mpc.Key()),
        ('t="inlineStr"><is><t>山田</t><rPh><t>ヤマダ</t></rPh></is>', mpc.Key()),
        ('t="str"><f>A1</f><v>a_x000D__x0394__x005F_x0041_&amp;</v>', mpc.Key()),
        (
            't="d"><v>2024-03-05T10:00:00.1234567</v>',
            mpc.DateTime("2024-01-01", "2025-01-01", "ns"),
        ),
        ("><f>1/3</f><v>3.3333333333333331E-5</v>", mpc.Text(30)),
    ],
)
def test_cells_as_other_programs_write_them(book, cell, kind):
    path = book(May=[["x"], [5]])
    rewritten(path, lambda xml: xml.replace('t="n"><v>5</v>', cell))
    assert compare(declare({"x": kind}), path) == "read"


def test_a_duration_too_long_for_python(book):
    def lengthen(book):
        book["May"]["A2"].value = 2**40

    assert compare(PAYS, book(lengthen, May=[["pay"], [datetime.timedelta(1)]])) == "refused"


def test_a_damaged_workbook(book):
    path = rewritten(book(May=[["pay"], [555]]), str, zipfile.ZIP_STORED)
    whole = path.read_bytes()
    assert in_browser(PAYS, path)["codes"] == [[555]]
    for damaged in whole.replace(b">555<", b">565<"), whole[:-30], b"pay\n5\n":
        path.write_bytes(damaged)
        assert "damaged" in said(in_browser(PAYS, path))


def test_a_workbook_past_the_limits(book):
    rows = "".join(f'<row><c r="XFD{at}"><v>1</v></c></row>' for at in range(2, 400))
    path = rewritten(book(May=[["pay"]]), lambda xml: xml.replace("</row>", f"</row>{rows}"))
    assert "5 million cells" in said(in_browser(PAYS, path))
    rewritten(path, lambda xml: xml + random.Random(1).randbytes(300_000).hex())
    with zipfile.ZipFile(path, "a") as archive:
        archive.getinfo("xl/worksheets/sheet1.xml").file_size = 201 * 10**6
        archive.comment = b"So that the directory is written again."
    assert "expands to 200 MB" in said(in_browser(PAYS, path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.ods", b"PK", "cannot read .ods files"),
        ("t.xlsx", b"\xd0\xcf\x11\xe0", "a password"),
        ("t.csv", b" \n", "empty"),
        ("t.csv", b"id,pay\na\0b,5\n\n", "line 2 has a NUL"),
        ("t.csv", "id,salary\na,5\n", "No column is named “pay”. Row 1 has “id” and “salary”."),
        ("t.csv", "id,pay\na,1,000\nb,5\n", "If 1,000 is one number"),
        ("t.csv", 'id,pay\n"a,1\nb,5\n', "Row 2: a quotation mark"),
        ("t.csv", "pay\n" + "1\n" * 300, "at most 5 rows"),
        ("t.csv", "\n" * (2**20 + 1), "1,048,576 lines"),
    ],
    ids=range(9),
)
def test_refusals_name_the_cause(file, name, content, message):
    few = declare(mpc.Table({"pay": PAY}, max_rows=5))
    assert message in in_browser(few, file(content, name))["refusal"]
