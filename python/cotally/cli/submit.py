"""`submit`: a contributor's file."""

from collections.abc import Sequence
from pathlib import Path

from cotally.cli.arguments import input_texts, reader
from cotally.cli.loading import load_program
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.options import Options
from cotally.party.contributing import submission
from cotally.text import byte_size, listed


def submit(
    program: str,
    peers: Sequence[Path],
    inputs: Sequence[str],
    out: Path,
    folder: Path | None,
    **options: object,
) -> Report:
    declaration = load_program(program)
    if problem := why_unwritable(out, replace=False):
        raise InputError(f"cannot write {out}: {problem}")
    given = {slot.name: text for slot, text in input_texts(declaration, inputs).items()}
    read = reader(declaration, Options.parse(options))
    data = submission(declaration, given, read, peers, folder)
    try:
        write_whole(out, data, replace=False)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    return Report(
        data=lambda: {"file": str(out), "bytes": len(data), "signed": folder is not None},
        text=lambda: f"Wrote {out} ({byte_size(len(data))}).",
        remark=f"Send that same file to each of {listed(declaration.parties)}.",
        beside_a_file=is_standard_output(out),
    )
