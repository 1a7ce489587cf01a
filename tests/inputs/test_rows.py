"""Rows that are not plain data: totals, notes, and short or empty rows."""

import csv
import random
import re

import pandas as pd
import pytest

import cotally as mpc

PAY = mpc.Int(-(10**7), 10**7, missing=True)
STAFF = "a,10|b,25|c,40|d,5|e,7|"


def refused(message):
    return pytest.raises(mpc.InputError, match=re.escape(message))


def warned(message):
    return pytest.warns(UserWarning, match=re.escape(message))


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        (f"All regions,87|{STAFF}", 2),
        (f"{STAFF}Total all sites,87|Source: payroll,|", 7),
        (f"{STAFF}Total all sites,88|", 7),
        ("a,1234|b,2511|c,4020|Company total,7800|", 5),
        ("a,10|b,20|c,30|Ensemble,60|", 5),
        ("a,1021|b,2533|c,4007|d,515|e,72|Cyfanswm,8148|", 7),
        ("a,10|b,25|North total,35|c,40|d,5|", 4),
        ("North total,35|a,10|b,25|South total,45|c,40|d,5|", 2),
        ("a,1021|b,2533|c,4007|d,515|Cyfanswm,8076||Payroll,|", 6),
        (f"{STAFF}All sites,87|Highest,40|", 7),
    ],
)
def test_a_totals_row_is_refused(table, rows, row):
    with refused(f"row {row}: this looks like a totals row"):
        table(f"id,pay|{rows}", pay=PAY)


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        (f"Wales,87|{STAFF}", 2),
        (f"{STAFF}Cyfanswm,86|", 7),
        (f"{STAFF}Total of every site,120|", 7),
        ("a,1021|b,2533|Wales,7561|c,4007|", 4),
        ("a,1021|b,2533|c,4007|Cyfanswm,7561|Uchaf,4007|", 5),
        ("a,104|b,253|c,401|Cyfanswm,760|", 5),
    ],
)
def test_a_possible_totals_row_is_reported(table, rows, row):
    with warned(f"row {row}: this looks like a totals row"):
        assert len(table(f"id,pay|{rows}", pay=PAY)) == rows.count("|")


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ("1,F,10|1,M,25|1,Total,35|2,F,40|2,M,4|2,Total,44|", 4),
        ("1,Total,35|1,F,10|1,M,25|2,Total,44|2,F,40|2,M,4|", 2),
        ("1,F,1021|2,F,4007|1,M,2533|2,M,515|1,Insgesamt,3554|2,Insgesamt,4522|", 6),
    ],
)
def test_subtotals_that_a_later_column_labels(table, rows, row):
    with refused(f"row {row}: this looks like a totals row"):
        table(f"site,sex,pay|{rows}", pay=PAY)
    sexes = mpc.Category(["F", "M", "Total", "Insgesamt"])
    assert len(table(f"site,sex,pay|{rows}", sex=sexes, pay=PAY)[1]) == 6


@pytest.mark.parametrize("header", ["id,knee,pay", "knee,id,pay"])
def test_a_label_with_the_word_total_is_data_though_some_sums_agree(table, header):
    draw = random.Random(1)
    knees = [draw.choice(["Total knee", "Partial knee", "Hip"]) for _ in range(600)]
    frame = pd.DataFrame({"id": "x", "knee": knees, "pay": draw.choices(range(1, 5), k=600)})
    text = frame[header.split(",")].to_csv(index=False)
    assert table(text, pay=PAY) == frame["pay"].tolist()


@pytest.mark.parametrize("last", ["Median,10", "Mittelwert,17", "Count,5", "TRAILER,5"])
def test_other_figures_below_the_table_are_refused(table, last):
    with refused(f"row 7: {last.split(',')[0]!r} marks a totals row"):
        table(f"id,pay|{STAFF}{last}|", pay=PAY)
    assert table(f"id,pay|{STAFF}Count,9|", pay=PAY)[-1] == 9


def test_a_totals_row_may_have_a_date_and_an_average(table):
    rows = "site,day,age,pay|a,2024-01-31,30,10|b,2024-01-31,40,25|c,2024-01-31,50,40|"
    day = mpc.Date("2024-01-01", "2024-12-31")
    with refused("row 5: this looks like a totals row"):
        table(f"{rows}All sites,2024-01-31,40,75|", day=day, age=PAY, pay=PAY)


