"""`--output` and `--plot`: checked before the run, and written after it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from cotally.cli.outputs.formats import FORMATS, as_raw
from cotally.cli.outputs.forms import DRAWABLE, can_be_drawn, why_not_written
from cotally.errors import Error, InputError
from cotally.extras import install_command
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.lower.traced.compiled import Reveal
from cotally.text import listed

_IMAGES = (".png", ".svg", ".pdf")


@dataclass
class _File:
    name: str  # Empty for a plot, until the program shows what there is to draw.
    path: Path
    is_plot: bool
    is_sealed: bool = False
    is_private: bool = False

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def refusal(self, problem: str) -> InputError:
        return InputError(f"cannot write {self.name or 'the plot'} to {self.path}: {problem}")

    def content(self, value: Any) -> bytes:
        if not self.is_plot:
            return FORMATS.get(self.suffix, as_raw)(self.name, value)
        from cotally.cli.outputs.plots import as_image

        return as_image(self.suffix, self.name, value)


class OutputFiles:
    def __init__(
        self, outputs: Sequence[str], plots: Sequence[str], inputs: Sequence[str], program: str
    ) -> None:
        self._files = [*map(_output, outputs), *map(_plot, plots)]
        if not self._files:
            return
        from cotally.cli.outputs.claims import Claims  # Late, to keep start-up short.

        claims = Claims([argument.partition("=")[2] for argument in inputs], program)
        for file in self._files:
            if problem := claims.on(file.path) or why_unwritable(file.path):
                raise file.refusal(problem)
            claims.add(file.path, f"it is already the file for {file.name or 'a plot'}")
            if file.is_plot and file.suffix not in _IMAGES:
                raise file.refusal(f"it must end in {listed(_IMAGES, 'or')}")
            if file.is_plot:
                _require(file, "matplotlib")
            elif file.suffix == ".xlsx":
                _require(file, "openpyxl")

    def __iter__(self) -> Iterator[_File]:
        """The outputs' files and then the plots', as they were given."""
        return iter(self._files)

    def check_against(self, reveals: Sequence[Reveal], party: str | None = None) -> None:
        """Refuses an output that the program, or this party, will not have in that form."""
        by_name = {reveal.name: reveal for reveal in reveals}
        for file in self._files:
            name = file.name = file.name or _only_drawable(reveals, party, file.path)
            if name not in by_name:
                raise InputError(f"there is no output {name!r}; the outputs are {listed(by_name)}")
            reveal = by_name[name]
            file.is_sealed = reveal.kind == "sealed"
            file.is_private = reveal.private
            if file.is_sealed and (problem := why_unwritable(file.path, replace=False)):
                raise file.refusal(problem)
            if party is not None and party not in reveal.to:
                raise InputError(f"{party} cannot write {name}: only {listed(reveal.to)} learns it")
            if file.is_plot and not can_be_drawn(reveal):
                raise file.refusal(f"it is not {DRAWABLE}")
            if not file.is_plot and (problem := why_not_written(reveal, file.suffix)):
                raise file.refusal(problem)

    @property
    def has_sealed(self) -> bool:
        return any(file.is_sealed for file in self._files)

    @property
    def take_standard_output(self) -> bool:
        return any(is_standard_output(file.path) for file in self._files)

    def write(self, values: Mapping[str, Any]) -> tuple[dict[str, Path], Error | None]:
        """Writes all that it can. Gives the outputs now in files, and an error for the rest."""
        written: dict[str, Path] = {}
        problems = []
        for file in self._files:
            try:
                content = file.content(values[file.name])
                write_whole(file.path, content, private=file.is_private, replace=not file.is_sealed)
            # Whatever went wrong, even Ctrl-C at a pipe that nobody reads, the result is shown.
            except (Exception, KeyboardInterrupt) as error:
                cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
                problems.append(f"could not write {file.name} to {file.path}: {cause}")
            else:
                written |= {} if file.is_plot else {file.name: file.path}
        return written, Error("; ".join(problems)) if problems else None


def _output(argument: str) -> _File:
    name, _, file = argument.partition("=")
    if not name or not file:
        raise InputError(f"--output takes NAME=FILE, not {argument!r}")
    return _File(name, Path(os.path.expanduser(file)), is_plot=False)


def _plot(argument: str) -> _File:
    name, _, file = argument.partition("=") if "=" in argument else ("", "", argument)
    if not file:
        raise InputError(f"--plot takes FILE or NAME=FILE, not {argument!r}")
    return _File(name, Path(os.path.expanduser(file)), is_plot=True)


def _only_drawable(reveals: Sequence[Reveal], party: str | None, path: Path) -> str:
    names = [each.name for each in reveals if can_be_drawn(each) and party in (None, *each.to)]
    if not names:
        raise InputError(f"--plot has nothing to draw: no output is {DRAWABLE}")
    if len(names) > 1:
        raise InputError(
            f"--plot can draw {listed(names, 'or')}; choose one, as in --plot {names[0]}={path}"
        )
    return names[0]


def _require(file: _File, library: str) -> None:
    try:
        import_module(library)
    except ImportError:
        raise file.refusal(f"that needs {library}: {install_command(library)}") from None
