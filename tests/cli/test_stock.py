"""`prepare`, `status`, `state`, and the choice of protocol."""

import time

import numpy as np
import pytest

SIZES = ["--size", "x=3", "--size", "y=3"]
INPUTS = {"alice": ["--input", "x=[1,2,3]"], "bob": ["--input", "y=[4,5,-6]"]}
LOCAL = ["run", "dot.py", *INPUTS["alice"], *INPUTS["bob"]]


def start_preparing(shell, name, *words):
    return shell.start("prepare", *shell.party(name, "dot.py", *words)[1:], "--json")


def prepare(shell, *words):
    processes = [start_preparing(shell, name, *SIZES, *words) for name in INPUTS]
    return [shell.answer(process) for process in processes]


def run_parties(shell, *words):
    processes = [
        shell.start(*shell.party(name, "dot.py", *inputs, "--yes", "--json", *words))
        for name, inputs in INPUTS.items()
    ]
    answers = [shell.answer(process) for process in processes]
    assert [answer["outputs"] for answer in answers] == [{"dot": -4}] * 2
    return answers[0]["stats"]


def keys(shell, folder):
    return shell.json("status", "--dir", folder)["keys"]


@pytest.mark.parametrize("protocol", ["mascot", "lowgear"])
def test_prepared_material_serves_that_many_runs(shell, protocol):
    shell.init("alice", "bob")
    assert "Nothing is in stock" in shell.text("status", "--dir", "alice")[0]
    (key,) = prepare(shell, "--runs", 2, "--protocol", protocol)[0]["keys"]
    assert (key["party"], key["protocol"], key["in_use"]) == ("alice", protocol, False)
    assert "masks of bob" in shell.text("status", "--dir", "alice")[0]

    # `auto` finds the stock, whichever protocol made it.
    for left in (0.5, 0):
        stats = run_parties(shell)
        assert stats["protocol"] == protocol
        assert stats["bytes_sent"] < 10_000
        stock = keys(shell, "bob")[0]["material"]
        assert {
            kind: stock[kind] / count for kind, count in key["material"].items()
        } == dict.fromkeys(key["material"], left)
    assert run_parties(shell, "--protocol", protocol)["bytes_sent"] > 50_000


def test_parties_that_prepare_for_different_sizes_stop(shell):
    shell.init("alice", "bob")
    bob = start_preparing(shell, "bob", "--size", "x=4", "--size", "y=4")
    assert "other sizes" in shell.finish(start_preparing(shell, "alice", *SIZES), code=3)[1]
    shell.finish(bob, code=3)


def test_a_damaged_file_is_named_and_the_next_run_works(shell):
    shell.init("alice", "bob")
    prepare(shell)
    largest = max(shell.folder.glob("bob/stock/*.parcel"), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:-1])
    alice, bob = (
        shell.start(*shell.party(name, "dot.py", *inputs, "--yes"))
        for name, inputs in INPUTS.items()
    )
    assert largest.name in shell.finish(bob, code=2)[1]
    assert "bob" in shell.finish(alice, code=3)[1]
    run_parties(shell)


def test_a_killed_party_costs_the_key_and_nothing_else(shell):
    shell.init("alice", "bob")
    prepare(shell, "--protocol", "mascot")
    alice, bob = (
        start_preparing(shell, name, *SIZES, "--runs", 10**6, "--protocol", "mascot")
        for name in INPUTS
    )
    deadline = time.monotonic() + 60
    while not all(keys(shell, name)[0]["in_use"] for name in INPUTS):
        assert time.monotonic() < deadline
    second = [*shell.party("bob", "dot.py", *INPUTS["bob"], "--yes"), "--listen", "127.0.0.1:0"]
    assert "another run" in shell.refusal(*second)

    bob.kill()
    assert bob.wait() != 0
    assert "bob" in shell.finish(alice, code=3)[1]
    assert (keys(shell, "alice"), keys(shell, "bob")[0]["in_use"]) == ([], True)
    run_parties(shell, "--protocol", "mascot")
    assert not list(shell.folder.glob("*/stock/*.parcel"))


@pytest.mark.parametrize("protocol", ["lowgear", "highgear"])
def test_state_keeps_lattice_keys(shell, protocol):
    first, second = (shell.json(*LOCAL, "--protocol", protocol, "--state", "kept") for _ in "12")
    assert first["outputs"] == second["outputs"] == {"dot": -4}
    assert second["stats"]["bytes_sent"] < first["stats"]["bytes_sent"] - 1_000_000
    assert [key["party"] for key in keys(shell, "kept")] == ["alice", "bob"]


def test_auto_takes_mascot_for_a_small_job_and_lowgear_for_a_large_one(shell):
    assert shell.json(*LOCAL)["stats"]["protocol"] == "mascot"
    np.save(shell.folder / "v.npy", np.arange(150_000) % 3)
    plan = shell.json("plan", "dot.py", "--size", "x=150000", "--size", "y=150000")
    got = shell.json("run", "dot.py", "--input", "x=v.npy", "--input", "y=v.npy")
    assert got["outputs"] == {"dot": 250_000}
    assert got["stats"]["protocol"] == plan["protocol"] == "lowgear"
    assert got["stats"]["online_rounds"] == plan["online_rounds"]
    assert got["stats"]["bytes_sent"] == pytest.approx(plan["bytes_sent"], rel=0.15)
    assert {other["protocol"] for other in plan["alternatives"]} == {"mascot", "highgear"}
    assert any("LowGear" in assumption for assumption in plan["assumptions"])


def test_a_job_that_stays_in_bits_takes_on_no_lattice_assumption(shell, project):
    plan = shell.json("plan", project / "examples/millionaires.py")
    assert {other["seconds"] for other in plan["alternatives"]} == {plan["seconds"]}
    assert plan["protocol"] == "mascot"


def test_masks_that_the_field_leaves_too_narrow_need_a_flag(shell):
    # No owner can compare its rows with another's alone, so all are compared under masks.
    source = (shell.folder / "pool.py").read_text()
    source = source.replace("visits.max()", "(visits > visits[0] + visits[-1]).sum()")
    shell.write("pool.py", source)
    shell.write("narrow.py", source.replace("    parties=", "    field=64,\n    parties="))
    size = ["--size", "visits=1000000"]
    assert shell.json("plan", "pool.py", *size)["masking_bits"] == 40
    size.append("--nonlinear=field")
    assert "--masking-bits" in shell.refusal("plan", "narrow.py", *size)
    size.append("--masking-bits=20")
    assert shell.json("plan", "narrow.py", *size)["masking_bits"] < 40
    assert "no room for wider masks" in shell.text("plan", "narrow.py", *size)[0]


@pytest.mark.parametrize(("protocol", "ruled_out"), [("lowgear", "lattices"), ("mascot", "lpn")])
def test_stock_that_may_rest_on_what_one_party_rules_out_is_left_alone(shell, protocol, ruled_out):
    shell.init("alice", "bob")
    (key,) = prepare(shell, "--protocol", protocol)[0]["keys"]
    words = {"alice": [*INPUTS["alice"], "--rule-out", ruled_out], "bob": INPUTS["bob"]}
    processes = [
        shell.start(*shell.party(name, "dot.py", *own, "--yes", "--json"))
        for name, own in words.items()
    ]
    for answer in map(shell.answer, processes):
        assert (answer["outputs"], answer["stats"]["protocol"]) == ({"dot": -4}, "mascot")
    assert key["material"] in [each["material"] for each in keys(shell, "alice")]
