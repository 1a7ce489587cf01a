"""`form`: the contributors' page."""

from collections.abc import Sequence
from pathlib import Path

from cotally.cli.loading import load_program
from cotally.cli.report import Report
from cotally.errors import InputError
from cotally.io.storing import is_standard_output, why_unwritable, write_whole
from cotally.party.cards import cards_in_order
from cotally.text import byte_size
from cotally.web.form import form_page, is_form


def form(program: str, peers: Sequence[Path], out: Path, upload: str | None) -> Report:
    declaration = load_program(program)
    if problem := why_unwritable(out):
        raise InputError(f"cannot write {out}: {problem}")
    is_taken = out.is_file() and out.stat().st_size and not is_standard_output(out)
    if is_taken and not is_form(out):
        raise InputError(f"cannot write {out}: it holds something other than a form")
    page = form_page(declaration, cards_in_order(declaration.parties, None, peers), upload)
    try:
        write_whole(out, page.html)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    return Report(
        data=lambda: {"file": str(out), "bytes": len(page.html), "sha256": page.sha256},
        text=lambda: f"Wrote {out} ({byte_size(len(page.html))}), with the SHA-256 {page.sha256}.",
        remark="Each party should make the page for itself, and tell the contributors that hash.",
        beside_a_file=is_standard_output(out),
    )
