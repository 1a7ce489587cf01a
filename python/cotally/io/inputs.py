"""One owner's values, from Python or the command line, checked and coded as integers."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from cotally.errors import InputError
from cotally.io import progress
from cotally.io.cells.byte_strings import BytesCoder, parse_hex
from cotally.io.cells.coder import Coder
from cotally.io.cells.frames import read_frame
from cotally.io.cells.literals import parse_literal, parse_words
from cotally.io.cells.numbers import NumberCoder
from cotally.io.cells.reading import PLAINLY, Reading
from cotally.io.cells.rows import Rows, TableCoder, coder_for
from cotally.io.cells.values import read_value
from cotally.text import legible
from cotally.types import Declared, Table

__all__ = ["Reading", "Rows", "from_argument", "from_value"]

# Also those that cannot be read, and misspelt ones, so that none is quoted as a missing file.
_DATABASE = re.compile(
    r"(?i)\s*(jdbc:)?(sqlite|postgres|pg|mysql|mariadb|mssql|sqlserver|oracle|duckdb)[\w+]*:/"
    r"|\s*[\w+:]+://[^\s:/]*:.*@"
)


class _InputWarning(UserWarning):
    """An input was accepted, but its owner should know how it was read."""


def from_value(
    name: str, owner: str, declared: Declared, value: object, reading: Reading = PLAINLY
) -> np.ndarray | Rows:
    """Codes a Python value, the file that a `Path` names, or a database's table or query.

    A table gives `Rows`, `Bytes` a uint8 array with one more axis, and the rest int64 or objects.
    """
    with _coder(name, owner, declared, reading) as coder:
        if isinstance(value, os.PathLike):
            return _from_file(os.fsdecode(value), reading.encoding, coder)
        # Where text could be the value itself, it stays text.
        is_many = isinstance(coder, TableCoder) or coder.shape
        if is_many and isinstance(value, str) and _DATABASE.match(value):
            return _from_database(value, coder)
        if isinstance(coder, TableCoder):
            return read_frame(value, coder)
        return _from_memory(value, coder)


def from_argument(
    name: str,
    owner: str,
    declared: Declared,
    text: str,
    reading: Reading = PLAINLY,
    bar: AbstractContextManager[progress.OnProgress] | None = None,
) -> np.ndarray | Rows:
    """Codes a literal, `FILE`, `FILE:COLUMN`, or a database's table or query.

    `bar` is told the fraction done, and is gone before any warning is given.
    """
    with (
        _coder(name, owner, declared, reading) as coder,
        bar or nullcontext(progress.ignore) as on_progress,
        progress.watched(on_progress),
    ):
        if _DATABASE.match(text):
            return _from_database(text, coder)
        if isinstance(coder, TableCoder) or (literal := _literal(text, coder)) is None:
            return _from_file(text, reading.encoding, coder)
        return _from_memory(literal, coder)


def _literal(text: str, coder: Coder) -> object | None:
    if isinstance(coder, NumberCoder):
        return parse_literal(text)
    if isinstance(coder, BytesCoder):
        return parse_hex(text)
    return parse_words(text, is_list=bool(coder.shape))


def _from_memory(value: object, coder: Coder) -> np.ndarray:
    return coder.finished(read_value(coder.grouped(value), coder))


def _from_file(text: str, encoding: str | None, coder: Coder | TableCoder) -> np.ndarray | Rows:
    from cotally.io import files  # Late, to keep start-up short.

    if isinstance(coder, TableCoder):
        return files.read_table_file(text, encoding, coder)
    return coder.finished(files.read_file(text, encoding, coder))


def _from_database(text: str, coder: Coder | TableCoder) -> np.ndarray | Rows:
    from cotally.io.databases import read_database  # Late, to keep start-up short.

    return read_database(text, coder)


@contextmanager
def _coder(
    name: str, owner: str, declared: Declared, reading: Reading
) -> Iterator[Coder | TableCoder]:
    """Names the input and its owner in every refusal and warning."""
    subject, kind = f"input {name!r} of {owner}", declared.type
    coder = (
        TableCoder(kind, reading)
        if isinstance(kind, Table)
        else coder_for(name, kind, declared.shape, reading)
    )
    try:
        yield coder
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    for note in coder.notes():
        warnings.warn(legible(f"{subject}: {note}"), _InputWarning, stacklevel=4)
