"""`bench`: measures one building block."""

from dataclasses import replace

from cotally import _engine
from cotally.cli import auction_bench, prf_bench
from cotally.cli.console import ProgressBar
from cotally.cli.report import Report
from cotally.errors import ProgramError
from cotally.options import Options
from cotally.text import byte_size, columns, duration


def measure(what: str, parties: int, field: str, count: int | None, **options: object) -> Report:
    chosen = Options.parse(options)
    if what == "auction":
        return auction_bench.measure(parties, field, count, chosen)
    if what in prf_bench.PRF_BENCHMARKS:
        figures, field = _of_a_prf(what, parties, field, count, chosen)
    else:
        with ProgressBar("Measuring") as bar:
            figures = _engine.bench(
                what, parties, field, chosen.security, count, chosen.for_engine(parties), bar
            )
    figures |= {name: round(figures[name]) for name in ("count", "setup_bytes")}
    setting = "GF(2^128)" if field == "gf2" else f"{field}-bit field"
    rows = [
        ("Benchmark", f"{what}, {parties} parties, {setting}, security {chosen.security}"),
        ("Count", f"{figures['count']:,}"),
        ("Rate", f"{figures['per_second']:,.0f} a second"),
        ("Sent", f"{figures['kbit_each']:,.2f} kbit each, by one party"),
        ("Set-up", f"{duration(figures['setup_seconds'])}, {byte_size(figures['setup_bytes'])}"),
    ]
    if "dependent_microseconds" in figures:
        latency = f"{figures['dependent_microseconds']:,.1f} microseconds"
        rows.append(("In a chain", f"{latency} each, when each depends on the last"))
    if "online_rounds" in figures:
        seconds, sent = figures["preprocessing_seconds_each"], figures["preprocessing_bytes_each"]
        checks = "with inputs and checks" if what in prf_bench.PRF_BENCHMARKS else "before a check"
        rows.append(("Rounds", f"{figures['online_rounds']:,.0f} for a batch, {checks}"))
        rows.append(("Preprocessing", f"{seconds * 1e3:,.2f} ms and {byte_size(round(sent))} each"))
    return Report(data=lambda: figures, text=lambda: columns(rows))


def _of_a_prf(
    what: str, parties: int, field: str, count: int | None, options: Options
) -> tuple[dict[str, float], str]:
    """The default field stands for the PRF's own."""
    if field == "gf2":
        raise ProgramError(f"{what} needs a prime field")
    wanted = None if field == "128" else int(field)
    figures, bits, protocol = prf_bench.measure(what, parties, wanted, count, options)
    used = replace(options, protocol=protocol).for_engine(parties)
    alone = _engine.bench("triples", parties, str(bits), options.security, 1, used)
    return figures | {name: alone[name] for name in ("setup_seconds", "setup_bytes")}, str(bits)
