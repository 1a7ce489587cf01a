"""`party`: one organisation's part in a computation between machines."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cotally.api.disclosure import learners
from cotally.api.plan import Plan
from cotally.cli.arguments import all_texts, read, with_params
from cotally.cli.console import Terminal, agrees, can_ask, say
from cotally.cli.loading import load_program
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.report import Report
from cotally.cli.results import announce_sealed, report_result
from cotally.errors import ProgramError
from cotally.options import Options
from cotally.party.alignment import what_owners_learn
from cotally.party.approval import Proposal
from cotally.party.configuration import Configuration
from cotally.party.job import Job
from cotally.party.participation import Admitting, Participation
from cotally.study.declaration import Declaration, Slot
from cotally.text import columns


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
    params: Sequence[str] = (),
    explain: bool = False,
    roster: Sequence[Path] = (),
    least: int | None = None,
    again: bool = False,
    command: str = "party",
    **options: object,
) -> Report:
    chosen = Options.parse(options)
    declaration = with_params(declaration, params, chosen)
    own = Configuration(declaration.parties, folder, peers)
    files = OutputFiles(outputs, plots, inputs, program)
    texts = all_texts(declaration, inputs, own.party)
    inboxes = {x.name: Path(text) for x, text in texts.items() if declaration.is_submitted(x.name)}
    arrays, admitting = read(declaration, texts, chosen), Admitting(roster, least, again)
    part = Participation(declaration, own, chosen, arrays, inboxes, admitting, Terminal())
    if not yes and not can_ask():
        for paragraph in (_before_connecting(declaration, part.own_rows, chosen), *part.remarks()):
            say(f"{paragraph}\n")
        if declaration.align:
            say(f"Before the run, {what_owners_learn(declaration)}.\n")
        raise ProgramError("there is no terminal to ask for approval on; add --yes to approve")

    def approve(proposal: Proposal) -> bool:
        plan = Plan(*proposal)
        say(f"\n{plan.summary()}\n" + (f"\n{plan.explain()}\n" if explain else ""))
        return yes or agrees("Run this program?")

    def check(job: Job) -> None:
        files.check_against(job.compiled.reveals, own.party)

    job, result = part.run(listen, approve, command, check)
    if job.seals:
        announce_sealed(job, result, folder)
    return report_result(result, files)


def _before_connecting(
    declaration: Declaration, own_rows: Mapping[Slot, int], options: Options
) -> str:
    """Lists the outputs without their ranges, since the peers' sizes can only be guessed."""
    guess, known = max([1, *own_rows.values()]), {**declaration.sizes, **own_rows}
    rows = {slot: known.get(slot, guess) for slot in declaration.sized_slots()}
    try:
        reveals = Job(declaration, rows, options).compiled.reveals
    except ProgramError as error:
        if rows == known:
            raise
        return (
            f"The outputs cannot be listed without the peers' sizes ({error}).\n"
            "`cotally plan --size` shows them."
        )
    return columns([("Output", "Learnt by"), *((each.name, learners(each)) for each in reveals)])
