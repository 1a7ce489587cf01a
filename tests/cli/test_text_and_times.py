"""Text and times from the command line, and in each format of output."""

import csv
import datetime
import json

import openpyxl

PROGRAM = """
import cotally as mpc

YEAR = "2024-01-01", "2024-12-31"
CALLS = {"town": mpc.Text(9), "at": mpc.DateTime(*YEAR, zone="Europe/London")}


@mpc.program(
    {"calls": mpc.Input("a", mpc.Table(CALLS)), "since": mpc.Input("b", mpc.DateTime(*YEAR))}
)
def last_calls(calls, since):
    last = calls.groupby("town", as_index=False)["at"].max()
    last["wall"] = last["at"].dt.tz_localize(None)
    last["wait"] = last["wall"] - since
    return {"a": last, "b": last, "c": last, "n": last.groupby("at").size(), "since": since}
"""
CALLS = """town,at
=1+1,2024-07-01 00:00
007,2024-01-02 06:00
007,2024-01-01 07:00
x\x1b\0,2024-01-02
"""
ROWS = [
    ["007", "2024-01-02 06:00:00+00:00", "2024-01-02 06:00:00", 0.75],
    ["=1+1", "2024-07-01 00:00:00+01:00", "2024-07-01 00:00:00", 181.5],
    ["x\x1b\0", "2024-01-02 00:00:00+00:00", "2024-01-02 00:00:00", 0.5],
]


def test_every_format(shell):
    inputs = f"--input=calls={shell.write('calls.csv', CALLS)}", "--input=since=2024-01-01 12:00"
    files = "a=a.csv", "b=b.xlsx", "c=c.json"
    words = "run", shell.write("job.py", PROGRAM), *inputs
    got = shell.json(*words, *(f"--output={file}" for file in files), "--plot=n=n.svg")
    assert "<svg" in (shell.folder / "n.svg").read_text()
    assert got["outputs"]["since"] == "2024-01-01T12:00:00"

    with (shell.folder / "a.csv").open(newline="") as file:
        _, *lines = csv.reader(file)
    assert lines == [[town.replace("=", "'="), *map(str, rest)] for town, *rest in ROWS]
    in_json = [
        [town, at.replace(" ", "T"), wall.replace(" ", "T"), x] for town, at, wall, x in ROWS
    ]
    assert [[*row.values()] for row in json.loads((shell.folder / "c.json").read_text())] == in_json
    _, *sheet = openpyxl.load_workbook(shell.folder / "b.xlsx").active.values
    assert [[*row] for row in sheet[:2]] == [
        [town, at, datetime.datetime.fromisoformat(wall), x] for town, at, wall, x in ROWS[:2]
    ]
