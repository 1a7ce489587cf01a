"""Ctrl-C, `kill -9` and a full disk in `prepare` and `party`.

A sample of points runs by default, and many with COTALLY_FAULTS=all.
"""

import contextlib
import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from cli.relay import Relay
from conftest import PATIENCE, Shell, unstamp

import cotally as mpc
from cotally import _engine

EVERYTHING = os.environ.get("COTALLY_FAULTS") == "all"
PARTIES = ["alice", "bob", "carol"]
PROGRAM = """\
import cotally as mpc

ROWS = mpc.Input(["alice", "bob"], mpc.Int(0, 1000), shape=(300,))


@mpc.program(parties=["alice", "bob", "carol"], inputs={"x": ROWS})
def squares(x):
    return {"sum": (x * x).sum(), "rises": x[0] < x[-1]}
"""
VALUES = {"alice": list(range(300)), "bob": list(range(700, 1000))}
OUTPUTS = {"sum": sum(x * x for own in VALUES.values() for x in own), "rises": True}
SEALED = 734521
WAYS = {
    "mascot": ["--protocol", "mascot", "--nonlinear", "field"],
    "lowgear": ["--protocol", "lowgear", "--nonlinear", "tinyot"],
}
# Around the sizes of the record, the ledger, its journal and the parcels.
FILE_LIMITS = [0, 2500, 4096, 8192, 9000, 20_000, 60_000]
# Beyond this much traffic, the parties have agreed on the run and are using the key. Before
# a preparation they also measure the links' rate.
AGREED_BYTES = {"party": 40_000, "prepare": 650_000}


class Case(NamedTuple):
    way: str
    command: str
    fault: str
    victim: str
    fraction: float  # Of a whole run's traffic.
    limit: int


def cases():
    draw = random.Random(7)
    counts = {"mascot": 12, "lowgear": 4} if EVERYTHING else {"mascot": 1}
    for way, count in counts.items():
        for command in ("prepare", "party"):
            for fault in ("interrupt", "kill", "disk"):
                # The ledger is written near both ends, where even steps would seldom fall.
                ends = [0, 0.999] if EVERYTHING else []
                for fraction in [*ends, *((at + draw.random()) / count for at in range(count))]:
                    limit = draw.choice(FILE_LIMITS[: None if EVERYTHING else 4])
                    victim, limit = draw.choice(PARTIES), limit if fault == "disk" else 0
                    yield Case(way, command, fault, victim, round(fraction, 3), limit)


class Consortium:
    def __init__(self, shell, way):
        self.shell, self.way = shell, way

    def start(self, command, name, cards, *flags):
        words = [command, "squares.py", "--dir", name, "--listen", self.shell.addresses[name]]
        words += [f"--peer={card}" for card in cards]
        if command == "party":
            words += ["--yes", *([f"--input=x={VALUES[name]}"] if name in VALUES else [])]
        return self.shell.start(*words, *WAYS[self.way], *flags, "--threads", 1, "--json")

    def start_all(self, command, relay, processes):
        cards = {x: [self._card(relay, x, peer) for peer in PARTIES if peer != x] for x in PARTIES}
        # Only now, or the relay could take one of these ports.
        self.shell.addresses = dict(zip(PARTIES, self.shell.free_addresses(3), strict=True))
        for name in PARTIES:
            processes[name] = self.start(command, name, cards[name])
        relay.start(processes, self.shell.addresses)

    def _card(self, relay, caller, callee):
        card = json.loads((self.shell.folder / callee / f"{callee}.card").read_text())
        card["address"] = relay.route(caller, callee)
        return self.shell.write(f"{caller}-to-{callee}.card", json.dumps(card))

    def run(self, command):
        """Gives the bytes that passed."""
        relay, processes = Relay(), {}
        self.start_all(command, relay, processes)
        for process in processes.values():
            answer = self.shell.answer(process)
            assert command == "prepare" or answer["outputs"] == OUTPUTS
        return relay.total

    def key(self, name):
        """From a copy of the ledger, since reading it clears up after a crash."""
        with tempfile.TemporaryDirectory() as copy:
            for file in (self.shell.folder / name / "stock").glob("ledger.sqlite*"):
                shutil.copy(file, copy)
            with contextlib.closing(sqlite3.connect(Path(copy, "ledger.sqlite"))) as ledger:
                rows = ledger.execute("SELECT entry FROM keys").fetchall()
        assert len(rows) <= 1
        return json.loads(rows[0][0]) if rows else None

    def positions(self, name, key):
        """How much of each kind a party has spent under that key; None if the key is retired."""
        now = self.key(name)
        if now is None or now["in_use"] or now["id"] != key:
            return None
        return {kind: shelf["spent"] for kind, shelf in now["shelves"].items()}

    def lasting_files(self):
        patterns = ("*/private.key", "*/*.card", "*/sealing/*", "*.sealed")
        files = [file for pattern in patterns for file in self.shell.folder.glob(pattern)]
        return {file: file.read_bytes() for file in files}

    def records(self, name):
        lines = []
        for line in (self.shell.folder / name / "runs.jsonl").read_text().splitlines():
            with contextlib.suppress(ValueError):
                lines.append(json.loads(line))
        return list({line["id"]: line for line in lines}.values())

    def assert_in_order(self):
        opener = mpc.program({"box": mpc.Sealed(mpc.Int(0, 10**6))}, parties=PARTIES)
        folder = self.shell.folder
        opened = opener(lambda box: {"x": box}).simulate({"box": folder / "x.sealed"}, state=folder)
        assert opened["x"] == SEALED
        for name in PARTIES:
            keys, parcels = _engine.survey(folder / name), folder.glob(f"{name}/stock/*.parcel")
            assert not any(key["in_use"] for key in keys)
            assert sum(key["bytes"] for key in keys) == sum(x.stat().st_size for x in parcels)
            assert self.records(name)[-1]["ending"] == "completed"


