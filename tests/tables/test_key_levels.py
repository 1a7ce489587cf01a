"""A plan states the level that chance collisions among the hashes of keys leave."""

import pytest

import cotally as mpc
from cotally.party.levels import collision_bits

IDS = mpc.Table({"id": mpc.Key(), "other": mpc.Key(), "n": mpc.Int(0, 9)})
OWNED = {"x": mpc.Input("a", IDS), "y": mpc.Input("b", IDS)}


def shared(x, y):
    return {"among": y.id.isin(x.id).sum()}


@pytest.mark.parametrize(
    ("rows", "security", "reached"), [(1000, 40, 40), (181, 64, 64), (182, 64, 63), (1000, 128, 59)]
)
def test_the_level_follows_the_keys_that_are_used(rows, security, reached):
    plan = mpc.program(OWNED)(shared).plan({"x": rows, "y": rows}, security=security)
    assert plan.to_dict()["security"] == reached
    assert plan.to_dict()["masking_bits"] == security
    assert f"security {reached}." in str(plan)
    assert (f"Among these {2 * rows:,}, two match wrongly" in str(plan)) == (reached < security)


def test_at_security_40_eighty_bits_serve_one_and_a_half_million_keys():
    reached = [collision_bits(count, 128) for count in (0, 1, 2, 1_482_910, 1_482_911)]
    assert reached == [128, 128, 80, 40, 39]


def test_keys_that_are_not_used_cost_nothing():
    total = mpc.program(OWNED)(lambda x, y: {"n": x.n.sum() + y.n.sum()})
    assert total.plan({"x": 5000, "y": 5000}, security=64).to_dict()["security"] == 64


def test_keys_in_the_program_count_too():
    listed = mpc.program(OWNED)(lambda x, y: {"n": x.id.isin(["p1", "p2"]).sum()})
    plans = (listed.plan({"x": rows, "y": 1}, security=64) for rows in (360, 361))
    assert [plan.to_dict()["security"] for plan in plans] == [64, 63]


@pytest.mark.parametrize("kind", [mpc.Sealed, lambda table: mpc.Input(mpc.CLIENTS, table)])
def test_sealed_and_submitted_keys_count_too(kind):
    inputs = {"x": kind(mpc.Table({"id": mpc.Key()})), "y": OWNED["y"]}
    later = mpc.program(inputs, parties=["a", "b"])(shared)
    plan = later.plan({"x": 400, "y": 4}, security=64)
    assert plan.to_dict()["security"] == 63
    assert "2**-63, not 2**-64" in str(plan)
