"""How a refusal names a step."""

from cotally.study.declaration import Declaration
from cotally.study.forms import CARRIES, TAKES, Event
from cotally.study.steps import RETURN

_LONGEST_OPERATION = 40
_NOUNS = {RETURN: "the last step", TAKES: "the step", CARRIES: "the step mpc.iterate"}


def step_named(event: Event, declaration: Declaration) -> str:
    """The name of a step that failed can be any text."""
    op = event.step["op"]
    noun = "the step" if "fails" in event.step else f"the step {op[:_LONGEST_OPERATION]}"
    return f"{_NOUNS.get(op, noun)} at {event.location or declaration.body.location}"
