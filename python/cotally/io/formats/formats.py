"""Tells a file's format by its name, and opens it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cotally.io.cells.cells import refusal
from cotally.io.cells.suffixes import PARQUET, STATISTICAL, UNSUPPORTED
from cotally.text import byte_size

# What a compressed file may expand to. Reading takes many times as much memory again.
MOST_EXPANDED_BYTES = 10**9
_CHUNK_BYTES = 2**24


class File(NamedTuple):
    name: str  # As messages give it.
    suffix: str  # In lower case, and without .gz.
    stream: BinaryIO


@contextmanager
def opened(path: Path) -> Iterator[File]:
    name, is_compressed = str(path), path.suffix.lower() == ".gz"
    suffix = Path(path.stem if is_compressed else path).suffix.lower()
    if suffix in UNSUPPORTED:
        raise refusal(name, f"{suffix} files cannot be read; save it as CSV, xlsx or Parquet")
    library = "pyarrow" if suffix in PARQUET else "pyreadstat" if suffix in STATISTICAL else ""
    if library and not find_spec(library):
        from cotally.extras import install_command

        raise refusal(name, f"reading {suffix} files needs {library}: {install_command(library)}")
    try:
        with path.open("rb") as stream:
            yield File(name, suffix, _expanded(name, stream) if is_compressed else stream)
    except OSError as error:
        raise refusal(name, f"the file cannot be read ({error.strerror or error})") from None


def check_expansion(name: str, size: int) -> None:
    if size > MOST_EXPANDED_BYTES:
        problem = f"it expands to more than {byte_size(MOST_EXPANDED_BYTES)}"
        raise refusal(
            name, f"{problem}; if that is meant, give its data as an uncompressed CSV file"
        )


def _expanded(name: str, stream: BinaryIO) -> BinaryIO:
    import gzip  # Late, to keep start-up short.
    import zlib

    content = BytesIO()
    try:
        with gzip.open(stream) as expanding:
            while chunk := expanding.read(_CHUNK_BYTES):
                check_expansion(name, content.tell() + len(chunk))
                content.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise refusal(name, f"this is not a gzip file, or it is damaged ({error})") from None
    content.seek(0)
    return content
