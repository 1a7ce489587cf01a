"""Compares a link through the relay with a direct one, and prints a Markdown table.

.venv/bin/python benchmarks/relay.py [--repeats N]

The figures are those of `cotally doctor`, on loopback. Run it on an idle machine.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from cotally import _engine

COMMAND = [sys.executable, "-m", "cotally"]
LEAST_RATIO = 0.8


def doctor(root: Path) -> tuple[float, float]:
    """Gives the rate and the round trip, as the mean of both directions."""
    running = [
        subprocess.Popen(
            [*COMMAND, "doctor", f"--dir={name}", "--peer=a/a.card", "--peer=b/b.card", "--json"],
            cwd=root,
            stdout=subprocess.PIPE,
            env={**os.environ, "no_proxy": "*"},
        )
        for name in "ab"
    ]
    links = [json.loads(process.communicate()[0])["peers"][0] for process in running]
    assert not any(link["problem"] for link in links), links
    rate = statistics.mean(link["bits_per_second"] for link in links)
    return rate, statistics.mean(link["round_trip_seconds"] for link in links)


def measure(root: Path, repeats: int) -> None:
    with ExitStack() as held:
        ends = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        relay, *addresses = [f"127.0.0.1:{end.getsockname()[1]}" for end in ends]
    for name, address in zip("ab", addresses, strict=True):
        _engine.Identity.create(root / "direct" / name, name, address)
        _engine.Identity.create(root / "relayed" / name, name, relay, is_relay=True)
    with subprocess.Popen([*COMMAND, "relay", f"--listen={relay}"]) as process:
        try:
            rows = [(*doctor(root / "direct"), *doctor(root / "relayed")) for _ in range(repeats)]
        finally:
            process.terminate()
    direct, near, relayed, far = map(statistics.median, zip(*rows, strict=True))
    rates = f"{direct / 1e6:,.0f} Mbit/s | {relayed / 1e6:,.0f} Mbit/s | {relayed / direct:.2f}"
    print(f"| loopback | {rates} | {near * 1e3:.2f} ms | {far * 1e3:.2f} ms |")
    if relayed < LEAST_RATIO * direct:
        print("the relay misses its target: a rate within a fifth of the direct", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--repeats", type=int, default=5)
    count = parser.parse_args().repeats
    print(
        "| link | direct rate | rate through the relay | ratio | direct round trip "
        "| round trip through the relay |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), count)
