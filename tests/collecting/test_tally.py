"""Which submissions count, among honest parties and against one that cheats. Party b is honest."""

import json
import shutil
from types import SimpleNamespace

import pytest
from collecting.surveys import PAY, PAYS, Survey

import cotally as mpc
from cotally.lower.submissions import circuits
from cotally.lower.submissions.files import receipt_of
from cotally.party import fetching, selection
from cotally.party.admission import Verdict
from cotally.party.alignment import Alignment
from cotally.party.configuration import Configuration
from cotally.party.invitations import Invitations
from cotally.party.turnout import turnout

pytestmark = pytest.mark.filterwarnings("ignore:.*did not count")


@pytest.fixture
def survey(tmp_path):
    return Survey(tmp_path)


def left_out(result):
    return "\n".join(result.left_out.get("pay", []))


def a_says(monkeypatch, verdict, *names):
    honest = selection.Selection._verdict

    def lie(self, digest):
        is_victim = self._own == "a" and self._inbox.held[digest].invited in names
        return verdict if is_victim else honest(self, digest)

    monkeypatch.setattr(selection.Selection, "_verdict", lie)


def test_each_party_fetches_what_it_lacks_and_stores_none_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr("cotally.party.exchange._MESSAGE_BYTES", 700)  # Files span messages.
    survey = Survey(tmp_path, "abc")
    survey.send("b", "mill", "shop")
    survey.send("bc", "bank")
    last = survey.send("c", "port")
    for got in survey.run():
        assert (got["total"], got.left_out) == (15, {})
        assert got.contributors == {"pay": ["bank", "mill", "shop", "port"]}
        assert got.receipts["pay"][-1] == receipt_of(last)
    assert "4 submissions, 4 of them fetched" in survey.plans["a"][0]
    assert not [*survey.inbox("a").iterdir()]


def test_bad_files_are_named_before_approval_and_in_the_record(survey):
    survey.send("a", "mill", "shop", "bank")
    survey.put("a", "junk.sub", b"junk")
    survey.put("b", "cut.sub", survey.file("port")[:-1])
    with pytest.warns(UserWarning, match="2 submissions to pay did not count"):
        results = survey.run()
    for party, got in zip("ab", results, strict=True):
        record = json.loads((survey.root / party / "runs.jsonl").read_text().splitlines()[1])
        assert (got["total"], record["left_out"]) == (7, got.left_out)
        for text in left_out(got), survey.plans[party][0]:
            assert "junk.sub is not a submission" in text
            assert "cut.sub is damaged" in text


def test_a_party_cannot_invent_contributors_around_a_victim(survey):
    survey.invite("a", "ghost", "spectre")
    survey.send("a", "mill", "ghost", "spectre")
    refusal = str(survey.run(least=3)[1])
    assert "has 1 submission, and needs 3" in refusal
    assert refusal.count("has no valid invitation code from b") == 2


def test_a_party_that_knows_no_contributor_takes_none_from_a_peer(tmp_path):
    survey = Survey(tmp_path, inviting="a")
    survey.send("a", "mill", "shop", "bank")
    assert all("b fetches none from a peer" in str(error) for error in survey.run())
    shutil.copytree(survey.inbox("a"), survey.inbox("b"), dirs_exist_ok=True)
    assert survey.run()[1]["total"] == 7


def test_a_party_that_has_lost_its_invitations_admits_no_code(survey):
    survey.send("ab", "mill", "shop", "bank")
    shutil.rmtree(survey.root / "b/invitations")
    assert "mill.sub has no valid invitation code from b" in str(survey.run()[1])


