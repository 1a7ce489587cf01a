"""Reads a stranger's study, as a process of its own that limits itself before it does.

It takes a pickled `Task` from the console, and answers in JSON.
"""

import json
import os
import pickle
import resource
import signal
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from cotally.cli.service.console import orphans
from cotally.cli.service.console.tasks import Limits, Task
from cotally.errors import Error, InputError
from cotally.text import listed

_WAIT_FACTOR = 5  # From processor time to time on the clock, since jobs come first.


def main() -> None:
    console, *limits = map(int, sys.argv[1:])
    orphans.end_with(console)
    _confine(Limits(*limits))
    with redirect_stdout(sys.stderr):
        found = answer(pickle.load(sys.stdin.buffer))
    print(json.dumps(found))


def answer(task: Task) -> dict[str, Any]:
    # Late, so that the console's process loads none of this, and the limits come first.
    from cotally.cli.service.console.headcount import headcount
    from cotally.cli.service.console.review import review
    from cotally.lower import replay
    from cotally.party.configuration import Configuration
    from cotally.service.folder import Folder
    from cotally.study.file import bytes_of

    try:
        # Under a short name, since the plan gives it for each step.
        study = replay.parse(bytes_of(file := Folder(task.folder).study(task.digest)), "study")
        if study.body.digest != task.digest:
            raise InputError(f"{file} has changed since it arrived")
        peers = dict(task.peers)
        if set(study.parties) - peers.keys() != {task.party}:
            raise InputError(
                f"its parties are {listed(study.parties)}, but this is {task.party}, whose peers "
                f"are {listed(peers)}"
            )
        if task.kind == "plan":
            return review(study, task)
        cards = [peers[name] for name in study.parties if name != task.party]
        return headcount(study, Configuration(study.parties, task.folder, cards))
    except Error as error:
        return {"error": str(error)}


def _confine(limits: Limits) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for kind, most in (resource.RLIMIT_CPU, limits.seconds), (resource.RLIMIT_DATA, limits.bytes):
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(kind, (most, most))
    signal.alarm(_WAIT_FACTOR * limits.seconds)
    os.nice(10)
    with suppress(OSError):  # If memory runs out all the same, Linux ends this process first.
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    main()