class Baseline(NamedTuple):
    folder: Path
    traffic: dict  # By command.
    key: list
    each_run: dict  # What one run spends, which is also what has been spent so far.


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    """For each way, folders with sealed data and a key that has two runs in stock."""
    made, shells = {}, []

    def baseline(way):
        if way not in made:
            shells.append(shell := Shell(tmp_path_factory.mktemp(way)))
            shell.init(*PARTIES)
            shell.write("squares.py", PROGRAM)
            sealer = mpc.program({"x": mpc.Input("alice", mpc.Int(0, 10**6))}, parties=PARTIES)
            box = sealer(lambda x: {"x": mpc.seal(x)}).simulate({"x": SEALED}, state=shell.folder)
            (shell.folder / "x.sealed").write_bytes(box["x"])
            parties = Consortium(shell, way)
            traffic = {each: parties.run(each) for each in ["prepare"] * 3 + ["party"]}
            key = parties.key("alice")["id"]
            made[way] = Baseline(shell.folder, traffic, key, parties.positions("alice", key))
        return made[way]

    yield baseline
    for process in (process for shell in shells for process in shell.processes):
        process.kill()


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    """Under a limit on file sizes, Python can leave truncated bytecode behind."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def strike(case, process):
    if case.fault == "disk":
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (case.limit, case.limit))
    else:
        process.send_signal(signal.SIGKILL if case.fault == "kill" else signal.SIGINT)
        time.sleep(0.3)  # Signals are polled for, and a short run could end in between.


def assert_ended_as_it_should(case, name, code, out, err, record):
    """No --timeout is given, so a peer that missed the fault would wait, or report silence."""
    assert "Traceback" not in err
    assert "unexpected" not in err
    if code == 0:
        assert case.command == "prepare" or json.loads(out)["outputs"] == OUTPUTS
    elif name != case.victim:
        assert (code, out, record["ending"]) == (3, "", "peer failed"), err
        assert case.victim in record["message"]
        assert "sent nothing" not in record["message"]
        assert record["message"] in err
    elif case.fault == "disk":
        assert (code, out) == (2, ""), err
        assert f"cannot write {name}/" in err
    elif case.fault == "interrupt":
        assert code == 130, err
        assert record["ending"] in ("interrupted", "completed")
    else:
        assert code == -signal.SIGKILL, err
        assert record["ending"] in (None, "completed")


@pytest.mark.parametrize("case", [*cases()], ids=lambda case: "-".join(map(str, case)))
def test_a_fault_costs_the_run_and_at_most_the_key(shell, baselines, case, record_property):
    if case.fault == "disk" and not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit a running process")
    baseline, parties = baselines(case.way), Consortium(shell, case.way)
    shutil.copytree(baseline.folder, shell.folder, dirs_exist_ok=True)
    for name in PARTIES:
        unstamp(shell.folder / name)
    lasting, earlier = parties.lasting_files(), len(parties.records("alice"))

    point, processes = case.fraction * baseline.traffic[case.command], {}
    relay = Relay(point, lambda: strike(case, processes[case.victim]))
    parties.start_all(case.command, relay, processes)
    for name, process in processes.items():
        out, err = process.communicate(timeout=PATIENCE)
        [record] = parties.records(name)[earlier:]
        assert_ended_as_it_should(case, name, process.returncode, out, err, record)
    codes = {name: process.returncode for name, process in processes.items()}
    record_property("codes", codes)
    assert relay.has_acted or case.fraction > 0.99

    left = [parties.positions(name, baseline.key) for name in PARTIES]
    has_used_key = point > AGREED_BYTES[case.command] or 0 in codes.values()
    runs_spent = 2 if case.command == "party" and has_used_key else 1
    for positions in filter(None, left):
        assert all(positions[kind] >= runs_spent * n for kind, n in baseline.each_run.items())
    if point > AGREED_BYTES[case.command] and case.fraction < 0.8 and case.fault != "disk":
        assert 0 not in codes.values()
        assert left == [None] * 3

    parties.run("party")
    for name, before in zip(PARTIES, left, strict=True):
        after = parties.positions(name, baseline.key)
        if None in left:
            assert after in (None, before), "a key that one party had retired was used"
        else:
            furthest = {kind: max(each[kind] for each in left) for kind in baseline.each_run}
            assert after == {kind: furthest[kind] + n for kind, n in baseline.each_run.items()}
    assert parties.lasting_files() == lasting
    parties.assert_in_order()


@contextlib.contextmanager
def file_limit(size):
    """For the processes that start in the block."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("command", ["prepare", "party"] if EVERYTHING else ["party"])
@pytest.mark.parametrize("limit", [0, 100, 1500, 4096, 8191] if EVERYTHING else [100, 4096])
def test_a_first_run_on_a_full_disk_is_refused(shell, command, limit):
    shell.init(*PARTIES)
    shell.write("squares.py", PROGRAM)
    parties = Consortium(shell, "mascot")
    with file_limit(limit):
        alone = parties.start(
            command, "bob", ["alice/alice.card", "carol/carol.card"], "--timeout=0.3"
        )
    assert "cannot write bob/" in shell.finish(alone, code=2)[1]
    parties.run("party")
    assert parties.records("bob")[-1]["ending"] == "completed"
