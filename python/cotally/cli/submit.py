"""`submit`: a contributor's file."""

from collections.abc import Sequence
from pathlib import Path

from cotally.cli.arguments import input_texts, reader
from cotally.cli.loading import load_program
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.lower.submissions.files import receipt_of
from cotally.options import Options
from cotally.party.contributing import submission
from cotally.text import byte_size, listed


def submit(
    program: str,
    peers: Sequence[Path],
    inputs: Sequence[str],
    out: Path,
    folder: Path | None,
    codes: Sequence[str],
    **options: object,
) -> Report:
    declaration = load_program(program)
    if problem := why_unwritable(out, replace=False):
        raise InputError(f"cannot write {out}: {problem}")
    given = {slot.name: text for slot, text in input_texts(declaration, inputs).items()}
    read = reader(declaration, Options.parse(options))
    data = submission(declaration, given, read, peers, folder, codes)
    try:
        write_whole(out, data, replace=False)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    receipt, is_signed = receipt_of(data), folder is not None
    remark = (
        "Send it to the party that collects, or that same file to each of "
        f"{listed(declaration.parties)}."
    )
    if 0 < len(codes) < len(declaration.parties):
        remark += " It counts only if it has the code of every party that gave out codes."
    return Report(
        data=lambda: {
            "file": str(out),
            "bytes": len(data),
            "signed": is_signed,
            "receipt": receipt,
        },
        text=lambda: f"Wrote {out} ({byte_size(len(data))}), with the receipt number {receipt}.",
        remark=remark,
        beside_a_file=is_standard_output(out),
    )
