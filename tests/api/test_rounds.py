"""The rounds of set-up and preprocessing: a plan's count beside a run's."""

import math

import numpy as np
import pytest

import cotally as mpc

FAR = "100Gbit,2ms"


def mixed(parties, rows):
    inputs = {name: mpc.Input(name, mpc.Int(0, 99), shape=(rows,)) for name in "xy"}
    program = mpc.program(inputs, parties=[*"xyz"[:parties]])
    values = {name: np.arange(rows) % 100 for name in "xy"}
    return program(lambda x, y: {"out": (x * y > 50).sum()}), values


@pytest.mark.parametrize(
    ("parties", "protocol", "nonlinear", "network"),
    [
        (2, "mascot", "field", None),
        (2, "lowgear", "field", None),
        (2, "mascot", "tinyot", None),
        (3, "mascot", "garbled", FAR),
        (2, "lowgear", "tinyot", FAR),
    ],
)
def test_a_plan_counts_about_the_rounds_of_the_run(parties, protocol, nonlinear, network):
    program, values = mixed(parties, 10)
    options = {"protocol": protocol, "nonlinear": nonlinear, "network": network, "threads": 1}
    result, plan = program.run(values, **options), program.plan(**options).to_dict()
    assert result["out"] == 2
    assert result.stats["online_rounds"] == plan["online_rounds"]
    counted = result.stats["preprocessing_rounds"]
    assert plan["preprocessing_rounds"] == pytest.approx(counted, rel=0.2)


def test_a_plan_shows_its_rounds_and_takes_half_a_round_trip_for_each():
    options = {"protocol": "mascot", "nonlinear": "tinyot"}
    program, _ = mixed(2, 10)
    plans = [program.plan(network=f"9Gbit,{seconds}s", **options) for seconds in (2, 4)]
    near, far = (plan.to_dict() for plan in plans)
    rounds = far["preprocessing_rounds"] + far["online_rounds"]
    doublings = math.log2(far["bytes_sent"] / 2**16)  # Of TCP's window, a round trip each.
    assert far["seconds"] - near["seconds"] == pytest.approx(rounds + 2 * doublings)
    assert f"preprocessing take about {far['preprocessing_rounds']} rounds" in str(plans[1])
    assert all(other["preprocessing_rounds"] > 0 for other in far["alternatives"])


def test_a_simulation_has_no_rounds():
    program, values = mixed(2, 3)
    assert program.simulate(values).stats["preprocessing_rounds"] == 0
