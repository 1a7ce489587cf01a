"""One service, whose peer is absent, floods it, or sends what it should not."""

import hashlib
import os

import pytest
from service.support import Consortium, until

import cotally as mpc
from cotally.cli.service.wording import paragraphs
from cotally.options import Options
from cotally.service import limits, proposals
from cotally.service.folder import Folder, new_job
from cotally.service.meeting import Bid, Meeting
from cotally.service.proposals import YES, Proposal
from cotally.service.settings import Settings
from cotally.service.state import empty
from cotally.study.file import START

PARTIES = ["north", "south"]


@pytest.fixture(scope="module")
def south(tmp_path_factory, state_homes):
    pair = Consortium(tmp_path_factory.mktemp("alone"), *PARTIES)
    pair.start("south")
    until(lambda: "serving" in pair.log("south"))
    yield pair
    pair.close()


@pytest.fixture(autouse=True)
def forgiven(south):
    with Folder(south.root / "south").changing() as state:
        state["fruitless"] = {}


def meet(pair):
    """As north."""
    folder, peers = Folder.owned(pair.root / "north"), {"south": pair.root / "south/south.card"}
    options = Options.parse({"timeout": 60})
    settings = Settings(folder, "north", peers, pair.shell.addresses["north"], options, 0, print)
    return Meeting(settings, PARTIES, None), folder


def propose(pair, data, sent=None, **changes):
    """Gives south's answer."""
    meeting, folder = meet(pair)
    try:
        if meeting.round(Bid("", PARTIES), [], print).ignored_by:
            return "ignored"
        digest = hashlib.sha256(data).hexdigest()
        own = Proposal("run", new_job(), "north", PARTIES, digest, len(data), {"times": 1})
        folder.study(digest).write_bytes(sent or data)
        meeting.swap((own := own._replace(**changes))._asdict())
        answers = proposals.answer(meeting, folder, own, YES)
        meeting.finish()
        return answers.refusals.get("south", YES)
    finally:
        meeting.leave()


def held(pair):
    return sorted(path.name for path in (pair.root / "south/service/studies").iterdir())


def test_a_flood_of_studies_fills_only_its_allowance_and_is_then_ignored(south):
    before = held(south)
    answers = [propose(south, START + bytes([x])) for x in range(limits.MOST_PENDING + 1)]
    assert answers == ["unapproved"] * limits.MOST_PENDING + ["full"]
    pending = south.status("south")["pending"]
    assert len(pending) == len(held(south)) - len(before) == limits.MOST_PENDING

    folder = Folder(south.root / "south")
    until(lambda: folder.read()["fruitless"]["north"]["count"] == len(answers))
    with folder.changing() as state:
        state["fruitless"]["north"]["count"] = limits.MOST_FRUITLESS_AN_HOUR - 1
    assert [propose(south, START), propose(south, START)] == ["full", "ignored"]
    for each in pending:
        south.approve("south", each["digest"], revoke=True)
    assert held(south) == before


def test_pending_studies_are_bounded_in_bytes_and_by_the_disk(south, monkeypatch):
    folder, state, half = Folder(south.root / "south"), empty(), limits.MOST_PENDING_BYTES // 2
    offers = [("a", "1", half), ("a", "2", half), ("a", "3", 1), ("b", "3", half)]
    got = [limits.list_as_pending(folder, state, *offer, {}) for offer in offers]
    assert got == [True, True, False, True]
    # Asking again with other values frees no room.
    folder.study("1").touch()
    assert limits.list_as_pending(folder, state, "a", "1", 1, {"times": 2})
    folder.study("1").unlink()
    assert not limits.list_as_pending(folder, state, "a", "4", 1, {})
    monkeypatch.setattr(limits, "SPARE_DISK_BYTES", 2**80)
    assert not limits.list_as_pending(folder, state, "c", "4", 1, {})


@pytest.mark.parametrize(
    "changes",
    [
        {"sent": START + b"other"},
        {"digest": "../../private.key"},
        {"params": {"times": "1" * 9000}},
        {"params": {"times": float("nan")}},
    ],
)
def test_a_malformed_proposal_leaves_nothing(south, changes):
    before = held(south)
    with pytest.raises(mpc.PeerError):
        propose(south, START + b"first", **changes)
    assert (held(south), south.status("south")["pending"]) == (before, [])


def test_the_values_that_a_peer_asks_for_stay_text(south):
    assert propose(south, START, params={"a": "1 b=2\x1b[2J", "c": 3}) == "unapproved"
    [pending] = (found := south.status("south"))["pending"]
    assert paragraphs(found)[-1].endswith("'a=1 b=2\\x1b[2J' c=3")
    south.approve("south", pending["digest"], revoke=True)


def test_a_peer_cannot_stretch_an_approval(south):
    digest = south.approve("south", study := south.study())["digest"]
    data = study.read_bytes()
    assert propose(south, data, params={"times": 10}) == "unfit"
    assert propose(south, data, kind="prepare") == "unwanted"
    Folder(south.root / "south").study(digest).write_bytes(south.study().read_bytes())
    assert propose(south, data) == "unfit"
    assert south.runs_left("south", digest) == 1


def test_an_approval_counts_only_with_its_signature(south, monkeypatch):
    south.approve("south", study := south.study())
    monkeypatch.setattr(proposals, "approval_text", lambda *_: b"another request")
    with pytest.raises(mpc.PeerError):
        propose(south, study.read_bytes())
    until(lambda: "north has not signed" in south.log("south"))


def test_a_request_waits_for_an_absent_peer_in_a_bounded_queue(south):
    study, folder = south.study(), Folder(south.root / "south")
    with pytest.raises(mpc.PeerError, match="north"):
        south.request("south", study, timeout=0.1)
    assert south.status("south")["service"]["queued"] == 0
    waiting = south.request_later("south", study)
    [request] = until(lambda: folder.read()["queue"])
    with folder.changing() as state:
        state["queue"] += [{**request, "id": new_job()} for _ in range(limits.MOST_QUEUED - 1)]
    with pytest.raises(mpc.InputError, match="queue is full"):
        south.request("south", study)
    south.approve("south", study, revoke=True)
    assert "withdrawn" in str(waiting.exception(60))


def test_health_and_what_cannot_be_served(south):
    assert (
        "is waiting"
        in south.shell.finish(south.shell.start("status", "--dir=south", "--check"), 3)[0]
    )
    with pytest.raises(mpc.InputError, match="already running"):
        Folder.owned(south.root / "south").claim()
    with pytest.raises(mpc.InputError, match="no service is running"):
        south.request("north", south.study())
    with pytest.raises(mpc.ProgramError, match="is not a study"):
        south.approve("south", south.root / "south/policy.toml")
    with pytest.raises(mpc.InputError, match="has passed"):
        south.approve("south", south.study(), until="2020-01-01")
    assert not os.listdir(south.root / "north/service/results")
