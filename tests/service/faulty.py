"""`cotally serve`, with a fault at the point that the file NAME.fault names. Each happens once."""

import os
import signal
import sys
import time
from pathlib import Path

from cotally.cli import main
from cotally.cli.service import serve
from cotally.errors import CheatingDetected
from cotally.party.job import Job
from cotally.party.records import Record
from cotally.service import endings, proposals
from cotally.service.jobs import ServedJob

FAULT = Path(f"{sys.argv[sys.argv.index('--dir') + 1]}.fault")
POINTS = {
    "answering": (proposals, "answer"),
    "reading": (ServedJob, "_read_inputs"),
    "computing": (Job, "run_party"),
    "recording": (Record, "__exit__"),
    "showing": (serve._Run, "shown"),
    "storing": (endings, "store"),
    "halting": (endings, "halt"),
    "closing": (ServedJob, "_close"),
}


def happen(what):
    if what == "cheat":
        raise CheatingDetected("a party cheated: a MAC is wrong")
    if what == "fail":
        raise MemoryError
    if what in ("kill-service", "kill-parent"):
        os.kill(os.getppid(), signal.SIGKILL)
    if what == "stop-parent":
        os.kill(os.getppid(), signal.SIGTERM)
    if what in ("kill-service", "kill-job"):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.2)


def before(point, function):
    def faulty(*args, **more):
        first, *rest = (FAULT.exists() and FAULT.read_text().splitlines()) or [""]
        if first.startswith(point):
            FAULT.write_text("\n".join(rest))
            happen(first.split()[1])
        return function(*args, **more)

    return faulty


for point, (owner, name) in POINTS.items():
    setattr(owner, name, before(point, getattr(owner, name)))
sys.exit(main())
