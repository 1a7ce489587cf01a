"""Two services: approvals, refusals, cheating, and a kill at each point of a job."""

import json
import os
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from conftest import PATIENCE
from service.support import Consortium, until

import cotally as mpc
from cotally.cli.service import decisions
from cotally.service.folder import Folder


@pytest.fixture(scope="module")
def services(tmp_path_factory, state_homes):
    pair = Consortium(tmp_path_factory.mktemp("pair"), "north", "south")
    for name in ("north", "south"):
        pair.start(name, "--stock=0")
    yield pair
    pair.close()


@pytest.fixture
def pair(services):
    services.await_idle()
    return services


def test_a_study_is_pending_and_then_runs_as_often_as_it_was_approved(pair):
    study = pair.study()
    with pytest.raises(mpc.PeerError, match="south has not approved"):
        pair.request("north", study)
    [pending] = pair.status("south")["pending"]
    assert (pending["from"], Path(pending["file"]).read_bytes()) == ("north", study.read_bytes())
    digest = pair.approve("south", study, runs=2)["digest"]
    assert (digest, pair.status("south")["pending"]) == (pending["digest"], [])

    at_once = [pair.request_later("north", study) for _ in range(3)]
    refusals = [error for each in at_once if (error := each.exception(PATIENCE))]
    assert ["has had all the runs" in str(each) for each in refusals] == [True]
    got = next(each.result() for each in at_once if not each.exception())
    assert (got["outputs"], got["private"]) == ({"total": 330}, {})
    kept = [each["result"]["private"] for each in pair.results("south", digest)]
    assert kept == [{"south": {"mine": 90500}}] * 2

    first, second = pair.runs("south", digest)
    assert first["time"] < second["time"]
    assert (second["request"]["from"], second["ending"]) == ("north", "completed")
    assert [each["party"] for each in second["approvals"]] == ["north", "south"]
    assert second["approved_by"]["command"] == "approve"
    assert pair.runs("north", digest)[0]["approved_by"]["command"] == "request"
    # A request approves one run, and none that a peer asks for.
    with pytest.raises(mpc.PeerError, match="north has not approved"):
        pair.request("south", study)


def test_an_approval_ends_by_date_parameter_or_revocation(pair):
    study = pair.study()
    digest = pair.approve("south", study, until="2999-01-01", params=["times=2"])["digest"]
    assert pair.request("north", study, "times=2")["outputs"] == {"total": 660}
    with pytest.raises(mpc.PeerError, match="other values"):
        pair.request("north", study, "times=3")
    pending = {x["digest"]: x["params"] for x in pair.status("south")["pending"]}
    assert pending[digest] == {"times": 3}
    with pytest.raises(mpc.InputError, match="times"):
        pair.request("north", study, "times=10")
    with Folder(pair.root / "south").changing() as state:
        state["approvals"][digest]["until"] = (datetime.now(UTC) - timedelta(0, 1)).isoformat()
    with pytest.raises(mpc.PeerError, match="a date that has passed"):
        pair.request("north", study, "times=2")
    pair.approve("south", study, revoke=True)
    with pytest.raises(mpc.PeerError, match="has not approved"):
        pair.request("north", study, "times=2")
    assert len(pair.runs("south", digest)) == 1


def test_the_command_writes_outputs_and_loads_no_numpy(pair, monkeypatch):
    pair.approve("north", study := pair.study())
    words = "request", study, "--dir=south"
    assert "also an input" in pair.shell.refusal(*words, "--output=total=south/pay.csv")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    out, err = pair.shell.text(*words, "--output=mine=mine.json")
    assert ("330" in out, "(written to mine.json)" in out, "numpy" in err) == (True, True, False)
    assert json.loads((pair.root / "mine.json").read_text()) == 90500
    assert stat.S_IMODE((pair.root / "mine.json").stat().st_mode) == 0o600


def test_a_bad_input_costs_no_approval_and_its_cause_stays_with_its_owner(pair):
    digest = pair.approve("south", study := pair.study())["digest"]
    (data := pair.root / "south/pay.csv").write_text("pay\n77777\n")
    with pytest.raises(mpc.PeerError, match="south could not start") as refused:
        pair.request("north", study)
    data.write_text("pay\n300\n")
    assert "77777'" in until(lambda: pair.results("south", digest))[0]["error"]
    assert "77777'" not in str(refused.value) + pair.log("south")
    assert pair.runs_left("south", digest) == 1


