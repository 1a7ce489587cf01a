"""How far taking one row out of each input can move some arrays, summed over their elements.

The arrays must be linear in sums over rows. Each element's weight is passed back to those sums.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from cotally.errors import Error
from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Array
from cotally.lower.noise import layouts
from cotally.lower.noise.rowwise import PASSED_ON, Mixed, Rows, RowWise, State
from cotally.lower.noise.stability import Stability, unbounded


class Sensitivity:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._rowwise = graph, RowWise(graph)
        self._stability = Stability(self._rowwise)

    def of(self, arrays: Iterable[tuple[Ints, int]]) -> Counter[str]:
        """By input. Each array comes with the weight of its elements."""
        weights: dict[Node, Array] = {}
        latest: list[tuple[int, Node]] = []

        def note(node: Node, more: Array) -> None:
            if self._rowwise.state(node) is not None:
                if node not in weights:
                    heapq.heappush(latest, (-node.number, node))
                weights[node] = weights.get(node, 0) + more

        for x, weight in arrays:
            note(x.node(), np.full(x.size, weight, object))
        found = Counter[str]()
        while latest:
            _, node = heapq.heappop(latest)
            own = weights.pop(node)
            if (moves := self._of_sums(node, own)) is not None:
                found += moves
            else:
                for operand, passed in _passed_back(node, own, self._rowwise):
                    note(operand, passed)
        return found

    def _of_sums(self, node: Node, weights: Array) -> Counter[str] | None:
        """None if the instruction is no sum over rows."""
        state, sizes = self._rowwise.state(node), node.attributes
        if total := self._graph.lineage.totals.get(node):
            rows = self._rows(self._rowwise.together([total.terms, *total.keys], node))
            terms = total.terms.interval
            return self._moved(rows, rows.grid.each * weights.max(), terms, 2 * terms.magnitude)
        if isinstance(state, Rows):
            if state.grid.rows > 1:
                raise unbounded(
                    "it has a value for each row, or picks or weighs rows by their position. Take "
                    "a sum or a count first"
                )
            return self._moved(state, weights.sum(), node.interval, node.interval.width)
        if state and (state.cause in self._graph.inputs or node in self._graph.lineage.matches):
            raise _mixed(self._graph, state.cause)
        if node.op == "sum" and isinstance(summed := self._rowwise.state(node.operands[0]), Rows):
            shape: Any = sizes["outer"], sizes["axis"], sizes["inner"]
            if summed.grid.axis_in(shape) == 1:
                weight = weights.sum() * (shape[1] // summed.grid.rows)
                terms = node.operands[0].interval
                return self._moved(summed, weight, terms, terms.width)
        return None

    def _rows(self, state: State) -> Rows:
        assert state
        if isinstance(state, Mixed):
            raise _mixed(self._graph, state.cause)
        return state

    def _moved(self, rows: Rows, weight: int, terms: Interval, change: int) -> Counter[str]:
        """`change` is how far a term that stays can move the sums."""
        if terms.wraps:
            raise unbounded("field elements have no range")
        found = Counter[str]()
        for name, count, vanishes in self._stability.effects(rows):
            found[name] += weight * count * (terms.magnitude if vanishes else change)
        return found


def _passed_back(node: Node, weights: Array, rowwise: RowWise) -> Iterator[tuple[Node, Array]]:
    """The weights of a linear instruction's operands."""
    sizes: Any = node.attributes
    operands = node.operands

    def of(operand: Node, passed: Array) -> tuple[Node, Array]:
        return operand, np.array([passed.sum()], object) if operand.length == 1 else passed

    factors = [layouts.constants(x) for x in operands] if node.op == "mul" else []
    if node.op in PASSED_ON:
        yield operands[PASSED_ON[node.op]], weights
    elif node.op in ("add", "sub"):
        yield from (of(x, weights) for x in operands)
    elif known := [(at, x) for at, x in enumerate(factors) if x is not None]:
        at, factor = known[0]
        yield of(operands[1 - at], weights * np.abs(factor.astype(object)))
    elif node.op in ("view", "take"):
        passed = np.zeros(operands[0].length, object)
        np.add.at(passed, layouts.positions(node), weights)
        yield operands[0], passed
    elif node.op == "concat":
        ends = np.cumsum([x.length // sizes["outer"] for x in operands])[:-1]
        parts = np.split(weights.reshape(sizes["outer"], -1), ends, axis=1)
        yield from zip(operands, map(np.ravel, parts), strict=True)
    elif node.op in ("sum", "cumsum") and not isinstance(rowwise.state(operands[0]), Rows):
        shape = sizes["outer"], sizes["axis"], sizes["inner"]
        later = weights.reshape(shape[0], -1, shape[2])[:, ::-1].cumsum(axis=1)[:, ::-1]
        yield operands[0], np.broadcast_to(later, shape).ravel()
    else:
        raise unbounded(
            f"{_step(node)} is more than a count or a sum of what each row gives by itself. Add "
            "noise to those, and divide, multiply, compare or sort afterwards"
        )


def _mixed(graph: Graph, cause: Node) -> Error:
    if cause in graph.inputs:
        return unbounded(
            f"it depends on {graph.inputs[cause][0]} other than through the rows of a party's "
            "mpc.Table. That table must have its ranges enforced, and must not be aligned"
        )
    return unbounded(f"at {_step(cause)}, a row depends on other rows or on its position")


def _step(node: Node) -> str:
    at = node.location
    return f"{Path(at.file).name}:{at.line}" if at else "one of its steps"
