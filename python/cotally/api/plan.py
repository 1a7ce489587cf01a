"""Who learns what from a job, and what it will cost."""

from __future__ import annotations

import functools
import linecache
import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypeAlias

from cotally import _engine
from cotally.api import privacy
from cotally.api.disclosure import (
    alignment_disclosures,
    bound,
    disclosure,
    place,
    unenforced,
    warnings,
)
from cotally.lower.traced.compiled import Reveal
from cotally.party import notebooks
from cotally.party.cards import whereabouts
from cotally.party.footprint import peak_bytes
from cotally.party.job import Job
from cotally.study.locations import Location
from cotally.text import byte_size, columns, counted, duration, legible, listed

_COSTS = ("masks", "triples", "bits", "gates", "bytes_sent")
_Table: TypeAlias = tuple[Sequence[Sequence[str]], Sequence[int]]  # Rows, and which are numbers.


class Plan:
    """Print it to read it, or call `to_dict()`."""

    def __init__(
        self,
        job: Job,
        estimate: _engine.Estimate | None = None,
        cards: Sequence[_engine.Card] = (),
        remarks: Sequence[str] = (),
    ) -> None:
        """The last three are known once a party has met its peers."""
        self._job, self._cards, self._remarks = job, cards, remarks
        options = job.options.for_engine(len(job.declaration.parties))
        self._estimate = estimate or job.priced(job.compiled.code.estimate(options))

    def to_dict(self) -> dict[str, Any]:
        """The plan as plain values, with the keys of `cotally plan --json`."""
        job, estimate = self._job, self._estimate
        return {
            "digest": job.declaration.body.digest,
            "params": dict(job.declaration.values),
            "parties": list(job.declaration.parties),
            "reveals": [
                {
                    "name": reveal.name,
                    "to": list(reveal.to),
                    **self._content(reveal),
                    "sources": list(map(str, reveal.origins)),
                    "row_level": bool(job.single_rows.outputs[reveal.name]),
                }
                for reveal in job.compiled.reveals
            ],
            "warnings": warnings(job),
            "sizes": job.sizes,
            "min_groups": job.min_groups,
            "checks": [self._source(location) for location in job.compiled.checks],
            "disclosures": [
                {"what": what, **self._source(location)}
                for location, what in (*alignment_disclosures(job), *job.compiled.disclosures)
            ],
            "privacy": job.compiled.privacy.epsilons(),
            "delta": privacy.delta(job.compiled.privacy),
            "noise": [
                self._source(each.location) | privacy.sizes(each)
                for each in job.compiled.privacy.releases
            ],
            "unenforced": unenforced(job),
            "protocol": estimate["protocol"],
            "nonlinear": estimate["nonlinear"],
            "field_bits": job.compiled.field_bits,
            "security": min(job.levels),
            "preprocessing_rounds": estimate["preprocessing_rounds"],
            "online_rounds": estimate["online_rounds"],
            "bytes_sent": estimate["bytes_sent"],
            "seconds": estimate["seconds"],
            "peak_mb": round(peak_bytes(job, estimate) / 1e6, 1),
            "assumptions": _assumptions(job, estimate),
            "alternatives": estimate["alternatives"],
            "masking_bits": job.levels.masks,
            "lines": [self._source(location) | cost for location, cost in self._lines().items()],
        }

    def __str__(self) -> str:
        tables = (columns(*each) for each in (self._protocols(), self._cost_by_line()))
        return "\n\n".join([self.summary(), *tables])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """The summary is word for word what a party approves."""
        tables = (notebooks.table(*each) for each in (self._protocols(), self._cost_by_line()))
        return notebooks.page([notebooks.verbatim(self.summary()), *tables])

    def summary(self) -> str:
        """What a party is shown for its approval: all but the costs by protocol and by line."""
        peers = [(card.name, whereabouts(card), card.fingerprint) for card in self._cards]
        connected = [columns([("Party", "Address", "Fingerprint"), *peers])] if peers else []
        return "\n\n".join([*connected, _summary(self._job, self._estimate), *self._remarks])

    def explain(self) -> str:
        """The steps that give each output, in words that come from their operations."""
        from cotally.analysis.explanation import explain

        found, paragraphs = explain(self._job.compiled.trace), []
        width = len(str(len(found.steps)))
        lines = [
            f"  {f'({number})':>{width + 2}} {words}{f' [{place(at)}]' if at else ''}"
            for number, words, at in found.steps
        ]
        paragraphs += ["\n".join(["The program takes these steps:", *lines])] if lines else []
        outputs = []
        for name, (what, steps) in found.outputs.items():
            which = f", which takes the steps {_runs(steps)}" if 1 < len(steps) < len(lines) else ""
            outputs.append(f"The output {legible(repr(name))} is {what}{which}.")
        return "\n\n".join([*paragraphs, "\n".join(outputs)])

    def _content(self, reveal: Reveal) -> dict[str, Any]:
        parts = [{"name": part.name, **self._content(part)} for part in reveal.parts]
        shows = [{"what": what, **self._source(location)} for location, what in reveal.shows]
        return {
            "type": reveal.kind,
            "shape": list(reveal.shape),
            "low": bound(reveal.low, upper=False),
            "high": bound(reveal.high, upper=True),
            **({"parts": parts} if parts else {}),
            **({"shows": shows} if shows else {}),
        }

    def _source(self, location: Location | None) -> dict[str, Any]:
        """A study has no source, so its step's operation stands in."""
        if location is None:
            return {"file": None, "line": None, "source": None}
        if self._job.declaration.body.digest:
            source = self._operations.get(location, "")
        else:
            source = linecache.getline(location.file, location.line).strip()
        return {"file": location.file, "line": location.line, "source": source}

    @functools.cached_property
    def _operations(self) -> dict[Location | None, str]:
        events = self._job.compiled.trace.events
        return {each.location: each.step["op"] for each in events if "fails" not in each.step}

    def _protocols(self) -> _Table:
        rows = [
            (
                price["protocol"],
                price["nonlinear"],
                f"{price['preprocessing_rounds']:,}",
                byte_size(price["bytes_sent"]),
                duration(price["seconds"]),
            )
            for price in (self._estimate, *self._estimate["alternatives"])
        ]
        return [("Protocol", "Nonlinear", "Preprocessing rounds", "Sent", "Time"), *rows], (2, 3, 4)

    def _cost_by_line(self) -> _Table:
        rows = [
            (
                place(location) if location else "(inputs and set-up)",
                *(f"{cost[kind]:,}" for kind in _COSTS[:-1]),
                byte_size(cost["bytes_sent"]),
                self._source(location)["source"] or "",
            )
            for location, cost in self._lines().items()
        ]
        header = ("Line", "Masks", "Triples", "Bits", "Gates", "Sent", "Source")
        return [header, *rows], range(1, 6)

    def _lines(self) -> dict[Location | None, dict[str, int]]:
        """The cost of the inputs and set-up, and then of each source line that has one."""
        set_up = dict.fromkeys(_COSTS, 0) | {"bytes_sent": self._estimate["set_up_bytes"]}
        lines: dict[Location | None, dict[str, int]] = {None: set_up}
        costs = zip(self._job.compiled.locations, self._estimate["instructions"], strict=True)
        for location, cost in costs:
            amounts = (
                cost["inputs"],
                cost["triples"],
                cost["bits"],
                cost["gates"],
                cost["bytes_sent"],
            )
            if any(amounts):
                total = lines.setdefault(location, dict.fromkeys(_COSTS, 0))
                for kind, amount in zip(_COSTS, amounts, strict=True):
                    total[kind] += amount
        order = sorted(lines, key=lambda at: (at.file, at.line) if at else ("", 0))
        return {location: lines[location] for location in order}


