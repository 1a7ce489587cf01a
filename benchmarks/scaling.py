"""Measures how large jobs scale with threads, and prints a Markdown table. It needs Linux.

.venv/bin/python benchmarks/scaling.py [JOB ...] [--threads 1 4] [--scale 0.1]

Each job is a `cotally run` of two parties, so a true speed-up needs twice as many cores as threads.
The bound needs no cores: no run is shorter than the work of its busiest thread. It leaves out
the process that reads the program and starts the parties. A wrong answer stops the benchmark.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import cotally as mpc

PARTIES = ("x", "y")
FEWEST = 10
SAMPLE_SECONDS = 0.02
WORD = mpc.Int(-(2**31), 2**31 - 1)


def multiply(x: Any, y: Any) -> dict[str, Any]:
    return {"answer": x @ y}


def compare(x: Any, y: Any) -> dict[str, Any]:
    return {"answer": (x < y).sum()}


def sort(x: Any, y: Any) -> dict[str, Any]:
    return {"answer": np.sort(np.concatenate([x, y]))}


def median(x: Any, y: Any) -> dict[str, Any]:
    return {"answer": np.quantile(np.concatenate([x, y]), 0.5, method="lower")}


def encrypt(x: Any, y: Any) -> dict[str, Any]:
    key, blocks = (mpc.to_bytes(values, 16, signed=True) for values in (x[0], y))
    return {"answer": mpc.from_bytes(mpc.crypto.aes(key, blocks)) & 0xFFFF}


class Job(NamedTuple):
    title: str
    function: Callable[..., dict[str, Any]]
    size: int  # Of each party's array.
    flags: tuple[str, ...] = ()


JOBS = {
    "lowgear": Job("products, on LowGear", multiply, 2_000_000, ("--protocol=lowgear",)),
    "mascot": Job("products, on MASCOT", multiply, 300_000, ("--protocol=mascot",)),
    "compare": Job("comparisons", compare, 200_000),
    "converted": Job("comparisons, too many to enter as bits", compare, 300_000),
    "field": Job("comparisons in the field", compare, 20_000, ("--nonlinear=field",)),
    "sort": Job("values from each party, sorted", sort, 5_000),
    "median": Job("values from each party, for their median", median, 500_000),
    "aes": Job("blocks of AES", encrypt, 1_000),
}
PROGRAM = """\
import runpy

import cotally as mpc

script = runpy.run_path({path!r})
kind = script["WORD"]
inputs = {{name: mpc.Input(name, kind, shape=(None,), enforce={enforce}) for name in "xy"}}
program = mpc.program(inputs=inputs)(script["JOBS"][{name!r}].function)
"""


class Figures(NamedTuple):
    seconds: float
    work: float  # The processor time of one party's threads together.
    busiest: float


def thread_seconds(pid: int) -> dict[int, float]:
    """The processor time of each living thread of a process, and of its children."""
    found = {}
    with suppress(OSError):  # A thread has just ended, and the next sample will do.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            found[int(thread.name)] = int((thread / "schedstat").read_text().split()[0]) / 1e9
            for child in (thread / "children").read_text().split():
                found |= thread_seconds(int(child))
    return found


def watch(command: list[str], folder: Path) -> tuple[Any, Figures]:
    """Runs a command, and gives the answer that it prints."""
    threads: dict[int, float] = {}
    before, start = os.times(), time.perf_counter()
    with (
        (folder / "printed").open("w") as printed,
        subprocess.Popen(command, cwd=folder, stdout=printed) as process,
    ):
        while process.poll() is None:
            threads |= thread_seconds(process.pid)
            time.sleep(SAMPLE_SECONDS)
    seconds, after = time.perf_counter() - start, os.times()
    if process.returncode:
        sys.exit((folder / "printed").read_text())
    # The total also has the threads that lived for one batch, and so between two samples.
    total = after.children_user + after.children_system
    total -= before.children_user + before.children_system + threads.pop(process.pid, 0)
    figures = Figures(seconds, total / len(PARTIES), max(threads.values(), default=0))
    return json.loads((folder / "printed").read_text())["outputs"]["answer"], figures


def measure(name: str, size: int, threads: int, enforce: bool) -> Figures:
    job, rng = JOBS[name], np.random.default_rng(1)
    arrays = [rng.integers(WORD.lo, WORD.hi, size, endpoint=True) for _ in PARTIES]
    command = [sys.executable, "-m", "cotally", "run", "job.py", "--json", f"--threads={threads}"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch), str(Path(__file__).resolve())
        (folder / "job.py").write_text(PROGRAM.format(path=path, name=name, enforce=enforce))
        for party, array in zip(PARTIES, arrays, strict=True):
            np.save(folder / party, array)
            command.append(f"--input={party}={party}.npy")
        answer, figures = watch([*command, *job.flags], folder)
    exact = job.function(*(array.astype(object) for array in arrays))["answer"]
    np.testing.assert_array_equal(np.array(answer, object).astype(str), np.array(exact).astype(str))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all if none is named")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 4], help="of each party")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--enforce", action="store_true", help="enforce the inputs' ranges")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()!r}")
    print("| job | threads | time | speed-up | a party's work | on its busiest thread | bound |")
    print("|---" * 7 + "|")
    for name in options.jobs or JOBS:
        size, first = max(round(JOBS[name].size * options.scale), FEWEST), None
        for threads in options.threads:
            seconds, work, busiest = measure(name, size, threads, options.enforce)
            first = first or seconds
            # A run that ends between two samples shows no thread.
            share = min(busiest / work, 1) if busiest and work > 0 else 1
            print(
                f"| {size:,} {JOBS[name].title} | {threads} | {seconds:.1f} s "
                f"| {first / seconds:.1f} | {work:.1f} s | {share:.0%} | {1 / share:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
