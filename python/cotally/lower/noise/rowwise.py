"""Finds the instructions that work out the same formula for each row, from that row alone.

A match counts as such a formula, and is remembered. Whatever is not understood counts as mixing
the rows, so the analysis denies by default.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.ints import Ints
from cotally.lower.core.lineage import Match, Side
from cotally.lower.noise import layouts
from cotally.lower.noise.layouts import Grid
from cotally.lower.owners.holders import unvisited
from cotally.lower.owners.splitting import AXES

# These give one of their operands, once something else has happened.
PASSED_ON = {"require": 1, "after": 0}
_NOT_KEEPING_ZERO = ("is_zero", "lookup")


class Rows(NamedTuple):
    grid: Grid
    # It is 0 in the rows for which these matches find nothing, and for None in the padding.
    gates: frozenset[Match | None] = frozenset()
    matches: frozenset[Match] = frozenset()  # All that it depends on.


class Mixed(NamedTuple):
    """An array that is no formula of single rows, because of this instruction."""

    cause: Node


# None for an array that depends on no input, other than by way of noise.
State: TypeAlias = Rows | Mixed | None


class RowWise:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._lineage = graph, graph.lineage
        self._states: dict[Node, State] = {}
        self.offered: dict[Match, Rows] = {}  # The `one` of each match, with all that is fetched.

    def state(self, node: Node) -> State:
        for each in unvisited(node, self._states, self._needs):
            self._states[each] = self._state(each)
        return self._states[node]

    def together(self, arrays: Iterable[Ints], cause: Node) -> State:
        """Of arrays that must hold the same rows. The gates are those of the first."""
        nodes = [x.node() for x in arrays]
        states = list(map(self.state, nodes))
        if mixed := next((x for x in states if isinstance(x, Mixed)), None):
            return mixed
        rows: list[Any] = states
        if not any(rows):
            return None
        grid = next(filter(None, rows)).grid
        pairs = zip(nodes, rows, strict=True)
        if not all(layouts.agrees(node, x and x.grid, grid) for node, x in pairs):
            return Mixed(cause)
        return Rows(grid, rows[0].gates if rows[0] else frozenset(), _matches(rows))

    def _needs(self, node: Node) -> Sequence[Node]:
        if node in self._lineage.releases:
            return ()
        if noted := self._lineage.matches.get(node):
            match, fetched = noted
            arrays = [*arrays_of(match.many), *arrays_of(match.one), *filter(None, [fetched])]
            return [x.node() for x in arrays]
        if total := self._lineage.totals.get(node):
            return [x.node() for x in (total.terms, *total.keys)]
        return [node.operands[PASSED_ON[node.op]]] if node.op in PASSED_ON else node.operands

    def _state(self, node: Node) -> State:
        lineage = self._lineage
        if block := lineage.cells.get(node):
            grid = Grid(1, (block,), node.length // block.length)
            return Rows(grid, frozenset([None] * (node in lineage.presences)))
        if node in self._graph.inputs:
            return Mixed(node)
        operands: list[Any] = [self._states[x] for x in self._needs(node)]
        if mixed := next((x for x in operands if isinstance(x, Mixed)), None):
            return mixed
        if not any(operands):
            return None
        if node in lineage.matches:
            return self._matched(node, *lineage.matches[node])
        if node.op in PASSED_ON and node not in lineage.totals:
            return self._states[node.operands[PASSED_ON[node.op]]]
        if node in lineage.totals or not (found := _grid(node, [x and x.grid for x in operands])):
            return Mixed(node)
        return Rows(found, _gates(node, operands), _matches(operands))

    def _matched(self, node: Node, match: Match, fetched: Ints | None) -> State:
        many = self.together(arrays_of(match.many), node)
        one = self.together([*arrays_of(match.one), *filter(None, [fetched])], node)
        if not isinstance(many, Rows) or isinstance(one, Mixed):
            return Mixed(node)
        grid = many.grid.within(node.length, many.grid.inner * match.places)
        if one is None:
            return Rows(grid, frozenset() if fetched else many.gates, many.matches)
        known = self.offered.setdefault(match, one)
        if known.grid != one.grid or (fetched and not match.one.checked):
            return Mixed(node)
        self.offered[match] = known._replace(matches=known.matches | one.matches)
        return Rows(grid, frozenset() if fetched else many.gates | {match}, many.matches | {match})


def arrays_of(side: Side) -> list[Ints]:
    return [side.present, *side.keys]


def _matches(operands: Iterable[Rows | None]) -> frozenset[Match]:
    return frozenset(match for x in operands if x for match in x.matches)


def _gates(node: Node, operands: Sequence[Rows | None]) -> frozenset[Match | None]:
    gates = [x.gates if x else frozenset() for x in operands]
    if node.op in _NOT_KEEPING_ZERO:
        return frozenset()
    combine = frozenset.union if node.op in ("mul", "matmul") else frozenset.intersection
    return combine(*gates)


def _grid(node: Node, grids: Sequence[Grid | None]) -> Grid | None:
    at, first = next((at, grid) for at, grid in enumerate(grids) if grid)
    if node.op not in (*AXES, "view", "take", "concat") or not node.length:
        return None
    if first.rows == 1 and all(grid is None or grid.blocks == first.blocks for grid in grids):
        return first.within(node.length, 1)
    if node.op == "concat":
        return layouts.joined(node, grids)
    if node.op in ("view", "take"):
        return (layouts.viewed if node.op == "view" else layouts.taken)(first, node)

    axes = AXES[node.op]
    length = node.operands[0].length if node.op in ("lookup", "decompose") else node.length
    sizes: dict[str, Any] = {"len": length, **node.attributes}
    shapes = [tuple(sizes[name] for name in names) for names in axes]
    if node.operands[at].length != math.prod(shapes[at]):
        return None
    if (axis := first.axis_in(shapes[at])) is None:
        return None
    name = axes[at][axis]
    if name not in axes[-1] or (node.op, name) == ("cumsum", "axis"):
        return None
    *wanted, result = (
        first.moved(shapes[at], axis, shape, names.index(name)) if name in names else None
        for names, shape in zip(axes, shapes, strict=True)
    )
    for operand, grid, other in zip(node.operands, grids, wanted, strict=True):
        is_spread = other is None or operand.length == 1  # Every row reads all of it.
        if not (grid is None if is_spread else other and layouts.agrees(operand, grid, other)):
            return None
    return result
