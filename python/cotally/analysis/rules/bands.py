"""Rules for steps that place each row among edges."""

import numpy as np

from cotally.analysis.exposure import Exposure
from cotally.analysis.rules import elementwise
from cotally.analysis.rules.step import ORDER, POSITION, Step
from cotally.study.forms import Form


def searching(step: Step, result: Form) -> Exposure:
    """Where the edges or the points are rows, each answer comes from one or two of them."""
    use = step.use
    place = 0 if use.name == "interp" else 1
    others = [x for at, x in enumerate(use.args) if at != place]
    others += [x for key, x in use.kwargs.items() if key not in ("x", "v", "value")]
    return step.singling(POSITION) if step.of(others).axes else elementwise.mapped(step, result)


def cut(step: Step, result: Form) -> Exposure:
    """Bands of equal width start from the smallest and the largest value."""
    bins = step.use.argument(1, "bins")
    if step.of(bins).axes:
        return step.singling(POSITION)
    return (
        step.singling(ORDER)
        if isinstance(bins, int | np.integer)
        else elementwise.mapped(step, result)
    )


def qcut(step: Step, result: Form) -> Exposure:
    """The edges are some rows' own values. A band counts as a group of its share of the rows."""
    levels = np.asarray(step.use.argument(1, "q"), float)
    share = np.diff([0, *levels, 1]) if levels.ndim else 1 / levels[None]
    is_narrow = result.kind != "series" or share[share > 0].min() * result.shape[0] < 2
    return step.singling(ORDER) if is_narrow else elementwise.mapped(step, result)
