"""From contributors' files to a sealed table, and on to a fresh key, between separate parties."""

import hashlib
import json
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


def digest(shell, name):
    return hashlib.sha256((shell.folder / name).read_bytes()).hexdigest()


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
        _, shown = shell.finish(process)
        assert digest(shell, "a.sealed") in shown
        assert digest(shell, "a.new") in shown
    for key in old_keys:
        key.unlink()
    for party in both(shell, query, "--input=box={}.new", "--json"):
        out, shown = shell.finish(party)
        assert json.loads(out)["outputs"] == {"most": 300}
        assert f"box has the SHA-256 {digest(shell, 'a.new')}" in shown
        assert 'the output "box" of the program "tally"' in shown
        assert digest(shell, "tally.py") in shown
    assert "sealing" in shell.refusal(*shell.party("a", query, "--input=box=a.sealed", "--yes"))


def test_every_bad_file_at_any_party_is_named_to_both_as_text(survey):
    submit(survey, 1, "at_b/late.sub")
    junk = [f"{'long' * 50}{at}\x1b[8m\n" for at in range(400)]
    for name in junk:
        survey.write(f"at_a/{name}", "junk")
    for err in refusals(survey):
        assert "is missing or different at a" in err
        assert all(f"{ascii(name)[1:-1]} is not a submission" in err for name in junk)
        assert "\x1b" not in err


def test_the_roster_and_the_least_number_are_required(survey):
    assert all("has 2 submissions, and needs 3" in err for err in refusals(survey))
    submit(survey, 1, "at_a/unsigned.sub")
    submit(survey, 1, "at_a/second.sub", "--dir", "mill")
    for err in refusals(survey, "--roster=roster"):
        assert "unsigned.sub is not signed by anyone on the roster" in err
        assert "has 2 submissions, and needs 3" in err  # The mill counts once.


def test_no_other_file_is_overwritten(survey):
    words = "submit", "tally.py", *CARDS, "--input", "pay=1", "--out", "tally.py"
    assert "replaces no file" in survey.refusal(*words)
    submit(survey, 1, "sent.sub")
    assert "holds a submission" in survey.refusal(*words[:-1], "sent.sub")
    survey.write("old.sealed", "the only copy")
    words = "simulate", "tally.py", "--input", "pay=[1,2]", "--output"
    assert "holds sealed data" in survey.refusal(*words, "box=old.sealed", "--state", "keys")
    assert "needs a state" in survey.refusal(*words, "box=new.sealed")
