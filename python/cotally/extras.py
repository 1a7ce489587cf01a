"""How to get a library that only some users need."""

import sys


def install_command(*libraries: str) -> str:
    """For the Python that is running. It names no extra, as cotally is on no package index."""
    import shlex  # Late, to keep start-up short.

    return shlex.join([sys.executable, "-m", "pip", "install", *libraries])
