"""`party`, as separate processes on loopback."""

import json
import signal
import socket

import pytest

from cotally import _engine
from cotally.party.configuration import every_interface


@pytest.fixture
def pair(shell):
    shell.init("alice", "bob")
    return shell


def bob(shell, *words, program="gap.py"):
    return shell.start(*shell.party("bob", program, "--input", "b=30", "--yes", "--json", *words))


def alice(shell, *words, terminal=None):
    return shell.start(*shell.party("alice", "gap.py", "--input=a=42", *words), terminal=terminal)


def test_three_parties_each_see_only_their_own(shell):
    shell.init("north", "south", "auditor")
    shell.write("north.csv", "id,visits\n1,4\n2,9\n")
    flags = {
        "south": ["--input", "visits@south=[1,2,3]", "--peer", "south/south.card"],
        "auditor": ["--output", "most=most.json"],
        "north": ["--input", "visits=north.csv:visits"],
    }
    started = {
        name: shell.start(*shell.party(name, "pool.py", *words, "--yes", "--json"))
        for name, words in flags.items()
    }
    for name, process in started.items():
        out, err = shell.finish(process)
        got = json.loads(out)
        assert got["outputs"] == {"total": 19}
        assert got["private"] == ({"auditor": {"most": 9}} if name == "auditor" else {})
        assert "north's visits has 2 rows" in err
        assert "only auditor" in err
    assert (shell.folder / "most.json").read_text() == "9\n"


def test_it_says_whom_it_waits_for_and_runs_once_approved(pair, terminal):
    asking = alice(pair, "--json", terminal=terminal)
    terminal.expect("Waiting for bob to connect")
    peer = bob(pair)
    terminal.expect("[y/N]")
    assert "only bob" in terminal.screen
    assert peer.poll() is None
    terminal.type("y\n")
    assert pair.answer(asking)["outputs"] == {"richer": True}
    assert pair.answer(peer)["private"] == {"bob": {"gap": 12}}


def test_declining_tells_the_peers(pair, terminal):
    asking, peer = alice(pair, terminal=terminal), bob(pair)
    terminal.expect("[y/N]")
    terminal.type("\n")
    assert pair.finish(asking, code=2)[0] == ""
    out, err = pair.finish(peer, code=3)
    assert out == ""
    assert "alice" in err.splitlines()[-1]
    assert "declined" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("program", "value", "output"), [("gap.py", "a=1", "only bob"), ("dot.py", "x=[1,2]", "dot")]
)
def test_without_a_terminal_it_refuses_before_it_binds(pair, program, value, output):
    host, port = pair.addresses["alice"].split(":")
    with socket.create_server((host, int(port))):
        message = pair.refusal(*pair.party("alice", program, "--input", value))
    assert output in message
    assert "--yes" in message


@pytest.mark.parametrize(("old", "new"), [("abs(a - b)", "a"), ("10**6", "10**7")])
def test_a_different_program_stops_both(pair, old, new):
    other = pair.write("other.py", (pair.folder / "gap.py").read_text().replace(old, new))
    for process, peer in [(bob(pair, program=other), "alice"), (alice(pair, "--yes"), "bob")]:
        out, err = pair.finish(process, code=3)
        assert out == ""
        assert peer in err.splitlines()[-1]
        assert "program" in err.splitlines()[-1]


def test_both_others_name_the_one_with_other_declarations(shell):
    shell.init("north", "south", "auditor")
    shell.write("other.py", (shell.folder / "pool.py").read_text().replace("100", "200"))
    odd = shell.start(*shell.party("auditor", "other.py", "--yes"))
    clinics = [
        shell.start(*shell.party(name, "pool.py", "--input=visits=[1]", "--yes"))
        for name in ("north", "south")
    ]
    for clinic in clinics:
        assert "auditor runs a different program" in shell.finish(clinic, code=3)[1]
    shell.finish(odd, code=3)


def test_sizes_that_do_not_fit_stop_both_with_the_line(pair):
    started = [
        pair.start(*pair.party(name, "dot.py", "--input", value, "--yes"))
        for name, value in [("alice", "x=[1,2]"), ("bob", "y=[1,2,3]")]
    ]
    for process in started:
        assert "dot.py:13" in pair.finish(process, code=2)[1]


def test_anothers_private_output_cannot_be_written(pair):
    peer = bob(pair)
    assert "only bob learns it" in pair.finish(alice(pair, "--yes", "--output=gap=g.csv"), 2)[1]
    assert pair.finish(peer, code=3)[0] == ""


def test_an_absent_peer_is_named(pair):
    _, err = pair.finish(alice(pair, "--yes", "--timeout", 0.5), code=3)
    assert "bob" in err.splitlines()[-1]


def test_ctrl_c_ends_the_wait(pair, terminal):
    waiting = alice(pair, terminal=terminal)
    terminal.expect("Waiting for bob")
    waiting.send_signal(signal.SIGINT)
    assert pair.finish(waiting, code=130)[0] == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--input=a=1", "--input=b=2"], "belongs to bob, not to 'alice'"),
        (["--input=a=1", "--input=b@bob=2"], "alice gives only its own"),
        ([], "add --input a=VALUE"),
        (["--peer", "bob/bob.card"], "bob's card is given twice"),
        (["--peer", "carol/carol.card"], "the program's parties are alice and bob"),
        (["--peer", "twin/alice.card"], "another key than --dir"),
        (["--peer", "lost.card"], "lost.card"),
        (["--dir", "carol"], "holds the key of carol"),
        (["--dir", "nowhere"], "nowhere"),
    ],
)
def test_faulty_inputs_and_cards_are_refused(pair, words, message):
    _engine.Identity.create(pair.folder / "carol", "carol", pair.addresses["bob"])
    _engine.Identity.create(pair.folder / "twin", "alice", pair.addresses["alice"])
    assert message in pair.refusal(*pair.party("alice", "gap.py", "--yes", *words))


def test_a_missing_card_is_named(pair):
    words = [word for word in pair.party("alice", "gap.py") if not word.startswith("--peer")]
    assert "no card is given for bob" in pair.refusal(*words, "--input=a=1", "--yes")


def test_the_default_port_is_the_cards():
    assert every_interface("north.example.org:7000") == "0.0.0.0:7000"
    assert every_interface("[::1]:7001") == "[::]:7001"
