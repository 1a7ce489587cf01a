"""Prints the table of TinyTable's variants on a circuit. Run it on an otherwise idle machine.

.venv/bin/python benchmarks/circuit.py aes_128.txt [COPIES]

The circuit is any Bristol Fashion file. Its inputs are zero, as the time does not depend on them.
"""

import json
import subprocess
import sys
from pathlib import Path

from cotally import _engine

ENGINES = ("tinytable", "tinytable-linear", "tinytable-minimac")


def stats(file: str, engine: str, copies: int) -> dict[str, float]:
    inputs = ["--input=0"] * len(_engine.Circuit(Path(file).read_text()).input_widths)
    words = ["circuit", file, *inputs, f"--engine={engine}", f"--copies={copies}", "--json"]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "cotally", *words]))
    figures: dict[str, float] = report["stats"]
    return figures


def main(file: str, copies: str = "256") -> None:
    count = int(copies)
    print(
        "| engine | stored bits for a gate: one copy, many | online rounds | online: one copy "
        f"| online: each of {count} | preprocessing, each of {count} |\n" + "|---" * 6 + "|"
    )
    for engine in ENGINES:
        one, many = stats(file, engine, 1), stats(file, engine, count)
        preprocessing = (many["seconds"] - many["online_seconds"]) / count
        print(
            f"| `{engine}` "
            f"| {one['stored_bits_each_gate']:,.1f}, {many['stored_bits_each_gate']:,.1f} "
            f"| {one['online_rounds']} | {one['online_seconds'] * 1e3:.1f} ms "
            f"| {many['online_seconds'] / count * 1e6:,.0f} µs | {preprocessing * 1e3:.1f} ms |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
