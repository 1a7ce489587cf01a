"""An owner that gives false hints, and otherwise proves as best it can, is caught.

`simulate` tests each claim as the proof would, and the crate `spdz` tests the proof itself. Each
claim must also be the only one that catches some lie, or it could be removed unnoticed.
"""

import numpy as np
import pytest
from compiler.harness import array, build, lowered
from owners.support import assert_each_claim_is_needed, listed, lying, passes

import cotally as mpc
from cotally import _engine
from cotally.integers import pack
from cotally.lower.arrays.variables import Variable
from cotally.lower.core import compare, int_arithmetic, lookups
from cotally.lower.core.graph import needed_among
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import emit, public
from cotally.lower.numbers.values import Value
from cotally.lower.owners import multisets
from cotally.lower.traced.lifting import lift
from cotally.lower.traced.secret import Secret

PRIME = _engine.modulus(128)
X = [5, 0, 5, 2]


def over(divisor, number=1):
    """In the field, and centred."""
    return (number * pow(divisor, -1, PRIME) + PRIME // 2) % PRIME - PRIME // 2


def simulate(work):
    def function(x):
        return {"z": Secret(Variable(Value(work(lift(x).ints), "int")))}

    compiled = build(lowered(function), field=128, x=array(mpc.Int(0, 7), len(X)))
    return compiled.decode(compiled.code.simulate([pack(np.array(X, object))]))["z"].tolist()


def square(x):
    return x.reshape((1, 2, 2))


def sorted_places(x):
    sizes = {"batch": 1, "rows": 4, "columns": 1, "bits": 3}
    return emit(
        "sort", [x.node(), public(np.arange(4)).secret_node()], x.shape, Interval(0, 3), **sizes
    )


CASES = {
    "mul": (lambda x: int_arithmetic.multiply(x, x), [{0: [1]}, {0: [1, -1]}]),
    "matmul": (
        lambda x: int_arithmetic.matmul(square(x), square(x)),
        [{0: [1]}, {0: [1, -1, -1, 1]}],
    ),
    "sign": (
        lambda x: compare.is_negative(int_arithmetic.subtract(x, 4)),
        [{0: [1]}, {0: [0, -1]}, {0: [over(4)]}],
    ),
    "zero": (compare.is_zero, [{0: [0, -1]}, {0: [1], 1: [-over(5)]}]),
    # The second gives a false remainder, with the quotient that fits it modulo the prime.
    "shift": (lambda x: compare.shift_right(x, 1), [{0: [1]}, {0: [over(2)]}]),
    "decompose": (
        lambda x: emit("decompose", [x.node()], (4, 2), BIT, bits=3, low=2),
        [{0: [-1]}, {0: [-2, 1]}, {0: [-1], 1: [over(4)]}],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_lie_is_caught(eager, name):
    work, lies = CASES[name]
    assert_each_claim_is_needed(lambda: simulate(work), lies)


def test_sums_by_group(eager):
    def work(x):
        return multisets.sums_by(x, int_arithmetic.add(x, 1), 8)

    # The last keeps the weighted sum of the inverses, as a cheater with false sums would need to.
    assert_each_claim_is_needed(lambda: simulate(work), [{0: [1, 0, -1]}, {1: [1, -6]}])


def test_a_lookup(eager):
    def work(x):
        return lookups.lookup(public(np.arange(8) ** 2), x)

    assert_each_claim_is_needed(
        lambda: simulate(work), [{0: [11]}, {0: [11], 1: [0] * 5 + [-1, 1]}, {2: [1, -1]}]
    )


def test_a_sort(eager):
    """Its hints are the sorted places 1, 3, 0, 2, and the same with four times their keys."""
    swapped = {0: [0, 0, 2, -2], 1: [0, 0, 2, -2]}
    neighbour = {0: [2]}
    lies = [swapped, neighbour, {0: [2], 1: [10]}, {2: [1, -1]}, {3: [1, -1]}]
    assert_each_claim_is_needed(lambda: simulate(sorted_places), lies)


def moved(x):
    places = int_arithmetic.add(compare.is_zero(x), public(np.array([0, 0, 2, 3])))
    return emit(
        "permute", [places.node(), x.node()], x.shape, x.interval, batch=1, rows=4, columns=1
    )


def test_a_permutation(eager):
    """The first two hints are for its places."""
    lies = [{0: [0, -1]}, {0: [1], 1: [-over(5)]}, {2: [1]}, {3: [1, -1]}, {4: [1, -1]}]
    assert not [each for each in lies if passes(lambda: simulate(moved), each)]
    assert all(
        passes(lambda: simulate(moved), lie, claim)
        for claim, lie in enumerate([*lies[3:], lies[2]], 2)
    )


def test_a_bit_operation(eager):
    """Its hints are the result and each operand's bits. The right one's are 6, 1, 6 and 3."""

    def work(x):
        operands = [x.node(), int_arithmetic.add(x, 1).node()]
        return emit("bitwise", operands, x.shape, Interval(0, 15), bits=4, operator="and")

    no_bits = [{1: [-2, 1], 0: [2]}, {2: [2, -1], 0: [2]}]
    other_bits = [{1: [-1]}, {2: [0, -1]}]
    assert_each_claim_is_needed(lambda: simulate(work), [{0: [1]}, *no_bits, *other_bits])


@pytest.mark.parametrize(
    "work",
    [
        CASES["matmul"][0],
        sorted_places,
        lambda x: multisets.sums_by(x, x, 8),
        lambda x: lookups.lookup(public(np.arange(8) ** 2), x),
    ],
)
def test_a_coin_follows_every_hint_that_does_not_follow_it(eager, work):
    nodes = listed(lambda: simulate(work))
    (coin,) = (node for node in nodes if node.op == "coin")
    earlier = needed_among(nodes, [coin])
    assert all(x in earlier or coin in needed_among(nodes, [x]) for x in nodes if x.op == "hint")


def test_a_real_run_names_the_cheater(eager):
    @mpc.program(parties=["a", "b"], inputs={"x": mpc.Input("a", mpc.Int(0, 7), shape=(4,))})
    def job(x):
        return {"z": (x > 3).sum()}

    with lying({0: [1]})[0], pytest.raises(mpc.CheatingDetected, match=r"\ba\b.*proof"):
        job.run({"x": X}, protocol="mascot")
