"""Times the form in Chromium, and prints a Markdown table. Run it on an idle machine.

.venv/bin/python benchmarks/form.py [--rows=10000]

The time runs from choosing a file of made-up staff to having the submission saved. The parties
then open that submission, and its totals are checked.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, expect, sync_playwright

import cotally as mpc
from cotally import _engine

TARGET_SECONDS = 10
PARTIES = ["city", "university"]
BROWSERS = "chromium", "chromium-browser", "google-chrome"
STAFF = mpc.Table(
    {
        "person": mpc.Key(),
        "gender": mpc.Category(["F", "M"]),
        "level": mpc.Category(["junior", "senior", "lead"]),
        "town": mpc.Text(12),
        "joined": mpc.Date("1980-01-01", "2030-12-31"),
        "age": mpc.Int(15, 99),
        "hours": mpc.Real(0, 80, decimals=1),
        "pay": mpc.Int(0, 10**6),
        "bonus": mpc.Real(0, 10**5, decimals=2),
        "leave": mpc.Int(0, 365),
    }
)
# Notes the longest time for which the page could not have answered a key.
WATCH = """() => {
  window.longest = 0;
  new PerformanceObserver((seen) => {
    for (const task of seen.getEntries()) longest = Math.max(longest, task.duration);
  }).observe({type: "longtask"});
}"""


@mpc.program(parties=PARTIES, inputs={"staff": mpc.Input(mpc.CLIENTS, STAFF)})
def survey(staff: Any) -> dict[str, Any]:
    return {"pay": staff["pay"].sum()}


def made_up(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    days = pd.to_timedelta(random.integers(0, 9000, rows), unit="D")
    return pd.DataFrame(
        {
            "person": [f"P{at:06}" for at in range(rows)],
            "gender": random.choice(["F", "M"], rows),
            "level": random.choice(["junior", "senior", "lead"], rows),
            "town": random.choice(["Århus", "Leeds", "Porto"], rows),
            "joined": (pd.Timestamp("2000-01-01") + days).date,
            "age": random.integers(18, 70, rows),
            "hours": random.integers(80, 480, rows) / 10,
            "pay": random.integers(20_000, 200_000, rows),
            "bonus": random.integers(0, 10**6, rows) / 100,
            "leave": random.integers(0, 40, rows),
        }
    )


def measure(browser: Browser, file: Path, staff: pd.DataFrame) -> None:
    root, page = file.parent, browser.new_page()
    page.goto((root / "form.html").as_uri())
    page.evaluate(WATCH)
    start = time.perf_counter()
    page.get_by_label("CSV or Excel file").set_input_files(file)
    expect(page.locator(".summary .good")).to_be_visible(timeout=600_000)
    checked = time.perf_counter() - start
    with page.expect_download(timeout=600_000) as saving:
        page.get_by_role("button", name="Encrypt and save").click()
    saving.value.save_as(saved := root / f"inbox{file.suffix}" / "staff.sub")
    seconds, pause = time.perf_counter() - start, page.evaluate("longest") / 1000
    page.close()
    assert survey.simulate({"staff": saved.parent}, state=root)["pay"] == staff["pay"].sum()
    size = saved.stat().st_size / 1e6
    print(f"| {file.suffix} | {checked:.1f} s | {seconds:.1f} s | {pause:.2f} s | {size:.1f} MB |")
    if seconds > TARGET_SECONDS:
        print(f"{file.suffix} misses its target of {TARGET_SECONDS} s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=10_000)
    staff = made_up(parser.parse_args().rows)
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        sys.exit("This needs chromium on the PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = Path(folder)
        for party in PARTIES:
            _engine.Identity.create(root / party, party, "127.0.0.1:1")
        peers = [f"--peer={root / party / party}.card" for party in PARTIES]
        words = ["form", __file__, *peers, f"--out={root / 'form.html'}"]
        subprocess.run([sys.executable, "-m", "cotally", *words], check=True, capture_output=True)
        staff.to_csv(root / "staff.csv", index=False)
        staff.to_excel(root / "staff.xlsx", index=False)
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        print("| file | read and checked | and saved | longest pause | submission |")
        print("|---|---|---|---|---|")
        for name in "staff.csv", "staff.xlsx":
            measure(browser, root / name, staff)
        browser.close()


if __name__ == "__main__":
    main()
