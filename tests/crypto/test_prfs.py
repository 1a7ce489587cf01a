"""Each PRF, on secrets and on plain values, against Python's integers."""

import functools
import math

import numpy as np
import pytest
from crypto import reference

import cotally as mpc

KEY, XS = 7**44, [0, 1, 2**100 + 5]


def keyed(function, key=(), x=(None,), kind=None, **settings):
    inputs = {
        "key": mpc.Input("a", mpc.Element(), key),
        "x": mpc.Input("b", kind or mpc.Element(), x),
    }
    return mpc.program(inputs, **settings)(lambda key, x: {"y": function(key, x)})


def everywhere(program, key, x, **options):
    """The result, once the protocol, the simulation and the plain call agree on it."""
    values = {"key": key, "x": x}
    results = program.run(values, **options), program.simulate(values), program(key, x)
    first, *others = (np.asarray(result["y"]).tolist() for result in results)
    assert others == [first, first]
    return first


@pytest.mark.parametrize("bits", [128, 256])
@pytest.mark.parametrize("method", ["cube", "multiply"])
def test_mimc(method, bits):
    program = keyed(functools.partial(mpc.crypto.mimc, method=method), field=bits)
    assert everywhere(program, KEY, XS) == [reference.mimc(KEY, x, bits) for x in XS]


def test_mimc_opens_one_element_a_round():
    plans = [keyed(mpc.crypto.mimc).plan({"x": n}).to_dict() for n in (1, 50)]
    bare = keyed(lambda key, x: key + x).plan({"x": 1}).to_dict()
    assert [plan["field_bits"] for plan in plans] == [128, 128]
    # The bare sum opens nothing before its output, so it also lacks one MAC check.
    assert {plan["online_rounds"] - bare["online_rounds"] for plan in plans} == {82 + 2}


def test_keys_broadcast():
    program = keyed(lambda key, x: mpc.crypto.mimc(np.reshape(key, (2, 1)), x), key=(2,))
    want = [[reference.mimc(key, x) for x in XS] for key in (3, KEY)]
    assert everywhere(program, np.array([3, KEY], object), XS) == want


def test_legendre_bits_and_the_one_input_that_cancels_the_key():
    xs = [*range(20), reference.P - KEY]
    got = everywhere(keyed(mpc.crypto.legendre_bit), KEY, xs)
    assert got == [reference.is_square(KEY + x) for x in xs]
    assert "cancels its key" in str(keyed(mpc.crypto.legendre_bit).plan({"x": 1}))


def test_legendre_of_one_input_and_of_two():
    program = keyed(mpc.crypto.legendre)
    assert program.simulate({"key": KEY, "x": XS})["y"].tolist() == [
        reference.legendre(KEY, x) for x in XS
    ]
    both = keyed(lambda key, x: mpc.crypto.legendre(key, x[0], x[1]))
    assert everywhere(both, KEY, [5, 6]) == reference.legendre(KEY, 5, 6)


def test_the_thesis_collision_between_lengths_is_gone():
    assert mpc.crypto.legendre(KEY, 21) != mpc.crypto.legendre(KEY, 42, 0)
    assert mpc.crypto.legendre(KEY, 21) != mpc.crypto.legendre(KEY, 21, 0)


@pytest.mark.parametrize("prf", ["mimc", "legendre"])
def test_longer_inputs_and_tweaks(prf):
    plain, rows = reference.Keyed(prf, KEY), [[1, 2, 3], [1, 2, 4]]
    assert mpc.crypto.cbc(KEY, rows, prf).tolist() == [plain.cbc(row) for row in rows]
    got = mpc.crypto.tweaked(KEY, [1, -3], 9, 5, prf).tolist()
    assert got == [plain.tweaked(step, 9, 5) for step in (1, -3)]


def test_merkle_damgard():
    want = functools.reduce(lambda state, x: reference.legendre(KEY, x, state), XS, len(XS))
    assert keyed(mpc.crypto.merkle_damgard).simulate({"key": KEY, "x": XS})["y"] == want


@pytest.mark.parametrize("method", ["logarithmic", "constant-round"])
def test_naor_reingold_raises_to_the_product_of_the_chosen_keys(method):
    keys, xs = [3**150, 5**100, 7**90, 11**70, 13**60], [0, 1, 10, 15]
    function = functools.partial(mpc.crypto.naor_reingold, method=method)
    got = everywhere(keyed(function, key=(5,), kind=mpc.Int(0, 15)), keys, xs)
    products = (math.prod(key for at, key in enumerate(keys) if (2 * x + 1) >> at & 1) for x in xs)
    assert got == [function([product % reference.CURVE_ORDER, 1], 0) for product in products]
    assert len(set(got)) == len(xs)


@pytest.mark.parametrize("method", ["four-russians", "vector"])
def test_lowmc(method):
    inputs = {"key": mpc.Input("a", mpc.Bytes(16)), "x": mpc.Input("b", mpc.Bytes(32))}
    program = mpc.program(inputs)(lambda key, x: {"y": mpc.crypto.lowmc(key, x, method)})
    key, block = bytes(range(16)), bytes(range(32))
    assert program.run({"key": key, "x": block})["y"] == mpc.crypto.lowmc(key, block) != block


@pytest.mark.parametrize(
    ("function", "field", "message"),
    [
        (mpc.crypto.mimc, 64, "MiMC is secure only"),
        (mpc.crypto.legendre_bit, 128, "secure only in a field of 256"),
        (lambda k, x: mpc.crypto.mimc(k, x) + mpc.crypto.legendre(k, x), None, "field=256"),
        (lambda k, x: mpc.crypto.tweaked(k, [1, 0], 5, x), None, "must not be 0"),
        (lambda k, x: mpc.crypto.tweaked(k, x, 5, x), None, "must be public"),
        (lambda k, x: mpc.crypto.mimc(k, 0.5), None, "not fractions"),
        (lambda k, x: mpc.crypto.mimc(k, x, "fast"), None, "cube or multiply"),
        (lambda k, x: mpc.crypto.naor_reingold(x, 2), None, r"from 0 to 2\*\*1 - 1"),
    ],
)
def test_what_would_be_unsafe_is_refused(function, field, message):
    with pytest.raises(mpc.ProgramError, match=message):
        keyed(function, field=field).plan({"x": 2})
