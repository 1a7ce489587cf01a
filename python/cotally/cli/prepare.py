"""`prepare`: makes a program's material ahead of its runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from cotally.cli.arguments import read_sizes, with_params
from cotally.cli.cluster import workers_at
from cotally.cli.console import ProgressBar, Terminal
from cotally.cli.loading import load_program
from cotally.cli.report import Report
from cotally.cli.status import in_stock
from cotally.options import Options
from cotally.party.configuration import Configuration
from cotally.party.job import Job, peak_megabytes
from cotally.party.records import Record
from cotally.text import byte_size, counted, duration


def prepare(
    program: str,
    folder: Path,
    peers: Sequence[Path],
    sizes: Sequence[str],
    params: Sequence[str],
    runs: int,
    listen: str | None,
    ray: str | None,
    **options: object,
) -> Report:
    chosen = Options.parse(options)
    declaration = with_params(load_program(program), params, chosen)
    own = Configuration(declaration.parties, folder, peers)
    compiled = Job(declaration, read_sizes(declaration, sizes), chosen).compiled
    cluster = workers_at(ray, chosen.threads) if ray else nullcontext()
    with cluster as workers, Record("prepare", declaration, {own.party: folder}, own.cards):
        session = own.connect(listen, chosen, Terminal())
        with ProgressBar("Preparing") as bar:
            outcome = session.prepare(compiled.code, runs, bar, workers)
    stats = {
        "protocol": outcome["protocol"],
        "field_bits": compiled.field_bits,
        "seconds": outcome["seconds"],
        "bytes_sent": outcome["bytes_sent"],
        "peak_mb": peak_megabytes(),
    }
    stock = in_stock(folder)
    return Report(
        data=lambda: {**stock.data(), "stats": stats},
        text=stock.text,
        remark=f"Prepared for {counted(runs, 'run')} with {outcome['protocol']} in "
        f"{duration(outcome['seconds'])}, and sent {byte_size(outcome['bytes_sent'])}.",
    )
