"""Who learns what from a job, in words: the part of a plan that a party approves."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cotally.api import privacy
from cotally.lower.traced.compiled import Reveal
from cotally.party.job import Job
from cotally.party.levels import shortfalls
from cotally.study.locations import Location
from cotally.text import columns, counted, legible, listed
from cotally.types import Input

if TYPE_CHECKING:
    from cotally.analysis.exposure import Cause


def disclosure(job: Job) -> str:
    declaration = job.declaration
    outputs = []
    for reveal in job.compiled.reveals:
        outputs.append((reveal.name, learners(reveal), _form(reveal), _range(reveal)))
        outputs += [(f"  {part.name}", "", _form(part), _range(part)) for part in reveal.parts]
    sections = [
        f"{legible(declaration.name)}, computed by {listed(declaration.parties)}",
        *_particulars(job),
        columns([("Output", "Learnt by", "Type", "Range"), *outputs]),
        "\n".join(map(_dependence, job.compiled.reveals)),
    ]
    return "\n\n".join(filter(None, [*sections, *besides_outputs(job)]))


def besides_outputs(job: Job) -> list[str]:
    """The paragraphs on all else that is revealed, and the warnings."""
    further = {
        "Before the run, the tables are aligned:": [what for _, what in alignment_disclosures(job)],
        "Everyone also learns:": list(_also_revealed(job)),
        "An output can also show, to those who learn it:": list(_shown_by_outputs(job)),
    }
    sections = [
        "\n  ".join([title, *map(legible, lines)]) for title, lines in further.items() if lines
    ] or ["Nothing else is revealed."]
    sections += _min_groups(job)
    sections += privacy.sections(job.compiled.privacy)
    sections += [f"Warning: {legible(warning)}." for warning in warnings(job)]
    if names := unenforced(job):
        sections.append(
            f"Ranges are not enforced for {listed(names)} (enforce=False). An owner who cheats can "
            "exceed them\nunnoticed, and so make outputs wrong or reveal more than is listed here."
        )
    sections += [
        f"{owner} publishes {legible(name)} encrypted, for the others to look keys up in. By "
        f"cheating, {owner} could fit more rows\ninto it than it has declared: about 1.65 times as "
        "many, or up to 6 times with a long search.\nTo rule that out, give the table max_rows."
        for name, owner in job.compiled.stores
    ]
    sections += shortfalls(job.compiled, job.levels, job.options.security)
    return [*filter(None, sections)]


def _min_groups(job: Job) -> list[str]:
    lines = [
        f"{owner} needs {least:,} of its own rows of {name} in a cell"
        for name, owners in job.min_groups.items()
        for owner, least in owners.items()
    ]
    title = "By the owners' policies, small cells come out missing:"
    exact = "Those who learn an output see which of its cells are missing."
    return ["\n  ".join([title, *map(legible, lines)]) + f"\n{exact}"] if lines else []


def alignment_disclosures(job: Job) -> list[tuple[Location, str]]:
    found = job.alignment.disclosures() if job.alignment else []
    return [(job.declaration.body.location, what) for what in found]


def warnings(job: Job) -> list[str]:
    found = [
        f"{each.name} is row-level: {learners(each).removeprefix('only ')} can see {_rows(causes)}"
        for each in job.compiled.reveals
        if (causes := job.single_rows.outputs[each.name])
    ]
    found += privacy.warnings(job.compiled.privacy)
    found += [
        f"what is opened at {place(location)} is row-level: everyone can see {_rows(causes)}"
        for location, causes in job.single_rows.opened.items()
        if location and location in dict(job.compiled.disclosures)
    ]
    return found + [
        f"the check at {place(location)} is row-level: everyone can learn about {_rows(causes)}"
        for location, causes in job.single_rows.checks.items()
        if location
    ]


def _rows(causes: Mapping[str, Cause]) -> str:
    what, location = next(iter(causes.values()))
    subject = place(location) if location else "it"
    return f"single rows of {listed(sorted(causes))}, since {subject} {what}"


def unenforced(job: Job) -> list[str]:
    inputs = job.declaration.inputs.items()
    return [name for name, each in inputs if isinstance(each, Input) and not each.enforce]


def learners(reveal: Reveal) -> str:
    return f"only {listed(reveal.to)}" if reveal.private else "everyone"


def place(location: Location) -> str:
    return f"{Path(location.file).name}:{location.line}"


def bound(value: int | Fraction | None, upper: bool) -> int | float | None:
    """A bound as a plain number, rounded outwards if it has more than 12 digits."""
    if value is None:
        return None
    if value.denominator == 1:
        return value.numerator
    unit = Fraction(10) ** (math.floor(math.log10(math.fabs(value))) - 11)
    return float((math.ceil if upper else math.floor)(value / unit) * unit)


def _particulars(job: Job) -> Iterator[str]:
    if digest := job.declaration.body.digest:
        yield f"The study has the digest {digest}."
    if job.common:
        yield f"The aligned tables have {counted(job.common.size, 'row')} in common."
    elif job.alignment:
        most = counted(job.alignment.most_common, "common row")
        yield f"Shapes, ranges and costs are for {most}, the most that the aligned tables can have."
    if values := job.declaration.values:
        yield columns([("Parameter", "Value"), *((name, repr(x)) for name, x in values.items())])


def _dependence(reveal: Reveal) -> str:
    sources = listed(reveal.origins) if reveal.origins else "no input"
    return f"{legible(reveal.name)} depends on {sources}."


def _also_revealed(job: Job) -> Iterator[str]:
    for slot in job.declaration.sized_slots():
        unit = "contributor" if job.declaration.is_submitted(slot.name) else "row"
        whose = f"{slot.owner}'s " if slot.owner else ""
        yield f"that {whose}{slot.name} has {counted(job.rows[slot], unit)}"
        if unit == "contributor" and job.sources[slot.name].contributions[0].rows is not None:
            yield f"how many rows of {slot.name} each contributor has"
    for check, count in Counter(map(place, job.compiled.checks)).items():
        times = f" ({count:,} times)" if count > 1 else ""
        yield f"whether the check at {check} holds{times}"
    for location, what in job.compiled.disclosures:
        yield f"{what}, at {place(location)}"


def _shown_by_outputs(job: Job) -> Iterator[str]:
    for reveal in job.compiled.reveals:
        for location, what in reveal.shows:
            yield f"{reveal.name}: {what}, at {place(location)}"


def _form(reveal: Reveal) -> str:
    if reveal.at_most:
        return f"{reveal.kind}[up to {', '.join(map(str, reveal.shape))}]"
    return f"{reveal.kind}{list(reveal.shape) if reveal.shape else ''}"


def _range(reveal: Reveal) -> str:
    low, high = bound(reveal.low, upper=False), bound(reveal.high, upper=True)
    if reveal.kind == "bool":
        return "false or true"
    if reveal.kind == "date" and low is not None and high is not None:
        days = (np.datetime64(math.floor(end), "D") for end in (low, high))
        return " to ".join(map(str, days))
    if reveal.kind == "datetime" and reveal.low is not None and reveal.high is not None:
        seconds = math.floor(reveal.low * 86_400), math.ceil(reveal.high * 86_400)
        return " to ".join(str(np.datetime64(end, "s")) for end in seconds)
    if reveal.parts or reveal.kind in ("category", "text", "period", "bytes", "sealed"):
        return ""
    beyond = "".join(f", or {end}" for end in reveal.infinities)
    return "any" if low is None or high is None else f"{low:,} to {high:,}{beyond}"
