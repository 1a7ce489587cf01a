"""Turns what a program does with its handles into steps, and has each one lowered at once.

The program so gets NumPy's and pandas' answers, such as shapes, and is refused on its own line.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from cotally.errors import Error
from cotally.frontend.callers import Callers
from cotally.lower.core.graph import current, refuse
from cotally.lower.interpreter import METHOD, Interpreter, Symbolic, always, part_at
from cotally.lower.traced.lifting import Traced
from cotally.study import literals
from cotally.study.steps import (
    FUNCTION,
    VALUE,
    Call,
    NotPlain,
    Operand,
    Placeholder,
    Reference,
    Step,
    references,
)

ROW_COUNT = ""  # In place of a parameter's name, among the causes of a symbol.
_LARGE_BYTES = 256  # A larger array is stored once, however often it is used.

_active: ContextVar[Recorder | None] = ContextVar("recorder", default=None)
active = _active.get


class Held(Placeholder):
    """A value of the study that is being recorded."""

    __slots__ = ("_recorder", "_reference")
    _recorder: Recorder
    _reference: Reference

    def __init__(self, recorder: Recorder, reference: Reference) -> None:
        object.__setattr__(self, "_recorder", recorder)
        object.__setattr__(self, "_reference", reference)


def recorder_of(held: Held) -> Recorder:
    current()  # Refuses outside a program's function, and on other threads.
    if held._recorder is not active():
        raise refuse("this secret is left over from another run; pass it in as an input")
    return held._recorder


def holds(x: object) -> bool:
    """Whether a handle is anywhere in it."""
    if isinstance(x, list | tuple):
        return any(map(holds, x))
    if isinstance(x, np.ndarray):
        return x.dtype == object and any(map(holds, x.flat))
    if isinstance(x, Mapping):
        return any(map(holds, x.values()))
    return isinstance(x, Held)


class Recorder:
    """A *symbol* is a public value that can differ from run to run, so the program cannot see it.

    `elsewhere` has the `answers` that the function got at other row counts. What it was told
    differently there becomes a symbol here.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        callers: Callers,
        handle_for: Callable[[Recorder, Reference], Held],
        elsewhere: Sequence[Step] = (),
    ) -> None:
        self.interpreter, self.callers, self._handle_for = interpreter, callers, handle_for
        self.steps: list[Step] = []
        self.answers: list[Step] = []  # Those of them that use a secret.
        self.causes: dict[Reference, frozenset[str]] = {
            name: frozenset({str(name)})
            for name, value in interpreter.values.items()
            if not isinstance(value, Traced)
        }
        self._open = self.steps  # Or those of the call that is under way.
        self._elsewhere = iter(elsewhere)
        self._functions: dict[int, Callable[..., Any]] = {}
        self._constants: dict[object, Operand] = {}
        self._labels: list[tuple[Any, list[Any], Operand, str]] = []
        interpreter.responder = self._respond

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)

    def step(self, op: str, args: Sequence[object], kwargs: Mapping[str, object] = {}) -> Any:
        self.catch_up()
        return self.decode(self._take(op, self.encode(list(args)), self._encode_each(kwargs)))

    def attribute(self, owner: Held, name: str) -> Operand:
        """The names of labels may be changed in place afterwards, which `catch_up` looks for."""
        self.catch_up()
        gives = self._take(f".{name}", [operand := self.encode(owner)], {})
        if gives == METHOD:
            return lambda *args, **kwargs: self.step(f".{name}()", (owner, *args), kwargs)
        found = self.decode(gives)
        if name in ("index", "columns") and not isinstance(found, Held):
            self._labels.append((found, list(found.names), operand, name))
        return found

    def catch_up(self) -> None:
        for labels, names, table, axis in self._labels:
            if names != labels.names:
                names[:] = labels.names
                self._take("name_labels", [table, axis, self.encode(names)], {})

    def ask(self, question: Callable[..., Any], held: Held, *args: object, **kwargs: object) -> Any:
        """For what a secret refuses, or answers only to be printed. That is no step."""
        try:
            return question(self.interpreter.values[held._reference], *args, **kwargs)
        except Error as error:
            raise self._blamed(error) from None

    def constant(self, x: object) -> Held:
        return Held(self, self._constant(literals.encode(x, lambda _: None))[VALUE])

    def encode(self, x: object) -> Operand:
        try:
            return literals.encode(x, self._encode_other)
        except NotPlain as error:
            problem = f"a value of type {error} does not mix with secrets; use numbers or text"
        except RecursionError:
            problem = "this value holds itself, or is nested too deeply"
        raise self._blamed(refuse(problem))

    def decode(self, operand: Operand) -> Any:
        return literals.decode(operand, self._decode_other)

    def _decode_other(self, tag: str, content: Any) -> object:
        return self._handle_for(self, content) if tag == VALUE else iter(self.decode(content))

    def _encode_each(self, keywords: Mapping[str, object]) -> dict[str, Operand]:
        return {name: self.encode(x) for name, x in keywords.items()}

    def _encode_other(self, x: object) -> Operand | None:
        if isinstance(x, Held):
            recorder_of(x)
            return {VALUE: x._reference}
        if type(x) is np.ndarray and x.nbytes > _LARGE_BYTES and x.dtype.kind in "biufmM":
            return self._constant(literals.encode(x, lambda _: None))
        if callable(x) and not literals.is_named(x):
            calls: list[Call] = []
            self._functions[id(calls)] = x
            self._constants[id(calls)] = calls  # No other list may get its identity.
            return {FUNCTION: [str(getattr(x, "__name__", "function")), calls]}
        return None

    def _constant(self, operand: Operand) -> Operand:
        key = (
            operand
            if isinstance(operand, str)
            else (str(operand["array"][:2]), operand["array"][2])
        )
        if key not in self._constants:
            self._constants[key] = self._take("constant", [operand], {})
        return self._constants[key]

    def _take(self, op: str, args: list[Operand], kwargs: dict[str, Operand]) -> Operand:
        step: Step = {"op": op, "args": args}
        if kwargs:
            step["kwargs"] = kwargs
        used = [*references([args, [*kwargs.values()]])]
        causes = frozenset[str]().union(*(self.causes.get(each, ()) for each in used))
        steps, is_asked = self._open, self._open is self.steps and self._any_secret(used)
        other = next(self._elsewhere, None) if is_asked else None
        symbolic = _symbolic(step, causes, other) if self._any_secret(used) else always
        self.answers += [step] * is_asked
        try:
            gives = self.interpreter.perform(step, self.callers.line(), symbolic)
        except Exception as error:
            # Libraries ask for attributes only to see whether they are there.
            if not isinstance(error, AttributeError) or op.endswith(")") or op[0] != ".":
                steps.append({**step, "fails": True})
            raise self._blamed(error)  # noqa: B904
        if gives is not None:
            step["gives"] = gives
        steps.append(step)
        for each in references(gives) if op != "constant" else ():
            if not isinstance(self.interpreter.values[each], Traced):
                self.causes[each] = causes or frozenset({ROW_COUNT})
        return gives

    def _any_secret(self, used: Sequence[Reference]) -> bool:
        return any(isinstance(self.interpreter.values[each], Traced) for each in used)

    def _respond(self, calls: list[Call], takes: Operand) -> Operand:
        call: Call = {"takes": takes}
        calls.append(call)
        graph, steps = self.interpreter.graph, list[Step]()
        outer = self._open, graph.location
        self._open, graph.location = steps, None
        try:
            args, *kwargs = self.decode(takes)
            result = self._functions[id(calls)](*args, **dict(*kwargs))
            self.catch_up()
            gives = self.encode(result)
        finally:
            self._open, graph.location = outer
            if steps:
                call["steps"] = steps
        call["gives"] = gives
        return gives

    def _blamed(self, error: Exception) -> Exception:
        """Advice on another library's own code would be of no use to the program's author."""
        graph = self.interpreter.graph
        if error is graph.refusal and (library := self.callers.library()):
            graph.refusal = None
            return refuse(cannot_take_secrets(library), at=self.callers.line())
        return error


def _symbolic(step: Step, causes: frozenset[str], other: Step | None) -> Symbolic:
    def symbolic(place: tuple[int, ...], value: object) -> bool:
        if causes and isinstance(value, np.ndarray):  # Such as a histogram's edges.
            return True
        if other is None or other["op"] != step["op"]:
            return False
        return bool(part_at(other.get("gives"), place) != literals.encode(value, lambda _: None))

    return symbolic


def cannot_take_secrets(library: str) -> str:
    return (
        f"{library} needs plain numbers here, and cannot work on secrets. Write this step with "
        f"NumPy or pandas, or return what {library} needs and call it on the result"
    )
