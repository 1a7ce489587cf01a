"""Drives the `cotally` command as a user does: as a process, in a folder of the test's own."""

import contextlib
import json
import os
import pty
import select
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

PATIENCE = 120

PROGRAMS = {
    "gap.py": """\
import cotally as mpc

WEALTH = mpc.Int(-(10**6), 10**6)


@mpc.program(inputs={"a": mpc.Input("alice", WEALTH), "b": mpc.Input("bob", WEALTH)})
def gap(a, b):
    return {"richer": a > b, "gap": mpc.to("bob", abs(a - b))}
""",
    "dot.py": """\
import cotally as mpc

SMALL = mpc.Int(-1000, 1000)


@mpc.program(
    inputs={
        "x": mpc.Input("alice", SMALL, shape=(None,)),
        "y": mpc.Input("bob", SMALL, shape=(None,)),
    }
)
def dot(x, y):
    return {"dot": x @ y}
""",
    "pool.py": """\
import cotally as mpc


@mpc.program(
    parties=["north", "south", "auditor"],
    inputs={"visits": mpc.Input(["north", "south"], mpc.Int(0, 100), shape=(None,))},
)
def pool(visits):
    return {"total": visits.sum(), "most": mpc.to("auditor", visits.max())}
""",
}


def unstamp(folder):
    """Makes a copy of a party's stock pass for one that has never been opened."""
    with contextlib.closing(sqlite3.connect(folder / "stock/ledger.sqlite")) as ledger, ledger:
        ledger.execute("DELETE FROM stamp")
    for stamp in folder.glob("stock/*.stamp"):
        stamp.unlink()


class Terminal:
    """A pseudo-terminal for a command's standard input and standard error."""

    def __init__(self):
        self.screen_end, self.command_end = pty.openpty()
        self.screen = ""

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.screen:
            assert time.monotonic() < deadline, f"no {text!r} in {self.screen!r}"
            if select.select([self.screen_end], [], [], 0.1)[0]:
                self.screen += os.read(self.screen_end, 1 << 16).decode(errors="replace")

    def type(self, text):
        os.write(self.screen_end, text.encode())


class Shell:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.addresses = {}

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def start(self, *words, terminal=None):
        process = subprocess.Popen(
            [sys.executable, "-m", "cotally", *map(str, words)],
            cwd=self.folder,
            stdin=terminal.command_end if terminal else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=terminal.command_end if terminal else subprocess.PIPE,
            text=True,
            env={**os.environ, "TERM": "xterm"},
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def finish(self, process, code=0):
        out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == code, err
        assert "Traceback" not in (err or "")
        return out, err

    def answer(self, process):
        return json.loads(self.finish(process)[0])

    def text(self, *words):
        return self.finish(self.start(*words))

    def json(self, *words):
        return self.answer(self.start(*words, "--json"))

    def refusal(self, *words, code=2):
        out, err = self.finish(self.start(*words), code)
        assert out == ""
        return err

    def free_addresses(self, count):
        with contextlib.ExitStack() as held:
            ends = [
                held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
            ]
            return [f"127.0.0.1:{end.getsockname()[1]}" for end in ends]

    def init(self, *names):
        """Gives each party a folder, and a card with a free loopback port."""
        from cotally import _engine

        self.addresses = dict(zip(names, self.free_addresses(len(names)), strict=True))
        for name, address in self.addresses.items():
            _engine.Identity.create(self.folder / name, name, address)

    def party(self, name, program, *words):
        """The words that start one of the parties that `init` made."""
        peers = [f"--peer={other}/{other}.card" for other in self.addresses if other != name]
        return ["party", program, "--dir", name, "--listen", self.addresses[name], *peers, *words]


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and its children would too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True, scope="session")
def state_homes(tmp_path_factory):
    """Keeps the marks of stock out of the real home, also for fixtures that outlive a test."""
    folder = tmp_path_factory.mktemp("state")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def state_home(state_homes, monkeypatch):
    """Each test has marks of its own, so that several can spend one stored sample."""
    folder = state_homes / uuid.uuid4().hex
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_outside_proxy(monkeypatch):
    """Tests stay on loopback, whatever proxy this machine names."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def joint(monkeypatch):
    """For tests of joint protocols on one owner's data, which that owner would otherwise do."""
    monkeypatch.setattr("cotally.lower.owners.delegation.LEAST_TOTAL_GAIN", float("inf"))


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    for name, source in PROGRAMS.items():
        shell.write(name, source)
    yield shell
    for process in shell.processes:
        if process.poll() is None:
            process.kill()
            process.communicate()


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen_end)
    os.close(terminal.command_end)


@pytest.fixture
def project():
    return Path(__file__).parent.parent
