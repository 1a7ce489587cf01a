"""NumPy's ways to put values into cases and bins. Parameters have NumPy's names."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cotally.lower.arrays import arithmetic, logic, reductions, shapes
from cotally.lower.numbers import constants
from cotally.lower.numbers.values import Value, number


def select(
    condlist: Sequence[Value], choicelist: Sequence[Value], default: Value | None = None
) -> Value:
    if not condlist or len(condlist) != len(choicelist):
        raise ValueError("np.select needs at least one condition, and one choice for each")
    chosen = number(0) if default is None else default
    for condition, choice in zip(condlist[::-1], choicelist[::-1], strict=True):
        chosen = logic.where(condition, choice, chosen)
    return chosen


def isin(element: Value, test_elements: Value, *, invert: bool = False) -> Value:
    matches = logic.equal(shapes.expand_dims(element, -1), shapes.ravel(test_elements))
    found = reductions.any_true(matches, -1)
    return logic.logical_not(found) if invert else found


def digitize(x: Value, bins: Any, right: bool = False) -> Value:
    edges = np.asarray(bins, object if isinstance(bins, list | tuple) else None)
    rising = edges.ndim == 1 and (edges[:-1] <= edges[1:]).all()
    if not rising and not (edges.ndim == 1 and (edges[:-1] >= edges[1:]).all()):
        raise ValueError("the bins must be one row of edges, rising or falling")
    # A missing value is before no edge, so it comes last, as in NumPy.
    before = logic.less_equal if right else logic.less
    beyond = logic.logical_not(before(shapes.expand_dims(x, -1), constants.from_plain(edges)))
    count = reductions.total(beyond, -1)
    return count if rising else arithmetic.subtract(number(len(edges)), count)
