"""The build back end that pip calls: maturin's, after the form's script has been bundled."""

import sys
from typing import Any

import maturin
from run import deno


def build_wheel(*arguments: Any, **named: Any) -> Any:
    bundle()
    return maturin.build_wheel(*arguments, **named)


def build_editable(*arguments: Any, **named: Any) -> Any:
    bundle()
    return maturin.build_editable(*arguments, **named)


def __getattr__(hook: str) -> Any:
    return getattr(maturin, hook)


def bundle() -> None:
    if deno("task", "--quiet", "bundle"):
        sys.exit("cotally cannot bundle the form's script, whose libraries come from npm.")
