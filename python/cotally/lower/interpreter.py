"""Lowers a study's steps, one after another.

A program's steps come here as they are recorded, and a file's from `replay`. Either way only the
step's data arrives, so a file does just what its program did.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from cotally.errors import Error
from cotally.lower import bodies, operations
from cotally.lower.core.graph import Graph, refuse
from cotally.lower.traced.lifting import Traced
from cotally.study import literals
from cotally.study.forms import CARRIES, TAKES, Event, Form
from cotally.study.locations import Location
from cotally.study.steps import (
    FUNCTION,
    ITERATE,
    RETURN,
    VALUE,
    Call,
    NotPlain,
    Operand,
    Reference,
    Step,
    reference_in,
    references,
)
from cotally.text import legible

# Whether a plain part of a result gets a reference, from its place in the result and its value.
Symbolic: TypeAlias = Callable[[tuple[int, ...], object], bool]
# Runs a program's own function for those calls on what it takes, and gives what it gives.
Responder: TypeAlias = Callable[[list[Call], Operand], Operand]

METHOD = {"method": None}
_OTHER_ANSWER = (
    "this step comes out otherwise than when the study was compiled. The program relies on a row "
    "count or a parameter here, so its author must compile it with --size, or without that"
)


def always(_place: tuple[int, ...], _value: object) -> bool:
    return True


def never(_place: tuple[int, ...], _value: object) -> bool:
    return False


class Interpreter:
    def __init__(self, graph: Graph, arguments: Mapping[str, object]) -> None:
        self.graph = graph
        self.values: dict[Reference, object] = {**arguments}  # type: ignore[dict-item]
        self.inputs = {name: self._form(name) for name in arguments}
        self.events: list[Event] = []
        self.responder: Responder | None = None
        # It may put another value in the place of a step's result.
        self.on_result: Callable[[Reference, dict[Reference, object]], None] | None = None
        self._count = 0
        self._under_way: list[Step] = []
        self._calls: list[Iterator[Call]] = []
        self._loops = bodies.Loops()

    def perform(self, step: Step, location: Location | None, symbolic: Symbolic) -> Operand:
        """Gives the result, with a new reference for each secret in it."""
        outer, self.graph.location = self.graph.location, location
        if self.graph.loops:
            self._loops.note(step, location)
        operands = [step["args"], [*step.get("kwargs", {}).values()]]
        forms = {each: self._form(each) for each in references(operands)}
        checks = len(self.graph.failures)
        self._under_way.append(step)
        try:
            result = operations.perform(step["op"], *self._operands(step))
            gives = self._bind(result, (), symbolic)
            if self.on_result and (reference := reference_in(gives)):
                self.on_result(reference, self.values)
        except NotPlain as error:
            raise refuse(f"this gives a {error}, which a study cannot hold") from None
        except Exception:
            self._log({**step, "fails": True, "gives": None}, operands, forms, checks)
            raise
        else:
            self._log({**step, "gives": gives}, [operands, gives], forms, checks)
            return gives
        finally:
            self._under_way.pop()
            self.graph.location = outer

    def replay(self, step: Step, location: Location | None) -> None:
        """Nothing that the step says of its result is trusted: it only has to come out the same."""
        expected = step.get("gives")
        try:
            gives = self.perform(step, location, lambda place, _: _is_reference(expected, place))
        except Exception as error:
            if step.get("fails") and not self.graph.refusal:
                return
            if self.graph.refusal or isinstance(error, Error):
                raise self.graph.refusal or error from None
            raise refuse(f"{type(error).__name__}: {legible(str(error))}", at=location) from None
        if step.get("fails") or gives != expected:
            cause = bodies.OTHER_ANSWER if self._loops.repeating else _OTHER_ANSWER
            raise refuse(cause, at=location)

    def finish(self, outputs: Operand) -> Any:
        """Analysis must find each output under the name by which it is opened."""
        found = self.decode(outputs)
        if not self.responder and any(map(list, self._calls)):
            raise refuse(_OTHER_ANSWER)  # A function was called less often than its record says.
        if isinstance(found, dict):
            pairs = outputs.get("dict")
            if not isinstance(pairs, list) or not all(isinstance(pair, list) for pair in pairs):
                raise refuse("the outputs must be a plain dict")
            if [name for name, _ in pairs] != [*found] and all(type(x) is str for x in found):
                raise refuse("each output needs a name of its own, in plain text")
        self._log({"op": RETURN, "args": [outputs]}, outputs, {})
        return found

    def decode(self, operand: Operand) -> Any:
        return literals.decode(operand, self._referred_to)

    def _operands(self, step: Step) -> tuple[list[Any], dict[str, Any]]:
        """No program can have caught this error, so it is final."""
        try:
            keywords = {name: self.decode(x) for name, x in step.get("kwargs", {}).items()}
            return self.decode(step["args"]), keywords
        except Exception as error:
            raise self.graph.refusal or refuse(f"an operand is refused: {error}") from None

    def _referred_to(self, tag: str, content: Any) -> object:
        if tag == VALUE:
            return self._value(content)
        if tag == FUNCTION and self._under_way and self._under_way[-1]["op"] == ITERATE:
            return self._body(*content)
        if tag == FUNCTION:
            return self._function(*content)
        raise ValueError("an operand has an unknown tag")

    def _value(self, reference: Reference) -> object:
        if reference not in self.values:
            raise refuse("this step uses a value that no earlier step gives")
        if reference in self._loops.expired:
            raise refuse(bodies.EXPIRED)
        return self.values[reference]

    def _form(self, reference: Reference) -> object:
        """None for a value that a function of the step is yet to give."""
        value = self.values.get(reference)
        return value._form() if isinstance(value, Traced) else value

    def _log(
        self,
        step: Step,
        operands: Operand,
        before: Mapping[Reference, object],
        checks: int | None = None,
    ) -> None:
        """`checks` is how many there were before. Even a step that failed may have had effects."""
        after = {each: self._form(each) for each in references(operands)}
        first = next(references(step["args"][:1]), None)
        old, new = (forms.get(first) for forms in (before, after))  # type: ignore[arg-type]
        writes = isinstance(old, Form) and isinstance(new, Form) and old.version != new.version
        is_check = checks is not None and len(self.graph.failures) > checks
        known = {key: form for key, form in before.items() if form is not None}
        self.events.append(Event(step, self.graph.location, after | known, writes, is_check))

    def _bind(self, x: object, place: tuple[int, ...], symbolic: Symbolic) -> Operand:
        if not isinstance(x, Traced):
            if isinstance(x, list | tuple | dict | Iterator):
                return self._bind_each(x, place, symbolic)
            if callable(x) and not literals.is_named(x):
                return METHOD
            # Encoding also shows that a symbol holds nothing but a plain value.
            plain = literals.encode(x, self._bind_within)
            if not symbolic(place, x):
                return plain
            if any(references(plain)):
                raise refuse("a secret cannot be kept in a plain array or table")
        self._count += 1
        self.values[self._count] = x
        self._loops.expired.discard(self._count)
        return {VALUE: self._count}

    def _bind_within(self, x: object) -> Operand | None:
        return self._bind(x, (), never) if isinstance(x, Traced) else None

    def _bind_each(self, x: Any, place: tuple[int, ...], symbolic: Symbolic) -> Operand:
        items = x.values() if isinstance(x, dict) else x
        bound = [self._bind(item, (*place, at), symbolic) for at, item in enumerate(items)]
        if isinstance(x, dict):
            keys = (literals.encode(key, self._bind_within) for key in x)
            return {"dict": [[*pair] for pair in zip(keys, bound, strict=True)]}
        return (
            bound
            if isinstance(x, list)
            else {"tuple" if isinstance(x, tuple) else "iterator": bound}
        )

    def _function(self, name: str, calls: list[Call]) -> Callable[..., Any]:
        recorded = iter(calls)
        self._calls.append(recorded)

        def function(*args: object, **kwargs: object) -> Any:
            location = self.graph.location
            takes = self._bind([list(args), *[kwargs] * bool(kwargs)], (), never)
            if self._under_way and any(references(takes)):
                source = self._under_way[-1]["args"][:1]
                op = CARRIES if self._under_way[-1]["op"] == ITERATE else TAKES
                self._log({"op": op, "args": [[], *source], "gives": takes}, [source, takes], {})
            if self.responder:
                return self.decode(self.responder(calls, takes))
            call = next(recorded, None)
            if call is None or call["takes"] != takes:
                raise refuse(_OTHER_ANSWER)
            for step in call.get("steps", ()):
                self.replay(step, self._loops.lines.get(id(step), location))
            if "gives" not in call:
                raise RuntimeError("a function of this step failed")
            return self.decode(call["gives"])

        function.__name__ = name
        return function

    def _body(self, name: str, calls: list[Call]) -> Callable[..., Any]:
        """A loop's function has one call. For a state of another form its steps are replayed."""
        own, events = range(0), slice(0)

        def body(*state: object) -> Any:
            nonlocal own, events
            count, logged, responder = self._count, len(self.events), self.responder
            if not own:
                result = self._function(name, calls)(*state)
                own, events = range(count + 1, self._count + 1), slice(logged, len(self.events))
                bodies.check_writes(self.events[events], own)
            else:
                # Analysis tells arrays' memory apart by its address, so the first values must live.
                first = {each: self.values[each] for each in own}
                self._count, self.responder = own.start - 1, None
                self._loops.repeating += 1
                try:
                    result = self._function(name, calls)(*state)
                    again = self.events[logged:]
                    self.events[events] = map(bodies.merged, self.events[events], again)
                finally:
                    self._count, self.responder = count, responder
                    self._loops.repeating -= 1
                    self.values.update(first.items())
                    del self.events[logged:]
            self._loops.expired.update(x for x in own if isinstance(self.values[x], Traced))
            return result

        return body


def part_at(operand: Operand, place: Sequence[int]) -> Operand:
    """Of a step's result, or None if it has no such part."""
    for at in place:
        items = operand
        if isinstance(operand, dict):
            items = operand.get("tuple") or operand.get("iterator") or operand.get("dict")
        if not isinstance(items, list) or at >= len(items):
            return None
        operand = items[at][-1] if "dict" in operand and isinstance(operand, dict) else items[at]
    return operand


def _is_reference(operand: Operand, place: Sequence[int]) -> bool:
    found = part_at(operand, place)
    return isinstance(found, dict) and VALUE in found
