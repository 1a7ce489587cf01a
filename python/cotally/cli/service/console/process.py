"""Starts the console in a process of its own, so that it can neither stall nor end the service."""

import os
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cotally.cli.service.console import orphans
from cotally.cli.service.console.access import Sessions, Tokens
from cotally.cli.service.console.app import application
from cotally.cli.service.console.guard import Guard, host_in
from cotally.cli.service.console.pages import Console
from cotally.cli.service.console.reviews import Reviews
from cotally.cli.service.progress import Progress
from cotally.errors import InputError
from cotally.party.stamps import account
from cotally.service.settings import Settings
from cotally.web.server import Site

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PAUSE_SECONDS = 1.0


class Flags(NamedTuple):
    listen: str
    users: Sequence[str]
    names: Sequence[str]
    certificate: Path | None
    key: Path | None


@contextmanager
def running(settings: Settings, flags: Flags, progress: Progress, lock: int) -> Iterator[None]:
    """`lock` is the service's, which the console must not hold."""
    site, guard = listening(flags)
    tokens = Tokens(settings.folder, flags.users or [account(os.geteuid())])
    app = application(Console(settings, Sessions(tokens), Reviews(), progress), guard)
    settings.log(f"console: at {site.url}, with the tokens in {settings.folder.path / 'tokens'}")

    def serve(keeper: int) -> None:
        orphans.end_with(keeper)
        warnings.simplefilter("ignore")  # Those of plots quote labels, which no log may hold.
        site.run(app)

    def keep(service: int) -> None:
        os.close(lock)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        while _fails(_forked(serve), service):
            settings.log("console: its process has ended, and starts again")
            time.sleep(_PAUSE_SECONDS)

    keeper = _forked(keep)
    site.close()
    try:
        yield
    finally:
        os.kill(keeper, signal.SIGKILL)
        os.waitpid(keeper, 0)


def listening(flags: Flags) -> tuple[Site, Guard]:
    """A port alone is on loopback."""
    listen = flags.listen.removeprefix(":")
    listen = f"127.0.0.1:{listen}" if listen.isdecimal() else flags.listen
    names = [host_in(name) or "" for name in flags.names]
    if not all(names):
        raise InputError("--console-name takes a host's name alone, such as cotally.example.org")
    if flags.key and not flags.certificate:
        raise InputError("--console-key needs --console-certificate")
    site = Site(listen, flags.certificate, flags.key)
    own = {host_in(listen) or "localhost", *_LOOPBACK} - {"0.0.0.0", "::"}
    if flags.certificate:
        return site, Guard(plain=(), secure={*own, *names})
    if not site.is_loopback:
        site.close()
        raise InputError(
            f"on {listen}, tokens and results would cross the network unencrypted. Add "
            "--console-certificate, or give only a port and reach it through a tunnel or a proxy"
        )
    return site, Guard(plain=own, secure={*names} - own)


def _forked(work: Callable[[int], None]) -> int:
    """`work` is given its parent's process number."""
    parent, code = os.getpid(), 1
    if child := os.fork():
        return child
    try:
        work(parent)
        code = 0
    finally:
        os._exit(code)


def _fails(child: int, parent: int) -> bool:
    """Waits until that child or this process's parent has ended."""
    while os.getppid() == parent:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return status != 0
        time.sleep(orphans.TICK_SECONDS)
    return False
