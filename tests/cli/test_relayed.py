"""The commands, between parties that meet at a relay."""

import os
import shutil
import socket
import subprocess

import pytest
from service.support import Consortium, until

from cotally import _engine

INPUTS = {"alice": "--input=x=[1,2,3]", "bob": "--input=y=[4,5,-6]"}


def is_open(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0


def together(shell, command, *words, own=None):
    cards = [f"--peer={name}/{name}.card" for name in INPUTS]
    running = [
        shell.start(command, *words, f"--dir={x}", *cards, *([own[x]] if own else []), "--json")
        for x in INPUTS
    ]
    return [shell.answer(process) for process in running]


@pytest.fixture
def relay(shell):
    [address] = shell.free_addresses(1)
    process = shell.start("relay", "--listen", address)
    until(lambda: is_open(address))
    yield address
    process.terminate()
    assert "for anyone" in shell.finish(process)[1]


@pytest.fixture
def proxy_log(shell, monkeypatch):
    if not shutil.which("tinyproxy") and not os.environ.get("CI"):
        pytest.skip("tinyproxy is not installed")
    [address], log = shell.free_addresses(1), shell.folder / "proxy.log"
    settings = f"Listen 127.0.0.1\nPort {address.split(':')[1]}\nTimeout 60\nMaxClients 100\n"
    shell.write("proxy.conf", f'{settings}BasicAuth north secret\nLogFile "{log}"\n')
    shell.processes.append(
        subprocess.Popen(["tinyproxy", "-d", "-c", "proxy.conf"], cwd=shell.folder)
    )
    until(lambda: is_open(address))
    monkeypatch.setenv("HTTPS_PROXY", f"http://north:secret@{address}")
    return log


def test_doctor_prepare_and_party_through_a_proxy(shell, relay, proxy_log):
    for name in INPUTS:
        made = shell.json("init", name, "--relay", relay, "--dir", name)
        assert (made["address"], made["relay"]) == (None, relay)
    for found in together(shell, "doctor"):
        [peer] = found["peers"]
        assert (peer["relay"], peer["problem"]) == (relay, None)
    for prepared in together(shell, "prepare", "dot.py", "--size=x=3", "--size=y=3", "--threads=2"):
        assert prepared["keys"]
    for got in together(shell, "party", "dot.py", "--yes", "--threads=2", own=INPUTS):
        assert got["outputs"] == {"dot": -4}
    assert f"CONNECT {relay}" in proxy_log.read_text()


def test_parties_that_listen_ignore_the_proxy(shell, monkeypatch):
    shell.init(*INPUTS)
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://{shell.free_addresses(1)[0]}")
    running = [shell.start(*shell.party(x, "dot.py", INPUTS[x], "--yes", "--json")) for x in INPUTS]
    assert [shell.answer(process)["outputs"] for process in running] == [{"dot": -4}] * 2


def test_services_at_a_relay_work_with_one_that_listens(shell, relay):
    three = Consortium(shell.folder, "north", "south", "west")
    for name in "north", "south":
        card = shell.folder / name / f"{name}.card"
        text = card.read_text().replace('"version": 1', '"version": 2')
        card.write_text(
            text.replace("address", "relay").replace(three.shell.addresses[name], relay)
        )
        assert _engine.Card.load(card).relay == relay
    try:
        for name in three.shell.addresses:
            three.start(name, "--stock=0")
        three.await_idle()
        for owners, total in [(("north", "south"), 330), (("north", "south", "west"), 4330)]:
            study = three.study(*owners)
            for name in owners[1:]:
                three.approve(name, study)
            assert three.request("north", study)["outputs"]["total"] == total
    finally:
        three.close()


def test_bad_flags_are_refused(shell, relay):
    assert "not both" in shell.refusal("init", "a", "--dir=a", "--relay=r:1", "--address=a:1")
    assert "not an address" in shell.refusal("init", "a", "--dir=a", "--relay=")
    assert not (shell.folder / "a").exists()
    assert "port is taken" in shell.refusal("relay", "--listen", relay)
