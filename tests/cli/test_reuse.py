"""A party holds its peers to the submissions that it has used, whatever they do."""

import json
import runpy
import shutil
import subprocess
import sys

import pytest

SURVEY = """\
import cotally as mpc

@mpc.program(parties=["a", "b"], inputs={"pay": mpc.Input(mpc.CLIENTS, mpc.Int(0, 999), (None,))})
def survey(pay):
    return {"total": mpc.check_range(pay.sum(), 0, 999), "first": pay[0]}
"""
# What party a changes in its own copy of cotally.
SPOILS = """
from cotally.lower.submissions import circuits
honest, calls = circuits.shares_in, iter(range(99))
circuits.shares_in = lambda part, *rest: honest(part if next(calls) else bytes(32), *rest)
"""
FORGETS = """
from cotally.party.history import History
History._read = lambda _: iter(())
"""
LEAVES = """
from cotally.party.job import Job
Job.run_party = lambda _job, _party, session, *_: (session.decline(), exit(1))
"""


class Survey:
    def __init__(self, shell):
        self.shell, self.inbox = shell, shell.folder / "inbox"
        shell.init("a", "b")
        self.inbox.mkdir()
        self.load(SURVEY)

    def load(self, source):
        path = self.shell.folder / self.shell.write("survey.py", source)
        self.program = runpy.run_path(str(path))["survey"]
        for at, pay in enumerate([1, 10, 100, 200]):
            self.submit(f"{at}.sub", [pay])

    def submit(self, name, rows):
        cards = [self.shell.folder / party / f"{party}.card" for party in "ab"]
        (self.inbox / name).write_bytes(self.program.submit({"pay": rows}, cards))

    def words(self, party, *more):
        return self.shell.party(party, "survey.py", "--input=pay=inbox", "--json", *more)

    def run(self, code=0, again="", a_does=""):
        """Gives b's outputs, or its messages if it has none."""
        words = {x: self.words(x, "--yes", *["--again"] * (x in again)) for x in "ab"}
        script = f"{a_does}\nimport runpy\nrunpy.run_module('cotally', run_name='__main__')"
        first = subprocess.Popen(
            [sys.executable, "-c", script, *words["a"]],
            cwd=self.shell.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.shell.processes.append(first)
        out, err = self.shell.finish(self.shell.start(*words["b"]), code)
        self.shell.finish(first, 1 if a_does == LEAVES else code)
        assert bool(out) == (code == 0)
        return json.loads(out)["outputs"] if out else err


@pytest.fixture
def survey(shell):
    return Survey(shell)


def test_an_overlap_needs_again_at_every_party_even_if_one_remembers_nothing(survey):
    assert survey.run()["total"] == 311
    (survey.inbox / "3.sub").unlink()
    (survey.inbox / "2.sub").rename(survey.inbox / "renamed.sub")
    shutil.rmtree(survey.shell.folder / "b/stock", ignore_errors=True)
    assert "--again" in survey.run(2, again="a", a_does=FORGETS)
    assert "a did not" in survey.run(2, again="b", a_does=FORGETS)
    assert survey.run(again="ab")["total"] == 111


def test_the_first_party_cannot_reorder_a_rerun(survey):
    assert survey.run()["first"] == 1
    (survey.inbox / "0.sub").rename(survey.inbox / "last.sub")
    assert survey.run()["first"] == 1
    assert "content or order" in survey.run(2, a_does=FORGETS)


def test_a_spoilt_first_run_is_forgotten_but_a_spoilt_rerun_frees_nothing(survey):
    survey.submit("4.sub", [5])
    assert survey.run(a_does=SPOILS)["total"] == 315
    refusal = survey.run(2, a_does=SPOILS)
    assert "1.sub was altered" in refusal
    assert "--again" in refusal
    (survey.inbox / "1.sub").unlink()
    assert "--again" in survey.run(2, a_does=FORGETS)


@pytest.mark.parametrize(
    ("pay", "a_does", "code", "ending"), [(5, LEAVES, 3, "a "), (999, "", 2, "check_range")]
)
def test_a_run_that_ends_in_any_other_way_counts(survey, pay, a_does, code, ending):
    survey.submit("4.sub", [pay])
    assert ending in survey.run(code, a_does=a_does)
    (survey.inbox / "4.sub").unlink()
    assert "--again" in survey.run(2, a_does=FORGETS)


def test_a_run_that_one_party_declines_does_not_count(survey, terminal):
    shell = survey.shell
    asked = shell.start(*survey.words("a"), terminal=terminal)
    eager = shell.start(*survey.words("b", "--yes"))
    terminal.expect("Run this program?")
    terminal.type("n\n")
    shell.finish(asked, 2)
    shell.finish(eager, 3)
    assert not list(shell.folder.glob("?/used-submissions/*"))


def test_files_without_rows_do_not_make_up_the_number(survey):
    for name in ("0.sub", "1.sub"):
        survey.submit(name, [])
    assert "has 2 submissions with rows, and needs 3" in survey.run(2)


def test_the_same_files_do_not_serve_a_program_whose_import_has_changed(survey):
    shell = survey.shell
    source = SURVEY.replace("pay[0]", 'pay[__import__("helper").ROW]')
    survey.load(source)
    shell.write("helper.py", "ROW = 0")
    assert survey.run()["first"] == 1
    shell.write("helper.py", "ROW = -1")
    assert "computed something else" in survey.run(2)