def test_the_latest_counts_whoever_holds_the_earlier(survey):
    survey.send("a", "shop", "bank", "port")
    survey.send("a", "mill", pay=100, time=1)
    survey.send("b", "mill", time=2)
    survey.invite("b", "port", revoke=True)
    got = survey.run()[1]
    assert got["total"] == 7
    assert ["no valid invitation code from b" in line for line in got.left_out["pay"]] == [True]
    own = Configuration("ab", survey.root / "b", survey.cards)
    seen = turnout(survey.study, own, {"pay": survey.inbox("a")})["pay"]
    assert [entry.name for entry in seen.submitted] == ["bank", "mill", "shop"]
    assert (seen.waiting, seen.invited, len(seen.problems)) == (["farm"], 4, 1)


def test_speaking_against_the_latest_does_not_bring_back_the_earlier(survey, monkeypatch):
    survey.send("a", "shop", "bank", "port")
    survey.send("a", "mill", pay=100, time=1)
    survey.send("a", "mill", time=2)
    honest = selection.superseded

    def superseded(held):
        held = {each.name: each for each in held}
        if "mill2.sub" not in held:  # Only a has the files under these names.
            return honest(held.values())
        return {held["mill2.sub"].digest: Verdict.REPLACED}

    monkeypatch.setattr(selection, "superseded", superseded)
    got = survey.run()[1]
    assert got["total"] == 14
    assert "from mill, is replaced by a later one from the same contributor, says a" in left_out(
        got
    )


def test_one_invitation_counts_once_whichever_codes_it_is_paired_with(survey):
    """The mill is in league with a, who also copies the shop's file under the farm's code."""
    survey.send("a", "bank")
    shop = survey.send("a", "shop")
    survey.send("a", "mill", time=2)
    survey.send("a", "port", time=1, b="mill")
    farms = Invitations(survey.root / "a", survey.study).secrets["farm"]
    survey.put("a", "z.sub", survey.spliced(shop, farms))
    got = survey.run()[1]
    assert (got["total"], got.contributors["pay"]) == (7, ["bank", "mill", "shop"])
    assert "repeats" in left_out(got)
    assert "from mill, is replaced" in left_out(got)


def test_two_of_one_contributor_at_the_same_time_are_both_left_out(survey):
    survey.send("a", "mill", time=5)
    survey.send("b", "mill", time=5, pay=9)
    assert str(survey.run()[1]).count("neither is the later") == 2


@pytest.mark.parametrize("way", ["denounces", "withholds", "denounces, with no invitations"])
def test_a_party_cannot_shrink_the_set_below_half(tmp_path, monkeypatch, way):
    survey = Survey(tmp_path, inviting="a" if "," in way else "ab")
    victims = ["port", "farm", "dock", "yard"]
    for party in "a" if "," in way else "ab":
        survey.invite(party, *victims)
    survey.send("ab", "mill", "shop", "bank", *victims * (way != "withholds"))
    a_says(monkeypatch, Verdict.UNREADABLE, *victims)
    refusal = str(survey.run()[1])
    assert refusal.startswith("the input pay has 3 submissions, and needs 4, half of those")
    assert refusal.count("cannot be opened by a, says a") == 4 * (way != "withholds")


def test_a_false_claim_in_a_rerun_gives_no_difference(survey, monkeypatch):
    survey.send("a", *PAYS)
    assert survey.run()[1]["total"] == 31
    a_says(monkeypatch, Verdict.UNINVITED, "mill")
    refusal = str(survey.run()[1])
    assert "--again" in refusal
    assert "from mill, has no valid invitation code from a, says a" in refusal


def test_one_that_is_out_of_range_is_left_out_and_stays_out_of_a_rerun(survey):
    survey.send("a", "mill", "shop", "bank")
    survey.send("a", "port", limb=-1)
    for got in survey.run():
        assert got["total"] == 7
        assert "from port, is outside the declared range" in left_out(got)
    assert ["from port" in plan for plan in survey.plans["b"]] == [False, True]
    got = survey.run()[1]
    assert (got["total"], len(survey.plans["b"])) == (7, 1)
    assert "from port, failed the checks of an earlier run" in left_out(got)


