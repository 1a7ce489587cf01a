"""Times jobs on large made-up tables, and prints a Markdown table. Run it on an idle machine.

.venv/bin/python benchmarks/large.py [JOB ...] [--scale 0.001] [--baseline OTHER/bin/cotally]

Each job is two processes of `cotally party`. The time includes starting, reading the CSV files and
all preprocessing. An answer that differs from pandas' stops the benchmark. At full size, a missed
target is reported on the standard error; those for speed are against commit 916266b.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import cotally as mpc

MILLION, GB = 10**6, 10**9
MOST_MB = 2000
FEWEST_ROWS = 10
DEGREES = ["none", "bachelor", "master"]
MONEY, WORD = mpc.Int(0, MILLION), mpc.Int(0, 2**32 - 1)
STUDY = mpc.Table({"person": mpc.Key(), "degree": mpc.Category(DEGREES)})
TAX = mpc.Table({"person": mpc.Key(), "income": MONEY})
LINKED = {"study": mpc.Input("a", STUDY), "tax": mpc.Input("b", TAX)}
PARTIES = ("a", "b")


def join(study: Any, tax: Any) -> dict[str, Any]:
    return {"answer": study.merge(tax, on="person").groupby("degree")["income"].mean()}


def median(pool: Any) -> dict[str, Any]:
    return {"answer": pool["value"].median()}


def top(pool: Any) -> dict[str, Any]:
    return {"answer": pool["value"].nlargest(10).sum()}


def sums(pool: Any) -> dict[str, Any]:
    return {"answer": pool.groupby("group")["value"].sum()}


def pooled(**columns: mpc.Int) -> dict[str, mpc.Input]:
    return {"pool": mpc.Input(PARTIES, mpc.Table(columns))}


class Job(NamedTuple):
    title: str
    function: Callable[..., dict[str, Any]]
    inputs: dict[str, Any]
    rows: tuple[int, int]  # By party.
    most_bytes: float
    least_speed_up: float
    is_aligned: bool = False

    @property
    def names(self) -> list[str]:
        """Of each party's table."""
        return [*LINKED] if self.function is join else ["pool", "pool"]


def sums_by(groups: int, most_bytes: float) -> Job:
    inputs = pooled(group=mpc.Int(0, groups - 1), value=MONEY)
    return Job(f"sums by {groups:,} groups", sums, inputs, HALVES, most_bytes, 50)


