"""`DIR/service`, through which the commands and the service talk. Only its owner can enter it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from cotally import _engine
from cotally.errors import InputError
from cotally.io import storing
from cotally.party.stamps import account
from cotally.service.state import State, empty

_VERSION = 1
_STATE, _RESULT = "cotally service", "cotally result"
_TRIES_FOR_THE_LOCK, _TICK_SECONDS = 20, 0.05  # `is_served` takes it for a moment.


class Folder:
    def __init__(self, partys: Path) -> None:
        self.partys = partys.absolute()
        self.path = self.partys / "service"
        self.service_lock, self.job_lock = self.path / "locks/service", self.path / "locks/job"
        self._state = self.path / "state.json"

    @staticmethod
    def owned(partys: Path) -> Folder:
        """Refuses all but the owner. Even root would leave files that the service cannot read."""
        folder = Folder(partys)
        if partys.is_dir():
            _check_owner(partys)
        _engine.Identity.load(partys)
        storing.make_folder(folder.path)
        _check_owner(folder.path)
        if folder.path.stat().st_mode & 0o077:
            raise InputError(
                f"others can enter {folder.path}, and so could approve a study or read a result. "
                f"Check `cotally status`, and then run: chmod 700 {folder.path}"
            )
        for each in (folder.service_lock, folder.job_lock):
            storing.make_folder(each)
        for name in ("studies", "results"):
            storing.make_folder(folder.path / name)
        return folder

    def claim(self) -> int:
        """Makes this process the folder's service, for as long as the handle is open."""
        for _ in range(_TRIES_FOR_THE_LOCK):
            if (lock := storing.try_lock(self.service_lock)) is not None:
                with self.changing() as state:
                    state["waiting_for"], state["problem"] = [], "it is starting"
                return lock
            time.sleep(_TICK_SECONDS)
        raise InputError(f"a service is already running in {self.partys}")

    def is_served(self) -> bool:
        if not self.service_lock.is_dir():
            return False
        if (handle := storing.try_lock(self.service_lock, shared=True)) is not None:
            os.close(handle)
        return handle is None

    def read(self) -> State:
        found = _read(self._state, _STATE)
        if found is not None and found.keys() != empty().keys():
            raise _damaged(self._state)
        return empty() if found is None else cast(State, found)

    @contextmanager
    def changing(self) -> Iterator[State]:
        """On the disk when the block ends, unless it raises. Nobody else changes it meanwhile."""
        with storing.locked(self.path):
            before = _spelt(_STATE, state := self.read())
            yield state
            if (after := _spelt(_STATE, state)) != before:
                storing.write_whole(self._state, after, private=True)

    def study(self, digest: str) -> Path:
        return self.path / "studies" / f"{digest}.study"

    def keep_study(self, state: State, digest: str, data: bytes) -> None:
        """For good, since the record will refer to it."""
        if digest in state["pending"]:
            state["pending"][digest]["bytes"] = 0
        if not self.study(digest).exists() or self.study(digest).read_bytes() != data:
            storing.write_whole(self.study(digest), data, private=True)

    def result(self, job: str) -> Path:
        return self.path / "results" / f"{job}.json"

    def read_result(self, job: str) -> dict[str, Any] | None:
        return _read(self.result(job), _RESULT)

    def write_result(self, job: str, result: Mapping[str, object]) -> None:
        storing.write_whole(self.result(job), _spelt(_RESULT, result), private=True, replace=False)

    def keep_outputs(self, job: str, outputs: Mapping[str, object]) -> None:
        """Until the job's result has been written."""
        storing.write_whole(self._outputs(job), _spelt(_RESULT, outputs), private=True)

    def kept_outputs(self, job: str) -> dict[str, Any] | None:
        return _read(self._outputs(job), _RESULT)

    def drop_outputs(self, job: str) -> None:
        self._outputs(job).unlink(missing_ok=True)

    def _outputs(self, job: str) -> Path:
        return self.result(job).with_suffix(".outputs")


def new_job() -> str:
    """An identifier that sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(6).hex()}"


def _check_owner(path: Path) -> None:
    if (owner := path.stat().st_uid) != os.geteuid():
        raise InputError(
            f"only {account(owner)}, who owns {path}, may do this: "
            f"put `sudo -u {account(owner)}` before the command"
        )


def _spelt(form: str, content: Mapping[str, object]) -> bytes:
    return json.dumps({"format": form, "version": _VERSION, **content}).encode() + b"\n"


def _read(path: Path, form: str) -> dict[str, Any] | None:
    try:
        found = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise _damaged(path) from None
    if not isinstance(found, dict) or found.pop("format", None) != form:
        raise _damaged(path)
    if found.pop("version", None) != _VERSION:
        raise InputError(f"{path} was written by a newer version of cotally")
    return found


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged. Move it away, and see `cotally records` for what it held"
    )
