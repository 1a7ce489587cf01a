"""`run` and `simulate`, which have every party's inputs on this machine."""

from collections.abc import Callable, Sequence
from typing import Any

from cotally.cli.arguments import read_all, with_params
from cotally.cli.loading import load_program
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.processes import run_in_processes
from cotally.cli.report import Report
from cotally.cli.results import announce_sealed, report_result
from cotally.options import Options
from cotally.party.job import Arrays, Job, rows_of
from cotally.party.result import Result
from cotally.study.declaration import Declaration


def run(**arguments: Any) -> Report:
    return compute(run_in_processes, load_program(arguments["program"]), **arguments)


def simulate(**arguments: Any) -> Report:
    return compute(Job.simulate, load_program(arguments["program"]), **arguments)


def compute(
    execute: Callable[[Job, Arrays], Result],
    declaration: Declaration,
    program: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    plots: Sequence[str],
    params: Sequence[str] = (),
    **options: object,
) -> Report:
    chosen = Options.parse(options)
    declaration = with_params(declaration, params, chosen)
    files = OutputFiles(outputs, plots, inputs, program)
    arrays = read_all(declaration, inputs, chosen)
    job = Job(declaration, rows_of(declaration, arrays), chosen, arrays)
    files.check_against(job.compiled.reveals)
    if files.has_sealed:
        job.require_state()
    result = execute(job, arrays)
    if job.seals and chosen.state:
        announce_sealed(job, result, chosen.state / "*")
    return report_result(result, files)
