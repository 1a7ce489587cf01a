"""The service writes a request's files beside its result, and `request` copies them from there.

So the service needs no right to write outside its folder, and a file outlives a lost terminal.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from cotally.errors import InputError
from cotally.io.storing import make_folder
from cotally.service.folder import Folder


def destinations(outputs: Sequence[str], plots: Sequence[str]) -> list[tuple[str, Path]]:
    """Each output's name and file, and then each plot's. A plot's name may be empty."""
    found = []
    for is_plot, argument in [*((False, x) for x in outputs), *((True, x) for x in plots)]:
        name, _, file = argument.partition("=") if "=" in argument else ("", "", argument)
        if not file or not (name or is_plot):
            form = "--plot takes FILE or NAME=FILE" if is_plot else "--output takes NAME=FILE"
            raise InputError(f"{form}, not {argument!r}")
        found.append((name, Path(os.path.expanduser(file))))
    return found


def staged_path(folder: Folder, job: str, number: int, destination: Path) -> Path:
    return folder.result(job).with_suffix("") / f"{number}{destination.suffix}"


def staged(
    folder: Folder, job: str, outputs: Sequence[str], plots: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The same arguments, with the service's own files."""
    if outputs or plots:
        make_folder(folder.result(job).with_suffix(""))
    arguments = [
        f"{name}={staged_path(folder, job, number, path)}"
        for number, (name, path) in enumerate(destinations(outputs, plots))
    ]
    return arguments[: len(outputs)], arguments[len(outputs) :]
