"""The pass that turns a join by sorting into one through a store, where that is allowed and pays.

No proof binds a store to its owner's input. So that input may feed nothing else, and its formulas
and filters are worked out again in secret, on the cells that were fetched.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cotally.lower.core import compare, mimc
from cotally.lower.core.graph import Graph, Node
from cotally.lower.core.int_arithmetic import add, multiply, select, subtract, total
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, concatenate, constant
from cotally.lower.core.layout import Layout
from cotally.lower.owners import claims, holders, store
from cotally.lower.owners.blocks import jointly_by_owner
from cotally.lower.owners.forms import Form, Split
from cotally.lower.owners.splitting import RowWise

# In triples: what a row takes besides MiMC, and what a row of a sorting join takes for each level.
_CONVERSION, _SORTING = 50, 40


class Cell(NamedTuple):
    """An array of a table's input, as a function of one number for each row."""

    code: Ints
    spelt: Callable[[Ints], Ints] = lambda code: code


class KeyPart(NamedTuple):
    asked: Ints
    offered: Ints
    source: Ints  # What may be taken to equal `asked` in a match: `offered`, or what it is made of.


@dataclass(eq=False)
class Join:
    """A matching that has been written as a sort. Its results can be given other instructions."""

    keys: Sequence[KeyPart]
    asking: Ints  # Which of the asking rows are present,
    offering: Ints  # and which of the others.
    places: int
    only_matched: bool  # Whether too many rows with one key do harm only if they have a match.
    found: Node
    check: Node | None  # The `require` that there are not too many.
    fetched: dict[Node, Ints] = field(default_factory=dict)  # Each result, and what it is from.


def use_stores(graph: Graph, roots: Sequence[Node], fields: Sequence[int]) -> int | None:
    """Gives the field that the stores are built for, which is one of these, if there are any.

    The roots' instructions are then out of order.
    """
    graph.knowledge = None
    needed = set(graph.needed_for(roots))
    by_table: dict[tuple[str, str], list[Join]] = defaultdict(list)
    for join in graph.joins.values():
        if needed & {join.found, *join.fetched} and (table := _table_of(graph, join)):
            join.fetched = {node: x for node, x in join.fetched.items() if node in needed}
            by_table[table].append(join)
    chosen = None
    for table, joins in by_table.items():
        for bits in [chosen] if chosen else [bits for bits in fields if bits in mimc.ROUNDS]:
            graph.location = joins[0].found.location
            replaced = _through_store(graph, joins, bits)
            if replaced and not _is_shared(graph, table, roots, replaced):
                for node, operands in replaced.items():
                    node.operands = operands
                    if node.op != "require":
                        node.op, node.attributes = "after", {}
                graph.stores.append(table)
                chosen = bits
                break
    graph.location = graph.knowledge = None
    return chosen


def _offered(join: Join) -> tuple[int, list[Ints]] | None:
    blocks = jointly_by_owner([join.offering, *(key.offered for key in join.keys)])
    return blocks[0] if blocks and len(blocks) == 1 else None


def _table_of(graph: Graph, join: Join) -> tuple[str, str] | None:
    """The input that the offered keys come from, if it is one owner's table."""
    offered = _offered(join)
    behind = _behind(_nodes(offered[1][1:]), {}) if offered else set()
    tables = {graph.inputs[node] for node in behind if node in graph.inputs}
    return tables.pop() if len(tables) == 1 else None


def _is_shared(
    graph: Graph, table: Hashable, roots: Sequence[Node], replaced: Mapping[Node, Sequence[Node]]
) -> bool:
    """Whether anything but its owner's clear work would read the table."""
    readers = (node for node in _behind(roots, replaced) if node.op != "own")
    read = [*roots, *(x for node in readers for x in replaced.get(node, node.operands))]
    return any(graph.inputs.get(node) == table for node in read)


def _behind(ends: Iterable[Node], replaced: Mapping[Node, Sequence[Node]]) -> set[Node]:
    pending = list(ends)
    found = set(pending)
    while pending:
        node = pending.pop()
        new = set(replaced.get(node, node.operands)) - found
        found |= new
        pending += new
    return found


def _nodes(arrays: Iterable[Ints]) -> list[Node]:
    return [x.node() for x in arrays if x.constant is None]


