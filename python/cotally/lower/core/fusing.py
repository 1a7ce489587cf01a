"""Writes a sum of products of two secrets as `matmul`, where nothing else uses the products.

The engine then pays for the factors and the sums, and not for each product.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from cotally.lower.core.graph import Node, needed_among
from cotally.lower.core.layout import Layout

_FEWEST = 1024  # Fewer products gain little, and may be cheaper in the Boolean domain.


def fused(nodes: Sequence[Node], roots: Sequence[Node]) -> list[Node]:
    """The instructions in order. Each such sum becomes a view of a new `matmul` before it."""
    uses = Counter([*roots, *(operand for node in nodes for operand in node.operands)])
    public: set[Node] = set()
    result = []
    for node in nodes:
        if node.op == "public" or (node.op in ("view", "take") and node.operands[0] in public):
            public.add(node)
        elif node.op == "sum" and uses[node.operands[0]] == 1 and _pays(node.operands[0], public):
            result += _rewrite(node)
        result.append(node)
    return needed_among(result, roots)


def _pays(product: Node, public: set[Node]) -> bool:
    """A product of two bits is one gate where they come from comparisons."""
    return (
        product.op == "mul"
        and product.length >= _FEWEST
        and all(x.length == product.length and x not in public for x in product.operands)
        and any(x.interval.wraps or x.interval.width > 1 for x in product.operands)
    )


def _rewrite(total: Node) -> list[Node]:
    """An axis along which one factor repeats becomes rows or columns, so that it is read once."""
    (product,) = total.operands
    sizes: Any = total.attributes
    shape = sizes["outer"], sizes["axis"], sizes["inner"]
    (a, left), (b, right) = (_before_broadcast(x, shape) for x in product.operands)
    rows = [at for at in (0, 2) if not right.strides[at]]
    columns = [at for at in (0, 2) if right.strides[at] and not left.strides[at]]
    batch = [at for at in (0, 2) if at not in rows + columns]

    def length(axes: list[int]) -> int:
        return math.prod(shape[at] for at in axes)

    def view(source: Node, layout: Layout, axes: list[int], factor: Node) -> Node:
        picked = (tuple(each[at] for at in axes) for each in (layout.shape, layout.strides))
        layout = Layout(layout.offset, *picked).merged()
        if layout == Layout.dense((source.length,)):
            return source
        made.append(
            Node(0, "view", (source,), _fields(layout), layout.size, factor.interval, where)
        )
        return made[-1]

    made: list[Node] = []
    where = product.location
    operands = (
        view(a, left, [*batch, *rows, 1], product.operands[0]),
        view(b, right, [*batch, 1, *columns], product.operands[1]),
    )
    sizes = {"batch": length(batch), "rows": length(rows), "inner": shape[1]}
    sizes["columns"] = length(columns)
    matmul = Node(0, "matmul", operands, sizes, total.length, total.interval, where)
    order = batch + rows + columns
    sums = Layout.dense(tuple(shape[at] for at in order)).transpose([*map(order.index, (0, 2))])
    total.op, total.operands, total.attributes = "view", (matmul,), _fields(sums.merged())
    return [*made, matmul]


def _before_broadcast(factor: Node, shape: tuple[int, ...]) -> tuple[Node, Layout]:
    if factor.op == "view":
        fields: Any = factor.attributes
        if layout := Layout(**fields).split(shape):
            return factor.operands[0], layout
    return factor, Layout.dense(shape)


def _fields(layout: Layout) -> dict[str, Any]:
    return {"offset": layout.offset, "shape": layout.shape, "strides": layout.strides}
