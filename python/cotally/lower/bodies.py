"""What the interpreter must know of loops, whose steps are recorded once and lowered again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cotally.lower.core.graph import refuse
from cotally.study.file import MOST_STEPS
from cotally.study.forms import Event, Form
from cotally.study.locations import Location
from cotally.study.steps import Reference, Step, references

EXPIRED = (
    "this value was made inside a step of mpc.iterate, and is gone after it. Make it a part of "
    "the state, or work it out again from the last state"
)
OTHER_ANSWER = (
    "this comes out otherwise in a later step of mpc.iterate than in the first, but the function "
    "is traced only once. Give the start the type that later states have, as in 1.0 for 1"
)


@dataclass
class Loops:
    lines: dict[int, Location | None] = field(default_factory=dict)  # By a step's identity.
    expired: set[Reference] = field(default_factory=set)
    repeating: int = 0  # How many bodies are being lowered again.
    _steps: int = 0

    def note(self, step: Step, location: Location | None) -> None:
        """For each step inside a loop, whenever it is lowered."""
        self.lines[id(step)] = location
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise refuse(f"the loops take over {MOST_STEPS:,} operations; lower max_steps")


def check_writes(events: Sequence[Event], own: range) -> None:
    """A write to an older array would happen once, whatever the number of steps."""
    older = {
        form.storage
        for event in events[1:]
        for reference, form in event.values.items()
        if isinstance(form, Form) and not (type(reference) is int and reference in own)
    }
    for event in events:
        target = event.values[next(references(event.step["args"]))] if event.writes else None
        if isinstance(target, Form) and target.storage in older:
            raise refuse(
                "a step of mpc.iterate cannot change an array or a table from outside it. Make "
                "that a part of the state, or change a .copy()",
                at=event.location,
            )


def merged(first: Event, later: Event) -> Event:
    """One event that says what either does. A wider range can make a value an identifier."""
    values = dict(first.values)
    for reference, form in later.values.items():
        if isinstance(form, Form) and isinstance(old := values.get(reference), Form):
            values[reference] = replace(old, identifiers=old.identifiers | form.identifiers)
    return first._replace(values=values, is_check=first.is_check or later.is_check)
