import re
from decimal import Decimal

import pytest

from cotally.errors import InputError
from cotally.types import Int, Real

CENTS, MILLS = Real(-(10**7), 10**7, 2), Real(-(10**7), 10**7, 3)


@pytest.mark.parametrize(
    "text",
    [
        "id,amount\n1,5\n2,-7\n",
        "\ufeffid;Amount\r\n1;5\r\n2;-7\r\n",
        "Payments 2026\n\nid\tamount \n1\t 5\n\n2\t-7\n\t\n",
        'id,amount\n"1,a",5.0\n2,"-7"',
        "id | amount\r1 | +5\r2 | \u22127\r",
        "sep=;\nid;amount\n1;5,0\n2;-7\n",
        "Payments,,\nid,amount,\n1,5,\n,,\n2,-7,checked\n",
        "id,amount\n1,5,\n2,-7,\n",
        "id,amount,\n1,5\n2,-7\n",
        "Amount\nid,amount\n1,5\n2,-7\n",
        '"Big" payments\nYear,2026\n\nid,amount\n1,5\n2,-7\n',
        "id,amount\n#1,5\n#2,-7\n",
        "# amount,id\n5,1\n-7,2\n",
        "name, first;amount\nLee, Ann;5\nBo;-7\n",
        'note, amount\n"two\nlines", "5" \nx,\u00a0-0.7e1\n',
        "firm,amount\nTotal Energy,5\nSumco,-7\n",
        "amount\n5\n\n-7\n",
    ],
)
def test_files_as_people_save_them(read_csv, text):
    assert read_csv(text) == [5, -7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "id,amount\n\n1,5\n2,99999999\n",
            "pay.csv, row 4, column 'amount': '99999999' is outside",
        ),
        ('id,amount\n"a\nb",5\n2,x\n', "pay.csv, line 4, column 'amount': 'x' is not a number"),
        ("id,amount\n1,5\n2,10.75\n", "row 3, column 'amount': '10.75' is not a whole number"),
        ("id,amount\n1,\n2,5\n", "row 2, column 'amount': the cell is empty"),
        ('amount\n5\n""\n7\n', "row 3, column 'amount': the cell is empty"),
        ("id,amount\n1,N/A\n", "the value is missing ('N/A')"),
        ("id,amount\n1,5 kg\n", "with no unit"),
        ("id,amount\n1,1_000\n", "'1_000' is not a number"),
        ("id,amount\n1,5\u00b2\n", "is not a number"),
        ("id,amount\n1,5\n2,1,000\n", "row 3: the row has 3 cells, and the header has 2; if 1,000"),
        ("id,amount,note\n1,1,000,\n2,2,000,\n", "row 2: the row has 4 cells"),
        ("id,amount,\n1,5,\n2,1,000\n", "row 3: the row has a value beyond the last named"),
        ("id,amount,note\n1,5,a\n7,b\n", "row 3: the row has 2 cells"),
        ("id,amount\n1,5\n# checked\n2,7\n", "row 3: '# checked' looks like a note"),
        ("amount,Amount \n1,2\n", "row 1: columns 1 and 2 have the same name"),
        ("id,amount\n1,5\nid,amount\n2,7\n", "row 3: the header is repeated"),
        ("1,5\nid,amount\n2,7\n", "row 1: this looks like data, but the header is below it"),
        ("id,amount\n1,5\n2,7\nTOTAL:,12\n", "row 4: 'TOTAL:' marks a totals row"),
        ("id,amount\n1,5\nSubtotal,5\n2,7\n", "row 3: 'Subtotal' marks a totals row"),
        ("amount,id\n5,1\n7,2\n6,Average\n", "row 4: 'Average' marks a totals row"),
        ("id,amount\n1,5\n2,7\n,12\n", "row 4: this looks like a totals row"),
        ("id,amount\n1,5\n2,7\nCyfanswm,12\n", "row 4: this looks like a totals row"),
        ('id,amount\n"1,5\n2,7\n', "row 2: a quotation mark is unclosed"),
        ('id,name,amount\n1,",5\n2,",7\n', "line 2: quotation marks join the rows up to line 3"),
        (
            "Pay\n\nid;salary;note\n1;5;a\n",
            "named 'amount'; it has the columns 'id', 'salary', 'note'",
        ),
        ("id,amount\n", "there are no rows below the header"),
        ("\n \n", "pay.csv: it is empty"),
    ],
)
def test_no_row_is_dropped_or_misread(read_csv, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_csv(text)


def test_an_unlabelled_sum_is_read_with_a_warning(read_csv):
    assert read_csv("id,amount\n1,1\n2,2\n3,3\n") == [1, 2, 3]
    with pytest.warns(UserWarning, match="row 6: this looks like a totals row"):
        assert read_csv("amount\n1\n2\n3\n4\n10\n") == [1, 2, 3, 4, 10]


def column(cells, separator):
    return f"id{separator}amount\n" + "".join(f'1{separator}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "separator", "kind", "units"),
    [
        (["1,234", "2,5"], ";", MILLS, [1234, 2500]),
        (["1,234", "2.5"], ";", CENTS, [123400, 250]),
        (["1.234", "0,125"], ";", MILLS, [1234000, 125]),
        (["1.234", "1.234.567"], ";", None, [1234, 1234567]),
        (["1.234,5", "1\u202f234", "-1 000,25"], "\t", CENTS, [123450, 123400, -100025]),
        (["1'234.5", "12,34,567", ".5", "TRUE"], ",", CENTS, [123450, 123456700, 50, 100]),
        (["1,234", "5"], ",", None, [1234, 5]),
        (["1.230", "5"], ",", CENTS, [123, 500]),
        (["1.234", "5"], "\t", MILLS, [1234, 5000]),
        (["1,2340", "5,678"], ";", MILLS, [1234, 5678]),
    ],
)
def test_notation_is_settled_by_the_column(read_csv, cells, separator, kind, units):
    assert read_csv(column(cells, separator), "amount", kind) == units


@pytest.mark.parametrize(
    ("cell", "separator", "kind"),
    [
        ("1,234", ";", MILLS),
        ("1.234", ";", MILLS),
        ("1,234", ",", MILLS),
        ("1.234", "\t", CENTS),
        ("1,000", "\t", None),
        ("1.000", ",", None),
        ("2.000", ";", Int(0, 999)),
    ],
)
def test_ambiguous_marks_are_refused_with_a_fix(read_csv, cell, separator, kind):
    with pytest.raises(InputError, match=f"row 3.*'{cell}' is ambiguous.* as {cell}0"):
        read_csv(column(["5", cell], separator), "amount", kind)


@pytest.mark.parametrize("digits", [14, 15, 16, 18, 25])
@pytest.mark.parametrize("decimals", [0, 3, 13])
def test_long_numbers_keep_every_digit(read_csv, digits, decimals):
    units = [sign * (10**digits - n) for n in range(1, 300) for sign in (1, -1)]
    cells = [f"{Decimal(n).scaleb(-decimals):f}" for n in units]
    kind = Real(-(10**digits), 10**digits, decimals)
    assert read_csv(column(cells, ","), "amount", kind) == units


def test_mixed_notations_are_refused(read_csv):
    with pytest.raises(InputError, match=r"row 3.*'2,5' does not fit .* decimal point"):
        read_csv(column(["1.5", "2,5"], ";"), "amount", CENTS)


def test_commas_in_a_file_of_one_column(read_csv):
    for name in ("amount", ""):
        assert read_csv("amount\n1,5\n2,25\n", name, CENTS) == [150, 225]
        assert read_csv('amount\n"1,000"\n5\n', name) == [1000, 5]
        with pytest.raises(InputError, match="'1,000' is ambiguous"):
            read_csv("amount\n5\n1,000\n", name)


def test_encodings(read_csv):
    text = "id;Größe\n1;5\n"
    for encoding in ("cp1252", "utf-16"):
        assert read_csv(text.encode(encoding), "grösse", encoding=encoding) == [5]
        with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
            read_csv(text.encode(encoding), "größe")
