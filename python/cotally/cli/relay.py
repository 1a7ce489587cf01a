"""`relay`: joins the connections of parties that can only dial out."""

import resource
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cotally import _engine
from cotally.cli.console import say
from cotally.errors import InputError
from cotally.text import listed

_CAPACITY = 1024
_LEAST_CAPACITY = 16


def relay(listen: str, peers: Sequence[Path]) -> None:
    cards = [_engine.Card.load(path) for path in peers]
    capacity, listener = _capacity(), _engine.Listener(listen)
    served = listed(sorted({card.name for card in cards})) if cards else "anyone"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        say(f"Relaying at {listener.address} for {served}, with room for {capacity:,} connections.")
        _engine.relay(listener, cards, capacity)


def _capacity() -> int:
    """Raises the limit on open files, and keeps within it."""
    spare = 2 * _engine.RELAY_UNPROVED + 32
    wanted = 2 * _CAPACITY + spare
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    if (capacity := (allowed - spare) // 2) < _LEAST_CAPACITY:
        raise InputError(f"a relay may open only {hard} files here; raise `ulimit -n` to {wanted}")
    return capacity
