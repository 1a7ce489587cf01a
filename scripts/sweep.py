"""Runs the whole cheating sweep, which `docs/spec/evidence.md` describes, and prints its counts.

python scripts/sweep.py [SEED]

It fails if any case does, or if the engine has a kind of message that no case altered.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# No protocol reads these: they end a run, measure a link, or stay within one party.
NO_PART_OF_A_PROTOCOL = {
    "farewell",
    "probe",
    "start of a measurement",
    "letter between a driver and its worker",
}


def kinds_in_the_source() -> set[str]:
    files = (path for path in ROOT.glob("crates/*/src/**/*.rs") if "tests" not in str(path))
    return {name for path in files for name in re.findall(r'Step::new\("(.*)"\)', path.read_text())}


def main() -> None:
    environment = {**os.environ, "COTALLY_SWEEP": sys.argv[1] if sys.argv[1:] else "1"}
    command = ["make", "test-rust", "ONLY=sweep -- --nocapture"]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True)
    rows = [line.split("|")[1:] for line in done.stdout.splitlines() if line.startswith("swept|")]
    print(
        "| protocol | parties | kinds of message | aborted | right result |\n|---|---|---|---|---|"
    )
    for name, parties, aborted, harmless, *kinds in sorted(rows):
        print(f"| {name} | {parties} | {len(kinds)} | {aborted} | {harmless} |")
    swept = {kind for row in rows for kind in row[4:]}
    aborts, rights = (sum(int(row[at]) for row in rows) for at in (2, 3))
    print(f"| All | | {len(swept)} | {aborts} | {rights} |")
    if missed := kinds_in_the_source() - NO_PART_OF_A_PROTOCOL - swept:
        sys.exit(f"No case altered: {sorted(missed)}")
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
