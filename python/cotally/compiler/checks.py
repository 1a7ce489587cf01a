"""Stops a run whose answer would not be NumPy's."""

from cotally.compiler import masked
from cotally.compiler.graph import current, refuse
from cotally.compiler.intervals import BIT
from cotally.compiler.ints import Ints
from cotally.errors import InputError


def stop_if_any(faults: Ints, message: str) -> None:
    """All learn whether any of these bits is set, and the plan says so."""
    flag, graph = masked.none_set(faults.reshape((faults.size,)), 0), current()
    if flag.constant == 0:
        raise refuse(message, InputError)
    if flag.constant is None:
        graph.checks.append(graph.here())
        node = graph.add("require", [flag.node(), flag.node()], 1, BIT)
        graph.fail_with(node, InputError(f"{graph.here()}: {message}"))
