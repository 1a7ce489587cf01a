"""`mpc.Align` between parties on loopback, from the command and from Python."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import cotally as mpc
from cotally.party.alignment import Alignment

STUDY = Path(__file__).parents[1] / "stored/3/aligned.study"
# Made up. The stored study gives the mean income by degree.
FILES = {
    "study.csv": "person,degree\nk,none\nm,master\nn,master\np,none\nq,none\n",
    "tax.csv": "person,income\nq,30\nz,1000\nm,7\nk,10\n",
}
MEANS = {"none": 20.0, "master": 7.0}
INPUTS = {"a": ["--input=study=study.csv"], "b": ["--input=tax=tax.csv"], "c": []}


@pytest.fixture
def shell(shell):
    for name, text in FILES.items():
        shell.write(name, text)
    shell.init(*"abc")
    return shell


def records(shell, party):
    return [*map(json.loads, (shell.folder / party / "runs.jsonl").read_text().splitlines())]


def take_part(shell, job, approvals, **options):
    """Gives each party's result or error."""
    values = {
        "a": {"study": shell.folder / "study.csv"},
        "b": {"tax": shell.folder / "tax.csv"},
        "c": {},
    }

    def party(name):
        peers = [shell.folder / x / f"{x}.card" for x in "abc" if x != name]
        place = {"dir": shell.folder / name, "peers": peers, "listen": shell.addresses[name]}
        try:
            return job.party(values[name], approve=approvals.get(name, True), **place, **options)
        except mpc.Error as error:
            return error

    with ThreadPoolExecutor(3) as pool:
        return dict(zip("abc", pool.map(party, "abc"), strict=True))


def test_a_stored_study_runs_in_processes(shell):
    shell.json("run", STUDY, *INPUTS["a"], *INPUTS["b"], "--output=means=means.csv")
    assert pd.read_csv(shell.folder / "means.csv", index_col=0)["means"].to_dict() == MEANS


def test_a_repeated_key_is_refused_before_connecting(shell):
    shell.write("tax.csv", FILES["tax.csv"] + "z,5\n")
    for words in (["check", STUDY], shell.party("b", STUDY, "--yes")):
        assert "the rows 2 and 5" in shell.refusal(*words, *INPUTS["b"])
    assert "each learn which values of person" in shell.refusal(*shell.party("c", STUDY))


def test_material_that_was_prepared_for_the_whole_tables_serves_the_common_rows(shell):
    sizes = "--size=study=5", "--size=tax=4"
    for each in [shell.start("prepare", *shell.party(x, STUDY, *sizes)[1:]) for x in "abc"]:
        shell.finish(each)
    asked = []
    results = take_part(shell, mpc.load(STUDY), {"c": lambda plan: not asked.append(plan)})
    assert all(result["means"].to_dict() == MEANS for result in results.values())
    assert results["c"].stats["bytes_sent"] < 200_000, "the stock was not used"
    (plan,) = asked
    assert "each learn which values of person" in plan.summary()
    ended = records(shell, "c")[-1]
    assert ended["align"] == {"tables": ["study", "tax"], "on": ["person"], "common": 3}


def test_nothing_is_aligned_if_a_third_party_declines(shell, monkeypatch):
    found, with_peers = [], Alignment.with_peers
    monkeypatch.setattr(Alignment, "with_peers", lambda *given: found.append(with_peers(*given)))
    results = take_part(shell, mpc.load(STUDY), {"c": lambda _: False})
    assert all(isinstance(result, mpc.Error) for result in results.values())
    assert "declined" in str(results["a"]) + str(results["b"])
    assert not found


def test_a_party_is_asked_again_if_the_common_rows_change_the_plan(shell):
    def job(study, tax):
        return {"z": tax["income"].sum() if len(tax) > 3 else tax["income"]}

    stored, asked = mpc.load(STUDY)._declaration, []
    program = mpc.program(stored.inputs, parties=stored.parties, align=stored.align)(job)

    def unless_row_level(plan):
        asked.append(plan.summary())
        return not plan.to_dict()["warnings"]

    results = take_part(shell, program, {"b": unless_row_level})
    assert "declined once the tables were aligned" in str(results["b"])
    assert all(isinstance(results[party], mpc.PeerError) for party in "ac")
    assert ["3 rows in common" in summary for summary in asked] == [False, True]
