"""How an owner proves the result of each instruction that is not linear. Only one passes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cotally.lower.core.graph import Node, current
from cotally.lower.core.int_arithmetic import add, matmul, multiply, subtract
from cotally.lower.core.intervals import BIT, WHOLE_FIELD, Interval, index_bits
from cotally.lower.core.ints import Ints, constant, public
from cotally.lower.core.layout import Layout, Shape
from cotally.lower.owners import claims, multisets
from cotally.lower.owners.holders import holder_of, is_party

# A range of up to twice the true one's width, and a difference of two such, must not wrap.
_SPARE_BITS = 3

# Takes the hinted result, the operands and the instruction's attributes.
_Proof = Callable[..., list[Node]]


def proven(node: Node) -> Node | None:
    """The result as its holder's proven hint. None if there is no proof for it in this field."""
    sizes: Any = node.attributes
    # What is moved may be public. Any other public operand makes the instruction cheap, or rare.
    tested = node.operands[:1] if node.op in ("sort", "permute") else node.operands
    if not all(is_party(holder_of(x)) for x in tested):
        return None
    rows = sizes["batch"] * sizes["rows"] if node.op in ("sort", "permute") else 1
    if not claims.has_room(sizes.get("bits", 0) + index_bits(rows) + _SPARE_BITS):
        return None
    poles = 2 * rows if rows > 1 else 0
    poles += node.operands[0].length + sizes["entries"] if node.op == "lookup" else 0
    if poles and not claims.may_risk(poles):
        return None
    result = claims.hint(_flat(node))
    made = PROOFS[node.op](result, *map(_flat, node.operands), node.interval, **sizes)
    return current().add("after", [result.node(), *made], node.length, node.interval)


def _flat(node: Node) -> Ints:
    return Ints(node, Layout.dense((node.length,)), WHOLE_FIELD)


def _below(bits: int) -> Interval:
    return Interval(0, (1 << bits) - 1)


def _mul(z: Ints, x: Ints, y: Ints, _: Interval) -> list[Node]:
    return [claims.products(z, x.broadcast(z.shape), y.broadcast(z.shape))]


