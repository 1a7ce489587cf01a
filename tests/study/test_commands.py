"""Studies on the command line, between parties, and as they were stored."""

import hashlib
import json
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import cotally as mpc

STORED = Path(__file__).parents[1] / "stored/2"
SURVEY = """\
import cotally as mpc

INPUTS = {"pay": mpc.Input(mpc.CLIENTS, mpc.Int(0, 999)), "floor": mpc.Param(mpc.Int(0, 999))}


@mpc.program(INPUTS, parties=["a", "b"])
def survey(pay, floor):
    print("Python ran")
    return {"above": (pay >= floor).sum()}
"""


def test_a_study_from_its_author_to_the_records(shell):
    shell.init("a", "b")
    first = shell.json("compile", shell.write("survey.py", SURVEY), "--out=survey.study")
    study = (shell.folder / "survey.study").read_bytes()
    assert first == {"file": "survey.study", "digest": hashlib.sha256(study).hexdigest()}

    (shell.folder / "inbox").mkdir()
    cards = [shell.folder / f"{name}/{name}.card" for name in "ab"]
    for pay in (10, 20, 30):
        made = mpc.load(shell.folder / "survey.study").submit({"pay": pay}, cards)
        (shell.folder / f"inbox/{pay}.sub").write_bytes(made)
    shell.write("survey.py", f"# A comment, which voids no submission.\n{SURVEY}")
    assert shell.json("compile", "survey.py", "--out=survey.study") == first

    def start(name, floor):
        flags = "--input=pay=inbox", f"--param=floor={floor}", "--yes", "--json", "--explain"
        return shell.start(*shell.party(name, "survey.study", *flags))

    for party in [start("a", 15), start("b", 25)]:
        assert "gives the parameter floor as" in shell.finish(party, code=3)[1]
    for party in [start(name, 15) for name in "ab"]:
        out, err = shell.finish(party)
        assert json.loads(out)["outputs"] == {"above": 2}
        assert "Python ran" not in err
        assert all(x in err for x in (first["digest"], "floor      15", "at least the parameter"))
    record = json.loads((shell.folder / "a/runs.jsonl").read_text().splitlines()[-1])
    assert [record[key] for key in ("digest", "params", "sizes", "contributors")] == [
        first["digest"],
        {"floor": 15},
        {"pay": {"": 3}},
        {"pay": ["10.sub", "20.sub", "30.sub"]},
    ]


def test_a_study_replaces_nothing_but_a_study(shell):
    words = "compile", shell.write("s.py", SURVEY), "--out", shell.write("pay.csv", "pay\n7\n")
    assert "something other than a study" in shell.refusal(*words)
    assert (shell.folder / "pay.csv").read_text() == "pay\n7\n"


def test_the_engine_outlives_the_thread_that_imported_it(shell):
    shell.init("a")
    script = """
import pathlib, threading
def work():
    from cotally import _engine
    print(_engine.Identity.load(pathlib.Path("a")).card.name)
for _ in range(5):
    (thread := threading.Thread(target=work)).start()
    thread.join()
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=shell.folder) == b"a\n" * 5


def test_only_a_py_file_is_taken_for_code(shell):
    shell.write("innocent.study", "open('ran', 'w')")
    assert "is not a study" in shell.refusal("plan", "innocent.study")
    assert not (shell.folder / "ran").exists()
    assert "it is the program" in shell.refusal(
        "compile", shell.write("s.py", SURVEY), "--out=s.py"
    )


def test_the_same_python_that_compiles_differently_is_named(shell):
    shell.init("a", "b")
    source = "import sys\nimport cotally as mpc\n"
    source += "@mpc.program({'x': mpc.Input(['a', 'b'], mpc.Int(0, 9))})\n"
    source += "def job(x): return {'z': x.sum() + ('a' in sys.argv)}"
    words = shell.write("job.py", source), "--input=x=1", "--yes"
    for party in [shell.start(*shell.party(name, *words)) for name in "ab"]:
        assert "the same Python file, but it compiles differently" in shell.finish(party, 3)[1]


@pytest.fixture
def take_part(shell):
    shell.init("a", "b")
    inputs = {
        "x": mpc.Input(["a", "b"], mpc.Int(0, 9), (None,)),
        "y": mpc.Input("b", mpc.Int(0, 9)),
    }
    program = mpc.program(inputs)(lambda x, y: {"sum": x.sum(), "own": mpc.to("b", x.sum() * y)})

    def take_part(name, values, approve=True):
        cards = [shell.folder / f"{each}/{each}.card" for each in "ab"]
        place = {"dir": shell.folder / name, "peers": cards, "listen": shell.addresses[name]}
        return program.party(values, approve=approve, **place)

    return take_part


def test_parties_from_python(take_part):
    shown = []
    with ThreadPoolExecutor() as pool:
        a = pool.submit(take_part, "a", {"x": [1, 2]}, lambda plan: shown.append(plan) is None)
        b = take_part("b", {"x": [3], "y": 2})
    assert (dict(a.result()), a.result().private, b.private) == ({"sum": 6}, {}, {"b": {"own": 12}})
    assert shown[0].to_dict()["sizes"] == {"x": {"a": 2, "b": 1}}
    assert "Fingerprint" in str(shown[0])


@pytest.mark.parametrize("answer", [False, None, "no"])
def test_only_true_approves(take_part, answer):
    with ThreadPoolExecutor() as pool:
        peer = pool.submit(take_part, "b", {"x": [3], "y": 2})
        with pytest.raises(mpc.ProgramError, match="declined"):
            take_part("a", {"x": [1]}, lambda _: answer)
    assert isinstance(peer.exception(), mpc.PeerError)


def test_a_party_gives_its_own_inputs_and_no_others(take_part):
    with pytest.raises(mpc.InputError, match="the input y belongs to b"):
        take_part("a", {"x": [1], "y": 2})
    with pytest.raises(mpc.InputError, match="nothing is given for y"):
        take_part("b", {"x": [1]})
    with pytest.raises(mpc.ProgramError, match="approve must be True"):
        take_part("a", {"x": [1]}, approve="yes")


def test_the_stored_study_gives_what_its_program_does():
    rows = {"team": ["red", "blue", "red"], "pay": [10.5, 20, 7], "hired": ["2019-05-01"] * 3}
    staff = pd.DataFrame(rows).astype({"hired": "datetime64[us]"})
    want = runpy.run_path(str(STORED / "payroll.txt"))["payroll"](staff.copy(), floor=8)
    got = mpc.load(STORED / "payroll.study").simulate({"staff": staff, "floor": 8})
    assert got.keys() == want.keys()
    for name, value in want.items():
        assert pd.Series(got[name]).to_dict() == pytest.approx(pd.Series(value).to_dict()), name
