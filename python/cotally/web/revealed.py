"""What a study reveals, in words for a contributor.

The words come from lowering and analysis, as a plan's do. They name no file, which each party may
call differently, and no size, which is not known yet.
"""

import math
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from cotally.analysis.explanation import Explanation, explain
from cotally.errors import Error
from cotally.io import parameters
from cotally.lower.submissions.files import has_own_rows, shape_of
from cotally.lower.traced.compiled import Reveal
from cotally.options import Options
from cotally.party.job import Job
from cotally.study.declaration import Declaration, Slot
from cotally.text import legible, listed

# The numbers of contributors and rows to try a program with. `compile` uses the first two.
_SIZES = (240, 120, 12, 3)
_MANY_VALUES = 100_000
_TRIAL_COUNT = re.compile(r"^[\d,]+ values?")
_KINDS = {
    "bool": ("Yes or no", "yes-or-no answers"),
    "category": ("A label", "labels"),
    "text": ("A text", "texts"),
    "date": ("A date", "dates"),
    "datetime": ("A time", "times"),
    "period": ("A period", "periods"),
    "bytes": ("Some bytes", "bytes"),
}


@dataclass(frozen=True)
class Output:
    name: str
    form: str
    learners: str
    sources: str


@dataclass(frozen=True)
class Revealed:
    outputs: list[Output]
    warnings: list[str]
    also: list[str]  # What every party learns besides.
    remarks: list[str]
    explanation: Explanation


def revealed(declaration: Declaration) -> Revealed:
    job = _trial(declaration)
    outputs = [
        Output(each.name, _form(each), _learners(each), listed(each.origins or ["No input"]))
        for each in job.compiled.reveals
    ]
    words = (list(dict.fromkeys(each(job))) for each in (_warnings, _also, _remarks))
    return Revealed(outputs, next(words), next(words), next(words), explain(job.compiled.trace))


def _trial(declaration: Declaration) -> Job:
    """At the first size that the program takes. Large submissions get few contributors."""
    values = {name: parameters.stand_in(each) for name, each in declaration.params.items()}
    declaration = replace(declaration, values=values)
    submitted = (x for name, x in declaration.inputs.items() if declaration.is_submitted(name))
    largest = max(math.prod(shape_of(each, 1)) for each in submitted)

    def job(size: int) -> Job:
        rows: dict[Slot, int] = {}
        for slot in (*declaration.sized_slots(), *declaration.aligned_tables()):
            owners = declaration.owners(slot.name)
            each, spare = divmod(max(size, len(owners)), len(owners))
            rows[slot] = each + (owners.index(slot.owner) < spare)
        # Each party chooses for itself which masks it accepts.
        return Job(declaration, rows | dict(declaration.sizes), Options.parse({"masking_bits": 1}))

    for size in sorted(_SIZES, key=lambda size: max(size * largest, _MANY_VALUES)):
        with suppress(Error):
            return job(size)
    return job(_SIZES[0])


def _form(reveal: Reveal) -> str:
    if reveal.kind == "sealed":
        return "Encrypted data"
    if reveal.kind == "table":
        return f"A table of {listed(part.name for part in reveal.parts)}"
    if reveal.parts:
        return "A list of values"
    one, many = _KINDS.get(reveal.kind, ("A number", "numbers"))
    return f"A list of {many}" if reveal.shape and reveal.kind != "bytes" else one


def _learners(reveal: Reveal) -> str:
    if reveal.kind == "sealed":
        return "Nobody yet"
    return f"Only {listed(reveal.to)}" if reveal.private else "Every party"


def _warnings(job: Job) -> Iterator[str]:
    def yours(inputs: Container[str]) -> str:
        names = [name for name in job.contributors if name in inputs]
        return listed(names) if names else ""

    for reveal in job.compiled.reveals:
        name, who = legible(reveal.name), listed(reveal.to)
        if reveal.kind == "sealed":
            if names := yours({each.input for each in reveal.origins}):
                yield (
                    f"The parties keep {name}, which is made from {names}, in encrypted form. "
                    "Together they can use it in later studies, which this page cannot describe."
                )
        elif names := yours(job.single_rows.outputs[reveal.name]):
            yield f"The result {name} can show {who} single values of {names}, perhaps yours."
    for causes in (*job.single_rows.opened.values(), *job.single_rows.checks.values()):
        if names := yours(causes):
            yield f"During the run, every party can learn about single values of {names}."


def _also(job: Job) -> Iterator[str]:
    yield "that you have submitted, and when"
    for name in job.contributors:
        if has_own_rows(job.declaration.inputs[name]):
            yield f"how many rows of {name} you give"
    if job.compiled.checks:
        yield "whether the study's checks on the data hold"
    for _, what in job.compiled.disclosures:
        yield legible(_TRIAL_COUNT.sub("the values", what))


def _remarks(job: Job) -> Iterator[str]:
    for reveal in job.compiled.reveals:
        for _, what in reveal.shows:
            yield legible(f"The result {reveal.name} can also show {what}.")
    if names := list(job.declaration.params):
        yield (
            f"The parties choose {listed(names)} when they run the study, "
            "and may run it with several choices."
        )
