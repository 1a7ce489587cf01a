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


SOURCE = """
import cotally as mpc

@mpc.program({"x": mpc.Input("alice", mpc.Element()), "y": mpc.Input("bob", mpc.Element(), (399,))})
def program(x, y):
    return {"last": mpc.crypto.mimc(x, y)[-1]}
"""


def test_prepared_tuples_serve(shell):
    def both(command, **words):
        seats = [shell.party(name, "mimc.py", *own, "--json")[1:] for name, own in words.items()]
        return [shell.answer(each) for each in [shell.start(command, *seat) for seat in seats]]

    shell.init("alice", "bob")
    shell.write("mimc.py", SOURCE)
    both("prepare", alice=["--protocol=lowgear"], bob=["--protocol=lowgear"])
    assert "cube tuples" in shell.json("status", "--dir=alice")["keys"][0]["material"]
    got, _ = both(
        "party", alice=["--input=x=7", "--yes"], bob=[f"--input=y={[*range(399)]}", "--yes"]
    )
    assert int(got["outputs"]["last"]) == reference.mimc(7, 398, 128)
    # Tuples made of triples would take three more openings each.
    assert got["stats"]["bytes_sent"] < 1_000_000
