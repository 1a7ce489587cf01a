"""Sends small jobs through three services, and prints a Markdown table. Run it on an idle machine.

.venv/bin/python benchmarks/service.py [--jobs N]

A job's overhead is the time of a whole `cotally request`, less that of its protocol. The material
is prepared beforehand. Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import cotally as mpc

COMMAND = [sys.executable, "-m", "cotally"]
PAYS = {"north": [10, 20], "south": [300, 400], "west": [5000, 6000]}
POLICY = '[inputs.staff]\nsource = "staff.csv"\n[inputs.staff.columns]\npay = "aggregate"\n'
MOST_OVERHEAD_SECONDS, MOST_GROWTH_MB = 0.5, 1.0


@mpc.program(
    inputs={
        "staff": mpc.Input([*PAYS], mpc.Table({"pay": mpc.Int(0, 10**4)})),
        "times": mpc.Param(mpc.Int(0, 10**6), default=1),
    }
)
def payroll(staff: Any, times: Any) -> dict[str, Any]:
    return {"total": staff["pay"].sum() + times}


def cotally(root: Path, *words: str) -> Any:
    done = subprocess.run([*COMMAND, *words, "--json"], cwd=root, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def set_up(root: Path, jobs: int) -> dict[str, list[str]]:
    """Gives each party's flags."""
    payroll.save(root / "payroll.study")
    with ExitStack() as held:
        ends = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in PAYS]
        addresses = [f"127.0.0.1:{end.getsockname()[1]}" for end in ends]
    flags, cards = {}, [f"--peer={name}/{name}.card" for name in PAYS]
    for (name, pays), address in zip(PAYS.items(), addresses, strict=True):
        cotally(root, "init", name, f"--address={address}", f"--dir={name}")
        (root / name / "staff.csv").write_text("\n".join(map(str, ["pay", *pays])))
        (root / name / "policy.toml").write_text(POLICY)
        cotally(root, "approve", "payroll.study", f"--dir={name}", f"--runs={jobs}")
        flags[name] = [f"--dir={name}", f"--listen={address}", *cards, "--threads=1"]
    prepare = [*COMMAND, "prepare", "payroll.study", "--size=staff=2", f"--runs={jobs}", "--json"]
    running = [
        subprocess.Popen([*prepare, *own], cwd=root, stdout=subprocess.DEVNULL)
        for own in flags.values()
    ]
    assert not any([process.wait() for process in running])  # noqa: C419
    return flags


@contextmanager
def serving(root: Path, flags: dict[str, list[str]]) -> Iterator[list[int]]:
    with (root / "log").open("w") as log:
        running = [
            subprocess.Popen([*COMMAND, "serve", *own], cwd=root, stderr=log)
            for own in flags.values()
        ]
    try:
        for name in flags:
            while cotally(root, "status", f"--dir={name}")["service"]["state"] != "idle":
                assert all(each.poll() is None for each in running), (root / "log").read_text()
                time.sleep(0.5)
        yield [process.pid for process in running]
    finally:
        for process in running:
            process.terminate()
        for process in running:
            process.wait()


def resident_mb(pids: list[int]) -> float:
    lines = (x for pid in pids for x in Path(f"/proc/{pid}/status").read_text().splitlines())
    return max(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) * 1024 / 1e6


def measure(root: Path, jobs: int) -> None:
    overheads, peaks, services, failures = [], [], [], 0
    with serving(root, set_up(root, jobs)) as pids:
        for job in range(jobs):
            words = "payroll.study", f"--dir={[*PAYS][job % 3]}", f"--param=times={job}"
            start = time.perf_counter()
            try:
                got = cotally(root, "request", *words)
            except RuntimeError as error:
                failures += 1
                print(f"job {job}: {error}", file=sys.stderr)
                continue
            overheads.append(time.perf_counter() - start - got["stats"]["seconds"])
            assert got["outputs"] == {"total": sum(map(sum, PAYS.values())) + job}
            peaks.append(got["stats"]["peak_mb"])
            services.append(resident_mb(pids))
    for name in PAYS:
        assert cotally(root, "records", f"--dir={name}", "--verify")["signed"] >= 3 * len(peaks)
    median, tenth = statistics.median(overheads), -(-len(peaks) // 10)
    ends = [(max(each[:tenth]), max(each[-tenth:])) for each in (services, peaks)]
    memory = " | ".join(f"{first:.1f} MB, {last:.1f} MB" for first, last in ends)
    print(f"| {jobs:,} | {failures} | {median:.2f} s | {max(overheads):.2f} s | {memory} |")
    if failures or median > MOST_OVERHEAD_SECONDS or any(b - a > MOST_GROWTH_MB for a, b in ends):
        print("the service misses a target: no failure, no growth, half a second", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--jobs", type=int, default=1000)
    count = parser.parse_args().jobs
    print(
        "| jobs | failed | median overhead | longest | a service's memory, first and last "
        "| a job's memory, first and last |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), count)
