"""Sorts and permutations of single columns, which are put together once the program is known.

Moving a column is dear, and while a program is traced nobody knows which columns it will use. So
each move is a placeholder. `resolve` drops those that no output needs, and makes one instruction of
all with the same key, with narrow columns packed side by side into one number.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import dropwhile
from typing import TypeAlias

from cotally.lower.core import compare, fields, int_arithmetic
from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.intervals import Interval
from cotally.lower.core.ints import Ints, constant, emit
from cotally.lower.core.layout import Layout
from cotally.lower.permutation import ordering, shuffled
from cotally.lower.permutation.placeholders import PERMUTE, SORT

_Pack: TypeAlias = tuple[Node, ...]  # The widest comes first and lies highest: it splits off free.


def sort(key: Ints, x: Ints) -> Ints:
    """`ordering.sort_by` for one key and one column, each with one axis."""
    return _placeholder(SORT, key, x)


def permute(places: Ints, x: Ints) -> Ints:
    """`ordering.permute` likewise."""
    return _placeholder(PERMUTE, places, x)


def follows(x: Ints, key: Ints) -> bool:
    """Whether `x` is worked out from a sort by this key, and so cannot be part of that sort."""
    if not isinstance(x.source, Node) or key.is_public:
        return False
    first, pending, seen = key.node(), [x.source], {x.source}
    while pending:
        node = pending.pop()
        if node.op == SORT and node.operands[0] is first:
            return True
        later = {each for each in node.operands if each.number > first.number} - seen
        pending += later
        seen |= later
    return False


def resolve(graph: Graph, roots: Sequence[Node]) -> None:
    """Replaces each placeholder that the roots need."""
    pending = [node for node in graph.needed_for(roots) if node.op in (SORT, PERMUTE)]
    keys = {node.operands[0] for node in pending}
    made: dict[_Pack, Ints] = {}
    while pending:
        op, key = pending[0].op, pending[0].operands[0]
        alike = {node for node in pending if node.op == op and node.operands[0] is key}
        with replacing(graph, alike) as group:
            _replace(group, keys, made)
        pending = [node for node in pending if node.op in (SORT, PERMUTE)]


@contextmanager
def replacing(graph: Graph, placeholders: Collection[Node]) -> Iterator[list[Node]]:
    """Gives those that depend on no other. What is added meanwhile is then put before them."""
    group: list[Node] = []
    waiting: set[Node] = set()
    flags = _flags_before(graph.nodes[: max(node.number for node in placeholders) + 1])
    for node in graph.nodes:
        if not waiting.isdisjoint(node.operands):
            waiting.add(node)
        elif node in placeholders and (not group or flags.get(node) == flags.get(group[0])):
            group.append(node)
            waiting.add(node)
    known = len(graph.nodes)
    yield group
    for node in graph.nodes[known:]:
        node.location = group[0].location
    graph.nodes.sort(key=waiting.__contains__)
    for number, node in enumerate(graph.nodes):
        node.number = number


def fill(placeholder: Node, x: Ints) -> None:
    """Makes it a copy of `x`."""
    placeholder.op, placeholder.operands = "view", (x.secret_node(),)
    placeholder.attributes = {"offset": 0, "shape": (x.size,), "strides": (1,)}
    placeholder.length = x.size


def _flags_before(nodes: Sequence[Node]) -> dict[Node, frozenset[Node]]:
    """Those that can skip each node. Moves go together only if they are skipped together."""
    flags: dict[Node, frozenset[Node]] = {}
    for node in dropwhile(lambda node: node.op != "unless", nodes):
        operands = node.operands[:1] if node.op == "last" else node.operands
        found = {flags[each] for each in operands if each in flags}
        if node.op == "unless":
            found.add(frozenset(operands[:1]))
        if found:
            flags[node] = found.pop().union(*found) if len(found) > 1 else found.pop()
    return flags


def _placeholder(op: str, key: Ints, x: Ints) -> Ints:
    if x.size < 2 or x.distinct().size == 1:
        return x
    if key.is_public:
        return _moved(op, key, [x])[0]
    return emit(op, [key.node(), x.secret_node()], x.shape, x.interval)


def _moved(op: str, key: Ints, columns: Sequence[Ints]) -> list[Ints]:
    return ordering.sort_by([key], columns) if op == SORT else ordering.permute(key, columns)


def _replace(group: Sequence[Node], keys: Container[Node], made: dict[_Pack, Ints]) -> None:
    """A pack that an earlier move has `made` goes on as it is, if all of it is wanted."""
    key, dense = group[0].operands[0], Layout.dense((group[0].length,))
    by_column = {node.operands[1]: node for node in group}
    packs = {
        tuple(map(by_column.pop, pack)): numbers
        for pack, numbers in made.items()
        if all(node in by_column and by_column[node].interval == node.interval for node in pack)
    }
    for pack in _packs(list(by_column.values()), keys):
        packs[pack] = _packed([Ints(node.operands[1], dense, node.interval) for node in pack])
    moved = _moved(group[0].op, Ints(key, dense, key.interval), list(packs.values()))
    for pack, numbers in zip(packs, moved, strict=True):
        if len(pack) > 1:
            made[pack] = numbers
        for node, x in zip(pack, _unpacked(numbers, [node.interval for node in pack]), strict=True):
            fill(node, x)


def _packs(group: Sequence[Node], keys: Container[Node]) -> list[_Pack]:
    """A later move's key must be split off at once, so its pack is the last to be filled."""
    room = fields.packing_room()
    packs: list[list[Node]] = []
    for node in sorted(group, key=_bits, reverse=True):
        fitting = [pack for pack in packs if sum(map(_bits, [*pack, node])) <= room]
        splitting = node.length * shuffled.comparison_cost(_bits(node))
        if fitting and splitting < shuffled.permute_cost(node.length, 0):
            min(fitting, key=lambda pack: pack[0] in keys).append(node)
        else:
            packs.append([node])
    return list(map(tuple, packs))


def _bits(node: Node) -> int:
    return node.interval.width.bit_length()


def _packed(columns: Sequence[Ints]) -> Ints:
    if len(columns) == 1:
        return columns[0]
    numbers = constant(0)
    for x in columns:
        shifted = int_arithmetic.multiply(numbers, 1 << x.interval.width.bit_length())
        numbers = int_arithmetic.add(shifted, int_arithmetic.subtract(x, x.interval.low))
    return numbers


def _unpacked(numbers: Ints, intervals: Sequence[Interval]) -> list[Ints]:
    if len(intervals) == 1:
        return [numbers]
    columns: list[Ints] = []
    for interval in intervals[:0:-1]:
        bits = interval.width.bit_length()
        upper = compare.shift_right(numbers, bits)
        lowest = int_arithmetic.subtract(numbers, int_arithmetic.multiply(upper, 1 << bits))
        columns.insert(0, int_arithmetic.add(lowest, interval.low).narrow(interval))
        numbers = upper
    return [int_arithmetic.add(numbers, intervals[0].low).narrow(intervals[0]), *columns]
