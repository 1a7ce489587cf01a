"""Times whole analyses on made-up data, and prints a Markdown table. Run it on an idle machine.

.venv/bin/python benchmarks/analytics.py [wages] [join] [lstsq] [--scale 0.01]

Each job is a real `cotally run` of two parties, at a tenth of its size and then in full. The time
includes starting, reading the files and all preprocessing. A wrong answer stops the benchmark.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import cotally as mpc

GENDERS = ["F", "M"]
LEVELS = ["trainee", "junior", "senior", "lead", "chief"]
DEGREES = ["none", "bachelor", "master"]
MONEY = mpc.Int(0, 1_000_000)
MEASURE = mpc.Real(-100, 100, decimals=3)

STAFF = mpc.Table({"gender": mpc.Category(GENDERS), "level": mpc.Category(LEVELS), "pay": MONEY})
STUDY = mpc.Table({"person": mpc.Key(), "degree": mpc.Category(DEGREES)})
TAX = mpc.Table({"person": mpc.Key(), "income": MONEY})

Files = Mapping[str, Any]  # By what `--input` calls each.


def wages(staff: Any) -> dict[str, Any]:
    return {"answer": staff.groupby(["gender", "level"])["pay"].mean().to_numpy()}


def join(study: Any, tax: Any) -> dict[str, Any]:
    return {"answer": study.merge(tax, on="person").groupby("degree")["income"].mean().to_numpy()}


def lstsq(x: Any, y: Any) -> dict[str, Any]:
    return {"answer": np.linalg.lstsq(x, y, rcond=None)[0]}


def staff_files(rng: np.random.Generator, rows: int) -> Files:
    def half() -> pd.DataFrame:
        return pd.DataFrame(
            {
                "gender": pd.Categorical(rng.choice(GENDERS, rows // 2), GENDERS),
                "level": pd.Categorical(rng.choice(LEVELS, rows // 2), LEVELS),
                "pay": rng.integers(20_000, 200_000, rows // 2),
            }
        )

    return {"staff@a": half(), "staff@b": half()}


def linked_files(rng: np.random.Generator, rows: int) -> Files:
    def persons() -> list[str]:
        return [f"ID-{n}" for n in rng.permutation(rows * 3 // 2)[:rows]]

    degrees = pd.Categorical(rng.choice(DEGREES, rows), DEGREES)
    return {
        "study": pd.DataFrame({"person": persons(), "degree": degrees}),
        "tax": pd.DataFrame({"person": persons(), "income": rng.integers(0, 10**6, rows)}),
    }


def regression_files(rng: np.random.Generator, rows: int) -> Files:
    x = rng.normal(0, 5, (rows, 10)).round(3)
    y = (x @ np.linspace(-1, 1, 10) + rng.normal(0, 1, rows)).round(3)
    return {"x@a": x[::2], "x@b": x[1::2], "y@a": y[::2], "y@b": y[1::2]}


class Job(NamedTuple):
    title: str
    function: Callable[..., dict[str, Any]]
    inputs: Mapping[str, mpc.Input]
    files: Callable[[np.random.Generator, int], Files]
    rows: int
    target_seconds: int


JOBS = {
    "wages": Job(
        "mean pay by gender and level",
        wages,
        {"staff": mpc.Input(["a", "b"], STAFF)},
        staff_files,
        100_000,
        15,
    ),
    "join": Job(
        "join of two tables of this size, then a grouped mean",
        join,
        {"study": mpc.Input("a", STUDY), "tax": mpc.Input("b", TAX)},
        linked_files,
        10_000,
        120,
    ),
    "lstsq": Job(
        "least squares, 10 columns",
        lstsq,
        {
            "x": mpc.Input(["a", "b"], MEASURE, shape=(None, 10)),
            "y": mpc.Input(["a", "b"], MEASURE, shape=(None,)),
        },
        regression_files,
        20_000,
        20,
    ),
}
PROGRAM = """\
import runpy

import cotally as mpc

job = runpy.run_path({path!r})["JOBS"][{name!r}]
program = mpc.program(inputs=job.inputs)(job.function)
"""


def expected(job: Job, files: Files) -> Any:
    def whole(name: str) -> Any:
        parts = [x for title, x in files.items() if title.partition("@")[0] == name]
        return pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else np.concatenate(parts)

    return job.function(*map(whole, job.inputs))["answer"]


def measure(name: str, rows: int, folder: Path) -> list[str]:
    job = JOBS[name]
    files = job.files(np.random.default_rng(1), rows)
    program = folder / f"{name}.py"
    program.write_text(PROGRAM.format(path=str(Path(__file__).resolve()), name=name))
    command = [sys.executable, "-m", "cotally", "run", str(program), "--json"]
    for at, (title, x) in enumerate(files.items()):
        file = folder / f"{at}.csv"
        pd.DataFrame(x).to_csv(file, index=False, header=isinstance(x, pd.DataFrame))
        command += ["--input", f"{title}={file}"]

    start = time.perf_counter()
    result = json.loads(subprocess.check_output(command))
    seconds, stats = time.perf_counter() - start, result["stats"]
    got, want = np.array(result["outputs"]["answer"], float), expected(job, files)
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1e-5)
    if rows == job.rows and seconds > job.target_seconds:
        print(f"{name} misses its target of {job.target_seconds} s", file=sys.stderr)
    return [
        job.title,
        f"{rows:,}",
        f"{seconds:.1f} s",
        f"{stats['bytes_sent'] / 1e6:,.0f} MB",
        f"{stats['peak_mb']:,.0f} MB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all if none is named")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()!r}")
    print("| job | rows | time | sent by a party | peak memory |")
    print("|---" * 5 + "|")
    for name in options.jobs or JOBS:
        for share in (0.1, 1):
            with tempfile.TemporaryDirectory() as folder:
                cells = measure(name, round(JOBS[name].rows * options.scale * share), Path(folder))
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
