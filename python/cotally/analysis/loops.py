"""How rows pass through a loop: its body is gone through until a state's exposures come again."""

from collections.abc import Callable, Sequence
from typing import Any

from cotally.analysis.exposure import Exposure, joined
from cotally.analysis.rules.step import POSITION, UNKNOWN, Step
from cotally.analysis.uses import Function, Secret, use_of
from cotally.study.forms import Event
from cotally.study.steps import Reference, references

_MOST_PASSES = 8


def first_of(event: Event) -> Reference | None:
    """The first array that a loop's body takes, unless the step is not as a program writes it."""
    use = use_of(event)
    if "fails" in event.step or use.kwargs or not isinstance(use.args[1], Function):
        return None
    return next(references(use.args[1].takes), None)


def state_of(step: Step, arrays: Sequence[Any]) -> list[Exposure]:
    """An array that is put together from a list has its rows in no known place."""
    cause = step.cause(POSITION)
    return [
        step.of(x).using() if isinstance(x, Secret) else step.of(x).singling(cause) for x in arrays
    ]


def results_of(step: Step, again: Callable[[Sequence[Exposure]], None]) -> list[Exposure]:
    """Of the last state's arrays, and of whether it has converged."""
    (arrays, flag), passes, seen = step.use.args[1].gives[0], [], []
    for _ in range(_MOST_PASSES):
        passes.append(state_of(step, [*arrays, flag]))
        outline = [(dict(x.axes), set(x.singled)) for x in passes[-1]]
        if outline in seen:
            break
        seen.append(outline)
        again(passes[-1][:-1])
    else:
        everything = joined(step.exposures.values()).singling(step.cause(UNKNOWN))
        again([everything] * len(arrays))
        passes.append([everything] * (len(arrays) + 1))
    *state, done = (_either(step, each) for each in zip(*passes, strict=True))
    done = done.singling(step.cause(UNKNOWN))
    return [*(joined([x, done]) for x in state), done]


def _either(step: Step, exposures: Sequence[Exposure]) -> Exposure:
    """If only some steps give rows, the others could give weights that pick one."""
    if all(each.axes == exposures[0].axes for each in exposures):
        return joined(exposures)
    return joined(exposures).singling(step.cause(UNKNOWN))