def test_ordinary_rows_are_no_totals(table):
    assert table(f"id,pay|Total Energy,12|{STAFF}All Saints,30|", pay=PAY)[::6] == [12, 30]
    assert table("id,pay|a,1|b,2|c,3|", pay=PAY) == [1, 2, 3]
    sites = mpc.Category([*"abcde", "All"])
    assert table(f"id,pay|{STAFF}All,87|", id=sites, pay=PAY)[1][-1] == 87


@pytest.mark.parametrize(
    "notes",
    [
        "Source: payroll,",
        "Source: payroll, 2024",
        "* Provisional figures",
        ",|Figures are before tax,|and leave out bonuses,",
        "(2 rows)",
        "Notes,|(1) Includes the bonus,",
        "+----+-----+",
        "```",
    ],
)
def test_notes_below_the_table_are_left_out(table, notes):
    with warned("was taken for a note and left out"):
        assert table(f"id,pay|a,10|b,|{notes}|", id=mpc.Key(), pay=PAY)[1] == [10, None]


def test_a_row_that_may_be_a_note_is_kept(table):
    with warned("row 3: 'Mary Ann Lee' was read as a row"):
        assert table("id,pay|Bo,10|Mary Ann Lee,|", pay=PAY) == [10, None]
    for text in "id,pay|Ann Lee,10|Confidential,|", ",id,pay|,Ann Lee,10|,Confidential,|":
        with warned("row 3: 'Confidential' was read as a row"):
            assert table(text, pay=PAY) == [10, None]
    with warned("row 4: 'Draft' was read as a row"):
        assert table("id,pay|Robert,10||Draft,|", pay=PAY) == [10, None]
    assert table("id,pay|Robert,10|Ann,|", pay=PAY) == [10, None]
    answers = mpc.Category(["yes", "* Would rather not say"])
    assert table("id,pay|yes,1|* Would rather not say,|", id=answers, pay=PAY)[1] == [1, None]


def test_a_row_of_missing_cells(table):
    with warned("row 3: this empty row was read as a row of missing values"):
        assert table("age,pay|1,2|,||3,4|", age=PAY, pay=PAY) == [[1, None, 3], [2, None, 4]]
    with warned("row 3: this blank line was skipped"):
        assert table("pay|1||2|", pay=PAY) == [1, 2]
    assert table("id,pay|a,1|,|b,2|", pay=PAY) == [1, 2]


def test_short_rows(table):
    with warned("row 3: the row has 2 cells, and the header has 3"):
        assert table("id,age,pay|a,30,5|b,40|", age=PAY, pay=PAY) == [[30, 40], [5, None]]
    for text, message in {
        "id,pay,note|a,30,x|b,4": "row 3: the row has 2 cells, and the header has 3; the file may",
        "pay,age,town|5,30,Ely|40,Ayr|": "row 3: the row has 2 cells, and the header has 3; a cell",
        "id,pay,note|a,30|b,1,250|c,4,x|": "row 3: other rows are shorter than this one; if 1,250",
    }.items():
        with refused(message):
            table(text, pay=PAY)


def test_the_row_names_of_r(table, read_csv):
    assert table('"age","pay"|"1",30,500|"2",40,NA|', pay=PAY) == [500, None]
    text = '"age" "pay"\n"Ann" 30 5\n"Bo" 40 7\n'
    assert read_csv(text, "", shape=(None, 2), name="t.txt") == [[30, 5], [40, 7]]
    with warned("their first was taken for a row name"):
        assert table("age\tpay|Ann\t30\t5|Bo\t40\t7|", pay=PAY) == [5, 7]
    for text in "id,pay|1,2,5|2,3,75|", '"id","pay"|"a",1,000|"b",2,500|':
        with refused("row 2: the row has 3 cells"):
            table(text, pay=PAY)


def test_a_rule_below_the_header(read_csv):
    assert read_csv(" id | amount\n----+-------\n  1 |      5\n") == [5]


def test_a_long_cell(table):
    limit = csv.field_size_limit()
    assert table(f'note,pay|"{"x" * 200_000}|y",10|', pay=PAY) == [10]
    assert csv.field_size_limit() == limit
