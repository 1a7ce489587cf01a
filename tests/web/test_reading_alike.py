"""Made-up cells and files, drawn at random, read by both clients."""

import csv
import datetime
import io
import random
import re
import unicodedata
from collections import Counter

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from web.contributing import compare, declare, drive

import cotally as mpc
from cotally.io.cells import amounts, marks
from cotally.io.sheets import summaries

ROUNDS = 1  # More find rarer differences.
PAY, GAPS = mpc.Int(-(10**7), 10**7, missing=True), sorted(marks._MARKS | marks.MARK_WORDS)
UNITS = [*amounts._CODES.split(), *amounts._WORDS.split("|")]
TOTALS = f"{summaries._TOTALS}|{summaries._HINTS}|{summaries._AVERAGES}".split("|")
NUMBERS = [
    PAY,
    mpc.Int(-(2**90), 2**90),
    *(mpc.Real(-(10**7), 10**7, decimals, missing=True) for decimals in (0, 1, 2, 3, 12)),
    mpc.Real(-100, 100, 2),
]
DATES = [
    mpc.Date("1990-01-01", "2040-12-31", missing=True),
    mpc.Date("1899-06-01", "2030-12-31"),
    mpc.DateTime("1990-01-01", "2040-12-31", "ns", missing=True),
    mpc.DateTime("1960-01-01", "2030-12-31", "min"),
    mpc.DateTime("1960-01-01", "2040-12-31", "ms", "Europe/London", missing=True),
    mpc.DateTime("1990-01-01", "2040-12-31", "h", "Australia/Lord_Howe"),
    mpc.DateTime("1990-01-01", "2040-12-31", "s", "UTC"),
]
WORDS = [
    mpc.Key(),
    mpc.Key(ignore_case=True, missing=True),
    mpc.Text(12),
    mpc.Text(23, missing=True),
    mpc.Category(["Na", "a", "A", "Straße", "New York", "é", 7, 101, True], missing=True),
]
PIECES = [
    *("a", "A", "Na", "NA", "STRASSE", "new  york", "e\u0301", "É", "7", "7.0", "7,00", "007"),
    *("101", "1.000", "1.5", "1E+11", "1.23E+11", "7.000000e+00", "12E3", "true", "'a", '="7"'),
    *('=" a "', "ΟΔΟΣ", "İ", "\u0131", "ẞ", "ǅ", "ᾈ", "\u212b", "\u1100\u1161", "\uab70", "😀"),
    *("\u200b", "\xa0", "\x85", "\ufeff", "\u0667", "\uff21", " ", '"', "\n"),
]


def slip(draw, text):
    """Now and then a character is lost, added or changed."""
    if draw.random() > 0.12:
        return text
    at = draw.randint(0, len(text))
    added = draw.choice(["", *" .,-+0129:/eT'()%\u00a0\u2212\uff11\u0663\u200e"])
    return text[:at] + added + text[at + draw.randint(0, 1) :]


def numbers(draw):
    point, group = draw.choice([(".", ""), (".", ","), (",", "."), (",", "\u202f"), (".", "'")])
    unit = draw.choice(["", "", "", "%", "$", "€", "£", draw.choice(UNITS)])
    form = draw.choice(["{s}{u}{n}", "{u} {s}{n}", "{s}{n} {u}", "{u}{n}{s}", "{o}{u}{n}{c}"])

    def number():
        text = f"{draw.randrange(10 ** draw.randint(1, 7)):,}".replace(",", group)
        if places := draw.choice([0, 0, 0, 1, 2, 3, 3, 5]):
            text += point + "".join(draw.choices("0005512", k=places))
        text += draw.choice([""] * 20 + ["e2", "E-3", "e999999999", "e-999999999", f"{point}-"])
        signs = ("-", "(", ")") if draw.random() < 0.3 else ("", "", "")
        return form.format(n=text, u=unit, **dict(zip("soc", signs, strict=True)))

    return number