def _through_store(
    graph: Graph, joins: Sequence[Join], field_bits: int
) -> dict[Node, tuple[Node, ...]] | None:
    """New operands for the joins' results and checks, if a store can serve and is cheaper."""
    first = joins[0]
    offers = [_offered(join) for join in joins]
    askers = [jointly_by_owner([key.asked for key in join.keys]) for join in joins]
    assert offers[0]
    keeper, (offering, *offered) = offers[0]
    forms = {
        (join.places, *(x.node() for x in each[1]))
        for join, each in zip(joins, offers, strict=True)
        if each
    }
    # A keeper that could wait for revealed values could choose its table by them.
    used = _behind(
        _nodes([offering, *offered, *(k.asked for join in joins for k in join.keys)]), {}
    )
    if len(forms) > 1 or None in askers or any(node.op in ("reveal", "unless") for node in used):
        return None

    rows, places = offering.size, first.places
    sources = [_sources(graph, join, offered) for join in joins]
    wanted = [
        _nodes([offering, *join.fetched.values(), *compared.values()])
        for join, (_, compared) in zip(joins, sources, strict=True)
    ]
    codes = {
        graph.cells[node].code.node(): graph.cells[node].code
        for ends, (given, _) in zip(wanted, sources, strict=True)
        for node in _behind(ends, dict.fromkeys([*graph.cells, *given], ()))
        if node in graph.cells and node not in given
    }
    codes = {node: codes[node] for node in sorted(codes, key=lambda node: node.number)}
    marks_excess = any(join.check and join.only_matched for join in joins)
    states = [x.interval.width + 1 for x in codes.values()] + [2] * marks_excess
    asked = sum(join.found.length for join in joins)
    layout = store.packing(field_bits, states, rows, asked)
    if layout is None or any(x.size != rows for x in codes.values()):
        return None
    if not _pays(layout, rows, asked, places, len(joins)):
        return None

    table = store.Store(
        keeper, layout, len(offered), [k.asked for join in joins for k in join.keys]
    )
    names = table.names(offered, compare.flip(offering))
    earlier = store.occurrences(names)
    later = _backwards(store.occurrences(_backwards(names)))
    excess = multiply(offering, compare.less(constant(places - 1), add(earlier, later)))
    values = [subtract(x, x.interval.low) for x in codes.values()] + [excess] * marks_excess
    table.publish(names, earlier, values)

    replaced: dict[Node, tuple[Node, ...]] = {}
    for join, blocks, (given, compared) in zip(joins, askers, sources, strict=True):
        assert blocks
        answers = [
            table.ask(owner, table.names(keys, constant(0)), places) for owner, keys in blocks
        ]
        found, *digits = (
            concatenate(each, 0) for each in zip(*([x, *more] for x, more in answers), strict=True)
        )
        cells = {
            node: add(digit, x.interval.low)
            for (node, x), digit in zip(codes.items(), digits, strict=False)
        }
        keys = [_repeated(key.asked, places) for key in join.keys]
        legal = [
            _is_within(x, key.offered.interval) for x, key in zip(keys, join.keys, strict=True)
        ]
        for node, at in given.items():
            cells[node] = select(legal[at], keys[at], constant(node.interval.low)).narrow(
                node.interval
            )
        replay = _Replay(graph, cells, given, rows, found.size)
        try:
            conditions = [_repeated(join.asking, places), replay.of(offering), *legal]
            conditions += [compare.equal(replay.of(x), keys[at]) for at, x in compared.items()]
            replaced |= {node: (replay.of(x).secret_node(),) for node, x in join.fetched.items()}
        except LookupError:
            return None
        found = _without_holes(functools.reduce(multiply, conditions, found), places)
        replaced[join.found] = (found.secret_node(),)
        if join.check:
            faults = multiply(found, digits[-1]) if join.only_matched else _admitted(excess)
            flag = compare.is_zero(total(faults, 0))
            replaced[join.check] = (flag.secret_node(), join.found)
    return replaced


def _sources(
    graph: Graph, join: Join, offered: Sequence[Ints]
) -> tuple[dict[Node, int], dict[int, Ints]]:
    """The arrays that a part of the key stands for, and the parts that must be worked out again."""
    given: dict[Node, int] = {}
    compared: dict[int, Ints] = {}
    for at, key in enumerate(join.keys):
        if key.offered.constant is not None:
            continue
        node = key.source.node()
        cell = graph.cells.get(node)
        # A category's code has other arrays that follow from it, so it is fetched.
        is_plain = (
            node.op == "input" if cell else holders.is_guard(node) and key.source is not key.offered
        )
        if is_plain and node not in given:
            given[node] = at
        else:
            compared[at] = offered[at]
    return given, compared


class _Replay:
    """Applies the formulas of a table's rows to other rows."""

    def __init__(
        self, graph: Graph, cells: Mapping[Node, Ints], given: Iterable[Node], rows: int, size: int
    ) -> None:
        self._rules, self._size = RowWise(), size
        self._form = Form(1, (rows,), 1, (size,), is_resized=True)
        spelt = {node: cells[node] for node in given} | {
            node: cell.spelt(cells[cell.code.node()])
            for node, cell in graph.cells.items()
            if cell.code.source in cells and node not in given
        }
        for node, x in spelt.items():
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


def _pays(layout: store.Packing, rows: int, asked: int, places: int, joins: int) -> bool:
    each = len(layout.radices) * 2 * mimc.ROUNDS[layout.field_bits] + _CONVERSION
    sorted_rows = joins * rows + asked // places
    sorting = sorted_rows * _SORTING * math.log2(sorted_rows) * (3 + places) / 4
    return (asked * each + rows) * layout.field_bits // 128 < sorting


def _backwards(x: Ints) -> Ints:
    return x.along(0, range(x.size)[::-1])


def _repeated(x: Ints, times: int) -> Ints:
    return x.reshape((x.size, 1)).broadcast((x.size, times)).reshape((x.size * times,))


def _is_within(x: Ints, interval: Interval) -> Ints:
    """A cheating keeper could store a key that its own column cannot hold."""
    below, above = compare.less(x, constant(interval.low)), compare.less(constant(interval.high), x)
    return compare.flip(add(below, above).narrow(BIT))


def _without_holes(found: Ints, places: int) -> Ints:
    """A key's second row counts only if it has a first, and so on."""
    by_place = found.reshape((found.size // places, places))
    running = [by_place.along(1, range(1))]
    for at in range(1, places):
        running.append(multiply(running[-1], by_place.along(1, range(at, at + 1))))
    return concatenate(running, 1).reshape(found.shape)


def _admitted(excess: Ints) -> Ints:
    """The keeper's word for whether it has too many. If it lies, they still cannot be found."""
    bit = claims.hint(compare.flip(compare.is_zero(total(excess, 0))).reshape((1,)))
    return claims.proven(bit, [claims.ranged(bit, BIT)], BIT)
