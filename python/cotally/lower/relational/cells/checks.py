"""What a table's work tells the parties besides its cells: checks, and notes for the plan."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cotally.errors import InputError
from cotally.lower.core import compare, int_arithmetic
from cotally.lower.core.graph import current, refuse
from cotally.lower.core.ints import Ints, emit, result_of
from cotally.lower.core.reasons import CHECK, Reason, showing

KEEP_GROUPS = (
    "To keep every declared label, pass observed=False to groupby, or dropna=False to crosstab, "
    "or both to pivot_table; or write .reindex(labels, fill_value=...)"
)

_conditions: ContextVar[tuple[Ints, ...]] = ContextVar("conditions", default=())


def require_none(counts: Ints, x: Ints, failure: str, reason: Reason = CHECK) -> Ints:
    """`x`, once all have learnt that these counts are all 0. Otherwise the run stops."""
    graph = current()
    flag = compare.is_zero(int_arithmetic.total(counts, 0))
    if flag.constant == 1:
        return x
    if flag.constant == 0:
        raise refuse(failure, InputError)
    guarded = flag if x.is_public else x
    node = graph.require(flag.node(), guarded.node(), guarded.interval, reason)
    graph.fail_with(node, InputError(f"{graph.here()}: {failure}"))
    return x if x.is_public else result_of(node, x.shape)


def require(bits: Ints, question: str, failure: str) -> None:
    """Stops the run unless every bit is 1. The plan says that all learn the `question`'s answer."""
    lacking = compare.flip(bits).reshape((bits.size,))
    if lacking.constant != 0:
        require_none(lacking, int_arithmetic.multiply(lacking, 0), failure, showing(question))


def raise_unless(bits: Ints, question: str, failure: str) -> None:
    """As `require`, where pandas would raise an error: so not for a group that it never visits."""
    for condition in _conditions.get():
        bits = compare.flip(int_arithmetic.multiply(condition, compare.flip(bits)))
    require(bits, question, failure)


@contextmanager
def visiting(exists: Ints) -> Iterator[None]:
    """For tracing a program's function on a group or a column that may be absent."""
    token = _conditions.set((*_conditions.get(), exists))
    try:
        yield
    finally:
        _conditions.reset(token)


def noted(x: Ints, what: str) -> Ints:
    """A copy of `x`. The plan says of each output that depends on it that it can show `what`."""
    if x.is_public:
        return x
    copy = emit("concat", [x.node()], x.shape, x.interval, outer=1)
    current().notes.setdefault(copy.node(), (current().here(), what))
    return copy
