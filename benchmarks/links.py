"""Times two whole jobs on a slow link, with ranges enforced and nothing in stock. Prints Markdown.

.venv/bin/python benchmarks/links.py [--baseline COMMAND] [--network RATE,ROUND_TRIP] [--rows N]

The target is half the time of commit 916266b, whose `cotally` command is the baseline.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

EXAMPLES = Path(__file__).parent.parent / "examples"
LEAST_RATIO = 2
COMPARISONS = """\
import cotally as mpc

WORD = mpc.Int(0, 2**32 - 1)


@mpc.program(inputs={name: mpc.Input(name, WORD, shape=(None,)) for name in "xy"})
def compare(x, y):
    return {"count": (x < y).sum()}
"""


class Job(NamedTuple):
    name: str
    words: list[str]
    expected: dict[str, int]


def clinics() -> Job:
    files = {name: EXAMPLES / f"data/{name}.csv" for name in ("north", "south", "west")}
    tables = (np.genfromtxt(file, delimiter=",", names=True) for file in files.values())
    visits = np.concatenate([table["visits"] for table in tables])
    inputs = [f"--input=visits@{name}={file}:visits" for name, file in files.items()]
    expected = {"total": visits.sum(), "frequent": (visits > 10).sum(), "most": visits.max()}
    return Job("three clinics", [str(EXAMPLES / "clinics.py"), *inputs], expected)


def comparisons(folder: Path, rows: int) -> Job:
    (folder / "compare.py").write_text(COMPARISONS)
    x, y = np.random.default_rng(1).integers(0, 2**32, (2, rows))
    for name, values in zip("xy", (x, y), strict=True):
        np.save(folder / f"{name}.npy", values)
    inputs = [f"--input={name}={folder / name}.npy" for name in "xy"]
    words = [str(folder / "compare.py"), *inputs]
    return Job(f"{rows:,} comparisons", words, {"count": (x < y).sum()})


def timed(command: list[str], job: Job, network: str) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    words = ["run", *job.words, f"--network={network}", "--threads=1", "--json"]
    answer = json.loads(subprocess.check_output([*command, *words]))
    seconds = time.perf_counter() - start
    assert job.expected.items() <= answer["outputs"].items(), answer["outputs"]
    return seconds, answer["stats"]


def measure(job: Job, network: str, baseline: str | None) -> None:
    seconds, stats = timed([sys.executable, "-m", "cotally"], job, network)
    compared = " | "
    if baseline:
        before, _ = timed([baseline], job, network)
        compared = f"{before:.1f} s | {before / seconds:.2f}"
        if before < LEAST_RATIO * seconds:
            print(f"{job.name}: the target is half the baseline's time", file=sys.stderr)
    print(
        f"| {job.name} | `{stats['nonlinear']}` | {stats['preprocessing_rounds']}, "
        f"{stats['online_rounds']} | {stats['bytes_sent'] / 1e6:.1f} MB | {seconds:.1f} s "
        f"| {compared} |",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", help="the cotally command of another installation")
    parser.add_argument("--network", default="50Mbit,100ms")
    parser.add_argument("--rows", type=int, default=10_000, help="how many comparisons")
    given = parser.parse_args()
    print(
        "| job | `nonlinear` | rounds: preprocessing, online | sent by a party | time "
        "| baseline's time | times faster |"
    )
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for each in clinics(), comparisons(Path(scratch), given.rows):
            measure(each, given.network, given.baseline)
