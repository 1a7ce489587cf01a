"""Runs a statistician's analyses on made-up data, and prints a Markdown table.

.venv/bin/python benchmarks/studies.py [JOB ...] [--scale 0.01] [--plan]

Each job is a real run, with all its preprocessing. A wrong answer stops the benchmark.
"""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import cotally as mpc

ARMS = ["control", "treated"]
YEARS = [365 * year for year in range(1, 11)]
MEASURES = [f"x{n}" for n in range(10)]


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


def cases(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    x = rng.normal(0, 1, (rows, 10)).round(2)
    ill = rng.logistic(0, 1, rows) < x @ np.linspace(-0.5, 0.5, 10) - 0.5
    return pd.DataFrame(x, columns=MEASURES).assign(ill=1 * ill)


def logistic(rows: Any, **options: Any) -> dict[str, Any]:
    return {"fit": mpc.stats.glm(f"ill ~ {' + '.join(MEASURES)}", rows, "binomial", **options)}


def trial(rng: np.random.Generator, rows: int) -> pd.DataFrame:
    age, treated = rng.integers(30, 90, rows), rng.integers(0, 2, rows)
    lives = rng.exponential(2000 * np.exp(0.4 * treated - 0.03 * (age - 60)))
    follow_up = rng.uniform(0, 3650, rows)
    days, died = np.minimum(lives, follow_up).astype(int), 1 * (lives < follow_up)
    return pd.DataFrame({"days": days, "died": died, "age": age, "treated": treated})


def cox(rows: Any, **options: Any) -> dict[str, Any]:
    return {"fit": mpc.stats.cox("age + treated", rows, duration="days", event="died", **options)}


class Job(NamedTuple):
    """Each party owns some of the rows of one table."""

    title: str
    function: Callable[..., dict[str, Any]]
    columns: Mapping[str, Any]
    table: Callable[[np.random.Generator, int], pd.DataFrame]
    rows: int
    target_gb: float
    parties: Sequence[str] = ("a", "b")
    has_steps: bool = False


BIT = mpc.Int(0, 1)
CASES = {"ill": BIT, **dict.fromkeys(MEASURES, mpc.Real(-10, 10, decimals=2))}
JOBS = {
    "survival": Job(
        "Kaplan-Meier and log-rank, days over ten years",
        survival,
        {"days": mpc.Int(0, 3650), "died": mpc.Int(0, 1), "arm": mpc.Category(ARMS)},
        patients,
        100_000,
        2,
    ),
    "revealed": Job(
        "Logistic regression on 10 columns, with revealed steps",
        partial(logistic, reveal_steps=True),
        CASES,
        cases,
        100_000,
        14,
        has_steps=True,
    ),
    "logistic": Job(
        "Logistic regression on 10 columns", logistic, CASES, cases, 100_000, 60, has_steps=True
    ),
    "cox": Job(
        "Cox model with two covariates",
        cox,
        {"days": mpc.Int(0, 3650), "died": BIT, "age": mpc.Int(18, 110), "treated": BIT},
        trial,
        1000,
        5,
        ("a", "b", "c"),
        has_steps=True,
    ),
}


def steps_taken(job: Job, table: pd.DataFrame) -> int:
    """A plan is for all the steps that a fit may take, but a run stops after these."""
    fits = ((n, job.function(table, max_steps=n)["fit"]) for n in range(1, 16))
    return next(n for n, fit in fits if fit.notna().all(axis=None))


def measure(job: Job, rows: int, only_plan: bool) -> list[str]:
    declared = mpc.Input(job.parties, mpc.Table(job.columns))
    table, count = job.table(np.random.default_rng(1), rows), len(job.parties)
    limit = {"max_steps": steps_taken(job, table)} if job.has_steps else {}
    options = limit if only_plan else {}
    program = mpc.program(inputs={"rows": declared})(lambda rows: job.function(rows, **options))
    if only_plan:
        sent = program.plan({"rows": rows // count}).to_dict()["bytes_sent"]
    else:
        parts = {party: table[at::count] for at, party in enumerate(job.parties)}
        result = program.run({"rows": parts})
        sent = result.stats["bytes_sent"]
        for name, want in job.function(table).items():
            # Secret floats end where NumPy starts to lose digits, and so give 0 for a p of 1e-321.
            np.testing.assert_allclose(result[name], want, rtol=1e-4, atol=1e-300)
    if rows == job.rows and sent > job.target_gb * 1e9:
        print(f"{job.title} misses its target of {job.target_gb} GB", file=sys.stderr)
    title = f"{job.title} ({limit['max_steps']} steps)" if limit else job.title
    return [title, f"{rows:,}", str(count), f"{sent / 1e6:,.0f} MB"]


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