def dates(draw):
    day = draw.choice(
        [
            *("%Y-%m-%d", "%Y/%-m/%-d", "%Y%m%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%y", "%y-%m-%d"),
            *("%-m/%-d/%y", "%d-%b-%y", "%A, %B %-dth, %Y", "%d%b%Y", "%Y年%m月%d日", "%Y-%m-%d"),
        ]
    )
    time = draw.choice(["", " %H:%M", "T%H:%M:%S.%f", " %-I:%M %p", "T%H%M%S", " at %-I%p"])
    zones = ["Z", "+01:00", " -0830", " BST", " GMT+2", " [Europe/London]", " EST", " UTC"]
    form = day + time + (draw.choice(zones) if time and draw.random() < 0.4 else "")
    form = "%a %b %d %H:%M:%S %Y" if draw.random() < 0.05 else form
    return lambda: moment(draw).strftime(form)


def moment(draw):
    """Often in a night in which clocks change."""
    if draw.random() < 0.3:
        night = datetime.datetime(2024, *draw.choice([(3, 31), (10, 27), (4, 7), (10, 6)]))
        return night + datetime.timedelta(minutes=15 * draw.randrange(14))
    return datetime.datetime(1988, 1, 1) + datetime.timedelta(seconds=draw.uniform(0, 1.4e9))


def words(draw):
    return lambda: "".join(draw.choices(PIECES, k=draw.choice([1, 1, 1, 2, 3])))


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def assert_mostly_read(outcomes):
    counts = Counter(outcomes)
    assert min(counts["read"], counts["refused"]) > counts.total() / 10 > counts["asked"] * 2


@pytest.mark.parametrize(("kinds", "cells"), [(NUMBERS, numbers), (DATES, dates), (WORDS, words)])
def test_columns(tmp_path, kinds, cells):
    draw, path, outcomes = random.Random(1), tmp_path / "t.csv", []
    for _ in range(150 * ROUNDS):
        cell, other = cells(draw), draw.choice(["1", "1", "2.5", "2,5"])
        column = [slip(draw, cell()) for _ in range(draw.randint(1, 3))]
        column += [draw.choice(GAPS)] * (draw.random() < 0.15)
        rows = [["id", "x", "other"], *([f"r{at}", x, other] for at, x in enumerate(column))]
        path.write_text(as_csv(rows, delimiter=draw.choice(",,;\t")))
        outcomes.append(compare(declare({"x": draw.choice(kinds)}), path))
    assert_mostly_read(outcomes)


def untidy_rows(draw):
    pay = [draw.randrange(10 ** draw.randint(1, 5)) for _ in range(draw.randint(1, 7))]
    names = ["Ann", "Lee, Bo", "Mary Ann Lee", "#3", 'Al "Big"', "two\nlines", "r7", ""]
    rows = [[draw.choice(names), x, draw.choice([30, 41, "", "NA"])] for x in pay]
    total = draw.choice(["{}", "{}:", "North {}", "Cyfanswm", ""]).format(draw.choice(TOTALS))
    extras = [
        *([], ["", "", ""], ["Source: payroll", "", ""], ["* Provisional"], ["Draft", "", ""]),
        *(["Figures are before tax"], ["x", 5], ["x", 5, 6, 7], ["x", 1, 250, 7], ["---"] * 3),
        *([total, sum(pay) + error, ""] for error in (0, 0, 0, 1, 50)),
        ["name", "pay", "age"],
    ]
    for extra in draw.sample(extras, draw.choice([0, 1, 1, 2])):
        rows.insert(draw.choice([0, len(rows), len(rows), draw.randint(0, len(rows))]), extra)
    titles = [["Pay, 2026"], ["pay", "", ""], [], ["Year", 2026, ""], ['"Big" pay']]
    header = draw.choice([["name", "pay", "age"], ["# Name", " PAY ", "Age"], ["", "pay", "age"]])
    return [*draw.sample(titles, draw.choice([0, 0, 1, 2])), header, *rows]