HALVES, MILLIONS = (MILLION // 2, MILLION // 2), (MILLION, MILLION)
JOBS = {
    "small-join": Job("join and grouped mean", join, LINKED, (10_000, 10_000), 1.3 * GB, 1.6),
    "join": Job("join and grouped mean", join, LINKED, MILLIONS, 130 * GB, 3),
    "lopsided": Job("join and grouped mean", join, LINKED, (1000, MILLION), 0.28 * GB, 100),
    "aligned": Job("the same with `mpc.Align`", join, LINKED, MILLIONS, GB, 150, is_aligned=True),
    "median": Job("median", median, pooled(value=WORD), HALVES, 20 * GB, 6),
    "top": Job("sum of the top ten", top, pooled(value=WORD), HALVES, 45 * GB, 2.5),
    "sums": sums_by(1000, 0.27 * GB),
    "many-sums": sums_by(100_000, GB),
}
PROGRAM = """\
import runpy

import cotally as mpc

job = runpy.run_path({path!r})["JOBS"][{name!r}]
program = mpc.program(inputs=job.inputs{align})(job.function)
"""
ALIGN = ', align=mpc.Align("study", "tax", on="person")'


def write_files(name: str, rows: Sequence[int], folder: Path) -> Any:
    """Writes each party's table, and gives pandas' answer."""
    job, rng = JOBS[name], np.random.default_rng(1)

    def cells(kind: Any, count: int) -> Any:
        if isinstance(kind, mpc.Key):
            return [f"ID-{n}" for n in rng.permutation(max(rows) * 3 // 2)[:count].tolist()]
        if isinstance(kind, mpc.Category):
            return rng.choice(DEGREES, count)
        return rng.integers(kind.lo, kind.hi, count, endpoint=True)

    tables = []
    for party, table, count in zip(PARTIES, job.names, rows, strict=True):
        columns = job.inputs[table].type.columns
        tables.append(pd.DataFrame({title: cells(kind, count) for title, kind in columns.items()}))
        tables[-1].to_csv(folder / f"{party}.csv", index=False)
    return job.function(*(tables if job.function is join else [pd.concat(tables)]))["answer"]


def check_answer(got: Any, want: Any) -> None:
    if isinstance(want, pd.Series):
        # The first release also lists the groups that have no rows.
        got = pd.Series(got, dtype=float).dropna().sort_index()
        want = want.rename(str).sort_index()
        np.testing.assert_array_equal(got.index, want.index)
    is_mean = isinstance(want, pd.Series) and want.dtype.kind == "f"
    np.testing.assert_allclose(got, want, rtol=1e-6 if is_mean else 0)


class Figures(NamedTuple):
    seconds: float
    bytes_sent: int
    peak_mb: float
    plan: dict[str, Any]
    lacks_align: bool


class Installation:
    """One `cotally` command, with a folder of its own for its two parties."""

    def __init__(self, command: Sequence[str], threads: int, folder: Path) -> None:
        self._command, self._folder = command, folder
        self._flags = [f"--threads={threads}", "--json"]
        folder.mkdir()

    def _start(self, title: str, *words: str) -> "subprocess.Popen[bytes]":
        folder = self._folder
        with (folder / f"{title}.out").open("w") as out, (folder / f"{title}.err").open("w") as err:
            env = {**os.environ, "XDG_STATE_HOME": str(folder)}
            command = [*self._command, *words]
            return subprocess.Popen(command, cwd=folder, stdout=out, stderr=err, env=env)

    def _run(self, **commands: Sequence[str]) -> list[str]:
        """Runs them side by side, and gives what each printed. If one fails, all end."""
        with ExitStack() as stack:
            running = {}
            for title, words in commands.items():
                running[title] = stack.enter_context(self._start(title, *words))
                stack.callback(running[title].kill)
            while not any(codes := [each.poll() for each in running.values()]) and None in codes:
                time.sleep(0.01)
        printed = [(self._folder / f"{title}.out").read_text() for title in commands]
        if any(codes):
            errors = ((self._folder / f"{title}.err").read_text() for title in commands)
            raise RuntimeError("".join([*errors, *printed]))
        return printed

    def _plan(self, name: str, rows: Sequence[int], align: str) -> dict[str, Any]:
        program = PROGRAM.format(path=str(Path(__file__).resolve()), name=name, align=align)
        (self._folder / "job.py").write_text(program)
        slots = zip(JOBS[name].names, PARTIES, rows, strict=True)
        sizes = [f"--size={table}@{party}={count}" for table, party, count in slots]
        return dict(json.loads(*self._run(plan=["plan", "job.py", *sizes, *self._flags])))

    def measure(self, name: str, rows: Sequence[int], files: Path, want: Any) -> Figures:
        job, lacks_align = JOBS[name], False
        try:
            plan = self._plan(name, rows, ALIGN if job.is_aligned else "")
        except RuntimeError as error:
            if "has no attribute 'Align'" not in str(error):
                raise
            plan, lacks_align = self._plan(name, rows, ""), True
        inits, parts = {}, {}
        with ExitStack() as stack:
            for party, table in zip(PARTIES, job.names, strict=True):
                free = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                address = f"127.0.0.1:{free.getsockname()[1]}"
                inits[party] = ["init", party, f"--address={address}", f"--dir={party}"]
                seat = [
                    f"--dir={party}",
                    f"--listen={address}",
                    "--peer=a/a.card",
                    "--peer=b/b.card",
                ]
                own = f"--input={table}={files / party}.csv"
                parts[party] = ["party", "job.py", *seat, own, "--yes", *self._flags]
            self._run(**inits)
        start = time.perf_counter()
        printed = self._run(**parts)
        seconds, results = time.perf_counter() - start, [*map(json.loads, printed)]
        for result in results:
            check_answer(result["outputs"]["answer"], want)
        sent, peak = (max(x["stats"][key] for x in results) for key in ("bytes_sent", "peak_mb"))
        return Figures(seconds, sent, peak, plan, lacks_align)


def sizes_of(job: Job, scale: float) -> list[int]:
    return [max(round(count * scale), FEWEST_ROWS) for count in job.rows]


def measure(command: Sequence[str], name: str, scale: float, threads: int) -> Figures:
    """The same job and scale always get the same files."""
    rows = sizes_of(JOBS[name], scale)
    with tempfile.TemporaryDirectory() as scratch:
        # Linux counts a parent's memory in its child's peak, so this process must stay small.
        with ProcessPoolExecutor(1) as worker:
            want = worker.submit(write_files, name, rows, Path(scratch)).result()
        installation = Installation(command, threads, Path(scratch, "parties"))
        return installation.measure(name, rows, Path(scratch), want)


def misses(job: Job, ours: Figures, speed_up: float | None) -> Iterator[str]:
    if ours.bytes_sent > job.most_bytes:
        yield f"{job.most_bytes / GB:g} GB sent"
    if ours.peak_mb > MOST_MB:
        yield f"{MOST_MB:,} MB of memory"
    if speed_up is not None and speed_up < job.least_speed_up:
        yield f"{job.least_speed_up:g} times faster"


def row_of(name: str, options: argparse.Namespace) -> list[str]:
    job, plain = JOBS[name], ", as a plain join"
    ours = measure([sys.executable, "-m", "cotally"], name, options.scale, options.threads)
    compared, speed_up = ["", ""], None
    if options.baseline:
        share = options.baseline_share if sum(job.rows) >= MILLION else 1
        theirs = measure([options.baseline], name, options.scale * share, options.threads)
        speed_up = theirs.seconds / share / ours.seconds
        how = f", scaled from {share:g} of the rows" * (share != 1) + plain * theirs.lacks_align
        compared = [f"{theirs.seconds / share:,.1f} s{how}", f"{speed_up:,.1f}"]
    for target in misses(job, ours, speed_up) if options.scale == 1 else ():
        print(f"{name} misses its target of {target}", file=sys.stderr)
    return [
        job.title + plain * ours.lacks_align,
        " and ".join(f"{count:,}" for count in sizes_of(job, options.scale)),
        f"{ours.seconds:,.1f} s",
        f"{ours.bytes_sent / 1e6:,.0f}; {ours.plan['bytes_sent'] / 1e6:,.0f}",
        f"{ours.peak_mb:,.0f}; {ours.plan['peak_mb']:,.0f}",
        *compared,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", help=f"of {', '.join(JOBS)}; all if none is named")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of rows")
    parser.add_argument("--threads", type=int, default=1, help="of each party")
    parser.add_argument("--baseline", type=os.path.abspath, help="another cotally command to time")
    parser.add_argument(
        "--baseline-share",
        type=float,
        default=0.1,
        help="the share of a million rows on which the baseline is timed (default: 0.1)",
    )
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()!r}")
    if not (options.scale > 0 and 0 < options.baseline_share <= 1):
        parser.error("the scale must be above 0, and the share above 0 and at most 1")
    if options.baseline and not os.access(options.baseline, os.X_OK):
        parser.error(f"there is no command {options.baseline}")
    print(
        "| job | each party's rows | time | MB sent: run; plan | MB of memory: run; plan "
        "| baseline's time | times faster |"
    )
    print("|---" * 7 + "|")
    for name in options.jobs or JOBS:
        print(f"| {' | '.join(row_of(name, options))} |", flush=True)


if __name__ == "__main__":
    main()
