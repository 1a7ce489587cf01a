"""Writes instructions in the engine's format, which `docs/spec/ir.md` describes."""

from collections.abc import Sequence

from cotally.lower.core.graph import Attribute, Blob, Node
from cotally.lower.core.intervals import Interval
from cotally.lower.core.reasons import Reason

_OPERAND_NAMES = dict.fromkeys(("require", "unless"), ("flag", "a")) | dict.fromkeys(
    ("sort", "select", "permute", "cipher", "mimc"), ("key", "a")
)
_WITH_PARTS = ("concat", "circuit", "last", "products", "coin", "after", "binary_linear")
_ARITHMETIC = ("add", "sub", "mul")
_OWNERS = frozenset(
    ("own", "clear", "hint", "publish", "ranged", "products", "coin", "after")
) | frozenset(("inverse", "quotient", "sum_by", "gather", "occurrence", "encode"))


class Listing:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.numbers = {node: number for number, node in enumerate(nodes)}
        self.blobs: list[bytes] = []
        self._blob_numbers: dict[bytes, int] = {}
        self.instructions = [self._instruction(node) for node in nodes]

    def _instruction(self, node: Node) -> dict[str, object]:
        if node.op in _ARITHMETIC:  # Most are, so it pays to be brief.
            a, b = node.operands
            return {"op": node.op, "a": self.numbers[a], "b": self.numbers[b]}
        numbers = [self.numbers[operand] for operand in node.operands]
        attributes = {name: self.encode(x) for name, x in node.attributes.items()}
        if node.op != "clear":
            return _written(node.op, numbers, attributes)
        holder, op = attributes.pop("holder"), str(attributes.pop("of"))
        return {**_named("clear"), "holder": holder, "of": _written(op, numbers, attributes)}

    def encode(self, x: Attribute) -> object:
        if type(x) is int:
            return x
        if isinstance(x, Reason):
            return {x.kind: x.what} if x.kind == "shows" else x.kind
        if not isinstance(x, Blob):
            return x
        number = self._blob_numbers.setdefault(x.data, len(self.blobs))
        if number == len(self.blobs):
            self.blobs.append(x.data)
        return number if x.words is None else {"blob": number, "words": x.words}


def _written(op: str, numbers: list[int], attributes: dict[str, object]) -> dict[str, object]:
    op = "after" if op in ("checked", "wait") else op  # They differ only to the compiler.
    operands: dict[str, object] = (
        {"parts": numbers}
        if op in _WITH_PARTS
        else dict(zip(_OPERAND_NAMES.get(op, ("a", "b")), numbers, strict=False))
    )
    return {**_named(op), **operands, **attributes}


def _named(op: str) -> dict[str, object]:
    if op.startswith("binary_"):
        return {"op": "binary", "does": op.removeprefix("binary_")}
    return {"op": "owner", "does": op} if op in _OWNERS else {"op": op}


def bit_width(interval: Interval) -> dict[str, int] | None:
    return None if interval.wraps else {"bits": interval.bits, "signed": interval.low < 0}
