"""What this process may use of its machine, within the limits of a container or service."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cotally.text import byte_size

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def memory() -> int:
    """In bytes."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_memory_limits()])


def shortage(what: str, size: int, remedy: str) -> str | None:
    """What to tell the user, unless so many bytes fit."""
    if size <= (limit := memory()):
        return None
    return (
        f"{what} {byte_size(size)}, and this machine or container has {byte_size(limit)} of "
        f"memory; give it more memory, or {remedy}"
    )


def _memory_limits() -> Iterator[int]:
    """Of Linux's control groups, in either version. Those above this process's own bind it too."""
    try:
        memberships = _MEMBERSHIPS.read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in memberships):
        if controllers and "memory" not in controllers.split(","):
            continue
        file = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # The group is out of sight, or its limit is "max".
                yield int((_GROUPS / controllers / folder / file).read_text())
