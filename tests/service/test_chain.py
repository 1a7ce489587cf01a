"""`records --verify` notices what was done to a record, and lets a crash pass."""

import json
import os
import shutil
from pathlib import Path

import pytest

import cotally as mpc
from cotally import _engine
from cotally.cli.records import records
from cotally.cli.status import status
from cotally.party import chain
from cotally.party.records import record_decision
from cotally.service.folder import Folder

STORED = Path(__file__).parent.parent / "stored"
RELEASED = (STORED / "1/lowgear/a/runs.jsonl").read_bytes()


def add(folder, count=1):
    for _ in range(count):
        record_decision(folder, "approval", "approve", {"runs": 150})


def verify(folder, archives=(), heads=()):
    return records(folder, True, archives, heads).data()


def edit(folder, change):
    lines = (folder / "runs.jsonl").read_bytes().splitlines(keepends=True)
    (folder / "runs.jsonl").write_bytes(b"".join(change(lines)))


@pytest.fixture
def folder(tmp_path):
    """With three lines of the first release, and four signed ones."""
    _engine.Identity.create(tmp_path / "a", "a", "")
    (tmp_path / "a/runs.jsonl").write_bytes(RELEASED)
    assert verify(tmp_path / "a")["unsigned"] == 3
    add(tmp_path / "a", 4)
    return tmp_path / "a"


CHANGES = {
    "altered": lambda x: [*x[:4], x[4].replace(b'"runs": 150', b'"runs": 151'), *x[5:]],
    "last altered": lambda x: [*x[:-1], x[-1].replace(b'"runs": 150', b'"runs": 151')],
    "old altered": lambda x: [x[0].replace(b"product", b"produce"), *x[1:]],
    "old removed": lambda x: x[1:],
    "removed": lambda x: x[:4] + x[5:],
    "swapped": lambda x: [*x[:4], x[5], x[4], x[6]],
    "repeated": lambda x: [*x, x[-1]],
    "inserted": lambda x: [*x[:5], b"\n", *x[5:]],
    "unsigned added": lambda x: [*x, x[0]],
    "signature stripped": lambda x: [*x[:-1], x[-1].partition(b', "chain"')[0] + b"}\n"],
    "truncated": lambda x: x[:-1],
    "truncated within a line": lambda x: [*x[:-1], x[-1][:50]],
    "only the old left": lambda x: x[:3],
    "emptied": lambda x: [],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed_and_later_lines_do_not_hide_it(folder, change):
    assert verify(folder)["signed"] == 4
    edit(folder, CHANGES[change])
    for _ in range(2):
        with pytest.raises(mpc.CheatingDetected, match="altered"):
            verify(folder)
        add(folder)


@pytest.mark.parametrize("head", [None, b"{}"])
def test_so_is_a_truncation_that_takes_the_head_along(folder, head):
    edit(folder, lambda lines: lines[:-1])
    (folder / "runs.head").write_bytes(head) if head else (folder / "runs.head").unlink()
    for _ in range(2):
        with pytest.raises(mpc.CheatingDetected, match=r"runs\.head"):
            verify(folder)
        add(folder)


def test_a_noted_head_shows_that_both_files_went_back(folder, tmp_path):
    earlier = shutil.copytree(folder, tmp_path / "earlier")
    add(folder)
    head = verify(folder)["head"]
    add(folder)
    assert verify(folder, heads=[head])["signed"] == 6
    add(earlier, 2)
    with pytest.raises(mpc.CheatingDetected, match="no line with the head"):
        verify(earlier, heads=[head])


def test_a_crash_is_no_alteration(folder):
    head = (folder / "runs.head").read_bytes()
    add(folder)
    (folder / "runs.head").write_bytes(head)
    edit(folder, lambda lines: [*lines, lines[-1][:70]])
    assert verify(folder)["cut_short"] == 1
    add(folder)
    edit(folder, lambda lines: [*lines[:-1], lines[-1].rstrip()])
    add(folder)
    assert (verify(folder)["signed"], verify(folder)["cut_short"]) == (7, 1)


def test_an_archive_is_checked_with_what_follows_it(folder, tmp_path):
    os.rename(folder / "runs.jsonl", archive := tmp_path / "old.jsonl")
    for signed in (4, 5):
        with pytest.raises(mpc.CheatingDetected, match="--archive"):
            verify(folder)
        assert verify(folder, [archive])["signed"] == signed
        add(folder)


def test_not_even_the_owner_can_make_up_a_peers_approval(folder):
    key = _engine.Identity.ephemeral("b", "").card.signing_key.hex()
    approval = {"party": "b", "key": key, "head": str(chain.START), "signed": "00" * 64}
    record_decision(folder, "approved", "serve", {"request": {}, "approvals": [approval]})
    with pytest.raises(mpc.CheatingDetected, match="b has not signed"):
        verify(folder)


def test_the_stored_record_state_and_result_open(tmp_path):
    folder = shutil.copytree(STORED / "3/served", tmp_path / "south")
    assert verify(folder)["signed"] == 4
    approval, run = records(folder, False, (), ()).data()["records"]
    assert (approval["runs"], run["request"]["from"], run["ending"]) == (2, "north", "completed")
    found = status(folder).data()
    assert ([x["runs"] for x in found["approvals"]], len(found["pending"])) == ([1], 1)
    assert Folder(folder).read_result(run["job"])["result"]["outputs"] == {"total": 330}

    state = json.loads((folder / "service/state.json").read_text())
    (folder / "service/state.json").write_text(json.dumps(state | {"version": 2}))
    with pytest.raises(mpc.InputError, match="newer version"):
        status(folder)
