"""Writes a program as a study."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from cotally.errors import InputError, ProgramError
from cotally.frontend.python import Function
from cotally.frontend.studies import study_of
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.options import Options
from cotally.party.job import Job
from cotally.study.declaration import Declaration, Slot
from cotally.study.file import is_study


def save_study(declaration: Declaration, sizes: Mapping[Slot, object], path: Path) -> str:
    """Gives the study's digest."""
    if path.suffix.lower() == ".py":
        raise InputError(
            f"a file called {path.name} would be taken for code; end its name in .study"
        )
    if problem := why_unwritable(path):
        raise InputError(f"cannot write {path}: {problem}")
    is_taken = path.is_file() and path.stat().st_size and not is_standard_output(path)
    if is_taken and not is_study(path):
        raise InputError(f"cannot write {path}: it holds something other than a study")
    if isinstance(declaration.body, Function):
        # Each party chooses for itself which masks it accepts.
        options = Options.parse({"masking_bits": 1})
        fixed = declaration.checked_sizes(sizes)
        data = study_of(declaration, fixed, lambda program, rows: Job(program, rows, options))
    elif sizes:
        raise ProgramError("this is a study already, and only its program can take other sizes")
    else:
        data = declaration.body.text()
    try:
        write_whole(path, data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return hashlib.sha256(data).hexdigest()
