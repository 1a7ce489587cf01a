"""Which masks can hide a program's comparisons and shifts in a given field.

A statistical mask needs room above the value. One that wraps round the prime needs almost none, but
only the Boolean domain can remove it, and not from a shift.
"""

import math
from collections.abc import Sequence

from cotally import _engine
from cotally.lower.core.graph import Node, Settings
from cotally.lower.core.margins import Room

_CAN_WRAP = ("less_than_zero", "is_zero", "bitwise", "circuit", "cipher", "sort")
# What a smaller field saves pays for so many masks that wrap, and one more for so many products.
_FEW_WRAPS = 2048
_PRODUCTS_A_WRAP = 20
_MOST_PARTIES = 3  # Each of them adds to every circuit that removes a mask.


def index_bits(count: int) -> int:
    return (count - 1).bit_length()


def sort_comparisons(batch: int, rows: int) -> int:
    """No fewer than a `sort` makes on average."""
    return batch * math.ceil(rows * max(2 * math.log(rows) - 2.5, 0) + 2 * math.log(rows) + 2)


def masked_bits(node: Node) -> int:
    if node.op == "lookup":
        return index_bits(_number(node, "entries"))
    return _number(node, "bits") + (index_bits(_number(node, "rows")) if node.op == "sort" else 0)


def widest(settings: Settings, node: Node) -> int:
    """The most masked bits that the node may have in the largest field."""
    if _can_wrap(settings, node):
        return _engine.widest_wrapping(settings.field_bits, len(settings.parties))
    return _engine.widest_masked(settings.field_bits, settings.security, len(settings.parties))


def widest_operand(settings: Settings, node: Node) -> int:
    return widest(settings, node) - masked_bits(node) + _number(node, "bits")


class Masks:
    """Those of some instructions in one field."""

    def __init__(self, settings: Settings, nodes: Sequence[Node], field_bits: int) -> None:
        self._settings, self._nodes = settings, nodes
        self._masked = [node for node in nodes if masked_bits(node)]
        self._room = _engine.widest_masked(field_bits, settings.security, len(settings.parties))
        self._wrapping_room = _engine.widest_wrapping(field_bits, len(settings.parties))

    @property
    def wrap_from(self) -> int | None:
        """The fewest bits whose masks should wrap, if statistical ones would leak too much."""
        least = max(self._room - _spare_bits(self._masked) + 1, 0)
        helps = not self._hide(self._masked) and self._wrapping(least)
        return least if helps else None

    @property
    def suit(self) -> bool:
        """Whether all are hidden, and a larger field would be no cheaper."""
        if (least := self.wrap_from) is None:
            return self._hide(self._masked)
        wrapping = self._wrapping(least)
        wraps = sum(operand.length for node in wrapping for operand in _masked_operands(node))
        return (
            self._hide([node for node in self._masked if node not in wrapping])
            and max(map(masked_bits, wrapping)) <= self._wrapping_room
            and len(self._settings.parties) <= _MOST_PARTIES
            and wraps <= _FEW_WRAPS + sum(map(_products, self._nodes)) // _PRODUCTS_A_WRAP
        )

    def room(self) -> Room:
        def leak(node: Node) -> int:
            return _openings(node) << masked_bits(node)

        wrapping = set() if (least := self.wrap_from) is None else self._wrapping(least)
        leakiest = max((x for x in self._masked if x not in wrapping), key=leak, default=None)
        location = leakiest.location if leakiest else None
        return Room(location, _spare_bits(self._masked), self._settings.field_bits)

    def _wrapping(self, least: int) -> set[Node]:
        return {x for x in self._masked if _can_wrap(self._settings, x) and masked_bits(x) >= least}

    def _hide(self, masked: Sequence[Node]) -> bool:
        """Each statistical mask leaks up to 2**-security, and each spare bit halves that."""
        openings = [(_openings(node), self._room - masked_bits(node)) for node in masked]
        enough = _spare_bits(masked)
        return all(spare >= 0 for _, spare in openings) and (
            sum(count * 2.0 ** -min(spare, enough) for count, spare in openings) <= 1
        )


def _can_wrap(settings: Settings, node: Node) -> bool:
    return settings.may_use_bits and node.op in _CAN_WRAP and node.length > 0


def _spare_bits(masked: Sequence[Node]) -> int:
    """The most that the engine takes: one more than the number of all openings calls for."""
    return (2 * sum(map(_openings, masked)) - 1).bit_length()


def _openings(node: Node) -> int:
    if node.op == "sort":
        return sort_comparisons(_number(node, "batch"), _number(node, "rows"))
    return sum(operand.length for operand in _masked_operands(node))


def _masked_operands(node: Node) -> Sequence[Node]:
    return node.operands if node.op in ("bitwise", "circuit", "cipher") else node.operands[:1]


def _products(node: Node) -> int:
    """About how many triples it takes."""
    if node.op in ("sort", "permute"):
        return 2 * node.length * index_bits(_number(node, "rows"))
    if node.op not in ("mul", "matmul") or any(x.op == "public" for x in node.operands):
        return 0
    return node.length * (_number(node, "inner") or 1)


def _number(node: Node, attribute: str) -> int:
    number = node.attributes.get(attribute)
    return number if isinstance(number, int) else 0
