"""Finds the program in a study, or in a Python file."""

import sys
import traceback
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from cotally.api.programs import Program
from cotally.errors import Error, ProgramError
from cotally.frontend.python import Function
from cotally.study.declaration import Declaration
from cotally.text import listed


def load_program(argument: str) -> Declaration:
    """Takes `FILE`, or `FILE:NAME` to choose among several programs."""
    file, _, chosen = argument.rpartition(":")
    if not (file.endswith(".py") and chosen.isidentifier()):
        file, chosen = argument, ""
    if Path(file).suffix.lower() != ".py":  # A stranger's file must never be taken for code.
        from cotally.lower import replay

        return replay.load(Path(file))
    source = _read(Path(file))
    if source.startswith(b'{"format"'):
        raise ProgramError(f"{file} is a study, so its name must not end in .py")
    module = _execute(Path(file), source)
    programs = {name: value for name, value in vars(module).items() if isinstance(value, Program)}
    if not programs:
        raise ProgramError(f"{file} holds no program: put @mpc.program(inputs=...) on a function")
    if chosen and chosen not in programs:
        raise ProgramError(f"{file} holds no program called {chosen}, only {listed(programs)}")
    first = next(iter(programs))
    if not chosen and len(set(programs.values())) > 1:
        raise ProgramError(
            f"{file} holds several programs, {listed(programs)}; choose one, as in {file}:{first}"
        )
    declaration = programs[chosen or first]._declaration
    body = declaration.body
    return (
        replace(declaration, body=replace(body, as_read=source))
        if isinstance(body, Function)
        else declaration
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ProgramError(f"cannot read the program {path}: {error.strerror}") from None


def _execute(path: Path, source: bytes) -> ModuleType:
    module = sys.modules["__program__"] = ModuleType("__program__")
    module.__file__ = str(path)
    # Last, so that the program can import its neighbours but none of them can replace a library.
    sys.path.append(str(path.resolve().parent))
    try:
        # From source each time: cached bytecode could differ from what the party has read.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise _failure(path, error) from None
    return module


def _failure(path: Path, error: BaseException) -> ProgramError:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == str(path)]
    reason = str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and not lines and error.lineno:
        lines, reason = [error.lineno], f"{type(error).__name__}: {error.msg}"
    return ProgramError(f"{path}, line {lines[-1]}: {reason}" if lines else f"{path}: {reason}")
