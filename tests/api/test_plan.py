import json

import pytest

import cotally as mpc


@mpc.program(
    inputs={
        "x": mpc.Input(["alice", "bob"], mpc.Real(0, 10, decimals=1), shape=(None,)),
        "cap": mpc.Input("bob", mpc.Int(0, 50), enforce=False),
    }
)
def squares(x, cap):
    energy = x @ x
    small = mpc.check_range(cap, 0, 9)
    return {"energy": energy, "scaled": mpc.to("bob", x / 4 - small)}


SIZES = {"x": {"alice": 3, "bob": 4}}


def test_it_lists_all_that_is_revealed():
    plan = squares.plan(SIZES).to_dict()
    assert json.loads(json.dumps(plan)) == plan
    energy, scaled = plan["reveals"]
    assert (energy["name"], energy["to"]) == ("energy", ["alice", "bob"])
    assert (energy["low"], energy["high"]) == (0, 700)
    assert (scaled["to"], scaled["shape"], scaled["type"]) == (["bob"], [7], "real")
    assert (scaled["low"], scaled["high"]) == pytest.approx((-9, 2.5), abs=1e-5)
    assert plan["sizes"] == SIZES
    assert [check["source"] for check in plan["checks"]] == ["small = mpc.check_range(cap, 0, 9)"]
    assert plan["unenforced"] == ["cap"]


def test_it_reads_well():
    text = " ".join(str(squares.plan(SIZES)).split())
    for phrase in [
        "energy everyone real 0 to 700",
        "scaled only bob real[7]",
        "alice's x has 3 rows",
        "whether the check at test_plan.py:",
        "not enforced for cap",
        "Protocol mascot",
        "energy = x @ x",
    ]:
        assert phrase in text


def test_cost_is_charged_to_its_line():
    lines = squares.plan({"x": 500}).to_dict()["lines"]
    [product] = [line for line in lines if line["source"] == "energy = x @ x"]
    assert (product["triples"], product["file"]) == (1000, __file__)


def test_it_predicts_the_run():
    plan = squares.plan(SIZES).to_dict()
    stats = squares.run({"x": {"alice": [1, 2, 3], "bob": [0.5] * 4}, "cap": 2}).stats
    for key in ("protocol", "field_bits", "online_rounds"):
        assert plan[key] == stats[key]


def test_a_slow_network_takes_longer():
    fast, slow = (squares.plan({"x": 100}, network=n) for n in ("10Gbit,0ms", "1Mbit,100ms"))
    assert slow.to_dict()["seconds"] > 10 * fast.to_dict()["seconds"]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        (None, "nothing is given for x@alice and x@bob"),
        (5, "sizes must be a dict"),
        ({"x": {"alice": 3}}, "nothing is given for x@bob"),
        ({"x": -1}, "whole number of rows"),
        ({"x": 2.5}, "whole number of rows"),
        ({"x": 3, "cap": 1}, "cap has a fixed shape"),
        ({"x": 3, "y": 1}, "no input 'y'"),
    ],
)
def test_faulty_sizes_are_refused(sizes, message):
    with pytest.raises(mpc.InputError, match=message):
        squares.plan(sizes)


@pytest.mark.parametrize("protocol", ["mascot", "lowgear", "highgear"])
@pytest.mark.parametrize("nonlinear", ["field", "tinyot", "garbled"])
@pytest.mark.parametrize("rows", [3, 50_000])
def test_the_lines_add_up_to_the_total(protocol, nonlinear, rows):
    plan = squares.plan({"x": rows}, protocol=protocol, nonlinear=nonlinear).to_dict()
    assert sum(line["bytes_sent"] for line in plan["lines"]) == plan["bytes_sent"]


def test_a_batch_is_charged_to_the_line_that_needs_it():
    """LowGear makes thousands of triples for one product, and its keys are no line's."""
    inputs = {name: mpc.Input(name, mpc.Element()) for name in "ab"}
    without, once = (
        mpc.program(inputs)(function).plan(protocol="lowgear").to_dict()["lines"]
        for function in (lambda a, b: {"z": a + b}, lambda a, b: {"z": a * b})
    )
    assert once[0]["line"] is None
    assert once[0]["bytes_sent"] == pytest.approx(without[0]["bytes_sent"], rel=1e-3)
    assert without[1]["bytes_sent"] < 1000 < 100_000 < once[1]["bytes_sent"]


def test_memory_grows_with_the_arrays_and_is_in_the_text():
    small, large = (squares.plan({"x": rows}) for rows in (3, 10_000_000))
    # Two owners' shares and MACs, of 8 bytes at least.
    assert large.to_dict()["peak_mb"] > small.to_dict()["peak_mb"] + 2 * 10 * 16
    assert "MB of memory" in small.summary()
