"""Arrays that can be written to, with NumPy's rules for those that share memory."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from cotally.lower.core.graph import current, refuse
from cotally.lower.core.intervals import BIT
from cotally.lower.core.ints import Ints
from cotally.lower.numbers import mixing
from cotally.lower.numbers.values import Value, common_kind
from cotally.lower.permutation import subscripts
from cotally.study.forms import Form
from cotally.study.locations import Location

_FEW_VALUES = 256


def names_rows(value: Value) -> bool:
    """Whether its range has a number for each row, as that of an identifier has."""
    interval = value.ints.interval
    return interval.wraps or interval.width >= max([_FEW_VALUES, *value.shape[:1]])


@dataclass
class _Memory:
    writes: int = 0
    last_write: Location | None = None


class Variable:
    """The value that a secret array has now.

    A slice knows its parent, so a write to either shows in both. Other views, such as a reshape,
    may or may not share memory in NumPy, so after a write to one side the other is refused.
    """

    __slots__ = ("_key", "_memory", "_parent", "_seen", "_value")

    def __init__(
        self, value: Value, base: Variable | None = None, key: subscripts.Key | None = None
    ) -> None:
        self._value = value
        self._memory: _Memory = base._memory if base else _Memory()
        self._seen = self._memory.writes
        self._parent = base if key else None
        self._key = key

    @property
    def last_value(self) -> Value:
        """Perhaps out of date, but of the right shape and kind."""
        return self._value

    def form(self) -> Form:
        value, memory = self._value, self._memory
        names = frozenset([None] * names_rows(value))
        return Form("array", value.shape, (), names, id(memory), memory.writes)

    def read(self) -> Value:
        outdated, variable = [], self
        while variable._seen != self._memory.writes:
            if variable._parent is None:
                raise refuse(
                    "this array may share memory with one that was changed in place at "
                    f"{self._memory.last_write}; call .copy() on the view before that"
                )
            outdated.append(variable)
            variable = variable._parent
        value = variable._value
        for variable in reversed(outdated):
            assert variable._key is not None
            value = value.moved(partial(subscripts.pick, key=variable._key))
            variable._value, variable._seen = value, self._memory.writes
        return value

    def write(self, key: subscripts.Key, new: Value) -> None:
        kind = self.read().kind
        fits = kind == "int" or (kind == "bool" and new.ints.interval | BIT == BIT)
        if (
            new.kind != "element"
            and new.denominator == 1
            and new.missing is None
            and fits
            and not new.infinities
        ):
            new = Value(new.ints, kind)  # Nothing is lost, as in `mask[0] = 1`.
        if common_kind(new, at_least=kind) != kind:
            raise refuse(
                f"a secret array of kind {kind} cannot be given {new.kind} values in place; "
                "write x = x + y for x += y, or convert x with astype first"
            )
        self._memory.writes += 1
        self._memory.last_write = current().here()
        variable = self
        while True:
            new = mixing.mixed([variable._value, new], partial(_assigned, key))
            variable._value, variable._seen = new, self._memory.writes
            if variable._parent is None or variable._key is None:
                return
            key = variable._key
            variable = variable._parent


def _assigned(key: subscripts.Key, pair: list[Ints]) -> Ints:
    return subscripts.assign(pair[0], key, pair[1])


class Withheld(Variable):
    """A part of a result that is not worked out, and is refused only if the program uses it."""

    __slots__ = ("_reason",)

    def __init__(self, like: Value, reason: str) -> None:
        super().__init__(like)
        self._reason = reason

    def read(self) -> Value:
        raise refuse(self._reason)
