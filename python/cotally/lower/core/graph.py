"""The instructions traced so far, and the settings that they are traced under."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from cotally import _engine
from cotally.errors import Error, ProgramError
from cotally.lower.core.intervals import Interval
from cotally.lower.core.lineage import Lineage
from cotally.lower.core.reasons import Reason
from cotally.study.forms import Origin
from cotally.study.locations import Location

if TYPE_CHECKING:
    from cotally.study.declaration import Declaration


class Blob(NamedTuple):
    data: bytes
    words: int | None  # None for the positions of a `take`, and for plain bytes.


# Instructions that draw new secrets each time.
RANDOM = ("random", "blinds")

Attribute: TypeAlias = int | bool | str | tuple[int, ...] | Blob | Reason | None
# Gives the error for a `require`, from the positions at which it did not hold.
Failure: TypeAlias = Callable[[Sequence[int]], Error]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """One instruction of `docs/spec/ir.md`."""

    number: int
    op: str
    operands: tuple[Node, ...]
    attributes: dict[str, Attribute]
    length: int
    interval: Interval
    location: Location | None


@dataclass(frozen=True)
class Settings:
    parties: tuple[str, ...]
    precision: int
    security: int
    exact_decimals: int  # Results with no more decimals than this are never rounded.
    field_bits: int  # The largest field that the program may get,
    modulus: int  # its prime,
    widest_masked: int  # and the widest comparison or shift to aim for in it.
    curve: bool  # Whether that prime is the order of P-256.
    field_given: bool  # By `field=`.
    may_use_bits: bool  # Whether comparisons may run in the Boolean domain.


class Handlers(NamedTuple):
    """What higher layers define. NumPy's functions each take a name and its arguments."""

    on_labels: Callable[[str, Sequence[Any], Mapping[str, Any]], Any]  # Or dates, text or keys.
    on_tables: Callable[[str, Sequence[Any], Mapping[str, Any]], Any]
    divide_out: Callable[[Any], Any]  # From an exact ratio to its floats.


