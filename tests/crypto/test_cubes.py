"""MiMC on enough elements for LowGear to make its cube tuples directly."""

import pytest
from crypto import reference

import cotally as mpc

KEY, XS = 7**44, [3**x % 2**127 for x in range(395)]
VALUES, SIZES = {"key": KEY, "x": XS}, {"x": len(XS)}
EXPECTED = [reference.mimc(KEY, x, 128) for x in XS]


@mpc.program({"key": mpc.Input("a", mpc.Element()), "x": mpc.Input("b", mpc.Element(), (None,))})
def program(key, x):
    return {"y": mpc.crypto.mimc(key, x)}


@pytest.mark.parametrize("threads", [1, 2])
def test_a_run_is_right_and_as_planned(threads):
    options = {"protocol": "lowgear", "threads": threads}
    result, plan = program.run(VALUES, **options), program.plan(SIZES, **options).to_dict()
    assert list(result["y"]) == EXPECTED
    assert result.stats["online_rounds"] == plan["online_rounds"]
    assert result.stats["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.2)
    # Of two triples each, the tuples alone would take more.
    assert result.stats["bytes_sent"] < 17_000_000


def test_a_round_sends_less_than_one_and_a_half_triples():
    plan = program.plan({"x": 100_000}, protocol="lowgear").to_dict()
    assert 8 * plan["bytes_sent"] / (82 * 100_000) < 1.5 * 1380


def test_prepared_triples_still_serve(tmp_path):
    options = {"protocol": "lowgear", "threads": 1, "state": tmp_path}
    program.prepare(SIZES, **options)
    result = program.run(VALUES, **options)
    assert list(result["y"]) == EXPECTED
    assert result.stats["bytes_sent"] < 3_000_000
