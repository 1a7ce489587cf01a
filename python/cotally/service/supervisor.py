"""The process that stays up. It holds no input and no connection, and forks a worker at a time."""

from __future__ import annotations

import gc
import os
import random
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

from cotally.errors import CheatingDetected
from cotally.io import storing
from cotally.service import endings
from cotally.service.jobs import Reader
from cotally.service.settings import Settings
from cotally.service.worker import Worker, shield
from cotally.text import listed

_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_TICK_SECONDS = 0.05
# By chance, or services could go on meeting each other's processes just as those give up.
_PAUSE_SECONDS = (0.1, 1.0)
_FULL_DISK_SECONDS = 5.0


class Supervisor:
    def __init__(self, settings: Settings, reader: Reader) -> None:
        self._settings, self._reader = settings, reader
        self._is_stopping = False
        self._worker: int | None = None

    def serve(self, lock: int) -> None:
        """Returns after a signal, once any job has ended. A second signal ends the job.

        `lock` is from `Folder.claim`.
        """
        settings = self._settings
        for number in _SIGNALS:
            signal.signal(number, self._stop)
        if not self._lock_jobs():
            return
        settings.among(settings.members).listener(settings.listen)  # Is the port free?
        endings.recover(settings)
        with settings.folder.changing() as state:
            state["waiting_for"], state["problem"] = sorted(settings.peers), None
        settings.log(f"serving as {settings.party}, with {listed(sorted(settings.peers))}")
        gc.freeze()
        while not self._is_stopping:
            code = self._run_worker(lock)
            self._recover(code)
            if code:
                self._pause(random.uniform(*_PAUSE_SECONDS))
        settings.log("stopped")

    def _lock_jobs(self) -> bool:
        """Workers inherit this lock, so one that outlives its service still has it."""
        path = self._settings.folder.job_lock
        if storing.try_lock(path) is None:
            self._settings.log("waiting for the job of the last service to end")
            while not self._is_stopping and storing.try_lock(path) is None:
                time.sleep(_TICK_SECONDS)
        return not self._is_stopping

    def _run_worker(self, lock: int) -> int:
        lifeline, held_end = os.pipe()
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        if (worker := os.fork()) == 0:
            os.close(held_end)
            os.close(lock)
            self._be_worker(lifeline)
        os.close(lifeline)
        self._worker = worker
        if self._is_stopping:
            os.kill(worker, signal.SIGTERM)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        _, status = os.waitpid(worker, 0)
        self._worker = None
        os.close(held_end)
        return os.waitstatus_to_exitcode(status)

    def _be_worker(self, lifeline: int) -> NoReturn:
        code = 1
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor hears Ctrl-C too.
            signal.signal(signal.SIGTERM, _interrupt)
            threading.Thread(target=_stop_with_parent, args=(lifeline,), daemon=True).start()
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            code = Worker(self._settings, self._reader).work()
        finally:
            os._exit(code)

    def _recover(self, code: int) -> None:
        """No further job starts until the last one is settled."""
        crashed, cheated = bool(code) and not self._is_stopping, code == CheatingDetected.exit_code
        while True:
            try:
                return endings.recover(self._settings, crashed, cheated)
            except OSError as error:
                if self._is_stopping:
                    raise
                self._settings.log(f"cannot settle the last job: {error}")
                self._pause(_FULL_DISK_SECONDS)

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self._is_stopping and time.monotonic() < end:
            time.sleep(_TICK_SECONDS)

    def _stop(self, *_: object) -> None:
        if self._worker:
            with suppress(ProcessLookupError):
                os.kill(self._worker, signal.SIGKILL if self._is_stopping else signal.SIGTERM)
        self._is_stopping = True


def _interrupt(*_: object) -> NoReturn:
    shield()
    raise KeyboardInterrupt


def _stop_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # Returns when the parent is gone, however it ended.
    os.kill(os.getpid(), signal.SIGTERM)
