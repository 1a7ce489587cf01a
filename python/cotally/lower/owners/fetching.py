"""Gives a join's results from a store, in such a way that any store acts as a legal table."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from cotally.lower.core import compare, mimc
from cotally.lower.core.graph import Node, current
from cotally.lower.core.int_arithmetic import add, multiply, select, subtract, total
from cotally.lower.core.intervals import BIT, Interval
from cotally.lower.core.ints import Ints, backwards, concatenate, constant
from cotally.lower.owners import claims, holders, store
from cotally.lower.owners.blocks import jointly_by_owner
from cotally.lower.owners.order import behind
from cotally.lower.owners.replay import Cell, Replay

Table: TypeAlias = tuple[str, str]  # An input's name, and its owner.

# In triples: what a row takes besides MiMC, and what a row of a sorting join takes for each level.
_CONVERSION, _SORTING = 50, 40


class KeyPart(NamedTuple):
    asked: Ints
    offered: Ints
    source: Ints  # What may be taken to equal `asked` in a match: `offered`, or what it is made of.


class Offer(NamedTuple):
    keeper: int
    present: Ints
    keys: list[Ints]


@dataclass(eq=False)
class Join:
    """A matching that has been written as a sort. Its results can be given other instructions."""

    keys: Sequence[KeyPart]
    asking: Ints  # Which of the asking rows are present,
    offering: Ints  # and which of the others.
    places: int
    # If a missing key may have more rows than places unless it is asked for: where it is.
    asked_gaps: Ints | None
    found: Node
    check: Node | None  # The `require` that there are not too many.
    fetched: dict[Node, Ints] = field(default_factory=dict)  # Each result, and what it is from.

    def offer(self) -> Offer | None:
        """None unless one party knows the offered rows."""
        blocks = jointly_by_owner([self.offering, *(key.offered for key in self.keys)])
        if not blocks or len(blocks) > 1:
            return None
        ((keeper, (present, *keys)),) = blocks
        return Offer(keeper, present, keys)


class Stored(NamedTuple):
    published: Node
    operands: dict[Node, tuple[Node, ...]]  # New ones, for the joins' results and checks.


class _Keys(NamedTuple):
    """By the number of a key's part."""

    given: dict[Node, int]  # Arrays of the input that the asked part stands for.
    compared: dict[int, Ints]  # Formulas, which are worked out again and must equal it.


def through_store(table: Table, joins: Sequence[Join], field_bits: int) -> Stored | None:
    """For all joins with one table. None if a store cannot serve them, or is dearer."""
    offers = [join.offer() for join in joins]
    forms = {
        (join.places, *(x.node() for x in (offer.present, *offer.keys)))
        for join, offer in zip(joins, offers, strict=True)
        if offer
    }
    if len(forms) > 1 or not (offer := offers[0]):
        return None
    cells: dict[Node, Cell] = {node: x for node, x in current().cells.items() if x.table == table}
    keys = [_keys_of(join, offer, cells) for join in joins]
    codes = _codes(joins, keys, offer, cells)
    rows, places = offer.present.size, joins[0].places
    marks_excess = any(join.check and join.asked_gaps for join in joins)
    states = [x.interval.width + 1 for x in codes] + [2] * marks_excess
    asked = sum(join.found.length for join in joins)
    layout = store.packing(field_bits, states, rows, asked)
    if layout is None or any(x.size != rows for x in codes):
        return None
    if not _pays(layout, rows, asked, places, len(joins)):
        return None

    all_asked = [key.asked for join in joins for key in join.keys]
    kept = store.Store(offer.keeper, layout, len(offer.keys), all_asked)
    names = kept.names(offer.keys, compare.flip(offer.present))
    earlier, later = store.occurrences(names), backwards(store.occurrences(backwards(names)))
    excess = multiply(offer.present, compare.less(constant(places - 1), add(earlier, later)))
    values = [subtract(x, x.interval.low) for x in codes] + [excess] * marks_excess
    stored = Stored(kept.publish(names, earlier, values), {})
    try:
        for join, its_keys in zip(joins, keys, strict=True):
            found, *digits = _answers(kept, join)
            fetched = {
                x.source: add(y, x.interval.low) for x, y in zip(codes, digits, strict=False)
            }
            arrays = {
                node: cell.spelt(fetched[cell.code.source])
                for node, cell in cells.items()
                if cell.code.source in fetched
            }
            found, replay = _legal(join, its_keys, offer, found, arrays)
            results = {node: replay.of(x) for node, x in join.fetched.items()} | {join.found: found}
            stored.operands.update({node: (x.secret_node(),) for node, x in results.items()})
            if join.check:
                faults = _asked_excess(join, found, digits) or _admitted(excess)
                flag = compare.is_zero(total(faults, 0))
                stored.operands[join.check] = (flag.secret_node(), join.found)
    except LookupError:
        return None
    return stored


