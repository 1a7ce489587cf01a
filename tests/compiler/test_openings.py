"""Each instruction that opens something says why, and the plan is read from those reasons."""

import json

import pytest
from compiler.harness import array, build, instructions, listing_of

import cotally as mpc
from cotally import _engine

DIGITS = array(mpc.Int(0, 9), 2)
PAIR = array(mpc.Element(), 2)
CANCELLING = "whether an input of the Legendre PRF cancels its key"
OPENING = ("require", "disclose", "legendre", "exponentiate")


def checked(x):
    return {"y": mpc.check_range(x, 0, 5)}


def shown(function, **inputs):
    return [what for _, what in build(function, **inputs).disclosures]


def test_the_engine_refuses_an_opening_without_its_reason():
    listing = listing_of(checked, x=DIGITS)
    blobs = listing.pop("blobs")
    [requirement] = [each for each in listing["instructions"] if each["op"] == "require"]
    _engine.Code(json.dumps(listing), blobs)
    assert requirement.pop("reason") == "check"
    with pytest.raises(mpc.ProgramError, match="reason"):
        _engine.Code(json.dumps(listing), blobs)


def test_a_check_is_listed_just_if_it_runs():
    assert len(build(checked, x=DIGITS).checks) == 1
    assert build(checked, x=array(mpc.Int(0, 5), 2)).checks == []


def test_an_opening_is_listed_just_if_it_runs():
    def unused(x):
        mpc.crypto.legendre_bit(x[0], x[1])
        return {"y": x}

    def used(x):
        return {"y": mpc.crypto.legendre_bit(x[0], x[1])}

    assert instructions(unused, *OPENING, x=PAIR, field=256) == []
    assert shown(unused, x=PAIR, field=256) == []
    assert shown(used, x=PAIR, field=256) == [CANCELLING]


@pytest.mark.parametrize(
    ("mode", "prf", "expected"),
    [
        ("ctr-htmac", "mimc", ["the nonces and ciphertexts"]),
        ("ctr-htmac", "legendre", [CANCELLING, "the nonces and ciphertexts"]),
        ("otr", "mimc", []),
    ],
)
def test_nothing_counts_as_masked_under_a_programs_own_key(mode, prf, expected):
    def program(key, x):
        return {"y": mpc.crypto.decrypt(key, 1, x, x[0], mode=mode, prf=prf)}

    inputs = {"key": PAIR, "x": PAIR, "field": 256}
    assert shown(program, **inputs) == expected
    assert len(build(program, **inputs).checks) == 1
    reasons = [each["reason"] for each in instructions(program, *OPENING, **inputs)]
    assert not any(reason in ("masked", "guard") for reason in reasons)


@pytest.mark.parametrize("prf", ["mimc", "legendre"])
def test_sealing_opens_only_what_joint_keys_mask(prf):
    def program(x):
        return {"box": mpc.seal(x, prf=prf)}

    assert {each["reason"] for each in instructions(program, *OPENING, x=DIGITS)} == {"masked"}
    assert shown(program, x=DIGITS) == []
