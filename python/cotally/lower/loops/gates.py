"""The instructions by which a loop stops early: `unless` between steps, and `last` after them."""

import functools
import operator
from collections.abc import Sequence
from typing import NamedTuple

from cotally.lower.core.graph import Attribute, Node, current
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, result_of
from cotally.lower.core.reasons import Reason
from cotally.lower.numbers import mixing
from cotally.lower.numbers.values import Value


class Gate(NamedTuple):
    """The way into a step. With no flag, nothing new can skip the step."""

    reason: Reason
    flag: Node | None = None
    zero: Node | None = None  # It is skipped exactly when the step is.

    def following(self, done: Ints) -> "Gate":
        """That of the next step, which is skipped with this one or if `done` is 1."""
        if done.constant == 0:
            return Gate(self.reason, None, self.zero)
        flag, zero = self.tied(done), self.zero or constant(0).secret_node()
        gate = Gate(self.reason, current().skipped_with_steps(flag))
        return gate._replace(zero=gate._passed(zero, zero.interval))

    def entered(self, x: Ints, interval: Interval) -> Ints:
        """A new node, of which only this range is known."""
        if interval.width == 0:
            return x
        return result_of(self._passed(x.secret_node(), interval), x.shape)

    def tied(self, x: Ints) -> Node:
        """Skipped with the step, even if it does not depend on the state."""
        if self.zero is None:
            return x.secret_node()
        return current().add("add", [x.secret_node(), self.zero], x.size, x.interval)

    def _passed(self, x: Node, interval: Interval) -> Node:
        graph = current()
        if self.flag:
            reason: dict[str, Attribute] = {"reason": self.reason}
            return graph.append("unless", (self.flag, x), x.length, interval, reason, graph.here())
        whole: dict[str, Attribute] = {"offset": 0, "shape": (x.length,), "strides": (1,)}
        return graph.append("view", (x,), x.length, interval, whole, graph.location)


def last(values: Sequence[Value], gates: Sequence[Gate]) -> Value:
    """Of these results of steps, that of the last step to run."""

    def mix(parts: list[Ints]) -> Ints:
        shape = values[0].shape
        interval = functools.reduce(operator.or_, (x.interval for x in parts))
        if interval.width == 0:
            return constant(interval.low, shape)
        nodes = [gate.tied(x.broadcast(shape)) for x, gate in zip(parts, gates, strict=True)]
        return result_of(current().add("last", nodes, nodes[0].length, interval), shape)

    return values[0] if len(values) == 1 else mixing.mixed(values, mix)
