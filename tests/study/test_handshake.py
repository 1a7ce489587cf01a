"""A peer's greeting is checked before anything is compiled from it, and a difference is named."""

import json

import pytest

import cotally as mpc
from cotally.options import Options
from cotally.party.handshake import Handshake
from cotally.study.declaration import Slot


def program(high=9):
    rows = {"x": mpc.Input(["alice", "bob"], mpc.Int(0, high), shape=(None,))}
    inputs = {**rows, "y": mpc.Input("alice", mpc.Int(0, 9), shape=(None,))}
    return mpc.program(inputs | {"floor": mpc.Param(mpc.Int(0, 9), 1)})(lambda x, y, floor: {})


def handshake(of=None, **options):
    return Handshake((of or program())._declaration, Options.parse(options))


ALICES_ROWS = {Slot("x", "alice"): 3, Slot("y", "alice"): 0}
BOBS_ROWS = {Slot("x", "bob"): 5}
BOB = handshake().greeting(BOBS_ROWS)


def hear_from_bob(greeting, alice=None):
    alice = alice or handshake()
    return alice.read([alice.greeting(ALICES_ROWS), greeting])


def altered(greeting=BOB, **changes):
    return json.dumps(json.loads(greeting) | changes).encode()


def test_each_party_sets_its_own_sizes():
    assert hear_from_bob(BOB) == ALICES_ROWS | BOBS_ROWS


@pytest.mark.parametrize("note", [b"", b"\xff\xfe\xfd", b"[]", b"[" * 60_000, altered(version=1)])
def test_an_unreadable_greeting(note):
    with pytest.raises(mpc.PeerError, match="bob's greeting cannot be read"):
        hear_from_bob(note)


@pytest.mark.parametrize(
    "rows",
    [None, [5], {}, {"x": 5, "y": 1}, *({"x": size} for size in (-1, 5.0, "5", True, 2**32 + 1))],
)
def test_impossible_sizes(rows):
    with pytest.raises(mpc.PeerError, match="bob announced sizes"):
        hear_from_bob(altered(rows=rows))


@pytest.mark.parametrize(
    ("greeting", "message"),
    [
        (altered(cotally="9.9"), "bob runs another version of cotally: '9.9'"),
        (handshake(program(high=10)).greeting(BOBS_ROWS), "bob runs a different program"),
        (altered(params={"floor": 2}), "bob gives the parameter floor as 2, and this party as 1"),
        (altered(params=[]), "bob gives the parameter floor as something else"),
        (handshake(security=64).greeting(BOBS_ROWS), "bob runs with --security as 64, and .* 40"),
        (handshake(nonlinear="field").greeting(BOBS_ROWS), "--nonlinear as 'field'"),
    ],
)
def test_a_difference_is_named(greeting, message):
    with pytest.raises(mpc.PeerError, match=message):
        hear_from_bob(greeting)


def test_another_study(tmp_path):
    program().save(tmp_path / "x.study")
    alice = handshake(mpc.load(tmp_path / "x.study"))
    with pytest.raises(mpc.PeerError, match=r"bob runs another study, with the digest 'ab'"):
        hear_from_bob(altered(study="ab"), alice)
    hear_from_bob(alice.greeting(BOBS_ROWS), alice)
    with pytest.raises(mpc.PeerError, match="bob has the same study, but compiles it differently"):
        alice.compare_code(b"1", [b"1", b"2"])


@pytest.mark.parametrize(
    ("greeting", "message"),
    [
        (BOB, "has the same Python file, but it compiles"),
        (altered(text=""), "runs another program"),
    ],
)
def test_other_code(greeting, message):
    hear_from_bob(greeting, alice := handshake())
    alice.compare_code(b"1", [b"1", b"1"])
    with pytest.raises(mpc.PeerError, match=f"bob {message}"):
        alice.compare_code(b"1", [b"1", b"2"])
