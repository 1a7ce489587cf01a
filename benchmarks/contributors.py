"""Times runs on submissions and uploads of them, and prints a Markdown table. Use an idle machine.

.venv/bin/python benchmarks/contributors.py [tally] [auction] [uploads] [--scale=FRACTION]

Every party has invited every contributor, and the submissions are made beforehand. A run's time is
that of all parties' `cotally party`, of which only the first holds the files.
"""

import argparse
import http.client
import json
import runpy
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

import cotally as mpc

AUCTION = Path(__file__).parent.parent / "examples/outside_bidders.py"
COMMAND = [sys.executable, "-m", "cotally"]
CLIENTS, KILLS = 8, 2


@mpc.program(
    parties=["north", "south"],
    inputs={"x": mpc.Input(mpc.CLIENTS, mpc.Int(0, 10**6), shape=(1, 100))},
)
def tally(x: Any) -> dict[str, Any]:
    return {"totals": x.sum(axis=0)}


def cotally(*words: object) -> Any:
    return json.loads(subprocess.check_output([*COMMAND, *map(str, words), "--json"]))


def free_addresses(count: int) -> list[str]:
    with ExitStack() as held:
        ends = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{end.getsockname()[1]}" for end in ends]


class Survey:
    def __init__(self, root: Path, file: Path, name: str, given: str, values: Any) -> None:
        self.root, self.file, self.given, self.values = root, file, given, values
        self.program = runpy.run_path(str(file))[name]
        parties = self.program.plan({given: 3}).to_dict()["parties"]
        self.addresses = dict(zip(parties, free_addresses(len(parties)), strict=True))
        self.cards = [root / party / f"{party}.card" for party in parties]
        names, codes = [f"firm{at}" for at in range(len(values))], []
        for party, address in self.addresses.items():
            cotally("init", party, "--dir", root / party, "--address", address)
            codes.append(cotally("invite", *names, "--dir", root / party, "--study", file)["codes"])
            (root / party / "inbox").mkdir()
        self.first, self.inbox = parties[0], root / parties[0] / "inbox"
        self.submissions = (
            self.program.submit({given: value}, self.cards, codes=[each[name] for each in codes])
            for name, value in zip(names, values, strict=True)
        )

    def words(self, command: str, party: str) -> list[str]:
        peers = [f"--peer={card}" for card in self.cards]
        return [*COMMAND, command, str(self.file), f"--dir={self.root / party}", *peers]


def run(title: str, survey: Survey, most_seconds: int, most_megabytes: int) -> None:
    for at, submission in enumerate(survey.submissions):
        (survey.inbox / f"{at:06}.sub").write_bytes(submission)

    def take_part(party: str) -> Any:
        own = f"--input={survey.given}={survey.root / party / 'inbox'}"
        flags = f"--listen={survey.addresses[party]}", "--threads=1", "--timeout=300"
        words = [*survey.words("party", party), own, *flags, "--yes", "--json"]
        ended = subprocess.run(words, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        results = [*pool.map(take_part, survey.addresses)]
    seconds, values = time.perf_counter() - start, survey.values
    for output, want in survey.program(values.reshape(len(values), -1).squeeze()).items():
        assert all(np.array_equal(result["outputs"][output], want) for result in results)
    sent = max(result["stats"]["bytes_sent"] for result in results) / 1e6
    peak = max(result["stats"]["peak_mb"] for result in results)
    print(f"| {title} | {seconds:.1f} s | {sent:,.0f} MB | {peak:,.0f} MB |")
    if seconds > most_seconds or peak > most_megabytes:
        print(f"{title}: the target is {most_seconds} s and {most_megabytes} MB", file=sys.stderr)


def upload(survey: Survey, least_rate: int) -> None:
    """Kills the collector while uploads are under way. Each that it has confirmed must be there."""
    files, [address] = [*survey.submissions], free_addresses(1)
    words = [*survey.words("collect", survey.first), f"--inbox={survey.inbox}", "--rate=100000"]
    confirmed, seconds = set[bytes](), 0.0

    def post(file: bytes) -> None:
        connection = http.client.HTTPConnection(address)
        with suppress(OSError, http.client.HTTPException), closing(connection):
            connection.request("POST", "/submissions", file)
            assert connection.getresponse().status == 201
            confirmed.add(file)
            if len(confirmed) >= kill_at:
                collector.kill()

    for part in range(1, KILLS + 2):
        kill_at = len(files) * part // (KILLS + 1)
        listening = [*words, f"--listen={address}"]
        with subprocess.Popen(listening, stderr=subprocess.PIPE, text=True) as collector:
            assert collector.stderr
            assert any("collecting into" in line for line in collector.stderr)
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS + 1) as pool:
                pool.submit(collector.stderr.read)
                try:
                    [*pool.map(post, [file for file in files if file not in confirmed])]
                finally:
                    collector.kill()
            seconds += time.perf_counter() - start
        assert confirmed <= {path.read_bytes() for path in survey.inbox.glob("*.sub")}
    assert len(confirmed) == len(files)
    rate = len(files) / seconds
    title = f"{len(files):,} uploads of 100 values, {rate:,.0f} a second, none lost to `kill -9`"
    print(f"| {title} | {seconds:.1f} s | | |")
    if rate < least_rate:
        print(f"the target is {least_rate} uploads a second", file=sys.stderr)


def main(jobs: Sequence[str], scale: float) -> None:
    random, here = np.random.default_rng(1), Path(__file__)
    print("| job | time | sent by a party | peak memory |\n|---|---|---|---|")
    for job in jobs:
        count = max(round({"tally": 10_000, "auction": 100, "uploads": 3000}[job] * scale), 3)
        with tempfile.TemporaryDirectory() as folder:
            if job == "auction":
                bids = random.integers(0, 2**32, count)
                survey = Survey(Path(folder), AUCTION, "auction", "bids", bids)
                run(f"{count:,} outside bidders, three parties", survey, 2, 2000)
                continue
            rows = random.integers(0, 10**6, (count, 1, 100))
            survey = Survey(Path(folder), here, "tally", "x", rows)
            if job == "tally":
                run(f"{count:,} submissions of 100 values, tallied", survey, 60, 2000)
            else:
                upload(survey, 50)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["tally", "auction", "uploads"])
    parser.add_argument("--scale", type=float, default=1)
    main(**vars(parser.parse_args()))
