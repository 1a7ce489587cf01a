"""Measures a party's peak memory for ten million multiplications, in a run and in `prepare`.

.venv/bin/python benchmarks/memory.py

The target is 1 GB a party.
"""

import json
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import cotally as mpc

LENGTH, STEPS = 100_000, 100
ROW = {name: mpc.Input(name, mpc.Element(), shape=(LENGTH,)) for name in "xy"}


@mpc.program(inputs=ROW)
def chain(x: Any, y: Any) -> dict[str, Any]:
    """Its own arrays are small, so nearly all memory is the engine's."""
    for _ in range(STEPS):
        x = x * y
    return {"sum": x.sum()}


def start(folder: Path, *words: str) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "cotally", *words, "--json"]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def both(title: str, folder: Path, addresses: dict[str, str], *words: str) -> None:
    def party(name: str) -> "subprocess.Popen[bytes]":
        seat = "--dir", name, "--listen", addresses[name], "--peer=x/x.card", "--peer=y/y.card"
        own = (word.format(name) for word in words[1:])
        return start(folder, words[0], str(Path(__file__).resolve()), *seat, *own, "--threads=1")

    results = [json.loads(each.communicate()[0]) for each in [*map(party, addresses)]]
    assert all(result.get("outputs") in (None, {"sum": LENGTH}) for result in results)
    seconds, peak = (max(r["stats"][key] for r in results) for key in ("seconds", "peak_mb"))
    print(f"| {title} | {seconds:.0f} s | {peak:,.0f} MB |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root, places = Path(scratch), {}
        for owner in "xy":
            with socket.create_server(("127.0.0.1", 0)) as free:
                places[owner] = f"127.0.0.1:{free.getsockname()[1]}"
            start(root, "init", owner, "--address", places[owner], "--dir", owner).communicate()
        np.save(root / "ones.npy", np.ones(LENGTH, int))
        print("| job | time | peak memory |\n|---|---|---|")
        both("`party`", root, places, "party", "--input={}=ones.npy", "--yes")
        both("`prepare`", root, places, "prepare")
        both("`party`, from that stock", root, places, "party", "--input={}=ones.npy", "--yes")
