"""Times runs on submissions, and prints a Markdown table. Run it on an idle machine.

.venv/bin/python benchmarks/contributors.py

The time is a whole `cotally run` on a folder of real submissions, which are made beforehand.
"""

import json
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import cotally as mpc

AUCTION = Path(__file__).parent.parent / "examples/outside_bidders.py"
COMMAND = [sys.executable, "-m", "cotally"]


@mpc.program(
    parties=["north", "south"],
    inputs={"x": mpc.Input(mpc.CLIENTS, mpc.Int(0, 10**6), shape=(1, 100))},
)
def tally(x: Any) -> dict[str, Any]:
    return {"totals": x.sum(axis=0)}


def measure(title: str, file: Path, name: str, values: Any, target: int) -> None:
    program = runpy.run_path(str(file))[name]
    plan = program.plan({"x" if name == "tally" else "bids": len(values)}).to_dict()
    [given] = plan["sizes"]
    with tempfile.TemporaryDirectory() as folder:
        root, cards = Path(folder), [Path(folder, x, f"{x}.card") for x in plan["parties"]]
        for card in cards:
            init = ["init", card.stem, "--dir", str(card.parent)]
            subprocess.run([*COMMAND, *init], check=True, capture_output=True)
        (inbox := root / "inbox").mkdir()
        for at, value in enumerate(values):
            (inbox / f"{at:06}.sub").write_bytes(program.submit({given: value}, cards))
        start = time.perf_counter()
        words = ["run", str(file), f"--input={given}={inbox}", f"--state={root}", "--json"]
        result = json.loads(subprocess.check_output([*COMMAND, *words]))
        seconds = time.perf_counter() - start
    for output, want in program(values.reshape(len(values), -1).squeeze()).items():
        assert np.array_equal(result["outputs"][output], want)
    sent, peak = result["stats"]["bytes_sent"] / 1e6, result["stats"]["peak_mb"]
    print(f"| {title} | {seconds:.1f} s | {sent:,.0f} MB | {peak:,.0f} MB |")
    if seconds > target:
        print(f"{name} misses its target of {target} s", file=sys.stderr)


if __name__ == "__main__":
    random = np.random.default_rng(1)
    print("| job | time | sent by a party | peak memory |\n|---|---|---|---|")
    rows = random.integers(0, 10**6, (1000, 1, 100))
    measure("1,000 submissions of 100 values, tallied", Path(__file__), "tally", rows, 30)
    bids = random.integers(0, 2**32, 100)
    measure("100 outside bidders, three parties", AUCTION, "auction", bids, 2)
