"""Stops a run whose answer would not be NumPy's."""

from cotally.errors import InputError
from cotally.lower.core import compare
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints
from cotally.lower.core.reasons import CHECK


def stop_if_any(faults: Ints, message: str) -> None:
    """All learn whether any of these bits is set, and the plan says so."""
    flag, graph = compare.none_set(faults.reshape((faults.size,)), 0), current()
    if flag.constant == 0:
        raise refuse(message, InputError)
    if flag.constant is None:
        node = graph.require(flag.node(), flag.node(), BIT, CHECK)
        graph.fail_with(node, InputError(f"{graph.here()}: {message}"))
