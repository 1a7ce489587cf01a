"""The tracer's ways into `cotally.tables`, which is imported only if a program needs it."""

from collections.abc import Mapping

from cotally.compiler import deferred
from cotally.compiler.compiled import Assembly
from cotally.compiler.graph import Graph, Node
from cotally.compiler.lifting import Tabular, holds_secret, holds_table
from cotally.compiler.values import Value
from cotally.types import Category, Date, DateTime, Input, Key, Table, Text

_KEYED = frozenset({"sort", "permute", "require", deferred.SORT, deferred.PERMUTE})
_REARRANGING = _KEYED | {"view", "take", "concat"}


def argument(name: str, declared: Input, rows: Mapping[tuple[str, str], int]) -> Tabular | None:
    """None for an input of plain numbers."""
    if not isinstance(declared.type, Table | Category | Date | DateTime | Text | Key):
        return None
    from cotally.tables import inputs

    return inputs.argument(name, declared, rows)


def assembly(output: object) -> Assembly | None:
    """None for an output that is one array of numbers."""
    if not _needs_assembly(output):
        return None
    from cotally.tables import outputs

    return outputs.assembly(output)


def inputs_copied(graph: Graph, value: Value) -> tuple[str, ...]:
    """The input arrays whose elements this array holds, at most rearranged or rescaled."""
    source = value.ints.source
    pending = [source] if isinstance(source, Node) and value.size > 1 else []
    seen = set(pending)
    while pending:
        node = pending.pop()
        secret = [operand for operand in node.operands if not _is_public(operand)]
        if node in graph.records:
            continue
        if node.op in _KEYED:
            secret = [node.operands[-1]]
        if node.op in _REARRANGING or (node.op in ("add", "sub", "mul") and len(secret) == 1):
            pending += set(secret) - seen
            seen.update(secret)
    origins = {node: name for node, (name, _) in graph.inputs.items()} | graph.records
    names = (name for node, name in origins.items() if node in seen and node.length > 1)
    return tuple(dict.fromkeys(names))


def _needs_assembly(x: object) -> bool:
    if isinstance(x, Mapping):
        return any(holds_secret(item) or _needs_assembly(item) for item in x.values())
    if isinstance(x, list | tuple) and not any(map(_needs_assembly, x)):
        has_text = any(isinstance(item, str) for item in x)
        return holds_secret(x) and (has_text or len(set(map(_shape, x))) > 1)
    return isinstance(x, list | tuple) or holds_table(x)


def _shape(x: object) -> tuple[int, ...]:
    if isinstance(x, list | tuple):
        return (len(x), *(_shape(x[0]) if x else ()))
    return tuple(getattr(x, "shape", ()))


def _is_public(node: Node) -> bool:
    while node.op in ("view", "take"):
        node = node.operands[0]
    return node.op == "public"
