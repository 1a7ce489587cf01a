"""Series, tables, labels, dates and bytes as text, JSON, files and plots."""

import csv
import datetime
import io
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cotally import InputError
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.outputs.formats import FORMATS
from cotally.cli.outputs.plots import as_image, draw
from cotally.cli.outputs.terminal import spelt
from cotally.cli.results import report_result
from cotally.lower.traced.compiled import Reveal
from cotally.party.result import Result

STAFF = pd.DataFrame(
    {
        "team": pd.Categorical(["=1+1", "ops", "ops"], ["ops", "=1+1"]),
        "level": [1, 1, 2],
        "start": pd.to_datetime(["2024-03-05", "2021-12-25", None]),
        "pay": [10.5, 200.25, np.nan],
    }
)
MEANS = STAFF.groupby(["team", "level"])["pay"].mean()
SUMMARY = STAFF.groupby("team").agg({"pay": ["max", "count"]})
HISTOGRAM = np.histogram([1, 2, 2, 7], bins=[0, 2.5, 10])
BANDS = pd.cut(STAFF["level"], [0, 1, 5]).value_counts(sort=False)


def as_json(value):
    return json.loads(FORMATS[".json"]("x", value))


def as_csv(value):
    return list(csv.reader(io.StringIO(FORMATS[".csv"]("x", value).decode(), newline="")))


def as_sheet(value):
    return openpyxl.load_workbook(io.BytesIO(FORMATS[".xlsx"]("a/b", value))).active


@pytest.mark.parametrize(
    ("value", "want"),
    [
        (b"\0\xff\0", "00ff00"),
        ([[b"\0"], [b"\1"]], [["00"], ["01"]]),
        (np.array([[1.5, np.nan]]), [[1.5, None]]),
        (np.array([2**70, np.nan, "F"], object), [2**70, None, "F"]),
        (np.array(["NaT", "2024-03-05"], "M8[ns]"), [None, "2024-03-05"]),
        (pd.Timestamp("2024-03-05 12:00"), "2024-03-05T12:00:00"),
        (np.timedelta64(36, "h"), 1.5),
        (HISTOGRAM, [[3, 1], [0, 2.5, 10]]),
        ({"top": np.float64(np.inf), 2: pd.NA}, {"top": "inf", "2": None}),
        (MEANS, {"ops": {"1": 200.25, "2": None}, "=1+1": {"1": 10.5}}),
        (BANDS, {"(0, 1]": 2, "(1, 5]": 1}),
        (STAFF.set_index("start")["level"], {"2024-03-05": 1, "2021-12-25": 1, "null": 2}),
        (pd.Series([2**60 + 1, None], [True, False], "Int64"), {"true": 2**60 + 1, "false": None}),
        (pd.Series([1, 2], ["a", "a"]), [{"index": "a", "value": 1}, {"index": "a", "value": 2}]),
        (STAFF.head(1), [{"team": "=1+1", "level": 1, "start": "2024-03-05", "pay": 10.5}]),
        (SUMMARY.head(1), [{"team": "ops", "pay": {"max": 200.25, "count": 1}}]),
        (SUMMARY.reset_index().head(1), [{"team": "ops", "pay": {"max": 200.25, "count": 1}}]),
        (STAFF[["level"]].describe().head(1), [{"index": "count", "level": 3}]),
        (pd.DataFrame({"n": [5]}, pd.Index([0], name="n")), [{"n.1": 0, "n": 5}]),
        (STAFF.head(0), []),
    ],
)
def test_json_and_every_other_form(value, want):
    assert as_json(value) == want
    assert spelt("x", value)
    assert len(as_csv(value)) == len(list(as_sheet(value).rows))


