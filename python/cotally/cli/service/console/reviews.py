"""Has studies planned, one at a time and each in a process of its own, and remembers the plans."""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock
from typing import Any

from cotally import machine
from cotally.cli.service.console import planner
from cotally.cli.service.console.tasks import Limits, Task
from cotally.text import byte_size, counted

WAIT_SECONDS = 1.0  # After it, a page says that the work is under way.
_MOST_KEPT = 32
# What is only reserved counts against the limit too, and each mimalloc would reserve a gigabyte.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "MIMALLOC_ARENA_RESERVE": "32MiB"}


class Reviews:
    def __init__(self) -> None:
        self.limits = Limits(seconds=120, bytes=min(2 * 10**9, machine.memory() // 2))
        self._queue, self._lock = ThreadPoolExecutor(1), Lock()
        self._kept: dict[Hashable, Future[dict[str, Any]]] = {}

    def get(self, task: Task, rules: Hashable, seconds: float) -> dict[str, Any] | None:
        """None if it is not ready in that time. It is made anew whenever the `rules` differ."""
        key = task, rules
        with self._lock:
            future = self._kept.pop(key, None) or self._queue.submit(_plan, task, self.limits)
            self._kept[key] = future
            if len(self._kept) > _MOST_KEPT:
                self._kept.pop(next(iter(self._kept))).cancel()
        try:
            found = future.result(seconds)
        except TimeoutError:
            return None
        if "error" in found or task.kind != "plan":  # These may differ the next time.
            with self._lock:
                self._kept.pop(key, None)
        return found


def _plan(task: Task, limits: Limits) -> dict[str, Any]:
    try:
        ended = subprocess.run(
            # Without -P, a file in the working folder could take the place of a library.
            [sys.executable, "-P", "-m", planner.__name__, *map(str, (os.getpid(), *limits))],
            input=pickle.dumps(task),
            stdout=subprocess.PIPE,
            stderr=None if sys.flags.dev_mode else subprocess.DEVNULL,
            env={**os.environ, **_FRUGAL},
            check=True,
        )
    except OSError as error:
        return {"error": f"no process could be started to read it: {error.strerror}"}
    except subprocess.CalledProcessError:
        return {
            "error": "it could not be read, or that took more than "
            f"{counted(limits.seconds, 'second')} or {byte_size(limits.bytes)} of memory",
            "was_stopped": True,
        }
    found: dict[str, Any] = json.loads(ended.stdout)
    return found