def nodes_of(arrays: Iterable[Ints]) -> list[Node]:
    return [x.node() for x in arrays if x.constant is None]


def _keys_of(join: Join, offer: Offer, cells: Mapping[Node, Cell]) -> _Keys:
    found = _Keys({}, {})
    for at, key in enumerate(join.keys):
        if key.offered.constant is not None:
            continue
        node = key.source.node()
        is_limited = holders.is_guard(node) and key.source is not key.offered
        # A category's code has other arrays that follow from it, so it is fetched.
        source = node.operands[1] if is_limited else node
        if source in cells and source.op == "input" and node not in found.given:
            found.given[node] = at
        else:
            found.compared[at] = offer.keys[at]
    return found


def _codes(
    joins: Sequence[Join], keys: Sequence[_Keys], offer: Offer, cells: Mapping[Node, Cell]
) -> list[Ints]:
    """The table's own columns that must be fetched."""
    codes = {}
    for join, (given, compared) in zip(joins, keys, strict=True):
        ends = nodes_of([offer.present, *join.fetched.values(), *compared.values()])
        for node in behind(ends, dict.fromkeys([*cells, *given], ())):
            if node in cells and node not in given:
                codes[cells[node].code.node()] = cells[node].code
    return [codes[node] for node in sorted(codes, key=lambda node: node.number)]


def _answers(kept: store.Store, join: Join) -> list[Ints]:
    """Whether each key and place is there, and its values. Each owner asks for its own rows."""
    if not (blocks := jointly_by_owner([key.asked for key in join.keys])):
        raise LookupError
    answers = [kept.ask(owner, kept.names(x, constant(0)), join.places) for owner, x in blocks]
    return [concatenate(each, 0) for each in zip(*([x, *more] for x, more in answers), strict=True)]


def _legal(
    join: Join, keys: _Keys, offer: Offer, found: Ints, arrays: dict[Node, Ints]
) -> tuple[Ints, Replay]:
    """Which of the rows that were found the keeper's table could have, and has not filtered out."""
    asked = [_repeated(key.asked, join.places) for key in join.keys]
    fits = [_is_within(x, key.offered.interval) for x, key in zip(asked, join.keys, strict=True)]
    for node, at in keys.given.items():
        arrays[node] = select(fits[at], asked[at], constant(node.interval.low)).narrow(
            node.interval
        )
    replay = Replay(arrays, offer.present.size, found.size)
    conditions = [_repeated(join.asking, join.places), replay.of(offer.present), *fits]
    conditions += [compare.equal(replay.of(x), asked[at]) for at, x in keys.compared.items()]
    return _without_holes(functools.reduce(multiply, conditions, found), join.places), replay


def _asked_excess(join: Join, found: Ints, digits: Sequence[Ints]) -> Ints | None:
    """The mark counts only on a missing key. On another, the keeper could test for that key."""
    gaps = join.asked_gaps
    return gaps and multiply(multiply(found, digits[-1]), _repeated(gaps, join.places))


def _pays(layout: store.Packing, rows: int, asked: int, places: int, joins: int) -> bool:
    each = len(layout.radices) * 2 * mimc.ROUNDS[layout.field_bits] + _CONVERSION
    sorted_rows = joins * rows + asked // places
    sorting = sorted_rows * _SORTING * math.log2(sorted_rows) * (3 + places) / 4
    return (asked * each + rows) * layout.field_bits // 128 < sorting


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
