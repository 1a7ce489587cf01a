"""What a party is asked to approve."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import NamedTuple

from cotally import _engine
from cotally.party.job import Job
from cotally.study.forms import Event


class Proposal(NamedTuple):
    job: Job
    estimate: _engine.Estimate
    cards: Sequence[_engine.Card]
    remarks: Sequence[str]  # On its sealed files, its submissions and its alignment.

    def covers(self, other: Proposal) -> bool:
        """Whether the same program, at other sizes, reveals and assumes nothing further."""
        is_as_secure = min(other.job.levels) >= min(self.job.levels)
        return is_as_secure and other._listed() <= self._listed()

    def _listed(self) -> set[tuple[object, ...]]:
        compiled, rows = self.job.compiled, self.job.single_rows
        found: set[tuple[object, ...]] = {
            ("steps", *map(_with_its_numbers, compiled.trace.events)),
            *(("check", location) for location in compiled.checks),
            *(("row-level check", at, name) for at, names in rows.checks.items() for name in names),
            *(("disclosure", each) for each in compiled.disclosures),
            *(("privacy", name, x.epsilon, x.per) for name, x in compiled.privacy.inputs.items()),
            *(("assumption", each) for each in self.estimate["assumptions"]),
        }
        for output in compiled.reveals:
            name = output.name
            found.add(("output", name, output.to, *(part.name for part in output.parts)))
            found |= {("source", name, each) for each in output.origins}
            found |= {("shows", name, each) for each in output.shows}
            found |= {("row-level", name, each) for each in rows.outputs[name]}
        return found


def _with_its_numbers(event: Event) -> tuple[object, ...]:
    """An owner can steer the number of common rows, and so any constant that is made from it."""
    numbers = [x for x in event.values.values() if isinstance(x, Number)]
    return event.location, repr(event.step), repr(numbers)
