"""The commands that we give for installing an extra. `.ci/run` runs one in a fresh environment."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_extras_are_installed_from_the_clone():
    """By the package's name, pip would find nothing, or a stranger's package."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    named = set()
    for pattern in ("*.md", "docs/**/*.md", "examples/*.md", "benchmarks/*.md", "python/**/*.py"):
        for path in ROOT.glob(pattern):
            text = path.read_text()
            assert not re.search(r"""cotally\[|pip install ['"]?cotally""", text), path
            named |= set(re.findall(r"pip install '\.\[(\w+)\]'", text))
    assert {"plot"} <= named <= set(project["optional-dependencies"])
