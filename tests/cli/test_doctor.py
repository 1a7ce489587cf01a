"""`doctor`, and the ways in which parties reach each other."""

import json
import socket

import pytest


def doctor(shell, name, *words):
    return shell.start("doctor", *shell.party(name, "")[2:], *words)


def problems(shell, process):
    out, _ = shell.finish(process, code=3)
    return {peer["name"]: peer["problem"] for peer in json.loads(out)["peers"]}


def test_healthy_links_are_measured(shell):
    shell.init("a", "b", "c")
    doctors = [doctor(shell, "a"), doctor(shell, "b", "--json"), doctor(shell, "c", "--json")]
    table, advice = shell.finish(doctors[0])
    assert table.count("Mbit/s") == 2
    assert "--network" in advice
    for process in doctors[1:]:
        for peer in shell.answer(process)["peers"]:
            assert peer["problem"] is None
            assert peer["round_trip_seconds"] > 0 < peer["bits_per_second"]


def test_an_absent_peer_is_named_and_the_others_are_measured(shell):
    shell.init("a", "b", "c")
    for process in [doctor(shell, name, "--json", "--timeout=2") for name in "bc"]:
        found = problems(shell, process)
        assert "refused the connection" in found.pop("a")
        assert list(found.values()) == [None]


def test_a_replaced_card_is_reported_as_that_on_both_sides(shell):
    shell.init("a", "b")
    shell.text("init", "b", "--address", shell.addresses["b"], "--dir", "new")
    place = "--dir=new", "--listen", shell.addresses["b"], "--peer=a/a.card", "--json"
    new = shell.start("doctor", *place, "--timeout=6")
    old = doctor(shell, "a", "--json", "--timeout=6")
    assert "replaced" in problems(shell, old)["b"]
    shell.finish(new, code=3)


def test_a_replaced_card_is_reported_though_its_owner_only_called(shell):
    shell.init("a", "b")
    shell.text("init", "b", "--dir", "new")
    old = doctor(shell, "a", "--json", "--timeout=6")
    shell.finish(shell.start("doctor", "--dir=new", "--peer=a/a.card", "--timeout=6"), code=3)
    problem = problems(shell, old)["b"]
    assert "refused the connection" in problem
    assert "replaced" in problem


def test_a_waiting_party_is_not_disturbed(shell):
    shell.init("alice", "bob")
    bob = shell.start(*shell.party("bob", "gap.py", "--input=b=1", "--yes", "--json"))
    assert "is running a job" in shell.finish(doctor(shell, "alice"))[0]
    alice = shell.start(*shell.party("alice", "gap.py", "--input=a=2", "--yes", "--json"))
    assert [shell.answer(party)["outputs"] for party in (alice, bob)] == [{"richer": True}] * 2


@pytest.mark.parametrize("host", ["localhost", "[::1]"])
def test_a_party_that_only_dials_out_reaches_a_name_or_ipv6(shell, host):
    if host == "[::1]":
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6")
    address = shell.free_addresses(1)[0].replace("127.0.0.1", host)
    shell.text("init", "alice", "--address", address, "--dir", "alice")
    shell.text("init", "bob", "--dir", "bob")
    common = "party", "gap.py", "--yes", "--json", "--peer=alice/alice.card", "--peer=bob/bob.card"
    alice = shell.start(*common, "--dir=alice", "--input=a=1", "--listen", address)
    bob = shell.start(*common, "--dir=bob", "--input=b=2")
    assert [shell.answer(party)["outputs"] for party in (alice, bob)] == [{"richer": False}] * 2