def _summary(job: Job, estimate: _engine.Estimate) -> str:
    return (
        f"{disclosure(job)}\n\n"
        f"Protocol {estimate['protocol']}, nonlinear {estimate['nonlinear']}, "
        f"{job.compiled.field_bits}-bit field, "
        f"security {min(job.levels)}. It assumes that:\n"
        + "".join(f"  {assumption}\n" for assumption in _assumptions(job, estimate))
        + f"Expect {counted(estimate['online_rounds'], 'online round')}, "
        f"about {byte_size(estimate['bytes_sent'])} sent by a party, "
        f"and about {duration(estimate['seconds'])}.\n"
        f"Set-up and preprocessing take about {counted(estimate['preprocessing_rounds'], 'round')}"
        f" more.\n{_measured(job, estimate)}"
        f"A party needs about {byte_size(peak_bytes(job, estimate))} of memory."
    )


def _measured(job: Job, estimate: _engine.Estimate) -> str:
    if job.options.network or not estimate["network"]:
        return ""
    rate, round_trip = estimate["network"]
    carried = f", and carry about {rate / 1e6:,.1f} Mbit/s" if math.isfinite(rate) else ""
    return f"The links have a round trip of about {1e3 * round_trip:,.1f} ms{carried}.\n"


def _assumptions(job: Job, estimate: _engine.Estimate) -> list[str]:
    *standard, own = estimate["assumptions"]
    of_stores = [
        "MiMC is a pseudorandom function",
        "the keys of an encrypted table fall into its cells as random ones would",
    ]
    return [*standard, *(of_stores if job.compiled.stores else []), own]


def _runs(numbers: Sequence[int]) -> str:
    """As in 1 to 4 and 7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    return listed(x for run in runs for x in ([f"{run[0]} to {run[-1]}"] if run[2:] else run))
