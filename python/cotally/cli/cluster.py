"""A party's workers for `prepare`, as actors in its own Ray cluster."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any

from cotally import _engine
from cotally.errors import InputError
from cotally.extras import install_command

_SECONDS_TO_START = 120
_MOST_WORKERS = 1024


class _Worker:
    """Only public keys pass through Ray. The party's secrets come over TLS from its driver."""

    def listen(self, name: str, version: str) -> str:
        import ray

        if version != _engine.VERSION:
            raise InputError(f"a node has cotally {_engine.VERSION}, and this machine {version}")
        host = ray.util.get_node_ip_address()
        self._listener = _engine.Listener(f"[{host}]:0" if ":" in host else f"{host}:0")
        self._identity = _engine.Identity.ephemeral(name, self._listener.address)
        return self._identity.card.text

    def serve(self, driver: str) -> None:
        _engine.serve(self._identity, _engine.Card.parse(driver), self._listener)


@contextlib.contextmanager
def workers_at(address: str, count: int | None) -> Iterator[_engine.Workers]:
    """By default one for each core that is free. They end with the block, and never restart."""
    ray = _connect(address)
    try:
        count = min(count or int(ray.available_resources().get("CPU", 0)), _MOST_WORKERS)
        if not 0 < count <= ray.cluster_resources().get("CPU", 0):
            raise InputError(
                f"the cluster at {address} has too few free cores, one for each worker"
            )
        kind = ray.remote(num_cpus=1, max_restarts=0, max_task_retries=0)(_Worker)
        actors = [kind.remote() for _ in range(count)]
        calls = [x.listen.remote(f"worker {n}", _engine.VERSION) for n, x in enumerate(actors, 1)]
        try:
            cards = ray.get(calls, timeout=_SECONDS_TO_START)
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"the workers at {address} did not start: {cause}") from None
        driver = _engine.Identity.ephemeral("driver", "")
        for actor in actors:
            actor.serve.remote(driver.card.text)
        yield _engine.Workers(driver, [*map(_engine.Card.parse, cards)])
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_IGNORE_UNHANDLED_ERRORS"] = "1"  # The engine reports a lost worker.
    try:
        import ray
    except ImportError:
        raise InputError(f"--ray needs Ray: {install_command('ray')}") from None
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
    return ray
