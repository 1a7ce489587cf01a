"""Shows a result, as JSON or for people."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cotally.cli.console import say
from cotally.cli.outputs.files import OutputFiles
from cotally.cli.outputs.plain import plain
from cotally.cli.outputs.terminal import spelt
from cotally.cli.report import Report
from cotally.party.job import Job
from cotally.party.result import Result, Stats
from cotally.text import byte_size, columns, counted, duration, legible

_WIDEST_CELL = 60


def report_result(result: Result, files: OutputFiles) -> Report:
    private = {name: value for own in result.private.values() for name, value in own.items()}
    written, failure = files.write({**result, **private})
    return Report(
        data=lambda: {
            "outputs": _plain_outputs(result),
            "private": {party: _plain_outputs(own) for party, own in result.private.items()},
            "stats": result.stats,
            **({"contributors": result.contributors} if result.contributors else {}),
            **({"receipts": result.receipts} if result.receipts else {}),
            **({"left_out": result.left_out} if result.left_out else {}),
        },
        text=lambda: _text(result, written),
        remark=_summary(result.stats) + _left_out(result),
        failure=failure,
        beside_a_file=files.take_standard_output,
    )


def announce_sealed(job: Job, result: Result, folder: Path) -> None:
    """By its digest, a party can later tell this file from others of the same origin."""
    import hashlib  # Late, to keep start-up short.

    sealed = {reveal.name for reveal in job.compiled.reveals if reveal.kind == "sealed"}
    for outputs in (result, *result.private.values()):
        for name in filter(sealed.__contains__, outputs):
            digest = hashlib.sha256(outputs[name]).hexdigest()
            say(f"The sealed output {legible(name)} has the SHA-256 {digest}.")
    say(f"Back up {folder / 'sealing'}: without every party's, sealed data cannot be read.")


def _plain_outputs(outputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(value) for name, value in outputs.items()}


def _text(result: Result, written: Mapping[str, Path]) -> str:
    """One row for each output. Those too large for a cell follow, whole."""
    groups = [("everyone", dict(result))]
    groups += [(f"only {party}", own) for party, own in result.private.items()]
    rows = [("Output", "Learnt by", "Value")]
    large = []
    for learners, outputs in groups:
        for name, value in outputs.items():
            cell = f"(written to {written[name]})" if name in written else spelt(name, value)
            is_wide = len(cell) > _WIDEST_CELL and not isinstance(value, int | bytes)
            if name not in written and (is_wide or "\n" in cell):
                large.append(f"{legible(name)}:\n{cell}")
                cell = "(below)"
            rows.append((name, learners, cell))
    if not rows[1:]:
        return "There is no output to show."
    return "\n\n".join([columns(rows), *large])


def _left_out(result: Result) -> str:
    return "".join(
        f"\nLeft out of {name}: {line}."
        for name, lines in result.left_out.items()
        for line in lines
    )


def _summary(stats: Stats) -> str:
    field = f"{stats['field_bits']}-bit field"
    if stats["protocol"] == "clear":
        return f"Simulated in the clear, {field}: {duration(stats['seconds'])}."
    return (
        f"Protocol {stats['protocol']}, {field}: {duration(stats['seconds'])}, "
        f"{counted(stats['online_rounds'], 'online round')}, {byte_size(stats['bytes_sent'])} sent."
    )
