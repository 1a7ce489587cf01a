"""`bench auction`: the thesis's second-price auction, with a process for each party."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import cotally as mpc
from cotally.cli.report import Report
from cotally.text import byte_size, columns, duration

if TYPE_CHECKING:
    from cotally.options import Options
    from cotally.party.job import Job

PURPOSE = "32-bit bids in a second-price auction, one for each party, preprocessing included"
_HIGHEST_BID = 2**32 - 1


def _auction(bids: Any) -> dict[str, Any]:
    import numpy as np

    bids = bids.ravel()
    winner = np.argmax(bids)
    return {"winner": winner, "price": np.where(np.arange(len(bids)) == winner, 0, bids).max()}


def job_of(parties: int, each: int, field: int, options: Options) -> Job:
    """A protocol that is named does all the work, in the field. As in the thesis, bids are not
    checked against their range."""
    from cotally.frontend.python import declare_function
    from cotally.party.job import Job

    names = [f"party{at + 1}" for at in range(parties)]
    inputs = {"bids": mpc.Input(names, mpc.Int(0, _HIGHEST_BID), (each,), enforce=False)}
    if options.protocol != "auto":
        options = replace(options, nonlinear="field")
    return Job(declare_function(_auction, inputs, names, 6, field), {}, options)


def measure(parties: int, field: str, count: int | None, options: Options) -> Report:
    """`count` is rounded up to equally many bids for each party."""
    import numpy as np

    from cotally.cli.processes import outcomes_of_processes
    from cotally.study.declaration import Slot

    if field == "gf2":
        raise mpc.ProgramError("auction needs a prime field")
    each = -(-(count or parties) // parties)
    job = job_of(parties, each, int(field), options)
    job.check_local_run()
    bids = np.random.default_rng().integers(_HIGHEST_BID, size=(parties, each), endpoint=True)
    arrays = {Slot("bids", name): bids[at] for at, name in enumerate(job.declaration.parties)}
    outcomes, peak = outcomes_of_processes(job, arrays)
    result = job.result(outcomes, peak)
    if any(result[name] != right for name, right in _auction(bids).items()):
        raise mpc.Error("the auction's result is wrong, which is a bug in cotally")

    slowest = max(outcomes, key=lambda outcome: outcome["seconds"])
    seconds, online = slowest["seconds"], slowest["online_seconds"]
    sent = max(outcome["bytes_sent"] for outcome in outcomes)
    figures = {
        "count": bids.size,
        "per_second": bids.size / seconds,
        "kbit_each": sent * 8e-3 / bids.size,
        "protocol": slowest["protocol"],
        "nonlinear": slowest["nonlinear"],
        "seconds": seconds,
        "online_seconds": online,
        "online_rounds": slowest["online_rounds"],
        "bytes_sent": sent,
        "peak_mb": peak,
    }
    rows = [
        (
            "Benchmark",
            f"auction, {parties} parties, {field}-bit field, security {options.security}",
        ),
        ("Bids", f"{bids.size:,}"),
        ("Protocol", f"{slowest['protocol']}, with nonlinear {slowest['nonlinear']}"),
        ("Preprocessing", f"{duration(seconds - online)}, with the set-up"),
        ("Online", f"{duration(online)}, {slowest['online_rounds']:,} rounds"),
        ("Sent", f"{byte_size(sent)}, by one party"),
        ("Memory", f"{peak:,.0f} MB, for one party"),
    ]
    return Report(data=lambda: figures, text=lambda: columns(rows))
