"""Draws `benchmarks/race.svg` from the table of the race in `benchmarks/README.md`.

.venv/bin/python benchmarks/chart.py
"""

import re
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

HERE = Path(__file__).parent
ROW = r"^\| ([^|]+) \|[^|]+\| [\d.]+ s \| [\d.]+ s \| ([\d.]+) \|"

if __name__ == "__main__":
    rows = re.findall(ROW, (HERE / "README.md").read_text(), re.MULTILINE)
    rows.sort(key=lambda row: float(row[1]))
    matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"] = "none", "cotally"
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Times faster than MP-SPDZ")
    bars = axes.barh([name for name, _ in rows], [float(ratio) for _, ratio in rows])
    axes.bar_label(bars, [ratio for _, ratio in rows], padding=3)
    axes.set_xlim(1, 2 * float(rows[-1][1]))
    axes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(HERE / "race.svg", metadata={"Date": None, "Creator": None})