@dataclass(eq=False, repr=False)
class Graph:
    settings: Settings
    definition: Location
    handlers: Handlers
    nodes: list[Node] = field(default_factory=list)
    inputs: dict[Node, tuple[str, str]] = field(default_factory=dict)  # Name and owner.
    # For each `require` that always runs.
    failures: dict[Node, Failure] = field(default_factory=dict)
    # What an output that depends on one of these nodes can show, and the line that is the cause.
    notes: dict[Node, tuple[Location, str]] = field(default_factory=dict)
    records: dict[Node, str] = field(default_factory=dict)  # Sealed or submitted values, by name.
    origins: dict[Node, set[Origin]] = field(default_factory=dict)  # See `dependence`.
    fixed_by: str | None = None  # What has made the largest field the only one.
    least_field: int = 64
    field_bits: int | None = None  # Once it has been chosen.
    orders: dict[Node, int] = field(default_factory=dict)  # Permutations, and their length.
    # Inputs that are worked out from what their owner gave. An unused one is dropped,
    encoders: dict[Node, Callable[[Any], Any]] = field(default_factory=dict)
    # with the `require` that guards it, which fails only if the owner cheats.
    guards: dict[Node, str] = field(default_factory=dict)
    # How many hashes of keys come in with each node. Those under None always count.
    hashes: Counter[Node | None] = field(default_factory=Counter)
    results: dict[Node, tuple[str, int]] = field(default_factory=dict)  # Made by, and denominator.
    ordered: set[tuple[object, ...]] = field(default_factory=set)  # See `relations`.
    product_bounds: dict[tuple[object, ...], int] = field(default_factory=dict)  # The same.
    statistics: dict[tuple[object, ...], Any] = field(default_factory=dict)  # See `deviations`.
    over_counts: dict[Node, Location] = field(default_factory=dict)  # See `counts`.
    # Each operand that has been rounded, and by how much at most. See `floating`.
    roundings: list[tuple[Any, Fraction]] = field(default_factory=list)
    fitting: dict[Node, bool] = field(default_factory=dict)  # See `fitting`.
    knowledge: Any = None  # See `holders`.
    owners_parts: int = 0  # How often lowering has been given each owner's own rows.
    risk: int = 0  # For how many elements, as a coin, some owner's proof could go wrong.
    cells: dict[Node, Any] = field(default_factory=dict)  # These three are for `joins`.
    joins: dict[Node, Any] = field(default_factory=dict)
    stores: list[tuple[str, str]] = field(default_factory=list)
    lineage: Lineage = field(default_factory=Lineage)
    exponentials: dict[Node, Any] = field(default_factory=dict)  # See `exponentials`.
    aligned_keys: tuple[Any, ...] = ()  # The columns of `mpc.Align`. No two rows agree in them all.
    program: Declaration | None = None  # For sealed files, which name it.
    reads_unknown_origin: bool = False  # Whether a sealed input goes back to a file with no origin.
    suppressed: set[Node] = field(default_factory=set)  # Cells that a smallest group has covered.
    zeros: list[Node] = field(default_factory=list)  # Skipped with the steps under way.
    loops: int = 0  # How many calls of `iterate` are under way.
    refusal: Error | None = None
    location: Location | None = None  # Of the step that is being lowered.
    between_steps: Callable[[], Location | None] = lambda: None  # The line that a program is at.
    _known: dict[object, Node] = field(default_factory=dict)

    def add(
        self,
        op: str,
        operands: Sequence[Node],
        length: int,
        interval: Interval,
        /,
        **attributes: Attribute,
    ) -> Node:
        """Appends an instruction, unless the same one is there already."""
        for operand in operands:
            self.check_owns(operand)
        key = (op, *operands, interval.wraps, *attributes.values())
        node = self._known.get(key)
        if node is None and self.zeros and _shows_something(attributes):
            operands = [self.skipped_with_steps(operands[0]), *operands[1:]]
            key = (op, *operands, interval.wraps, *attributes.values())
            node = self._known.get(key)
        if node is None or _is_fresh(op, attributes):
            node = self.append(op, tuple(operands), length, interval, attributes, self.location)
            self._known[key] = node
        else:
            node.interval &= interval
        return node

    def append(
        self,
        op: str,
        operands: tuple[Node, ...],
        length: int,
        interval: Interval,
        attributes: dict[str, Attribute],
        location: Location | None,
    ) -> Node:
        """An instruction that is never taken for another like it."""
        node = Node(len(self.nodes), op, operands, attributes, length, interval, location)
        self.nodes.append(node)
        return node

    def skipped_with_steps(self, node: Node) -> Node:
        """A step of a loop that is never taken must open nothing, whatever that depends on."""
        for zero in self.zeros:
            node = self.add("add", [node, zero], node.length, node.interval)
        return node

    def restart(self, nodes: Sequence[Node]) -> None:
        """Drops every instruction but these, which are in order."""
        self.nodes, self._known, self.knowledge = [], {}, None
        for node in nodes:
            self._adopt(node)

    def keep(self, node: Node, operands: Sequence[Node]) -> Node:
        """After a restart, appends an earlier node with new operands, unless its like is there."""
        node.operands = tuple(operands)
        known = self._known.get(_key(node))
        if known is None or _is_fresh(node.op, node.attributes) or node.op == "require":
            return self._adopt(node)
        known.interval &= node.interval
        return known

    def _adopt(self, node: Node) -> Node:
        node.number = len(self.nodes)
        self.nodes.append(node)
        self._known.setdefault(_key(node), node)
        return node

    def add_input(
        self,
        name: str,
        owner: str,
        length: int,
        interval: Interval,
        bounds: Blob | None,
        enforce: bool,
    ) -> Node:
        party = self.settings.parties.index(owner)
        node = self.add(
            "input", [], length, interval, len=length, owner=party, bounds=bounds, enforce=enforce
        )
        self.inputs[node] = name, owner
        return node

    def require(self, flag: Node, then: Node, interval: Interval, reason: Reason) -> Node:
        """`then`, once all have seen that the flag is all 1."""
        node = self.add("require", [flag, then], then.length, interval, reason=reason)
        if reason.kind != "guard":
            node.location = node.location or self.here()
        return node

    def fail_with(self, requirement: Node, error: Error) -> None:
        self.failures.setdefault(requirement, lambda _: error)

    def check_owns(self, node: Node) -> None:
        if node.number >= len(self.nodes) or self.nodes[node.number] is not node:
            raise refuse("this secret is left over from another run; pass it in as an input")

    def rough_costs(self) -> _engine.RoughCosts:
        return _engine.RoughCosts(self.settings.security, len(self.settings.parties))

    def here(self) -> Location:
        return self.location or self.between_steps() or self.definition

    def notes_behind(self, roots: Sequence[Node]) -> tuple[tuple[Location, str], ...]:
        needed = self.needed_for(roots) if self.notes else []
        return tuple(dict.fromkeys(self.notes[node] for node in needed if node in self.notes))

    def needed_for(self, roots: Sequence[Node]) -> list[Node]:
        return needed_among(self.nodes, roots)


def _key(node: Node) -> object:
    return (node.op, *node.operands, node.interval.wraps, *node.attributes.values())


def _shows_something(attributes: Mapping[str, Attribute]) -> bool:
    reason = attributes.get("reason")
    return isinstance(reason, Reason) and reason.kind in ("check", "shows")


def _is_fresh(op: str, attributes: Mapping[str, Attribute]) -> bool:
    """Whether two such instructions can have different results."""
    return attributes.get("of", op) in ("input", *RANDOM)


def needed_among(nodes: Sequence[Node], roots: Sequence[Node]) -> list[Node]:
    """The roots and all that they depend on, in order."""
    needed = set(roots)
    for node in reversed(nodes):
        if node in needed:
            needed.update(node.operands)
    return [node for node in nodes if node in needed]


_current: ContextVar[Graph | None] = ContextVar("graph", default=None)


@contextmanager
def building(graph: Graph) -> Iterator[None]:
    token = _current.set(graph)
    try:
        yield
    finally:
        _current.reset(token)


def is_tracing() -> bool:
    return _current.get() is not None


def current() -> Graph:
    graph = _current.get()
    if graph is None:
        raise ProgramError("a secret can be used only in its program's function, on one thread")
    return graph


def refuse(message: str, kind: type[Error] = ProgramError, at: Location | None = None) -> Error:
    """An error that names the user's line.

    The first is remembered, and ends the compilation even if the program or a library catches it:
    the fallback that they then take is not what they would do with plain values.
    """
    graph = _current.get()
    if graph is None:
        return kind(message)
    error = kind(f"{at or graph.here()}: {message}")
    graph.refusal = graph.refusal or error
    return error