@pytest.mark.parametrize("faults", [[], ["halting kill-job"]])
def test_after_cheating_nothing_runs_until_a_person_resumes(pair, faults):
    pair.approve("north", study := pair.study())
    digest = pair.approve("south", study, runs=9)["digest"]
    pair.fault("south", "computing cheat", *faults)
    with pytest.raises(mpc.PeerError):
        pair.request("north", study)
    with pytest.raises(mpc.PeerError, match="south has halted"):
        pair.request("north", study)
    with pytest.raises(mpc.CheatingDetected, match="cotally resume"):
        pair.request("south", study)
    assert pair.status("south")["service"]["state"] == "halted"
    assert decisions.resume(pair.root / "south").data() == {"resumed": ["north"]}
    assert pair.request("south", study)["outputs"] == {"total": 330}
    assert [x["ending"] for x in pair.runs("south", digest)] == ["cheating detected", "completed"]


@pytest.mark.parametrize(
    ("victim", "fault", "error", "runs", "results"),
    [
        ("south", "answering kill-job", None, 1, 2),
        ("north", "reading kill-job", "No secret had moved", 0, 0),
        ("north", "reading kill-service", None, 1, 2),
        ("north", "computing kill-service", "The run counts", 1, 0),
        ("south", "storing kill-job", None, 1, 2),
        ("north", "recording kill-service", None, 1, 2),
        ("north", "closing kill-job", None, 1, 2),
        ("south", "computing kill-parent", None, 1, 2),
        ("north", "computing stop-parent", None, 1, 2),
    ],
)
def test_a_kill_repeats_no_run_and_leaves_an_answer(pair, victim, fault, error, runs, results):
    digest = pair.approve("south", study := pair.study(), runs=5)["digest"]
    pair.fault(victim, fault)
    answer = pair.request_later("north", study)
    if not fault.endswith("job"):
        pair.restart(victim)
    if error:
        assert error in str(answer.exception(PATIENCE))
    else:
        assert answer.result(PATIENCE)["outputs"] == {"total": 330}
    # Jobs are served in order, so any repeat would have come before this one.
    with pytest.raises(mpc.PeerError, match="has not approved"):
        pair.request("north", other := pair.study())
    pair.approve("south", other, revoke=True)

    assert (pair.root / f"{victim}.fault").read_text() == ""
    assert pair.runs_left("south", digest) == 5 - runs
    for name in ("north", "south"):
        assert sum(bool(each["reveals"]) for each in pair.runs(name, digest)) == runs
        assert pair.status(name)["service"]["queued"] == 0
    kept = [*pair.results("north", digest), *pair.results("south", digest)]
    assert [x["result"]["outputs"] for x in kept if "result" in x] == [{"total": 330}] * results


@pytest.mark.parametrize("fault", ["showing fail", "showing kill-job"])
def test_outputs_outlive_a_failure_to_write_their_files(pair, fault):
    digest = pair.approve("north", study := pair.study())["digest"]
    pair.fault("south", fault)
    asked = pair.shell.start("request", study, "--dir=south", "--output=mine=lost.json")
    out, err = pair.shell.finish(asked, code=1)
    assert ("330" in out, "wrote no files" in err) == (True, True)
    [kept] = pair.results("south", digest)
    assert kept["result"]["private"] == {"south": {"mine": 90500}}
    pair.await_idle()
    assert not [*(pair.root / "south/service/results").glob("*.outputs")]


def test_only_the_owner_can_approve_or_request(pair, monkeypatch):
    study, folder = pair.study(), pair.root / "north"
    acts = (pair.approve, pair.request, lambda *_: decisions.resume(folder))
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
        for act in acts:
            with pytest.raises(mpc.InputError, match="who owns"):
                act("north", study)
    (folder / "service").chmod(0o770)
    for act in acts:
        with pytest.raises(mpc.InputError, match="chmod 700"):
            act("north", study)
    (folder / "service").chmod(0o700)
