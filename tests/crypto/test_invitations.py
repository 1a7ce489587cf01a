"""Invitation codes: how a party keeps them, and how a contributor's reach only their own party."""

import pytest

import cotally as mpc
from cotally import _engine
from cotally.io.storing import why_unwritable
from cotally.lower.submissions import codes
from cotally.lower.submissions.files import Form, program_digest
from cotally.party.invitations import Invitations

PARTIES = ["a", "b", "c"]


@mpc.program({"x": mpc.Input(mpc.CLIENTS, mpc.Int(0, 9))}, parties=PARTIES)
def survey(x):
    return {"total": x.sum()}


STUDY, SECRET = survey._declaration, "0123456789ABCDEFGHJK"
PROGRAM = program_digest(STUDY)


@pytest.fixture
def identities(tmp_path):
    return [_engine.Identity.create(tmp_path / name, name, "") for name in PARTIES]


def submit(root, given):
    return survey.submit({"x": 1}, [root / x / f"{x}.card" for x in PARTIES], codes=given)


def test_each_code_travels_only_in_its_own_partys_envelope(identities, tmp_path):
    a, _, c = cards = [each.card for each in identities]
    other = codes.new_secret()
    retyped = codes.code_of(SECRET, PROGRAM, c).lower().replace("01", " Ol").replace("-", "\u2013")
    file = submit(tmp_path, [retyped, codes.code_of(other, PROGRAM, a)])
    seen = [Form(STUDY, "x", cards).read("it", file, [each]).codes for each in identities]
    assert seen == [{"a": other}, {}, {"c": SECRET}]
    assert SECRET.encode() not in file


def test_a_wrong_code_is_refused_and_not_quoted(identities, tmp_path):
    card = identities[0].card
    good = codes.code_of(SECRET, PROGRAM, card)
    strangers = codes.code_of(SECRET, PROGRAM, _engine.Identity.ephemeral("a", "").card)
    for code in [
        "",
        good[:-1],
        good + "0",
        "Z" + good[1:],
        codes.code_of(SECRET, "", card),
        strangers,
    ]:
        with pytest.raises(mpc.InputError, match="code 2 is mistyped") as caught:
            submit(tmp_path, [good, code])
        assert "56789" not in str(caught.value)
    with pytest.raises(mpc.InputError, match="two of the invitation codes are from a"):
        submit(tmp_path, [good, codes.code_of(codes.new_secret(), PROGRAM, card)])
    with pytest.raises(mpc.InputError, match="must be a list"):
        submit(tmp_path, good)


def test_a_name_keeps_its_code_until_it_is_revoked(tmp_path):
    writer, reader = Invitations(tmp_path, STUDY), Invitations(tmp_path, STUDY)
    assert not reader.are_required
    assert writer.change(["the  mill ", "the mill"], revoke=False) == ["the mill"]
    first = writer.secrets["the mill"]
    writer.change(["the mill"], revoke=False)
    reader.refresh()
    assert (reader.name_of(first), reader.name_of(None)) == ("the mill", None)
    writer.change(["the mill"], revoke=True)
    reader.refresh()
    assert (reader.name_of(first), reader.are_required) == (None, True)
    writer.change(["the mill"], revoke=False)
    assert writer.secrets["the mill"] != first


@pytest.mark.parametrize(
    ("name", "revoke", "problem"),
    [
        ("Mill", False, "only in case"),
        (" ", False, "name"),
        ("a\x1b", False, "name"),
        ("x", True, "no invitation"),
    ],
)
def test_a_bad_name_changes_nothing(tmp_path, name, revoke, problem):
    Invitations(tmp_path, STUDY).change(["mill"], revoke=False)
    with pytest.raises(mpc.InputError, match=problem):
        Invitations(tmp_path, STUDY).change(["mill" if revoke else "shop", name], revoke)
    assert [*Invitations(tmp_path, STUDY).secrets] == ["mill"]


def test_damaged_invitations_never_read_as_none(tmp_path):
    for name in ("mill", "shop"):
        Invitations(tmp_path, STUDY).change([name], revoke=False)
    [first] = tmp_path.glob("invitations/*/00000001.json")
    assert first.stat().st_mode & 0o077 == 0
    assert "invitations" in why_unwritable(first)
    whole = first.read_text()
    for text, problem in [(whole[:-9], "damaged"), (whole.replace(": 1,", ": 2,"), "newer")]:
        first.write_text(text)
        with pytest.raises(mpc.InputError, match=problem):
            Invitations(tmp_path, STUDY)
    first.unlink()
    with pytest.raises(mpc.InputError, match="is missing"):
        Invitations(tmp_path, STUDY)
