"""From contributors' files to a sealed table, and on to a fresh key, between separate parties."""

import shutil

import pytest

TALLY = """\
import cotally as mpc

@mpc.program(parties=["a", "b"], inputs={"pay": mpc.Input(mpc.CLIENTS, mpc.Int(0, 999))})
def tally(pay):
    return {"total": pay.sum(), "box": mpc.seal(pay)}
"""
QUERY = """\
import cotally as mpc

@mpc.program(parties=["a", "b"], inputs={"box": mpc.Sealed(mpc.Int(0, 999), shape=(None,))})
def query(box):
    return {"most": box.max()}
"""
CARDS = "--peer=a/a.card", "--peer=b/b.card"


@pytest.fixture
def survey(shell):
    """Each party has its own copy of two signed submissions."""
    shell.init("a", "b")
    shell.write("tally.py", TALLY)
    for folder in ("at_a", "roster"):
        (shell.folder / folder).mkdir()
    for name, pay in (("mill", 300), ("port", 45)):
        shell.text("init", name, "--dir", name)
        shutil.copy(shell.folder / name / f"{name}.card", shell.folder / "roster")
        submit(shell, pay, f"at_a/{name}.sub", "--dir", name)
    shutil.copytree(shell.folder / "at_a", shell.folder / "at_b")
    return shell


def submit(shell, pay, out, *more):
    shell.text("submit", "tally.py", *CARDS, "--input", f"pay={pay}", "--out", out, *more)


def both(shell, program, *words):
    return [
        shell.start(*shell.party(name, program, "--yes", *(w.format(name) for w in words)))
        for name in "ab"
    ]


def refusals(shell, *words):
    parties = both(shell, "tally.py", "--input=pay=at_{}", *words)
    endings = [shell.finish(party, code=2) for party in parties]
    assert not any(out for out, _ in endings)
    return [err for _, err in endings]


def test_submit_tally_seal_rekey_and_query(survey):
    shell, query = survey, survey.write("query.py", QUERY)
    (shell.folder / "at_b/mill.sub").rename(shell.folder / "at_b/z.sub")
    flags = "--input=pay=at_{}", "--output=box={}.sealed", "--roster=roster", "--least=2", "--json"
    for party in both(shell, "tally.py", *flags):
        got = shell.answer(party)
        assert (got["outputs"]["total"], got["contributors"]) == (345, {"pay": ["mill", "port"]})

    old_keys = list(shell.folder.glob("?/sealing/*.key"))
    rekeys = [
        shell.start("rekey", *shell.party(name, "a.sealed", "--yes", f"--out={name}.new")[1:])
        for name in "ab"
    ]
    for process in rekeys:
        shell.finish(process)
    for key in old_keys:
        key.unlink()
    parties = both(shell, query, "--input=box={}.new", "--json")
    assert [shell.answer(party)["outputs"] for party in parties] == [{"most": 300}] * 2
    assert "sealing" in shell.refusal(*shell.party("a", query, "--input=box=a.sealed", "--yes"))


def test_a_submission_that_only_one_party_holds_is_named_to_both(survey):
    submit(survey, 1, "at_b/late.sub")
    assert all("late.sub" in err for err in refusals(survey))


def test_the_roster_and_the_least_number_are_required(survey):
    assert all("from 3 to" in err for err in refusals(survey, "--roster=roster", "--least=3"))
    submit(survey, 1, "at_a/unsigned.sub")
    submit(survey, 1, "at_a/second.sub", "--dir", "mill")
    for err in refusals(survey, "--roster=roster"):
        assert "unsigned.sub is not signed by anyone on the roster" in err
        assert "second.sub and mill.sub are signed by the same contributor" in err


def test_no_other_file_is_overwritten(survey):
    words = "submit", "tally.py", *CARDS, "--input", "pay=1", "--out", "tally.py"
    assert "replaces no file" in survey.refusal(*words)
    submit(survey, 1, "sent.sub")
    assert "holds a submission" in survey.refusal(*words[:-1], "sent.sub")
    survey.write("old.sealed", "the only copy")
    words = "simulate", "tally.py", "--input", "pay=[1,2]", "--output"
    assert "holds sealed data" in survey.refusal(*words, "box=old.sealed", "--state", "keys")
    assert "needs a state" in survey.refusal(*words, "box=new.sealed")
