"""Programs that stay in bits from their inputs to their sums."""

import numpy as np
import pytest

import cotally as mpc

# The second makes rounds dear enough for garbling.
LINKS = {"tinyot": "1kbit,0ms", "garbled": "1000Gbit,10s"}
SUMS = [
    lambda x, y: (x < y).sum(),
    lambda x, y: np.maximum(x, y).sum(axis=0),
    lambda x, y: (x ^ y).sum(axis=1),
    lambda x, y: np.where(x < y, x, -4).sum(axis=2),
    lambda x, y: (x < 0).sum(axis=1).sum() > np.minimum(x, y).sum(),
]


def program(function, shape, low=-20, high=27, parties="xy"):
    inputs = {name: mpc.Input(name, mpc.Int(low, high), shape=shape) for name in "xy"}
    return mpc.program(inputs, parties=[*parties])(lambda x, y: {"out": function(x, y)})


def in_the_field(plan):
    return sum(line[cost] for line in plan["lines"] for cost in ("masks", "triples", "bits"))


@pytest.mark.parametrize("domain", LINKS)
@pytest.mark.parametrize("function", SUMS)
@pytest.mark.parametrize("shape", [(1, 2, 3), (9, 17, 1), (2, 11, 8)])
def test_sums_in_bits_are_numpys_along_every_axis(domain, function, shape):
    summing, network = program(function, shape), LINKS[domain]
    plan = summing.plan(network=network).to_dict()
    assert (plan["nonlinear"], in_the_field(plan)) == (domain, 0)
    drawn = np.random.default_rng(1).integers(-20, 28, (2, *shape))
    ends = [np.full(shape, end) for end in (-20, 27)]
    for x, y in [drawn, ends, ends[::-1], [ends[0]] * 2, [ends[1]] * 2]:
        got = summing.simulate({"x": x, "y": y}, network=network)["out"]
        assert np.array_equal(got, function(x, y))


def test_a_count_takes_a_gate_for_each_row_and_a_round_for_each_digit():
    compared, counted = (
        program(function, (10_000,), 0, 2**32 - 1).plan(network="50Mbit,100ms").to_dict()
        for function in (lambda x, y: x < y, SUMS[0])
    )
    gates = [sum(line["gates"] for line in plan["lines"]) for plan in (compared, counted)]
    assert in_the_field(counted) == 0
    assert 9_980 < gates[1] - gates[0] < 10_000
    assert counted["online_rounds"] - compared["online_rounds"] == 13


@pytest.mark.parametrize(("network", "domain"), [("1Gbit,0ms", "tinyot"), ("9Gbit,6ms", "garbled")])
def test_three_parties_add_up_in_bits_in_the_rounds_planned(network, domain):
    summing = program(SUMS[3], (1, 2, 9), parties="xyz")
    x, y = np.random.default_rng(2).integers(-20, 28, (2, 1, 2, 9))
    result = summing.run({"x": x, "y": y}, network=network)
    plan = summing.plan(network=network).to_dict()
    assert (result.stats["nonlinear"], in_the_field(plan)) == (domain, 0)
    assert result["out"].tolist() == SUMS[3](x, y).tolist()
    assert result.stats["online_rounds"] == plan["online_rounds"]


def test_a_sum_that_is_multiplied_stays_in_the_field():
    product = program(lambda x, y: (x < y).sum() * x[0], (50,))
    assert in_the_field(product.plan(network="50Mbit,100ms").to_dict()) > 0
