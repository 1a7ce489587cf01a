"""`mpc.BinaryElement`: on plain data, simulated and run, against long multiplication."""

import random

import numpy as np
import pytest

import cotally as mpc

ELEMENT = mpc.BinaryElement()
RANDOM = random.Random(1)
A = [0, 1, 2, 2**128 - 1, RANDOM.getrandbits(128), 2**63]
B = [RANDOM.getrandbits(128), 0, 1 << 127, 2**128 - 1, 3, 2**64]
TABLE = [RANDOM.getrandbits(128) for _ in range(256)]
ROWS = {"a": mpc.Input("alice", ELEMENT, (None,)), "b": mpc.Input("bob", ELEMENT, (None,))}


def times(a, b):
    product = 0
    for bit in range(128):
        product ^= (b >> bit & 1) * a << bit
    for bit in reversed(range(128)):
        product ^= (product >> 128 + bit & 1) * (2**128 + 0x87) << bit
    return product


def power(a, n):
    return 1 if n == 0 else times(power(times(a, a), n // 2), a if n % 2 else 1)


def inverse(a):
    return power(a, 2**128 - 2)


def over(function, inputs=ROWS):
    return mpc.program(inputs, parties=["alice", "bob"])(lambda **x: {"z": function(**x)})


def as_lists(results):
    return {name: np.asarray(x).tolist() for name, x in results.items()}


@pytest.mark.parametrize(
    ("function", "each"),
    [
        (lambda a, b: a * b + a, lambda a, b: times(a, b) ^ a),
        (lambda a, b: -a - b ^ 5, lambda a, b: a ^ b ^ 5),
        (lambda a, b: 2 * a + np.int64(3) * b, lambda a, b: times(2, a) ^ times(3, b)),
        (lambda a, b: a / b + 1 / a, lambda a, b: times(a, inverse(b)) ^ inverse(a)),
        (lambda a, b: a**5 + b**0 + a**-2, lambda a, b: power(a, 5) ^ 1 ^ power(inverse(a), 2)),
        (lambda a, b: np.where(a == b, 7, a), lambda a, b: 7 if a == b else a),
        (lambda a, b: a != 2**63, lambda a, b: a != 2**63),
        (lambda a, b: a & b & 2**70 - 2, lambda a, b: a & b & 2**70 - 2),
        (lambda a, b: mpc.lookup(TABLE, a + b & 255), lambda a, b: TABLE[(a ^ b) & 255]),
        (lambda a, b: mpc.from_binary(a * b) % 1000, lambda a, b: times(a, b) % 1000),
        (lambda a, b: mpc.to_binary(mpc.from_binary(a) // 2) * b, lambda a, b: times(a // 2, b)),
    ],
)
def test_the_operators_on_plain_data_and_simulated(function, each):
    job, want = over(function), {"z": [each(a, b) for a, b in zip(A, B, strict=True)]}
    assert as_lists(job(a=A, b=B)) == want
    assert as_lists(job.simulate({"a": A, "b": B})) == want


@pytest.mark.parametrize(
    "move",
    [
        lambda a, b: np.concatenate([a[::-2], b[[0, 0, 5]], [9]]),
        lambda a, b: np.stack([a, b], axis=1).reshape(3, 4).T[1:, None],
        lambda a, b: np.concatenate([a[:0], b[:0]]),
    ],
)
def test_arrays_move_as_numpys(move):
    want = {"z": move(np.array(A, object), np.array(B, object)).tolist()}
    assert as_lists(over(move)(a=A, b=B)) == want
    assert as_lists(over(move).simulate({"a": A, "b": B})) == want


def test_sums_along_an_axis_and_of_nothing():
    job = over(lambda a, b: (a[:, None] * b[:2]).sum(axis=0) + np.sum(a) + b[:0].sum())
    total = np.bitwise_xor.reduce(np.array(A, object))
    assert as_lists(job.simulate({"a": A, "b": B})) == {
        "z": [times(total, b) ^ total for b in B[:2]]
    }
    assert job.simulate({"a": [], "b": [1, 2]})["z"].tolist() == [0, 0]


@mpc.program(
    inputs={"a": mpc.Input(["alice", "carol"], ELEMENT), "n": mpc.Input("bob", mpc.Int(0, 4), (2,))}
)
def mixed(a, n):
    rows = mpc.lookup([[at, 3 * at] for at in range(5)], mpc.to_binary(n))
    return {"rows": mpc.from_binary(rows) * n, "ratios": mpc.to("carol", a[0] / (a + a[1]))}


@pytest.mark.parametrize("nonlinear", ["auto", "field", "garbled"])
def test_three_parties_get_the_results_in_the_rounds_that_were_planned(nonlinear, tmp_path):
    mixed.save(tmp_path / "mixed.study")
    study = mpc.load(tmp_path / "mixed.study")
    got = study.run({"a": {"alice": A[4], "carol": 6}, "n": [4, 1]}, nonlinear=nonlinear)
    assert as_lists(got) == {"rows": [[16, 12], [4, 3]]}
    assert as_lists(got.private["carol"]) == {"ratios": [times(A[4], inverse(A[4] ^ 6)), 0]}
    plan = study.plan(nonlinear=nonlinear).to_dict()
    assert got.stats["online_rounds"] == plan["online_rounds"]
    assert plan["bytes_sent"] == pytest.approx(got.stats["bytes_sent"], rel=0.15)


def test_a_table_of_256_entries_takes_the_thesis_seven_triples():
    job = over(lambda a, b: mpc.lookup(TABLE, a & 255))
    plans = (job.plan({"a": rows, "b": 1}).to_dict() for rows in (10, 11))
    ten, eleven = (sum(line["triples"] for line in plan["lines"]) for plan in plans)
    assert eleven - ten == 7


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: a < b, "binary elements have"),
        (lambda a, b: np.mean(a), "np.mean is not supported"),
        (lambda a, b: a.sum(keepdims=True), "np.sum is not supported"),
        (lambda a, b: a * 0.5, "needs integers"),
        (lambda a, b: a + -1, "from 0 to 2"),
        (lambda a, b: a**b, "one public integer"),
        (lambda a, b: mpc.lookup(TABLE, a), "write x & 255"),
    ],
)
def test_what_has_no_meaning_is_refused_on_secrets_and_on_plain_data(function, message):
    with pytest.raises(mpc.ProgramError, match=message):
        over(function).simulate({"a": A, "b": B})
    with pytest.raises(mpc.ProgramError, match=message):
        over(function)(a=A, b=B)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: mpc.from_binary(a) * b, "mpc.to_binary"),
        (lambda a, b: mpc.to_binary(mpc.from_binary(a) - 1), "from 0 to 2"),
        (lambda a, b: mpc.lookup(range(2**17), a & 2**17 - 1), "at most 16 bits"),
        (lambda a, b: mpc.lookup(a, b & 1), "a plain table"),
        (lambda a, b: mpc.seal(a), "mpc.from_binary"),
        (lambda a, b: mpc.reveal(a), "an array of numbers"),
        (lambda a, b: mpc.crypto.mimc(a, b), "mpc.from_binary"),
    ],
)
def test_other_work_needs_integers(function, message):
    with pytest.raises(mpc.ProgramError, match=message):
        over(function).simulate({"a": A, "b": B})


def test_declarations_values_and_levels_that_do_not_fit_are_refused():
    for declare in (lambda: mpc.Sealed(ELEMENT), lambda: mpc.Input(mpc.CLIENTS, ELEMENT)):
        with pytest.raises(mpc.ProgramError, match="only a party"):
            declare()
    job = over(lambda a, b: a + b)
    for wrong in (-1, 2**128, 1.5):
        with pytest.raises(mpc.InputError):
            job.simulate({"a": [wrong], "b": [1]})
    with pytest.raises(mpc.ProgramError, match="security 40 or 64"):
        job.plan({"a": 1, "b": 1}, security=128)
