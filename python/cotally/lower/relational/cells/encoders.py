"""Inputs that an owner works out from what it gave."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from cotally.integers import pack
from cotally.lower.core.graph import Blob, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, result_of
from cotally.lower.core.layout import Array, Shape

Encoder: TypeAlias = Callable[[Any], Array]


def encoded(
    name: str, owner: str, shape: Shape, interval: Interval, encoder: Encoder, enforce: bool = True
) -> Ints:
    """What `encoder` makes of the owner's part of the input with this name."""
    graph, bounds = current(), Blob(*pack(np.array([interval.low, interval.high], object)))
    node = graph.add_input(name, owner, math.prod(shape), interval, bounds, enforce)
    graph.encoders[node] = encoder
    return result_of(node, shape)
