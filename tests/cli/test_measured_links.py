"""Parties find out for themselves that their link is slow."""

import contextlib
import queue
import re
import socket
import time

from cli.relay import Relay, in_background

from cotally import _engine

PROGRAM = """\
import cotally as mpc

BIDS = mpc.Input(["alice", "bob"], mpc.Int(0, 255), shape=(40,))


@mpc.program(inputs={"bids": BIDS})
def auction(bids):
    return {"most": bids.max()}
"""
BITS_A_SECOND, ROUND_TRIP = 40e6, 0.06


class SlowRelay(Relay):
    def _carry(self, source, sink, pair):
        under_way, free = queue.SimpleQueue(), 0
        delivery = in_background(self._deliver, under_way, sink)
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 12):
                free = max(free, time.monotonic()) + 8 * len(data) / BITS_A_SECOND
                under_way.put((free + ROUND_TRIP / 2, data))
        under_way.put(None)
        delivery.join()

    def _deliver(self, under_way, sink):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for due, data in iter(under_way.get, None):
                time.sleep(max(0, due - time.monotonic()))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def auction(shell, relay, words):
    """Gives each party's answer, and what it was shown."""
    shell.write("auction.py", PROGRAM)
    names = {"alice": "bob", "bob": "alice"}
    shell.addresses = dict(zip(names, shell.free_addresses(2), strict=True))
    for name, peer in names.items():
        _engine.Identity.create(shell.folder / name, name, relay.route(peer, name))
    running = {}
    for first, name in enumerate(names):
        bids = f"--input=bids={[*range(first, 80, 2)]}"
        running[name] = shell.start(*shell.party(name, "auction.py", bids, "--yes", *words[first]))
    relay.start(running, shell.addresses)
    return ["".join(shell.finish(process)) for process in running.values()]


def test_parties_that_are_not_told_of_a_slow_link_plan_for_it(shell):
    for shown in auction(shell, SlowRelay(), [[], []]):
        assert "nonlinear garbled" in shown
        assert re.search(r"most +everyone +79", shown)
        link = re.search(r"round trip of about ([\d,.]+) ms, and carry about", shown)
        assert float(link[1].replace(",", "")) >= 1e3 * ROUND_TRIP


def test_a_party_that_is_told_of_its_link_goes_by_that_and_its_peer_follows(shell):
    told, other = auction(shell, Relay(), [["--network=1Gbit,1s"], []])
    assert "nonlinear garbled" in told
    assert "nonlinear garbled" in other
    assert "round trip of about" not in told
