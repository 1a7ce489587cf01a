"""Runs Deno in this folder, as in `python web/run.py task bundle`. pip installs Deno."""

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path


def deno(*arguments: str) -> int:
    # In pip's isolated build, only the package's own list of files knows where the program is.
    program = next(file for file in metadata.files("deno") or [] if file.name == "deno")
    settings = {"DENO_TLS_CA_STORE": "system,mozilla", "DENO_NO_UPDATE_CHECK": "1"}
    return subprocess.call(
        [program.locate(), *arguments], cwd=Path(__file__).parent, env=settings | dict(os.environ)
    )


if __name__ == "__main__":
    sys.exit(deno(*sys.argv[1:]))
