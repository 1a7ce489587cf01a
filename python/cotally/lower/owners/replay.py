"""Applies the formulas of an input table's rows to other rows: those fetched from its store."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cotally.lower.core.graph import Node
from cotally.lower.core.ints import Ints, constant
from cotally.lower.core.layout import Layout
from cotally.lower.owners import holders
from cotally.lower.owners.forms import Form, Split
from cotally.lower.owners.splitting import RowWise


class Cell(NamedTuple):
    """An array of a table's input, as a function of one number for each row."""

    table: tuple[str, str]  # The input's name, and its owner.
    code: Ints
    spelt: Callable[[Ints], Ints]


class Replay:
    def __init__(self, arrays: Mapping[Node, Ints], rows: int, size: int) -> None:
        """`arrays` has what stands for some of the table's own, with `size` rows for its `rows`."""
        self._rules, self._size = RowWise(), size
        self._form = Form(1, (rows,), 1, (size,), is_resized=True)
        for node, x in arrays.items():
            form = Form(1, (rows,), node.length // rows, (size,), is_resized=True)
            self._rules.found[node] = Split(form, (x.secret_node(),))

    def of(self, x: Ints) -> Ints:
        """Raises `LookupError` if a row depends on others, or on its position."""
        if x.constant is not None:
            return constant(x.constant, (self._size,))
        found = self._rules.found
        for node in holders.unvisited(x.node(), found, lambda node: node.operands):
            found[node] = self._rules.split(node)
        if (part := self._rules.part_of(x.node(), self._form, 0)) is None:
            raise LookupError
        return Ints(part, Layout.dense((self._size,)), x.interval)
