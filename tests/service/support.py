"""Services on loopback. The commands that talk to them run in this process, to save time."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from conftest import PATIENCE, Shell

import cotally as mpc
from cotally.cli.records import records
from cotally.cli.service import decisions
from cotally.cli.service.request import request
from cotally.cli.status import status

POLICY = '[inputs.pay]\nsource = "pay.csv"\nuse = "rows"\n'
PAYS = {"north": [10, 20], "south": [300], "west": [4000]}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Consortium:
    def __init__(self, root, *names):
        self.root, self.shell, self.running = root, Shell(root), {}
        self.shell.init(*names)
        self._studies = 0
        for name in names:
            (root / name / "policy.toml").write_text(POLICY)
            (root / name / "pay.csv").write_text("\n".join(map(str, ["pay", *PAYS[name]])))

    def start(self, name, *words):
        peers = [f"--peer={other}/{other}.card" for other in self.shell.addresses]
        place = ["--dir", name, "--listen", self.shell.addresses[name], *peers, "--threads=1"]
        with (self.root / f"{name}.log").open("a") as log:
            self.running[name] = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("faulty.py"), "serve", *place, *words],
                cwd=self.root,
                stderr=log,
                start_new_session=True,
            )

    def restart(self, name):
        self.running[name].wait(PATIENCE)
        self.start(name, "--stock=0")
        until(lambda: self.status(name)["service"]["state"] != "stopped")

    def await_idle(self):
        for name in self.running:
            until(lambda x=name: (self.status(x)["service"] or {}).get("state") == "idle")

    def close(self):
        for name, process in self.running.items():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(self.log(name))

    def study(self, *owners):
        """A new one each time, so that tests which share services do not meet."""
        self._studies += 1
        pay = mpc.Input(
            owners or [*self.shell.addresses], mpc.Int(0, 10**4 + self._studies), (None,)
        )

        @mpc.program(inputs={"pay": pay, "times": mpc.Param(mpc.Int(1, 9), default=1)})
        def payroll(pay, times):
            return {"total": pay.sum() * times, "mine": mpc.to("south", (pay * pay).sum())}

        payroll.save(path := self.root / f"{self._studies}.study")
        return path

    def approve(self, name, study, runs=None, until=None, params=(), revoke=False):
        return decisions.approve(study, self.root / name, runs, until, params, revoke).data()

    def request(self, name, study, *params, timeout=PATIENCE):
        return request(study, self.root / name, params, (), (), timeout).data()

    def request_later(self, name, study):
        future = Future()

        def wait():
            try:
                future.set_result(self.request(name, study))
            except mpc.Error as error:
                future.set_exception(error)

        Thread(target=wait, daemon=True).start()
        return future

    def status(self, name):
        return status(self.root / name).data()

    def runs_left(self, name, digest):
        return next(x["runs"] for x in self.status(name)["approvals"] if x["digest"] == digest)

    def runs(self, name, digest):
        """From a record that must be intact."""
        records(self.root / name, True, (), ())
        found = records(self.root / name, False, (), ()).data()["records"]
        return [x for x in found if x["command"] == "serve" and x.get("digest") == digest]

    def results(self, name, digest):
        paths = sorted((self.root / name).glob("service/results/*.json"))
        return [x for path in paths if (x := json.loads(path.read_text()))["digest"] == digest]

    def fault(self, name, *faults):
        (self.root / f"{name}.fault").write_text("\n".join(faults))

    def log(self, name):
        return (self.root / f"{name}.log").read_text()
