"""The Legendre PRF under a key that was expanded ahead."""

import functools
from unittest import mock

import numpy as np
import pytest
from crypto import reference

import cotally as mpc
from cotally.crypto import cbc, decrypt, encrypt, expand_key, legendre, tweaked
from cotally.lower.core.ints import emit

KEYS, DATA, AHEAD = [7**44, 5**50], b"a label", "legendre-expanded"
INPUTS = {"key": mpc.Input("a", mpc.Element(), (2, 258)), "x": mpc.Input("a", mpc.Element(), (3,))}
THEIRS = mpc.Input("b", mpc.Element(), (3,))


@functools.cache
def expanded():
    return expand_key(KEYS)


def over(function, **inputs):
    return mpc.program(INPUTS | inputs, parties=["a", "b"])(lambda key, x: {"z": function(key, x)})


def rounds(function):
    return over(function).plan().to_dict()["online_rounds"]


def test_it_holds_the_bits_keys_and_the_prf_of_0_and_1():
    key = KEYS[1]
    offsets = [reference.legendre(key, x) for x in (0, 1)]
    assert expanded()[1].tolist() == [*reference.expanded(key, 1), *offsets]


def test_the_prfs_give_what_the_key_itself_does():
    key, plain = expanded()[0], reference.Keyed("legendre", KEYS[0])
    assert legendre(key, [1, 9], expanded=True).tolist() == [plain.prf(1), plain.prf(9)]
    assert legendre(key, [], expanded=True).tolist() == []
    assert tweaked(key, 3, 0, 5, AHEAD) == plain.tweaked(3, 0, 5)
    assert cbc(key, [4, 5], AHEAD) == plain.cbc([4, 5])


@pytest.mark.parametrize("mode", ["ctr-htmac", "ctr-ppmac", "otr"])
def test_either_key_opens_the_others_ciphertexts(mode):
    messages, nonces = [[1, 2, 3], [4, 5, 6]], [1, 77]
    blocks, tags = encrypt(KEYS, nonces, messages, DATA, mode=mode, prf="legendre")
    ours = encrypt(expanded(), nonces, messages, DATA, mode=mode, prf=AHEAD)
    assert (ours[0].tolist(), ours[1].tolist()) == (blocks.tolist(), tags.tolist())
    assert (
        decrypt(expanded(), nonces, blocks, tags, DATA, mode=mode, prf=AHEAD).tolist() == messages
    )
    with pytest.raises(mpc.CheatingDetected, match="message 1"):
        decrypt(expanded(), [1, 78], blocks, tags, DATA, mode=mode, prf=AHEAD)


# A MAC check takes two rounds, or none if nothing has been opened. Each run has a round for its
# inputs, and a decryption one for its output. pOTR's first round multiplies blinds by the key.
@pytest.mark.parametrize(
    ("mode", "openings", "checks"),
    [("ctr-ppmac", (7, 6), (4, 5)), ("ctr-htmac", (5, 4), (4, 4)), ("otr", (7, 10), (4, 6))],
)
def test_the_rounds_of_openings_are_the_papers(mode, openings, checks):
    def closed(key, x):
        return np.append(*encrypt(key, 9, x, mode=mode, prf=AHEAD))

    assert rounds(closed) == 1 + openings[0] + 2 * checks[0]
    opened = rounds(lambda key, x: decrypt(key, 9, x[1:], x[0], mode=mode, prf=AHEAD))
    assert opened == 2 + openings[1] + 2 * checks[1]


def test_a_run_on_another_partys_message_takes_the_planned_rounds():
    got = over(lambda key, x: encrypt(key, 9, x[:1], prf=AHEAD)[1], x=THEIRS).run(
        {"key": expanded(), "x": [1, 2, 3]}, protocol="mascot", threads=1
    )
    assert got["z"] == encrypt(KEYS, 9, [1], prf="legendre")[1]
    assert got.stats["online_rounds"] == 14


def prf(key, x):
    return legendre(key, x, expanded=True)


def checks_first(function, **inputs):
    """For each call of the PRF."""
    with mock.patch("cotally.lower.crypto.expanded.emit", wraps=emit) as spy:
        over(function, **inputs).plan()
    return [x.kwargs["checks_first"] for x in spy.call_args_list if x.args[0] == "symbols"]


def test_a_check_comes_first_wherever_a_party_that_knows_the_key_could_test_a_guess():
    sealed = {"key": mpc.Sealed(mpc.Element(), (2, 258)), "x": THEIRS}
    assert set(checks_first(lambda key, x: prf(key[0], 7), **sealed)) == {False}
    assert checks_first(lambda key, x: prf(key[0], x), **sealed)[-1]
    assert checks_first(lambda key, x: prf(key[0], key[1, 0]), **sealed)[-1]
    assert checks_first(lambda key, x: prf(np.arange(258), x), x=THEIRS)[-1]
    assert checks_first(lambda key, x: prf(expand_key(key[0, 0]), x), x=THEIRS)[-1]
    assert checks_first(lambda key, x: prf(key[0] * key[1], 7))[-1]
    assert rounds(lambda key, x: prf(key[0], x)) == rounds(lambda key, x: prf(key[0], 7)) + 2


@pytest.mark.parametrize(
    "function",
    [
        lambda key, x: prf(key[0], x * x),
        lambda key, x: encrypt(key, x[0], x[1:], prf=AHEAD)[1],
        lambda key, x: encrypt(key, 9, x, mode="otr", prf=AHEAD)[1],
        lambda key, x: prf(key[0] + x[0], 7),
    ],
)
def test_no_party_may_choose_a_key_that_meets_anothers_secrets(function):
    with pytest.raises(mpc.ProgramError, match="keep the key in a sealed file"):
        over(function, x=THEIRS).plan()


def test_each_step_of_a_loop_has_its_own_blinds_and_a_check():
    def chain(steps):
        def function(key, x):
            step = functools.partial(prf, expand_key(key[0, 0]))
            return mpc.iterate(step, x[0], max_steps=steps)[0]

        return over(function).plan().to_dict()

    three, four = chain(3), chain(4)
    assert four["online_rounds"] - three["online_rounds"] == 2 + 2
    bits = [sum(line["bits"] for line in x["lines"]) for x in (three, four)]
    assert bits[1] - bits[0] == 256


def test_a_key_of_another_shape_is_refused():
    with pytest.raises(mpc.ProgramError, match=r"two keys from mpc.crypto.expand_key"):
        encrypt(KEYS, 1, [1], prf=AHEAD)
    with pytest.raises(mpc.ProgramError, match="a key of shape"):
        cbc(KEYS[0], [1], AHEAD)
    with pytest.raises(mpc.ProgramError, match="one input"):
        legendre(expanded()[0], 1, 2, expanded=True)
