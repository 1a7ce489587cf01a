"""The record that each run appends to `runs.jsonl`."""

import errno
import hashlib
import json
import os
import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest

import cotally as mpc
from cotally import _engine

INPUTS = {"alice": "a=734521", "bob": "b=-91283"}
REVEALS = [
    {"name": "richer", "to": ["alice", "bob"], "kind": "bool", "shape": []},
    {"name": "gap", "to": ["bob"], "kind": "int", "shape": []},
]


@mpc.program(inputs={"x": mpc.Input(["alice", "bob"], mpc.Int(0, 100))})
def total(x):
    return {"total": mpc.check_range(x.sum(), 0, 100)}


def run_total(state, each=20):
    return total.run({"x": {"alice": each, "bob": each}}, state=state, protocol="mascot")


def lines_in(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def fill_disk_at(monkeypatch, event):
    write = os.write

    def failing(file, data):
        if f'"event": "{event}"'.encode() in data:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, data)

    monkeypatch.setattr(os, "write", failing)


def test_a_party_records_the_program_the_peers_and_who_learnt_what(shell):
    shell.init(*INPUTS)
    before = datetime.now(UTC)
    words = [shell.party(name, "gap.py", "--input", own, "--yes") for name, own in INPUTS.items()]
    for process in [shell.start(*each) for each in words]:
        shell.finish(process)

    started, approved, ended = lines_in(shell.folder / "bob")
    assert before < datetime.fromisoformat(ended.pop("time")) < datetime.now(UTC)
    alice = _engine.Card.load(shell.folder / "alice/alice.card")
    assert ended.pop("approved_by") == approved["approved_by"] != started["approved_by"]
    assert (ended.pop("chain")["number"], len(ended.pop("signature"))) == (3, 128)
    assert ended == {
        "version": 1,
        "id": started["id"],
        "event": "ended",
        "command": "party",
        "program": {"name": "gap", "sha256": sha256(shell.folder / "gap.py")},
        "party": "bob",
        "peers": [{"name": "alice", "fingerprint": alice.fingerprint}],
        "reveals": REVEALS,
        **{"digest": None, "params": {}, "sizes": {}, "contributors": {}},
        "ending": "completed",
        "message": None,
    }
    assert (started["event"], started["reveals"]) == ("started", [])
    assert (approved["event"], approved["reveals"]) == ("approved", REVEALS)
    assert stat.S_IMODE((shell.folder / "bob/runs.jsonl").stat().st_mode) == 0o600


def test_a_peer_that_never_comes_is_recorded(shell):
    shell.init(*INPUTS)
    shell.refusal("prepare", *shell.party("alice", "gap.py", "--timeout", 0.2)[1:], code=3)
    _, ended = lines_in(shell.folder / "alice")
    assert (ended["command"], ended["ending"], ended["reveals"]) == ("prepare", "peer failed", [])
    assert "bob" in ended["message"]


def test_local_commands_record_in_each_folder_of_the_state(shell):
    source = (shell.folder / "gap.py").read_text()
    shell.write("box.py", source.replace('{"richer": a > b,', '{"box": mpc.seal(a)}  #'))
    inputs = [f"--input={own}" for own in INPUTS.values()]
    shell.text("run", "box.py", *inputs, "--output", "box=old.sealed", "--state", "kept")
    shell.text("rekey", "old.sealed", "--out", "new.sealed", "--state", "kept")
    shell.text("simulate", "gap.py", *inputs, "--state", "kept")
    for name in INPUTS:
        ends = [line for line in lines_in(shell.folder / "kept" / name) if line["ending"]]
        assert [(end["party"], end["command"], end["program"]["sha256"]) for end in ends] == [
            (name, "run", sha256(shell.folder / "box.py")),
            (name, "rekey", None),
        ]


def test_a_run_from_python_records_a_failed_check(tmp_path):
    with pytest.raises(mpc.InputError) as failed:
        run_total(tmp_path / "new", each=70)
    ended = lines_in(tmp_path / "new/bob")[-1]
    assert (ended["ending"], ended["message"]) == ("refused", str(failed.value))
    assert ended["program"] == {"name": "total", "sha256": sha256(Path(__file__))}
    assert ended["peers"] == [{"name": "alice", "fingerprint": None}]
    assert stat.S_IMODE((tmp_path / "new/bob").stat().st_mode) == 0o700


def test_a_torn_line_spoils_no_other(tmp_path):
    run_total(tmp_path)
    file = tmp_path / "bob/runs.jsonl"
    file.write_bytes(file.read_bytes()[:-40])
    run_total(tmp_path)
    lines = file.read_text().splitlines()
    del lines[2]
    events = [json.loads(line)["event"] for line in lines]
    assert events == ["started", "approved", "started", "approved", "ended"]


@pytest.mark.parametrize("event", ["started", "approved"])
def test_no_run_starts_without_its_record(tmp_path, monkeypatch, event):
    fill_disk_at(monkeypatch, event)
    with pytest.raises(mpc.InputError, match=r"runs\.jsonl: No space"):
        run_total(tmp_path)
    assert not list(tmp_path.glob("*/stock"))


def test_the_result_stands_without_the_closing_line(tmp_path, monkeypatch):
    fill_disk_at(monkeypatch, "ended")
    with pytest.warns(UserWarning, match="does not say how this run ended"):
        assert run_total(tmp_path)["total"] == 40
