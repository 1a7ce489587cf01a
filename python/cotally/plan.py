"""Who learns what from a job, and what it will cost."""

from __future__ import annotations

import linecache
from typing import Any

from cotally import _engine
from cotally.compiler import Location, Reveal
from cotally.disclosure import bound, disclosure, place, unenforced, warnings
from cotally.job import Job
from cotally.text import byte_size, columns, counted, duration

_COSTS = ("masks", "triples", "bits", "gates", "bytes_sent")


class Plan:
    """Print it to read it, or call `to_dict()`."""

    def __init__(self, job: Job) -> None:
        self._job = job
        options = job.options.for_engine(len(job.declaration.parties))
        self._estimate = job.compiled.code.estimate(options)

    def to_dict(self) -> dict[str, Any]:
        """The plan as plain values, with the keys of `cotally plan --json`."""
        job, estimate = self._job, self._estimate
        sizes: dict[str, dict[str, int]] = {}
        for slot in job.declaration.sized_slots():
            sizes.setdefault(slot.name, {})[slot.owner] = job.rows[slot]
        return {
            "parties": list(job.declaration.parties),
            "reveals": [
                {"name": reveal.name, "to": list(reveal.to), **_content(reveal)}
                for reveal in job.compiled.reveals
            ],
            "warnings": warnings(job),
            "sizes": sizes,
            "checks": [_source(location) for location in job.compiled.checks],
            "disclosures": [
                {"what": what, **_source(location)}
                for location, what in dict.fromkeys(job.compiled.disclosures)
            ],
            "unenforced": unenforced(job),
            "protocol": estimate["protocol"],
            "nonlinear": estimate["nonlinear"],
            "field_bits": job.compiled.field_bits,
            "security": min(job.levels),
            "online_rounds": estimate["online_rounds"],
            "bytes_sent": estimate["bytes_sent"],
            "seconds": estimate["seconds"],
            "assumptions": estimate["assumptions"],
            "alternatives": estimate["alternatives"],
            "masking_bits": job.levels.masks,
            "lines": [_source(location) | cost for location, cost in self._lines().items()],
        }

    def __str__(self) -> str:
        parts = summary(self._job, self._estimate), self._protocols(), self._cost_by_line()
        return "\n\n".join(parts)

    __repr__ = __str__

    def _protocols(self) -> str:
        rows = [
            (
                price["protocol"],
                price["nonlinear"],
                byte_size(price["bytes_sent"]),
                duration(price["seconds"]),
            )
            for price in (self._estimate, *self._estimate["alternatives"])
        ]
        return columns([("Protocol", "Nonlinear", "Sent", "Time"), *rows], right=(2, 3))

    def _cost_by_line(self) -> str:
        rows = [
            (
                place(location) if location else "(inputs)",
                *(f"{cost[kind]:,}" for kind in _COSTS[:-1]),
                byte_size(cost["bytes_sent"]),
                _source(location)["source"] or "",
            )
            for location, cost in self._lines().items()
        ]
        header = ("Line", "Masks", "Triples", "Bits", "Gates", "Sent", "Source")
        return columns([header, *rows], right=range(1, 6))

    def _lines(self) -> dict[Location | None, dict[str, int]]:
        """The cost of each source line that has one, in the order of the source."""
        lines: dict[Location | None, dict[str, int]] = {}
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


def summary(job: Job, estimate: _engine.Estimate) -> str:
    """All of a plan but its cost by line."""
    return (
        f"{disclosure(job)}\n\n"
        f"Protocol {estimate['protocol']}, nonlinear {estimate['nonlinear']}, "
        f"{job.compiled.field_bits}-bit field, "
        f"security {min(job.levels)}. It assumes that:\n"
        + "".join(f"  {assumption}\n" for assumption in estimate["assumptions"])
        + f"Expect {counted(estimate['online_rounds'], 'online round')}, "
        f"about {byte_size(estimate['bytes_sent'])} sent by a party, "
        f"and about {duration(estimate['seconds'])}."
    )


def _content(reveal: Reveal) -> dict[str, Any]:
    parts = [{"name": part.name, **_content(part)} for part in reveal.parts]
    shows = [{"what": what, **_source(location)} for location, what in reveal.shows]
    return {
        "type": reveal.kind,
        "shape": list(reveal.shape),
        "low": bound(reveal.low, upper=False),
        "high": bound(reveal.high, upper=True),
        **({"parts": parts} if parts else {}),
        **({"shows": shows} if shows else {}),
    }


def _source(location: Location | None) -> dict[str, Any]:
    if location is None:
        return {"file": None, "line": None, "source": None}
    source = linecache.getline(location.file, location.line).strip()
    return {"file": location.file, "line": location.line, "source": source}