def test_the_minimum_holds_after_the_checks_too(survey):
    survey.send("a", "mill", "shop")
    survey.send("a", "port", limb=-1)
    assert "has 2 submissions, and needs 3" in str(survey.run()[1])
    assert not [*survey.root.glob("?/used-submissions/*")]


def test_a_party_that_spoils_another_in_the_second_attempt_is_a_cheat(survey, monkeypatch):
    survey.send("a", *PAYS)
    honest, calls = circuits.shares_in, iter(range(99))

    def shares_in(part, *rest):
        """Party a's part is a seed. It spoils the first file of each attempt."""
        return honest(bytes(32) if len(part) == 32 and next(calls) in (0, 5) else part, *rest)

    monkeypatch.setattr(circuits, "shares_in", shares_in)
    error = survey.run()[1]
    assert isinstance(error, mpc.CheatingDetected)
    assert "was altered by a party" in str(error)


@pytest.mark.parametrize("opens", [False, True])
def test_a_second_attempt_pays_again_only_if_the_first_could_open_something(tmp_path, opens):
    inputs = {"pay": PAY, "staff": mpc.Input("b", mpc.Table({"age": mpc.Int(0, 1)}, 2))}

    @mpc.program(inputs, parties=["a", "b"])
    def noisy(pay, staff):
        count = mpc.noisy(staff["age"].sum(), epsilon=8)
        return {"total": pay.sum(), "count": mpc.reveal(count) if opens else count}

    survey = Survey(tmp_path, program=noisy)
    (tmp_path / "b/policy.toml").write_text(
        '[inputs.staff]\nepsilon = 8\ncolumns = {age = "aggregate"}\n'
    )
    survey.send("a", "mill", "shop", "bank")
    survey.send("a", "port", limb=-1)
    got = survey.run({"b": {"staff": {"age": [1]}}})[1]
    assert "0 is left of the budget" in str(got) if opens else got["total"] == 7


def test_a_second_attempt_keeps_the_common_rows(tmp_path, monkeypatch):
    table = mpc.Table({"id": mpc.Key(), "n": mpc.Int(0, 9)})
    inputs = {"pay": PAY, "x": mpc.Input("a", table), "y": mpc.Input("b", table)}

    @mpc.program(inputs, parties=["a", "b"], align=mpc.Align("x", "y", on="id"))
    def aligned(pay, x, y):
        return {"total": pay.sum(), "common": y["n"].sum()}

    survey, searches, search = Survey(tmp_path, program=aligned), [], Alignment.with_peers
    monkeypatch.setattr(Alignment, "with_peers", lambda *x: searches.append(x[2]) or search(*x))
    survey.send("a", "mill", "shop", "bank")
    survey.send("a", "port", limb=-1)
    x, y = {"id": ["p", "q"], "n": [0, 0]}, {"id": ["q", "r"], "n": [3, 5]}
    got = survey.run({"a": {"x": x}, "b": {"y": y}})[1]
    assert (dict(got), sorted(searches)) == ({"total": 7, "common": 3}, ["a", "b"])


def test_a_peer_cannot_swap_a_file_for_the_one_that_it_offered(survey, monkeypatch):
    survey.send("a", "mill", "shop", "bank", "port", time=10**12)
    other, honest = survey.file("farm", time=10**12), fetching._content
    monkeypatch.setattr(
        fetching, "_content", lambda path, n: other if "port" in path.name else honest(path, n)
    )
    got = survey.run()[1]
    assert (got["total"], "is missing or different at b" in left_out(got)) == (7, True)


def test_a_peer_cannot_make_a_party_hold_too_much(survey, monkeypatch):
    survey.send("a", "mill", "shop", "bank")
    with monkeypatch.context() as patch:
        patch.setattr(fetching, "machine", SimpleNamespace(memory=lambda: 4000))
        assert "a quarter of its memory" in str(survey.run()[1])
    monkeypatch.setattr(fetching, "_SPARE_OFFERS", 0)
    for at in range(18):
        survey.send("a", "mill", time=at)
    assert "a offers 21 submissions" in str(survey.run()[1])