def test_tables_in_text(tmp_path):
    draw, outcomes = random.Random(2), []
    tables = [{"pay": PAY}, {"age": PAY, "pay": PAY}, {"name": mpc.Key(missing=True), "pay": PAY}]
    for _ in range(150 * ROUNDS):
        text = as_csv(
            untidy_rows(draw),
            delimiter=(separator := draw.choice(",,;\t| ")),
            lineterminator=draw.choice(["\n", "\r\n", "\r", " \n"]),
            quoting=draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC]),
        )
        text = text.replace(separator, f"{separator} ") if draw.random() < 0.15 else text
        text = text.replace('"""Big"" pay"', '"Big" pay')
        start = draw.choice(["", "", "", "\ufeff", f"sep={separator}\n"])
        path = tmp_path / ("t.txt" if separator == " " else "t.csv")
        path.write_bytes((start + text[: draw.choice([None, None, -1, -3])]).encode())
        outcomes.append(compare(declare(draw.choice(tables)), path))
    assert_mostly_read(outcomes)


def test_arrays_in_text(tmp_path):
    draw, path, outcomes = random.Random(3), tmp_path / "t.csv", []
    for _ in range(80 * ROUNDS):
        width, cells = draw.choice([1, 1, 2]), ["1", "25", "307", "4,5", "1.250", "2.5", "1 000"]
        rows = [draw.choices(cells, k=width) for _ in range(draw.randint(1, 3))]
        tops = [["x", "y"][:width], ["pay", "age"][:width], ["Report"], [], ["NA"], ["4kg"]]
        rows[:0] = draw.sample(tops, draw.randint(0, 2))
        path.write_text(as_csv(rows, delimiter=draw.choice(",;\t")))
        shape = draw.choice([(), (None,), (None,), (2,), (None, width), (None, 2)])
        outcomes.append(compare(declare(mpc.Real(0, 10**4, 2), shape), path))
    assert_mostly_read(outcomes)


def test_workbooks(tmp_path):
    draw, path, outcomes = random.Random(4), tmp_path / "t.xlsx", []
    formats = ["General"] * 6 + ["0.0%", "00000", "000-00", '0" days"', "[Red]0", "[h]:mm", "d-mmm"]

    def number():
        return round(draw.uniform(-1, 9) * 10 ** draw.randint(-6, 6), draw.choice([0, 0, 2, 20]))

    for _ in range(40 * ROUNDS):
        book, kind = openpyxl.Workbook(), draw.choice(draw.choice([NUMBERS, DATES, WORDS]))
        book.epoch = draw.choice([book.epoch, CALENDAR_MAC_1904])
        book.active.append(["id", "x"])
        for at in range(draw.randint(1, 2)):
            when = moment(draw)
            usual = [when, when.date()] if kind in DATES else [number(), 7, 101]
            odd = [None, True, "#N/A", "#REF!", "=1+1", 2**53, when.time(), when, words(draw)()]
            book.active.append([f"r{at}", value := draw.choice([*usual * 8, *odd])])
            if isinstance(value, int | float):
                book.active.cell(at + 2, 2).number_format = draw.choice(formats)
        book.save(path)
        outcomes.append(compare(declare({"x": kind}), path))
    assert_mostly_read(outcomes)


def test_every_character_of_a_key_folds_and_decomposes_as_in_python():
    found = drive("characters")
    runs = zip(found["allowed"][::2], found["allowed"][1::2], strict=True)
    allowed = "".join("".join(map(chr, range(*run))) for run in runs)
    allowed = re.sub("[\ue000-\uf8ff\U000f0000-\U0010ffff]", "", allowed)  # For private use.
    changed = {
        str(ord(character)): forms
        for character in allowed
        if (forms := [character.casefold(), unicodedata.normalize("NFD", character)])
        != [character] * 2
    }
    assert changed == found["changed"]
    assert len(allowed) >= 144_697  # What Unicode 14 has.