def test_csv():
    assert as_csv(MEANS) == [
        ["team", "level", "x"],
        ["ops", "1", "200.25"],
        ["ops", "2", ""],
        ["'=1+1", "1", "10.5"],
    ]
    assert as_csv(SUMMARY)[0] == ["team", "pay_max", "pay_count"]
    assert as_csv(HISTOGRAM) == [["from", "to", "x"], ["0.0", "2.5", "3"], ["2.5", "10.0", "1"]]
    assert as_csv([b"\0\0", b"\1\0"]) == [["x"], ["0000"], ["0100"]]
    assert as_csv([-(2**70), "-a", "@b"]) == [["x"], [str(-(2**70))], ["'-a"], ["'@b"]]
    assert FORMATS[".tsv"]("x", BANDS).splitlines()[1] == b"(0, 1]\t2"


def test_a_workbook_keeps_text_and_digits():
    frame = pd.DataFrame(
        {
            "=label": ["=1+1", "#N/A"],
            "hex": [b"\0\x12", b"\x12\xe3"],
            "big": [10**15 + 1, 2],
            "day": pd.to_datetime(["2024-03-05", None]),
            "n": [-1.5, 3],
        }
    )
    sheet = as_sheet(frame)
    assert list(sheet.values) == [
        ("=label", "hex", "big", "day", "n"),
        ("=1+1", "0012", "1000000000000001", datetime.datetime(2024, 3, 5), -1.5),
        ("#N/A", "12e3", "2", None, 3),
    ]
    assert {cell.data_type for row in sheet["A1:C3"] for cell in row} == {"s"}


def test_text():
    assert spelt("mean", MEANS).splitlines() == [
        "team  level    mean",
        "ops       1  200.25",
        "ops       2  NaN",
        "=1+1      1   10.5",
    ]
    assert spelt("x", [b"\0", b"\xff"]) == "[00, ff]"
    assert spelt("x", np.array(["2024-03-05"], "M8[us]")) == "[2024-03-05]"
    assert len(spelt("x", pd.Series(range(500))).splitlines()) == 501


def test_plots_show_the_values():
    [axes] = draw("mean", MEANS).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["ops", "=1+1"]
    assert [[bar.get_width() for bar in bars] for bars in axes.containers] == [[200.25, 10.5], [0]]
    assert "missing" in [text.get_text() for text in axes.texts]
    bars = draw("x", HISTOGRAM).axes[0].patches
    assert [bar.get_bbox().bounds for bar in bars] == [(0, 0, 2.5, 3), (2.5, 0, 7.5, 1)]
    [line] = draw("x", STAFF.head(2).set_index("start")["pay"]).axes[0].lines
    assert line.get_ydata().tolist() == [200.25, 10.5]
    assert b"$5 to $\\9" in as_image(".svg", "x", pd.Series([1], ["$5 to $\\9"]))


def written(value, kind, output):
    files = OutputFiles([output], [], [], "job.py")
    files.check_against([Reveal("x", ("a",), False, (), kind, None, None)])
    stats = {"protocol": "clear", "field_bits": 64, "seconds": 0}
    return report_result(Result({"x": value}, {}, stats), files)


def test_bytes_are_written_raw(tmp_path):
    assert not written(b"\0\xff", "bytes", f"x={tmp_path}/x.bin").failure
    assert Path(tmp_path, "x.bin").read_bytes() == b"\0\xff"


def test_what_a_file_cannot_hold_is_printed(tmp_path):
    report = written(bytes(20_000), "bytes", f"x={tmp_path}/x.xlsx")
    assert "longer than a spreadsheet's cell" in str(report.failure)
    assert "00" * 20_000 in report.text()
    assert not list(tmp_path.iterdir())


def test_a_missing_library_is_found_before_the_run(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"-m pip install matplotlib$"):
        OutputFiles([], [f"{tmp_path}/x.png"], [], "job.py")


def test_an_infinity_leaves_the_other_cells_of_a_sheet_numbers():
    assert [row[0] for row in as_sheet(np.array([0.5, -np.inf])).values][1:] == [0.5, "-inf"]
