"""Runs a statistician's analyses on made-up data, and prints a Markdown table.

.venv/bin/python benchmarks/studies.py [JOB ...] [--scale 0.01] [--plan]

Each job is a real run, with all its preprocessing. A wrong answer stops the benchmark.
"""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import cotally as mpc

ARMS = ["control", "treated"]
YEARS = [365 * year for year in range(1, 11)]


def patients(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    arm = rng.integers(0, 2, rows)
    lives, follow_up = rng.exponential(3000 * (1 + 0.03 * arm)), rng.uniform(0, 3650, rows)
    days = np.minimum(lives, follow_up).astype(int)
    return pd.DataFrame({"days": days, "died": 1 * (lives < follow_up), "arm": np.take(ARMS, arm)})


def survival(rows: Any) -> dict[str, Any]:
    return {
        "curve": mpc.stats.kaplan_meier(rows["days"], rows["died"], at=YEARS),
        **mpc.stats.logrank(rows["days"], rows["died"], rows["arm"]),
    }


class Job(NamedTuple):
    """Each party owns some of the rows of one table."""

    title: str
    function: Callable[[Any], dict[str, Any]]
    columns: Mapping[str, Any]
    table: Callable[[np.random.Generator, int], pd.DataFrame]
    rows: int
    target_gb: float
    parties: Sequence[str] = ("a", "b")


JOBS = {
    "survival": Job(
        "Kaplan-Meier and log-rank, days over ten years",
        survival,
        {"days": mpc.Int(0, 3650), "died": mpc.Int(0, 1), "arm": mpc.Category(ARMS)},
        patients,
        100_000,
        2,
    ),
}


def measure(job: Job, rows: int, only_plan: bool) -> list[str]:
    declared = mpc.Input(job.parties, mpc.Table(job.columns))
    program, count = mpc.program(inputs={"rows": declared})(job.function), len(job.parties)
    if only_plan:
        sent = program.plan({"rows": rows // count}).to_dict()["bytes_sent"]
    else:
        table = job.table(np.random.default_rng(1), rows)
        parts = {party: table[at::count] for at, party in enumerate(job.parties)}
        result = program.run({"rows": parts})
        sent = result.stats["bytes_sent"]
        for name, want in job.function(table).items():
            np.testing.assert_allclose(result[name], want, rtol=1e-4)
    if rows == job.rows and sent > job.target_gb * 1e9:
        print(f"{job.title} misses its target of {job.target_gb} GB", file=sys.stderr)
    return [job.title, f"{rows:,}", str(count), f"{sent / 1e6:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all if none is named")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--plan", action="store_true", help="predicts the traffic, with no run")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()!r}")
    print("| job | rows | parties | sent by a party |")
    print("|---" * 4 + "|")
    for name in options.jobs or JOBS:
        cells = measure(JOBS[name], round(JOBS[name].rows * options.scale), options.plan)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
