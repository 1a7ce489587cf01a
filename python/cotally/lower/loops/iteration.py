"""`iterate`: a loop's steps, one after another in the graph."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cotally.lower.arrays.variables import Variable
from cotally.lower.core.graph import Node, current, refuse
from cotally.lower.core.ints import Ints
from cotally.lower.core.reasons import showing
from cotally.lower.loops import copying, gates
from cotally.lower.loops.states import Carried
from cotally.lower.numbers.values import Value
from cotally.lower.traced.lifting import Traced, lift
from cotally.lower.traced.secret import Secret

MOST_STEPS = 10_000
ONE_TRUTH = "until of mpc.iterate must give one truth value; for an array of them write .all()"
ONLY_ARRAYS = (
    "the state of mpc.iterate must be an array of numbers, or a tuple of them; for a table's "
    "cells write .to_numpy(). It cannot have hidden rows, but a step may use tables that have"
)
_DEEPEST = 4
_MOST_INSTRUCTIONS = 3_000_000

# From the state's arrays to those of the next, and whether the loop has converged.
Body = Callable[..., tuple[list[Any], Any]]


class _Result(NamedTuple):
    state: list[Carried]
    done: Ints


class _Lowered(NamedTuple):
    """A step, whose instructions serve any state that fits its entries."""

    entries: list[Carried]
    nodes: list[Node]
    result: _Result
    zero: Node | None  # Of its gate.
    is_general: bool  # Whether nothing in it depends on who knows this step's state.

    def serves(self, state: Sequence[Carried], gate: gates.Gate) -> bool:
        is_gated_alike = (self.zero is None) == (gate.zero is None)
        return self.is_general and is_gated_alike and all(map(Carried.fits, state, self.entries))

    def copied(self, state: Sequence[Carried], gate: gates.Gate) -> _Result:
        entries = {self.zero: gate.zero} if self.zero and gate.zero else {}
        for x, entry in zip(state, self.entries, strict=True):
            for piece, old in zip(x.over(entry.denominator).pieces, entry.pieces, strict=True):
                if isinstance(old.source, Node):
                    entries[old.source] = gate.entered(piece, old.interval).node()
        move = copying.copied(self.nodes, entries)
        return _Result([x.moved(move) for x in self.result.state], move(self.result.done))


def checked_steps(max_steps: Any) -> int:
    if isinstance(max_steps, bool | Traced) or not hasattr(type(max_steps), "__index__"):
        raise refuse("max_steps of mpc.iterate must be a public whole number")
    if not 1 <= max_steps <= MOST_STEPS:
        raise refuse(f"max_steps of mpc.iterate must be from 1 to {MOST_STEPS:,}, not {max_steps}")
    return operator.index(max_steps)


def iterate(start: list[Any], body: Body, max_steps: int, /) -> tuple[list[Secret], Secret]:
    graph, count = current(), checked_steps(max_steps)
    if type(start) is not list or not start:
        raise refuse("the state of mpc.iterate needs at least one array")
    if graph.loops == _DEEPEST:
        raise refuse(f"mpc.iterate can be nested only {_DEEPEST} deep")
    graph.loops += 1
    try:
        results, ways_in = zip(*_exits(list(map(_number, start)), body, count), strict=True)
    finally:
        graph.loops -= 1
    ends = [[*(x.value() for x in each.state), Value(each.done, "bool")] for each in results]
    *state, done = (Secret(Variable(gates.last(x, ways_in))) for x in zip(*ends, strict=True))
    return state, done


def _exits(start: list[Value], body: Body, count: int) -> list[tuple[_Result, gates.Gate]]:
    """The steps after which the loop can end."""
    gate = gates.Gate(showing(f"how many of at most {count:,} steps a loop takes"))
    result, lowered, exits = _called(body, start), None, []
    for _ in range(count - 1):
        if result.done.constant == 1:
            break
        if len(current().nodes) > _MOST_INSTRUCTIONS:
            raise refuse(
                f"this loop takes over {_MOST_INSTRUCTIONS:,} instructions; lower max_steps"
            )
        exits += [(result, gate)] * (result.done.constant is None)
        gate = gate.following(result.done)
        if lowered and lowered.serves(result.state, gate):
            result = lowered.copied(result.state, gate)
        else:
            lowered = _lowered(body, result.state, gate)
            result = lowered.result
    return [*exits, (result, gate)]


def _lowered(body: Body, state: Sequence[Carried], gate: gates.Gate) -> _Lowered:
    graph = current()
    entries = [x.moved(lambda piece: gate.entered(piece, piece.interval)) for x in state]
    known, owners_parts = len(graph.nodes), graph.owners_parts
    outer = graph.zeros
    graph.zeros = [*outer, gate.zero] if gate.zero else outer
    try:
        result = _called(body, [x.value() for x in entries])
    finally:
        graph.zeros = outer
    before, after = (
        [piece for x in each for piece in x.pieces] for each in (entries, result.state)
    )
    changing = [x for x in (gate.zero, *(x.source for x in before)) if isinstance(x, Node)]
    nodes = copying.varying(graph.nodes[known:], changing, [*after, result.done])
    return _Lowered(entries, nodes, result, gate.zero, graph.owners_parts == owners_parts)


def _called(body: Body, state: Sequence[Value]) -> _Result:
    arrays, flag = body(*(Secret(Variable(x)) for x in state))
    if type(arrays) is not list or len(arrays) != len(state):
        raise refuse(f"each step of mpc.iterate must give {len(state)} arrays, as in its start")
    new, done = list(map(_number, arrays)), _number(flag)
    for old, x in zip(state, new, strict=True):
        check_shape(old.shape, x.shape)
    if done.kind != "bool" or done.shape or done.missing is not None:
        raise refuse(ONE_TRUTH)
    return _Result(list(map(Carried.of, new)), done.ints)


def check_shape(old: tuple[int, ...], new: tuple[int, ...]) -> None:
    if old != new:
        raise refuse(f"a step of mpc.iterate must keep its state's shape {old}, but gives {new}")


def _number(x: object) -> Value:
    if isinstance(x, Traced) and not isinstance(x, Secret):
        raise refuse(ONLY_ARRAYS)
    return lift(x)
