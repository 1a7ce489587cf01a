"""How results are printed and written."""

import csv
import json
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest

from cotally.cli.outputs.claims import Claims

SOURCE = """
import numpy as np
import cotally as mpc

@mpc.program(inputs={"x": mpc.Input(["alice", "bob"], mpc.Int(0, 2**40))})
def shapes(x):
    return {
        "wide": x * x,
        "+[bold]half": x[0] / 2,
        "grid": x[:, None] + np.arange(3),
        "cube": x.reshape(1, 1, 2),
        "long": x[1] + np.arange(2000),
    }
"""
A, B = 2**40 - 1, 3


@pytest.fixture
def shapes(shell):
    shell.write("shapes.py", SOURCE)
    shell.write("bob.csv", f"x\n{B}\n")
    return ["simulate", "shapes.py", "--input", f"x@alice={A}", "--input", "x@bob=bob.csv:x"]


def rows_of(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_files_by_suffix(shell, shapes):
    files = ["wide=wide.csv", "wide=wide.json", "grid=grid.CSV", "cube=cube.npy"]
    got = shell.json(*shapes, *(f"--output={file}" for file in files))
    assert got["outputs"]["wide"] == [A * A, B * B]
    assert json.loads((shell.folder / "wide.json").read_text()) == [A * A, B * B]
    assert rows_of(shell.folder / "wide.csv") == [["wide"], [str(A * A)], [str(B * B)]]
    assert rows_of(shell.folder / "grid.CSV") == [
        ["grid_0", "grid_1", "grid_2"],
        [str(A), str(A + 1), str(A + 2)],
        ["3", "4", "5"],
    ]
    assert np.load(shell.folder / "cube.npy").tolist() == [[[A, B]]]


def test_names_stay_text_and_arrays_are_shown_whole(shell, shapes):
    out, _ = shell.text(*shapes, "--output", "+[bold]half=half.csv", "--output", "grid=grid.npy")
    assert "+[bold]half" in out
    assert "(written to grid.npy)" in out
    assert json.loads(out.partition("long:\n")[2]) == list(range(B, B + 2000))
    assert rows_of(shell.folder / "half.csv") == [["'+[bold]half"], [str(A / 2)]]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("narrow=out.csv", "no output 'narrow'"),
        ("wide=out.bin", "must end in .csv, .tsv, .xlsx, .json or .npy"),
        ("wide=shapes.py", "is the program"),
        ("wide=nowhere/out.csv", "folder that does not exist"),
        ("wide=./bob.csv", "is also an input"),
        ("wide=out.npy", "may not fit in 64 bits"),
        ("cube=out.csv", "more than two axes"),
    ],
)
def test_a_bad_destination_is_refused_before_the_run(shell, shapes, output, message):
    assert message in shell.refusal(*shapes, "--output", output)
    assert not list(shell.folder.glob("out.*"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_result_that_cannot_be_written_is_printed(shell, shapes):
    (shell.folder / "full.csv").symlink_to("/dev/full")
    out, err = shell.finish(shell.start(*shapes, "--output", "wide=full.csv"), code=1)
    assert str(A * A) in out
    assert "could not write wide to full.csv" in err


STUDY = """
import numpy as np
import cotally as mpc

STAFF = mpc.Table({"team": mpc.Category(["=A", "B"]), "pay": mpc.Int(0, 99, missing=True)}, 4)

@mpc.program(inputs={"staff": mpc.Input(["north", "south"], STAFF)})
def study(staff):
    most = staff.groupby("team")["pay"].max()
    return {
        "most": most,
        "bins": (np.array([1, 2]) * staff["pay"].count(), np.arange(3)),
        "both": {"most": most, "rows": staff["pay"].count()},
    }
"""


@pytest.fixture
def study(shell):
    north = shell.write("north.csv", "team,pay\n=A,10\nB,\n")
    south = shell.write("south.csv", "Staff\nPAY;Team\n30;b\n20;=a\n")
    inputs = [f"--input=staff@north={north}", f"--input=staff@south={south}"]
    return ["simulate", shell.write("study.py", STUDY), *inputs]


def test_from_tables_to_files_and_a_plot(shell, study):
    got = shell.json(
        *study, "--output=most=most.csv", "--output=bins=bins.csv", "--plot=most=a.png"
    )
    assert got["outputs"]["both"] == {"most": {"=A": 20, "B": 30}, "rows": 3}
    assert pd.read_csv(shell.folder / "most.csv").values.tolist() == [["'=A", 20], ["B", 30]]
    assert rows_of(shell.folder / "bins.csv")[1:] == [["0", "1", "3"], ["1", "2", "6"]]
    assert (shell.folder / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--plot=out.png", "can draw most or bins; choose one"),
        ("--output=both=out.xlsx", "do not make one table"),
    ],
)
def test_a_form_that_does_not_fit_is_refused_before_the_run(shell, study, flag, message):
    assert message in shell.refusal(*study, flag)
    assert not list(shell.folder.glob("out.*"))


KEEPSAKES = """
import cotally as mpc
import neighbour

@mpc.program(inputs={"x": mpc.Input("a", mpc.Int(0, 9)), "y": mpc.Input("b", mpc.Bytes(2))})
def keepsakes(x, y):
    return {"mine": mpc.to("a", x), "ours": x + 1, "raw": y}
"""


@pytest.fixture
def keepsakes(shell):
    shell.write("neighbour.py", "")
    return ["simulate", shell.write("keepsakes.py", KEEPSAKES), "--input=x=7", "--input=y=4142"]


def test_one_failed_write_costs_no_other_output_and_private_files_are_private(shell, keepsakes):
    os.mkfifo(shell.folder / "unread.csv")
    files = ["--output=raw=raw.bin", "--output=ours=unread.csv", "--output=mine=mine.csv"]
    process = shell.start(*keepsakes, *files)
    while not (shell.folder / "raw.bin").exists():
        assert process.poll() is None
        time.sleep(0.05)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    out, err = shell.finish(process, code=1)
    assert "ours    everyone   8" in out
    assert "could not write ours" in err
    assert rows_of(shell.folder / "mine.csv") == [["mine"], ["7"]]
    assert (shell.folder / "mine.csv").stat().st_mode & 0o777 == 0o600


def test_standard_output_carries_the_file_alone(shell, keepsakes):
    out, err = shell.text(*keepsakes, "--output=raw=/dev/stdout")
    assert out == "AB"
    assert "ours" in err


def test_keys_and_code_are_refused_before_the_run(shell, keepsakes):
    shell.init("a")
    assert "holds a private key" in shell.refusal(*keepsakes, "--output=raw=a/private.key")
    assert "code that this run imports" in shell.refusal(*keepsakes, "--output=raw=neighbour.py")


def test_every_spelling_of_an_input_is_claimed(tmp_path):
    (data := tmp_path / "data.csv").touch()
    (tmp_path / "same.csv").hardlink_to(data)
    (inbox := tmp_path / "inbox").mkdir()
    claims = Claims([f"{data}:pay", str(inbox)], "job.py")
    assert claims.on(tmp_path / "same.csv") == "it is also an input"
    assert "read as an input" in claims.on(inbox / "new.csv")
    assert claims.on(tmp_path / "new.csv") is None
