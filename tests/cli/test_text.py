"""Text stays text: on the terminal, in plots and in spreadsheets."""

import csv
import io
import json
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import cotally as mpc
from cotally.cli.outputs.formats import FORMATS
from cotally.cli.outputs.plots import as_image
from cotally.text import legible

# Hide, retitle, go back, start a line, reorder, and what XML cannot hold.
NASTY = "[red]$x^$\x1b[8m\x9b8m\x1b]0;t\x07\r\nForged\u202e\u2066\x00\x7f\uffff"
SPELT = NASTY.encode("unicode_escape").decode()
PROGRAM = f"""
import warnings
import cotally as mpc

NASTY = {NASTY!a}
print(NASTY.replace("Forged", ""))
warnings.warn(NASTY)
TEAM = mpc.Category([NASTY, "b"])

def job(t):
    by_team = t.groupby("team")["pay"].sum()  # \u202e \x1b[8m
    return {{NASTY: by_team, "rows": t.rename(columns={{"pay": NASTY}}), "by": {{NASTY: by_team}}}}

job.__name__ = job.__doc__ = NASTY
inputs = {{"t": mpc.Input("a", mpc.Table({{"team": TEAM, "pay": mpc.Int(0, 9)}}))}}
job = mpc.program(inputs, parties=["a", "b"])(job)
"""


def is_harmless(shown):
    lines = shown.split("\n")
    return all(line.isprintable() and not line.startswith("Forged") for line in lines)


def test_only_what_could_mislead_is_spelt_out():
    assert legible(NASTY) == SPELT
    ordinary = "Zo\xeb\xa0\u6771\u4eac \u0645\u06cc\u200c\u0631\u0648\u0645 C:\\x"
    assert legible(ordinary) == ordinary


def test_the_commands(shell):
    program = shell.write("job\x1b[8m.py", PROGRAM)
    given = "--input", f"t={shell.write('t.csv', 'team,pay' + chr(10) + 'b,1')}"
    shown = [
        *shell.text("plan", program, "--size", "t=2"),
        *shell.text("simulate", program, *given),
        shell.refusal("simulate", program, "--input", "t=no\x1b[8m\udc9b\nForged.csv"),
        shell.refusal("simulate", program, "extra\x1b[8m"),
    ]
    assert [text for text in shown if not is_harmless(text)] == []
    assert SPELT in shown[0]
    assert SPELT in shown[2]
    out, _ = shell.text("simulate", program, *given, "--json")
    assert is_harmless(out)
    assert NASTY in json.loads(out)["outputs"]


def test_what_python_prints():
    exec(PROGRAM.replace("warnings.warn", "str").replace("print", "str"), names := {})
    job = names["job"]
    assert is_harmless(str(job.plan({"t": 2})))
    result = job.simulate({"t": {"team": [NASTY], "pay": [1]}})
    assert is_harmless(repr(result))
    assert str(mpc.PeerError("b says \x1b[8m")) == r"b says \x1b[8m"


@pytest.mark.filterwarnings("ignore:constrained_layout", "error:Glyph")
def test_a_plot():
    levels = [pd.Index([NASTY], object)] * 2
    index = pd.MultiIndex(levels, [[0], [0]], names=[NASTY, NASTY])
    with matplotlib.rc_context({"text.usetex": True}):
        image = ElementTree.fromstring(as_image(".svg", NASTY, pd.Series([1], index)))
    assert [*image.itertext()].count(SPELT) == 5


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_spreadsheets():
    labels = ["=1+1", "\x00@x", "\uff1d1", "a;=1", "a\n-1", "#N/A", "_x0041_", NASTY, "\udc9b"]
    series = pd.Series(-1, pd.Index(labels, object, name="=n"))
    book = CalamineWorkbook.from_filelike(io.BytesIO(FORMATS[".xlsx"](NASTY, series)))
    kept = [row[0] for row in book.get_sheet_by_index(0).to_python()]
    assert kept[:8] == ["=n", *labels[:7]]
    assert kept[8].startswith(NASTY[:20])
    rows = [*csv.reader(io.StringIO(FORMATS[".csv"]("x", series).decode(), newline=""))]
    guarded = ["'=1+1", "'\x00@x", "'\uff1d1", "a;'=1", "a\n'-1", *labels[5:8], r"\udc9b"]
    assert rows == [["'=n", "x"], *([label, "-1"] for label in guarded)]
