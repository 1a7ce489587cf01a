"""A step as analysis sees it: an operation's plain name, with operands that it can look at."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cotally.study import literals, steps
from cotally.study.forms import Event, Form, Trace
from cotally.study.steps import Reference


@dataclass(frozen=True, eq=False)
class Secret:
    reference: Reference
    form: Form


class Function(NamedTuple):
    gives: list[Any]  # For each call.
    takes: list[Any]  # Their arguments, as operands.


class Use(NamedTuple):
    name: str  # `sum` for `np.sum`, `.sum()` and `add.reduce`; `add` for `+=`.
    args: list[Any]
    kwargs: Mapping[str, Any]
    results: list[Secret]

    @property
    def operands(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    def argument(self, position: int, keyword: str, default: object = None) -> Any:
        return (
            self.args[position] if position < len(self.args) else self.kwargs.get(keyword, default)
        )


_SYNONYMS = {
    **{name: name[1:] for name in steps.IN_PLACE},
    **{"add.reduce": "sum", "multiply.reduce": "prod", "amin": "min", "amax": "max"},
    **{"minimum.reduce": "min", "maximum.reduce": "max", "aggregate": "agg"},
    **{"logical_or.reduce": "any", "logical_and.reduce": "all", "around": "round"},
    **{"equal": "eq", "not_equal": "ne", "less": "lt", "less_equal": "le", "greater": "gt"},
    **{"greater_equal": "ge", "subtract": "sub", "multiply": "mul", "divide": "truediv"},
    **{"div": "truediv", "floor_divide": "floordiv", "remainder": "mod", "power": "pow"},
    **{"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "absolute": "abs"},
    **{"negative": "neg", "positive": "pos", "left_shift": "lshift", "right_shift": "rshift"},
    **{"at": "loc", "iat": "iloc", "isnull": "isna", "notnull": "notna", "to_list": "tolist"},
}


def use_of(event: Event, public: Any = None) -> Use:
    """`public` makes something else of a public value's reference, in place of the value."""
    step = event.step

    def other(tag: str, content: Any) -> object:
        if tag == steps.FUNCTION:
            gives = [literals.decode(call.get("gives"), other) for call in content[1]]
            return Function(gives, [call["takes"] for call in content[1]])
        found = event.values.get(content)
        if isinstance(found, Form):
            return Secret(content, found)
        return public(content) if public else found

    library, dot, name = step["op"].partition(".")
    name = name.removesuffix("()") if dot else library
    forms = ((each, event.values[each]) for each in steps.references(step.get("gives")))
    return Use(
        _SYNONYMS.get(name, name),
        literals.decode(step["args"], other),
        {key: literals.decode(x, other) for key, x in step.get("kwargs", {}).items()},
        [Secret(each, form) for each, form in forms if isinstance(form, Form)],
    )


def contents_of(trace: Trace) -> dict[str, list[Reference]]:
    """The values in each output. `mpc.to` only wraps its own, which can still be written to."""
    wrapped = {
        result: list(steps.references(steps.operands_of(event.step)))
        for event in trace.events
        if event.step["op"] == "mpc.to"
        for result in steps.references(event.step.get("gives"))
    }
    return {
        name: [x for each in steps.references(output) for x in (each, *wrapped.get(each, ()))]
        for name, output in steps.outputs_of(trace.events[-1].step).items()
    }


def secrets_in(x: object) -> Iterator[Secret]:
    for leaf in leaves_of(x):
        if isinstance(leaf, Secret):
            yield leaf


def leaves_of(x: Any) -> Iterator[Any]:
    if isinstance(x, Function):
        x = x.gives
    elif isinstance(x, Mapping):
        x = [*x.values(), *getattr(x, "otherwise", ())]
    elif isinstance(x, slice):
        x = [x.start, x.stop, x.step]
    elif getattr(x, "dtype", None) == np.dtype(object) or hasattr(x, "columns"):
        x = np.asarray(x, object).ravel().tolist()
    elif type(x).__name__ == "TimeGrouper":
        x = x.key
    elif hasattr(x, "aggfunc"):
        x = [x.column, x.aggfunc]
    if isinstance(x, list | tuple | set):
        for item in x:
            yield from leaves_of(item)
    else:
        yield x
