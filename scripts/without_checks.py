"""Removes each check against cheating in turn, and sees that a test then fails.

python scripts/without_checks.py [named] [PART OF A PATH ...]

It edits the checkout and undoes that, so run it in a clone of its own.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
_TESTED_ABOVE = {"executor": "session"}  # For a crate that has no tests of its own.


class Removal(NamedTuple):
    name: str
    tested_in: str  # A crate, or a path for pytest.
    file: str = ""  # None is edited for a `Check`, which test builds can switch off by its text.
    old: str = ""
    new: str = ""


def edits() -> Iterator[Removal]:
    rows = (ROOT / "scripts/removals.txt").read_text().split("\n\n")[1:]
    for row in rows:
        name, tested_in, file, old, new = (line[2:] for line in row.splitlines())
        yield Removal(name, tested_in, file, old, new)


def named_checks() -> Iterator[Removal]:
    for path in sorted(ROOT.glob("crates/*/src/**/*.rs")):
        for text in re.findall(r'const \w+: Check =\s+Check\("(.*)"\)', path.read_text()):
            crate = path.relative_to(ROOT).parts[1]
            yield Removal(text, _TESTED_ABOVE.get(crate, crate))


@contextmanager
def applied(removal: Removal) -> Iterator[None]:
    if not removal.file:
        yield
        return
    path = ROOT / removal.file
    original = path.read_text()
    if original.count(removal.old) != 1:
        sys.exit(f"{removal.file} no longer has, just once: {removal.old}")
    path.write_text(original.replace(removal.old, removal.new))
    try:
        yield
    finally:
        path.write_text(original)


def test_commands(removal: Removal) -> list[list[str]]:
    if removal.tested_in.startswith("tests/"):
        return [[".venv/bin/pytest", "-xq", removal.tested_in]]
    build = ["make", "-s", "test-rust", "ONLY=--no-run --message-format=json"]
    build += [f"PACKAGES=-p cotally-{removal.tested_in}"] if removal.file else []
    lines = subprocess.check_output(build, cwd=ROOT, stderr=subprocess.DEVNULL).splitlines()
    return [
        [built["executable"], "--skip", "sweep"]
        for built in map(json.loads, lines)
        if built.get("executable") and Path(built["manifest_path"]).parent.name == removal.tested_in
    ]


def first_failure(removal: Removal) -> str | None:
    environment = {**os.environ, "COTALLY_WITHOUT": removal.name}
    for command in test_commands(removal):
        with subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
        ) as tests:
            for line in tests.stdout or ():
                if failed := re.match(r"test (\S+) \.\.\. FAILED|FAILED (\S+)", line):
                    tests.kill()
                    return failed[1] or failed[2]
    return None


def main() -> None:
    everything, words = [*named_checks(), *edits()], sys.argv[1:] or [""]
    chosen = [x for x in everything if any(word in (x.file or "named") for word in words)]
    unnoticed = 0
    for removal in chosen:
        with applied(removal):
            failure = first_failure(removal)
        print(f"{removal.name}: {failure or 'NO TEST FAILED'}", flush=True)
        unnoticed += failure is None
    print(f"{len(chosen) - unnoticed} of {len(chosen)} removals made a test fail.")
    sys.exit(unnoticed > 0)


if __name__ == "__main__":
    main()
