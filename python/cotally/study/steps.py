"""The steps of a study, in memory just as in its file.

An *operand* is JSON. A list is a list, and an object has one key, its *tag*, which says what it
stands for: `literals` has the tags of plain values, and this module the two others.
"""

from collections.abc import Iterator
from typing import Any, NotRequired, TypeAlias, TypedDict

Operand: TypeAlias = Any
# An input's or a parameter's name, or the number of a step's result.
Reference: TypeAlias = str | int

VALUE = "value"  # The tag of a reference,
FUNCTION = "function"  # and of a function that a step calls.

RETURN = "return"  # The last step, whose one operand is the outputs.
ITERATE = "mpc.iterate"  # Its function is recorded once, however often it is called.
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
ARITHMETIC = (
    *("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"),
    *("and", "or", "xor", "lshift", "rshift"),
)
IN_PLACE = tuple(f"i{name}" for name in ARITHMETIC)
UNARY = ("neg", "pos", "abs", "invert", "round", "floor", "ceil", "trunc")
CONTAINERS = ("getitem", "setitem", "delitem", "len", "iter", "contains")


class Step(TypedDict):
    op: str
    args: list[Operand]
    kwargs: NotRequired[dict[str, Operand]]
    # With a reference for each new value. Plain parts are what the program was told.
    gives: NotRequired[Operand]
    fails: NotRequired[bool]  # The program caught an error here.


class Call(TypedDict):
    """One call of a function that a step was given, such as that of `groupby(...).apply`."""

    takes: Operand
    steps: NotRequired[list[Step]]
    gives: NotRequired[Operand]  # Left out if it failed.


class NotPlain(TypeError):
    """A value that no study can hold."""

    def __init__(self, value: object) -> None:
        super().__init__(type(value).__name__)


class Placeholder:
    """What a program's function holds in place of a value while its steps are recorded."""

    __slots__ = ()


def reference_in(operand: Operand) -> Reference | None:
    return operand.get(VALUE) if isinstance(operand, dict) else None


def references(operand: Operand) -> Iterator[Reference]:
    """Of a function, those that it gives."""
    if isinstance(operand, list):
        for item in operand:
            if isinstance(item, list | dict):
                yield from references(item)
    elif isinstance(operand, dict):
        ((tag, content),) = operand.items()
        if tag == VALUE:
            yield content
        elif tag == FUNCTION:
            yield from references([call.get("gives") for call in content[1]])
        else:
            yield from references(content)


def operands_of(step: Step) -> list[Operand]:
    return [*step["args"], *step.get("kwargs", {}).values()]


def outputs_of(last: Step) -> dict[str, Operand]:
    """Once lowering has accepted the step."""
    return dict(last["args"][0]["dict"])
