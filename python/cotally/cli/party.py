"""`party`: one organisation's part in a computation between machines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cotally import _engine
from cotally.cli.arguments import all_texts, read
from cotally.cli.console import ProgressBar, Waiting, agrees, can_ask, say
from cotally.cli.loading import load_program
from cotally.cli.notes import read_notes, write_note
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.report import Report
from cotally.cli.results import announce_sealed, report_result
from cotally.cli.seat import Seat
from cotally.declaration import NOBODY, Declaration, Slot
from cotally.disclosure import learners
from cotally.errors import ProgramError
from cotally.job import Job, check_memory, peak_megabytes, rows_of
from cotally.options import Options
from cotally.plan import summary
from cotally.records import Record
from cotally.text import columns

if TYPE_CHECKING:
    from cotally.cli.holdings import Holdings


def take_part(**arguments: Any) -> Report:
    return compute(load_program(arguments["program"]), **arguments)


def compute(
    declaration: Declaration,
    program: str,
    folder: Path,
    peers: Sequence[Path],
    inputs: Sequence[str],
    outputs: Sequence[str],
    plots: Sequence[str],
    listen: str | None,
    yes: bool,
    roster: Sequence[Path] = (),
    least: int | None = None,
    again: bool = False,
    command: str = "party",
    **options: object,
) -> Report:
    chosen = Options.parse(options)
    seat = Seat(declaration.parties, folder, peers)
    party = seat.party
    files = OutputFiles(outputs, plots, inputs, program)
    texts = all_texts(declaration, inputs, party)
    arrays = read(declaration, texts, chosen)
    holdings = None
    if declaration.slots(NOBODY) or roster or least or again:
        from cotally.cli.holdings import Holdings

        holdings = Holdings(declaration, seat, texts, arrays, roster, least, again)
    own_rows = {slot: n for slot, n in rows_of(declaration, arrays).items() if slot.owner}
    if not yes and not can_ask():
        say(f"{_outputs_before_connecting(declaration, own_rows, chosen)}\n")
        _describe(holdings)
        raise ProgramError("there is no terminal to ask for approval on; add --yes to approve")

    with Record(command, declaration, {party: folder}, seat.cards) as record:
        session = seat.connect(listen, chosen)
        notes = session.exchange(
            write_note(declaration, chosen.security, own_rows), Waiting("to begin")
        )
        try:
            rows = read_notes(declaration, chosen.security, notes)
            arrays = {**arrays, **(holdings.compare(session) if holdings else {})}
            job = Job(declaration, rows | rows_of(declaration, arrays), chosen, arrays)
            files.check_against(job.compiled.reveals, party)
            job.check_largest_array()
            estimate = session.settle(job.compiled.code, Waiting("to compile"))
            check_memory(estimate)
            if holdings:
                holdings.check_history(session, job)
            _get_approval(job, estimate, seat.cards, holdings, yes)
            record.approve(job.compiled.reveals)
            if holdings:
                holdings.record()
        except BaseException:
            session.decline()
            raise

        with holdings.running() if holdings else nullcontext(), ProgressBar("Computing") as bar:
            outcome = job.run_party(party, session, arrays, folder, bar, Waiting("to approve"))
    result = job.result([outcome], peak_megabytes(), party)
    if job.seals:
        announce_sealed(job, result, folder)
    return report_result(result, files)


def _get_approval(
    job: Job,
    estimate: _engine.Estimate,
    cards: Sequence[_engine.Card],
    holdings: Holdings | None,
    yes: bool,
) -> None:
    connected = [(card.name, card.address, card.fingerprint) for card in cards]
    say(f"\n{columns([('Party', 'Address', 'Fingerprint'), *connected])}")
    say(f"\n{summary(job, estimate)}\n")
    _describe(holdings)
    if not yes and not agrees("Run this program?"):
        raise ProgramError("the program was declined, and no input has left this machine")


def _describe(holdings: Holdings | None) -> None:
    for paragraph in holdings.describe() if holdings else ():
        say(f"{paragraph}\n")


def _outputs_before_connecting(
    declaration: Declaration, own_rows: Mapping[Slot, int], options: Options
) -> str:
    """Lists the outputs without their ranges, since the peers' sizes can only be guessed."""
    guess = max([1, *own_rows.values()])
    rows = {slot: own_rows.get(slot, guess) for slot in declaration.sized_slots()}
    try:
        reveals = Job(declaration, rows, options).compiled.reveals
    except ProgramError as error:
        if rows == own_rows:
            raise
        return (
            f"The outputs cannot be listed without the peers' sizes ({error}).\n"
            "`cotally plan --size` shows them."
        )
    return columns([("Output", "Learnt by"), *((each.name, learners(each)) for each in reveals)])
