"""How far a job has come, in memory that its process shares with the console's."""

import mmap
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LAYOUT = struct.Struct("d64s32s")


class Progress:
    """It must be made before those processes are forked."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _LAYOUT.size)

    @contextmanager
    def reporting(self, job: str, stage: str) -> Iterator[Callable[[float], None]]:
        def report(fraction: float) -> None:
            self._memory[:] = _LAYOUT.pack(fraction, job.encode(), stage.encode())

        report(0.0)
        yield report

    def of(self, job: str) -> tuple[str, float] | None:
        """The stage and the fraction of it that is done, once that job has reached one."""
        fraction, *texts = _LAYOUT.unpack(self._memory[:])
        whose, stage = (each.rstrip(b"\0").decode(errors="replace") for each in texts)
        return (stage, fraction) if whose == job else None
