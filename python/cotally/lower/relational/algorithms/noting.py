"""Notes the results of sums by groups and of matches in the graph's lineage."""

from collections.abc import Sequence

from cotally.lower.core import lineage
from cotally.lower.core.graph import Node, current
from cotally.lower.core.ints import Ints
from cotally.lower.core.layout import Layout
from cotally.lower.relational.cells import hashes, texts
from cotally.lower.relational.cells.columns import Column


def total(sums: Ints, terms: Ints, keys: Sequence[Column], since: int) -> Ints:
    """`since` is how many instructions there were before the work."""
    sums, node = _whole(sums, since)
    if node:
        current().lineage.totals[node] = lineage.Total(terms, _arrays(keys))
    return sums


def side(keys: Sequence[Column], present: Ints, checked: int | None) -> lineage.Side:
    hashed = (x for x in keys if x.kind == "key" and x.digits and x.value.missing is None)
    return lineage.Side(present, _arrays(keys), [hashes.halves(x)[0] for x in hashed], checked)


def matched(result: Ints, match: lineage.Match, fetched: Ints | None, since: int) -> Ints:
    result, node = _whole(result, since)
    if node:
        current().lineage.matches[node] = match, fetched
    return result


def _arrays(keys: Sequence[Column]) -> list[Ints]:
    return [x for key in keys for x in (*texts.numbers_of(key), key.value.gaps)]


def _whole(x: Ints, since: int) -> tuple[Ints, Node | None]:
    """As all of one instruction. An older one has its note already, or needs none."""
    if x.is_public:
        return x, None
    node = x.node()
    return Ints(node, Layout.dense(x.shape), x.interval), node if node.number >= since else None