def _matmul(
    z: Ints, x: Ints, y: Ints, _: Interval, batch: int, rows: int, inner: int, columns: int
) -> list[Node]:
    """Freivalds' test: (aᵀX)·(Yb) = aᵀZb for random a and b."""
    x, y = x.reshape((batch, rows, inner)), y.reshape((batch, inner, columns))
    if rows == columns == 1:
        return [claims.products(z, x, y)]
    z, coins = z.reshape((batch, rows, columns)), claims.coins(rows + columns, [x, y, z])
    if columns > 1:
        b = coins.along(0, range(columns)).reshape((1, columns, 1))
        y, z = (matmul(m.reshape((1, m.size // columns, columns)), b) for m in (y, z))
    if rows > 1:
        a = (
            coins.along(0, range(columns, coins.size))
            .reshape((1, 1, rows))
            .broadcast((batch, 1, rows))
        )
        x, z = matmul(a, x), matmul(a, z.reshape((batch, rows, 1)))
    return [claims.products(z, x, y)]


def _less_than_zero(sign: Ints, x: Ints, _: Interval, bits: int) -> list[Node]:
    return [
        claims.ranged(sign, BIT),
        claims.ranged(add(x, multiply(sign, 1 << bits)), _below(bits)),
    ]


def _is_zero(bit: Ints, x: Ints, _: Interval, bits: int) -> list[Node]:
    inverse = claims.hint(claims.in_clear("inverse", [x], x.shape))
    return [
        claims.products(subtract(1, bit), x, inverse),
        claims.products(constant(0, x.shape), x, bit),
    ]


def _shift_right(quotient: Ints, x: Ints, interval: Interval, bits: int, by: int) -> list[Node]:
    """Without its own range, some quotient would fit every remainder modulo the prime."""
    return [
        claims.ranged(quotient, _rounded(interval, bits - by)),
        claims.ranged(subtract(x, multiply(quotient, 1 << by)), _below(by)),
    ]


def _rounded(interval: Interval, bits: int) -> Interval:
    """To a power of two values, since such ranges share their tables."""
    interval &= Interval(-(1 << bits), (1 << bits) - 1)
    return _below(interval.width.bit_length()) + Interval(interval.low, interval.low)


def _decompose(planes: Ints, x: Ints, _: Interval, bits: int, low: int) -> list[Node]:
    upper = claims.hint(claims.in_clear("shift_right", [x], x.shape, bits=bits, by=low))
    spelt = matmul(planes.reshape((1, x.size, low)), _powers((1, low, 1))).reshape(x.shape)
    return [
        claims.ranged(planes, BIT),
        claims.ranged(upper, _rounded(WHOLE_FIELD, bits - low)),
        claims.vanishes(subtract(x, add(spelt, multiply(upper, 1 << low)))),
    ]


def _bitwise(z: Ints, x: Ints, y: Ints, _: Interval, bits: int, operator: str) -> list[Node]:
    """In two's complement, the sign is a bit of weight -2**bits."""
    made, planes = [], []
    weights = public(np.array([*(1 << at for at in range(bits)), -(1 << bits)], object))
    for operand in (x, y):
        shape = (operand.size, bits + 1)
        own = claims.hint(
            claims.in_clear("decompose", [operand], shape, bits=bits + 1, low=bits + 1)
        )
        spelt = matmul(own.reshape((1, *shape)), weights.reshape((1, bits + 1, 1)))
        made += [
            claims.ranged(own, BIT),
            claims.vanishes(subtract(operand, spelt.reshape(operand.shape))),
        ]
        planes.append(own.broadcast((z.size, bits + 1)))
    # x + y is both (x | y) + (x & y), and (x ^ y) + 2·(x & y).
    both = z if operator == "and" else subtract(add(x, y), z)
    left = multiply(planes[0], multiply(weights, 2 if operator == "xor" else 1))
    return [*made, claims.products(both, left, planes[1])]


def _powers(shape: Shape) -> Ints:
    return public(np.array([1 << at for at in range(max(shape))], object).reshape(shape))


def _lookup(
    rows: Ints, index: Ints, interval: Interval, table: Any, entries: int, columns: int
) -> list[Node]:
    cells = current().add("public", [], columns * entries, WHOLE_FIELD, values=table)
    by_column = rows.reshape((index.size, columns)).transpose((1, 0))
    return multisets.are_rows(_flat(cells).reshape((columns, entries)), index, by_column)


def _sort(
    moved: Ints, key: Ints, cells: Ints, _: Interval, batch: int, rows: int, columns: int, bits: int
) -> list[Node]:
    """With its table and its row's number, each key is distinct, and these rise."""
    places = np.arange(batch).astype(object)[:, None] * (rows << bits)
    tags = add(multiply(key.reshape((batch, rows)), rows), public(np.arange(rows)))
    tags = add(tags, public(places)).reshape(key.shape)
    sizes = {"batch": batch, "rows": rows, "columns": 1, "bits": bits}
    rising = claims.hint(claims.in_clear("sort", [key, tags], key.shape, **sizes))
    steps = subtract(rising.along(0, range(1, key.size)), rising.along(0, range(key.size - 1)))
    before, after = (_by_column(x, batch, columns) for x in (cells, moved))
    return [
        claims.ranged(steps, _below(bits + index_bits(rows) + (batch > 1))),
        *multisets.are_reordered(tags, before, rising, after),
    ]


def _permute(
    moved: Ints, places: Ints, cells: Ints, _: Interval, batch: int, rows: int, columns: int
) -> list[Node]:
    tags = add(places.reshape((batch, rows)), public(np.arange(batch)[:, None] * rows))
    before, after = (_by_column(x, batch, columns) for x in (cells, moved))
    return multisets.are_reordered(
        tags.reshape(places.shape), before, public(np.arange(places.size)), after
    )


def _by_column(cells: Ints, batch: int, columns: int) -> Ints:
    tables = cells.reshape((batch, columns, cells.size // (batch * columns)))
    return tables.transpose((1, 0, 2)).reshape((columns, cells.size // columns))


PROOFS: dict[str, _Proof] = {
    "mul": _mul,
    "matmul": _matmul,
    "less_than_zero": _less_than_zero,
    "is_zero": _is_zero,
    "shift_right": _shift_right,
    "decompose": _decompose,
    "bitwise": _bitwise,
    "lookup": _lookup,
    "sort": _sort,
    "permute": _permute,
}
