"""Amounts, missing marks, keys and labels, as other software exports them."""

import hashlib

import pandas as pd
import pytest

import cotally as mpc
from cotally.io.inputs import Reading
from cotally.options import Options

CENTS = mpc.Real(-(10**7), 10**7, 2, missing=True)
KEY = mpc.Key(missing=True)


def hashed(*keys):
    """As the first release stored them."""
    digests = (hashlib.blake2b(k.encode(), digest_size=10, person=b"cotally key 1") for k in keys)
    return [int.from_bytes(digest.digest()) for digest in digests]


def column(*cells, separator=";"):
    return f"n{separator}x|" + "".join(f'a{separator}"{cell}"|' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "cents"),
    [
        (["$1,250.00", "-$5", "$-5", "($5)", "$ (5)", "7"], [125000, -500, -500, -500, -500, 700]),
        (["$1,250", " $ -   "], [125000, 0]),
        (["1.234,50\u00a0€", "-2 €", "20,- €", "(3) €", "- €"], [123450, -200, 2000, -300, 0]),
        (["CHF 1'250.\u2013", "CHF-2.50"], [125000, -250]),
        (["R$ 1.250,00", "R$ 3"], [125000, 300]),
        (["kr. 5,50", "1 000 kr"], [550, 100000]),
        (["75.10-", "(1,000.5)", "△3"], [-7510, -100050, -300]),
        (["30%", "-7 %", "%5", "0", "(1.00%)"], [30, -7, 5, 0, -1]),
        ([".", "\\N", ".a", "#NULL!", "(null)", "..", "?", "Nan", "2"], [*[None] * 8, 200]),
    ],
)
def test_amounts(table, cells, cents):
    assert table(column(*cells), x=CENTS) == cents


@pytest.mark.parametrize(
    ("cells", "kind", "message"),
    [
        (["$1", "2", "£1"], CENTS, r"row 4.*'£1' has another unit than '\$1' \(.*row 2"),
        (["US$1", "CA$1"], CENTS, "another unit"),
        (["10", "30%"], CENTS, "row 3.*another unit"),
        (["30%"], mpc.Real(0, 100, 2), "whether 30% is 30 or 0.3"),
        (["100%"], mpc.Int(0, 1000), "whether 30% is 30 or 0.3"),
        (["150%"], mpc.Real(0, 1, 2), "'150%' is outside"),
        (["1.250 €"], CENTS, "ambiguous"),
        (["-"], CENTS, "zero or a missing value"),
        *[([bad], CENTS, "not a number") for bad in ("(-5)", "(5", "5 CR", "$5M", "50¢", "1-2")],
    ],
)
def test_doubtful_amounts(table, cells, kind, message):
    with pytest.raises(mpc.InputError, match=message):
        table(column(*cells), x=kind)


def test_other_columns_settle_the_decimal_mark(table):
    assert table("rate;x|2,5;1.250|3;980|", x=CENTS) == [125000, 98000]
    assert table('rate,x|2.5,"1,250"|', x=CENTS) == [125000]
    assert table('note,x|"1,2",1.250|some,3|', x=CENTS) == [125, 300]
    with pytest.warns(UserWarning, match="row 2, column 'x': '1.250' was read as 1250"):
        assert table('rate,x|"2,5",1.250|', x=CENTS) == [125000]
    with pytest.raises(mpc.InputError, match=r"row 2.*ambiguous"):
        table('a,b,x|"2,5",2.5,1.250|', x=CENTS)


def test_names_are_not_missing(table):
    names = ["Nat", "Nan", "Na", "Null", "NAN", "none"]
    marks = ["NA", "nan", "NULL", "\\N", ".", "n/a"]
    assert table(column(*names, *marks), x=KEY) == hashed(*names) + [None] * len(marks)
    assert table('x|="NA"|', x=KEY) == hashed("NA")
    assert table(pd.DataFrame({"x": ["NA", "None", None]}), x=KEY) == [*hashed("NA", "None"), None]


def test_labels_are_not_missing(table):
    elements = mpc.Category(["Na", "Cl", "none"], missing=True)
    assert table("x|Na|None|NULL|", x=elements) == [0, 2, None]
    assert table("x|NA|CL|", x=elements) == [0, 1]
    with pytest.raises(mpc.InputError, match=r"row 3.*missing value or the label 'Na'"):
        table("x|Cl|NA|", x=elements)
    for source in "x|Nan|", {"x": ["N/A"]}:
        with pytest.raises(mpc.InputError, match="not one of the declared labels"):
            table(source, x=elements)


def test_whole_numbers_with_decimals(table):
    assert table(column("1.00", "2,0", "1.000000e+01"), x=mpc.Category([1, 2, 10])) == [0, 1, 2]
    assert table("x|1.010000000000000000e+02|", x=KEY) == hashed("101")
    with pytest.warns(UserWarning, match="row 3, column 'x': the key is written like 7.0"):
        assert table(column("5", "101.0", "102,00"), x=KEY) == hashed("5", "101", "102")
    for codes in ["250.0", "250.1"], ["1.000", "5"]:
        with pytest.warns(UserWarning, match=r"row 2.*was read as that text"):
            assert table(column(*codes), x=KEY) == hashed(*codes)


def test_a_key_that_a_later_unicode_could_fold_is_refused(table):
    with pytest.raises(mpc.InputError, match=r"row 3.*use a newer Python"):
        table("x|a|b\U00050000|", x=KEY)
    ideograph, emoji = "\U0003fff0", "\U0001faff"
    assert table(f"x|{ideograph}|{emoji}|", x=KEY) == hashed(ideograph, emoji)


def test_keys_that_meet_stored_ones_keep_their_spelling(table):
    people = mpc.Table({"x": KEY})
    inputs = {"own": mpc.Input("a", people), "sent": mpc.Input(mpc.CLIENTS, people)}
    reading = Reading.of(inputs, Options.parse({}))
    with pytest.raises(mpc.InputError, match=r"row 3.*as the sealed or submitted keys were read"):
        table("x|5|101.0|", reading, x=KEY)
    assert table('x|5|="101.0"|', reading, x=KEY) == hashed("5", "101.0")
    with pytest.warns(UserWarning, match="every key is written like 7.0"):
        assert table("x|5.0|101.0|", reading, x=KEY) == hashed("5", "101")
