"""`run` and `simulate`."""

import os
import signal

import numpy as np
import pytest

GAP = ("gap.py", "--input", "a=42", "--input", "b=30")


@pytest.fixture
def long_run(shell, terminal):
    """A run on a terminal, far from done, that has started to draw its progress."""
    np.save(shell.folder / "v.npy", np.ones(20_000, int))
    inputs = ["--input", "x=v.npy", "--input", "y=v.npy"]
    process = shell.start("run", "dot.py", *inputs, "--network=20Mbit,1ms", terminal=terminal)
    terminal.expect("left")
    return process


@pytest.mark.parametrize(("command", "protocol"), [("simulate", "clear"), ("run", "mascot")])
def test_json(shell, command, protocol):
    got = shell.json(command, *GAP)
    assert got["outputs"] == {"richer": True}
    assert got["private"] == {"bob": {"gap": 12}}
    assert got["stats"]["protocol"] == protocol
    assert got["stats"]["peak_mb"] > 1


def test_a_small_run_imports_nothing_that_it_has_no_use_for(shell, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    _, report = shell.start("run", *GAP).communicate()
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "cotally.lower.compiler" in imported
    ours = "io.databases", "lower.arrays.sorting", "lower.relational", "party.records", "policy"
    assert not imported & {"gzip", "hashlib", "pandas", *(f"cotally.{name}" for name in ours)}


def test_the_plan_foresees_a_partys_memory(shell):
    np.save(shell.folder / "v.npy", np.ones(100_000, int))
    options = "--protocol=lowgear", "--threads=1"
    plan = shell.json("plan", "dot.py", "--size=x=100000", "--size=y=100000", *options)
    stats = shell.json("run", "dot.py", "--input=x=v.npy", "--input=y=v.npy", *options)["stats"]
    assert plan["peak_mb"] == pytest.approx(stats["peak_mb"], rel=1 / 3)


def test_only_results_go_to_standard_output(shell):
    source = (shell.folder / "gap.py").read_text()
    shell.write("gap.py", "print('loading')\n" + source.replace("return", "print('hi'); return"))
    out, err = shell.text("run", *GAP)
    assert [line.split() for line in out.splitlines()] == [
        ["Output", "Learnt", "by", "Value"],
        ["richer", "everyone", "True"],
        ["gap", "only", "bob", "12"],
    ]
    assert err.startswith("loading\nhi\n")
    assert "mascot" in err
    assert "\x1b" not in err


def test_a_party_may_own_nothing(shell):
    shell.write("north.csv", "id,visits\n1,4\n2,9\n")
    inputs = ["--input", "visits@north=north.csv:visits", "--input", "visits@south=[1,2,3]"]
    got = shell.json("run", "pool.py", *inputs)
    assert (got["outputs"], got["private"]) == ({"total": 19}, {"auditor": {"most": 9}})


def test_a_failed_check_is_reported_and_not_the_lost_peers(shell):
    source = (shell.folder / "gap.py").read_text()
    shell.write("gap.py", source.replace("abs(a - b)", "mpc.check_range(a - b, 0, 5)"))
    message = shell.refusal("run", *GAP)
    assert "gap.py" in message
    assert message.count("\n") == 1


def test_rounding_is_one_plain_warning(shell):
    source = (shell.folder / "dot.py").read_text()
    shell.write("dot.py", source.replace("Int(-1000, 1000)", "Real(0, 9, decimals=1)"))
    out, err = shell.text(
        "simulate", "dot.py", "--input=x=[1.25,2.35]", "--input=y=[1,1]", "--json"
    )
    assert '"dot": 3.6' in out
    assert err.startswith("Warning: ")
    assert err.count("\n") == 1


def test_encoding(shell):
    (shell.folder / "x.csv").write_bytes("Größe\n2\n3\n".encode("cp1252"))
    inputs = ["--input", "x=x.csv:Größe", "--input", "y=[1,1]", "--encoding", "cp1252"]
    assert shell.json("simulate", "dot.py", *inputs)["outputs"] == {"dot": 5}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gap.py", "--input", "a=1"], "nothing is given for b: add --input b=VALUE"),
        ([*GAP, "--input", "a@alice=2"], "--input a is given twice"),
        ([*GAP, "--input", "c=2"], "no input 'c'"),
        (["gap.py", "--input", "a@bob=1"], "belongs to alice, not to 'bob'"),
        (["gap.py", "--input", "42"], "NAME=VALUE"),
        (["pool.py", "--input", "visits=[1]"], "as in --input visits@north="),
        ([*GAP, "--state", "gap.py"], "cannot write gap.py"),
        ([*GAP, "--fast"], "--fast"),
    ],
)
def test_faulty_arguments_are_refused(shell, words, message):
    assert message in shell.refusal("run", *words)


def test_ctrl_c_ends_every_party(shell, terminal, long_run):
    os.killpg(long_run.pid, signal.SIGINT)
    assert shell.finish(long_run, code=130)[0] == ""
    terminal.expect("Interrupted.")
    assert "Traceback" not in terminal.screen
    with pytest.raises(ProcessLookupError):
        os.killpg(long_run.pid, 0)


def test_no_party_outlives_a_killed_command(long_run):
    long_run.kill()
    # Standard output stays open for as long as any of the parties lives.
    assert long_run.communicate(timeout=30)[0] == ""
